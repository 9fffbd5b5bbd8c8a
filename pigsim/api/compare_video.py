"""`pigsim.compare_video`."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pigsim.adapters.video_command import VideoCommand
from pigsim.api.write_video import write_video
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Line
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.edge.settings import VideoSettings
from pigsim.harness.ranking.comparison import Comparison
from pigsim.harness.trials.trial import (
    ClipSource,
    clip_of,
    plan_trials,
    run_video_trial,
    seed_range,
)
from pigsim.inputs.filmed_clips import ClipDetector, kept_files
from pigsim.inputs.scenarios import NamedScenarios, ScenarioNames, ScenarioOptions
from pigsim.inputs.sources import SEQUENCE_VIDEO
from pigsim.inputs.stages import StageNames, stage_files
from pigsim.inputs.tally_sheets import Log
from pigsim.inputs.trials import resolve_trials
from pigsim.outputs.guard import check_outputs
from pigsim.sim.clip import Clip
from pigsim.sim.render.look import choose_look
from pigsim.sim.scenario import Scenario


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
    command_timeout_s: float = 3600.0,
    progress: Callable[[int, int], None] | None = None,
    force: bool = False,
) -> Comparison:
    """Score whole chains, detector included, on rendered or real video.

    `scenarios` are as for `compare`, and are rendered; a MOTChallenge folder with truth and a
    video, or a CSV sheet of videos and their totals, is scored as it is. The detector runs once a
    video, for all `trackers` and `counters`. Each of `commands` gets the video itself, and prints
    its totals. With `keep`, each video's detections are saved in a folder there, which `compare`
    and `count` read without running the network.
    """
    named = resolve_trials(scenarios, counters, trackers)
    options = ScenarioOptions.of(settings, (line, frame_size_px, fps))
    named.scenarios.refuse_unused(options)
    contenders, video = named.contenders(), video or VideoSettings()
    programs = {command: VideoCommand(command, command_timeout_s) for command in commands}
    detector = ClipDetector(video, any(each.needs_appearance for each in contenders))
    if look and not named.scenarios.holds(Scenario, Clip):
        raise InputError("--look does not apply to recordings, which are not rendered.")
    if video.reid_model and not detector.appearance:
        raise InputError("--reid does not apply to these trackers, which use no appearance.")
    logs = [
        each for each in named.scenarios.items if isinstance(each, Log) and each.totals is not None
    ]
    others = NamedScenarios(tuple(each for each in named.scenarios.items if each not in logs))
    planned = plan_trials(others.load(options), seed_range(seeds, first_seed))
    plan: list[tuple[ClipSource | Log, int]] = [*planned, *((log, 0) for log in logs)]
    names = [f"{re.sub(r'[^A-Za-z0-9]+', '-', each.name).strip('-')}-{seed}" for each, seed in plan]
    if keep is not None and len({name.lower() for name in names}) < len(names):
        raise InputError("two names differ only in case or punctuation. Rename one to keep both.")
    places = zip(plan, names, strict=True) if keep is not None else ()
    kept = (
        file for (source, _), name in places for file in kept_files(source, Path(keep or "", name))
    )
    read = [*named.files, *stage_files(*(f"run:{command}" for command in commands))]
    check_outputs([*read, video.model, video.reid_model], *kept, force=force)
    trials = []
    for (source, seed), name in zip(plan, names, strict=True):
        with TemporaryDirectory(prefix="pigsim-") as temporary:
            folder = Path(temporary) if keep is None else Path(keep, name)
            if isinstance(source, Log):
                path = Path(source.source.name)
                clip = source.clip(*detector.detections(path, source.spec.over(options.spec)))
            elif isinstance(source, Clip) and source.bodies is None:
                path, clip = (
                    Path(source.name, SEQUENCE_VIDEO),
                    detector.labelled(source, source.name),
                )
            else:
                path, clip = folder / SEQUENCE_VIDEO, clip_of(source, seed, contenders)
                write_video(clip, path, look=choose_look(clip.seed, look or {}), force=True)
                clip = detector.labelled(clip, path)
            if keep is not None:
                detector.save(clip, folder)
            trials.append(run_video_trial(clip, path, contenders, programs, tracking=tracking))
        if progress is not None:
            progress(len(trials), len(plan))
    return Comparison(tuple(trials))
