"""Keeping bodies out of walls and of one another, by moving them apart where they touch.

Flesh gives: bodies that overlap by less than their softness only ease apart, so a pig that leans
stays pressed in. Any deeper, they are moved apart at once. A push also turns and bends a body.
"""

import math

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.tables import Ints
from pigsim.sim.arithmetic import clamp
from pigsim.sim.corridor import locate
from pigsim.sim.pig import MOST_BEND, STEP_S, bow_m, reach_m, turn

# Depths of overlap beyond two pigs' softness, as shares of their mean width.
_SETTLED = 0.12
MOST_SQUEEZE = 0.3  # a pig that is pressed harder is forced up on to its neighbour

_SPRING = 0.1  # the share of a soft overlap that goes in a step
_BEND_EASE = 1.5  # of a push, the part that bends a body, against that which moves it
_FRICTION = 7.0  # how much bodies that will give no more slow each other, and wedge in funnels
_MOST_PASSES = 4
_LIFT_PER_STEP = 3.5 * STEP_S
_SLIDING_OFF_PER_S = 0.3  # the longer a pig is up, the harder it works its way down
_FASTEST_SLIDE = 0.1  # widths in a pass
_TURN_EASE = 7.0  # a push at the end of a body turns it: this is 1 / (gyration in lengths)^2


@inline_kernel
def may_touch(first: np.void, second: np.void) -> bool:
    """A quick test, with room for the pushes of this step."""
    x, y = second["x"] - first["x"], second["y"] - first["y"]
    heading_x, heading_y = first["heading_x"], first["heading_y"]
    girth_m = 1.3 * first["radius_m"]
    beside_m = girth_m + reach_m(second, -heading_y, heading_x)
    ahead_m = girth_m + first["half_spine_m"] + reach_m(second, heading_x, heading_y)
    is_level = abs(x * heading_x + y * heading_y) < ahead_m
    return bool(is_level & (abs(y * heading_x - x * heading_y) < beside_m))


@kernel
def settle(
    stations: np.ndarray, pigs: np.ndarray, present: Ints, pairs: Ints, time_s: float
) -> None:
    """Resolve the contacts of `pairs` (P, 2), and raise or lower the pigs that overlap."""
    for number in range(_MOST_PASSES):
        is_settled, spring = True, 0.0 if number else _SPRING
        for pair in range(len(pairs)):
            first, second = pigs[pairs[pair, 0]], pigs[pairs[pair, 1]]
            # Only a pig that was shoved hard can have been driven deep into another.
            is_due = max(first["passes_due"], second["passes_due"]) >= number
            if is_due and _push_apart(first, second, spring, time_s) > _SETTLED:
                first["passes_due"] = second["passes_due"] = number + 1
                is_settled = False
        for slot in present:
            if pigs[slot]["passes_due"] >= number:
                keep_off_walls(stations, pigs[slot])
        if is_settled:
            break
    for pair in range(len(pairs)):
        first, second = pigs[pairs[pair, 0]], pigs[pairs[pair, 1]]
        if first["lift"] + second["lift"] + first["passes_due"] + second["passes_due"] > 0:
            _note_squeeze(first, second)
    for slot in present:
        _rise_or_fall(pigs[slot], time_s)
        pigs[slot]["passes_due"] = 0


@inline_kernel
def gap_between(first: np.void, second: np.void) -> tuple[float, float, float, float]:
    """Between the spines' nearest points: the vector, and each point's metres from its centre."""
    x, y = second["x"] - first["x"], second["y"] - first["y"]
    first_x, first_y = first["heading_x"], first["heading_y"]
    second_x, second_y = second["heading_x"], second["heading_y"]
    first_half, second_half = first["half_spine_m"], second["half_spine_m"]
    cosine = first_x * second_x + first_y * second_y
    on_first, on_second = x * first_x + y * first_y, x * second_x + y * second_y
    # The added terms make nearly parallel bodies meet midway, where they would rock end to end.
    first_m = (on_first * 1.005 - cosine * on_second) / (1.01 - cosine * cosine)
    first_m = clamp(first_m, -first_half, first_half)
    second_m = clamp(first_m * cosine - on_second, -second_half, second_half)
    first_m = clamp(second_m * cosine + on_first, -first_half, first_half)
    x += second_m * second_x - first_m * first_x
    y += second_m * second_y - first_m * first_y
    # Bends are slight beside the flesh's give, so they only lengthen or shorten the straight
    # spines' gap. That fades as the spines meet, or two that cross would seem apart.
    bowed_m2 = bow_m(second, second_m) * (y * second_x - x * second_y)
    bowed_m2 -= bow_m(first, first_m) * (y * first_x - x * first_y)
    scale = max(1 + bowed_m2 / max(x * x + y * y, first["radius_m"] * second["radius_m"]), 0.1)
    x, y = x * scale, y * scale
    return x, y, first_m, second_m


@inline_kernel
def _push_apart(first: np.void, second: np.void, spring: float, time_s: float) -> float:
    """Separate two bodies. If both are on the floor, return their overlap beyond their softness."""
    x, y, first_m, second_m = gap_between(first, second)
    touching_m = first["radius_m"] + second["radius_m"]
    if x * x + y * y >= touching_m * touching_m:
        return 0.0
    distance_m = math.sqrt(x * x + y * y)
    excess = 1 - distance_m / touching_m - first["softness"]
    depth_m = max(excess * touching_m, 0.0) + spring * (touching_m - distance_m)
    if depth_m == 0:
        return 0.0
    is_grounded = first["lift"] + second["lift"] == 0
    if (first["lift"] > 0) != (second["lift"] > 0):
        if max(first["climb_ends_s"], second["climb_ends_s"]) > time_s:
            return 0.0
        depth_m *= min(_SLIDING_OFF_PER_S * max(first["up_s"], second["up_s"]) + 0.1, 0.8)
    if not is_grounded:
        depth_m = min(depth_m, _FASTEST_SLIDE * touching_m)
    if distance_m < 0.2 * touching_m:
        # The spines cross, and only the centres tell which way is apart.
        x, y = second["x"] - first["x"], second["y"] - first["y"] + 1e-9
        distance_m, first_m, second_m = math.sqrt(x * x + y * y), 0.0, 0.0
    x, y = x * (1 / distance_m), y * (1 / distance_m)
    first_lever, first_spin = _leverage(first, first_m, x, y)
    second_lever, second_spin = _leverage(second, second_m, x, y)
    push = depth_m / (
        first["give"] * (1 + first_lever * first_spin)
        + second["give"] * (1 + second_lever * second_spin)
    )
    _shove(first, -push * first["give"], x, y, first_spin)
    _shove(second, push * second["give"], x, y, second_spin)
    if is_grounded and excess > 0:
        _rub(first, second["velocity_x"], second["velocity_y"], excess)
        _rub(second, first["velocity_x"], first["velocity_y"], excess)
    _bend(first, -push * first["give"], x, y, first_m)
    _bend(second, push * second["give"], x, y, second_m)
    return float(excess) if is_grounded else 0.0


@inline_kernel
def _leverage(pig: np.void, at_m: float, x: float, y: float) -> tuple[float, float]:
    """For a push along (x, y) at a point of the spine: its lever, and radians for each metre."""
    lever_m = at_m * (pig["heading_x"] * y - pig["heading_y"] * x)
    return lever_m, lever_m * _TURN_EASE / (pig["length_m"] * pig["length_m"])


@inline_kernel
def _shove(pig: np.void, distance_m: float, x: float, y: float, spin: float) -> None:
    pig["x"] += distance_m * x
    pig["y"] += distance_m * y
    turn(pig, clamp(distance_m * spin, -0.3, 0.3))


@inline_kernel
def _rub(pig: np.void, velocity_x: float, velocity_y: float, depth: float) -> None:
    """Slow a pig toward the speed of what it is pressed `depth` widths too deeply against."""
    beside_m_s = max(velocity_x * pig["heading_x"] + velocity_y * pig["heading_y"], 0.0)
    sliding_m_s = max(pig["speed_m_s"] - beside_m_s, 0.0)
    pig["speed_m_s"] -= sliding_m_s * (1 - 1 / (1 + _FRICTION * depth))


@inline_kernel
def _bend(pig: np.void, distance_m: float, x: float, y: float, at_m: float) -> None:
    """A sideways push moves the part that it meets further than the rest."""
    right_m = distance_m * (pig["heading_x"] * y - pig["heading_y"] * x)
    half_m = pig["half_spine_m"]
    bend = _BEND_EASE * right_m * (abs(at_m) - half_m / 2) / (half_m * half_m)
    pig["bend"] = clamp(pig["bend"] + bend, -MOST_BEND, MOST_BEND)


@inline_kernel
def keep_off_walls(stations: np.ndarray, pig: np.void) -> None:
    """Move a pig out of the walls, and note where it is in the corridor."""
    _take_bearings(stations, pig)
    station = stations[pig["station"]]
    clearance_m = pig["half_width_m"] - abs(pig["right_m"])
    if clearance_m < pig["length_m"] * (0.6 + abs(station["widening"])):
        _slide_along_wall(stations, pig)


@kernel
def _slide_along_wall(stations: np.ndarray, pig: np.void) -> None:
    for attempt in range(6):
        deepest_m = 0.0
        for end in (1.0, -1.0, 0.0):
            at_m = end * pig["half_spine_m"]
            depth_m, x, y = _wall_depth(stations, pig, at_m)
            if depth_m > 0:
                lever_m, spin = _leverage(pig, at_m, x, y)
                # Wedged from wall to wall, a body can only come free by turning.
                spin *= 1 + attempt * attempt
                _shove(pig, depth_m / (1 + lever_m * spin), x, y, spin)
                _rub(pig, 0.0, 0.0, depth_m / (2 * pig["radius_m"]))
                deepest_m = max(deepest_m, depth_m)
        if deepest_m < 0.1 * pig["radius_m"]:
            break
    if attempt > 0 or deepest_m > 0:
        _take_bearings(stations, pig)


@inline_kernel
def _wall_depth(stations: np.ndarray, pig: np.void, at_m: float) -> tuple[float, float, float]:
    """How far the body is into the nearer wall at a point of its spine, and the way out."""
    heading_x, heading_y, aside_m = pig["heading_x"], pig["heading_y"], bow_m(pig, at_m)
    x = pig["x"] + at_m * heading_x - aside_m * heading_y
    y = pig["y"] + at_m * heading_y + aside_m * heading_x
    number, ahead_m, right_m = locate(stations, pig["station"], x, y)
    station = stations[number]
    widening, cosine = station["widening"], 1.0
    if widening != 0:
        # The inside of a bend is shorter than the centre line, so its wall is steeper.
        widening /= max(1 - station["curvature"] * right_m, 0.3)
        cosine = 1 / math.sqrt(1 + widening * widening)
    clearance_m = (station["half_width_m"] + widening * ahead_m - abs(right_m)) * cosine
    out_ahead, out_right = widening * cosine, -cosine if right_m > 0 else cosine
    return (
        pig["radius_m"] - clearance_m,
        out_ahead * station["forward_x"] - out_right * station["forward_y"],
        out_ahead * station["forward_y"] + out_right * station["forward_x"],
    )


@inline_kernel
def _take_bearings(stations: np.ndarray, pig: np.void) -> None:
    pig["station"], ahead_m, pig["right_m"] = locate(stations, pig["station"], pig["x"], pig["y"])
    station = stations[pig["station"]]
    pig["along_m"], pig["half_width_m"] = station["along_m"] + ahead_m, station["half_width_m"]
    pig["forward_x"], pig["forward_y"] = station["forward_x"], station["forward_y"]


@kernel
def squeeze_between(first: np.void, second: np.void) -> float:
    """Two bodies' overlap beyond their softness, as a share of their mean width."""
    x, y, _, _ = gap_between(first, second)
    apart = math.sqrt(x * x + y * y) / (first["radius_m"] + second["radius_m"])
    return float(1 - apart - first["softness"])


@inline_kernel
def _note_squeeze(first: np.void, second: np.void) -> None:
    squeeze = squeeze_between(first, second)
    if first["lift"] + second["lift"] > 0 or squeeze > MOST_SQUEEZE:
        is_first_on_top = (first["lift"], first["give"]) > (second["lift"], second["give"])
        upper = first if is_first_on_top else second
        upper["squeeze"] = max(upper["squeeze"], squeeze)
        if squeeze > MOST_SQUEEZE:
            upper["lift"] = max(upper["lift"], 0.05)


@inline_kernel
def _rise_or_fall(pig: np.void, time_s: float) -> None:
    if pig["lift"] > 0:
        height = clamp(1.6 * (pig["squeeze"] - _SETTLED) / (1 - pig["softness"]), 0.0, 1.0)
        if pig["climb_ends_s"] > time_s:
            height = max(height, 0.3)
        pig["lift"] = clamp(height, pig["lift"] - _LIFT_PER_STEP, pig["lift"] + _LIFT_PER_STEP)
        pig["squeeze"] = 0.0
        is_coming_down = pig["lift"] > 0 and pig["climb_ends_s"] <= time_s
        pig["up_s"] = pig["up_s"] + STEP_S if is_coming_down else 0.0
