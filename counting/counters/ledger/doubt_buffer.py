"""Doubts that wait to be taken, in a buffer of fixed size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import kernel
from pigsim.counting.doubt import Doubt, without_overlaps
from pigsim.counting.kernel_stages import Records
from pigsim.counting.tables import Ints

MOST_DOUBTS = 10_000

_DOUBT = np.dtype([("start_s", "f8"), ("end_s", "f8"), ("reasons", "i8")])  # a bit for each reason


class DoubtBuffer(NamedTuple):
    used: Ints  # (1,)
    records: Records

    @staticmethod
    def allocate() -> "DoubtBuffer":
        return DoubtBuffer(np.zeros(1, np.int64), np.empty(MOST_DOUBTS, _DOUBT))

    def take(self, reasons: Sequence[str], first_s: float, last_s: float) -> list[Doubt]:
        """The doubts so far, in order and cut to the footage from `first_s` to `last_s`."""
        waiting, self.used[0] = self.records[: self.used[0]].tolist(), 0
        return without_overlaps(
            Doubt(max(start_s, first_s), min(end_s, last_s), reason)
            for start_s, end_s, bits in waiting
            for number, reason in enumerate(reasons)
            if bits >> number & 1
        )


@kernel
def add_doubt(buffer: DoubtBuffer, start_s: float, end_s: float, reason: int) -> None:
    if buffer.used[0] == MOST_DOUBTS:
        _join_older_half(buffer)
    doubt = buffer.records[buffer.used[0]]
    doubt["start_s"], doubt["end_s"], doubt["reasons"] = start_s, end_s, 1 << reason
    buffer.used[0] += 1


@kernel
def _join_older_half(buffer: DoubtBuffer) -> None:
    """Make room without losing a doubt, when nobody takes them."""
    oldest, half = buffer.records[0], MOST_DOUBTS // 2
    for number in range(1, half + 1):
        doubt = buffer.records[number]
        oldest["start_s"] = min(oldest["start_s"], doubt["start_s"])
        oldest["end_s"] = max(oldest["end_s"], doubt["end_s"])
        oldest["reasons"] |= doubt["reasons"]
    for number in range(1, half):
        buffer.records[number] = buffer.records[half + number]
    buffer.used[0] = half
