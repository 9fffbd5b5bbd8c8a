"""Things of no particular kind, often as pale, smooth and large as a pig."""

import cv2
import numpy as np

from pigsim.sim.render.layers import Layer, blurred, clouds, filled, grid, patches, shaded
from pigsim.sim.render.look import between, pick

_SIDE_PX = 128
_SIZE = (_SIDE_PX, _SIDE_PX)


def oddment(random: np.random.Generator, colour: Layer) -> Layer:
    """A picture of a sheet, heap or hose, with its cover as a fourth channel."""
    cover, gain = pick(random, (_sheet, _heap, _hose), (4, 3, 2))(random)
    return np.dstack((shaded(filled(_SIZE, colour), gain), 255 * cover))


def _sheet(random: np.random.Generator) -> tuple[Layer, Layer]:
    """A board, a sack or the corner of a wall, perhaps with something round in front of it."""
    cover = np.zeros(_SIZE, np.float32)
    corners = np.array(((1, 1), (3, 1), (3, 3), (1, 3))) * 64 - 64 + random.normal(0, 14, (4, 2))
    cv2.fillPoly(cover, [corners.clip(4, _SIDE_PX - 4).astype(np.int32)], (1,))
    if random.random() < 0.5:
        centre = random.choice((0, _SIDE_PX), 2) + random.integers(-30, 30, 2)
        cv2.circle(cover, centre.tolist(), int(random.integers(35, 80)), (0,), -1)
    inside = blurred(cover, between(random, 1, 9))
    creases = np.abs(clouds(random, _SIZE, 3, 3)) ** 0.5 * random.uniform(0, 0.25)
    slope = random.uniform(0.03, 0.2) * clouds(random, _SIZE, 1, 2)
    return patches(inside, 0.55, 0.15), 0.45 + 0.45 * inside + slope + creases


def _heap(random: np.random.Generator) -> tuple[Layer, Layer]:
    """Feed, bedding, or a dry patch on a wet floor."""
    x, y = (axis / (_SIDE_PX / 2) - 1 for axis in grid(_SIZE))
    mound = 1 - 1.7 * (x * x + y * y) + 0.25 * clouds(random, _SIZE, 3, 5, 0.75)
    grain = random.uniform(0.02, 0.14) * clouds(random, _SIZE, 12, 4, 0.9)
    return patches(mound, 0.15, between(random, 0.05, 0.7)), 0.75 + 0.2 * mound + grain


def _hose(random: np.random.Generator) -> tuple[Layer, Layer]:
    knots = random.uniform(15, _SIDE_PX - 15, (random.integers(3, 8), 2)).astype(np.float32)
    curve = cv2.resize(knots, (2, 80), interpolation=cv2.INTER_CUBIC).astype(np.int32)
    cover = np.zeros(_SIZE, np.float32)
    cv2.polylines(cover, [curve], False, (1,), int(random.integers(1, 4)))
    return blurred(cover, 0.6), 0.9 + 0.15 * clouds(random, _SIZE, 20, 2)
