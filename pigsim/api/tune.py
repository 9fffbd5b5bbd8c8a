"""`pigsim.tune`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pigsim.api.outputs import inputs_of
from pigsim.api.stages import Stage, as_list
from pigsim.api.trials import (
    Named,
    find_sources,
    load_sources,
    make_contenders,
    refuse_fixed,
    seed_range,
    stage_pairs,
    workers_for,
)
from pigsim.api.tunable import ROLES, GivenRanges, Tunable, parse_ranges, tunables
from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.gate import Line
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.counting.settings import suggestion
from pigsim.harness.ranking.comparison import Comparison
from pigsim.harness.trials.parallel import Progress, Workers, run_all
from pigsim.harness.trials.trial import Contender, run_trial
from pigsim.harness.tuning.clips import Plan, SearchClips, prepared, split
from pigsim.harness.tuning.judging import OBJECTIVES, losses
from pigsim.harness.tuning.results import TunedPair, Tuning, tuned_name
from pigsim.harness.tuning.search import Candidate, Knob, Space, search
from pigsim.outputs.guard import check_outputs

DEFAULT_COUNTERS = ("hmtc", "twoway", "line", "region", "oneway")
MAX_BUDGET = 10_000


def tune(
    scenarios: Named | Sequence[Named],
    counters: Stage | Sequence[Stage] = DEFAULT_COUNTERS,
    trackers: Stage | Sequence[Stage] = DEFAULT_TRACKER,
    *,
    ranges: GivenRanges | None = None,
    keep: str | None = None,
    budget: int = 200,
    objective: str = "errors",
    seeds: int = 10,
    first_seed: int = 0,
    report_seeds: int = 10,
    hold_out: Named | Sequence[Named] = (),
    settings: Mapping[str, Any] | None = None,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Tuning:
    """Search the settings of each tracker and counter together, and report on other clips.

    Each pair tries `budget` settings, on `seeds` seeds from `first_seed`, and is then judged as
    shipped and as tuned on the next `report_seeds`. A third of any recordings are kept for the
    report too. If `hold_out` names scenarios or recordings, the report is on those alone.

    Built-ins have ranges already. `ranges` gives others, as in `{"counter.band": (0.05, 0.4),
    "tracker.fuse_score": [True, False]}`, and `keep` names a role, "tracker" or "counter", to leave
    as it is. The result does not depend on `workers`.
    """
    given = parse_ranges(ranges or {})
    _check_options(budget, objective, keep, list(given))
    counters, trackers = as_list(counters), as_list(trackers)
    check_outputs(inputs_of([*as_list(scenarios), *as_list(hold_out)], [*counters, *trackers]))
    shipped = make_contenders(counters, trackers)
    refuse_fixed(settings or {}, shipped)
    by_role = zip(ROLES, zip(*stage_pairs(counters, trackers), strict=True), strict=True)
    stages = [tunables(role, column, given) for role, column in by_role]
    pool = workers_for([*counters, *trackers], workers)

    changes = settings, line, frame_size_px, fps
    sources, kept_back = find_sources(scenarios, *changes), find_sources(hold_out, *changes)
    load_sources([*sources, *kept_back], *changes)  # refuses options that apply to neither
    searched, reported = split(
        sources,
        kept_back,
        seed_range(seeds, first_seed),
        seed_range(report_seeds, first_seed + seeds),
    )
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


def _check_options(budget: int, objective: str, keep: str | None, knobs: Sequence[Knob]) -> None:
    if not 1 <= budget <= MAX_BUDGET:
        raise InputError(f"budget: give 1 to {MAX_BUDGET:,} settings to try, not {budget}.")
    if objective not in OBJECTIVES:
        raise InputError(f"objective {objective!r}: {suggestion(objective, OBJECTIVES)}")
    if keep not in (None, *ROLES):
        raise InputError(f"--keep {keep}: {suggestion(str(keep), ROLES)}")
    if any(knob.role == keep for knob in knobs):
        raise InputError(f"--keep {keep} leaves it as it is, but it has a --range. Remove one.")


def _on_unseen_clips(
    plan: Plan, contenders: Sequence[Contender], searched: SearchClips, workers: Workers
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
