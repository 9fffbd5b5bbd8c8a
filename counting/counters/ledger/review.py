"""Doubts waiting to be taken, joined into the moments that a person would watch."""

from collections import deque
from collections.abc import Iterable

from pigsim.counting.doubt import Doubt, without_overlaps

MOST_DOUBTS = 10_000


class Review:
    """If nobody takes the doubts, the oldest are joined, so memory is bounded and none is lost."""

    def __init__(self) -> None:
        self._doubts: deque[Doubt] = deque()

    def __bool__(self) -> bool:
        return bool(self._doubts)

    def add(self, doubts: Iterable[Doubt]) -> None:
        self._doubts += doubts
        while len(self._doubts) > MOST_DOUBTS:
            self._doubts.appendleft(self._doubts.popleft().joined(self._doubts.popleft()))

    def take(self, first_s: float, last_s: float) -> list[Doubt]:
        """The moments so far, in order and cut to the footage from `first_s` to `last_s`."""
        moments = without_overlaps(self._doubts)
        self._doubts.clear()
        return [Doubt(max(start, first_s), min(end, last_s), why) for start, end, why in moments]
