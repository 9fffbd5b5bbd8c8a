"""Counting a video, a folder of images, a camera or a stream."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path

from pigsim.api.count_outputs import Outputs
from pigsim.api.count_result import Count, VideoReport
from pigsim.api.stages import Stage, counter_factory, is_built_in, stage_name, tracker_factory
from pigsim.api.video import opened, pipeline_for
from pigsim.api.video_settings import VideoSettings
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, refuse_overwriting
from pigsim.counting.gate import Gate, Line
from pigsim.counting.live import LiveCount
from pigsim.edge.announcer import Announcer
from pigsim.edge.counting_run import Watcher, count_source
from pigsim.edge.event_log import EventLog
from pigsim.edge.line_check import LineCheck
from pigsim.edge.outputs import annotated_video, review_clips
from pigsim.edge.outputs.drawing import Painter
from pigsim.edge.outputs.saved_detections import detections_file, saving_detections
from pigsim.edge.outputs.video_writer import video_writer
from pigsim.edge.pipeline import Pipeline
from pigsim.edge.recorder import default_log_path, recording
from pigsim.edge.sources.addresses import is_pipe
from pigsim.edge.sources.source import Source


def count_video(
    source: AnyPath,
    line: Line | None,
    counter: Stage,
    tracker: Stage,
    frame_size_px: tuple[int, int] | None,
    fps: float | None,
    video: VideoSettings,
    outputs: Outputs,
    should_stop: Callable[[], bool],
) -> Count:
    """See `pigsim.count`."""
    started_s = time.perf_counter()
    make_counter, make_tracker = counter_factory(counter), tracker_factory(tracker)
    # A live source delivers frames from the moment that it is opened, so the model loads first.
    backend = video.detector.network.description
    with ExitStack() as stack:
        pictures, gate = stack.enter_context(opened(source, video, line, frame_size_px, fps))
        live = LiveCount(gate, make_tracker(gate), make_counter(gate))
        with ThreadPoolExecutor(1) as loader:
            loading = loader.submit(
                pipeline_for,
                pictures,
                gate,
                video,
                appearance=live.tracker.needs_appearance,
                keep_pictures=bool(outputs.annotated_video or outputs.review_clips),
            )
            _load_kernels(gate, counter, tracker)
        pipeline = loading.result()
        saved = outputs.detections and detections_file(outputs.detections)
        refuse_overwriting(
            [*pictures.paths, video.model, outputs.log], outputs.annotated_video, saved
        )
        log = _opened_log(stack, source, pictures, outputs)
        recorder = stack.enter_context(recording(log, pictures.name, gate)) if log else None
        if log and outputs.batch is not None:
            log.start_batch(outputs.batch)
        line_check = LineCheck(gate)
        announcer = Announcer(pictures, recorder, outputs.on_event, outputs.on_status)
        with ExitStack() as files:
            clips = _review_clips(pipeline, live, outputs)
            watchers: list[Watcher | None] = [recorder, announcer, line_check, clips]
            watchers += _file_writers(files, pipeline, live, outputs)
            counted = count_source(pipeline, live, list(filter(None, watchers)), should_stop)
            if clips:
                clips.finish()
        if recorder:
            recorder.save_progress(ended=False)
        report = VideoReport(
            backend,
            pictures.decoder,
            pipeline.framing.input_px,
            round(counted.counted_until_s, 3),
            pictures.duration_s,
            counted.rested_frames,
            round(time.perf_counter() - started_s, 3),
            tuple(counted.gaps),
            pictures.damage,
            not (pictures.is_live or pictures.was_read_to_end),
            tuple(filter(None, [line_check.problem()])),
            tuple(map(str, clips.paths if clips else ())),
            str(log.path) if log else None,
            log.totals() if log else None,
            tuple(log.batches() if log else ()),
        )
    names = stage_name(counter), stage_name(tracker)
    return Count(
        pictures.name,
        gate,
        *names,
        counted.frames,
        counted.crossings,
        tuple(counted.doubts),
        report,
    )


def _load_kernels(gate: Gate, counter: Stage, tracker: Stage) -> None:
    """Load or compile them now. On the first frame, a camera would be kept waiting."""
    if is_built_in(counter) and is_built_in(tracker):
        spare = LiveCount(gate, tracker_factory(tracker)(gate), counter_factory(counter)(gate))
        spare.update([(0, 0, 1, 1)], appearance=[(1,)])


def _opened_log(
    stack: ExitStack, source: AnyPath, pictures: Source, outputs: Outputs
) -> EventLog | None:
    if not pictures.is_live and (outputs.log or outputs.batch):
        raise InputError(
            f"{pictures.name}: a log and batches are for live sources, since a file counted twice "
            "would be logged twice. Use --events or --json."
        )
    is_camera = pictures.is_live and not is_pipe(str(source))
    path = outputs.log or (default_log_path(pictures.name) if is_camera or outputs.batch else None)
    return None if path is None else stack.enter_context(closing(EventLog(path, create=True)))


def _file_writers(
    stack: ExitStack, pipeline: Pipeline, live: LiveCount, outputs: Outputs
) -> list[Watcher]:
    writers: list[Watcher] = []
    if outputs.annotated_video is not None:
        painter = _painter(pipeline, live, annotated_video.LONGEST_SIDE_PX)
        video = video_writer(outputs.annotated_video, painter.size_px, live.gate.fps)
        writers.append(annotated_video.AnnotatedVideo(painter, stack.enter_context(video)))
    if outputs.detections is not None:
        saving = saving_detections(outputs.detections, pipeline, live.gate)
        writers.append(stack.enter_context(saving))
    return writers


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
    """For video in the picture's true shape, with the even sides that H.264 needs."""
    shown_px = pipeline.source.shown_size_px(pipeline.source.first)
    shrink = min(1.0, longest_px / max(shown_px))
    width, height = (max(2, 2 * round(side * shrink / 2)) for side in shown_px)
    return Painter(live.counter.zone_edges_px, live.gate, pipeline.framing, (width, height))
