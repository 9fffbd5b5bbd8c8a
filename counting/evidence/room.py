"""Whether a line leaves room for the pigs that were seen."""

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.tables import Floats


def lacks_room(room_px: float, extent_px: float) -> bool:
    """Whether the centre of a box this deep cannot pass a line this far from the edge."""
    return room_px < extent_px / 2


def too_near_the_edge(gate: Gate, extent_px: float) -> str | None:
    """The advice to give if the line lacks room for boxes this deep."""
    if not lacks_room(min(gate.room_px()), extent_px):
        return None
    return (
        f"{gate} is too near the edge for boxes of {extent_px:.0f} px to be seen on both sides. "
        "Move it toward the middle."
    )


def usual_extent_px(gate: Gate, xyxy_px: Floats) -> float:
    """How deep these boxes (N, 4) usually are, across the line."""
    return float(np.median((xyxy_px[:, 2:] - xyxy_px[:, :2]) @ np.abs(gate.normal)))
