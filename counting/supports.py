"""What a counter or tracker declares that it supports, so that it is judged on that alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.limits import MAX_FRAME_SIDE_PX
from pigsim.counting.settings import Settings

Counts = Literal["both", "forward", "backward", "net"]
Totals = tuple[int, int] | int  # forward and backward, or the net total alone
Side = Annotated[int, Meta(ge=32, le=MAX_FRAME_SIDE_PX)]

NORMAL_OF_LINE = {
    "horizontal": (0.0, 1.0),
    "vertical": (1.0, 0.0),
    "horizontal-up": (0.0, -1.0),
    "vertical-left": (-1.0, 0.0),
}

_DRAWN = {
    "horizontal": "a horizontal line drawn from left to right",
    "vertical": "a vertical line drawn from bottom to top",
    "horizontal-up": "a horizontal line drawn from right to left",
    "vertical-left": "a vertical line drawn from top to bottom",
}
_FPS_TOLERANCE = 0.01  # 29.97 frames a second pass for 30
_POSITION_TOLERANCE = 0.02


class Supports(Settings, frozen=True):
    """The limits of a counter or tracker. The defaults declare none."""

    counts: Counts = "both"
    # Its totals mean nothing until the input ends, so no event has a time.
    totals_only: bool = False
    # Forward is down at a horizontal line and right at a vertical one, unless its name says not.
    line: Literal["any", "horizontal", "vertical", "horizontal-up", "vertical-left"] = "any"
    # The line always runs from edge to edge, so that no pig passes beyond its ends.
    edge_to_edge: bool = False
    # The share of the picture that lies before a line that cannot be moved.
    position: Annotated[float, Meta(gt=0, lt=1)] | None = None
    frame_size_px: tuple[Side, Side] | None = None
    fps: Annotated[float, Meta(ge=0.5, le=240)] | None = None
    # How long after a pig's passage its count may come, beyond the second that all get.
    delay_s: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    # A tracker that reads `frame.appearance`.
    appearance: bool = False
    # It is given people's boxes too, and tells them from pigs by `frame.class_id`.
    people: bool = False
    # The lowest score of a pig that it counts.
    min_score: Annotated[float, Meta(ge=0, le=1)] = 0.5
    # How long one frame may take before the code is taken to hang.
    timeout_s: Annotated[float, Meta(gt=0, le=1e6)] = 5.0

    def __post_init__(self) -> None:
        if self.position is not None and self.line == "any":
            raise InputError("position needs a line that is declared horizontal or vertical")

    def objection(self, gate: Gate) -> str | None:
        """What is declared that `gate` does not meet, if anything."""
        if self.line != "any" and gate.normal != NORMAL_OF_LINE[self.line]:
            return f"{_DRAWN[self.line]}, not {gate}"
        if self.edge_to_edge and not _spans_frame(gate):
            return f"a line from edge to edge, not {gate}"
        position = gate.room_px()[0] / sum(gate.room_px())
        if self.position is not None and abs(position - self.position) > _POSITION_TOLERANCE:
            return f"a line at the position {self.position:.2g}, not {position:.2g}"
        if self.frame_size_px not in (None, gate.frame_size_px):
            return "frames of {}x{}, not {}x{}".format(*self.frame_size_px, *gate.frame_size_px)
        if self.fps is not None and abs(gate.fps / self.fps - 1) > _FPS_TOLERANCE:
            return f"{self.fps:g} frames a second, not {gate.fps:g}"
        return None


ANYTHING = Supports()


@dataclass(frozen=True)
class Declared:
    """A factory of trackers or counters that refuses the gates that they do not support."""

    name: str
    make: Callable[[Gate], Any]
    supports: Supports

    def __call__(self, gate: Gate) -> Any:
        if objection := self.supports.objection(gate):
            raise InputError(f"{self.name} declares that it supports only {objection}.")
        stage = self.make(gate)
        if self.supports.totals_only:
            stage.delay_s = math.inf
        elif self.supports.delay_s is not None:
            stage.delay_s = self.supports.delay_s
        return stage


def supports_of(factory: Callable[[Gate], Any]) -> Supports:
    return factory.supports if isinstance(factory, Declared) else ANYTHING


def as_counted(totals: Totals, counts: Counts) -> Totals:
    """Reported totals, less what their counter says that it does not count."""
    if counts in ("forward", "backward"):
        forward, backward = (abs(totals),) * 2 if isinstance(totals, int) else totals
        return (forward, 0) if counts == "forward" else (0, backward)
    return totals if counts == "both" or isinstance(totals, int) else totals[0] - totals[1]


def _spans_frame(gate: Gate) -> bool:
    width, height = gate.frame_size_px
    return not any(
        1 < x < width - 1 and 1 < y < height - 1 for x, y in (gate.start_px, gate.end_px)
    )
