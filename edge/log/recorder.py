"""Recording a live run in its log as it happens."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from pigsim.counting.doubt import Doubt
from pigsim.counting.gap import JOIN_WITHIN_S, Gap
from pigsim.counting.gate import Gate
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Listener
from pigsim.counting.tables import Crossings
from pigsim.edge.log.clock import Clock, iso_time
from pigsim.edge.log.event_log import EventLog, batch_keys
from pigsim.edge.log.names import camera_mark
from pigsim.edge.pipeline import Sighting
from pigsim.edge.sources.live_stream import LiveStream

_NOT_RUNNING = "the counter was not running"
_NOTE_EVERY_S, _SAVE_EVERY_S = 0.25, 10.0  # progress, for other processes and for the next run
_COUNTING_DELAY_S = 2.0  # between a frame's arrival and its count, on a device that keeps up


class Recorder(Listener[Sighting]):
    """One run, which holds the log until it is closed. Its times are steady.

    Put it first among the listeners, so that nothing is announced before it is on the disk.
    """

    def __init__(self, log: EventLog, source: LiveStream, gate: Gate) -> None:
        self.log, self._arrivals = log, source.arrivals
        self.latest: list[dict[str, Any]] = []  # the last crossings, with their ids in the log
        run = {
            "source": source.name,
            "camera": camera_mark(source.address),
            "line": ",".join(f"{value:g}" for value in gate.line_px),
            "overdue_after_s": source.longest_delay_s + _COUNTING_DELAY_S,
        }
        with ExitStack() as unless_failed:
            with log.writing() as db:
                earlier, now = log.watch(), log.clock()
                self._zero_s, self._set_back_s = now.steady_s - time.monotonic(), now.set_back_s
                self._started_s = self.seen_s = self._noted_s = self._saved_s = now.steady_s
                unless_failed.enter_context(closing(log.lock.take()))
                log.lock.note_progress(now.steady_s)
                self.run = db.execute(
                    """INSERT INTO runs (source, camera, line, overdue_after_s, started_at,
                    seen_until_at, set_back_s, monotonic_zero_s) VALUES (:source, :camera, :line,
                    :overdue_after_s, :at, :at, :set_back_s, :zero_s)""",
                    {**run, "at": now.at, "set_back_s": now.set_back_s, "zero_s": self._zero_s},
                ).lastrowid
                if earlier:
                    stopped_s = min(earlier.counted_until_s, earlier.seen_until_s)
                    self._add_span(db, "gap", stopped_s, now.steady_s, _NOT_RUNNING)
            self.close = unless_failed.pop_all().close

    def opening(self) -> dict[str, Any]:
        earlier = self.log.totals()
        return {"log": str(self.log.path), "forward": earlier.forward, "backward": earlier.backward}

    def on_frames(self, sighting: Sighting, live: LiveCount) -> None:
        self._reach(sighting.picture.time_s)

    def on_crossings(self, crossings: Crossings) -> None:
        self.latest = crossings.as_records()
        with self._writing() as db:
            for event in self.latest:
                at = self.steady_s(event["time_s"]) - self._set_back_s
                event["id"] = db.execute(
                    """INSERT INTO events
                    (run, crossed_at, set_back_s, time_s, settled_s, direction, track_id) VALUES
                    (:run, :at, :set_back_s, :time_s, :settled_s, :direction, :track_id)""",
                    {**event, "run": self.run, "at": at, "set_back_s": self._set_back_s},
                ).lastrowid
                event["crossed_at"] = iso_time(at)
                event |= batch_keys(self.log.batch_at(at + self._set_back_s))

    def on_doubt(self, doubt: Doubt) -> None:
        with self._writing() as db:
            span_s = self.steady_s(doubt.start_s), self.steady_s(doubt.end_s)
            self._add_span(db, "doubt", span_s[0], span_s[1], doubt.reason)

    def on_gap(self, gap: Gap) -> None:
        start_s, end_s = self.steady_s(gap.start_s), self.steady_s(gap.end_s)
        with self._writing() as db:
            lengthened = db.execute(
                """UPDATE moments SET end_at = max(end_at, ? - set_back_s) WHERE id = (
                SELECT max(id) FROM moments WHERE id > (SELECT max(id) - 8 FROM moments)
                AND run = ? AND kind = 'gap' AND reason = ?
                AND start_at + set_back_s <= ? AND end_at + set_back_s >= ?)""",
                (end_s, self.run, gap.reason, start_s + JOIN_WITHIN_S, start_s - JOIN_WITHIN_S),
            )
            if not lengthened.rowcount:
                self._add_span(db, "gap", start_s, end_s, gap.reason)
        if gap.is_open:
            self._reach(gap.end_s)

    def on_warning(self, warning: str) -> None:
        """It concerns the whole run, and so every batch in it."""
        with self._writing() as db:
            self._add_span(db, "gap", self._started_s, self.seen_s, warning)

    def on_end(self) -> None:
        with self._writing() as db:
            db.execute("UPDATE runs SET ended = 1 WHERE id = ?", (self.run,))

    def steady_s(self, time_s: float) -> float:
        return self._zero_s + self._arrivals.monotonic_s(time_s)

    def clock_time(self, steady_s: float) -> float:
        return steady_s - self._set_back_s

    def save_progress(self) -> None:
        with self._writing():
            pass

    def _reach(self, time_s: float) -> None:
        """All up to this time of the source has been seen, or logged as a gap."""
        self.seen_s = max(self.seen_s, self.steady_s(time_s))
        if self.seen_s - self._noted_s >= _NOTE_EVERY_S:
            self._noted_s = self.seen_s
            with self.log.explained():
                self.log.lock.note_progress(self.seen_s)
        if self.seen_s - self._saved_s >= _SAVE_EVERY_S:
            self.save_progress()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """Every write also saves the run's progress."""
        now = Clock.of(self._zero_s + time.monotonic(), self._set_back_s)
        self._set_back_s, self._saved_s = now.set_back_s, self.seen_s
        with self.log.writing() as db:
            db.execute(
                "UPDATE runs SET started_at = ?, seen_until_at = ?, set_back_s = ? WHERE id = ?",
                (*self._at(self._started_s, self.seen_s), self._set_back_s, self.run),
            )
            yield db

    def _at(self, start_s: float, end_s: float) -> tuple[float, float]:
        return start_s - self._set_back_s, end_s - self._set_back_s

    def _add_span(
        self, db: sqlite3.Connection, kind: str, start_s: float, end_s: float, reason: str
    ) -> None:
        db.execute(
            """INSERT INTO moments (run, kind, start_at, end_at, set_back_s, reason)
            VALUES (?, ?, ?, ?, ?, ?)""",
            (self.run, kind, *self._at(start_s, end_s), self._set_back_s, reason),
        )
