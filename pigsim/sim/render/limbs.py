"""Drawing pigs where the camera's projection puts them: a body, four legs and a shadow."""

import math
from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.sim.figures import HOOVES_RADIUS_WIDTHS, SPINE_HEIGHT_WIDTHS, hips_m, spine_m
from pigsim.sim.projection import Projection, SeenPlace, Vector, spot_of
from pigsim.sim.render.brushes import Heights, Placement, Stamp, Words, paste, shadow

_LEG_RADIUS_WIDTHS = 0.2
_STRIDE_WIDTHS = 0.3  # how far a hoof swings each way
_LEAST_SLANT = 1.01  # distance over drop: seen more steeply, the body covers the legs


class Stride(NamedTuple):
    swing: float  # -1 to 1
    stretch: float  # the sprite's length over the body's: more than 1 if it is smeared


@kernel
def draw_pig(
    frame: Words,
    projection: Projection,
    pose: np.void,
    body: Stamp,
    leg: Stamp,
    gait: Stride,
    brightness: float,
    steps_per_m: float,
) -> None:
    tail, middle, head = spine_m(pose)
    width_m, right_x, right_y = pose["width_m"], -pose["heading_y"], pose["heading_x"]
    sway_m = 0.035 * gait.swing * width_m
    swayed = middle[0] - sway_m * right_x, middle[1] - sway_m * right_y, middle[2]
    place, heights = _lay(projection, tail, swayed, head, width_m / 2, body, gait.stretch)
    paste(frame, body, place, heights, brightness, steps_per_m)
    drop_m = projection.position_m[2] - middle[2]
    if spot_of(projection, middle[0], middle[1], middle[2]).distance_m < _LEAST_SLANT * drop_m:
        return
    radius_m = _LEG_RADIUS_WIDTHS * width_m
    leg_m = SPINE_HEIGHT_WIDTHS * width_m - radius_m
    for number, (x, y, z) in enumerate(hips_m(tail, middle, head)):
        for side in (-1, 1):
            right_m = side * (HOOVES_RADIUS_WIDTHS - _LEG_RADIUS_WIDTHS / 3) * width_m
            hip = x + right_m * right_x, y + right_m * right_y, z - 0.3 * width_m
            ahead_m = side * (2 * number - 1) * gait.swing * _STRIDE_WIDTHS * width_m
            hoof = hip[0] + ahead_m * right_y, hip[1] - ahead_m * right_x, z - leg_m
            knee = (hip[0] + hoof[0]) / 2, (hip[1] + hoof[1]) / 2, (hip[2] + hoof[2]) / 2
            place, heights = _lay(projection, hip, knee, hoof, radius_m, leg, 1.0)
            paste(frame, leg, place, heights, brightness, steps_per_m)


@kernel
def draw_shadows(
    frame: Words,
    projection: Projection,
    poses: np.ndarray,
    shift: tuple[float, float],
    darkness: float,
) -> None:
    """On the floor, each moved by `shift` in widths of its pig."""
    for pose in poses:
        tail, _, head = spine_m(pose)
        x_m, y_m = shift[0] * pose["width_m"], shift[1] * pose["width_m"]
        start = spot_of(projection, tail[0] + x_m, tail[1] + y_m, 0.0)
        end = spot_of(projection, head[0] + x_m, head[1] + y_m, 0.0)
        shadow(frame, _around(start, end, 0.95 * pose["width_m"]), darkness)


@kernel
def _lay(
    projection: Projection,
    start_m: Vector,
    middle_m: Vector,
    end_m: Vector,
    radius_m: float,
    sprite: Stamp,
    stretch: float,
) -> tuple[Placement, Heights]:
    """Where a sprite goes to cover a bent capsule, and how high each part of it then is."""
    start = spot_of(projection, start_m[0], start_m[1], start_m[2])
    middle = spot_of(projection, middle_m[0], middle_m[1], middle_m[2])
    end = spot_of(projection, end_m[0], end_m[1], end_m[2])
    straight = _around(start, end, radius_m)
    x, y = straight.heading_x, straight.heading_y
    bend_px = (straight.y_px - middle.y_px) * x - (straight.x_px - middle.x_px) * y
    spine_px = math.hypot(end.x_px - start.x_px, end.y_px - start.y_px)
    start_px, end_px = _px_per_m(start, -y, x), _px_per_m(end, -y, x)
    rows, columns = sprite.words.shape
    place = Placement(
        straight.x_px + bend_px / 2 * y,
        straight.y_px - bend_px / 2 * x,
        x,
        y,
        # The sprite's clear border lies outside the capsule.
        straight.length_px * stretch * columns / (columns - 2),
        straight.width_px * rows / (rows - 2),
        bend_px,
        (end_px - start_px) / (end_px + start_px),
        spine_px / 2,
    )
    # Its rim lies in the plane that faces the camera, which climbs toward the picture's "up".
    top = spot_of(projection, middle_m[0], middle_m[1], middle_m[2] + radius_m)
    up_x, up_y = top.x_px - middle.x_px, top.y_px - middle.y_px
    up_px = math.hypot(up_x, up_y) + 1e-9
    steepness = (projection.position_m[2] - middle_m[2]) / middle.distance_m
    climb = radius_m * (1 - steepness * steepness) / (up_px * up_px)
    heights = Heights(
        (start_m[2] + 2 * middle_m[2] + end_m[2]) / 4,
        (end_m[2] - start_m[2]) / max(spine_px, 1.0),
        climb * (up_x * x + up_y * y),
        climb * (up_y * x - up_x * y),
        radius_m * steepness,
    )
    return place, heights


@inline_kernel
def _around(start: SeenPlace, end: SeenPlace, radius_m: float) -> Placement:
    """The rectangle round a straight capsule."""
    x, y = end.x_px - start.x_px + 1e-6, end.y_px - start.y_px
    spine_px = math.hypot(x, y)
    x, y = x / spine_px, y / spine_px
    behind_px, ahead_px = radius_m * _px_per_m(start, x, y), radius_m * _px_per_m(end, x, y)
    length_px = behind_px + spine_px + ahead_px
    to_middle_px = length_px / 2 - behind_px
    width_px = radius_m * (_px_per_m(start, -y, x) + _px_per_m(end, -y, x))
    middle_x, middle_y = start.x_px + to_middle_px * x, start.y_px + to_middle_px * y
    return Placement(middle_x, middle_y, x, y, length_px, width_px, 0.0, 0.0, spine_px / 2)


@inline_kernel
def _px_per_m(spot: SeenPlace, x: float, y: float) -> float:
    return spot.x_px_per_m * x * x + spot.y_px_per_m * y * y
