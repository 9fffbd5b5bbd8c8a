"""Adding up signs of trouble until they make a gap."""

import math

from pigsim.counting.gap import Gap

_MOST_OF_LIMIT = 1.5  # however long the trouble lasted, a little good evidence ends it


class Suspicion:
    """A running sum that blame raises and credit lowers, but never below 0 (Page's CUSUM).

    From the time that the sum leaves 0 until its last blame at or over `limit` is a gap. So a short
    fault is not diluted by the hours around it, and rare signs never add up.

    An input may be too short to reach `limit`. It is judged whole at its end, and is a gap if its
    blame is `least_in_all` or more and outweighs its credit.
    """

    def __init__(self, reason: str, limit: float, least_in_all: float = math.inf) -> None:
        self.reason, self._limit, self._least_in_all = reason, limit, least_in_all
        self._sum = self._blame = self._credit = 0.0
        self._span_s = self._whole_span_s = (math.inf, -math.inf)
        self._gaps: list[Gap] = []

    def blame(self, amount: float, start_s: float, end_s: float) -> None:
        self._blame += amount
        self._sum = min(self._sum + amount, _MOST_OF_LIMIT * self._limit)
        self._span_s = min(self._span_s[0], start_s), max(self._span_s[1], end_s)
        self._whole_span_s = min(self._whole_span_s[0], start_s), max(self._whole_span_s[1], end_s)
        if self._sum >= self._limit:
            self._least_in_all = math.inf
            if self._gaps and self._gaps[-1].end_s >= self._span_s[0]:
                self._span_s = min(self._span_s[0], self._gaps.pop().start_s), self._span_s[1]
            self._gaps.append(Gap(*self._span_s, self.reason))

    def credit(self, amount: float) -> None:
        self._credit += amount
        self._sum -= amount
        if self._sum <= 0:
            self._sum, self._span_s = 0.0, (math.inf, -math.inf)

    def weigh(self, is_bad: bool, start_s: float, end_s: float, credit: float = 1.0) -> None:
        """Blame one for a bad sign, or give credit for a good one."""
        if is_bad:
            self.blame(1.0, start_s, end_s)
        else:
            self.credit(credit)

    def take_gaps(self, *, is_over: bool) -> list[Gap]:
        """Those since the last call. One that goes on comes again, with a later end."""
        gaps, self._gaps = self._gaps, []
        if is_over and self._blame >= self._least_in_all and self._blame > self._credit:
            gaps.append(Gap(*self._whole_span_s, self.reason))
        return gaps
