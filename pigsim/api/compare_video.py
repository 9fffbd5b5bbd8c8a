"""`pigsim.compare_video`."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pigsim.adapters.video_command import VideoCommand
from pigsim.api.field_logs import is_sheet
from pigsim.api.filmed_clips import Watching
from pigsim.api.outputs import inputs_of
from pigsim.api.simulate import VIDEO_FILE
from pigsim.api.stages import Stage, as_list
from pigsim.api.trials import Named, load_sources, make_contenders, seed_range
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Line
from pigsim.counting.io.box_files import DETECTIONS_FILE, write_boxes
from pigsim.counting.io.sequence_info import INFO_FILE, write_info
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.edge.framing import WHOLE, corridor_of
from pigsim.edge.settings import VideoSettings
from pigsim.harness.ranking.comparison import Comparison
from pigsim.harness.trials.trial import Source, clip_of, plan_trials
from pigsim.harness.trials.video_trial import run_video_trial
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.sim.clip import Clip
from pigsim.sim.recorded import write_clip
from pigsim.sim.tallies import Tally, read_tallies


def compare_video(
    scenarios: Named | Sequence[Named] = "paper",
    counters: Stage | Sequence[Stage] = DEFAULT_COUNTER,
    trackers: Stage | Sequence[Stage] = DEFAULT_TRACKER,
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
    contenders = make_contenders(as_list(counters), as_list(trackers))
    programs = {command: VideoCommand(command, command_timeout_s) for command in commands}
    watching = Watching(video or VideoSettings(), any(each.needs_appearance for each in contenders))
    sheets = [n for n in as_list(scenarios) if isinstance(n, str | Path) and is_sheet(n)]
    others = [named for named in as_list(scenarios) if named not in sheets]
    sources = (
        load_sources(others, settings, line, frame_size_px, fps) if others or not sheets else []
    )
    plan: list[tuple[Source | Tally, int]] = [*plan_trials(sources, seed_range(seeds, first_seed))]
    plan += [(tally, 0) for sheet in sheets for tally in read_tallies(sheet)]
    names = [f"{re.sub(r'[^A-Za-z0-9]+', '-', each.name).strip('-')}-{seed}" for each, seed in plan]
    if keep is not None and len({name.lower() for name in names}) < len(names):
        raise InputError("two names differ only in case or punctuation. Rename one to keep both.")
    programs_named = [f"run:{command}" for command in commands]
    read = inputs_of(scenarios, [*as_list(counters), *as_list(trackers), *programs_named])
    read += [Path(each.name, VIDEO_FILE) for each in sources if isinstance(each, Clip)]
    kept: list[kinds.PlannedFile] = []
    for (source, _), name in zip(plan, names, strict=True):
        if keep is not None and isinstance(source, Tally):
            kept += kinds.boxes_at(Path(keep, name, DETECTIONS_FILE))
            kept.append(kinds.SEQUENCE_INFO.at(Path(keep, name, INFO_FILE)))
        elif keep is not None:
            kept += kinds.simulation_at(Path(keep, name))
    check_outputs(
        [*read, watching.settings.model, watching.settings.reid_model], *kept, force=force
    )
    trials = []
    for (source, seed), name in zip(plan, names, strict=True):
        with TemporaryDirectory(prefix="pigsim-") as temporary:
            folder = Path(temporary) if keep is None else Path(keep, name)
            if isinstance(source, Tally):
                path, clip = source.path, watching.tallied(source, line, fps)
            elif isinstance(source, Clip) and source.bodies is None:
                path, clip = Path(source.name, VIDEO_FILE), watching.labelled(source, source.name)
            else:
                path = folder / VIDEO_FILE
                clip = watching.rendered(clip_of(source, seed, contenders), path, look or {})
            if keep is not None:
                _save(clip, folder, is_cropped=watching.settings.crop)
            trials.append(run_video_trial(clip, path, contenders, programs, tracking=tracking))
        if progress is not None:
            progress(len(trials), len(plan))
    return Comparison(tuple(trials))


def _save(clip: Clip, folder: Path, *, is_cropped: bool) -> None:
    frames = clip.observed.frames
    if clip.perfect is None:
        write_boxes(folder / DETECTIONS_FILE, clip.observed)
    else:
        write_clip(clip, folder)
        frames = clip.perfect.frames
    region = corridor_of(clip.gate).region if is_cropped else WHOLE
    frame_count = int(frames.index[-1]) + 1
    write_info(
        folder, clip.name, clip.gate, frame_count, region=None if region == WHOLE else region
    )
