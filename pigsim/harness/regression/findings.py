"""Trials against a baseline: what got worse, what got better, and what cannot be compared."""

import math
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.harness.explain.blame import Explanation
from pigsim.harness.ranking.comparison import Comparison, Standing
from pigsim.harness.ranking.experiment import Experiment, Revisit, Traced
from pigsim.harness.regression.baseline import Accepted, Baseline, Plan, save_baseline
from pigsim.harness.regression.new_miscounts import Difference
from pigsim.harness.trials.trial import Trial, by_scenario
from pigsim.sim.scenario import Scenario
from pigsim.sim.simulate import SIMULATOR_VERSION

_TRIALS_TRACED = 3

# "allowed" is worse, within the allowance. "stale" has no baseline that it can be compared with.
Status = Literal["same", "better", "allowed", "worse", "failed", "stale"]


class Allowance(NamedTuple):
    """How many more errors a scenario may have: a number, or a share of its crossings."""

    errors: int = 0
    share: Fraction = Fraction(0)

    @classmethod
    def parse(cls, value: int | str) -> "Allowance":
        text = str(value).strip()
        if re.fullmatch(r"[0-9]{1,9}", text):
            return cls(errors=int(text))
        if match := re.fullmatch(r"([0-9]{1,3}(?:[.,][0-9]{1,9})?) ?%", text):
            return cls(share=Fraction(match[1].replace(",", ".")) / 100)
        raise InputError(
            f"--allow {text!r}: give a number of errors, such as 2, or a share of each "
            "scenario's crossings, such as 0.5%."
        )

    def for_crossings(self, crossings: int) -> int:
        return self.errors + math.floor(self.share * crossings)


class Change(NamedTuple):
    before: int | None
    now: int | None


@dataclass(frozen=True)
class Finding:
    """One counter on one scenario, over all its seeds."""

    scenario: str
    counter: str
    status: Status
    crossings: int = 0
    errors: Change = Change(None, None)  # noqa: RUF009
    miscounts: Change = Change(None, None)  # noqa: RUF009
    seeds: tuple[int, ...] = ()  # those that got worse or failed, the worst first
    reason: str = ""  # why it failed or is stale
    difference: Difference | None = None  # of the first of `seeds`, if that trial can be traced

    @property
    def rise(self) -> int:
        """The larger of its rises in errors and in miscounts."""
        return max((now or 0) - (before or 0) for before, now in (self.errors, self.miscounts))

    def explained(self, experiment: Experiment) -> Explanation:
        """Its worst trial, run again, with the new miscounts told from the old."""
        (run,) = experiment.explain(Revisit(self.scenario, self.seeds[0], [self.counter]))
        if self.difference is None:
            return run
        return replace(run, miscounts=self.difference.told_apart(run.miscounts))

    def as_json(self) -> dict[str, Any]:
        changes = {"errors": self.errors._asdict(), "miscounts": self.miscounts._asdict()}
        return {key: value for key, value in vars(self).items() if key != "difference"} | changes


@dataclass(frozen=True)
class BaselineCheck:
    """The result of checking against a baseline."""

    baseline: str
    findings: tuple[Finding, ...]
    comparison: Comparison  # of the trials as they are now
    updated: bool = False  # the baseline now holds these trials
    # Those of the trials that got worse by the most, the new ones first.
    miscounts: tuple[Traced, ...] = ()

    @property
    def standings(self) -> list[Standing]:
        """Each counter over all scenarios."""
        return self.comparison.standings

    @property
    def labels(self) -> dict[str, str]:
        return self.comparison.labels

    def having(self, *statuses: Status) -> list[Finding]:
        return [finding for finding in self.findings if finding.status in statuses]

    def worst(self, *statuses: Status) -> list[Finding]:
        """The findings of some statuses, the largest rise in errors first."""
        return sorted(self.having(*statuses), key=lambda finding: -finding.rise)

    @property
    def verdict(self) -> Literal["updated", "failed", "stale", "passed"]:
        if self.updated:
            return "updated"
        if self.having("worse", "failed"):
            return "failed"
        return "stale" if self.having("stale") else "passed"

    @property
    def passed(self) -> bool:
        return self.verdict in ("passed", "updated")

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "passed": self.passed,
            "baseline": self.baseline,
            "counters": [standing.as_json() for standing in self.standings],
            "findings": [finding.as_json() for finding in self.findings],
            "miscounts": [traced.as_json() for traced in self.miscounts],
        }


def checked(
    experiment: Experiment,
    trials: tuple[Trial, ...],
    plan: Plan,
    accepted: Baseline | None,
    allowance: Allowance,
    path: AnyPath,
    *,
    update: bool,
) -> BaselineCheck:
    """Judge an experiment's trials. With `update` they become the baseline, unless code failed."""
    current = Baseline.of(plan, trials)
    simulated = {source.name for source in experiment.sources if isinstance(source, Scenario)}
    findings = list(_findings(trials, current, accepted or current, simulated, allowance))
    if accepted is not None and plan.scenarios == accepted.plan.scenarios:
        findings += _scenarios_gone(trials, accepted)
    check = BaselineCheck(os.fspath(path), tuple(findings), Comparison(trials))
    if update and not check.having("failed"):
        save_baseline(current, path)
        return replace(check, updated=True)
    traceable = [finding for finding in check.worst("worse") if finding.difference is not None]
    traced = [
        Traced(finding.scenario, finding.seeds[0], finding.counter, miscount)
        for finding in traceable[:_TRIALS_TRACED]
        for miscount in finding.explained(experiment).miscounts
    ]
    traced.sort(key=lambda each: each.miscount.is_new is False)
    return replace(check, miscounts=tuple(traced))


def _findings(
    trials: Sequence[Trial],
    found: Baseline,
    baseline: Baseline,
    simulated: Collection[str],
    allowance: Allowance,
) -> Iterator[Finding]:
    """Judge each counter on each scenario. `simulated` lists those that are not recordings."""
    labels = {label for record in baseline.scenarios.values() for label in record.counters}
    for scenario, group in by_scenario(trials).items():
        now, before = found.scenarios[scenario], baseline.scenarios.get(scenario)
        for name, current in now.counters.items():
            # A lone counter is the same one under any name, since its file or settings may change.
            label = min(labels) if len(labels) == len(now.counters) == 1 else name
            accepted = None if before is None else before.counters.get(label)
            if failed := [trial for trial in group if trial.outcomes[name].failure]:
                yield _failed(failed, name, sum(current.crossings))
                continue
            if before is None or accepted is None:
                reason = f"the baseline does not have this {'counter' if before else 'scenario'}"
            elif scenario in simulated and baseline.simulator != SIMULATOR_VERSION:
                reason = (
                    f"the baseline is from simulator version {baseline.simulator}, "
                    f"and this is version {SIMULATOR_VERSION}"
                )
            elif before.inputs != now.inputs:
                reason = "its input has changed since the baseline"
            elif accepted.crossings != current.crossings:
                reason = "its true crossings have changed since the baseline"
            else:
                yield _compared(group, name, accepted, current, allowance, found.plan)
                continue
            errors, miscounts = (
                Change(None, sum(current.errors)),
                Change(None, sum(current.miscounts)),
            )
            crossings = sum(current.crossings)
            yield Finding(scenario, name, "stale", crossings, errors, miscounts, reason=reason)


def _scenarios_gone(trials: Sequence[Trial], baseline: Baseline) -> Iterator[Finding]:
    """What the baseline has and the trials lack, which would otherwise go unguarded unnoticed."""
    present = by_scenario(trials)
    for scenario in baseline.scenarios:
        for name in () if scenario in present else trials[0].outcomes:
            yield Finding(scenario, name, "stale", reason="this scenario no longer exists")


def _failed(trials: Sequence[Trial], name: str, crossings: int) -> Finding:
    outcome = trials[0].outcomes[name]
    saved = f". Its input is saved as {outcome.saved_input}" if outcome.saved_input else ""
    seeds = tuple(trial.seed for trial in trials)
    reason = f"{outcome.failure}{saved}"
    return Finding(trials[0].scenario, name, "failed", crossings, seeds=seeds, reason=reason)


def _compared(
    trials: Sequence[Trial],
    name: str,
    before: Accepted,
    now: Accepted,
    allowance: Allowance,
    plan: Plan,
) -> Finding:
    # Totals alone would take a lost crossing for a gain wherever the counter also overcounts.
    pairs = (before.errors, now.errors), (before.miscounts, now.miscounts)
    rises = [sum(new) - sum(old) for old, new in pairs]
    status: Status = "better" if min(rises) < 0 else "same"
    if max(rises) > 0:
        status = "worse" if max(rises) > allowance.for_crossings(sum(now.crossings)) else "allowed"
    rise_at = {
        trial.seed: max(new[position] - old[position] for old, new in pairs)
        for position, trial in enumerate(trials)
    }
    seeds = sorted((seed for seed in rise_at if rise_at[seed] > 0), key=lambda s: -rise_at[s])
    errors, miscounts = (Change(sum(old), sum(new)) for old, new in pairs)
    crossings = sum(now.crossings)
    finding = Finding(trials[0].scenario, name, status, crossings, errors, miscounts, tuple(seeds))
    if not (seeds and trials[0].can_time(name)):
        return finding
    position = list(rise_at).index(seeds[0])
    return replace(finding, difference=before.difference(now, position, is_video=plan.video))
