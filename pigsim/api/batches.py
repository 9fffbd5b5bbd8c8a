"""Named batches in a live counter's log. These work while it runs, from any process."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.edge.log.event_log import DEFAULT_LOGS, EventLog, LoggedTotals


@dataclass(frozen=True)
class LogContents:
    totals: LoggedTotals  # over all runs
    batches: list[LoggedTotals]
    events: list[dict[str, Any]]
    moments: list[dict[str, Any]]  # gaps and doubts

    def as_json(self) -> dict[str, Any]:
        totals = {
            key: getattr(self.totals, key) for key in ("forward", "backward", "net", "uncertain")
        }
        batches = [batch.as_json() for batch in self.batches]
        return {**totals, "batches": batches, "events": self.events, "moments": self.moments}


def start_batch(name: str, log: AnyPath | None = None) -> LoggedTotals:
    """Start a batch now, and end the open one. `log` defaults to the one in the current folder."""
    with closing(EventLog(log_path(log))) as opened:
        opened.start_batch(name)
        return opened.batches()[-1]


def end_batch(log: AnyPath | None = None, *, wait: bool = True) -> LoggedTotals:
    """End the open batch now. Its last pigs may not be settled yet, so this waits for them."""
    with closing(EventLog(log_path(log))) as opened:
        end_s = opened.end_batch()
        position = len(opened.batches()) - 1
        if wait:
            opened.await_crossings(end_s)
        return opened.batches()[position]


def read_log(log: AnyPath | None = None, *, events: bool = True) -> LogContents:
    """Everything in a log. Leaving out its `events` is much quicker."""
    with closing(EventLog(log_path(log))) as opened:
        return LogContents(
            opened.totals(),
            opened.batches(),
            opened.events() if events else [],
            opened.gaps_and_doubts(),
        )


def log_path(log: AnyPath | None) -> Path:
    """`log`, or else the only camera's log in the current folder."""
    if log is not None:
        return Path(log)
    found = list(Path().glob(DEFAULT_LOGS))
    if len(found) != 1:
        raise InputError(f"this folder has {len(found)} cameras' logs. Name one with --log.")
    return found[0]
