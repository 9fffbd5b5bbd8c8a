"""Doubts: stretches of footage in which a count may be wrong."""

import math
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

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "track_id": None if self.track_id == NO_ID else self.track_id,
            "direction": direction_name(self.direction) if self.direction else None,
        }


def without_overlaps(doubts: Iterable[Doubt]) -> list[Doubt]:
    """In order of time, with those that overlap made one."""
    groups: list[list[Doubt]] = []
    end_s = -math.inf
    for doubt in sorted(doubts):
        if doubt.start_s > end_s:
            groups.append([])
        groups[-1].append(doubt)
        end_s = max(end_s, doubt.end_s)
    return [_joined(group) for group in groups]


def _joined(doubts: list[Doubt]) -> Doubt:
    """One doubt that spans them all, with each reason once, and the worst one's question."""
    worst_first = sorted(doubts, key=lambda doubt: -doubt.severity)
    reasons = (reason for doubt in worst_first for reason in doubt.reason.split(_SEPARATOR))
    return worst_first[0]._replace(
        start_s=doubts[0].start_s,
        end_s=max(doubt.end_s for doubt in doubts),
        reason=_SEPARATOR.join(dict.fromkeys(reasons)),
        severity=sum(doubt.severity for doubt in doubts),
    )
