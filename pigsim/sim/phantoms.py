"""Phantoms: boxes that the detector model reports where there is no pig.

Each has a spell of its own. A static one always shows in the same place, as a stain does.
"""

import math

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.tables import NO_ID
from pigsim.sim.boxes import read_box
from pigsim.sim.detector_errors import (
    PHANTOM_LABEL,
    ErrorRates,
    FoundBoxes,
    TrueBoxes,
    add_box,
    false_score,
    spell_s,
)
from pigsim.sim.randomness import STREAM_FIELDS, draw, substream
from pigsim.sim.records import reals

_PHANTOM = np.dtype(
    STREAM_FIELDS + reals("luck ends_s score x y half_x half_y velocity_x velocity_y")
)


def new_phantoms(rates: ErrorRates) -> np.ndarray:
    """Enough of them that most are hidden at any moment."""
    return np.zeros(4 + 2 * math.ceil(rates.phantoms_in_view), _PHANTOM)


@inline_kernel
def haunt(
    rates: ErrorRates,
    truth: TrueBoxes,
    frame: int,
    phantoms: np.ndarray,
    number: int,
    found: FoundBoxes,
    out: int,
) -> int:
    """Add one phantom's box, if it is showing."""
    phantom, time_s = phantoms[number], truth.time_s[frame]
    if frame == 0 or time_s >= phantom["ends_s"]:
        _renew_phantom(rates, truth, phantom, number, time_s)
    elif rates.phantoms_wander:
        phantom["x"] += phantom["velocity_x"] * (time_s - truth.time_s[frame - 1])
        phantom["y"] += phantom["velocity_y"] * (time_s - truth.time_s[frame - 1])
    if phantom["luck"] * len(phantoms) >= rates.phantoms_in_view:
        return out
    half_x, half_y = phantom["half_x"], phantom["half_y"]
    x = phantom["x"] + half_x * draw(phantom, -0.08, 0.08)
    y = phantom["y"] + half_y * draw(phantom, -0.08, 0.08)
    box = x - half_x, y - half_y, x + half_x, y + half_y
    return add_box(rates, box, phantom["score"] * draw(phantom, 0.9, 1.0), NO_ID, 0.0, found, out)


@kernel
def _renew_phantom(
    rates: ErrorRates, truth: TrueBoxes, phantom: np.void, number: int, time_s: float
) -> None:
    is_new = phantom["draws"] == 0
    if is_new:
        phantom["stream"] = substream(substream(rates.stream, PHANTOM_LABEL), number)
    phantom["luck"] = draw(phantom, 0.0, 1.0)
    phantom["ends_s"] = time_s + spell_s(rates.phantom_s, draw(phantom, 0.0, 1.0))
    phantom["score"] = false_score(rates, draw(phantom, 0.0, 1.0))
    if is_new or rates.phantoms_wander:
        # A stain or a shadow lies where pigs walk, and is about their size.
        size_px = min(rates.width_px, rates.height_px)
        left, top, right, bottom = 0.4 * size_px, 0.4 * size_px, 0.55 * size_px, 0.55 * size_px
        if len(truth.pig):
            left, top, right, bottom = read_box(
                truth.xyxy_px, int(draw(phantom, 0.0, 1.0) * len(truth.pig))
            )
        phantom["half_x"] = (right - left) * draw(phantom, 0.3, 0.6)
        phantom["half_y"] = (bottom - top) * draw(phantom, 0.3, 0.6)
        length_px = max(right - left, bottom - top)
        phantom["x"] = (left + right) / 2 + length_px * draw(phantom, -0.7, 0.7)
        phantom["y"] = (top + bottom) / 2 + length_px * draw(phantom, -0.7, 0.7)
        phantom["velocity_x"] = length_px * draw(phantom, -0.8, 0.8)
        phantom["velocity_y"] = length_px * draw(phantom, -0.8, 0.8)
