"""`pigsim.compare_video`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Line
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.edge.settings import VideoSettings
from pigsim.harness.ranking.comparison import Comparison
from pigsim.harness.trials.trial import seed_range
from pigsim.inputs.scenarios import ScenarioNames, ScenarioOptions
from pigsim.inputs.stages import StageNames
from pigsim.inputs.trials import resolve_trials
from pigsim.inputs.video_trials import COMMAND_TIMEOUT_S, Filming, VideoExperiment
from pigsim.outputs.guard import check_outputs


def compare_video(
    scenarios: ScenarioNames = "paper",
    counters: StageNames = DEFAULT_COUNTER,
    trackers: StageNames = DEFAULT_TRACKER,
    *,
    commands: Sequence[str] = (),
    video: VideoSettings | None = None,
    seeds: int = 1,
    first_seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    look: Mapping[str, Any] | None = None,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    tracking: bool = False,
    keep: AnyPath | None = None,
    command_timeout_s: float = COMMAND_TIMEOUT_S,
    progress: Callable[[int, int], None] | None = None,
    force: bool = False,
) -> Comparison:
    """Score whole chains, detector included, on rendered or real video.

    `scenarios` are as for `compare`, and are rendered; a MOTChallenge folder with truth and a
    video, or a CSV sheet of videos and their totals, is scored as it is. The detector runs once a
    video, for all `trackers` and `counters`. Each of `commands`, and each script, gets the video
    itself and prints its totals. With `keep`, each video's detections are saved in a folder there,
    which `compare` and `count` read without running the network.
    """
    named = resolve_trials(scenarios, counters, trackers, commands)
    options = ScenarioOptions.of(settings, (line, frame_size_px, fps))
    named.scenarios.refuse_unused(options)
    video = video or VideoSettings()
    filming = Filming(video, look or {}, keep, command_timeout_s)
    experiment = VideoExperiment.of(named, options, seed_range(seeds, first_seed), filming)
    check_outputs([*named.files, video.model, video.reid_model], *experiment.kept, force=force)
    return Comparison(experiment.run(progress, tracking=tracking))
