"""From the scenarios, counters and trackers that a user names to an experiment."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.counting.settings import as_list
from pigsim.harness.ranking.experiment import Experiment
from pigsim.harness.trials.parallel import Workers
from pigsim.harness.trials.trial import (
    NO_TRACKER,
    ClipSource,
    Contender,
    NoTracker,
    needs_tracker,
    refuse_fixed,
)
from pigsim.inputs.scenarios import (
    NamedScenarios,
    ScenarioNames,
    ScenarioOptions,
    resolve_scenarios,
)
from pigsim.inputs.stages import (
    SCRIPT_PREFIX,
    StageName,
    StageNames,
    counter_factory,
    is_built_in,
    is_script,
    stage_files,
    stage_name,
    tracker_factory,
    tracker_for,
)

_ANY_GATE = Gate.across((1920, 1080), 30)

Changes = Mapping[str, Any] | None


@dataclass(frozen=True)
class NamedTrials:
    scenarios: NamedScenarios
    counters: list[StageName]
    trackers: list[StageName]
    commands: Sequence[str] = ()  # programs that count a video by themselves

    @property
    def stages(self) -> list[StageName]:
        return [*self.counters, *self.trackers]

    @property
    def files(self) -> list[Path]:
        programs = (SCRIPT_PREFIX + command for command in self.commands)
        return [*self.scenarios.files, *stage_files(*self.stages, *programs)]

    @property
    def pairs(self) -> list[tuple[StageName, StageName]]:
        """Every tracker with every counter, `auto` being the one that `count` gives it."""
        pairs = (
            (NO_TRACKER if is_script(c) else tracker_for(c, t), c)
            for t in self.trackers
            for c in self.counters
        )
        return list(dict.fromkeys(pairs))

    def contenders(self, of_counter: Changes = None, of_tracker: Changes = None) -> list[Contender]:
        """One for each pair, named for its tracker too if a counter has more than one.

        The arguments add to the settings in the names.
        """
        is_repeated = len(self.pairs) > len(set(self.counters))
        names = (
            f"{stage_name(t)} + {stage_name(c)}" * (is_repeated and not is_script(c))
            for t, c in self.pairs
        )
        return [
            make_contender(counter, tracker, name, of_counter, of_tracker)
            for name, (tracker, counter) in zip(names, self.pairs, strict=True)
        ]

    def experiment(
        self,
        options: ScenarioOptions,
        seeds: range,
        workers: int | None,
        scheduler: str | None = None,
    ) -> Experiment:
        contenders = self.contenders()
        refuse_fixed(options.settings or {}, contenders)
        sources = self.scenarios.load(options)
        return Experiment(sources, seeds, contenders, workers_for(self.stages, workers, scheduler))


def resolve_trials(
    scenarios: ScenarioNames,
    counters: StageNames,
    trackers: StageNames,
    commands: Sequence[str] = (),
) -> NamedTrials:
    commands, is_all_scripts = as_list(commands), all(map(is_script, as_list(counters)))
    for role, stages in (
        ("counters", [*as_list(counters), *commands]),
        ("trackers", as_list(trackers)),
    ):
        if not stages or len(set(map(stage_name, stages))) < len(set(stages)):
            raise InputError(f"give one or more {role}, each with a name of its own.")
    if is_all_scripts and as_list(trackers) != [DEFAULT_TRACKER]:
        raise InputError("--tracker does not apply to a script or a command, which has its own.")
    return NamedTrials(resolve_scenarios(scenarios), as_list(counters), as_list(trackers), commands)


def refuse_idle_tracker(
    trackers: StageNames | None, sources: Sequence[ClipSource], keys: Iterable[str] = ()
) -> None:
    """Refuse a chosen tracker, or a `tracker.KEY` among `keys`, where no tracker will run."""
    chosen = [f"--tracker {stage_name(t)}" for t in as_list(trackers or ()) if t != DEFAULT_TRACKER]
    if not any(map(needs_tracker, sources)):
        for name in (*chosen, *(key for key in keys if key.strip().startswith("tracker."))):
            raise InputError(f"{name} does not apply, since these clips hold tracks already.")


def load_sources(names: ScenarioNames, settings: Changes = None) -> Sequence[ClipSource]:
    return resolve_scenarios(names).load(ScenarioOptions(settings))


def make_contender(
    counter: StageName,
    tracker: StageName,
    name: str | None = None,
    counter_settings: Changes = None,
    tracker_settings: Changes = None,
) -> Contender:
    """A tracker and counter as the harness takes them, named for the counter by default."""
    make_counter = counter_factory(counter, counter_settings)
    named = name or stage_name(counter), stage_name(counter, counter_settings)
    if is_script(counter):
        return Contender(*named, make_counter, NO_TRACKER, NoTracker)
    tracker = tracker_for(counter, tracker)
    make_tracker = tracker_factory(tracker, tracker_settings)
    # A setting can turn appearance off, so an instance is asked. Any gate will do for that.
    needs_appearance = is_built_in(tracker) and make_tracker(_ANY_GATE).needs_appearance
    return Contender(
        *named, make_counter, stage_name(tracker, tracker_settings), make_tracker, needs_appearance
    )


def workers_for(
    stages: Iterable[StageName], count: int | None = None, scheduler: str | None = None
) -> Workers:
    """Processes if a user's class or program is among them. A script has processes of its own."""
    return Workers(count, not all(is_built_in(s) or is_script(s) for s in stages), scheduler)
