"""Many checks of one counter, and their results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pigsim.counting.files import AnyPath
from pigsim.harness.checks.catalogue import CheckResult, run_check
from pigsim.harness.checks.check import Check, Subject
from pigsim.harness.checks.conduct_checks import hint_for
from pigsim.harness.trials.case import Case, save_case
from pigsim.harness.trials.failed_inputs import case_path
from pigsim.harness.trials.parallel import Progress, Workers, run_all


@dataclass(frozen=True)
class Verification:
    """The result of every check."""

    counter: str
    tracks: str
    seed: int
    results: tuple[CheckResult, ...]
    hint: str | None = None  # a slip that would explain most of the failures

    @property
    def passed(self) -> bool:
        return not self.failed

    @property
    def failed(self) -> list[str]:
        """The checks that failed, or that passed though they were expected to fail."""
        return [result.name for result in self.results if not result.is_fine]

    def __getitem__(self, name: str) -> CheckResult:
        return {result.name: result for result in self.results}[name]

    def as_json(self) -> dict[str, Any]:
        return {
            "counter": self.counter,
            "tracks": self.tracks,
            "seed": self.seed,
            "passed": self.passed,
            "failed": self.failed,
            "hint": self.hint,
            "checks": [result.as_json() for result in self.results],
        }


def verified(
    subject: Subject,
    tracks: str,
    chosen: Sequence[Check],
    expected: Mapping[str, str],
    save: AnyPath | None,
    progress: Progress | None,
) -> Verification:
    def run(check: Check) -> CheckResult:
        return run_check(check, subject, expected.get(check.name))

    # A script is slow, and runs in processes of its own, so its checks can share the cores.
    workers, results = Workers(None if subject.is_script else 1), []
    outcomes = run_all(run, chosen, workers, total=len(chosen), progress=progress)
    for check, result in zip(chosen, outcomes, strict=True):
        if save is not None and result.clip is not None:
            origin = {"counter": subject.name, "check": check.name, "seed": subject.seed}
            case = Case(result.clip, f"{check.summary} {result.message}", origin)
            path = save_case(case, case_path(save, result.clip, subject.name, check.name))
            result = replace(result, saved_input=str(path))
        results.append(result)
    is_miscounting = any(result.status == "failed" for result in results)
    hint = hint_for(subject) if is_miscounting else None
    return Verification(subject.name, tracks, subject.seed, tuple(results), hint)
