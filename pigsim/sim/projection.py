"""The one projection from the world, in metres with z up, to the picture.

A pinhole camera gives each ray a slope from the lens's axis. The lens then bends it by the
division model, slope = bent / (1 - barrel * bent**2), which needs only a root either way.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.tables import Floats
from pigsim.sim.arithmetic import greater

NEAREST_M = 0.1  # along the lens's axis: what is nearer, or behind the camera, is not seen

Vector = tuple[float, float, float]


class Projection(NamedTuple):
    position_m: Vector
    # The picture's x and y, and the lens's axis, as unit vectors in the world.
    rightward: Vector
    downward: Vector
    axis: Vector
    focal_px: float
    barrel: float
    centre_x_px: float
    centre_y_px: float
    width_px: float
    height_px: float
    # The flow in the picture, and the scale along it at the line and at `level_m`.
    forward_x: float
    forward_y: float
    px_per_m: float
    level_m: float  # the height of the middle of the herd's bodies

    def in_pixels(self, points_m: Floats, z_m: ArrayLike) -> Floats:
        """Where points (..., 2) at the heights `z_m` are seen; NaN if behind the camera."""
        places_m = np.empty((*np.broadcast_shapes(points_m.shape[:-1], np.shape(z_m)), 3))
        places_m[..., :2], places_m[..., 2] = points_m, z_m
        points_px = np.empty((*places_m.shape[:-1], 2))
        _project_all(self, places_m.reshape(-1, 3), points_px.reshape(-1, 2))
        return points_px

    def in_metres(self, points_px: Floats, z_m: float) -> Floats:
        """The points (..., 2) at the height `z_m` that pixels show: far off, above the horizon."""
        x = (points_px[..., :1] - self.centre_x_px) / self.focal_px
        y = (points_px[..., 1:] - self.centre_y_px) / self.focal_px
        ray = x * self.rightward + y * self.downward
        ray += (1 - self.barrel * (x * x + y * y)) * self.axis
        reach = (self.position_m[2] - z_m) / np.maximum(-ray[..., 2:], 1e-3)
        return np.asarray(self.position_m[:2] + reach * ray[..., :2])

    def scaled(self, scale: float) -> "Projection":
        """The same view in a picture `scale` times the size."""
        sizes: dict[str, Any] = {
            name: getattr(self, name) * scale for name in self._fields if "px" in name
        }
        return self._replace(**sizes)

    def shifted(self, x_px: float, y_px: float) -> "Projection":
        """The view with everything moved in the picture."""
        return self._replace(
            centre_x_px=self.centre_x_px + x_px, centre_y_px=self.centre_y_px + y_px
        )


class SeenPlace(NamedTuple):
    """A place as the camera sees it."""

    x_px: float
    y_px: float
    # How far a ball there reaches in the picture, for each metre of its radius.
    x_px_per_m: float
    y_px_per_m: float
    distance_m: float
    depth_m: float  # along the lens's axis


@inline_kernel
def spot_of(projection: Projection, x_m: float, y_m: float, z_m: float) -> SeenPlace:
    position_m = projection.position_m
    offset_m = x_m - position_m[0], y_m - position_m[1], z_m - position_m[2]
    depth_m = dot(offset_m, projection.axis)
    per_depth = 1 / greater(depth_m, NEAREST_M)
    x = dot(offset_m, projection.rightward) * per_depth
    y = dot(offset_m, projection.downward) * per_depth
    slope_squared = x * x + y * y
    # Off the axis, a ball is stretched along the radius. A barrel lens takes some of that back.
    slant = stretch = math.sqrt(1 + slope_squared)
    focal_px = projection.focal_px
    if projection.barrel > 0:
        root = math.sqrt(1 + 4 * projection.barrel * slope_squared)
        focal_px, stretch = 2 * focal_px / (1 + root), slant / root
    px_per_m, extra = focal_px * per_depth, (stretch - 1) / (slope_squared + 1e-12)
    return SeenPlace(
        projection.centre_x_px + focal_px * x,
        projection.centre_y_px + focal_px * y,
        px_per_m * (1 + extra * x * x),
        px_per_m * (1 + extra * y * y),
        slant * greater(depth_m, NEAREST_M),
        depth_m,
    )


@inline_kernel
def dot(first: Vector, second: Vector) -> float:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@kernel
def _project_all(projection: Projection, places_m: Floats, points_px: Floats) -> None:
    for row in range(len(places_m)):
        spot = spot_of(projection, places_m[row, 0], places_m[row, 1], places_m[row, 2])
        is_ahead = spot.depth_m >= NEAREST_M
        points_px[row, 0] = spot.x_px if is_ahead else math.nan
        points_px[row, 1] = spot.y_px if is_ahead else math.nan
