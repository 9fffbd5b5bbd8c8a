"""Stretches of a source in which pigs may have crossed uncounted."""

from collections.abc import Iterable
from typing import Any, NamedTuple

JOIN_WITHIN_S = 1.0  # gaps of one cause that lie this close are one gap
POOR_SIGHT = "the detector sees the pigs poorly"  # begins each reason that a better one would mend


class Gap(NamedTuple):
    """A stretch that was not seen, or not seen whole. Pigs may have crossed in it uncounted."""

    start_s: float
    end_s: float
    reason: str
    is_open: bool = False  # a live source is still silent, and will report this gap again

    def shifted(self, later_by_s: float) -> "Gap":
        return self._replace(start_s=self.start_s + later_by_s, end_s=self.end_s + later_by_s)

    def as_json(self) -> dict[str, Any]:
        return {
            "start_s": round(self.start_s, 3),
            "end_s": round(self.end_s, 3),
            "reason": self.reason,
        }


def merged(gaps: Iterable[Gap]) -> list[Gap]:
    """The gaps in order of time, with those of one cause that lie close together made one."""
    result: list[Gap] = []
    last_of_cause: dict[str, int] = {}
    for gap in sorted(gaps):
        last = last_of_cause.get(gap.reason)
        if last is not None and gap.start_s <= result[last].end_s + JOIN_WITHIN_S:
            result[last] = result[last]._replace(end_s=max(gap.end_s, result[last].end_s))
        else:
            last_of_cause[gap.reason] = len(result)
            result.append(gap)
    return result
