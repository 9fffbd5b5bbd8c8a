"""What a source of pictures is to the pipeline."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from pathlib import Path

from pigsim.counting.feed import FileSpan, StopTest
from pigsim.counting.gap import Gap
from pigsim.edge.picture import Picture, Size

DEFAULT_FPS = 30.0

# Timestamps jitter, so a frame that comes a little early is still taken.
_EARLIEST_SHARE = 0.82


class Source(ABC):
    """An opened source. Its first picture has been read, so its size and rate are known."""

    name: str  # safe to print: it holds no password
    paths: Sequence[Path] = ()  # the files that it reads
    first: Picture
    fps: float
    decoder: str = "software"
    duration_s: float | None = None
    aspect: float | None = None  # the picture's true width over its height, if the user gave it
    is_live: bool = False
    # Single photos may be unrelated and of any size, so each is looked at afresh and closely.
    is_photos: bool = False
    # What is wrong with a file that could not be read whole. It is final once `read` has ended.
    damage: str | None = None
    was_read_to_end: bool = False

    @property
    def size_px(self) -> Size:
        return self.first.size_px

    @property
    def files(self) -> list[FileSpan]:
        return [FileSpan(self.name, self.duration_s, self.damage)]

    def shown_size_px(self, picture: Picture) -> Size:
        """The size that gives the pigs their true shape, which is how the detector sees them."""
        if self.aspect is None:
            return picture.shown_size_px
        height = picture.size_px[1]
        return max(1, round(height * self.aspect)), height

    def video_size_px(self, longest_px: int) -> Size:
        """For video in the picture's true shape, with the even sides that H.264 needs."""
        shown_px = self.shown_size_px(self.first)
        shrink = min(1.0, longest_px / max(shown_px))
        width, height = (max(2, 2 * round(side * shrink / 2)) for side in shown_px)
        return width, height

    def least_step_s(self, max_fps: float) -> float:
        """How soon after one picture the next is taken, when sampling down to `max_fps`."""
        return _EARLIEST_SHARE / max_fps

    def sampled_fps(self, max_fps: float) -> float:
        return self.fps / max(1, math.ceil(self.fps * self.least_step_s(max_fps)))

    @abstractmethod
    def read(self, should_stop: StopTest) -> Generator[Picture | Gap, None, None]:
        """Every picture from now on, in rising time, until the end or `should_stop`."""

    @abstractmethod
    def close(self) -> None:
        """Release the file or connection."""
