"""The one loop that counts boxes, files and cameras.

feed --> tracker --> counter --> crossings and doubts --+--> listeners
  |                                                     |
  +--> gaps <-- witnesses, which hear it all            +--> Count
"""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Generic, TypeVar

from pigsim.counting.doubt import Doubt
from pigsim.counting.feed import Feed, Seen, StopTest
from pigsim.counting.gap import Gap, merged
from pigsim.counting.live import LiveCount
from pigsim.counting.result import Count
from pigsim.counting.tables import Crossings

# A camera runs for months. Its result keeps the latest doubts and gaps, and its log keeps all.
_MOST_KEPT = 10_000
_PARTS_BEFORE_JOINING = 64

Heard = TypeVar("Heard", bound=Seen, contravariant=True)


class Listener(Generic[Heard]):
    """Hears of a count as it goes. Frames come first, then whatever they settled."""

    def on_frames(self, seen: Heard, live: LiveCount, /) -> None:
        """`live.tracks` are the tracks of these frames."""

    def on_crossings(self, crossings: Crossings) -> None: ...

    def on_doubt(self, doubt: Doubt) -> None: ...

    def on_gap(self, gap: Gap) -> None: ...

    def on_warning(self, warning: str) -> None: ...

    def on_end(self) -> None: ...


class Witness(Listener[Heard]):
    """A listener that checks the count against its evidence. What it reports is uncertain."""

    def take_gaps(self, *, is_over: bool) -> list[Gap]:
        """Those that it has found since the last call."""
        return []

    def warnings(self) -> list[str]:
        """Causes that concern the whole count, as sentences. It is asked once, at the end."""
        return []


class CountingLoop(Generic[Heard]):
    def __init__(
        self,
        feed: Feed[Heard],
        live: LiveCount,
        listeners: Iterable[Listener[Heard]],
    ) -> None:
        self._feed, self._live = feed, live
        self._listeners = list(listeners)
        self._settled: list[Crossings] = []
        self._doubts: deque[Doubt] = deque(maxlen=_MOST_KEPT)
        self._gaps: list[Gap] = []

    def run(self, should_stop: StopTest) -> Count:
        """Count until the feed ends or `should_stop`. Either way, what is pending is settled."""
        feed, live = self._feed, self._live
        witnesses = [each for each in self._listeners if isinstance(each, Witness)]
        until_s = 0.0
        with closing(feed.read(should_stop)) as items:
            for item in items:
                if isinstance(item, Gap):
                    self._report_gaps([item])
                    if item.is_open:
                        self._settle(live.wait_until(item.end_s))
                else:
                    crossings = live.advance(item.boxes)
                    until_s = float(item.boxes.frames.time_s[-1])
                    for listener in self._listeners:
                        listener.on_frames(item, live)
                    self._settle(crossings)
                    for witness in witnesses:
                        self._report_gaps(witness.take_gaps(is_over=False))
        self._settle(live.finish())
        for witness in witnesses:
            self._report_gaps(witness.take_gaps(is_over=True))
        found = (warning for witness in witnesses for warning in witness.warnings())
        warnings = tuple(dict.fromkeys((*feed.warnings, *found)))
        for listener in self._listeners:
            for warning in warnings:
                listener.on_warning(warning)
            listener.on_end()
        return Count(
            feed.name,
            feed.gate,
            live.stages.counter_name,
            None if feed.holds_tracks else live.stages.tracker_name,
            live.frames,
            Crossings.joined(self._settled),
            tuple(self._doubts),
            tuple(merged(self._gaps)),
            warnings,
            feed.damage,
            feed.stopped_early,
            round(until_s, 3),
        )

    def _settle(self, crossings: Crossings) -> None:
        if len(crossings):
            self._settled.append(crossings)
            if len(self._settled) > _PARTS_BEFORE_JOINING:
                self._settled = [Crossings.joined(self._settled)]
            for listener in self._listeners:
                listener.on_crossings(crossings)
        for doubt in self._live.counter.take_doubts():
            self._doubts.append(doubt)
            for listener in self._listeners:
                listener.on_doubt(doubt)

    def _report_gaps(self, gaps: Sequence[Gap]) -> None:
        for gap in gaps:
            self._gaps[-8:] = merged([*self._gaps[-8:], gap])
            del self._gaps[:-_MOST_KEPT]
            for listener in self._listeners:
                listener.on_gap(gap)
