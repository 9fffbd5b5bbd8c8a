"""From what a user names to the sources, seeds and contenders of trials."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pigsim.api.field_logs import is_bare_log, is_sheet, logs_of_sheet, tallied_log
from pigsim.api.stages import (
    Stage,
    as_list,
    counter_factory,
    is_built_in,
    stage_name,
    tracker_factory,
    tracker_for,
)
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Gate, GateSpec, Line
from pigsim.harness.trials.case import load_case
from pigsim.harness.trials.fitting import refuse_changing_fixed
from pigsim.harness.trials.parallel import Workers
from pigsim.harness.trials.trial import Contender, Source, declarations_of
from pigsim.sim.catalogue import load_scenarios, suite_names
from pigsim.sim.clip import Clip
from pigsim.sim.recorded import read_clip
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings

MAX_SEEDS = 100_000
MAX_SEED = 2**62
_ANY_GATE = Gate.across((1920, 1080), 30)

Named = AnyPath | Scenario | Clip


def load_sources(
    named: Named | Sequence[Named],
    settings: Mapping[str, Any] | None = None,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    tally: tuple[int, int] | None = None,
) -> list[Source]:
    """Scenarios, changed by `settings`, and recordings, with the gate that the rest describe.

    `tally` gives the forward and backward totals of the one log that has no truth.
    """
    if tally is not None and not any(map(has_no_truth, as_list(named))):
        raise InputError("--tally is for one log that has no truth, and none was given. Remove it.")
    sources = find_sources(named, settings, line, frame_size_px, fps, tally)
    kinds = {type(source) for source in sources}
    if not kinds:
        raise InputError("no scenario was given. Name a file, a folder or a suite such as paper.")
    if Clip not in kinds and (line, frame_size_px, fps) != (None, None, None):
        raise InputError(
            "--line, --size and --fps describe recordings. Change a scenario with --set, "
            "such as --set gate.position=0.5 or --set camera.fps=10."
        )
    if Scenario not in kinds and settings:
        raise InputError("--set changes scenarios, and only recordings were given. Remove it.")
    return sources


def find_sources(
    named: Named | Sequence[Named],
    settings: Mapping[str, Any] | None = None,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    tally: tuple[int, int] | None = None,
) -> list[Source]:
    """As `load_sources`, for a part of a run's sources, to which an option need not apply."""
    named = as_list(named)
    if tally is not None and (logs := list(filter(has_no_truth, named))):
        if len(logs) > 1:
            raise InputError(
                f"--tally is for one log that has no truth, and {len(logs)} were given. "
                "List several in a tally sheet."
            )
        log = tallied_log(logs[0], *tally, line=line, frame_size_px=frame_size_px, fps=fps)
        named[named.index(logs[0])] = log
    sources: dict[str, Source] = {}
    for each in named:
        for source in _sources_of(each, line, frame_size_px, fps):
            if isinstance(source, Scenario):
                source = with_settings(source, settings or {})
            earlier = sources.setdefault(source.name, source)
            if not _is_same(earlier, source):
                raise InputError(f"two scenarios are named {source.name!r}. Give one another name.")
    return list(sources.values())


def is_path(named: Named) -> bool:
    """Whether a name is a file or folder. A suite's name is the suite's, whatever else has it."""
    if isinstance(named, Scenario | Clip):
        return False
    return os.fspath(named) not in suite_names() and os.path.exists(named)  # noqa: PTH110


def has_no_truth(named: Named) -> bool:
    return not isinstance(named, Scenario | Clip) and is_path(named) and is_bare_log(named)


def _sources_of(
    named: Named, line: Line | None, frame_size_px: tuple[int, int] | None, fps: float | None
) -> Sequence[Source]:
    if isinstance(named, Scenario | Clip):
        return [named]
    if not is_path(named):
        return load_scenarios(named)
    if is_bare_log(named):
        raise InputError(
            f"{named}: has no truth to score against. Add --tally FORWARD,BACKWARD or list it in "
            "a tally sheet. Given alone to `pigsim compare`, it shows where counters disagree."
        )
    if Path(named).is_dir():
        return [read_clip(named, GateSpec(line, frame_size_px, fps))]
    if is_sheet(named):
        return logs_of_sheet(named, line, frame_size_px, fps)
    if Path(named).suffix.lower() == ".json":
        return [replace(load_case(named).clip, name=os.fspath(named))]
    return load_scenarios(named)


def _is_same(one: Source, other: Source) -> bool:
    if one is not other and isinstance(one, Clip) and isinstance(other, Clip):
        first, second = ((c.input_hash(), c.truth.forward, c.truth.backward) for c in (one, other))
        return first == second
    return one == other


def seed_range(seeds: int, first_seed: int = 0) -> range:
    if not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"seeds: give 1 to {MAX_SEEDS:,}, not {seeds}.")
    if not 0 <= first_seed <= MAX_SEED:
        raise InputError(f"seed {first_seed}: give a whole number from 0 to {MAX_SEED}.")
    return range(first_seed, first_seed + seeds)


def make_contender(
    counter: Stage,
    tracker: Stage,
    name: str | None = None,
    counter_settings: Mapping[str, Any] | None = None,
    tracker_settings: Mapping[str, Any] | None = None,
) -> Contender:
    """A tracker and counter as the harness takes them, named for the counter by default."""
    make_counter = counter_factory(counter, counter_settings)
    tracker = tracker_for(counter, tracker)
    make_tracker = tracker_factory(tracker, tracker_settings)
    # A setting can turn appearance off, so an instance is asked. Any gate will do for that.
    needs_appearance = is_built_in(tracker) and make_tracker(_ANY_GATE).needs_appearance
    return Contender(
        name or stage_name(counter),
        _with_settings_named(counter, counter_settings),
        make_counter,
        _with_settings_named(tracker, tracker_settings),
        make_tracker,
        needs_appearance,
    )


def make_contenders(
    counters: Sequence[Stage],
    trackers: Sequence[Stage],
    counter_settings: Mapping[str, Any] | None = None,
    tracker_settings: Mapping[str, Any] | None = None,
) -> list[Contender]:
    """A contender for each of `stage_pairs`. The settings add to those in the names.

    They are named for their trackers too if a counter has more than one.
    """
    pairs = stage_pairs(counters, trackers)
    is_repeated = len(pairs) > len(set(counters))
    return [
        make_contender(
            counter,
            tracker,
            f"{stage_name(tracker)} + {stage_name(counter)}" if is_repeated else None,
            counter_settings,
            tracker_settings,
        )
        for tracker, counter in pairs
    ]


def stage_pairs(counters: Sequence[Stage], trackers: Sequence[Stage]) -> list[tuple[Stage, Stage]]:
    """Every tracker with every counter, `auto` being the one that `count` gives that counter."""
    for role, stages in (("counters", counters), ("trackers", trackers)):
        if not stages or len(set(map(stage_name, stages))) < len(set(stages)):
            raise InputError(f"give one or more {role}, each with a name of its own.")
    pairs = ((tracker_for(each, tracker), each) for tracker in trackers for each in counters)
    return list(dict.fromkeys(pairs))


def _with_settings_named(stage: Stage, settings: Mapping[str, Any] | None) -> str:
    return stage_name(stage) + "".join(f":{key}={value}" for key, value in (settings or {}).items())


def workers_for(
    stages: Iterable[Stage], count: int | None = None, scheduler: str | None = None
) -> Workers:
    """Threads if every tracker and counter is built in, and otherwise processes."""
    return Workers(count, not all(map(is_built_in, stages)), scheduler)


def refuse_fixed(keys: Iterable[str], contenders: Sequence[Contender]) -> None:
    """Refuse to change a scenario's setting that a contender's declaration would put back."""
    refuse_changing_fixed(keys, declarations_of(contenders))
