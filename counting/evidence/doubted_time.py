"""Noticing footage that is mostly doubts."""

import heapq

from pigsim.counting.doubt import Doubt
from pigsim.counting.evidence.suspicion import Suspicion

_CLEAR_WEIGHT = 0.6  # so doubt for over 3 seconds in 8 adds up
_WAIT_S = 10.0  # a counter lists its doubts late, and not in order


class DoubtedTime:
    def __init__(self) -> None:
        reason = "the counter is in doubt for much of the time"
        self.suspicion = Suspicion(reason, limit=12.0, least_in_all=6.5)  # seconds
        self._waiting: list[Doubt] = []
        self._weighed_s: float | None = None

    def add(self, doubt: Doubt) -> None:
        heapq.heappush(self._waiting, doubt)

    def weigh_until(self, first_s: float, now_s: float, *, is_over: bool) -> None:
        """The footage so far runs from `first_s` to `now_s`."""
        weighed_s = first_s if self._weighed_s is None else self._weighed_s
        while self._waiting and (is_over or self._waiting[0].start_s < now_s - _WAIT_S):
            start_s, end_s, *_ = heapq.heappop(self._waiting)
            start_s = max(start_s, weighed_s)
            if end_s > start_s:
                self.suspicion.credit(_CLEAR_WEIGHT * (start_s - weighed_s))
                self.suspicion.blame(end_s - start_s, start_s, end_s)
                weighed_s = end_s
        if is_over:
            self.suspicion.credit(_CLEAR_WEIGHT * (now_s - weighed_s))
        self._weighed_s = weighed_s
