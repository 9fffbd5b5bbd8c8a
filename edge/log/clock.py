"""A log's steady time, and how far in it the counter has come."""

import math
import time
from datetime import datetime
from typing import NamedTuple

SETTLE_S = 10.0  # how long a counter may take to settle a crossing

_LEAST_SETTING_S = 0.1  # two clocks are never read at quite the same moment


class Clock(NamedTuple):
    """One reading of steady time, and of how far the computer's clock is behind it."""

    steady_s: float
    set_back_s: float

    @property
    def at(self) -> float:
        return self.steady_s - self.set_back_s

    @classmethod
    def of(cls, steady_s: float, earlier_set_back_s: float) -> "Clock":
        """When steady time is `steady_s` now."""
        set_back_s = steady_s - time.time()
        was_set = abs(set_back_s - earlier_set_back_s) > _LEAST_SETTING_S
        return cls(steady_s, set_back_s if was_set else earlier_set_back_s)


class Watch(NamedTuple):
    """Where the log's latest run stands. Its times are steady."""

    run: int
    now: Clock
    seen_until_s: float
    overdue_after_s: float
    is_alive: bool
    has_ended: bool

    @property
    def is_ending(self) -> bool:
        return self.is_alive and self.has_ended

    @property
    def failure(self) -> str | None:
        """Why a run that did not end sees nothing."""
        is_overdue = self.now.steady_s - self.seen_until_s > self.overdue_after_s
        if self.has_ended or (self.is_alive and not is_overdue):
            return None
        return f"the counter {'has fallen behind or hangs' if self.is_alive else 'is not running'}"

    @property
    def counted_until_s(self) -> float:
        if self.failure:  # it took its unsettled crossings with it
            return self.seen_until_s - SETTLE_S
        return self.seen_until_s if self.has_ended else math.inf

    def has_settled(self, steady_s: float) -> bool:
        """Whether it has reported all that it ever will of what crossed by then."""
        return self.has_ended or not self.is_alive or self.seen_until_s >= steady_s + SETTLE_S


def iso_time(at: float | None) -> str | None:
    """Local time with its offset from UTC."""
    if at is None:
        return None
    return datetime.fromtimestamp(at).astimezone().isoformat(timespec="milliseconds")
