"""What is on a pig's skin: its breed's colours, bristles, dirt and spray paint."""

import cv2
import numpy as np

from pigsim.sim.render.layers import (
    Layer,
    blurred,
    clouds,
    covered,
    filled,
    grid,
    near_colour,
    patches,
    shaded,
    size_of,
)
from pigsim.sim.render.look import Look, between, pick
from pigsim.sim.render.solids import Relief, Sprite, coloured
from pigsim.sim.render.surfaces import MUCK

WHITES = ((182, 186, 222), (196, 202, 220), (160, 172, 208), (150, 165, 185), (186, 180, 205))
_HIDE_SIZE = (192, 160)
_RED, _BLACK = (62, 92, 148), (48, 46, 50)
_PAINTS = ((60, 50, 200), (190, 90, 40), (90, 160, 40), (150, 60, 130), (40, 40, 45))


def herd_skin(random: np.random.Generator) -> Layer:
    """The white skin of a herd, from which each of its pigs differs a little."""
    return near_colour(random, pick(random, WHITES), 0.09)


def dressed(random: np.random.Generator, figure: Relief, look: Look, skin: Layer) -> Sprite:
    """A pig's figure, seen from above, in a coat of its own."""
    coat = hide(random, look, skin)
    back = coat[_HIDE_SIZE[1] // 4 : -_HIDE_SIZE[1] // 4]
    return coloured(figure, cv2.resize(back, size_of(figure.cover), interpolation=cv2.INTER_CUBIC))


def hide(random: np.random.Generator, look: Look, skin: Layer) -> Layer:
    """A coat laid flat: from tail to snout along x, with the spine on the middle row."""
    x, y = grid(_HIDE_SIZE)
    along, low = x / _HIDE_SIZE[0] - 0.5, np.abs(2 * y / _HIDE_SIZE[1] - 1)

    def noise(cells: float, octaves: int, roughness: float = 0.6) -> Layer:
        return clouds(random, _HIDE_SIZE, cells, octaves, roughness)

    def streaks(columns: int, rows: int) -> Layer:
        draws = random.standard_normal((rows, columns), np.float32)
        return cv2.resize(draws, _HIDE_SIZE, interpolation=cv2.INTER_CUBIC)

    breed: str = look.breed
    if breed == "mixed":
        breed = pick(random, ("white", "spotted", "belted", "red", "black"), (8, 3, 1, 2, 1))
    base = {"red": _RED, "black": _BLACK}.get(breed, skin)
    coat = filled(_HIDE_SIZE, near_colour(random, base, 0.06))
    dark = near_colour(random, pick(random, (_BLACK, _BLACK, _RED, (115, 108, 112))))
    if breed == "spotted":
        spots = noise(between(random, 3, 10), 3)
        coat = covered(
            coat, dark, patches(spots, random.uniform(0, 1.1), between(random, 0.1, 0.5))
        )
    elif breed == "belted":
        outside = np.abs(along - 0.1 + 0.025 * noise(4, 3))
        coat = covered(coat, dark, patches(outside, random.uniform(0.07, 0.16), 0.02))
    flush = coat * np.array((0.84, 0.82, 0.97), np.float32)
    coat = covered(coat, flush, patches(noise(3, 3), 0.6, 2.5))

    for _ in range(pick(random, (1, 2), (3, 1)) if random.random() < look.marks else 0):
        coat = covered(coat, near_colour(random, pick(random, _PAINTS)), _paint(random))
    dirt = look.dirt * random.uniform(0.3, 1.3)
    smears = noise(between(random, 2, 8), 5, random.uniform(0.6, 0.95)) - 0.8 * along
    smears += 0.2 * streaks(14, 60) + random.uniform(-0.5, 1.5) * low
    smears = patches(smears, 2.3 - 2.3 * dirt, between(random, 0.6, 4))
    muck = near_colour(random, pick(random, (MUCK, (75, 78, 82), (85, 110, 130))), 0.3) * 1.1
    coat = covered(coat, muck, smears * random.uniform(0.4, 0.95))
    if random.random() < dirt:  # scratches and flecks
        flecks = patches(streaks(*random.integers(12, 90, 2)), random.uniform(1.4, 2.4), 0.8)
        coat = covered(coat, near_colour(random, (70, 75, 110)), flecks * random.uniform(0.2, 0.7))

    bristles = random.uniform(0, 0.025 + 0.03 * dirt) * streaks(36, 128)
    folds = random.uniform(0, 0.05) * streaks(40, 8) * np.exp(-(((along - 0.22) * 9) ** 2))
    muscle = random.uniform(0.015, 0.06) * noise(between(random, 4, 9), 3, 0.6)
    spine = random.normal(0, 0.04) * np.exp(-((low * 20) ** 2))
    return shaded(coat, 1 + bristles + folds + muscle + spine)


def _paint(random: np.random.Generator) -> Layer:
    """A scrawl, stripes or a number on the back."""
    width, height = _HIDE_SIZE
    paint = np.zeros((height, width), np.uint8)
    middle = np.array((random.uniform(0.25, 0.62) * width, height / 2))
    thickness = round(between(random, 0.012, 0.05) * width)
    style = pick(random, ("scrawl", "stripes", "number"), (3, 2, 1))
    if style == "number":
        corner = (middle + np.array((-20, 12))).astype(int).tolist()
        cv2.putText(paint, str(random.integers(99)), corner, 0, 1.1, (255,), 2)
    else:
        strokes = [random.normal(0, (0.07, 0.05), (random.integers(2, 8), 2))]
        if style == "stripes":
            stripe = random.normal(((0, -0.2), (0, 0), (0, 0.2)), 0.015)
            gap = np.array((random.uniform(0.05, 0.2), 0))
            strokes = [stripe + (n - 1) * gap for n in range(random.integers(1, 5))]
        lines = [(middle + stroke * width).astype(np.int32) for stroke in strokes]
        cv2.polylines(paint, lines, False, (255,), thickness)
    return blurred(paint.astype(np.float32), 1) * (random.uniform(0.35, 0.95) / 255)
