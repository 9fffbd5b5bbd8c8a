"""The counting line, and the picture that it lies in."""

import math
from dataclasses import astuple, dataclass

from pigsim.counting.errors import InputError
from pigsim.counting.limits import MAX_COORDINATE_PX, MAX_FPS, MAX_FRAME_SIDE_PX, MIN_FPS

Point = tuple[float, float]
Line = tuple[float, float, float, float]

# No box centre gets this near the edge, so such a line would never fire.
_LEAST_ROOM_SHARE = 0.02


@dataclass(frozen=True)
class Gate:
    """A line in a picture of `frame_size_px` (width, height), filmed at `fps`.

    Forward is from left to right of someone who stands at `start_px` and faces `end_px`:

        start o----------------o end
                     |
                     v  forward, the direction of `normal`
    """

    start_px: Point
    end_px: Point
    frame_size_px: tuple[int, int]
    fps: float

    def __post_init__(self) -> None:
        width, height = self.frame_size_px
        if not (1 <= width <= MAX_FRAME_SIDE_PX and 1 <= height <= MAX_FRAME_SIDE_PX):
            raise InputError(
                f"frame size {width}x{height}: each side must be 1 to {MAX_FRAME_SIDE_PX} pixels."
            )
        _check_rate(self.fps)
        if not all(abs(value) <= MAX_COORDINATE_PX for value in self.line_px):
            raise InputError(f"{self}: give four finite pixel positions, X1,Y1,X2,Y2.")
        if self.length_px < 1:
            raise InputError(f"{self} has no length. Put its ends on either side of the corridor.")
        if self.visible_ends_px() is None:
            raise InputError(
                f"{self} lies outside the {width}x{height} frame. "
                "Give it in the source's pixels, or correct the frame size."
            )
        if min(self.room_px()) < _LEAST_ROOM_SHARE * self.frame_depth_px:
            raise InputError(
                f"{self} is too near the edge of the {width}x{height} frame for a pig to be seen "
                "on both sides. Move it toward the middle."
            )

    def __str__(self) -> str:
        return f"line {','.join(f'{value:g}' for value in self.line_px)}"

    @classmethod
    def across(cls, frame_size_px: tuple[int, int], fps: float, line: Line | None = None) -> "Gate":
        """The gate at `line` (x1, y1, x2, y2), or across the frame at a third of its height."""
        width, height = frame_size_px
        x1, y1, x2, y2 = map(float, (0, height / 3, width, height / 3) if line is None else line)
        return cls((x1, y1), (x2, y2), (width, height), float(fps))

    @property
    def line_px(self) -> Line:
        return (*self.start_px, *self.end_px)

    @property
    def length_px(self) -> float:
        x1, y1, x2, y2 = self.line_px
        return math.sqrt((x2 - x1) * (x2 - x1) + (y2 - y1) * (y2 - y1))

    @property
    def tangent(self) -> Point:
        """The unit vector from start to end."""
        x1, y1, x2, y2 = self.line_px
        return (x2 - x1) / self.length_px, (y2 - y1) / self.length_px

    @property
    def normal(self) -> Point:
        """The unit vector that points forward."""
        x, y = self.tangent
        return -y, x

    @property
    def forward_in_words(self) -> str:
        x, y = self.normal
        if abs(x) > abs(y):
            return "to the right" if x > 0 else "to the left"
        return "down the picture" if y > 0 else "up the picture"

    @property
    def frame_depth_px(self) -> float:
        """The frame's extent across the line: its height, for a horizontal line."""
        x, y = self.normal
        return abs(x) * self.frame_size_px[0] + abs(y) * self.frame_size_px[1]

    def visible_ends_px(self) -> tuple[Point, Point] | None:
        """The ends of the part of the line that is in the frame, if any is."""
        first, last = 0.0, self.length_px
        for start, step, size in zip(self.start_px, self.tangent, self.frame_size_px, strict=True):
            if step != 0:
                enters, leaves = sorted((-start / step, (size - start) / step))
                first, last = max(first, enters), min(last, leaves)
            elif not 0 <= start <= size:
                return None
        if first >= last:
            return None
        (x, y), (dx, dy) = self.start_px, self.tangent
        return (x + first * dx, y + first * dy), (x + last * dx, y + last * dy)

    def room_px(self) -> tuple[float, float]:
        """How far the picture reaches before and after the middle of the visible line."""
        (x1, y1), (x2, y2) = self.visible_ends_px() or (self.start_px, self.end_px)
        middle = ((x1 + x2) / 2, (y1 + y2) / 2)
        before = after = math.inf
        for position, step, size in zip(middle, self.normal, self.frame_size_px, strict=True):
            if step != 0:
                behind, ahead = sorted((-position / step, (size - position) / step))
                before, after = min(before, -behind), min(after, ahead)
        return before, after


@dataclass(frozen=True)
class GateSpec:
    """What a user or a file says of a gate. What is None is left to the source, or the default."""

    line: Line | None = None
    frame_size_px: tuple[int, int] | None = None
    fps: float | None = None

    def __post_init__(self) -> None:
        if self.fps is not None:
            _check_rate(self.fps)

    def __bool__(self) -> bool:
        return any(value is not None for value in astuple(self))

    def over(self, other: "GateSpec") -> "GateSpec":
        """This one, with `other`'s values where it has none."""
        return GateSpec(
            other.line if self.line is None else self.line,
            self.frame_size_px or other.frame_size_px,
            self.fps or other.fps,
        )


def _check_rate(fps: float) -> None:
    if not MIN_FPS <= fps <= MAX_FPS:
        raise InputError(f"frame rate {fps:g}: must be {MIN_FPS:g} to {MAX_FPS:g}.")
