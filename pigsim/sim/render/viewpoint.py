"""A pinhole camera over a pen's floor. Lamps look through one too, to find their shadows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pigsim.counting.tables import Floats
from pigsim.sim.render.layers import Size
from pigsim.sim.render.solids import turn


@dataclass(frozen=True)
class Viewpoint:
    """Places are in metres, with z up. Depth is measured along the camera's axis."""

    size: Size
    position_m: Floats  # (3,)
    projection: Floats  # (3, 4) from a place to its pixel times its depth, and its depth
    focal_px: float

    @classmethod
    def aimed(
        cls,
        size: Size,
        px_per_m: float,
        distance_m: float,
        tilt: float,
        yaw: float,
        roll: float = 0.0,
        at_m: Any = (0, 0, 0),
    ) -> "Viewpoint":
        """`tilt` is the angle from straight down, and `px_per_m` holds at the picture's centre."""
        rotation = turn(2, roll) @ turn(0, tilt) @ turn(2, yaw)
        position_m = rotation[2] * distance_m + at_m
        focal_px = px_per_m * distance_m
        lens = np.array([[focal_px, 0, -size[0] / 2], [0, focal_px, -size[1] / 2], [0, 0, -1]])
        projection = lens @ np.column_stack((rotation, -rotation @ position_m))
        return cls(size, position_m, projection, focal_px)

    @property
    def to_ray(self) -> Floats:
        """(3, 3) from a pixel's x, y and 1 to its ray, one metre deep."""
        return np.asarray(np.linalg.inv(self.projection[:, :3]), np.float64)

    def depth_of(self, place_m: Floats) -> float:
        return float(self.projection[2] @ np.append(place_m, 1))

    def floor_under(self, points_px: Any, height_m: float, deepest_m: float) -> Floats:
        """The x and y of the places, at a height, that are seen at `points_px` (N, 2).

        Points that see no such place within `deepest_m` are left out.
        """
        rays = np.column_stack((points_px, np.ones(len(points_px)))) @ self.to_ray.T
        drop_m = self.position_m[2] - height_m
        rays = rays[-rays[:, 2] * deepest_m > drop_m]
        return np.asarray(self.position_m[:2] - rays[:, :2] * drop_m / rays[:, 2:])
