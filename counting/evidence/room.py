"""Whether a line leaves room for the pigs that were seen."""

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.tables import Floats


def too_near_the_edge(gate: Gate, extent_px: float) -> str | None:
    """The advice to give if the centres of boxes this deep cannot pass the line."""
    if min(gate.room_px()) >= extent_px / 2:
        return None
    return (
        f"{gate} is too near the edge for boxes of {extent_px:.0f} px to be seen on both sides. "
        "Move it toward the middle."
    )


def usual_extent_px(gate: Gate, xyxy_px: Floats) -> float:
    """How deep these boxes (N, 4) usually are, across the line."""
    return float(np.median((xyxy_px[:, 2:] - xyxy_px[:, :2]) @ np.abs(gate.normal)))
