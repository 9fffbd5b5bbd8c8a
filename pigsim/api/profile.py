"""`pigsim.profile`."""

import time
from dataclasses import replace
from statistics import fmean

import psutil

from pigsim.api.count import count, live_count
from pigsim.counting.errors import InputError
from pigsim.counting.events import Status
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import GateSpec, Line
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.edge.backends.choice import is_engine
from pigsim.edge.outputs.choices import Outputs
from pigsim.edge.pipeline import Pipeline
from pigsim.edge.profiling import STAGES, WARM_UP_FRAMES, stage_times_ms
from pigsim.edge.settings import VideoSettings
from pigsim.harness.scoring.device import Profile
from pigsim.inputs.opening import opened
from pigsim.inputs.sources import NamedStream, resolve_pictures
from pigsim.inputs.stages import StageName
from pigsim.outputs.guard import check_outputs

_MB = 1e6


def profile(
    source: AnyPath,
    line: Line | None = None,
    *,
    counter: StageName = DEFAULT_COUNTER,
    tracker: StageName = DEFAULT_TRACKER,
    video: VideoSettings | None = None,
    frames: int = 300,
    runs: int = 3,
) -> Profile:
    """Time each stage and the whole chain on up to `frames` frames of a video, `runs` times."""
    if isinstance(recording := resolve_pictures(source), NamedStream):
        raise InputError("a live source sets its own pace. Profile a recording of it.")
    if frames < 1 or runs < 1:
        raise InputError("give at least one frame and one run.")
    video = video or VideoSettings()
    check_outputs([*recording.files, video.model, video.reid_model])
    video = replace(video, rest=False)
    gpu_idle_mb = _gpu_memory_mb(video)
    process, memory_mb, rates, seen_at = psutil.Process(), 0.0, [], list[float]()

    def note(status: Status) -> None:
        nonlocal memory_mb
        seen_at.append(time.perf_counter())
        if len(seen_at) % 10 == 0:
            memory_mb = max(memory_mb, process.memory_info().rss / _MB)

    for _ in range(runs):
        seen_at.clear()
        counted = count(
            source,
            line,
            counter=counter,
            tracker=tracker,
            video=video,
            outputs=Outputs(on_status=note),
            should_stop=lambda: len(seen_at) >= WARM_UP_FRAMES + frames,
        )
        if len(timed := seen_at[WARM_UP_FRAMES - 1 :]) < 2:
            raise InputError(f"{source}: needs more than the {WARM_UP_FRAMES} frames of warm-up.")
        rates.append((len(timed) - 1) / (timed[-1] - timed[0]))
    gpu_mb = _gpu_memory_mb(video)

    one_core, times = replace(video, threads=1), []
    for _ in range(runs):
        with opened(recording, one_core, GateSpec(line)) as (pictures, gate):
            live = live_count(gate, counter=counter, tracker=tracker)
            pipeline = Pipeline(pictures, gate, one_core, appearance=live.tracker.needs_appearance)
            times.append(stage_times_ms(pipeline, live.tracker, live.counter, frames))
    return Profile(
        counted.source,
        gate.frame_size_px,
        pipeline.framing.input_px,
        video.detector.network.description,
        pictures.decoder,
        {stage: fmean(each[stage] for each in times) for stage in STAGES},
        fmean(rates),
        gate.fps,
        memory_mb,
        None if gpu_mb is None or gpu_idle_mb is None else gpu_mb - gpu_idle_mb,
    )


def _gpu_memory_mb(video: VideoSettings) -> float | None:
    if video.model is None or not is_engine(video.model):
        return None
    from pigsim.edge.backends.cuda_memory import require_gpu, used_bytes

    require_gpu()
    return used_bytes() / _MB
