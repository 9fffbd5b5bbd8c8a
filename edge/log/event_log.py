"""The SQLite log of one camera: crossings, gaps, doubts, named batches and their corrections.

A batch is a span of steady time, so another process can start and end one while the counter runs.
"""

import math
import re
import sqlite3
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.versions import refuse_newer
from pigsim.edge.log import schema
from pigsim.edge.log.clock import SETTLE_S, Clock, Watch, iso_time
from pigsim.edge.log.counter_lock import CounterLock
from pigsim.edge.log.totals import BatchTotals, LoggedTotals

MAX_TEXT_LENGTH, MAX_PIGS = 200, 1_000_000
DEFAULT_LOGS = "pigsim-*.sqlite"

_BUSY_TIMEOUT_S = 30.0
_POLL_S = 0.2
_TICK_S = 1e-3
_SPAN = "id, name, started_at + set_back_s, coalesce(ended_at + set_back_s, 9e999)"


class BatchSpan(NamedTuple):
    """Its times are steady. An open batch ends at infinity."""

    id: int
    name: str
    start_s: float
    end_s: float


class _Spans(NamedTuple):
    starts: list[float]  # each in rising order
    ends: list[float]

    def overlapping(self, start_at: float, end_at: float) -> int:
        return max(0, bisect_left(self.starts, end_at) - bisect_left(self.ends, start_at))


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

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """All reads in the block see one state. Keep it short, since the counter's writes wait."""
        self._rows("BEGIN")
        with self._db:
            yield

    def start_batch(self, name: str, expected: int | None = None) -> int:
        """Start a batch now, ending the one that is open. If that has this name, it goes on."""
        name = _checked_text(name, "a batch's name")
        if expected is not None and not 0 <= expected <= MAX_PIGS:
            raise InputError(f"the expected head count must be from 0 to {MAX_PIGS:,}.")
        with self.writing() as db:
            if db.execute("SELECT name FROM batches WHERE ended_at IS NULL").fetchone() != (name,):
                self._end_open_batch(now := self.clock())
                db.execute(
                    "INSERT INTO batches (name, started_at, set_back_s) VALUES (?, ?, ?)",
                    (name, now.at, now.set_back_s),
                )
            db.execute(
                "UPDATE batches SET expected = coalesce(?, expected) WHERE ended_at IS NULL",
                (expected,),
            )
            return self.find_batch().id

    def end_batch(self, batch_id: int | None = None) -> BatchSpan:
        """End the open batch. One that is named by its id may have ended already."""
        with self.writing():
            has_ended = batch_id is not None and self.find_batch(batch_id).end_s < math.inf
            if not has_ended and not self._end_open_batch(self.clock()):
                raise InputError(
                    f"{self.path}: no batch is open. Start one with `pigsim batch start`."
                )
            return self.find_batch(batch_id)

    def correct_batch(self, batch_id: int, change: int, reason: str) -> None:
        """Add pigs to a batch's total, or take some off. What was counted stays as it is."""
        reason = _checked_text(reason, "a correction's reason")
        if not 0 < abs(change) <= MAX_PIGS:
            raise InputError(f"a correction adds or takes off 1 to {MAX_PIGS:,} pigs.")
        with self.writing() as db:
            now = self.clock()
            db.execute(
                """INSERT INTO corrections (batch, made_at, set_back_s, change, reason)
                VALUES (?, ?, ?, ?, ?)""",
                (self.find_batch(batch_id).id, now.at, now.set_back_s, change, reason),
            )

    def await_crossings(self, until_s: float) -> None:
        """Wait until the counter has settled all that crossed by this steady time, or failed."""
        while (watch := self.watch()) and watch.is_alive and not watch.has_ended:
            if watch.has_settled(until_s):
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
        counts = self.counts(-math.inf, math.inf)
        return LoggedTotals(None, None, None, *counts, uncertain, kinds.get("doubt", 0))

    def counts(self, start_s: float, end_s: float) -> tuple[int, int]:
        """Forward and backward, between two steady times."""
        ((forward, both),) = self._rows(
            """SELECT count(*) FILTER (WHERE direction = 'forward'), count(*) FROM events
            WHERE crossed_at + set_back_s >= ? AND crossed_at + set_back_s < ?""",
            start_s,
            end_s,
        )
        return forward, both - forward

    def find_batch(self, which: int | str | None = None) -> BatchSpan:
        """The batch with this id, the latest with this name, or the latest of all."""
        column = "name" if isinstance(which, str) else "CAST(id AS TEXT)"
        for row in self._rows(
            f"""SELECT {_SPAN} FROM batches WHERE {column} = coalesce(?, {column})
            ORDER BY id DESC LIMIT 1""",
            None if which is None else str(which).strip(),
        ):
            return BatchSpan(*row)
        raise InputError("the log has no batch" + ("." if which is None else f" {which!r}."))

    def batch_at(self, steady_s: float) -> BatchSpan | None:
        latest = self._rows(
            f"""SELECT {_SPAN} FROM batches WHERE started_at + set_back_s <= ?
            ORDER BY id DESC LIMIT 1""",
            steady_s,
        )
        return next((span for span in map(BatchSpan._make, latest) if steady_s < span.end_s), None)

    def batch_spans(self, first_id: int = 0) -> list[BatchSpan]:
        rows = self._rows(f"SELECT {_SPAN} FROM batches WHERE id >= ? ORDER BY id", first_id)
        return list(map(BatchSpan._make, rows))

    def latest_id(self, table: Literal["batches", "corrections"]) -> int:
        return int(self._rows(f"SELECT coalesce(max(id), 0) FROM {table}")[0][0])

    def batch(self, batch_id: int) -> BatchTotals:
        return self.batches(self.find_batch(batch_id).id, batch_id)[0]

    def batches(self, first_id: int = 0, last_id: float = math.inf) -> list[BatchTotals]:
        rows = self._rows(
            f"""SELECT {_SPAN}, started_at, ended_at, expected,
            (SELECT coalesce(sum(change), 0) FROM corrections WHERE batch = batches.id)
            FROM batches WHERE id BETWEEN ? AND ? ORDER BY id""",
            first_id,
            last_id,
        )
        # The time between two runs is a gap, and a counter logs a gap before it notes progress.
        watch, since_s = self.watch(), min((row[2] for row in rows), default=math.inf)
        gaps, doubts = self._spans("gap", since_s), self._spans("doubt", since_s)
        ((first_s,),) = self._rows("SELECT min(started_at + set_back_s) FROM runs")
        batches = []
        for batch_id, name, start_s, end_s, started_at, ended_at, expected, correction in rows:
            was_watched = (
                watch is not None
                and first_s <= start_s
                # A counter that is ending reports the open batch as it leaves it.
                and (end_s <= watch.counted_until_s or (watch.is_ending and not ended_at))
            )
            batches.append(
                BatchTotals(
                    name,
                    started_at,
                    ended_at,
                    *self.counts(start_s, end_s),
                    uncertain=gaps.overlapping(start_s, end_s) > 0 or not was_watched,
                    doubts=doubts.overlapping(start_s, end_s),
                    id=batch_id,
                    expected=expected,
                    correction=correction,
                    settled=end_s < math.inf and (watch is None or watch.has_settled(end_s)),
                )
            )
        return batches

    def corrections(self, first_id: int = 0) -> list[dict[str, Any]]:
        return [
            {"id": number, "batch_id": batch, "made_at": iso_time(at), "change": by, "reason": why}
            for number, batch, at, by, why in self._rows(
                "SELECT id, batch, made_at, change, reason FROM corrections WHERE id >= ?", first_id
            )
        ]

    def events(self, start_s: float = -math.inf, end_s: float = math.inf) -> list[dict[str, Any]]:
        """The crossings between two steady times."""
        spans = sorted(self.batch_spans(), key=lambda span: span.start_s)
        starts_s = [span.start_s for span in spans]

        def span_at(steady_s: float) -> BatchSpan | None:
            begun = bisect_right(starts_s, steady_s)
            return spans[begun - 1] if begun and steady_s < spans[begun - 1].end_s else None

        return [
            {
                "id": number,
                "crossed_at": iso_time(at),
                "direction": direction,
                "track_id": track_id,
                "run": run,
                **batch_keys(span_at(at + set_back_s)),
            }
            for number, at, set_back_s, direction, track_id, run in self._rows(
                """SELECT id, crossed_at, set_back_s, direction, track_id, run FROM events
                WHERE crossed_at + set_back_s >= ? AND crossed_at + set_back_s < ? ORDER BY id""",
                start_s,
                end_s,
            )
        ]

    def gaps_and_doubts(
        self, start_s: float = -math.inf, end_s: float = math.inf
    ) -> list[dict[str, Any]]:
        """Those that overlap two steady times.

        They include the gap of a counter that has failed, which only its next start can store.
        """
        rows = self._rows(
            f"""SELECT kind, start_at, end_at, reason FROM moments
            WHERE {schema.MOMENT_END} >= ? AND min(start_at, end_at) + set_back_s < ?
            ORDER BY start_at + set_back_s""",
            start_s,
            end_s,
        )
        if (watch := self.watch()) and watch.failure and watch.counted_until_s < end_s:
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

    def _spans(self, kind: str, since_s: float) -> _Spans:
        rows = self._rows(
            f"""SELECT start_at + set_back_s, end_at + set_back_s FROM moments
            WHERE kind = ? AND {schema.MOMENT_END} >= ?""",
            kind,
            since_s,
        )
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


def batch_keys(span: BatchSpan | None) -> dict[str, Any]:
    """How an event names its batch."""
    return {"batch": span and span.name, "batch_id": span and span.id}


def _checked_text(text: str, what: str) -> str:
    """Phones type no-break spaces and the joiners of scripts and emoji, so those are let in."""
    text = text.strip()
    is_plain = re.sub("[\u00a0\u200c\u200d\u202f\u3000]", "", text).isprintable()
    if not (0 < len(text) <= MAX_TEXT_LENGTH and is_plain):
        raise InputError(f"{what} must be 1 to {MAX_TEXT_LENGTH} printable characters.")
    return text
