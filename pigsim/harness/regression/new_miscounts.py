"""Which of a trial's miscounts are new since the baseline, and what can be blamed for them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pigsim.counting.tables import FORWARD, NO_ID
from pigsim.harness.explain.closest_matching import closest_mismatches
from pigsim.harness.explain.miscounts import Miscount, StageAtFault
from pigsim.harness.scoring.marked import judged
from pigsim.harness.scoring.score import one_way_only
from pigsim.harness.trials.trial import Trial

# Such as "-F12.3 +B40.1": a forward crossing missed at 12.3 s, and an extra backward count.
MOMENTS_PATTERN = r"^([-+][FB]-?[0-9]+\.[0-9]( |$))*$"

# In a crowd, the pig that was missed may be taken for one of its neighbours.
_SAME_WITHIN_S = 3.0


def moments_of(trial: Trial, name: str) -> str:
    """When a contender miscounted, as a baseline keeps it."""
    outcome = trial.outcomes[name]
    if not (trial.can_time(name) and outcome.score.missed + outcome.score.extra):
        return ""
    truth, events = judged(trial.truth, outcome.crossings, outcome.delay_s)
    truth, events = one_way_only(truth, events, outcome.counts)
    missed, extra = closest_mismatches(truth, events, np.full(len(events), NO_ID), outcome.delay_s)
    found = [
        *((truth.time_s[row], "missed", truth.direction[row]) for row in missed),
        *((events.time_s[row], "extra", events.direction[row]) for row in extra),
    ]
    return " ".join(_moment(kind, way, time_s) for time_s, kind, way in sorted(found))


def new_moments(accepted: str, now: str) -> list[str]:
    moments = now.split()
    old = _paired(moments, accepted.split(), _SAME_WITHIN_S)
    return [moment for position, moment in enumerate(moments) if position not in old]


class Difference(NamedTuple):
    """How one contender's trial differs from the baseline's. None is for what that does not say."""

    new_moments: Sequence[str] | None
    has_same_tracks: bool | None
    has_same_boxes: bool  # certainly so: they are the trial's input, and not a model's output

    def told_apart(self, miscounts: Sequence[Miscount]) -> tuple[Miscount, ...]:
        """The miscounts, each marked as new or not, and blamed only on what has changed."""
        # Tracing knows the pigs, so it may put a miscount at another time than `moments_of`.
        moments = [_moment(each.kind, each.direction, each.time_s) for each in miscounts]
        new = _paired(moments, self.new_moments or (), math.inf)
        told = []
        for position, each in enumerate(miscounts):
            is_new = None if self.new_moments is None else position in new
            stage = None if is_new is False else self._at_fault(each.stage)
            told.append(each._replace(is_new=is_new, stage=stage, tracker_could_cure=False))
        return tuple(told)

    def _at_fault(self, traced: StageAtFault | None) -> StageAtFault | None:
        if self.has_same_tracks or traced == "counter":
            return "counter"
        if not self.has_same_boxes:
            return traced
        return None if self.has_same_tracks is None else "tracker"


def _paired(moments: Sequence[str], others: Sequence[str], within_s: float) -> set[int]:
    """The positions of the moments that pair off with others of their kind, the nearest first."""
    pairs = sorted(
        (apart_s, position, number)
        for position, moment in enumerate(moments)
        for number, other in enumerate(others)
        if moment[:2] == other[:2]
        and (apart_s := abs(float(moment[2:]) - float(other[2:]))) <= within_s
    )
    positions, numbers = set[int](), set[int]()
    for _, position, number in pairs:
        if position not in positions and number not in numbers:
            positions.add(position)
            numbers.add(number)
    return positions


def _moment(kind: str, direction: int, time_s: float) -> str:
    return f"{'-' if kind == 'missed' else '+'}{'F' if direction == FORWARD else 'B'}{time_s:.1f}"
