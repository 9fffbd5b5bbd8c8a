"""Hanging the camera: from a scenario's settings to its projection.

         camera
           /\\  `.            Any two of height, lens and view give the third.
          /  \\   `.
---------+----|-----+-----   the level of the pigs' bodies
         |<- view ->|
==========================   floor
"""

import math
from typing import NamedTuple

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.sim.arithmetic import unit_vector
from pigsim.sim.camera_settings import LONGEST_VIEW_M, WIDEST_FOV_DEG, Camera
from pigsim.sim.figures import SPINE_HEIGHT_WIDTHS
from pigsim.sim.projection import Projection

USUAL_HEIGHT_M = 2.4
USUAL_WIDEST_FOV_DEG = 90.0

_BARREL_OF_FISH_EYE = 1 / 3  # at which angles are spread nearly evenly over the picture
# The camera clears a large pig that has climbed on another.
_CLEARANCE_WIDTHS = 3.5
_CLEARANCE_M = 0.2


class UnusableCamera(InputError):
    """A camera or a line with which the pigs cannot be counted."""

    def __init__(self, place: str, reason: str, advice: str) -> None:
        super().__init__(place, reason, advice)
        self.reason = reason

    def __str__(self) -> str:
        return "{}: {}. {}".format(*self.args)


class Mount(NamedTuple):
    """The three figures of which a scenario gives two."""

    height_m: float
    fov_deg: float
    view_m: float


def hang(camera: Camera, line_position: float, pig_width_m: float, place: str) -> Projection:
    """The camera above pigs of a width, with the line at a share of the picture along the flow."""
    level_m = SPINE_HEIGHT_WIDTHS * pig_width_m
    focal_px, drop_m = _lens_and_drop(camera, level_m)
    _refuse_unusable(camera, focal_px, drop_m, level_m, pig_width_m, place)
    tilt_cos, tilt_sin = unit_vector(camera.tilt_deg)
    side_cos, side_sin = unit_vector(camera.side_tilt_deg)
    forward_x, forward_y = unit_vector(camera.flow_deg)
    down, right = np.array([0, side_sin, -side_cos]), np.array([0, side_cos, side_sin])
    ahead = np.array([tilt_cos, 0, 0]) - tilt_sin * down
    axis = np.array([tilt_sin, 0, 0]) + tilt_cos * down
    line_px = (line_position - 0.5) * _chord_px(camera)
    at_line, beside_line = (_run(camera, focal_px, px) for px in (line_px, line_px + 1e-3))
    return Projection(
        (-drop_m * at_line, -camera.offset_m - drop_m * side_sin / side_cos, level_m + drop_m),
        tuple((forward_x * ahead - forward_y * right).tolist()),
        tuple((forward_y * ahead + forward_x * right).tolist()),
        tuple(axis.tolist()),
        focal_px,
        camera.distortion * _BARREL_OF_FISH_EYE,
        camera.width_px / 2,
        camera.height_px / 2,
        float(camera.width_px),
        float(camera.height_px),
        forward_x,
        forward_y,
        round(1e-3 / (drop_m * (beside_line - at_line)), 3),
        level_m,
    )


def mount_of(camera: Camera, projection: Projection) -> Mount:
    """The height, lens and view that a camera came to have, to a thousandth."""
    height_m, focal_px = projection.position_m[2], projection.focal_px
    bent = max(camera.width_px, camera.height_px) / 2 / focal_px
    fov_deg = 2 * math.degrees(math.atan2(bent, 1 - projection.barrel * bent * bent))
    view_m = (height_m - projection.level_m) * _view_per_drop(camera, focal_px)
    return Mount(round(height_m, 3), round(fov_deg, 3), round(view_m, 3))


def _chord_px(camera: Camera) -> float:
    """The picture's extent through its middle, along the flow."""
    x, y = unit_vector(camera.flow_deg)
    if abs(x) * camera.height_px > abs(y) * camera.width_px:
        return camera.width_px / abs(x)
    return camera.height_px / abs(y)


def _lens_and_drop(camera: Camera, level_m: float) -> tuple[float, float]:
    """The focal length in pixels, and the metres from the camera down to the pigs' bodies."""
    drop_m = (camera.height_m or USUAL_HEIGHT_M) - level_m
    if camera.fov_deg is None:
        focal_px = _focal_px_for_view(camera, max(drop_m, _CLEARANCE_M))
        if camera.height_m is None:
            focal_px = max(focal_px, _focal_px(camera, USUAL_WIDEST_FOV_DEG))
    else:
        focal_px = _focal_px(camera, camera.fov_deg)
    if camera.height_m is None:
        drop_m = camera.view_m / _view_per_drop(camera, focal_px)
    return focal_px, drop_m


def _refuse_unusable(
    camera: Camera, focal_px: float, drop_m: float, level_m: float, pig_width_m: float, place: str
) -> None:
    view_per_drop = _view_per_drop(camera, focal_px)
    lowest_m = _CLEARANCE_WIDTHS * pig_width_m + _CLEARANCE_M
    if math.isinf(view_per_drop) or drop_m * view_per_drop > LONGEST_VIEW_M * 1.001:
        reason = f"the camera sees more than {LONGEST_VIEW_M} m of corridor"
        advice = "Lessen camera.tilt_deg, fov_deg or height_m."
    elif level_m + drop_m < lowest_m:
        reason = f"the camera needs to be {lowest_m:.2f} m high to clear pigs that climb"
        advice = "Raise camera.height_m." if camera.height_m else "Lessen camera.fov_deg."
    elif focal_px < _focal_px(camera, WIDEST_FOV_DEG):
        reason = f"the lens would be wider than {WIDEST_FOV_DEG} degrees"
        advice = "Raise camera.height_m, or lessen camera.view_m."
    else:
        return
    raise UnusableCamera(place, reason, advice)


def _focal_px(camera: Camera, fov_deg: float) -> float:
    cosine, sine = unit_vector(fov_deg / 2)
    slope, barrel = sine / cosine, camera.distortion * _BARREL_OF_FISH_EYE
    bent = 2 * slope / (1 + math.sqrt(1 + 4 * barrel * slope * slope))
    return max(camera.width_px, camera.height_px) / 2 / bent


def _focal_px_for_view(camera: Camera, drop_m: float) -> float:
    short_px, long_px = 1e-3, 1e9
    for _ in range(64):
        middle_px = math.sqrt(short_px * long_px)
        if drop_m * _view_per_drop(camera, middle_px) > camera.view_m:
            short_px = middle_px
        else:
            long_px = middle_px
    return long_px


def _view_per_drop(camera: Camera, focal_px: float) -> float:
    half_px = _chord_px(camera) / 2
    return _run(camera, focal_px, half_px) - _run(camera, focal_px, -half_px)


def _run(camera: Camera, focal_px: float, ahead_px: float) -> float:
    """How far forward a ray from the picture's middle line goes for each metre that it falls."""
    ahead = ahead_px / focal_px
    onward = 1 - camera.distortion * _BARREL_OF_FISH_EYE * ahead * ahead
    cosine, sine = unit_vector(camera.tilt_deg)
    fall = (cosine * onward - sine * ahead) * unit_vector(camera.side_tilt_deg)[0]
    if min(fall, onward) <= 0:
        return math.copysign(math.inf, ahead)
    return (sine * onward + cosine * ahead) / fall
