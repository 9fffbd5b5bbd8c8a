"""Pigs and the handler in three dimensions, as balls that the camera sees.

A pig is five balls along its spine, which bends at the middle, and three round its legs:

      tail  middle  head
      ( 0 )(1)( 2 )(3)( 4 )
       (5)          |
       (6)         (7)
"""

import math

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.sim.corridor import point_at
from pigsim.sim.projection import Projection, Vector, spot_of

TAIL, MIDDLE, HEAD, HOCKS, HIND_HOOVES, FORE_HOOVES = 0, 2, 4, 5, 6, 7
SPINE_BALLS = 5
BALLS = 8

SPINE_HEIGHT_WIDTHS = 1.3  # a finisher's back is then 0.55 m high, and a weaner's 0.23 m
HOOVES_RADIUS_WIDTHS = 0.3
BOARD_HEIGHT_M = 0.7
BOARD_SHARE = 0.8  # of the corridor's width
HANDLER_BEHIND_M = 0.35  # the board

_REARING_WIDTHS = (0.6, 0.9, 1.1)  # what climbing on another adds at the tail, middle and head
_HANDLER_M = 1.7
_HANDLER_RADIUS_M = 0.22
_HEADROOM_M = 0.6  # the handler stoops to keep this far below a low camera

# Each field has a number for each ball, so that the compiler works on several balls at once.
_FIELDS = (
    *("x_m", "y_m", "z_m", "radius_m"),
    # In the picture, where it is an ellipse.
    *("x", "y", "half_x", "half_y", "distance_m"),
    # The share of it that is hidden, and how far what is left reaches each way, from -1 to 1.
    *("hidden", "reach_left", "reach_up", "reach_right", "reach_down"),
    *("left", "top", "right", "bottom"),
)
FIGURE = np.dtype([(name, "f8", BALLS) for name in _FIELDS])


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
def place_pig(projection: Projection, pose: np.void, figure: np.void) -> None:
    tail, middle, head = spine_m(pose)
    width_m = pose["width_m"]
    _lay_spine(figure, tail, middle, head, width_m / 2)
    hind, fore = hips_m(tail, middle, head)
    radius_m = HOOVES_RADIUS_WIDTHS * width_m
    drop_m = SPINE_HEIGHT_WIDTHS * width_m - radius_m / 2
    _lay(figure, HOCKS, (hind[0], hind[1], hind[2] - 0.6 * drop_m), radius_m)
    _lay(figure, HIND_HOOVES, (hind[0], hind[1], hind[2] - drop_m), radius_m)
    _lay(figure, FORE_HOOVES, (fore[0], fore[1], fore[2] - drop_m), radius_m)
    _project(projection, figure)


@inline_kernel
def handler_height_m(projection: Projection) -> float:
    camera_m = projection.position_m[2]
    return min(_HANDLER_M, max(camera_m - _HEADROOM_M, camera_m / 2))


@kernel
def place_handler(
    projection: Projection, stations: np.ndarray, board_m: float, figure: np.void
) -> bool:
    """An upright spine. Tell whether it is all in front of the camera."""
    x, y = point_at(stations, board_m - HANDLER_BEHIND_M, 0.0)
    low_m, high_m = _HANDLER_RADIUS_M, handler_height_m(projection) - _HANDLER_RADIUS_M
    feet, waist, chest = (x, y, low_m), (x, y, (low_m + high_m) / 2), (x, y, high_m)
    _lay_spine(figure, feet, waist, chest, _HANDLER_RADIUS_M)
    for ball in range(SPINE_BALLS, BALLS):
        _lay(figure, ball, feet, _HANDLER_RADIUS_M)
    _project(projection, figure)
    return spot_of(projection, x, y, high_m).depth_m > 1.5 * _HANDLER_RADIUS_M


@inline_kernel
def _lay_spine(
    figure: np.void, tail: Vector, middle: Vector, head: Vector, radius_m: float
) -> None:
    _lay(figure, TAIL, tail, radius_m)
    _lay(figure, TAIL + 1, _between(tail, middle, 0.5), radius_m)
    _lay(figure, MIDDLE, middle, radius_m)
    _lay(figure, MIDDLE + 1, _between(middle, head, 0.5), radius_m)
    _lay(figure, HEAD, head, radius_m)


@inline_kernel
def _lay(figure: np.void, ball: int, place_m: Vector, radius_m: float) -> None:
    figure["x_m"][ball], figure["y_m"][ball], figure["z_m"][ball] = place_m
    figure["radius_m"][ball] = radius_m


@inline_kernel
def _between(start: Vector, end: Vector, share: float) -> Vector:
    return (
        start[0] + share * (end[0] - start[0]),
        start[1] + share * (end[1] - start[1]),
        start[2] + share * (end[2] - start[2]),
    )


@inline_kernel
def _project(projection: Projection, figure: np.void) -> None:
    for ball in range(BALLS):
        spot = spot_of(projection, figure["x_m"][ball], figure["y_m"][ball], figure["z_m"][ball])
        figure["x"][ball], figure["y"][ball] = spot.x_px, spot.y_px
        figure["half_x"][ball] = figure["radius_m"][ball] * spot.x_px_per_m
        figure["half_y"][ball] = figure["radius_m"][ball] * spot.y_px_per_m
        figure["distance_m"][ball] = spot.distance_m
