"""All that the log holds of one batch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pigsim.edge.log.event_log import BatchSpan, EventLog
from pigsim.edge.log.totals import BatchTotals


@dataclass(frozen=True)
class BatchRecord:
    log_path: Path
    span: BatchSpan  # up to now, if the batch is open
    batch: BatchTotals
    reasons: list[str]  # why it is uncertain
    moments: list[dict[str, Any]]  # gaps and doubts
    corrections: list[dict[str, Any]]
    crossings: list[dict[str, Any]]

    @classmethod
    def read(cls, log: EventLog, which: int | str | None) -> "BatchRecord":
        with log.unchanging():
            span = log.find_batch(which)
            batch, moments = log.batch(span.id), log.gaps_and_doubts(span.start_s, span.end_s)
            return cls(
                log.path,
                span._replace(end_s=min(span.end_s, log.clock().steady_s)),
                batch,
                why_uncertain(batch, moments),
                moments,
                [each for each in log.corrections() if each["batch_id"] == span.id],
                log.events(span.start_s, span.end_s),
            )

    def as_json(self) -> dict[str, Any]:
        lists = ("reasons", "moments", "corrections", "crossings")
        return {**self.batch.as_json(), **{name: getattr(self, name) for name in lists}}


def why_uncertain(batch: BatchTotals, moments: list[dict[str, Any]]) -> list[str]:
    """`moments` are those that overlap it. Time before the first run or after the last has none."""
    if not batch.uncertain:
        return []
    return gap_reasons(moments) or ["no counter was running for some of its time"]


def gap_reasons(moments: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(each["reason"] for each in moments if each["kind"] == "gap"))
