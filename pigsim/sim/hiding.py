"""What hides a pig from the camera: nearer pigs, the handler, the board and the walls.

Each takes a share of a ball's width, from one side. The loops over balls have no branches, so
that the compiler can work on several balls at once.
"""

import math

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.sim.arithmetic import greater, lesser
from pigsim.sim.boxes import Corners
from pigsim.sim.corridor import from_station, locate, station_at
from pigsim.sim.figures import (
    BALLS,
    BOARD_HEIGHT_M,
    BOARD_SHARE,
    FORE_HOOVES,
    HEAD,
    HIND_HOOVES,
    MIDDLE,
    SPINE_BALLS,
    TAIL,
)
from pigsim.sim.projection import Projection

_GONE = 0.9  # of a ball: with so much hidden, it no longer stretches the pig's box
_PRESSED_RADII = 1.5  # bodies whose distances differ by much less share their overlap


@inline_kernel
def uncover(figure: np.void) -> None:
    for ball in range(BALLS):
        figure["hidden"][ball] = 0.0
        figure["reach_left"][ball] = figure["reach_up"][ball] = 1.0
        figure["reach_right"][ball] = figure["reach_down"][ball] = 1.0


@inline_kernel
def whole_box(figure: np.void) -> Corners:
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for ball in (TAIL, MIDDLE, HEAD, HIND_HOOVES, FORE_HOOVES):
        x, half_x = figure["x"][ball], figure["half_x"][ball]
        y, half_y = figure["y"][ball], figure["half_y"][ball]
        left, right = lesser(left, x - half_x), greater(right, x + half_x)
        top, bottom = lesser(top, y - half_y), greater(bottom, y + half_y)
    return left, top, right, bottom


@kernel
def box_within(figure: np.void, frame: Corners, less_hidden: bool) -> Corners:
    """The box round the part of a pig that is in the frame, and perhaps only what shows of it."""
    slack = 0.0 if less_hidden else math.inf
    for ball in range(BALLS):
        x, half_x = figure["x"][ball], figure["half_x"][ball]
        y, half_y = figure["y"][ball], figure["half_y"][ball]
        out_x = greater(greater(frame[0] - x, x - frame[2]), 0.0) / half_x
        out_y = greater(greater(frame[1] - y, y - frame[3]), 0.0) / half_y
        # Of a ball that is outside, only the legs or body that lead to it reach the frame's edge.
        is_in = greater(out_x, out_y) < 1
        is_gone = figure["hidden"][ball] > _GONE + slack
        wide = math.sqrt(greater(1 - out_y * out_y, 0.0))
        high = math.sqrt(greater(1 - out_x * out_x, 0.0))
        left = x - half_x * lesser(figure["reach_left"][ball] + slack, wide)
        top = y - half_y * lesser(figure["reach_up"][ball] + slack, high)
        right = x + half_x * lesser(figure["reach_right"][ball] + slack, wide)
        bottom = y + half_y * lesser(figure["reach_down"][ball] + slack, high)
        figure["left"][ball] = left if (is_in | (x < frame[0])) > is_gone else math.inf
        figure["top"][ball] = top if (is_in | (y < frame[1])) > is_gone else math.inf
        figure["right"][ball] = right if (is_in | (x > frame[2])) > is_gone else -math.inf
        figure["bottom"][ball] = bottom if (is_in | (y > frame[3])) > is_gone else -math.inf
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for ball in range(BALLS):
        left, right = lesser(left, figure["left"][ball]), greater(right, figure["right"][ball])
        top, bottom = lesser(top, figure["top"][ball]), greater(bottom, figure["bottom"][ball])
    left, right = greater(left, frame[0]), lesser(right, frame[2])
    return left, greater(top, frame[1]), right, lesser(bottom, frame[3])


@inline_kernel
def hidden_share(figure: np.void, frame: Corners) -> float:
    """Of the part of a pig's body that is in the frame."""
    hidden = weights = 0.0
    for ball in range(SPINE_BALLS):
        x, y = figure["x"][ball], figure["y"][ball]
        weight = 1.0 if frame[0] <= x <= frame[2] and frame[1] <= y <= frame[3] else 0.01
        hidden, weights = hidden + weight * lesser(figure["hidden"][ball], 1.0), weights + weight
    return hidden / weights


@kernel
def hide_behind_body(figure: np.void, other: np.void) -> None:
    """Hide a pig behind the spine of `other`."""
    middle_x, middle_y = other["x"][MIDDLE], other["y"][MIDDLE]
    tail_x, tail_y = other["x"][TAIL] - middle_x, other["y"][TAIL] - middle_y
    head_x, head_y = other["x"][HEAD] - middle_x, other["y"][HEAD] - middle_y
    distance_m = other["distance_m"][MIDDLE]
    tail_m, head_m = other["distance_m"][TAIL] - distance_m, other["distance_m"][HEAD] - distance_m
    per_tail = 1 / (tail_x * tail_x + tail_y * tail_y + 1e-9)
    per_head = 1 / (head_x * head_x + head_y * head_y + 1e-9)
    half_x, half_y = other["half_x"][MIDDLE], other["half_y"][MIDDLE]
    per_m = 1 / (_PRESSED_RADII * other["radius_m"][MIDDLE])
    for ball in range(BALLS):
        # From the ball to the nearest point of that spine.
        x, y = middle_x - figure["x"][ball], middle_y - figure["y"][ball]
        to_tail = -(x * tail_x + y * tail_y) * per_tail
        to_head = -(x * head_x + y * head_y) * per_head
        is_headward, along = to_head > to_tail, _share(greater(to_tail, to_head))
        x += along * (head_x if is_headward else tail_x) + 1e-6
        y += along * (head_y if is_headward else tail_y)
        nearest_m = distance_m + along * (head_m if is_headward else tail_m)
        behind = _share(0.5 + (figure["distance_m"][ball] - nearest_m) * per_m)
        gap = math.sqrt(x * x + y * y)
        per_gap = 1 / gap
        x, y = x * per_gap, y * per_gap
        own = figure["half_x"][ball] * x * x + figure["half_y"][ball] * y * y
        overlap = own + half_x * x * x + half_y * y * y - gap
        _hide(figure, ball, behind * _share(overlap / (2 * own)), x, y)


@kernel
def hide_behind_walls(
    projection: Projection, stations: np.ndarray, wall_m: float, figure: np.void
) -> None:
    camera_x, camera_y, height_m = projection.position_m
    rest = _rest_of_way(height_m, figure["z_m"][MIDDLE], wall_m)
    x = camera_x + rest * (figure["x_m"][MIDDLE] - camera_x)
    y = camera_y + rest * (figure["y_m"][MIDDLE] - camera_y)
    number, _, right_m = locate(stations, station_at(stations, x), x, y)
    station, side = stations[number], 1.0 if right_m > 0 else -1.0
    ahead_x, ahead_y, widening = station["forward_x"], station["forward_y"], station["widening"]
    scale = 1 / math.sqrt(1 + widening * widening)
    out_x = (-side * ahead_y - widening * ahead_x) * scale
    out_y = (side * ahead_x - widening * ahead_y) * scale
    face_m = station["x"] * out_x + station["y"] * out_y + station["half_width_m"] * scale
    _hide_behind_sheet(projection, figure, out_x, out_y, face_m, wall_m)


@kernel
def hide_behind_board(
    projection: Projection, stations: np.ndarray, board_m: float, figure: np.void
) -> None:
    """The board stands across the corridor, and hides what is beyond it from the camera."""
    station = stations[station_at(stations, board_m)]
    ahead_m, right_m = from_station(station, figure["x_m"][MIDDLE], figure["y_m"][MIDDLE])
    if abs(right_m) < BOARD_SHARE * station["half_width_m"] + figure["radius_m"][MIDDLE]:
        to_board_m = board_m - station["along_m"]
        side = -1.0 if ahead_m > to_board_m else 1.0
        out_x, out_y = side * station["forward_x"], side * station["forward_y"]
        face_m = station["x"] * out_x + station["y"] * out_y + side * to_board_m
        _hide_behind_sheet(projection, figure, out_x, out_y, face_m, BOARD_HEIGHT_M)


@kernel
def _hide_behind_sheet(
    projection: Projection, figure: np.void, out_x: float, out_y: float, face_m: float, top_m: float
) -> None:
    """An upright sheet, `face_m` from the origin along the unit vector from the pig out to it."""
    camera_m = projection.position_m[0] * out_x + projection.position_m[1] * out_y
    height_m, forward_x, forward_y = (
        projection.position_m[2],
        projection.forward_x,
        projection.forward_y,
    )
    if camera_m <= face_m:
        return
    x, y = out_x * forward_x - out_y * forward_y, out_x * forward_y + out_y * forward_x
    for ball in range(BALLS):
        run_m = camera_m - figure["x_m"][ball] * out_x - figure["y_m"][ball] * out_y
        rise_m = height_m - figure["z_m"][ball]
        # How far the line from the ball's centre to the camera passes under the sheet's top.
        under_m = (camera_m - face_m) * rise_m - (height_m - top_m) * run_m
        under_m /= math.sqrt(run_m * run_m + rise_m * rise_m)
        radius_m = figure["radius_m"][ball] * _rest_of_way(height_m, figure["z_m"][ball], top_m)
        _hide(figure, ball, _share(0.5 + under_m / (2 * radius_m)), x, y)


@inline_kernel
def _rest_of_way(camera_m: float, from_m: float, to_m: float) -> float:
    """The share of the way up to the camera that is left, on rising from one height to another."""
    return greater(camera_m - to_m, 0.01) / greater(camera_m - from_m, 0.01)


@inline_kernel
def _hide(figure: np.void, ball: int, share: float, x: float, y: float) -> None:
    """Cut `share` of its width off a ball, on the side that (x, y) points to in the picture."""
    figure["hidden"][ball] += share * share * (3 - 2 * share)  # about the share of its area
    # A cut that comes aslant takes little from the ball's box.
    sideways, downward = 2 * share * x * x * x * abs(x), 2 * share * y * y * y * abs(y)
    figure["reach_left"][ball] -= greater(-sideways, 0.0)
    figure["reach_right"][ball] -= greater(sideways, 0.0)
    figure["reach_up"][ball] -= greater(-downward, 0.0)
    figure["reach_down"][ball] -= greater(downward, 0.0)


@inline_kernel
def _share(value: float) -> float:
    return greater(lesser(value, 1.0), 0.0)
