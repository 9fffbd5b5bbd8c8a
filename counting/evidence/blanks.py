"""Noticing that a detector found nothing for a while, though pigs were in full view."""

from collections import deque
from statistics import median_high, median_low
from typing import NamedTuple

from pigsim.counting.evidence.trips import Trip
from pigsim.counting.gap import Gap

_REASON = "every box is missing, though pigs were in the middle of the picture"
_LEAST_S = 0.7
_HIDDEN_S = 1.5  # on either side of the line; in longer, a second pig could pass unseen
_DOOR_LENGTHS = 0.6  # from where pigs usually come and go
_LEAVING_LENGTHS = 0.8  # from the picture's end, where a handler's head hides the last pigs
_KEPT, _PASSAGES_KEPT = 100, 15


class _Sign(NamedTuple):
    """A pig that vanished as a blank began, or appeared as it ended."""

    gap: Gap
    has_vanished: bool
    is_at_door: bool
    was_leaving: bool


class Blanks:
    """One pig may use a door. Two at one instant did not, nor did one that skipped the line."""

    def __init__(self) -> None:
        self.crossed_s: list[float] = []  # the times of the counter's latest crossings
        self._signs: deque[_Sign] = deque(maxlen=_KEPT)
        self._passages: deque[Trip] = deque(maxlen=_PASSAGES_KEPT)
        self._gaps: list[Gap] = []

    def weigh(self, trip: Trip, *, skips_line: bool) -> None:
        if trip.least_across < 0 < trip.most_across:
            self._passages.append(trip)
        if max(trip.blank_before_s, trip.blank_after_s) < _LEAST_S:
            return
        before = Gap(trip.start_s - trip.blank_before_s, trip.start_s, _REASON)
        after = Gap(trip.end_s, trip.end_s + trip.blank_after_s, _REASON)
        start_s = trip.end_s if trip.nears_line else trip.start_s - _HIDDEN_S
        end_s = start_s + _HIDDEN_S
        is_uncounted = skips_line and not any(start_s < at_s < end_s for at_s in self.crossed_s)
        was_leaving = trip.met_line and trip.last_inside < _LEAVING_LENGTHS
        for gap, across_px in ((before, trip.first_across), (after, trip.last_across)):
            if gap.end_s - gap.start_s >= _LEAST_S:
                is_at_door = self._inside_px(across_px) < _DOOR_LENGTHS * trip.length_px
                sign = _Sign(gap, gap is after, is_at_door, gap is after and was_leaving)
                is_at_line = sign.has_vanished == trip.nears_line
                others = (other for other in self._signs if _agree(sign, other))
                if (is_uncounted and is_at_line) or any(others):
                    self._gaps.append(gap)
                self._signs.append(sign)

    def take_gaps(self) -> list[Gap]:
        gaps, self._gaps = self._gaps, []
        del self.crossed_s[:-_KEPT]
        return gaps

    def _inside_px(self, across_px: float) -> float:
        """How far a place is from the nearer end of the pigs' usual way."""
        if not self._passages:
            return 0.0
        rear_px = median_high(trip.least_across for trip in self._passages)
        front_px = median_low(trip.most_across for trip in self._passages)
        return min(across_px - rear_px, front_px - across_px)


def _agree(one: _Sign, other: _Sign) -> bool:
    """With doors at both ends, one pig leaves before a blank and the next comes in after it."""
    if abs(one.gap.start_s - other.gap.start_s) > _LEAST_S / 2:
        return False
    if one.was_leaving and other.was_leaving:
        return False
    is_long = max(one.gap.end_s, other.gap.end_s) - one.gap.start_s > _HIDDEN_S
    is_inside = not (one.is_at_door or other.is_at_door)
    return one.has_vanished == other.has_vanished or (is_long and is_inside)
