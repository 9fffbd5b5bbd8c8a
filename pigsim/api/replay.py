"""`pigsim.replay`."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from pigsim.adapters.factories import PEERS
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.counting.tables import Detections
from pigsim.harness.explain.replays import Replayed, Replays
from pigsim.harness.trials.case import Case, load_case
from pigsim.inputs.scenarios import case_files
from pigsim.inputs.stages import StageName, is_built_in, parse_stage, stage_files
from pigsim.inputs.trials import make_contender, refuse_idle_tracker
from pigsim.outputs.guard import check_outputs


def replay(
    cases: AnyPath | Sequence[AnyPath],
    counter: StageName | None = None,
    tracker: StageName | None = None,
) -> Replays:
    """Count saved cases, or folders of them, from their own boxes and against their own truth.

    `counter` may be left out for a case that was found with a built-in one or a peer's. A user's
    code is never run on a case's say-so. A case that holds detections runs behind `tracker`, or
    else behind the one that it was found with.
    """
    replayed, contender_of = [], cache(make_contender)
    files = list(case_files(cases))
    check_outputs([*files, *stage_files(counter, tracker)])
    for path in files:
        case = load_case(path)
        needs_tracker = isinstance(case.clip.observed, Detections)
        own_tracker = _trusted(case, "tracker", path) if needs_tracker and not tracker else None
        own_counter = counter or _trusted(case, "counter", path)
        if own_counter is None:
            raise InputError(f"{path}: name the counter to replay it with, by --counter.")
        contender = contender_of(own_counter, tracker or own_tracker or DEFAULT_TRACKER)
        replayed.append(Replayed.of(path, case, contender))
    refuse_idle_tracker(tracker, [each.case.clip for each in replayed])
    return Replays(tuple(replayed))


def _trusted(case: Case, role: str, path: Path) -> str | None:
    """The tracker or counter that a case was found with, if that is no code of a user's."""
    name = case.origin.get(role)
    if not isinstance(name, str):
        return None
    target, settings = parse_stage(name)
    # A peer tracker's settings go to its package, where one can name a model, which is a pickle.
    if is_built_in(name) or (target in PEERS[role] and not (role == "tracker" and settings)):
        return name
    raise InputError(
        f"{path}: was found with the {role} {name!r}, and pigsim runs no code that a file names. "
        f"Name it yourself, by --{role}."
    )
