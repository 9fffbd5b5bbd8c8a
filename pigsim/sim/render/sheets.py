"""Upright and level sheets, such as walls and the handler's board, as heights in the picture."""

import cv2
import numpy as np

from pigsim.counting.tables import Floats
from pigsim.sim.projection import Projection
from pigsim.sim.render.layers import Image

TOP = 255  # the value of a slab's top; its faces rise from 1 to just below that

_BANDS = 16
_FRACTION_BITS = 3
_FURTHEST_PX = 30_000


def fill_between(
    picture: Image, projection: Projection, edges_m: Floats, z_m: tuple[float, float], value: int
) -> None:
    """Fill the strip between two edges (2, K, 2), each at its own height."""
    edges_px = projection.in_pixels(edges_m, np.reshape(z_m, (2, 1)))
    first, second = edges_px[:, ~np.isnan(edges_px).any(axis=(0, 2))]
    if len(first) > 1:
        corners = np.clip(np.concatenate((first, second[::-1])) - 0.5, -_FURTHEST_PX, _FURTHEST_PX)
        corners = (corners * 2**_FRACTION_BITS).round().astype(np.int32)
        cv2.fillPoly(picture, [corners], (value,), shift=_FRACTION_BITS)


def raise_slabs(rise: Image, projection: Projection, slabs_m: list[Floats], top_m: float) -> None:
    """Mark on `rise` (H, W) how far up each pixel meets the slabs whose feet are (2, K, 2)."""
    for band in range(_BANDS):
        z_m = top_m * band / _BANDS, top_m * (band + 1) / _BANDS
        for foot_m in (foot_m for slab_m in slabs_m for foot_m in slab_m):
            value = round(TOP * (band + 0.5) / _BANDS)
            fill_between(rise, projection, np.stack((foot_m, foot_m)), z_m, value)
    for slab_m in slabs_m:
        fill_between(rise, projection, slab_m, (top_m, top_m), TOP)
