"""`pigsim.replay`."""

from collections.abc import Sequence
from functools import cache

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.counting.tables import Detections
from pigsim.harness.explain.replays import Replayed, Replays
from pigsim.harness.trials.case import load_case
from pigsim.inputs.cases import case_files, trusted_stage
from pigsim.inputs.stages import StageName, stage_files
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
        own_tracker = (
            trusted_stage(case, "tracker", path) if needs_tracker and not tracker else None
        )
        own_counter = counter or trusted_stage(case, "counter", path)
        if own_counter is None:
            raise InputError(f"{path}: name the counter to replay it with, by --counter.")
        contender = contender_of(own_counter, tracker or own_tracker or DEFAULT_TRACKER)
        replayed.append(Replayed.of(path, case, contender))
    refuse_idle_tracker(tracker, [each.case.clip for each in replayed])
    return Replays(tuple(replayed))
