"""What `@pytest.mark.pigsim` does: one test for each check and each saved case."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import pytest

from pigsim.api.replay import replay
from pigsim.api.verify import subject_of
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.settings import as_list, suggestion
from pigsim.harness.checks.catalogue import checks_for, run_check
from pigsim.harness.checks.check import Check, Subject
from pigsim.harness.trials.case import SUFFIX, load_case
from pigsim.harness.trials.trial import needs_tracker
from pigsim.inputs.cases import case_files
from pigsim.inputs.stages import StageName, stage_name

_FIXTURE = "pigsim_check"


class Miscounted(AssertionError):
    """A check or case failed. Only this is excused by an expected failure, and bad input is not."""


def parametrize(metafunc: pytest.Metafunc, marks: Sequence[pytest.Mark]) -> None:
    name = metafunc.definition.name
    if _FIXTURE not in metafunc.fixturenames:
        pytest.fail(f"{name}: take the argument {_FIXTURE}, and call it.", pytrace=False)
    tests: list[Any] = []
    for mark in reversed(marks):
        try:
            tests += _tests(metafunc.config.rootpath, len(marks) > 1, *mark.args, **mark.kwargs)
        except (InputError, TypeError) as error:
            problem = str(error).replace("_tests()", "the mark")
            raise pytest.fail.Exception(f"{name}: pigsim: {problem}", pytrace=False) from None
    metafunc.parametrize(_FIXTURE, tests)


def _tests(
    root: Path,
    names_counter: bool,
    /,
    counter: StageName,
    tracks: str = "perfect",
    *,
    expected_failures: Mapping[str, str] | None = None,
    cases: AnyPath | Sequence[AnyPath] = (),
    checks: str | Sequence[str] = (),
    tracker: StageName | None = None,
    seed: int = 0,
) -> Iterator[Any]:
    subject = cache(partial(subject_of, counter, seed))
    runs: dict[str, Callable[[bool], str | None]] = {
        check.name: partial(_run_check, check, subject)
        for check in checks_for(tracks, as_list(checks))
    }
    for path in case_files([root / each for each in as_list(cases)]):
        label = path.name.removesuffix(SUFFIX)
        runs[str(path) if label in runs else label] = partial(_run_case, path, counter, tracker)
    expected = dict(expected_failures or {})
    known = [*runs, *(check.name for check in checks_for("faulty"))]
    for name in expected.keys() - known:
        raise InputError(f"no check or case is named {name!r}. {suggestion(name, known)}")
    for name, run in runs.items():
        marks = (
            [pytest.mark.xfail(reason=expected[name], strict=True, raises=Miscounted)]
            if name in expected
            else []
        )
        label = f"{stage_name(counter)}-{name}" if names_counter else name
        yield pytest.param(partial(_test, root, run, name in expected), id=label, marks=marks)


def _test(root: Path, run: Callable[[bool], str | None], is_expected: bool) -> None:
    __tracebackhide__ = True
    # Files are named from the project's root, wherever pytest was started.
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        try:
            problem = run(is_expected)
        except InputError as error:
            raise pytest.fail.Exception(f"pigsim: {error}", pytrace=False) from None
    if problem is not None:
        raise Miscounted(problem)


def _run_check(check: Check, subject: Callable[[], Subject], is_expected: bool) -> str | None:
    result = run_check(check, subject(), "" if is_expected else None)
    if result.status == "skipped":
        pytest.skip(result.message)
    saved = f"\nIts input is saved as {result.saved_input}" * bool(result.saved_input)
    return f"{result.message}\n{check.summary}{saved}" if result.message else None


def _run_case(path: Path, counter: StageName, tracker: StageName | None, _: bool) -> str | None:
    # A mark has one tracker for all its cases, of which some may hold tracks.
    tracker = tracker if tracker and needs_tracker(load_case(path).clip) else None
    (replayed,) = replay(path, counter, tracker).cases
    return None if replayed.verdict.is_right else f"{replayed.verdict}\n{replayed.case.description}"
