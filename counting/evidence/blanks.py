"""Noticing that a detector found nothing for a while, though pigs were in full view."""

from collections import deque

from pigsim.counting.evidence.trips import Trip
from pigsim.counting.gap import Gap

_REASON = "every box is missing, though pigs were in the middle of the picture"
_LEAST_S = 0.7
_HIDDEN_S = 1.5  # on either side of the line; in longer, a second pig could pass unseen
_KEPT = 100


class Blanks:
    """One pig may use a door. Two at one instant did not, nor did one that skipped the line."""

    def __init__(self) -> None:
        self.crossed_s: list[float] = []  # the times of the counter's latest crossings
        self._of_one_pig: deque[Gap] = deque(maxlen=_KEPT)
        self._gaps: list[Gap] = []

    def weigh(self, trip: Trip, *, skips_line: bool) -> None:
        if max(trip.blank_before_s, trip.blank_after_s) < _LEAST_S:
            return
        before = Gap(trip.start_s - trip.blank_before_s, trip.start_s, _REASON)
        after = Gap(trip.end_s, trip.end_s + trip.blank_after_s, _REASON)
        start_s = trip.end_s if trip.nears_line else trip.start_s - _HIDDEN_S
        end_s = start_s + _HIDDEN_S
        is_uncounted = skips_line and not any(start_s < at_s < end_s for at_s in self.crossed_s)
        for gap, is_at_line in ((before, not trip.nears_line), (after, trip.nears_line)):
            if gap.end_s - gap.start_s >= _LEAST_S:
                self._gaps += [gap] * (gap in self._of_one_pig or (is_uncounted and is_at_line))
                self._of_one_pig.append(gap)

    def take_gaps(self) -> list[Gap]:
        gaps, self._gaps = self._gaps, []
        del self.crossed_s[:-_KEPT]
        return gaps
