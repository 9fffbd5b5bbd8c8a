"""`pigsim.count`, `pigsim.count_several` and `pigsim.live_count`."""

from collections.abc import Sequence
from typing import Any

from pigsim.counting.feed import StopTest, never
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Gate, Line
from pigsim.counting.io.layout import Names
from pigsim.counting.live import LiveCount
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.counting.result import Count, Counts
from pigsim.edge.outputs.choices import Outputs
from pigsim.edge.settings import VideoSettings
from pigsim.inputs.count_request import CountRequest
from pigsim.inputs.stages import StageName, stage_pair


def count(
    source: AnyPath,
    line: Line | None = None,
    *,
    counter: StageName = DEFAULT_COUNTER,
    tracker: StageName = DEFAULT_TRACKER,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    columns: Names = None,
    classes: Names = None,
    video: VideoSettings | None = None,
    outputs: Outputs | None = None,
    should_stop: StopTest = never,
    force: bool = False,
) -> Count:
    """Count the crossings of `line` (x1, y1, x2, y2), in the source's pixels.

    `source` is a video, a folder of images, a camera, a stream's URL, or a MOTChallenge file or
    folder. A MOTChallenge file whose ids are all -1 holds detections, which `tracker` follows; any
    other holds tracks. `frame_size_px` and `fps` are needed where the source does not give them.
    `columns` names a box file's columns, and `classes` the classes of a file or model to count.

    `video` chooses the model, and `outputs` what else to produce. A camera is counted until
    `should_stop` returns true. A damaged video does not raise: see the result's `complete`.
    `force` lets an output replace a file that pigsim did not write.
    """
    request = CountRequest(
        line,
        counter=counter,
        tracker=tracker,
        frame_size_px=frame_size_px,
        fps=fps,
        columns=columns,
        classes=classes,
        video=video,
        outputs=outputs,
        should_stop=should_stop,
        force=force,
    )
    return request.count_one(source)


def count_several(sources: Sequence[AnyPath], line: Line | None = None, **options: Any) -> Counts:
    """Count each file as `count` does, with the model loaded once.

    A recorder's consecutive files are counted as one recording, and each crossing goes to the file
    in which it happened. A file that cannot be counted does not stop the rest. Each path in
    `outputs` is a folder here, in which the files are named for their sources.
    """
    return CountRequest(line, **options).count_each(sources)


def live_count(
    gate: Gate, *, counter: StageName = DEFAULT_COUNTER, tracker: StageName = DEFAULT_TRACKER
) -> LiveCount:
    """A tracker and counter that take one frame of detections at a time, through `update`."""
    return LiveCount(gate, stage_pair(counter, tracker))
