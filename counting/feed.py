"""What the counting loop reads: boxes in order of time, whatever they come from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from typing import Generic, Protocol, TypeVar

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


class Feed(ABC, Generic[SeenByFeed]):
    name: str  # safe to print: it holds no password
    gate: Gate
    duration_s: float | None
    holds_tracks: bool = False
    warnings: tuple[str, ...] = ()  # what makes the whole count uncertain, once `read` has ended

    @abstractmethod
    def read(self, should_stop: StopTest) -> Generator[SeenByFeed | Gap, None, None]:
        """Every frame and gap, until the source ends or `should_stop`."""

    @property
    @abstractmethod
    def damage(self) -> str | None:
        """What is wrong with a file that could not be read whole, once `read` has ended."""

    @property
    @abstractmethod
    def stopped_early(self) -> bool:
        """Whether `read` left a file before its end."""
