"""`pigsim.count`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pigsim.api.count_outputs import Outputs
from pigsim.api.count_result import Count
from pigsim.api.stages import Stage, counter_factory, stage_name, tracker_factory, tracker_for
from pigsim.api.video_settings import VideoSettings
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, reading
from pigsim.counting.gate import Gate, Line
from pigsim.counting.io.box_files import DETECTIONS_FILE, TRUTH_FILE, boxes_file, read_to_count
from pigsim.counting.io.sequence_info import read_info
from pigsim.counting.live import LiveCount
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.counting.tables import Crossings, Detections
from pigsim.edge.herald import Herald
from pigsim.edge.sources.addresses import is_live, without_password

# Tracks are made and counted in pieces that stay in the processor's cache.
_FRAMES_AT_ONCE = 4_096
# A file with any other suffix is taken for text unless it starts with binary data.
_TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".webm", ".y4m", ".m3u8", ".ppm", ".pgm")
_BYTES_SNIFFED = 4_096


def count(
    source: AnyPath,
    line: Line | None = None,
    *,
    counter: Stage = DEFAULT_COUNTER,
    tracker: Stage = DEFAULT_TRACKER,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    video: VideoSettings | None = None,
    outputs: Outputs | None = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Count:
    """Count the crossings of `line` (x1, y1, x2, y2), in the source's pixels.

    `source` is a video, a folder of images, a camera, a stream's URL, or a MOTChallenge file or
    folder. A MOTChallenge file whose ids are all -1 holds detections, which `tracker` follows; any
    other holds tracks. `frame_size_px` and `fps` are needed where the source does not give them.

    `video` chooses the model, and `outputs` what else to produce. A camera is counted until
    `should_stop` returns true. A damaged video does not raise: see the result's `complete`.
    """
    video, outputs = video or VideoSettings(), outputs or Outputs()
    tracker = tracker_for(counter, tracker)
    if not holds_boxes(source, wants_pictures=bool(video.model) or outputs.need_pictures):
        from pigsim.api.count_video import count_video

        return count_video(
            source, line, counter, tracker, frame_size_px, fps, video, outputs, should_stop
        )
    if video.model or outputs.need_pictures or outputs.log or outputs.batch:
        raise InputError(f"{source} holds boxes, and these options need a video or a camera.")
    make_counter, make_tracker = counter_factory(counter), tracker_factory(tracker)
    path = boxes_file(source)
    info = read_info(path)
    gate, boxes = read_to_count(path, info.gate(source, line, frame_size_px, fps), info.frame_count)
    counting = make_counter(gate)
    tracking = make_tracker(gate) if isinstance(boxes, Detections) else None
    settled, doubts = [], []
    for first in range(0, len(boxes.frames), _FRAMES_AT_ONCE):
        piece: Any = boxes.between(first, first + _FRAMES_AT_ONCE)
        settled.append(counting.advance(tracking.advance(piece) if tracking else piece))
        doubts += counting.take_doubts()
    events = Crossings.joined([*settled, counting.finish()])
    doubts += counting.take_doubts()
    tracker_name = stage_name(tracker) if tracking else None
    if outputs.on_event is not None:
        herald = Herald(str(source), outputs.on_event)
        herald.crossings(events.as_records())
        for doubt in doubts:
            herald.doubt(doubt)
    return Count(
        str(source),
        gate,
        stage_name(counter),
        tracker_name,
        len(boxes.frames),
        events,
        tuple(doubts),
        saved_damage=info.damage,
        saved_gap=info.gap,
    )


def holds_boxes(source: AnyPath, *, wants_pictures: bool = False) -> bool:
    """Whether `source` is MOTChallenge rows. A folder with both gives them unless asked not to."""
    path = Path(source)
    if is_live(str(source)):
        return False
    if path.is_dir():
        return not wants_pictures and any(
            (path / n).is_file() for n in (DETECTIONS_FILE, TRUTH_FILE)
        )
    if not path.exists():
        raise InputError(
            f"{without_password(str(source))}: no such file or folder. Check the path."
        )
    if (suffix := path.suffix.lower()) in (*_TEXT_SUFFIXES, *_VIDEO_SUFFIXES):
        return suffix in _TEXT_SUFFIXES
    with reading(path), path.open("rb") as file:
        start = file.read(_BYTES_SNIFFED)
    return b"\0" not in start


def live_count(
    gate: Gate, *, counter: Stage = DEFAULT_COUNTER, tracker: Stage = DEFAULT_TRACKER
) -> LiveCount:
    """A tracker and counter that take one frame of detections at a time, through `update`."""
    tracker = tracker_for(counter, tracker)
    return LiveCount(gate, tracker_factory(tracker)(gate), counter_factory(counter)(gate))
