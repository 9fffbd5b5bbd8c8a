"""What a tracker and a counter are to the rest of pigsim.

Both advance by any number of frames, and any split of the input gives the same result.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from pigsim.counting.doubt import Doubt
from pigsim.counting.gate import Gate, Point
from pigsim.counting.tables import NO_CROSSINGS, Crossings, Detections, Tracks


class Tracker(ABC):
    """Gives detections identities."""

    needs_appearance: bool = False

    @abstractmethod
    def advance(self, detections: Detections) -> Tracks:
        """Track the next frames. The result lists the same frames."""


class Counter(ABC):
    """Turns tracks into crossings."""

    # How long after a pig's passage an event's `time_s` may lie, beyond the second that all get.
    delay_s: float = 0.0
    # The edges of any fixed zones, in pixels forward of the line, for previews and replays.
    zone_edges_px: tuple[float, ...] = ()
    # By name, the corners of any zones that a user's counter declares, for replays.
    zones_px: Mapping[str, tuple[Point, ...]] = MappingProxyType({})

    @abstractmethod
    def advance(self, tracks: Tracks) -> Crossings:
        """Take the next frames, and return the crossings that they settled."""

    def finish(self) -> Crossings:
        """End the input, and return the crossings that were still pending."""
        return NO_CROSSINGS

    def take_doubts(self) -> list[Doubt]:
        """The doubts that have come up since the last call."""
        return []

    def count(self, tracks: Tracks) -> Crossings:
        """All the crossings of a whole clip."""
        return Crossings.joined([self.advance(tracks), self.finish()])


TrackerFactory = Callable[[Gate], Tracker]
CounterFactory = Callable[[Gate], Counter]


class StagePair(NamedTuple):
    """A tracker and a counter, ready to be made for any gate."""

    tracker_name: str
    make_tracker: TrackerFactory
    counter_name: str
    make_counter: CounterFactory
    is_built_in: bool
    is_tracker_chosen: bool  # by the user, and not for the counter
    files: tuple[Path, ...]  # users' own code, which no output may replace
