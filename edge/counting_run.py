"""Counting a source from start to end, and telling watchers about it as it goes."""

from collections import deque
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from pigsim.counting.doubt import Doubt
from pigsim.counting.live import LiveCount
from pigsim.counting.tables import Crossings
from pigsim.edge.pipeline import Pipeline, Sighting
from pigsim.edge.sources.source import Gap, StopTest, merged

# A camera runs for months. Its result keeps the latest of these, and its log keeps them all.
_MOST_MOMENTS = 10_000
_PARTS_BEFORE_JOINING = 64


class Watcher:
    """Hears of a run as it goes. A frame comes first, then whatever that frame settled."""

    def on_frame(self, sighting: Sighting, live: LiveCount) -> None: ...

    def on_crossings(self, crossings: Crossings) -> None: ...

    def on_doubt(self, doubt: Doubt) -> None: ...

    def on_gap(self, gap: Gap) -> None: ...


@dataclass(frozen=True)
class Counted:
    crossings: Crossings
    doubts: list[Doubt]
    gaps: list[Gap]
    frames: int
    rested_frames: int
    counted_until_s: float


def count_source(
    pipeline: Pipeline, live: LiveCount, watchers: Sequence[Watcher], should_stop: StopTest
) -> Counted:
    """Count until the source ends or `should_stop`. Either way, what is pending is settled."""
    parts: list[Crossings] = []
    doubts: deque[Doubt] = deque(maxlen=_MOST_MOMENTS)
    gaps: list[Gap] = []
    rested_frames, until_s = 0, 0.0

    def settle(crossings: Crossings) -> None:
        if len(crossings):
            parts.append(crossings)
            if len(parts) > _PARTS_BEFORE_JOINING:
                parts[:] = [Crossings.joined(parts)]
            for watcher in watchers:
                watcher.on_crossings(crossings)
        for doubt in live.counter.take_doubts():
            doubts.append(doubt)
            for watcher in watchers:
                watcher.on_doubt(doubt)

    with closing(pipeline.run(should_stop)) as items:
        for item in items:
            if isinstance(item, Gap):
                gaps[-8:] = merged([*gaps[-8:], item])
                del gaps[:-_MOST_MOMENTS]
                for watcher in watchers:
                    watcher.on_gap(item)
                continue
            until_s = item.picture.time_s
            rested_frames += item.rested
            crossings = live.update(*item.boxes, until_s, item.appearance)
            for watcher in watchers:
                watcher.on_frame(item, live)
            settle(crossings)
    settle(live.finish())
    return Counted(
        Crossings.joined(parts), list(doubts), merged(gaps), live.frames, rested_frames, until_s
    )
