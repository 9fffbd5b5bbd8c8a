"""The one loop that counts boxes, files and cameras.

feed --> tracker --> counter --> crossings and doubts --+--> listeners
  |                                                     |
  +--> gaps <-- witnesses, which hear it all            +--> Count
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Generic, TypeVar

import numpy as np

from pigsim.counting.doubt import Doubt
from pigsim.counting.feed import Feed, Seen, StopTest
from pigsim.counting.gap import Gap, merged
from pigsim.counting.gate import Line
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

    def on_finding(self, gap: Gap) -> None:
        """A gap that a witness found, which another line or tracker might not have."""
        self.on_gap(gap)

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

    def line_across_flow(self) -> Line | None:
        """The line to give instead, if the pigs moved along this one."""
        return None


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
        self._outage: Gap | None = None  # the latest open gap
        self._frames = defaultdict[int, int](int)  # by file
        self._until_s: dict[int, float] = {}

    def run(self, should_stop: StopTest) -> list[Count]:
        """Count until the feed ends or `should_stop`. Gives a count for each of its files."""
        feed, live = self._feed, self._live
        witnesses = [each for each in self._listeners if isinstance(each, Witness)]
        with closing(feed.read(should_stop)) as items:
            for item in items:
                if isinstance(item, Gap):
                    self._keep(item)
                    for listener in self._listeners:
                        listener.on_gap(item)
                    if item.is_open:
                        self._outage = item
                        self._settle(live.wait_until(item.end_s))
                else:
                    crossings = live.advance(item.boxes)
                    until_s = float(item.boxes.frames.time_s[-1])
                    file = feed.file_at(until_s)
                    self._frames[file] += len(item.boxes.frames)
                    self._until_s[file] = until_s
                    for listener in self._listeners:
                        listener.on_frames(item, live)
                    self._settle(crossings)
                    for witness in witnesses:
                        self._report_findings(witness.take_gaps(is_over=False))
        self._settle(live.finish())
        for witness in witnesses:
            self._report_findings(witness.take_gaps(is_over=True))
        found = (warning for witness in witnesses for warning in witness.warnings())
        warnings = tuple(dict.fromkeys((*feed.warnings, *found)))
        for listener in self._listeners:
            for warning in warnings:
                listener.on_warning(warning)
            listener.on_end()
        lines = filter(None, (witness.line_across_flow() for witness in witnesses))
        return self._counts(warnings, next(lines, None))

    def _counts(self, warnings: tuple[str, ...], line: Line | None) -> list[Count]:
        """Events and doubts go to the file in which they began, and gaps to all that they span."""
        feed, stages, files = self._feed, self._live.stages, self._feed.files
        events = Crossings.joined(self._settled)
        file_of_event = np.array([feed.file_at(time_s) for time_s in events.time_s.tolist()])
        doubts, gaps = defaultdict(list), defaultdict(list)
        for doubt in self._doubts:
            doubts[feed.file_at(doubt.start_s)].append(doubt)
        for gap in merged(self._gaps):
            for number in range(feed.file_at(gap.start_s), feed.file_at(gap.end_s) + 1):
                gaps[number].append(gap)
        return [
            Count(
                source=file.name,
                follows=files[number - 1].name if number else None,
                gate=feed.gate,
                counter=stages.counter_name,
                tracker=None if feed.holds_tracks else stages.tracker_name,
                frames=self._frames[number],
                events=events.keeping(file_of_event == number).shifted(-file.zero_s),
                doubts=tuple(doubt.shifted(-file.zero_s) for doubt in doubts[number]),
                gaps=tuple(file.own_part(gap) for gap in gaps[number]),
                warnings=warnings,
                damage=file.damage,
                stopped_early=feed.stopped_early and file is files[-1],
                counted_until_s=round(self._until_s.get(number, file.zero_s) - file.zero_s, 3),
                line_across_flow=line,
            )
            for number, file in enumerate(files)
        ]

    def _settle(self, crossings: Crossings) -> None:
        if len(crossings):
            self._settled.append(crossings)
            if len(self._settled) > _PARTS_BEFORE_JOINING:
                self._settled = [Crossings.joined(self._settled)]
            for listener in self._listeners:
                listener.on_crossings(crossings)
        for doubt in self._live.counter.take_doubts():
            # Each reminder of an outage would raise a doubt, which says less than its gap does.
            outage = self._outage
            if outage and doubt.start_s < outage.end_s and doubt.end_s > outage.start_s:
                continue
            self._doubts.append(doubt)
            for listener in self._listeners:
                listener.on_doubt(doubt)

    def _report_findings(self, gaps: Sequence[Gap]) -> None:
        for gap in gaps:
            self._keep(gap)
            for listener in self._listeners:
                listener.on_finding(gap)

    def _keep(self, gap: Gap) -> None:
        self._gaps[-8:] = merged([*self._gaps[-8:], gap])
        del self._gaps[:-_MOST_KEPT]
