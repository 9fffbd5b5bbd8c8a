"""Doubts: stretches of footage in which a count may be wrong."""

from collections.abc import Iterable
from typing import NamedTuple

_SEPARATOR = "; "


class Doubt(NamedTuple):
    """A stretch that a person should watch, and why."""

    start_s: float
    end_s: float
    reason: str

    def shifted(self, later_by_s: float) -> "Doubt":
        return Doubt(self.start_s + later_by_s, self.end_s + later_by_s, self.reason)

    def joined(self, other: "Doubt") -> "Doubt":
        """One doubt that spans both, with each reason once."""
        reasons = dict.fromkeys([*self.reason.split(_SEPARATOR), *other.reason.split(_SEPARATOR)])
        start_s, end_s = min(self.start_s, other.start_s), max(self.end_s, other.end_s)
        return Doubt(start_s, end_s, _SEPARATOR.join(reasons))


def without_overlaps(doubts: Iterable[Doubt]) -> list[Doubt]:
    """In order of time, with those that overlap made one."""
    apart: list[Doubt] = []
    for doubt in sorted(doubts):
        overlaps = apart and doubt.start_s <= apart[-1].end_s
        apart.append(apart.pop().joined(doubt) if overlaps else doubt)
    return apart
