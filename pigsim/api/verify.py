"""`pigsim.verify`."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pigsim.api.outputs import inputs_of
from pigsim.api.stages import Stage, as_list, counter_factory, stage_name, started_ahead
from pigsim.api.trials import make_contender, seed_range
from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.files import AnyPath
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.harness.checks.catalogue import CheckResult, checks_for, run_check
from pigsim.harness.checks.check import Subject
from pigsim.harness.checks.conduct_checks import hint_for
from pigsim.harness.explain.blame import Explanation, explain
from pigsim.harness.trials.case import Case, save_case
from pigsim.harness.trials.failed_inputs import case_path
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs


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


def verify(
    counter: Stage,
    tracks: str = "perfect",
    *,
    checks: str | Iterable[str] = (),
    expected_failures: Mapping[str, str] | None = None,
    seed: int = 0,
    save: AnyPath | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Verification:
    """Run the named checks on a counter, and report all of them.

    With `tracks="perfect"` any right counter passes; "faulty" adds the faults of real trackers.
    `checks` picks some by name. `expected_failures` gives a reason for each check that is known to
    fail. The first scene that each check finds wrong is saved as a case in the folder `save`.
    """
    expected = dict(expected_failures or {})
    checks_for(tracks, expected)
    chosen = checks_for(tracks, as_list(checks) if isinstance(checks, str) else checks)
    check_outputs(inputs_of((), [counter]), kinds.FOLDER.at(save))
    subject = subject_of(counter, seed)
    results = []
    for check in chosen:
        result = run_check(check, subject, expected.get(check.name))
        if save is not None and result.clip is not None:
            origin = {"counter": subject.name, "check": check.name, "seed": seed}
            case = Case(result.clip, f"{check.summary} {result.message}", origin)
            path = save_case(case, case_path(save, result.clip, subject.name, check.name))
            result = replace(result, saved_input=str(path))
        results.append(result)
        if progress is not None:
            progress(len(results), len(chosen))
    is_miscounting = any(result.status == "failed" for result in results)
    hint = hint_for(subject) if is_miscounting else None
    return Verification(subject.name, tracks, seed, tuple(results), hint)


def explain_failed(verification: Verification, counter: Stage) -> dict[str, Explanation]:
    """By check, the miscounts of the first scene that it found wrong."""
    contender = make_contender(counter, DEFAULT_TRACKER)
    explanations = {}
    for result in verification.results:
        with suppress(InputError):  # a gate that the counter refuses has nothing to show
            if result.clip is not None:
                explanations[result.name] = explain(result.clip, contender)
    return explanations


def subject_of(counter: Stage, seed: int = 0) -> Subject:
    """A counter as the checks take it. Settings that it refuses are bad input, not a failure."""
    make_counter = started_ahead(counter_factory(counter))
    subject = Subject(stage_name(counter), make_counter, seed_range(1, seed)[0])
    with suppress(StageFailure):
        subject.make_counter(subject.setting("usual").shot().gate)
    return subject
