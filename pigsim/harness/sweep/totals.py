"""Trials over a grid of settings, added up as they finish, so that memory does not grow."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from pigsim.harness.scoring.score import Score
from pigsim.harness.trials.parallel import Workers, run_all
from pigsim.harness.trials.trial import ClipSource, Contender, run_trial
from pigsim.sim.scenario import Scenario

# Trials are dealt into this many groups, which are resampled for the confidence interval.
_GROUPS = 64


@dataclass(frozen=True)
class Setup:
    """One choice of the scenarios' settings. Every contender counts the same clips."""

    sources: Sequence[ClipSource]
    contenders: Sequence[Contender]


class Running(msgspec.Struct):
    """One contender's results so far in one setup."""

    score: Score = Score()
    errors: list[int] = []  # by group
    required: list[int] = []
    failures: int = 0
    first_failure: str | None = None
    most_miscounts: int = 0
    worst_trial: tuple[str, int] | None = None  # the scenario and seed that had them


class SetupTotals(msgspec.Struct):
    contenders: list[Running]
    trials: int = 0
    pigs_in_view: float = 0.0  # summed over trials
    first_inputs: str = ""  # the hashes of each source's first clip


class SweepTotals(msgspec.Struct):
    """All that is kept of a sweep. Trials finish in order, so this is all it needs to resume."""

    setups: list[SetupTotals]

    @classmethod
    def empty(cls, setups: Sequence[Setup]) -> "SweepTotals":
        return cls([SetupTotals([Running() for _ in setup.contenders]) for setup in setups])

    @property
    def trials(self) -> int:
        return sum(setup.trials for setup in self.setups)


class _Task(NamedTuple):
    setup: int
    source: ClipSource
    seed: int
    contenders: Sequence[Contender]


class _Result(NamedTuple):
    setup: int
    trial: tuple[str, int]
    pigs_in_view: float
    input_hash: str
    scores: list[Score]
    failures: list[str | None]


def run_sweep(
    setups: Sequence[Setup], seeds: Sequence[int], workers: Workers, totals: SweepTotals, total: int
) -> Iterator[int]:
    """Add to `totals` those of the `total` trials that it lacks, yielding how many it has."""
    done = totals.trials
    tasks = itertools.islice(_tasks(setups, seeds), done, None)
    for result in run_all(_run, tasks, workers, total=total - done):
        _add(totals.setups[result.setup], result, len(setups[result.setup].sources))
        yield (done := done + 1)


def _tasks(setups: Sequence[Setup], seeds: Sequence[int]) -> Iterator[_Task]:
    """Seed by seed, so that work is spread evenly over the run. A recording is counted once."""
    for seed in seeds:
        for position, setup in enumerate(setups):
            for source in setup.sources:
                if isinstance(source, Scenario) or seed == seeds[0]:
                    yield _Task(position, source, seed, setup.contenders)


def _run(task: _Task) -> _Result:
    trial = run_trial(task.source, task.seed, task.contenders)
    outcomes = trial.outcomes.values()
    failures = [
        outcome.failure
        and f"{trial.scenario} at seed {trial.seed}: {outcome.failure}"
        + (f". Its input is saved as {outcome.saved_input}" if outcome.saved_input else "")
        for outcome in outcomes
    ]
    scores = [outcome.score for outcome in outcomes]
    named = trial.scenario, trial.seed
    return _Result(task.setup, named, trial.pigs_in_view, trial.input_hash, scores, failures)


def _add(totals: SetupTotals, result: _Result, sources: int) -> None:
    group = totals.trials % _GROUPS
    for running, score, failure in zip(
        totals.contenders, result.scores, result.failures, strict=True
    ):
        if totals.trials < _GROUPS:
            running.errors.append(0)
            running.required.append(0)
        running.score += score
        running.errors[group] += score.errors
        running.required[group] += score.required
        running.failures += failure is not None
        running.first_failure = running.first_failure or failure
        if not failure and score.missed + score.extra > running.most_miscounts:
            running.most_miscounts, running.worst_trial = score.missed + score.extra, result.trial
    if totals.trials < sources:
        totals.first_inputs += result.input_hash
    totals.pigs_in_view += result.pigs_in_view
    totals.trials += 1
