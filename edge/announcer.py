"""Telling a caller of events and running totals as they come."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pigsim.counting.doubt import Doubt
from pigsim.counting.live import LiveCount
from pigsim.counting.tables import Crossings
from pigsim.edge.counting_run import Watcher
from pigsim.edge.herald import Herald
from pigsim.edge.pipeline import Sighting
from pigsim.edge.recorder import Recorder
from pigsim.edge.sources.source import JOIN_WITHIN_S, Gap, Source


class Status(NamedTuple):
    """Where a run stands. The totals include those of the log's earlier runs."""

    time_s: float
    duration_s: float | None
    forward: int
    backward: int


class Announcer(Watcher):
    def __init__(
        self,
        source: Source,
        recorder: Recorder | None,
        on_event: Callable[[dict[str, Any]], None] | None,
        on_status: Callable[[Status], None] | None,
    ) -> None:
        self._source, self._recorder = source, recorder
        self._on_status = on_status
        self._last_gap: Gap | None = None
        if recorder is None:
            self._herald = Herald(source.name, on_event)
        else:
            log, earlier = str(recorder.log.path), recorder.log.totals()
            self._herald = Herald(source.name, on_event, log, earlier.forward, earlier.backward)

    def on_frame(self, sighting: Sighting, live: LiveCount) -> None:
        if self._on_status is not None:
            self._on_status(
                Status(sighting.picture.time_s, self._source.duration_s, **self._herald.totals)
            )

    def on_crossings(self, crossings: Crossings) -> None:
        self._herald.crossings(self._recorder.latest if self._recorder else crossings.as_records())

    def on_doubt(self, doubt: Doubt) -> None:
        self._herald.doubt(doubt)

    def on_gap(self, gap: Gap) -> None:
        """A run of damaged frames is announced once a second, not once a frame."""
        last = self._last_gap
        if last is None or last.reason != gap.reason or gap.end_s > last.end_s + JOIN_WITHIN_S:
            self._last_gap = gap
            self._herald.announce("gap", gap.as_json())
