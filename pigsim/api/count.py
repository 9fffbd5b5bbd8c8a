"""`pigsim.count`, `pigsim.count_several` and `pigsim.live_count`."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pigsim.counting.box_feed import BoxFeed
from pigsim.counting.errors import InputError
from pigsim.counting.events import EventStream
from pigsim.counting.feed import StopTest, never
from pigsim.counting.files import AnyPath, refuse_overwriting
from pigsim.counting.gate import Gate, GateSpec, Line
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import CountingLoop
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.counting.result import Count, Counts
from pigsim.counting.stages import StagePair
from pigsim.edge.outputs.choices import Outputs
from pigsim.edge.settings import VideoSettings
from pigsim.edge.sources.addresses import without_password
from pigsim.inputs.sources import NamedBoxes, resolve_source, stream_kind
from pigsim.inputs.stages import StageName, stage_pair


def count(
    source: AnyPath,
    line: Line | None = None,
    *,
    counter: StageName = DEFAULT_COUNTER,
    tracker: StageName = DEFAULT_TRACKER,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    video: VideoSettings | None = None,
    outputs: Outputs | None = None,
    should_stop: StopTest = never,
) -> Count:
    """Count the crossings of `line` (x1, y1, x2, y2), in the source's pixels.

    `source` is a video, a folder of images, a camera, a stream's URL, or a MOTChallenge file or
    folder. A MOTChallenge file whose ids are all -1 holds detections, which `tracker` follows; any
    other holds tracks. `frame_size_px` and `fps` are needed where the source does not give them.

    `video` chooses the model, and `outputs` what else to produce. A camera is counted until
    `should_stop` returns true. A damaged video does not raise: see the result's `complete`.
    """
    spec, stages = GateSpec(line, frame_size_px, fps), stage_pair(counter, tracker)
    return _count(source, spec, stages, video or VideoSettings(), outputs or Outputs(), should_stop)


def count_several(
    sources: Sequence[AnyPath],
    line: Line | None = None,
    *,
    counter: StageName = DEFAULT_COUNTER,
    tracker: StageName = DEFAULT_TRACKER,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    video: VideoSettings | None = None,
    outputs: Outputs | None = None,
    should_stop: StopTest = never,
) -> Counts:
    """Count each file on its own, as `count` does, with the model loaded once.

    A file that cannot be counted does not stop the rest. Each path in `outputs` is a folder here,
    in which the files are named for their sources.
    """
    spec, stages = GateSpec(line, frame_size_px, fps), stage_pair(counter, tracker)
    video, outputs = video or VideoSettings(), outputs or Outputs()
    if any(stream_kind(str(source)) for source in sources):
        raise InputError("a camera or stream never ends, so give it a command of its own.")
    for path, times in Counter(map(os.path.realpath, sources)).items():
        if times > 1:
            raise InputError(f"{without_password(path)} is given twice. Remove one.")
    each_outputs = [_within(outputs, name) for name in _distinct_names(sources)]
    refuse_overwriting(sources, *(each.annotated_video for each in each_outputs))
    counts, failures = [], {}
    for source, own in zip(sources, each_outputs, strict=True):
        try:
            if should_stop():
                raise InputError(f"{source}: not counted, since the run was stopped.")
            counts.append(_count(source, spec, stages, video, own, should_stop))
        except InputError as error:
            failures[without_password(str(source))] = str(error)
    return Counts(tuple(counts), failures)


def live_count(
    gate: Gate, *, counter: StageName = DEFAULT_COUNTER, tracker: StageName = DEFAULT_TRACKER
) -> LiveCount:
    """A tracker and counter that take one frame of detections at a time, through `update`."""
    return LiveCount(gate, stage_pair(counter, tracker))


def _count(
    source: AnyPath,
    spec: GateSpec,
    stages: StagePair,
    video: VideoSettings,
    outputs: Outputs,
    should_stop: StopTest,
) -> Count:
    named = resolve_source(source, wants_pictures=bool(video.model) or outputs.need_pictures)
    if isinstance(named, NamedBoxes):
        if video.model or outputs.need_pictures or outputs.log or outputs.batch:
            raise InputError(f"{source} holds boxes, and these options need a video or a camera.")
        feed = BoxFeed(named.name, named.path, spec)
        events = EventStream(feed, outputs.on_event, outputs.on_status)
        return CountingLoop(feed, LiveCount(feed.gate, stages), [events]).run(should_stop)

    from pigsim.edge.outputs.saved_detections import detections_file
    from pigsim.edge.wiring import count_pictures
    from pigsim.inputs.opening import opened

    saved = outputs.detections and detections_file(outputs.detections)
    refuse_overwriting([*named.files, video.model, outputs.log], outputs.annotated_video, saved)
    with opened(named, video, spec) as (pictures, gate):
        return count_pictures(pictures, gate, stages, video, outputs, should_stop)


def _distinct_names(sources: Sequence[AnyPath]) -> list[str]:
    stems = [Path(source).stem.replace(".", "-") for source in sources]
    if len({stem.lower() for stem in stems}) == len(stems):
        return stems
    return [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]


def _within(outputs: Outputs, name: str) -> Outputs:
    def inside(folder: AnyPath | None, suffix: str = "") -> Path | None:
        return None if folder is None else Path(folder, name + suffix)

    return replace(
        outputs,
        annotated_video=inside(outputs.annotated_video, ".mp4"),
        review_clips=inside(outputs.review_clips),
        detections=inside(outputs.detections),
    )
