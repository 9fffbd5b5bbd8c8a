"""The SQLite log of one camera: crossings, gaps, doubts and named batches.

A batch is a span of steady time, so another process can start and end one while the counter runs.
"""

import math
import sqlite3
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.versions import refuse_newer
from pigsim.edge.log import schema
from pigsim.edge.log.counter_lock import CounterLock

SETTLE_S = 10.0  # how long a counter may take to settle a crossing
MAX_NAME_LENGTH = 200
DEFAULT_LOGS = "pigsim-*.sqlite"

_BUSY_TIMEOUT_S = 30.0
_POLL_S = 0.2
_TICK_S = 1e-3
_LEAST_SETTING_S = 0.1  # two clocks are never read at quite the same moment


class LoggedTotals(NamedTuple):
    """The counts of a batch, or of the whole log."""

    name: str | None
    started_at: float | None
    ended_at: float | None
    forward: int
    backward: int
    uncertain: bool  # some of its time was not seen
    doubts: int

    @property
    def net(self) -> int:
        return self.forward - self.backward

    def as_json(self) -> dict[str, Any]:
        times = {"started_at": iso_time(self.started_at), "ended_at": iso_time(self.ended_at)}
        return {**self._asdict(), **times, "net": self.net}


class _Spans(NamedTuple):
    starts: list[float]  # each in rising order
    ends: list[float]

    def overlapping(self, start_at: float, end_at: float) -> int:
        return max(0, bisect_left(self.starts, end_at) - bisect_left(self.ends, start_at))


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
        return f"the counter is not {'responding' if self.is_alive else 'running'}"

    @property
    def counted_until_s(self) -> float:
        if self.failure:  # it took its unsettled crossings with it
            return self.seen_until_s - SETTLE_S
        return self.seen_until_s if self.has_ended else math.inf


class EventLog:
    """Each write is one transaction, on the disk before it returns.

    A log of an earlier version is upgraded by the first write, and until then read from a copy.
    """

    def __init__(self, path: AnyPath, *, create: bool = False) -> None:
        self.path = Path(path)
        self.lock = CounterLock(self.path)
        if not create and not self.path.is_file():
            raise InputError(f"{path}: no such log. `pigsim count` makes it for a live source.")
        with self.explained():
            if create:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            # The default journal, unlike WAL, needs no free space to be read.
            self._db = self._file = sqlite3.connect(
                self.path.absolute(), timeout=_BUSY_TIMEOUT_S, isolation_level=None
            )
        try:
            with self.explained():
                self._prepare(create)
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()
        self._file.close()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self.explained():
            self._file.execute("BEGIN IMMEDIATE")
            with self._file:
                if is_old := self._db is not self._file:
                    schema.upgrade(self._file)
                copy, self._db = self._db, self._file
                try:
                    yield self._file
                except BaseException:
                    self._db = copy  # the upgrade is rolled back too
                    raise
                if is_old:
                    copy.close()

    def start_batch(self, name: str) -> None:
        """Start a batch now, ending the one that is open. If that has this name, it goes on."""
        name = name.strip()
        if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
            raise InputError(f"a batch's name must be 1 to {MAX_NAME_LENGTH} printable characters.")
        with self.writing() as db:
            if db.execute("SELECT name FROM batches WHERE ended_at IS NULL").fetchone() != (name,):
                self._end_open_batch(now := self.clock())
                db.execute(
                    "INSERT INTO batches (name, started_at, set_back_s) VALUES (?, ?, ?)",
                    (name, now.at, now.set_back_s),
                )

    def end_batch(self) -> float:
        """Gives the steady time of its end."""
        with self.writing():
            if not self._end_open_batch(now := self.clock()):
                raise InputError(
                    f"{self.path}: no batch is open. Start one with `pigsim batch start`."
                )
        return now.steady_s

    def await_crossings(self, until_s: float) -> None:
        """Wait until the counter has settled all that crossed by this steady time, or failed."""
        while (watch := self.watch()) and watch.is_alive and not watch.has_ended:
            if watch.seen_until_s >= until_s + SETTLE_S:
                # Or else a kill before the counter next saves its progress would unsettle them.
                with self.writing() as db:
                    db.execute(
                        """UPDATE runs SET seen_until_at = max(seen_until_at, ? - set_back_s)
                        WHERE id = ?""",
                        (watch.seen_until_s, watch.run),
                    )
                return
            if watch.now.steady_s > until_s + SETTLE_S + watch.overdue_after_s:
                return
            time.sleep(_POLL_S)

    def watch(self) -> Watch | None:
        """None if no counter has run."""
        is_alive = self.lock.is_held()  # first, since a counter ends its run before it lets go
        for run, seen_until_s, set_back_s, zero_s, overdue_after_s, has_ended in self._rows(
            """SELECT id, seen_until_at + set_back_s, set_back_s, monotonic_zero_s,
            overdue_after_s, ended FROM runs ORDER BY id DESC LIMIT 1"""
        ):
            # A counter that lives has seen no reboot, so it and we share `time.monotonic`.
            if is_alive and zero_s is not None:
                with self.explained():
                    seen_until_s = max(seen_until_s, self.lock.progress_s())
                now = Clock.of(zero_s + time.monotonic(), set_back_s)
            else:
                now = self._clock_after_all_rows()
            return Watch(run, now, seen_until_s, overdue_after_s, is_alive, bool(has_ended))
        return None

    def clock(self) -> Clock:
        return watch.now if (watch := self.watch()) else self._clock_after_all_rows()

    def totals(self) -> LoggedTotals:
        """Everything in the log, over all restarts."""
        kinds = dict(self._rows("SELECT kind, count(*) FROM moments GROUP BY kind"))
        uncertain = "gap" in kinds or bool((watch := self.watch()) and watch.failure)
        counts = self._counts(-math.inf, math.inf)
        return LoggedTotals(None, None, None, *counts, uncertain, kinds.get("doubt", 0))

    def batches(self) -> list[LoggedTotals]:
        rows = self._rows("SELECT name, started_at, ended_at, set_back_s FROM batches ORDER BY id")
        # The time between two runs is a gap, and a counter logs a gap before it notes progress.
        watch, gaps, doubts = self.watch(), self._spans("gap"), self._spans("doubt")
        ((first_s,),) = self._rows("SELECT min(started_at + set_back_s) FROM runs")
        batches = []
        for name, started_at, ended_at, set_back_s in rows:
            span = started_at + set_back_s, (ended_at or math.inf) + set_back_s
            was_watched = (
                watch is not None
                and first_s <= span[0]
                # A counter that is ending reports the open batch as it leaves it.
                and (span[1] <= watch.counted_until_s or (watch.is_ending and not ended_at))
            )
            uncertain = gaps.overlapping(*span) > 0 or not was_watched
            counted = *self._counts(*span), uncertain, doubts.overlapping(*span)
            batches.append(LoggedTotals(name, started_at, ended_at, *counted))
        return batches

    def events(self) -> list[dict[str, Any]]:
        batches = self._rows(
            """SELECT started_at + set_back_s, ended_at + set_back_s, name FROM batches
            ORDER BY 1, id"""
        )
        starts_s = [start_s for start_s, _, _ in batches]

        def batch_at(steady_s: float) -> str | None:
            begun = bisect_right(starts_s, steady_s)
            _, end_s, name = batches[begun - 1] if begun else (None, None, None)
            return name if steady_s < (end_s or math.inf) else None

        return [
            {
                "id": number,
                "crossed_at": iso_time(at),
                "direction": direction,
                "track_id": track_id,
                "run": run,
                "batch": batch_at(at + set_back_s),
            }
            for number, at, set_back_s, direction, track_id, run in self._rows(
                """SELECT id, crossed_at, set_back_s, direction, track_id, run FROM events
                ORDER BY id"""
            )
        ]

    def gaps_and_doubts(self) -> list[dict[str, Any]]:
        """With the gap of a counter that has failed, which only its next start can store."""
        rows = self._rows(
            "SELECT kind, start_at, end_at, reason FROM moments ORDER BY start_at + set_back_s"
        )
        if (watch := self.watch()) and watch.failure:
            start_at = watch.counted_until_s - watch.now.set_back_s
            rows.append(("gap", start_at, watch.now.at, watch.failure))
        return [
            {"kind": kind, "start_at": iso_time(start), "end_at": iso_time(end), "reason": reason}
            for kind, start, end, reason in rows
        ]

    def _end_open_batch(self, now: Clock) -> bool:
        """Its start is restated by the clock as it now is, so that it never ends before it."""
        ended = self._db.execute(
            """UPDATE batches SET started_at = started_at + (set_back_s - :set_back_s),
            ended_at = :at, set_back_s = :set_back_s WHERE ended_at IS NULL""",
            {"at": now.at, "set_back_s": now.set_back_s},
        )
        return ended.rowcount > 0

    def _clock_after_all_rows(self) -> Clock:
        """With no counter to ask, steady time follows the computer's clock and never goes back."""
        latest = self._rows(
            """SELECT seen_until_at + set_back_s, set_back_s FROM runs
            UNION ALL SELECT coalesce(ended_at, started_at) + set_back_s, set_back_s FROM batches
            UNION ALL SELECT max(crossed_at + set_back_s), set_back_s FROM events
            ORDER BY 1 DESC LIMIT 1"""
        )
        latest_s, set_back_s = (each or 0.0 for each in latest[0])
        return Clock.of(max(time.time() + set_back_s, latest_s + _TICK_S), set_back_s)

    def _counts(self, start_s: float, end_s: float) -> tuple[int, int]:
        """Forward and backward."""
        ((forward, both),) = self._rows(
            """SELECT count(*) FILTER (WHERE direction = 'forward'), count(*) FROM events
            WHERE crossed_at + set_back_s >= ? AND crossed_at + set_back_s < ?""",
            start_s,
            end_s,
        )
        return forward, both - forward

    def _spans(self, kind: str) -> _Spans:
        rows = self._rows(
            "SELECT start_at + set_back_s, end_at + set_back_s FROM moments WHERE kind = ?", kind
        )
        # In a log of version 1, a clock that was set back made a span end before it started.
        return _Spans(sorted(map(min, rows)), sorted(map(max, rows)))

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self.explained():
            return self._db.execute(query, values).fetchall()

    def _prepare(self, create: bool) -> None:
        # With FULL, the journal's removal may not reach the disk, and would undo the last commit.
        self._rows("PRAGMA synchronous = EXTRA")
        if create:
            with self.writing() as db:
                if not db.execute("SELECT name FROM sqlite_master").fetchall():
                    schema.upgrade(db)
        version = schema.version_of(self._file)
        if self._rows("PRAGMA application_id") != [(schema.APPLICATION_ID,)] or version < 1:
            raise InputError(f"{self.path} is not a pigsim log. Name another file.")
        refuse_newer(self.path, version, schema.FORMAT_VERSION)
        if version < schema.FORMAT_VERSION:
            self._db = sqlite3.connect(":memory:", isolation_level=None)
            self._file.backup(self._db)
            schema.upgrade(self._db)
        if not schema.is_sound(self._db):
            raise InputError(
                f"{self.path}: the log is damaged, so its totals cannot be trusted. "
                "Keep a copy, and count into a new log."
            )

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            is_disk = "disk is full" in str(error) or "I/O" in str(error)
            advice = " What was logged is safe. Free some space, then start again." * is_disk
            raise InputError(f"{self.path}: the log cannot be used: {error}.{advice}") from None


def iso_time(at: float | None) -> str | None:
    """Local time with its offset from UTC."""
    if at is None:
        return None
    return datetime.fromtimestamp(at).astimezone().isoformat(timespec="milliseconds")
