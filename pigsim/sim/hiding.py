"""What hides a pig from the camera: nearer pigs, the handler, the board and the walls.

Each takes a share of a ball's width, from one side.
"""

import math

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.sim.arithmetic import clamp
from pigsim.sim.boxes import Corners
from pigsim.sim.corridor import from_station, locate, station_at
from pigsim.sim.figures import BALLS, BOARD_HEIGHT_M, BOARD_SHARE, HEAD, MIDDLE, SPINE_BALLS, TAIL
from pigsim.sim.projection import Projection

_GONE = 0.9  # of a ball: with so much hidden, it no longer stretches the pig's box
_PRESSED_RADII = 1.5  # bodies whose distances differ by much less share their overlap


@inline_kernel
def whole_box(balls: np.ndarray, count: int) -> Corners:
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for number in range(count):
        ball = balls[number]
        left, right = min(left, ball["x"] - ball["half_x"]), max(right, ball["x"] + ball["half_x"])
        top, bottom = min(top, ball["y"] - ball["half_y"]), max(bottom, ball["y"] + ball["half_y"])
    return left, top, right, bottom


@kernel
def box_within(balls: np.ndarray, frame: Corners, less_hidden: bool) -> Corners:
    """The box round the part of a pig that is in the frame, and perhaps only what shows of it."""
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for number in range(BALLS):
        ball = balls[number]
        x, y, half_x, half_y = ball["x"], ball["y"], ball["half_x"], ball["half_y"]
        out_x, out_y = max(frame[0] - x, x - frame[2]), max(frame[1] - y, y - frame[3])
        is_trimmed = less_hidden and ball["hidden"] > 0
        if out_x >= half_x or out_y >= half_y or (is_trimmed and ball["hidden"] > _GONE):
            continue
        wide = math.sqrt(1 - (out_y / half_y) * (out_y / half_y)) if out_y > 0 else 1.0
        high = math.sqrt(1 - (out_x / half_x) * (out_x / half_x)) if out_x > 0 else 1.0
        left = min(left, x - half_x * (min(ball["left"], wide) if is_trimmed else wide))
        right = max(right, x + half_x * (min(ball["right"], wide) if is_trimmed else wide))
        top = min(top, y - half_y * (min(ball["top"], high) if is_trimmed else high))
        bottom = max(bottom, y + half_y * (min(ball["bottom"], high) if is_trimmed else high))
    return left, top, right, bottom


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
def hide_behind_body(balls: np.ndarray, other: np.ndarray) -> bool:
    """Hide a pig's balls behind the spine of `other`, and tell whether that touched any."""
    tail, middle, head = other[TAIL], other[MIDDLE], other[HEAD]
    tail_x, tail_y = tail["x"] - middle["x"], tail["y"] - middle["y"]
    head_x, head_y = head["x"] - middle["x"], head["y"] - middle["y"]
    per_tail = 1 / (tail_x * tail_x + tail_y * tail_y + 1e-9)
    per_head = 1 / (head_x * head_x + head_y * head_y + 1e-9)
    widest = max(max(tail["half_x"], tail["half_y"]), max(head["half_x"], head["half_y"]))
    is_touched = False
    for number in range(BALLS):
        ball = balls[number]
        x, y = middle["x"] - ball["x"], middle["y"] - ball["y"]
        to_tail = -(x * tail_x + y * tail_y) * per_tail
        to_head = -(x * head_x + y * head_y) * per_head
        is_headward, share = to_head > to_tail, clamp(max(to_tail, to_head), 0.0, 1.0)
        x += share * (head_x if is_headward else tail_x)
        y += share * (head_y if is_headward else tail_y)
        reach = widest + max(ball["half_x"], ball["half_y"])
        if x * x + y * y < reach * reach:
            is_touched |= _hide_behind(ball, x, y, middle, head if is_headward else tail, share)
    return is_touched


@inline_kernel
def _hide_behind(
    ball: np.void, x: float, y: float, middle: np.void, end: np.void, share: float
) -> bool:
    """The nearest point of the other's spine is (x, y) away, at `share` from `middle` to `end`."""
    distance_m = middle["distance_m"] + share * (end["distance_m"] - middle["distance_m"])
    behind = 0.5 + (ball["distance_m"] - distance_m) / (_PRESSED_RADII * middle["radius_m"])
    if behind <= 0:
        return False
    gap = math.sqrt(x * x + y * y)
    x, y = (x / gap, y / gap) if gap > 0 else (1.0, 0.0)
    own = ball["half_x"] * x * x + ball["half_y"] * y * y
    other = (middle["half_x"] + share * (end["half_x"] - middle["half_x"])) * x * x
    other += (middle["half_y"] + share * (end["half_y"] - middle["half_y"])) * y * y
    return _hide(ball, min(behind, 1.0) * min((own + other - gap) / (2 * own), 1.0), x, y)


@kernel
def hide_behind_walls(
    projection: Projection, stations: np.ndarray, wall_m: float, balls: np.ndarray
) -> bool:
    x, y, _ = _sight_line_at(projection, balls[MIDDLE], wall_m)
    number, _, _ = locate(stations, station_at(stations, x), x, y)
    station, is_touched = stations[number], False
    for ball in balls:
        ahead_m, right_m, radius_m = _from(projection, station, ball, wall_m)
        over_m = abs(right_m) - station["half_width_m"] - station["widening"] * ahead_m
        if ball["z_m"] < wall_m and over_m > -radius_m:
            side = 1.0 if right_m > 0 else -1.0
            x, y = -side * station["forward_y"], side * station["forward_x"]
            is_touched |= _hide_from(projection, ball, 0.5 + over_m / (2 * radius_m), x, y)
    return is_touched


@kernel
def hide_behind_board(
    projection: Projection, stations: np.ndarray, board_m: float, balls: np.ndarray
) -> bool:
    """The board stands across the corridor, and hides what is beyond it from the camera."""
    station, is_touched = stations[station_at(stations, board_m)], False
    for ball in balls:
        ahead_m, _, _ = _from(projection, station, ball, ball["z_m"])
        side = 1.0 if ahead_m > board_m - station["along_m"] else -1.0
        ahead_m, right_m, radius_m = _from(projection, station, ball, BOARD_HEIGHT_M)
        over_m = side * (board_m - station["along_m"] - ahead_m)
        is_within = abs(right_m) < BOARD_SHARE * station["half_width_m"]
        if ball["z_m"] < BOARD_HEIGHT_M and is_within and over_m > -radius_m:
            x, y = -side * station["forward_x"], -side * station["forward_y"]
            is_touched |= _hide_from(projection, ball, 0.5 + over_m / (2 * radius_m), x, y)
    return is_touched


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
def _hide_from(projection: Projection, ball: np.void, share: float, x: float, y: float) -> bool:
    """Hide a share of a ball from the side that (x, y) points to in the world."""
    forward_x, forward_y = projection.forward_x, projection.forward_y
    return _hide(
        ball, min(share, 1.0), x * forward_x - y * forward_y, x * forward_y + y * forward_x
    )


@inline_kernel
def _hide(ball: np.void, share: float, x: float, y: float) -> bool:
    """Cut `share` of its width off a ball, on the side that (x, y) points to in the picture."""
    if share <= 0:
        return False
    if ball["hidden"] == 0:
        ball["left"] = ball["top"] = ball["right"] = ball["bottom"] = 1.0
    ball["hidden"] += share * share * (3 - 2 * share)  # about the share of its area
    cut = 1 - 2 * share
    half_chord = math.sqrt(1 - cut * cut)
    ball["left"] = min(ball["left"], _reach(cut, half_chord, -x, y))
    ball["right"] = min(ball["right"], _reach(cut, half_chord, x, y))
    ball["top"] = min(ball["top"], _reach(cut, half_chord, -y, x))
    ball["bottom"] = min(ball["bottom"], _reach(cut, half_chord, y, x))
    return True


@inline_kernel
def _reach(cut: float, half_chord: float, toward: float, aside: float) -> float:
    """How far a unit disc reaches one way, once all beyond `cut` in some direction is gone."""
    return cut * toward + half_chord * abs(aside) if toward > cut else 1.0
