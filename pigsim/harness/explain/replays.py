"""Saved cases, counted again."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pigsim.counting.supports import supports_of
from pigsim.harness.explain.blame import Explanation, explain
from pigsim.harness.trials.case import Case
from pigsim.harness.trials.trial import Contender, Outcome
from pigsim.harness.trials.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Replayed:
    """One case, counted again."""

    path: Path
    case: Case
    verdict: Verdict
    explanation: Explanation

    @classmethod
    def of(cls, path: Path, case: Case, contender: Contender) -> "Replayed":
        run, counts = explain(case.clip, contender), supports_of(contender.make_counter).counts
        outcome = Outcome(run.score, run.crossings, run.failure)
        return cls(path, case, Verdict(case.clip, counts, outcome), run)

    def as_json(self) -> dict[str, Any]:
        return {
            "path": str(self.path),
            "counter": self.explanation.name,
            "tracker": self.explanation.tracker,
            **self.verdict.as_json(),
            "miscounts": [miscount.as_json() for miscount in self.explanation.miscounts],
        }


@dataclass(frozen=True)
class Replays:
    cases: tuple[Replayed, ...]

    @property
    def passed(self) -> bool:
        return all(each.verdict.is_right for each in self.cases)

    def as_json(self) -> dict[str, Any]:
        return {"passed": self.passed, "cases": [each.as_json() for each in self.cases]}
