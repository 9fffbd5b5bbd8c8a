"""Recording a live run in its log as it happens."""

import hashlib
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pigsim.counting.doubt import Doubt
from pigsim.counting.errors import InputError
from pigsim.counting.gap import JOIN_WITHIN_S, Gap
from pigsim.counting.gate import Gate
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Listener
from pigsim.counting.tables import Crossings
from pigsim.edge.event_log import HEARTBEAT_S, SETTLE_S, EventLog, iso_time
from pigsim.edge.pipeline import Sighting


class Recorder(Listener[Sighting]):
    """Put it first among the listeners, so that nothing is announced before it is on the disk."""

    def __init__(self, log: EventLog, source_name: str, gate: Gate) -> None:
        self.log = log
        self.latest: list[dict[str, Any]] = []  # the last crossings, with their ids in the log
        self._zero_at = self._seen_at = self._saved_at = now = time.time()
        with log.writing() as db:
            # A counter that was killed took its unsettled crossings with it.
            (stopped_at,) = db.execute(
                "SELECT max(seen_until_at - ? * (NOT ended)) FROM runs", (SETTLE_S,)
            ).fetchone()
            self._run = db.execute(
                "INSERT INTO runs (source, line, started_at, seen_until_at) VALUES (?, ?, ?, ?)",
                (source_name, ",".join(f"{value:g}" for value in gate.line_px), now, now),
            ).lastrowid
            if stopped_at is not None:
                self._add_moment(db, "gap", stopped_at, now, "the counter was not running")

    def opening(self) -> dict[str, Any]:
        earlier = self.log.totals()
        return {"log": str(self.log.path), "forward": earlier.forward, "backward": earlier.backward}

    def on_frames(self, sighting: Sighting, live: LiveCount) -> None:
        # A camera's clock drifts, so it is tied to ours again at each frame.
        self._seen_at = time.time()
        self._zero_at = self._seen_at - sighting.picture.time_s
        if abs(self._seen_at - self._saved_at) >= HEARTBEAT_S:
            self.save_progress(ended=False)

    def on_crossings(self, crossings: Crossings) -> None:
        self.latest = crossings.as_records()
        with self.log.writing() as db:
            for event in self.latest:
                crossed_at = self._zero_at + event["time_s"]
                event["id"] = db.execute(
                    """INSERT INTO events (run, crossed_at, time_s, settled_s, direction, track_id)
                    VALUES (:run, :crossed_at, :time_s, :settled_s, :direction, :track_id)""",
                    {**event, "run": self._run, "crossed_at": crossed_at},
                ).lastrowid
                event["crossed_at"] = iso_time(crossed_at)

    def on_doubt(self, doubt: Doubt) -> None:
        with self.log.writing() as db:
            self._add_moment(db, "doubt", *self._span_at(doubt), doubt.reason)

    def on_gap(self, gap: Gap) -> None:
        start_at, end_at = self._span_at(gap)
        with self.log.writing() as db:
            lengthened = db.execute(
                """UPDATE moments SET end_at = max(end_at, ?) WHERE kind = 'gap' AND reason = ?
                AND end_at >= ? AND id > (SELECT max(id) - 8 FROM moments)""",
                (end_at, gap.reason, start_at - JOIN_WITHIN_S),
            )
            if not lengthened.rowcount:
                self._add_moment(db, "gap", start_at, end_at, gap.reason)

    def on_end(self) -> None:
        self.save_progress(ended=False)

    def save_progress(self, *, ended: bool) -> None:
        self._saved_at = self._seen_at
        with self.log.writing() as db:
            db.execute(
                "UPDATE runs SET seen_until_at = ?, ended = ? WHERE id = ?",
                (self._seen_at, ended, self._run),
            )

    def _span_at(self, moment: Gap | Doubt) -> tuple[float, float]:
        return self._zero_at + moment.start_s, self._zero_at + moment.end_s

    def _add_moment(
        self, db: sqlite3.Connection, kind: str, start_at: float, end_at: float, reason: str
    ) -> None:
        db.execute(
            "INSERT INTO moments (run, kind, start_at, end_at, reason) VALUES (?, ?, ?, ?, ?)",
            (self._run, kind, start_at, end_at, reason),
        )


@contextmanager
def recording(log: EventLog, source_name: str, gate: Gate) -> Iterator[Recorder]:
    """Record one run. A second counter on the same log is refused, since it would double it."""
    # SQLite's lock works on every system, and goes with the process however that ends.
    with closing(sqlite3.connect(f"{log.path.resolve()}.lock", timeout=1)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise InputError(
                f"{log.path} is in use by another counter. Give each camera its own --log."
            ) from None
        recorder = Recorder(log, source_name, gate)
        yield recorder
        recorder.save_progress(ended=True)


def default_log_path(source_name: str) -> Path:
    """A file in the current folder, named for the camera so that no two share their totals."""
    words = re.findall(r"[A-Za-z0-9.]+", source_name.partition("://")[2] or source_name)
    fingerprint = hashlib.sha256(source_name.encode()).hexdigest()[:6]
    return Path(f"pigsim-{'-'.join(words)[:40]}-{fingerprint}.sqlite")
