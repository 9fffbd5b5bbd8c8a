"""The loss that a search lowers."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.tables import Tracks
from pigsim.harness.scoring.score import Score
from pigsim.harness.trials.parallel import Workers, run_all
from pigsim.harness.trials.trial import ClipSource, Contender, clip_of, count_tracks, tracks_for
from pigsim.harness.tuning.clips import PlannedTrials

OBJECTIVES: dict[str, Callable[[Score], float]] = {
    # Wrong events steady the search: without them it would favour errors that happen to cancel.
    "errors": lambda score: score.errors + (score.missed + score.extra) / 10,
    "events": lambda score: score.missed + score.extra,
}


def losses(
    contenders: Sequence[Contender],
    plan: PlannedTrials,
    filmed_for: Sequence[Contender],
    objective: str,
    workers: Workers,
) -> list[float]:
    """Each contender's loss over the plan. One that fails on a clip has an infinite loss."""
    job = partial(_losses_on_clip, contenders, filmed_for, objective)
    by_clip = run_all(job, plan, workers, total=len(plan))
    return [math.fsum(column) for column in zip(*by_clip, strict=True)]


def _losses_on_clip(
    contenders: Sequence[Contender],
    filmed_for: Sequence[Contender],
    objective: str,
    planned: tuple[ClipSource, int],
) -> list[float]:
    clip = clip_of(*planned, filmed_for)
    tracks: dict[str, Tracks] = {}
    found = []
    for contender in contenders:
        try:
            if contender.tracker_name not in tracks:
                tracks[contender.tracker_name] = tracks_for(clip, contender.make_tracker)
            outcome = count_tracks(clip, tracks[contender.tracker_name], contender.make_counter)
        except (StageFailure, InputError):  # such as a zone too deep for this clip's gate
            found.append(math.inf)
        else:
            found.append(OBJECTIVES[objective](outcome.score))
    return found
