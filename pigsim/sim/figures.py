"""Pigs and the handler in three dimensions, as balls that the camera sees.

A pig is five balls along its spine, which bends at the middle, and one round each pair of hooves:

      tail  middle  head
      ( 0 )(1)( 2 )(3)( 4 )
        |           |
       (5)         (6)
"""

import math

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.sim.corridor import point_at
from pigsim.sim.projection import Projection, Vector, spot_of
from pigsim.sim.records import reals

TAIL, MIDDLE, HEAD, HIND_HOOVES, FORE_HOOVES = 0, 2, 4, 5, 6
SPINE_BALLS = 5
BALLS = 7

SPINE_HEIGHT_WIDTHS = 1.3  # a finisher's back is then 0.55 m high, and a weaner's 0.23 m
HOOVES_RADIUS_WIDTHS = 0.3
BOARD_HEIGHT_M = 0.7
BOARD_SHARE = 0.8  # of the corridor's width
HANDLER_BEHIND_M = 0.35  # the board

_REARING_WIDTHS = (0.6, 0.9, 1.1)  # what climbing on another adds at the tail, middle and head
_HANDLER_M = 1.7
_HANDLER_RADIUS_M = 0.22
_HEADROOM_M = 0.6  # the handler stoops to keep this far below a low camera

BALL = np.dtype(
    reals("x_m y_m z_m radius_m")
    # In the picture, where it is an ellipse.
    + reals("x y half_x half_y distance_m")
    # The share of it that is hidden, and how far what is left reaches each way, from -1 to 1.
    + reals("hidden left top right bottom")
)


@inline_kernel
def spine_m(pose: np.void) -> tuple[Vector, Vector, Vector]:
    """The tail, middle and head of a pig's spine."""
    width_m, bend = pose["width_m"], pose["bend"]
    half_m = (pose["length_m"] - width_m) / 2
    along_m, right_m = half_m * math.sqrt(1 - bend * bend), half_m * bend
    along_x, along_y = along_m * pose["heading_x"], along_m * pose["heading_y"]
    x, y = pose["x"] - right_m * pose["heading_y"], pose["y"] + right_m * pose["heading_x"]
    z, lift_m = SPINE_HEIGHT_WIDTHS * width_m, pose["lift"] * width_m
    return (
        (x - along_x, y - along_y, z + _REARING_WIDTHS[0] * lift_m),
        (pose["x"], pose["y"], z + _REARING_WIDTHS[1] * lift_m),
        (x + along_x, y + along_y, z + _REARING_WIDTHS[2] * lift_m),
    )


@inline_kernel
def hips_m(tail: Vector, middle: Vector, head: Vector) -> tuple[Vector, Vector]:
    """The points of the spine above the hind and the fore hooves."""
    return _between(middle, tail, 0.85), _between(middle, head, 0.4)


@inline_kernel
def place_pig(projection: Projection, pose: np.void, balls: np.ndarray) -> None:
    tail, middle, head = spine_m(pose)
    width_m = pose["width_m"]
    _place_spine(projection, tail, middle, head, width_m / 2, balls)
    hind, fore = hips_m(tail, middle, head)
    leg_m, radius_m = SPINE_HEIGHT_WIDTHS * width_m, HOOVES_RADIUS_WIDTHS * width_m
    drop_m = leg_m - radius_m / 2
    _place(projection, (hind[0], hind[1], hind[2] - drop_m), radius_m, balls[HIND_HOOVES])
    _place(projection, (fore[0], fore[1], fore[2] - drop_m), radius_m, balls[FORE_HOOVES])


@inline_kernel
def handler_height_m(projection: Projection) -> float:
    camera_m = projection.position_m[2]
    return min(_HANDLER_M, max(camera_m - _HEADROOM_M, camera_m / 2))


@inline_kernel
def place_handler(
    projection: Projection, stations: np.ndarray, board_m: float, balls: np.ndarray
) -> bool:
    """An upright spine. Tell whether it is all in front of the camera."""
    x, y = point_at(stations, board_m - HANDLER_BEHIND_M, 0.0)
    low_m, high_m = _HANDLER_RADIUS_M, handler_height_m(projection) - _HANDLER_RADIUS_M
    feet, waist, chest = (x, y, low_m), (x, y, (low_m + high_m) / 2), (x, y, high_m)
    _place_spine(projection, feet, waist, chest, _HANDLER_RADIUS_M, balls)
    return spot_of(projection, x, y, high_m).depth_m > 1.5 * _HANDLER_RADIUS_M


@inline_kernel
def _place_spine(
    projection: Projection,
    tail: Vector,
    middle: Vector,
    head: Vector,
    radius_m: float,
    balls: np.ndarray,
) -> None:
    _place(projection, tail, radius_m, balls[TAIL])
    _place(projection, middle, radius_m, balls[MIDDLE])
    _place(projection, head, radius_m, balls[HEAD])


@kernel
def fill_spine(balls: np.ndarray) -> None:
    """Add the balls between those that were placed, which a whole box does not need."""
    _place_midway(balls[TAIL], balls[MIDDLE], balls[TAIL + 1])
    _place_midway(balls[MIDDLE], balls[HEAD], balls[MIDDLE + 1])


@inline_kernel
def _between(start: Vector, end: Vector, share: float) -> Vector:
    return (
        start[0] + share * (end[0] - start[0]),
        start[1] + share * (end[1] - start[1]),
        start[2] + share * (end[2] - start[2]),
    )


@inline_kernel
def _place(projection: Projection, place_m: Vector, radius_m: float, ball: np.void) -> None:
    spot = spot_of(projection, place_m[0], place_m[1], place_m[2])
    ball["x_m"], ball["y_m"], ball["z_m"], ball["radius_m"] = *place_m, radius_m
    ball["x"], ball["y"], ball["distance_m"] = spot.x_px, spot.y_px, spot.distance_m
    ball["half_x"], ball["half_y"] = radius_m * spot.x_px_per_m, radius_m * spot.y_px_per_m


@inline_kernel
def _place_midway(first: np.void, second: np.void, ball: np.void) -> None:
    ball["x_m"], ball["y_m"] = (
        (first["x_m"] + second["x_m"]) / 2,
        (first["y_m"] + second["y_m"]) / 2,
    )
    ball["z_m"], ball["radius_m"] = (first["z_m"] + second["z_m"]) / 2, first["radius_m"]
    ball["x"], ball["y"] = (first["x"] + second["x"]) / 2, (first["y"] + second["y"]) / 2
    ball["half_x"] = (first["half_x"] + second["half_x"]) / 2
    ball["half_y"] = (first["half_y"] + second["half_y"]) / 2
    ball["distance_m"] = (first["distance_m"] + second["distance_m"]) / 2
