"""Named batches in a live counter's log. These work while it runs, from any process."""

import math
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.edge.log.batch_record import BatchRecord
from pigsim.edge.log.event_log import DEFAULT_LOGS, EventLog
from pigsim.edge.log.totals import BatchTotals, LoggedTotals
from pigsim.outputs.guard import check_outputs
from pigsim.outputs.kinds import RECEIPT


@dataclass(frozen=True)
class LogContents:
    totals: LoggedTotals  # over all runs
    batches: list[BatchTotals]
    events: list[dict[str, Any]]
    moments: list[dict[str, Any]]  # gaps and doubts
    corrections: list[dict[str, Any]]

    def as_json(self) -> dict[str, Any]:
        totals = {
            key: getattr(self.totals, key) for key in ("forward", "backward", "net", "uncertain")
        }
        batches = [batch.as_json() for batch in self.batches]
        lists = {key: getattr(self, key) for key in ("events", "moments", "corrections")}
        return {**totals, "batches": batches, **lists}


def start_batch(
    name: str, log: AnyPath | None = None, *, expected: int | None = None
) -> BatchTotals:
    """Start a batch now, and end the open one. `log` defaults to the one in the current folder."""
    with closing(EventLog(log_path(log))) as opened:
        return opened.batch(opened.start_batch(name, expected))


def end_batch(log: AnyPath | None = None, *, wait: bool = True) -> BatchTotals:
    """End the open batch now. Its last pigs may not be settled yet, so this waits for them."""
    with closing(EventLog(log_path(log))) as opened:
        span = opened.end_batch()
        if wait:
            opened.await_crossings(span.end_s)
        return opened.batch(span.id)


def correct_batch(
    change: int, reason: str, log: AnyPath | None = None, *, batch: int | str | None = None
) -> BatchTotals:
    """Add pigs to a batch's total, or take some off. What was counted stays in the log.

    `batch` is an id, or a name, which means the latest of that name. Default: the latest batch.
    """
    with closing(EventLog(log_path(log))) as opened:
        opened.correct_batch(batch_id := opened.find_batch(batch).id, change, reason)
        return opened.batch(batch_id)


def write_receipt(
    out: AnyPath | None = None,
    log: AnyPath | None = None,
    *,
    batch: int | str | None = None,
    force: bool = False,
) -> tuple[Path, BatchTotals]:
    """Write a batch's receipt as one HTML file, by default under a new name in this folder.

    `batch` is as for `correct_batch`. If it has just ended, this waits for its last pigs.
    """
    from pigsim.web import receipt

    check_outputs([log := log_path(log)], RECEIPT.at(out), force=force)
    with closing(EventLog(log)) as opened:
        span = opened.find_batch(batch)
        if span.end_s < math.inf:
            opened.await_crossings(span.end_s)
        record = BatchRecord.read(opened, span.id)
    receipt.write_receipt(record, path := Path(out or receipt.receipt_name(record.batch)))
    return path, record.batch


def read_log(log: AnyPath | None = None, *, events: bool = True) -> LogContents:
    """Everything in a log. Leaving out its `events` is much quicker."""
    with closing(EventLog(log_path(log))) as opened:
        return LogContents(
            opened.totals(),
            opened.batches(),
            opened.events() if events else [],
            opened.gaps_and_doubts(),
            opened.corrections(),
        )


def log_path(log: AnyPath | None) -> Path:
    """`log`, or else the only camera's log in the current folder."""
    if log is not None:
        return Path(log)
    found = list(Path().glob(DEFAULT_LOGS))
    if len(found) != 1:
        raise InputError(f"this folder has {len(found)} cameras' logs. Name one with --log.")
    return found[0]
