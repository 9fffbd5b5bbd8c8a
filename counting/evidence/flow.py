"""Which way the pigs go, and the line that lies across it."""

import math

from pigsim.counting.evidence.trips import Trip
from pigsim.counting.gate import Gate, Line


def along_the_line(gate: Gate, line_across_flow: Line) -> str:
    line = ",".join(f"{value:g}" for value in line_across_flow)
    return f"The pigs move along {gate}. Give --line {line} to count across their way."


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
