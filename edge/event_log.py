"""The SQLite log of one camera: crossings, gaps, moments to review, and named batches.

Times named `_at` are seconds since 1970, UTC. A batch is a span of them, so another process can
start and end one while the counter runs.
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

FORMAT_VERSION = 1
HEARTBEAT_S = 10.0  # how often a running counter records that it still sees frames
SETTLE_S = 10.0  # how long a counter may take to settle a crossing
MAX_NAME_LENGTH = 200

_APPLICATION_ID = 0x50494753  # "PIGS"
_BUSY_TIMEOUT_S = 30.0
_TABLES = (
    """runs (id INTEGER PRIMARY KEY, source TEXT NOT NULL, line TEXT NOT NULL,
        started_at REAL NOT NULL, seen_until_at REAL NOT NULL, ended INTEGER NOT NULL DEFAULT 0)""",
    """events (id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs,
        crossed_at REAL NOT NULL, time_s REAL NOT NULL, settled_s REAL NOT NULL,
        direction TEXT NOT NULL, track_id INTEGER NOT NULL)""",
    """moments (id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs, kind TEXT NOT NULL,
        start_at REAL NOT NULL, end_at REAL NOT NULL, reason TEXT NOT NULL)""",
    """batches (id INTEGER PRIMARY KEY, name TEXT NOT NULL,
        started_at REAL NOT NULL, ended_at REAL)""",
)
_IS_TIME = "BETWEEN -1e9 AND 1e11"
_SOUND_ROWS = {
    "runs": f"started_at {_IS_TIME} AND seen_until_at {_IS_TIME} AND ended IN (0, 1)",
    "events": f"""crossed_at {_IS_TIME} AND direction IN ('forward', 'backward')
        AND typeof(track_id) = 'integer' AND typeof(run) = 'integer'""",
    "moments": f"""start_at {_IS_TIME} AND end_at {_IS_TIME} AND kind IN ('gap', 'doubt')
        AND typeof(reason) = 'text'""",
    "batches": f"""started_at {_IS_TIME} AND coalesce(ended_at, 0) {_IS_TIME}
        AND typeof(name) = 'text'""",
}


class Totals(NamedTuple):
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


class EventLog:
    """Each write is one transaction, on the disk before it returns."""

    def __init__(self, path: AnyPath, *, create: bool = False) -> None:
        self.path = Path(path)
        if not create and not self.path.is_file():
            raise InputError(f"{path}: no such log. `pigsim count` makes it for a live source.")
        with self._explained():
            if create:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            # The default journal, unlike WAL, needs no free space to be read.
            self._db = sqlite3.connect(
                self.path.absolute(), timeout=_BUSY_TIMEOUT_S, isolation_level=None
            )
        try:
            self._prepare(create)
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._explained():
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield self._db

    def start_batch(self, name: str) -> None:
        """Start a batch now, ending the one that is open. If that has this name, it goes on."""
        name = name.strip()
        if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
            raise InputError(f"a batch's name must be 1 to {MAX_NAME_LENGTH} printable characters.")
        with self.writing() as db:
            if db.execute("SELECT name FROM batches WHERE ended_at IS NULL").fetchone() != (name,):
                now = time.time()
                db.execute("UPDATE batches SET ended_at = ? WHERE ended_at IS NULL", (now,))
                db.execute("INSERT INTO batches (name, started_at) VALUES (?, ?)", (name, now))

    def end_batch(self) -> None:
        with self.writing() as db:
            ended = db.execute(
                "UPDATE batches SET ended_at = ? WHERE ended_at IS NULL", (time.time(),)
            )
        if not ended.rowcount:
            raise InputError(f"{self.path}: no batch is open. Start one with `pigsim batch start`.")

    def is_counting(self) -> bool:
        """Whether a counter has seen frames lately, and has not ended."""
        first_at, last_at = self._watched_span()
        return first_at <= time.time() <= last_at

    def totals(self) -> Totals:
        """Everything in the log, over all restarts."""
        kinds = dict(self._rows("SELECT kind, count(*) FROM moments GROUP BY kind"))
        counts = self._counts(0.0, math.inf)
        return Totals(None, None, None, *counts, "gap" in kinds, kinds.get("doubt", 0))

    def batches(self) -> list[Totals]:
        rows = self._rows("SELECT name, started_at, ended_at FROM batches ORDER BY id")
        gaps, doubts, watched = self._spans("gap"), self._spans("doubt"), self._watched_span()
        batches = []
        for name, started_at, ended_at in rows:
            span = started_at, ended_at or math.inf
            was_watched = watched[0] <= started_at and (ended_at or time.time()) <= watched[1]
            uncertain = gaps.overlapping(*span) > 0 or not was_watched
            counts = self._counts(*span)
            batches.append(
                Totals(name, started_at, ended_at, *counts, uncertain, doubts.overlapping(*span))
            )
        return batches

    def events(self) -> list[dict[str, Any]]:
        batches = self._rows(
            "SELECT started_at, ended_at, name FROM batches ORDER BY started_at, id"
        )
        starts = [started_at for started_at, _, _ in batches]

        def batch_at(at: float) -> str | None:
            begun = bisect_right(starts, at)
            _, ended_at, name = batches[begun - 1] if begun else (None, None, None)
            return name if at < (ended_at or math.inf) else None

        return [
            {
                "id": number,
                "crossed_at": iso_time(at),
                "direction": direction,
                "track_id": track_id,
                "run": run,
                "batch": batch_at(at),
            }
            for number, at, direction, track_id, run in self._rows(
                "SELECT id, crossed_at, direction, track_id, run FROM events ORDER BY id"
            )
        ]

    def moments(self) -> list[dict[str, Any]]:
        """The gaps and the doubts."""
        rows = self._rows("SELECT kind, start_at, end_at, reason FROM moments ORDER BY start_at")
        return [
            {"kind": kind, "start_at": iso_time(start), "end_at": iso_time(end), "reason": reason}
            for kind, start, end, reason in rows
        ]

    def _counts(self, start_at: float, end_at: float) -> tuple[int, int]:
        """Forward and backward."""
        ((forward, both),) = self._rows(
            """SELECT count(*) FILTER (WHERE direction = 'forward'), count(*) FROM events
            WHERE crossed_at >= ? AND crossed_at < ?""",
            start_at,
            end_at,
        )
        return forward, both - forward

    def _spans(self, kind: str) -> "_Spans":
        rows = self._rows("SELECT start_at, end_at FROM moments WHERE kind = ?", kind)
        # A clock that was set back makes a moment end before it starts.
        return _Spans(sorted(map(min, rows)), sorted(map(max, rows)))

    def _watched_span(self) -> tuple[float, float]:
        """From the first run to the last. The time between two of them is a gap."""
        ((first_at, last_at),) = self._rows(
            "SELECT min(started_at), max(seen_until_at + ? * (NOT ended)) FROM runs",
            1.5 * HEARTBEAT_S,
        )
        return (math.inf, -math.inf) if first_at is None else (first_at, last_at)

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def _prepare(self, create: bool) -> None:
        self._rows("PRAGMA synchronous = FULL")
        if create:
            with self.writing() as db:
                if not db.execute("SELECT name FROM sqlite_master").fetchall():
                    for table in _TABLES:
                        db.execute(f"CREATE TABLE {table}")
                    db.execute("CREATE INDEX events_by_time ON events (crossed_at, direction)")
                    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        if self._rows("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise InputError(f"{self.path} is not a pigsim log. Name another file.")
        refuse_newer(self.path, self._rows("PRAGMA user_version")[0][0], FORMAT_VERSION)
        self._refuse_damage()

    def _refuse_damage(self) -> None:
        """SQLite reads many damaged files without complaint, and gives wrong totals."""
        is_sound = self._rows("PRAGMA integrity_check(1)") == [("ok",)] and not any(
            self._rows(f"SELECT 1 FROM {table} WHERE ({rule}) IS NOT TRUE LIMIT 1")
            for table, rule in _SOUND_ROWS.items()
        )
        if not is_sound:
            raise InputError(
                f"{self.path}: the log is damaged, so its totals cannot be trusted. "
                "Keep a copy, and count into a new log."
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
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
