"""What hides a pig from the camera: nearer pigs, the handler, the board and the walls.

Each takes a share of a ball's width, from one side.
"""

import math

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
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
def uncover(balls: np.ndarray) -> None:
    for number in range(BALLS):
        ball = balls[number]
        ball["hidden"] = 0.0
        ball["left"] = ball["top"] = ball["right"] = ball["bottom"] = 1.0


@inline_kernel
def whole_box(balls: np.ndarray, has_hooves: bool) -> Corners:
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for number in (TAIL, MIDDLE, HEAD, HIND_HOOVES, FORE_HOOVES):
        ball = balls[number if has_hooves or number < SPINE_BALLS else MIDDLE]
        x, y, half_x, half_y = ball["x"], ball["y"], ball["half_x"], ball["half_y"]
        left, right = -_greater(-left, half_x - x), _greater(right, x + half_x)
        top, bottom = -_greater(-top, half_y - y), _greater(bottom, y + half_y)
    return left, top, right, bottom


@kernel
def box_within(balls: np.ndarray, frame: Corners, less_hidden: bool) -> Corners:
    """The box round the part of a pig that is in the frame, and perhaps only what shows of it."""
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for number in range(BALLS):
        ball = balls[number]
        x, y, half_x, half_y = ball["x"], ball["y"], ball["half_x"], ball["half_y"]
        out_x, out_y = max(frame[0] - x, x - frame[2]), max(frame[1] - y, y - frame[3])
        if less_hidden and ball["hidden"] > _GONE:
            continue
        if out_x >= half_x or out_y >= half_y:
            # The legs or the body that lead to it reach the frame's edge.
            left, right = (
                min(left, x) if x < frame[0] else left,
                max(right, x) if x > frame[2] else right,
            )
            top, bottom = (
                min(top, y) if y < frame[1] else top,
                max(bottom, y) if y > frame[3] else bottom,
            )
            continue
        wide = math.sqrt(1 - (out_y / half_y) * (out_y / half_y)) if out_y > 0 else 1.0
        high = math.sqrt(1 - (out_x / half_x) * (out_x / half_x)) if out_x > 0 else 1.0
        left = min(left, x - half_x * (min(ball["left"], wide) if less_hidden else wide))
        right = max(right, x + half_x * (min(ball["right"], wide) if less_hidden else wide))
        top = min(top, y - half_y * (min(ball["top"], high) if less_hidden else high))
        bottom = max(bottom, y + half_y * (min(ball["bottom"], high) if less_hidden else high))
    return max(left, frame[0]), max(top, frame[1]), min(right, frame[2]), min(bottom, frame[3])


@inline_kernel
def hidden_share(balls: np.ndarray, frame: Corners) -> float:
    """Of the part of a pig's body that is in the frame."""
    hidden = weights = 0.0
    for number in range(SPINE_BALLS):
        ball = balls[number]
        is_in_frame = frame[0] <= ball["x"] <= frame[2] and frame[1] <= ball["y"] <= frame[3]
        weight = 1.0 if is_in_frame else 0.01
        hidden, weights = hidden + weight * min(ball["hidden"], 1.0), weights + weight
    return hidden / weights


@kernel
def hide_behind_body(balls: np.ndarray, other: np.ndarray) -> None:
    """Hide a pig's balls behind the spine of `other`. Having no branches makes it much faster."""
    tail, middle, head = other[TAIL], other[MIDDLE], other[HEAD]
    middle_x, middle_y, distance_m = middle["x"], middle["y"], middle["distance_m"]
    tail_x, tail_y = tail["x"] - middle_x, tail["y"] - middle_y
    head_x, head_y = head["x"] - middle_x, head["y"] - middle_y
    tail_m, head_m = tail["distance_m"] - distance_m, head["distance_m"] - distance_m
    per_tail = 1 / (tail_x * tail_x + tail_y * tail_y + 1e-9)
    per_head = 1 / (head_x * head_x + head_y * head_y + 1e-9)
    half_x, half_y = middle["half_x"], middle["half_y"]
    per_m = 1 / (_PRESSED_RADII * middle["radius_m"])
    for number in range(BALLS):
        ball = balls[number]
        # From the ball to the nearest point of that spine.
        x, y = middle_x - ball["x"], middle_y - ball["y"]
        to_tail = -(x * tail_x + y * tail_y) * per_tail
        to_head = -(x * head_x + y * head_y) * per_head
        is_headward, along = to_head > to_tail, _share(_greater(to_tail, to_head))
        x += along * (head_x if is_headward else tail_x) + 1e-6
        y += along * (head_y if is_headward else tail_y)
        nearest_m = distance_m + along * (head_m if is_headward else tail_m)
        behind = _share(0.5 + (ball["distance_m"] - nearest_m) * per_m)
        gap = math.sqrt(x * x + y * y)
        per_gap = 1 / gap
        x, y = x * per_gap, y * per_gap
        own = ball["half_x"] * x * x + ball["half_y"] * y * y
        overlap = own + half_x * x * x + half_y * y * y - gap
        _hide(ball, behind * _share(overlap / (2 * own)), x, y)


@kernel
def hide_behind_walls(
    projection: Projection, stations: np.ndarray, wall_m: float, balls: np.ndarray
) -> None:
    x, y, _ = _sight_line_at(projection, balls[MIDDLE], wall_m)
    number, _, _ = locate(stations, station_at(stations, x), x, y)
    station = stations[number]
    for ball in balls:
        ahead_m, right_m, radius_m = _from(projection, station, ball, wall_m)
        over_m = abs(right_m) - station["half_width_m"] - station["widening"] * ahead_m
        if ball["z_m"] < wall_m and over_m > -radius_m:
            side = 1.0 if right_m > 0 else -1.0
            x, y = -side * station["forward_y"], side * station["forward_x"]
            _hide_from(projection, ball, 0.5 + over_m / (2 * radius_m), x, y)


@kernel
def hide_behind_board(
    projection: Projection, stations: np.ndarray, board_m: float, balls: np.ndarray
) -> None:
    """The board stands across the corridor, and hides what is beyond it from the camera."""
    station = stations[station_at(stations, board_m)]
    for ball in balls:
        ahead_m, _, _ = _from(projection, station, ball, ball["z_m"])
        side = 1.0 if ahead_m > board_m - station["along_m"] else -1.0
        ahead_m, right_m, radius_m = _from(projection, station, ball, BOARD_HEIGHT_M)
        over_m = side * (board_m - station["along_m"] - ahead_m)
        is_within = abs(right_m) < BOARD_SHARE * station["half_width_m"]
        if ball["z_m"] < BOARD_HEIGHT_M and is_within and over_m > -radius_m:
            x, y = -side * station["forward_x"], -side * station["forward_y"]
            _hide_from(projection, ball, 0.5 + over_m / (2 * radius_m), x, y)


@inline_kernel
def _sight_line_at(projection: Projection, ball: np.void, z_m: float) -> tuple[float, float, float]:
    """Where the line from a ball to the camera is at the height `z_m`, and the ball's radius."""
    x_m, y_m, height_m = projection.position_m
    left = max(height_m - z_m, 0.01) / max(height_m - ball["z_m"], 0.01)
    return (
        x_m + left * (ball["x_m"] - x_m),
        y_m + left * (ball["y_m"] - y_m),
        left * ball["radius_m"],
    )


@inline_kernel
def _from(
    projection: Projection, station: np.void, ball: np.void, z_m: float
) -> tuple[float, float, float]:
    """The same, in metres ahead of and to the right of a station."""
    x, y, radius_m = _sight_line_at(projection, ball, z_m)
    ahead_m, right_m = from_station(station, x, y)
    return ahead_m, right_m, radius_m


@inline_kernel
def _hide_from(projection: Projection, ball: np.void, share: float, x: float, y: float) -> None:
    """Hide a share of a ball from the side that (x, y) points to in the world."""
    forward_x, forward_y = projection.forward_x, projection.forward_y
    _hide(ball, _share(share), x * forward_x - y * forward_y, x * forward_y + y * forward_x)


@inline_kernel
def _hide(ball: np.void, share: float, x: float, y: float) -> None:
    """Cut `share` of its width off a ball, on the side that (x, y) points to in the picture."""
    ball["hidden"] += share * share * (3 - 2 * share)  # about the share of its area
    # A cut that comes aslant takes little from the ball's box.
    sideways, downward = 2 * share * x * x * x * abs(x), 2 * share * y * y * y * abs(y)
    ball["left"] -= _greater(-sideways, 0.0)
    ball["right"] -= _greater(sideways, 0.0)
    ball["top"] -= _greater(-downward, 0.0)
    ball["bottom"] -= _greater(downward, 0.0)


@inline_kernel
def _share(value: float) -> float:
    return _greater(value if value < 1 else 1.0, 0.0)


@inline_kernel
def _greater(first: float, second: float) -> float:
    return first if first > second else second  # `max` also looks for NaN, which is slow
