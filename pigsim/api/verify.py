"""`pigsim.verify`."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.files import AnyPath
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.counting.settings import as_list
from pigsim.harness.checks.catalogue import checks_for
from pigsim.harness.checks.check import Subject
from pigsim.harness.checks.verification import Verification, verified
from pigsim.harness.explain.blame import Explanation, explain
from pigsim.harness.trials.trial import seed_range
from pigsim.inputs.stages import (
    StageName,
    counter_factory,
    is_script,
    stage_files,
    stage_name,
    started_ahead,
)
from pigsim.inputs.trials import make_contender
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs


def verify(
    counter: StageName,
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
    check_outputs(stage_files(counter), kinds.FOLDER.at(save))
    return verified(subject_of(counter, seed), tracks, chosen, expected, save, progress)


def explain_failed(verification: Verification, counter: StageName) -> dict[str, Explanation]:
    """By check, the miscounts of the first scene that it found wrong."""
    contender = make_contender(counter, DEFAULT_TRACKER)
    explanations = {}
    for result in verification.results:
        with suppress(InputError):  # a gate that the counter refuses has nothing to show
            if result.clip is not None:
                explanations[result.name] = explain(result.clip, contender)
    return explanations


def subject_of(counter: StageName, seed: int = 0) -> Subject:
    """A counter as the checks take it. Settings that it refuses are bad input, not a failure."""
    make_counter = started_ahead(counter_factory(counter))
    subject = Subject(
        stage_name(counter), make_counter, seed_range(1, seed)[0], is_script=is_script(counter)
    )
    with suppress(StageFailure):
        subject.make_counter(subject.setting("usual").shot().gate)
    return subject
