"""Every check, in the order in which they run, and their results."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from pigsim.counting.errors import InputError
from pigsim.counting.settings import suggestion
from pigsim.harness.checks import (
    conduct_checks,
    detector_checks,
    endurance_checks,
    fault_checks,
    long_run_checks,
    symmetry_checks,
    truth_checks,
)
from pigsim.harness.checks.check import Check, NotApplicable, Subject
from pigsim.harness.trials.failed_inputs import save_failed_input
from pigsim.sim.clip import Clip

Status = Literal["passed", "failed", "skipped", "expected", "unexpected-pass"]

_PERFECT = (
    *truth_checks.CHECKS,
    *symmetry_checks.CHECKS,
    *detector_checks.CHECKS,
    *conduct_checks.CHECKS,
    *long_run_checks.CHECKS,
    *endurance_checks.CHECKS,
)
CHECKS = {"perfect": _PERFECT, "faulty": (*_PERFECT, *fault_checks.CHECKS)}


@dataclass(frozen=True, eq=False)
class CheckResult:
    name: str
    summary: str
    status: Status
    message: str = ""  # what was wrong, or why it was skipped
    expected_because: str | None = None
    clip: Clip | None = None  # the first that it got wrong
    saved_input: str | None = None

    @property
    def is_fine(self) -> bool:
        return self.status not in ("failed", "unexpected-pass")

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "clip"}


def checks_for(tracks: str, names: Iterable[str] = ()) -> tuple[Check, ...]:
    """The checks for "perfect" or "faulty" tracks, or else those that are named."""
    if tracks not in CHECKS:
        raise InputError(f"tracks {tracks!r}: {suggestion(tracks, CHECKS)}")
    known, wanted = {each.name: each for each in CHECKS["faulty"]}, dict.fromkeys(names)
    for name in wanted:
        if name not in known:
            raise InputError(f"there is no check named {name!r}. {suggestion(name, known)}")
    return tuple(known[name] for name in wanted) or CHECKS[tracks]


def run_check(check: Check, subject: Subject, expected_because: str | None = None) -> CheckResult:
    """Run a check. A counter that raises, hangs or returns nonsense has its input saved."""
    named = (check.name, check.summary)
    try:
        finding = check.run(subject)
    except NotApplicable as reason:
        return CheckResult(*named, "skipped", str(reason))
    if finding is None:
        status: Status = "passed" if expected_because is None else "unexpected-pass"
        return CheckResult(*named, status, "", expected_because)
    saved = None
    if finding.is_failure and finding.clip and expected_because is None:
        saved = save_failed_input(finding.clip, f"{subject.name} {check.name}", finding.message)
    status = "failed" if expected_because is None else "expected"
    return CheckResult(*named, status, finding.message, expected_because, finding.clip, saved)
