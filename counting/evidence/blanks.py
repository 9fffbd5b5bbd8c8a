"""Noticing that a detector found nothing for a while, though pigs were in full view."""

from collections import deque

from pigsim.counting.evidence.trips import Trip
from pigsim.counting.gap import Gap

_REASON = "every box is missing, though pigs were in the middle of the picture"
_LEAST_S = 0.7
_HIDDEN_S, _WAIT_S = 3.0, 12.0  # for how long a counter may bridge a pig, and take to say so
_KEPT = 100


class Blanks:
    """One pig may use a door. Two at one instant did not, nor did one that skipped the line."""

    def __init__(self) -> None:
        self._of_one_pig: deque[Gap] = deque(maxlen=_KEPT)
        self._unless_counted: list[tuple[Gap, float]] = []  # by this time
        self._crossed_s: list[float] = []
        self._gaps: list[Gap] = []

    def weigh(self, trip: Trip, *, skips_line: bool) -> None:
        before = Gap(trip.start_s - trip.blank_before_s, trip.start_s, _REASON)
        after = Gap(trip.end_s, trip.end_s + trip.blank_after_s, _REASON)
        nears_line = abs(trip.last_across) < abs(trip.first_across)
        for gap in (before, after):
            if gap.end_s - gap.start_s < _LEAST_S:
                continue
            if gap in self._of_one_pig:
                self._gaps.append(gap)
            elif skips_line and gap is (after if nears_line else before):
                self._unless_counted.append((gap, gap.end_s + nears_line * _HIDDEN_S))
            self._of_one_pig.append(gap)

    def note_crossings(self, times_s: list[float]) -> None:
        self._crossed_s += times_s

    def take_gaps(self, settled_s: float) -> list[Gap]:
        """`settled_s` is the time of the latest frame, or infinity at the end."""
        gaps, self._gaps, waiting, self._unless_counted = self._gaps, [], self._unless_counted, []
        for gap, until_s in waiting:
            if gap.end_s + _WAIT_S > settled_s:
                self._unless_counted.append((gap, until_s))
            elif not any(gap.start_s < at_s < until_s for at_s in self._crossed_s):
                gaps.append(gap)
        del self._crossed_s[:-_KEPT]
        return gaps
