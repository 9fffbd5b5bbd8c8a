"""The empty corridor: floor, walls and what lies beyond them."""

import math
from typing import get_args

import cv2
import numpy as np

from pigsim.counting.tables import Floats
from pigsim.sim.corridor import points_across
from pigsim.sim.projection import Projection
from pigsim.sim.render import surfaces
from pigsim.sim.render.layers import Image, Layer, Size, covered, patches, shaded
from pigsim.sim.render.look import Floor, Look, pick
from pigsim.sim.render.sheets import TOP, fill_between, raise_slabs
from pigsim.sim.site import Site

_COARSE = 8  # pixels to each point at which the floor's place is worked out
_SQUARE_M = 0.25
_FURTHEST_PX = 30_000  # OpenCV holds places in 16 bits
_FURTHEST_FLOOR_M = 12.0  # from the line: beyond it the floor's pattern repeats


def walls_of(random: np.random.Generator, site: Site, projection: Projection, size: Size) -> Image:
    """(H, W) how far up a wall each pixel is, from 0 where there is none to `TOP`."""
    stations = site.stations
    outer = 1 + random.uniform(0.04, 0.14) / stations["half_width_m"]
    slabs_m = [
        np.stack((points_across(stations, side), points_across(stations, side * outer)))
        for side in (-1, 1)
    ]
    rise = np.zeros(size[::-1], np.uint8)
    raise_slabs(rise, projection, slabs_m, site.wall_m)
    return rise


def empty_corridor(
    random: np.random.Generator, look: Look, site: Site, projection: Projection, walls: Image
) -> Layer:
    """The corridor with the `walls` of `walls_of`, before it is lit."""
    size, px_per_m = (walls.shape[1], walls.shape[0]), projection.px_per_m
    # The floors' draws depend on the view, so they come from streams of their own.
    inner, outer = map(np.random.default_rng, random.integers(2**32, size=2).tolist())
    is_inside = np.zeros_like(walls)
    edges_m = np.stack([points_across(site.stations, side) for side in (-1, 1)])
    fill_between(is_inside, projection, edges_m, (0, 0), 1)
    places_m = _floor_places_m(projection, size)
    stretch = site.stations["along_m"].clip(site.in_view_m[0] - 0.5, site.in_view_m[1] + 0.5)
    seen_m = edges_m[:, stretch == site.stations["along_m"]]
    picture = _floor(inner, look.floor, places_m, seen_m, size)
    corners_px = np.multiply([(0, 0), (0, 1), (1, 0), (1, 1)], size)
    whole_m = projection.in_metres(corners_px, 0.0)
    beyond = _floor(outer, pick(random, get_args(Floor)), places_m, whole_m, size)
    cv2.copyTo(0.9 * beyond, 1 - is_inside, picture)
    from_wall_px = cv2.distanceTransform((walls == 0).astype(np.uint8), cv2.DIST_L2, 3)
    from_wall_m = np.minimum(from_wall_px, 1e6) / float(px_per_m)
    picture = shaded(picture, 1 - 0.45 * look.shadows * np.exp(-from_wall_m / 0.12))

    # A wall's face is darkest at the foot.
    is_wall, rise = (walls > 0).astype(np.float32), walls / np.float32(TOP)
    reach = (1 + round(0.025 * px_per_m),) * 2
    smooth = cv2.blur(rise, reach) / (cv2.blur(is_wall, reach) + 1e-6)
    ribs = patches(np.cos(rise * float(2 * np.pi * random.integers(1, 5))), 0.8, 0.3)
    face = (0.55 + 0.3 * smooth) * (1 - random.uniform(0, 0.3) * ribs)
    wall = surfaces.panel(random, surfaces.wall_colour(random), size, px_per_m)
    wall = shaded(wall, cv2.blur(np.where(walls < TOP, face, np.float32(1.05)), (2, 2)))
    return surfaces.soiled(random, covered(picture, wall, cv2.blur(is_wall, (2, 2))), look.dirt)


def _floor_places_m(projection: Projection, size: Size) -> Floats:
    """(H, W, 2) on a coarse grid: the place on the floor that each part of the picture shows."""
    counts = [math.ceil(side / _COARSE) for side in size]
    x, y = ((np.arange(n) + 0.5) * side / n for n, side in zip(counts, size, strict=True))
    return projection.in_metres(np.stack(np.meshgrid(x, y), axis=-1), 0.0)


def _floor(
    random: np.random.Generator, kind: Floor, places_m: Floats, within_m: Floats, size: Size
) -> Layer:
    """A floor that is drawn flat over the bounds of `within_m`, and then seen in perspective."""
    within_m = within_m.reshape(-1, 2).clip(-_FURTHEST_FLOOR_M, _FURTHEST_FLOOR_M)
    # In whole squares, so that its shape, and with that its pattern, is the same at any size.
    low_m = np.floor(within_m.min(0) / _SQUARE_M) * _SQUARE_M
    squares = np.ceil(np.ptp(within_m, axis=0) / _SQUARE_M).astype(int) + 1
    square_px = math.ceil(math.sqrt(0.7 * size[0] * size[1] / squares.prod()))
    (columns, rows), px_per_m = (squares * square_px).tolist(), square_px / _SQUARE_M
    flat = surfaces.floor(random, kind, (columns, rows), px_per_m)
    sources_px = np.clip((places_m - low_m) * px_per_m - 0.5, -_FURTHEST_PX, _FURTHEST_PX)
    x, y = (cv2.resize(axis, size) for axis in cv2.split(sources_px.astype(np.float32)))
    return cv2.remap(flat, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
