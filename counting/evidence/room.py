"""Whether a line leaves room for the pigs that were seen."""

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.tables import Floats


def deepest_box_px(gate: Gate) -> float:
    """The centre of a box that is deeper than this, across the line, cannot pass it."""
    return 2 * min(gate.room_px())


def too_near_the_edge(gate: Gate, xyxy_px: Floats) -> str | None:
    """The advice to give if these boxes (N, 4) are usually too deep."""
    extent_px = np.median((xyxy_px[:, 2:] - xyxy_px[:, :2]) @ np.abs(gate.normal))
    if extent_px <= deepest_box_px(gate):
        return None
    return (
        f"{gate} is too near the edge for boxes of {extent_px:.0f} px to be seen on both sides. "
        "Move it toward the middle."
    )
