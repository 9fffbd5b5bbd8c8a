"""Contenders ranked over the same trials."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pigsim.counting.tables import Ints
from pigsim.harness.explain.diagnosis import likely_slip
from pigsim.harness.ranking.experiment import Revisit, Traced
from pigsim.harness.ranking.statistics import SIGNIFICANCE, accuracy_interval, paired_p_value
from pigsim.harness.scoring.score import Score
from pigsim.harness.tracking_score import TrackingScore
from pigsim.harness.trials.trial import Trial, by_scenario, label_of, reported


def miscounts_in(trial: Trial, name: str) -> int:
    """A contender's missed and extra events, unless it failed."""
    outcome = trial.outcomes[name]
    return 0 if outcome.failure else outcome.score.missed + outcome.score.extra


@dataclass(frozen=True)
class Standing:
    """One contender's results over all trials."""

    name: str
    tracker: str | None  # None if none ran
    scores: tuple[Score, ...] = field(repr=False)  # of each trial
    failures: int  # trials in which it raised, hung or returned nonsense
    fits: Sequence[Sequence[list[int]]] = ()  # for each fitted corridor, each variant's trials
    parts: Sequence[Sequence[Score]] = field(default=(), repr=False)  # of each marked trial

    @cached_property
    def score(self) -> Score:
        return Score.total(self.scores)

    @cached_property
    def errors(self) -> Ints:
        return np.array([score.errors for score in self.scores])

    @cached_property
    def accuracy_interval(self) -> tuple[float, float] | None:
        """At 95%; None if it crashed, or for a single trial that has no parts."""
        if self.failures:
            return None
        errors, required = self.errors, np.array([score.required for score in self.scores])
        fits = [
            np.array([(errors[trials].sum(), required[trials].sum()) for trials in variants])
            for variants in self.fits
        ]
        split = itertools.zip_longest(self.scores, self.parts)
        units = np.array(
            [(s.errors, s.required) for whole, parts in split for s in parts or [whole]]
        )
        return accuracy_interval(units[:, 0], units[:, 1], fits)

    @property
    def label(self) -> str:
        return label_of(self.name, self.tracker)

    @property
    def hint(self) -> str | None:
        """A sentence on a slip that would explain nearly all of its errors."""
        return None if self.failures else likely_slip(self.name, self.score)

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "tracker": self.tracker,
            **reported(self.score, has_crashed=self.failures > 0),
            "accuracy_interval": self.accuracy_interval,
            "failures": self.failures,
            "hint": self.hint,
        }


@dataclass(frozen=True)
class Margin:
    """The leader's lead over the rival against which it is least certain."""

    leader: str
    rival: str
    fewer_errors: int
    p_value: float

    @property
    def is_real(self) -> bool:
        return self.p_value < SIGNIFICANCE


@dataclass(frozen=True)
class Comparison:
    """Trials that the same contenders all counted."""

    trials: tuple[Trial, ...]
    miscounts: tuple[Traced, ...] | None = None  # None unless they were traced
    fixed: dict[str, Any] = field(default_factory=dict)  # settings that declarations changed

    @property
    def names(self) -> list[str]:
        return list(self.trials[0].outcomes)

    @cached_property
    def trackers(self) -> dict[str, str | None]:
        """The tracker that each contender ran behind, or None if it was given tracks throughout."""
        return {
            name: next(filter(None, (trial.outcomes[name].tracker for trial in self.trials)), None)
            for name in self.names
        }

    @property
    def labels(self) -> dict[str, str]:
        return {name: label_of(name, tracker) for name, tracker in self.trackers.items()}

    @property
    def scenarios(self) -> list[str]:
        return list(self._by_scenario)

    @property
    def simulated_share(self) -> float:
        return sum(trial.is_simulated for trial in self.trials) / len(self.trials)

    @property
    def miscounted(self) -> list[Revisit]:
        """The trials with missed or extra events that have moments, and who made them."""
        wrong = (
            (
                [name for name in self.names if each.can_time(name) and miscounts_in(each, name)],
                each,
            )
            for each in self.trials
        )
        return [Revisit(trial.scenario, trial.seed, names) for names, trial in wrong if names]

    def total(self, name: str) -> Score:
        """One contender's score over all trials."""
        return Score.total(trial.outcomes[name].score for trial in self.trials)

    def only(self, scenarios: Iterable[str]) -> "Comparison":
        """The comparison on some of its scenarios."""
        groups = (self._by_scenario.get(scenario, ()) for scenario in dict.fromkeys(scenarios))
        return Comparison(tuple(itertools.chain(*groups)))

    @cached_property
    def standings(self) -> list[Standing]:
        """Best first: by failures, then accuracy, then missed and extra events."""
        standings = [
            Standing(
                name,
                self.trackers[name],
                tuple(trial.outcomes[name].score for trial in self.trials),
                sum(trial.outcomes[name].failure is not None for trial in self.trials),
                self._fits,
                [trial.outcomes[name].parts for trial in self.trials],
            )
            for name in self.names
        ]
        # A counter that declares one direction owes fewer crossings than the others.
        return sorted(
            standings,
            key=lambda s: (
                s.failures,
                s.score.errors / max(s.score.required, 1),
                s.score.missed + s.score.extra,
            ),
        )

    @cached_property
    def margin(self) -> Margin | None:
        """Whether the leader beats all others that ran and owed as much; None if none did."""
        leader, *others = self.standings
        margins = [
            Margin(
                leader.name,
                rival.name,
                rival.score.errors - leader.score.errors,
                paired_p_value(leader.errors, rival.errors),
            )
            for rival in others
            if not rival.failures and rival.score.required == leader.score.required
        ]
        return max(margins, key=lambda margin: margin.p_value, default=None)

    @cached_property
    def tracking(self) -> dict[str, TrackingScore]:
        """Each tracker's score over the trials in which its tracks were scored."""
        scores = [trial.tracking for trial in self.trials]
        return {
            name: TrackingScore.total(each[name] for each in scores if name in each)
            for name in dict.fromkeys(name for each in scores for name in each)
        }

    def as_json(self) -> dict[str, Any]:
        margin = self.margin
        return {
            "counters": [standing.as_json() for standing in self.standings],
            "margin": margin and {**vars(margin), "is_real": margin.is_real},
            "tracking": {name: score.as_json() for name, score in self.tracking.items()},
            "fixed_by_declarations": self.fixed,
            "trials": [trial.as_json() for trial in self.trials],
            "miscounts": self.miscounts and [traced.as_json() for traced in self.miscounts],
        }

    @cached_property
    def _by_scenario(self) -> dict[str, list[Trial]]:
        return by_scenario(self.trials)

    @cached_property
    def _fits(self) -> list[list[list[int]]]:
        fits: dict[str, dict[str, list[int]]] = {}
        for position, trial in enumerate(self.trials):
            if trial.fit is not None:
                fits.setdefault(trial.fit, {}).setdefault(trial.scenario, []).append(position)
        return [list(variants.values()) for variants in fits.values()]
