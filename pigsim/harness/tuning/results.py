"""What tuning found, judged on clips that it did not search."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pigsim.harness.ranking.comparison import Comparison, Standing
from pigsim.harness.ranking.statistics import SIGNIFICANCE, paired_p_value


@dataclass(frozen=True)
class TunedStage:
    """A tracker or counter, and what the search made of it."""

    shipped: str
    tuned: str  # its name with the settings found, as any command takes it
    settings: dict[str, Any]  # those that were changed
    ranges: dict[str, str]  # those that were searched


@dataclass(frozen=True)
class TunedPair:
    name: str
    tracker: TunedStage
    counter: TunedStage
    tried: int


@dataclass(frozen=True)
class Gain:
    """A pair as shipped and as tuned, on the same clips."""

    pair: TunedPair
    shipped: Standing
    tuned: Standing

    @cached_property
    def p_value(self) -> float:
        return paired_p_value(self.shipped.errors, self.tuned.errors)

    @property
    def verdict(self) -> str:
        if self.tuned.failures:
            return "fails"
        if self.p_value >= SIGNIFICANCE:
            return "unproven"
        return "better" if self.tuned.score.errors < self.shipped.score.errors else "worse"

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.pair.name,
            "tracker": vars(self.pair.tracker),
            "counter": vars(self.pair.counter),
            "tried": self.pair.tried,
            "shipped": self.shipped.as_json(),
            "tuned": self.tuned.as_json(),
            "p_value": self.p_value,
            "verdict": self.verdict,
        }


@dataclass(frozen=True)
class Tuning:
    """The result of `pigsim.tune`."""

    pairs: tuple[TunedPair, ...]
    budget: int
    objective: str
    searched: tuple[tuple[str, int], ...]  # each clip's scenario or recording, and seed
    held_out: Comparison  # of each pair's name, and of its `tuned_name`

    @property
    def gains(self) -> list[Gain]:
        """The pairs by their tuned results, best first."""
        standings = {standing.name: standing for standing in self.held_out.standings}
        ranks = list(standings)
        return [
            Gain(pair, standings[pair.name], standings[tuned_name(pair.name)])
            for pair in sorted(self.pairs, key=lambda pair: ranks.index(tuned_name(pair.name)))
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "budget": self.budget,
            "objective": self.objective,
            "pairs": [gain.as_json() for gain in self.gains],
            "searched": self.searched,
            "reported": [(trial.scenario, trial.seed) for trial in self.held_out.trials],
        }


def tuned_name(name: str) -> str:
    return f"{name} (tuned)"
