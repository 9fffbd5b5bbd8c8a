"""Whether a line suits the pigs that were seen, and which line would."""

import math

import numpy as np

from pigsim.counting.evidence.trips import Trip
from pigsim.counting.gate import Gate, Line
from pigsim.counting.tables import Floats


def too_near_the_edge(gate: Gate, extent_px: float) -> str | None:
    """The advice to give if the centres of boxes this deep cannot pass the line."""
    if min(gate.room_px()) >= extent_px / 2:
        return None
    return (
        f"{gate} is too near the edge for boxes of {extent_px:.0f} px to be seen on both sides. "
        "Move it toward the middle."
    )


def along_the_line(gate: Gate, line_across_flow: Line) -> str:
    line = ",".join(f"{value:g}" for value in line_across_flow)
    return f"The pigs move along {gate}. Give --line {line} to count across their way."


def usual_extent_px(gate: Gate, xyxy_px: Floats) -> float:
    """How deep these boxes (N, 4) usually are, across the line."""
    return float(np.median((xyxy_px[:, 2:] - xyxy_px[:, :2]) @ np.abs(gate.normal)))


class Flow:
    """How far the pigs went along the line and across it."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._along_px = self._across_px = self._onward_px = 0.0

    def add(self, trip: Trip) -> None:
        self._onward_px += trip.last_along - trip.first_along
        self._along_px += trip.most_along - trip.least_along
        self._across_px += trip.most_across - trip.least_across

    def line_across(self) -> Line | None:
        """If they went along it, the line through the picture's middle that most cross forward."""
        if self._along_px <= 2 * self._across_px:
            return None
        x, y = (math.copysign(1, self._onward_px) * part for part in self._gate.tangent)
        width, height = self._gate.frame_size_px
        if abs(x) > abs(y):
            return (
                (width // 2, height, width // 2, 0)
                if x > 0
                else (width // 2, 0, width // 2, height)
            )
        return (
            (0, height // 2, width, height // 2) if y > 0 else (width, height // 2, 0, height // 2)
        )
