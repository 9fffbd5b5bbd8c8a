"""`ultralytics*`: the real package's ObjectCounter, driven by tracks alone, and its trackers."""

import copy
from collections import OrderedDict
from functools import cache
from typing import Any, ClassVar

import numpy as np

from pigsim import ultralytics_offline as ultralytics_offline
from pigsim.adapters.frame_by_frame import DetectionFrame
from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate, Point
from pigsim.counting.settings import suggestion
from pigsim.counting.tables import NO_ID, Floats, Frame

# isort: split
# Only after its settings are made.
import torch
from ultralytics.engine.results import Boxes
from ultralytics.solutions import ObjectCounter
from ultralytics.utils import ROOT, YAML, IterableSimpleNamespace


class UltralyticsLineCounter:
    """ObjectCounter at a line. Its tracker would retire ids; here `max_absent_frames` does."""

    def __init__(self, gate: Gate, max_absent_frames: int = 300) -> None:
        self._start(gate, [gate.start_px, gate.end_px], max_absent_frames)

    def _start(self, gate: Gate, region: list[Point], max_absent_frames: int) -> None:
        template = _object_counter()
        self._counter = copy.deepcopy(template, {id(template.model): template.model})
        self._counter.region = region
        self._counter.initialize_region()
        # "In" is to the right at a region that is taller than it is wide, and otherwise down.
        width, height = np.ptp(region, axis=0)
        self._in_is_forward = gate.normal[0 if width < height else 1] > 0
        self._max_absent_frames, self._frames = max_absent_frames, 0
        self._last_seen: OrderedDict[int, int] = OrderedDict()

    def update(self, frame: Frame) -> tuple[int, int]:
        counter, last_seen = self._counter, self._last_seen
        self._frames += 1
        while last_seen and self._frames - next(iter(last_seen.values())) > self._max_absent_frames:
            counter.forget_tracks([last_seen.popitem(last=False)[0]])
        for track_id, box in zip(frame.track_id.tolist(), frame.xyxy_px, strict=True):
            if track_id != NO_ID:
                last_seen[track_id] = self._frames
                last_seen.move_to_end(track_id)
                counter.store_tracking_history(track_id, torch.from_numpy(box))
                history = counter.track_history[track_id]
                counter.count_objects(
                    history[-1], track_id, history[-2] if len(history) > 1 else None, 0
                )
        totals = counter.in_count, counter.out_count
        return totals if self._in_is_forward else totals[::-1]


class UltralyticsRegionCounter(UltralyticsLineCounter):
    """ObjectCounter at a region about the line, `band` of the frame's depth deep."""

    def __init__(self, gate: Gate, band: float = 1 / 15, max_absent_frames: int = 300) -> None:
        dx, dy = (band * gate.frame_depth_px / 2 * step for step in gate.normal)
        x1, y1, x2, y2 = gate.line_px
        corners = [(x1 - dx, y1 - dy), (x2 - dx, y2 - dy), (x2 + dx, y2 + dy), (x1 + dx, y1 + dy)]
        self._start(gate, corners, max_absent_frames)


class UltralyticsByteTrack:
    """Settings are the keys of Ultralytics' own file for the tracker."""

    kind: ClassVar[str] = "bytetrack"

    def __init__(self, gate: Gate, **settings: Any) -> None:
        from ultralytics.trackers.track import TRACKER_MAP  # needs `lap`, unlike the counters

        defaults = YAML.load(ROOT / "cfg" / "trackers" / f"{self.kind}.yaml")
        for key in settings.keys() - defaults.keys():
            raise InputError(
                f"ultralytics-{self.kind}: unknown setting {key!r}. {suggestion(key, defaults)}"
            )
        self._tracker = TRACKER_MAP[self.kind](IterableSimpleNamespace(**defaults | settings))
        self._shape = gate.frame_size_px[::-1]

    def update(self, frame: DetectionFrame) -> tuple[Floats, Floats, Floats]:
        rows = np.column_stack([frame.xyxy_px, frame.score, np.zeros(len(frame.score))])
        tracked = self._tracker.update(Boxes(rows, self._shape)).reshape(-1, 8)
        # Its filter can overshoot to a box of less than no size, at the edge of the picture.
        corners = np.sort(tracked[:, :4].reshape(-1, 2, 2), axis=1).reshape(-1, 4)
        return tracked[:, 4], corners, tracked[:, 5]


class UltralyticsBotSort(UltralyticsByteTrack):
    kind = "botsort"


@cache
def _object_counter() -> Any:
    """Building one builds a network, which is never run, so all are copies of this one."""
    return ObjectCounter(model="yolo11n.yaml", verbose=False)
