"""Doubts: stretches of footage in which a count may be wrong."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from pigsim.counting.tables import NO_ID, direction_name

_SEPARATOR = "; "


class Doubt(NamedTuple):
    """A stretch that a person should watch, why, and what to look for."""

    start_s: float
    end_s: float
    reason: str
    severity: float = 1.0  # the miscounts to expect in it
    # The crossing in question, as far as that is known.
    time_s: float | None = None
    track_id: int = NO_ID
    direction: int = 0
    is_counted: bool = False  # so it may be false; otherwise it may have been missed

    def shifted(self, later_by_s: float) -> "Doubt":
        return self._replace(
            start_s=self.start_s + later_by_s,
            end_s=self.end_s + later_by_s,
            time_s=None if self.time_s is None else self.time_s + later_by_s,
        )

    def joined(self, other: "Doubt") -> "Doubt":
        """One doubt that spans both, with each reason once, and the worse one's question."""
        worse, milder = (self, other) if self.severity >= other.severity else (other, self)
        reasons = dict.fromkeys([*worse.reason.split(_SEPARATOR), *milder.reason.split(_SEPARATOR)])
        return worse._replace(
            start_s=min(self.start_s, other.start_s),
            end_s=max(self.end_s, other.end_s),
            reason=_SEPARATOR.join(reasons),
            severity=self.severity + other.severity,
        )

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "track_id": None if self.track_id == NO_ID else self.track_id,
            "direction": direction_name(self.direction) if self.direction else None,
        }


def without_overlaps(doubts: Iterable[Doubt]) -> list[Doubt]:
    """In order of time, with those that overlap made one."""
    apart: list[Doubt] = []
    for doubt in sorted(doubts):
        overlaps = apart and doubt.start_s <= apart[-1].end_s
        apart.append(apart.pop().joined(doubt) if overlaps else doubt)
    return apart
