"""Saved boxes as a feed."""

from collections.abc import Generator
from typing import NamedTuple

from pigsim.counting.feed import Feed, StopTest
from pigsim.counting.files import AnyPath
from pigsim.counting.gap import Gap
from pigsim.counting.gate import GateSpec
from pigsim.counting.io.layout import BoxLayout
from pigsim.counting.io.recording import read_recording
from pigsim.counting.tables import Detections, Tracks

# Tracks are made and counted in pieces that stay in the processor's cache.
_FRAMES_AT_ONCE = 4_096


class SavedFrames(NamedTuple):
    boxes: Detections | Tracks


class BoxFeed(Feed[SavedFrames]):
    def __init__(
        self, name: str, source: AnyPath, spec: GateSpec, layout: BoxLayout | None = None
    ) -> None:
        self.recording = read_recording(source, spec, layout)
        self.name, self.gate, self.warnings = name, self.recording.gate, self.recording.warnings
        self._boxes = self.recording.boxes
        self.duration_s = float(self._boxes.frames.time_s[-1])
        self.holds_tracks = isinstance(self._boxes, Tracks)
        self._was_stopped = False

    @property
    def damage(self) -> str | None:
        return self.recording.damage

    @property
    def stopped_early(self) -> bool:
        return self._was_stopped

    def read(self, should_stop: StopTest) -> Generator[SavedFrames | Gap, None, None]:
        yield from self.recording.gaps
        for first in range(0, len(self._boxes.frames), _FRAMES_AT_ONCE):
            if should_stop():
                self._was_stopped = True
                return
            yield SavedFrames(self._boxes.between(first, first + _FRAMES_AT_ONCE))
