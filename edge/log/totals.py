"""The totals of a whole log, and those of one batch."""

from dataclasses import dataclass
from typing import Any

from pigsim.edge.log.clock import iso_time


@dataclass(frozen=True)
class LoggedTotals:
    name: str | None
    started_at: float | None
    ended_at: float | None
    forward: int
    backward: int
    uncertain: bool  # some of its time was not seen
    doubts: int

    @property
    def net(self) -> int:
        return self.forward - self.backward

    def as_json(self) -> dict[str, Any]:
        times = {"started_at": iso_time(self.started_at), "ended_at": iso_time(self.ended_at)}
        return {**vars(self), **times, "net": self.net}


@dataclass(frozen=True)
class BatchTotals(LoggedTotals):
    """`forward`, `backward` and `net` are always as they were counted."""

    id: int
    expected: int | None
    correction: int  # the sum of its corrections
    settled: bool  # it has ended, and the counter has reported its last pigs

    @property
    def total(self) -> int:
        return self.net + self.correction

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "total": self.total}
