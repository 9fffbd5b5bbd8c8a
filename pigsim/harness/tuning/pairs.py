"""Tuning each tracker and counter together, and judging the result on other clips."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.gate import Gate
from pigsim.harness.ranking.comparison import Comparison
from pigsim.harness.ranking.experiment import Experiment
from pigsim.harness.trials.parallel import Progress, Workers, run_all
from pigsim.harness.trials.trial import Contender, run_trial
from pigsim.harness.tuning.clips import PlannedTrials, SearchClips, prepared
from pigsim.harness.tuning.judging import losses
from pigsim.harness.tuning.ranges import Range
from pigsim.harness.tuning.results import TunedPair, TunedStage, Tuning, tuned_name
from pigsim.harness.tuning.search import Candidate, Knob, Space, search


@dataclass(frozen=True)
class Tunable:
    """A tracker or counter, with the ranges of its settings. The functions take changes to them."""

    role: str
    factory: Callable[[Mapping[str, Any]], Callable[[Gate], Any]]
    name: Callable[[Mapping[str, Any]], str]
    ranges: dict[str, Range]
    shipped: dict[str, Any]  # the values that it starts from, where they are known

    def changes(self, candidate: Candidate) -> dict[str, Any]:
        return {knob.name: value for knob, value in candidate if knob.role == self.role}

    def tuned(self, candidate: Candidate) -> TunedStage:
        changes = self.changes(candidate)
        ranges = {key: str(values) for key, values in self.ranges.items()}
        return TunedStage(self.name({}), self.name(changes), changes, ranges)


def tune_pairs(
    experiment: Experiment,
    stages: Sequence[Sequence[Tunable]],
    searched: PlannedTrials,
    reported: PlannedTrials,
    keep: str | None,
    budget: int,
    objective: str,
    progress: Progress | None,
) -> Tuning:
    """`stages` holds the tracker of each of the experiment's contenders, and then the counter."""
    shipped, pool, first_seed = experiment.contenders, experiment.workers, experiment.seeds[0]
    clips = prepared(searched, shipped, pool)
    if not clips.required:
        raise InputError("no pig crosses the line in the clips to be searched. Check the line.")
    for outcome in run_trial(*searched[0], shipped).outcomes.values():
        if outcome.failure is not None:
            raise StageFailure(outcome.failure)
    held = {keep, None if clips.has_detections else "tracker"}
    pairs = [
        _Pair(contender, *(replace(s, ranges={}) if s.role in held else s for s in both))
        for contender, *both in zip(shipped, *stages, strict=True)
    ]
    if not any(pair.space.ranges for pair in pairs):
        raise InputError("there is no setting to search. Name one, as in --range band=0.05..0.4.")

    results, tuned = [], []
    for done, pair in enumerate(pairs):

        def judge(field: Sequence[Candidate], at: Sequence[int], pair: _Pair = pair) -> list[float]:
            plan = [clips.plan[position] for position in at]
            return losses(list(map(pair.contender, field)), plan, shipped, objective, pool)

        def spent(tried: int, before: int = done * budget) -> None:
            if progress is not None:
                progress(before + tried, len(pairs) * budget)

        best, tried = search(pair.space, judge, len(clips.plan), budget, first_seed, spent)
        name = pair.shipped.name
        results.append(TunedPair(name, pair.tracker.tuned(best), pair.counter.tuned(best), tried))
        tuned.append(replace(pair.contender(best), name=tuned_name(name)))
    return Tuning(
        tuple(results),
        budget,
        objective,
        tuple((source.name, seed) for source, seed in searched),
        _on_unseen_clips(reported, [*shipped, *tuned], clips, pool),
    )


@dataclass(frozen=True)
class _Pair:
    shipped: Contender
    tracker: Tunable
    counter: Tunable

    @property
    def space(self) -> Space:
        both = self.tracker, self.counter
        return Space(
            {Knob(each.role, key): span for each in both for key, span in each.ranges.items()},
            {Knob(each.role, key): value for each in both for key, value in each.shipped.items()},
        )

    def contender(self, candidate: Candidate) -> Contender:
        tracking, counting = self.tracker.changes(candidate), self.counter.changes(candidate)
        return replace(
            self.shipped,
            tracker_name=self.tracker.name(tracking),
            make_tracker=self.tracker.factory(tracking),
            counter_name=self.counter.name(counting),
            make_counter=self.counter.factory(counting),
        )


def _on_unseen_clips(
    plan: PlannedTrials, contenders: Sequence[Contender], searched: SearchClips, workers: Workers
) -> Comparison:
    trials = run_all(lambda each: run_trial(*each, contenders), plan, workers, total=len(plan))
    # A copied recording, or a scenario with nothing random in it, would flatter the search.
    unseen = tuple(trial for trial in trials if trial.input_hash not in searched.input_hashes)
    if not unseen:
        raise InputError(
            "every clip kept for the report is the same as one that was searched. "
            "Give other recordings, or scenarios that vary with the seed."
        )
    return Comparison(unseen)
