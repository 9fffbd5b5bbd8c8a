"""What the counting loop reads: boxes in order of time, whatever they come from."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Generator, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Detections, Tracks

StopTest = Callable[[], bool]


def never() -> bool:
    return False


class Seen(Protocol):
    """One frame or more. A camera's feed adds the picture, for the listeners that draw it."""

    @property
    def boxes(self) -> Detections | Tracks: ...


SeenByFeed = TypeVar("SeenByFeed", bound=Seen, covariant=True)


class FileSpan(NamedTuple):
    """One of a recording's files. A camera, or a lone file, is one span."""

    name: str  # safe to print: it holds no password
    duration_s: float | None
    damage: str | None  # why it could not be read whole; final once it has been read
    start_s: float = -math.inf  # from when the feed's times are this file's
    zero_s: float = 0.0  # the feed's time at the file's own time 0
    first_index: int = 0  # the feed's frame number at the file's own frame 0

    def own_part(self, gap: Gap) -> Gap:
        """A gap of the feed, in this file's times."""
        own = gap.shifted(-self.zero_s)
        return own._replace(start_s=max(own.start_s, 0.0), end_s=max(own.end_s, 0.0))


class Feed(ABC, Generic[SeenByFeed]):
    gate: Gate
    holds_tracks: bool = False
    warnings: tuple[str, ...] = ()  # what makes the whole count uncertain, once `read` has ended

    @abstractmethod
    def read(self, should_stop: StopTest) -> Generator[SeenByFeed | Gap, None, None]:
        """Every frame and gap, until the source ends or `should_stop`."""

    @property
    @abstractmethod
    def files(self) -> Sequence[FileSpan]:
        """Those that it has reached so far."""

    @property
    @abstractmethod
    def stopped_early(self) -> bool:
        """Whether `read` left a file before its end."""

    def file_at(self, time_s: float) -> int:
        """The position in `files` of the one that holds this time."""
        return bisect_right(self.files, time_s, key=lambda file: file.start_s) - 1
