"""Adding up signs of trouble until they make a gap."""

import math

from pigsim.counting.gap import Gap

LULL_S = 6.0  # with no sign of any kind, after which a batch may be over

_MOST_OF_LIMIT = 1.5  # however long the trouble lasted, a little good evidence ends it
_NAMED_SHARE = 0.4  # of the blame of the chief cause


class Suspicion:
    """A running sum that blame raises and credit lowers, but never below 0 (Page's CUSUM).

    From the time that the sum leaves 0 until its last blame at or over `limit` is a gap. So a short
    fault is not diluted by the hours around it, and rare signs never add up.

    A clip or a batch may be too short to reach `limit`. So in a lull, all since the last gap is one
    if its blame is `least_in_all` or more and outweighs its credit.
    """

    def __init__(
        self, reason: str, limit: float, least_in_all: float = math.inf, fading_per_s: float = 0.0
    ) -> None:
        self._reason, self._limit, self._least_in_all = reason, limit, least_in_all
        self._fading_per_s, self._blamed_s = fading_per_s, 0.0
        self._sum = self._blame = self._credit = 0.0
        self._by_reason: dict[str, float] = {}
        self._since_s = self._first_s = math.inf
        self._gaps: dict[tuple[float, str], float] = {}  # the end of each, by start and reason

    def blame(self, amount: float, start_s: float, end_s: float, reason: str = "") -> None:
        """`reason` is for a sign that has a cause of its own."""
        if amount <= 0:
            return
        self.credit(self._fading_per_s * max(end_s - self._blamed_s, 0.0))
        if self._sum == 0:
            self._since_s, self._by_reason = start_s, {}
        self._since_s, self._first_s = min(self._since_s, start_s), min(self._first_s, start_s)
        self._blamed_s, self._blame = max(self._blamed_s, end_s), self._blame + amount
        self._sum = min(self._sum + amount, _MOST_OF_LIMIT * self._limit)
        self._by_reason[reason] = self._by_reason.get(reason, 0.0) + amount
        if self._sum >= self._limit:
            self._report(self._since_s)

    def credit(self, amount: float) -> None:
        self._credit += amount
        self._sum = max(self._sum - amount, 0.0)

    def weigh(self, is_bad: bool, start_s: float, end_s: float, credit: float = 1.0) -> None:
        """Blame one for a bad sign, or give credit for a good one."""
        if is_bad:
            self.blame(1.0, start_s, end_s)
        else:
            self.credit(credit)

    def note_lull(self) -> None:
        if self._blame >= self._least_in_all and self._blame > self._credit:
            self._report(self._first_s)

    def take_gaps(self) -> list[Gap]:
        """Those since the last call. One that goes on comes again, with a later end."""
        if not self._gaps:
            return []
        gaps, self._gaps = self._gaps, {}
        return [Gap(start_s, end_s, reason) for (start_s, reason), end_s in gaps.items()]

    def _report(self, start_s: float) -> None:
        least = _NAMED_SHARE * max(self._by_reason.values())
        for reason, amount in self._by_reason.items():
            if amount >= least:
                self._gaps[start_s, reason or self._reason] = self._blamed_s
        self._blame, self._credit, self._first_s = 0.0, 0.0, math.inf
