"""Doubts that wait to be taken, in a buffer of fixed size."""

from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import kernel
from pigsim.counting.counters.ledger.guesses import REASONS, Guess, Signs
from pigsim.counting.counters.ledger.severity import LEAST_SEVERITY, NETWORK, SeverityNetwork
from pigsim.counting.doubt import Doubt, without_overlaps
from pigsim.counting.kernel_stages import Records
from pigsim.counting.tables import Ints

MOST_DOUBTS = 10_000

# A doubt takes in this much footage on either side, and more for the log of its severity.
_LEAST_MARGIN_S, _MARGIN_S = 0.1, 0.1

_DOUBT = np.dtype(
    [(name, "f8") for name in ("start_s", "end_s", "severity", "time_s")]
    + [(name, "i8") for name in ("guess", "track_id", "direction", "is_counted")]
    + [("signs", "f8", len(Signs._fields))]  # which the weights are fitted on
)


class DoubtedCrossing(NamedTuple):
    """The crossing that a doubt is about."""

    time_s: float
    track_id: int
    direction: int
    is_counted: bool


class DoubtBuffer(NamedTuple):
    least_severity: float
    network: SeverityNetwork
    used: Ints  # (1,)
    records: Records

    @staticmethod
    def allocate() -> "DoubtBuffer":
        used, records = np.zeros(1, np.int64), np.empty(MOST_DOUBTS, _DOUBT)
        return DoubtBuffer(LEAST_SEVERITY, NETWORK, used, records)

    def take(self, first_s: float, last_s: float) -> list[Doubt]:
        """The doubts so far, in order and cut to the footage from `first_s` to `last_s`."""
        waiting, self.used[0] = self.records[: self.used[0]], 0
        return doubts_of(waiting, self.least_severity, first_s, last_s)


def doubts_of(
    records: Records, least_severity: float, first_s: float, last_s: float
) -> list[Doubt]:
    margin_s = _LEAST_MARGIN_S + _MARGIN_S * np.log(
        records["severity"].clip(max=1) / least_severity
    )
    times = [records["start_s"] - margin_s, records["end_s"] + margin_s, records["time_s"]]
    rest = records[["severity", "guess", "track_id", "direction", "is_counted"]].tolist()
    return without_overlaps(
        Doubt(start_s, end_s, REASONS[guess], severity, time_s, track_id, way, bool(is_counted))
        for (start_s, end_s, time_s), (severity, guess, track_id, way, is_counted) in zip(
            np.clip(times, first_s, last_s).T.tolist(), rest, strict=True
        )
        if start_s < end_s
    )


@kernel
def add_doubt(
    buffer: DoubtBuffer, guess: Guess, severity: float, question: DoubtedCrossing, span_s: float
) -> int:
    """Return its place in the records."""
    if buffer.used[0] == MOST_DOUBTS:
        _join_older_half(buffer)
    doubt = buffer.records[buffer.used[0]]
    doubt["guess"], doubt["severity"] = guess.value, severity
    doubt["start_s"], doubt["end_s"] = question.time_s - span_s / 2, question.time_s + span_s / 2
    doubt["time_s"], doubt["track_id"], doubt["direction"], doubt["is_counted"] = question
    buffer.used[0] += 1
    return int(buffer.used[0] - 1)


@kernel
def _join_older_half(buffer: DoubtBuffer) -> None:
    """Make room without losing a doubted moment, when nobody takes them."""
    oldest, half = buffer.records[0], MOST_DOUBTS // 2
    for number in range(1, half + 1):
        doubt = buffer.records[number]
        oldest["start_s"] = min(oldest["start_s"], doubt["start_s"])
        oldest["end_s"] = max(oldest["end_s"], doubt["end_s"])
        oldest["severity"] += doubt["severity"]
    for number in range(1, half):
        buffer.records[number] = buffer.records[half + number]
    buffer.used[0] = half
