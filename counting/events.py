"""The events of a count as plain values, as `--jsonl` writes them."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from pigsim.counting.doubt import Doubt
from pigsim.counting.feed import Feed, FileSpan, Seen
from pigsim.counting.gap import JOIN_WITHIN_S, Gap
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Listener
from pigsim.counting.tables import Crossings

EventRecord = dict[str, Any]

_TIMES = ("time_s", "settled_s", "start_s", "end_s")
_NO_LOG: EventRecord = {"log": None, "forward": 0, "backward": 0}


class Status(NamedTuple):
    """Where a count stands. The totals include those of the log's earlier runs."""

    time_s: float
    duration_s: float | None
    forward: int
    backward: int


class CrossingLog(Protocol):
    """A listener that stores crossings before they are announced."""

    latest: list[EventRecord]  # the last crossings, with what it adds to them

    def opening(self) -> EventRecord:
        """Its path as `log`, and the `forward` and `backward` that it holds already."""


class EventStream(Listener[Seen]):
    """Keeps the running totals, and announces the start at once."""

    def __init__(
        self,
        feed: Feed[Seen],
        on_event: Callable[[EventRecord], None] | None,
        on_status: Callable[[Status], None] | None,
        log: CrossingLog | None = None,
    ) -> None:
        self._feed, self._log = feed, log
        self._on_event, self._on_status = on_event, on_status
        self._last_gap: Gap | None = None
        opening = log.opening() if log else _NO_LOG
        self._totals = {direction: opening[direction] for direction in ("forward", "backward")}
        self._announce("start", opening, 0.0)

    def on_frames(self, seen: Seen, live: LiveCount) -> None:
        if self._on_status is not None:
            time_s = float(seen.boxes.frames.time_s[-1])
            file = self._file_at(time_s)
            self._on_status(Status(time_s - file.zero_s, file.duration_s, **self._totals))

    def on_crossings(self, crossings: Crossings) -> None:
        for event in self._log.latest if self._log else crossings.as_records():
            self._totals[event["direction"]] += 1
            net = self._totals["forward"] - self._totals["backward"]
            self._announce("crossing", {**event, **self._totals, "net": net}, event["time_s"])

    def on_doubt(self, doubt: Doubt) -> None:
        self._announce("review", doubt.as_json(), doubt.start_s)

    def on_gap(self, gap: Gap) -> None:
        """An open gap is announced when it opens and closes, and any other once a second."""
        last = self._last_gap
        if last is None or (last.reason, last.is_open) != (gap.reason, gap.is_open):
            is_news = True
        elif gap.is_open:
            is_news = gap.start_s != last.start_s
        else:
            is_news = gap.end_s > last.end_s + JOIN_WITHIN_S
        if is_news:
            self._last_gap = gap
            self._announce("gap", gap.as_json(), gap.start_s)

    def _announce(self, kind: str, details: EventRecord, time_s: float) -> None:
        """An event is named and timed by the file in which it began."""
        if self._on_event is not None:
            file = self._file_at(time_s)
            known = (key for key in _TIMES if details.get(key) is not None)
            times = {key: round(details[key] - file.zero_s, 6) for key in known}
            self._on_event({"type": kind, "source": file.name, **details, **times})

    def _file_at(self, time_s: float) -> FileSpan:
        return self._feed.files[self._feed.file_at(time_s)]
