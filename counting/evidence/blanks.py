"""Noticing that a detector found nothing for a while, though pigs were in full view."""

from collections import deque
from typing import NamedTuple

from pigsim.counting.evidence.trips import Trip
from pigsim.counting.gap import Gap

_REASON = "every box is missing, though pigs were in the middle of the picture"
_LEAST_S = 0.7
_HIDDEN_S = 1.5  # on either side of the line; in longer, a second pig could pass unseen
_DOOR_LENGTHS = 0.6  # from the furthest that any pig has been seen
_KEPT = 100


class _Witness(NamedTuple):
    """A pig that vanished as a blank began, or appeared as it ended."""

    gap: Gap
    has_vanished: bool
    is_at_door: bool


class Blanks:
    """One pig may use a door. Two at one instant did not, nor did one that skipped the line."""

    def __init__(self) -> None:
        self.crossed_s: list[float] = []  # the times of the counter's latest crossings
        self._witnesses: deque[_Witness] = deque(maxlen=_KEPT)
        self._rearmost_px = self._foremost_px = 0.0
        self._gaps: list[Gap] = []

    def weigh(self, trip: Trip, *, skips_line: bool) -> None:
        self._rearmost_px = min(self._rearmost_px, trip.least_across)
        self._foremost_px = max(self._foremost_px, trip.most_across)
        if max(trip.blank_before_s, trip.blank_after_s) < _LEAST_S:
            return
        before = Gap(trip.start_s - trip.blank_before_s, trip.start_s, _REASON)
        after = Gap(trip.end_s, trip.end_s + trip.blank_after_s, _REASON)
        start_s = trip.end_s if trip.nears_line else trip.start_s - _HIDDEN_S
        end_s = start_s + _HIDDEN_S
        is_uncounted = skips_line and not any(start_s < at_s < end_s for at_s in self.crossed_s)
        for gap, across_px in ((before, trip.first_across), (after, trip.last_across)):
            if gap.end_s - gap.start_s >= _LEAST_S:
                inside_px = min(across_px - self._rearmost_px, self._foremost_px - across_px)
                witness = _Witness(gap, gap is after, inside_px < _DOOR_LENGTHS * trip.length_px)
                is_at_line = witness.has_vanished == trip.nears_line
                others = (other for other in self._witnesses if _agree(witness, other))
                if (is_uncounted and is_at_line) or any(others):
                    self._gaps.append(gap)
                self._witnesses.append(witness)

    def take_gaps(self) -> list[Gap]:
        gaps, self._gaps = self._gaps, []
        del self.crossed_s[:-_KEPT]
        return gaps


def _agree(one: _Witness, other: _Witness) -> bool:
    """With doors at both ends, one pig leaves before a blank and the next comes in after it."""
    if abs(one.gap.start_s - other.gap.start_s) > _LEAST_S / 2:
        return False
    is_long = max(one.gap.end_s, other.gap.end_s) - one.gap.start_s > _HIDDEN_S
    is_inside = not (one.is_at_door or other.is_at_door)
    return one.has_vanished == other.has_vanished or (is_long and is_inside)
