"""Joins an open source to the counting loop, its log and its outputs."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.events import EventStream
from pigsim.counting.evidence.witness import BoxEvidence
from pigsim.counting.feed import StopTest
from pigsim.counting.gate import Gate
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import CountingLoop, Listener
from pigsim.counting.result import Count, VideoReport
from pigsim.counting.stages import StagePair
from pigsim.edge.log.batch_events import BatchEvents
from pigsim.edge.log.event_log import EventLog
from pigsim.edge.log.names import default_log_path
from pigsim.edge.log.recorder import Recorder
from pigsim.edge.outputs import annotated_video, review_clips
from pigsim.edge.outputs.batch_video import BatchVideo
from pigsim.edge.outputs.choices import Outputs
from pigsim.edge.outputs.drawing import Painter
from pigsim.edge.outputs.file_writers import FileWriters
from pigsim.edge.pipeline import Pipeline, Sighting
from pigsim.edge.settings import VideoSettings
from pigsim.edge.sources.addresses import StreamKind
from pigsim.edge.sources.live_stream import LiveStream
from pigsim.edge.sources.source import Source

_LONGEST_LIVE_SIDE_PX = 720


def count_pictures(
    source: Source,
    gate: Gate,
    stages: StagePair,
    settings: VideoSettings,
    outputs_of: Mapping[str, Outputs],
    should_stop: StopTest,
) -> list[Count]:
    """The count of each of the source's files. `outputs_of` has their outputs, by name."""
    outputs = outputs_of[source.name]
    started_s = time.perf_counter()
    live = LiveCount(gate, stages)
    if settings.reid_model and not live.tracker.needs_appearance:
        raise InputError(
            f"--reid does not apply to {stages.tracker_name}, which uses no appearance."
        )
    with ThreadPoolExecutor(1) as loader:
        loading = loader.submit(
            Pipeline,
            source,
            gate,
            settings,
            appearance=live.tracker.needs_appearance,
            keep_pictures=bool(outputs.annotated_video or outputs.review_clips),
        )
        if stages.is_built_in:
            # Kernels load or compile now. On the first frame, a camera would be kept waiting.
            LiveCount(gate, stages).update([(0, 0, 1, 1)], appearance=[(1,)])
    pipeline = loading.result()
    evidence = BoxEvidence(gate, pipeline.detector_scale)
    with ExitStack() as stack:
        recorder = _recorder(stack, source, gate, outputs)
        log = recorder.log if recorder else None
        # The recorder is first, so that nothing is announced before it is on the disk.
        listeners: list[Listener[Sighting] | None] = (
            _logging(stack, recorder, pipeline, live, outputs)
            if recorder
            else [EventStream(pipeline, outputs.on_event, outputs.on_status)]
        )
        listeners += [evidence, clips := _review_clips(pipeline, live, outputs)]
        if outputs.annotated_video or outputs.detections:
            painter = _painter(pipeline, live, annotated_video.LONGEST_SIDE_PX)
            listeners.append(
                FileWriters(pipeline, painter, outputs_of, stack.enter_context(ExitStack()))
            )
        counts = CountingLoop(pipeline, live, filter(None, listeners)).run(should_stop)
        report = VideoReport(
            settings.detector.network.description,
            source.decoder,
            pipeline.framing.input_px,
            source.duration_s,
            pipeline.rested_frames,
            round(time.perf_counter() - started_s, 3),
            tuple(map(str, clips.paths if clips else ())),
            str(log.path) if log else None,
            log.totals() if log else None,
            tuple(log.batches() if log else ()),
        )
    return [
        replace(count, video=replace(report, duration_s=file.duration_s))
        for count, file in zip(counts, source.files, strict=True)
    ]


def _recorder(stack: ExitStack, source: Source, gate: Gate, outputs: Outputs) -> Recorder | None:
    if not isinstance(source, LiveStream):
        if outputs.need_log:
            raise InputError(
                f"{source.name}: a log and batches are for live sources, as is --serve, since a "
                "file counted twice would be logged twice. Use --events or --json."
            )
        return None
    if source.kind is StreamKind.PIPE and not outputs.need_log:
        return None
    path = outputs.log or default_log_path(source.address)
    log = stack.enter_context(closing(EventLog(path, create=True)))
    return stack.enter_context(closing(Recorder(log, source, gate)))


def _logging(
    stack: ExitStack, recorder: Recorder, pipeline: Pipeline, live: LiveCount, outputs: Outputs
) -> list[Listener[Sighting] | None]:
    """The recorder, and the listeners that read its log."""
    page = outputs.page
    hearers = [each for each in (outputs.on_event, page and page.add_event) if each]
    batches = BatchEvents(recorder, pipeline.source.name, hearers)
    if outputs.batch is not None:
        recorder.log.start_batch(outputs.batch)
    # The picture that the network was given is at hand, and any other size would cost a scaling.
    painter = _painter(pipeline, live, min(max(pipeline.framing.scaled_px), _LONGEST_LIVE_SIDE_PX))
    painter.shows_ids = False  # at this size they would hide the pigs
    video = None
    if outputs.batch_video_bytes:
        video = BatchVideo(recorder, painter, outputs.batch_video_bytes)
        stack.callback(video.close)
    events = EventStream(pipeline, batches.announce, outputs.on_status, recorder)
    if page:
        page.begin(recorder, painter)
    return [recorder, video, batches, events, page]


def _review_clips(
    pipeline: Pipeline, live: LiveCount, outputs: Outputs
) -> review_clips.ReviewClips | None:
    if outputs.review_clips is None:
        return None
    source = pipeline.source
    prefix = f"{datetime.now():%Y%m%d-%H%M%S}" if source.is_live else Path(source.name).stem
    painter = _painter(pipeline, live, review_clips.LONGEST_SIDE_PX)
    return review_clips.ReviewClips(painter, Path(outputs.review_clips), prefix)


def _painter(pipeline: Pipeline, live: LiveCount, longest_px: int) -> Painter:
    size_px = pipeline.source.video_size_px(longest_px)
    return Painter(live.counter.zone_edges_px, live.gate, pipeline.framing, size_px)
