"""Where pigs stand and lie in a pen: alone, side by side, and in heaps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pigsim.counting.tables import Floats
from pigsim.sim.render.anatomy import Pose
from pigsim.sim.render.look import pick

_TRIES = 24
_DISCS = np.array((-0.36, -0.13, 0.1, 0.32))  # along a body, in lengths
_POSES: tuple[Pose, ...] = ("standing", "sitting", "on belly", "on side")
_HALF_WIDTHS = {"standing": 0.125, "sitting": 0.125, "on belly": 0.145, "on side": 0.165}


class Spot(NamedTuple):
    place_m: Floats  # (3,) z is above 0 for a pig that rests on another
    angle: float
    length_m: float
    pose: Pose


def settle(
    random: np.random.Generator,
    open_places_m: Floats,
    pen_m: Floats,
    length_m: float,
    count: int,
    others: Sequence[Spot] = (),
) -> list[Spot]:
    """Up to `count` pigs that start from `open_places_m` (N, 2) and stay within `pen_m`.

    `pen_m` (2, 2) holds the pen's lowest x and y, and its highest. `others` are there already.
    """
    resting = float(np.clip(random.uniform(-0.25, 1.3), 0, 1))
    sociability, squeeze = random.uniform(0.2, 0.9), random.uniform(0.02, 0.13)
    unevenness = pick(random, (0.06, 0.1, 0.22), (3, 3, 1))
    spots: list[Spot] = []
    discs = np.vstack([np.empty((0, 3)), *map(_discs, others)])
    for _ in range(2 * count):
        if len(spots) == count:
            break
        own_m = length_m * math.exp(random.normal(0, unevenness))
        pose = pick(random, _POSES, (1.01 - resting, 0.05, 0.45 * resting, 0.55 * resting))
        if spots and random.random() < sociability:
            friend = spots[random.integers(len(spots))]
            pose = friend.pose if random.random() < 0.45 else pose
            places_m, angles = _beside(random, friend)
        else:
            places_m = open_places_m[random.integers(len(open_places_m), size=_TRIES)]
            angles = random.uniform(0, 2 * math.pi, _TRIES)
        headings = np.column_stack((np.cos(angles), np.sin(angles)))
        centres_m = places_m[:, None] + headings[:, None] * _DISCS[:, None] * own_m
        radius_m = _HALF_WIDTHS[pose] * own_m
        gaps_m = np.linalg.norm(centres_m[:, :, None] - discs[:, :2], axis=3) - discs[:, 2]
        overlap = (radius_m - gaps_m).max((1, 2), initial=0) / own_m
        is_inside = (centres_m > pen_m[0] + radius_m) & (centres_m < pen_m[1] - radius_m)
        allowed = 0.24 if random.random() < 1.5 * squeeze else squeeze
        fitting = np.flatnonzero(is_inside.all((1, 2)) & (overlap < allowed))
        if len(fitting):
            chosen = fitting[0]
            lift_m = max(overlap[chosen] - 0.08, 0) * own_m
            spots.append(Spot(np.append(places_m[chosen], lift_m), angles[chosen], own_m, pose))
            discs = np.vstack((discs, _discs(spots[-1])))
    return spots


def _discs(spot: Spot) -> Floats:
    """The x, y and radius of the discs that cover a pig."""
    heading = (math.cos(spot.angle), math.sin(spot.angle))
    centres_m = spot.place_m[:2] + np.outer(_DISCS, heading) * spot.length_m
    radii_m = np.full(len(_DISCS), _HALF_WIDTHS[spot.pose] * spot.length_m)
    return np.column_stack((centres_m, radii_m))


def _beside(random: np.random.Generator, friend: Spot) -> tuple[Floats, Floats]:
    """Places around a pig, nearest first, and angles that mostly follow or oppose its own."""
    spread = pick(random, (0.12, 0.35, 1.2))
    along = random.normal(0, 0.15 + 0.35 * spread, _TRIES)
    across = np.sort(random.uniform(0.12, 0.4 + 0.3 * spread, _TRIES))
    across *= random.choice((-1, 1), _TRIES)
    cos, sin = math.cos(friend.angle), math.sin(friend.angle)
    offsets = np.column_stack((along * cos - across * sin, along * sin + across * cos))
    angles = friend.angle + random.normal(0, spread, _TRIES) + pick(random, (0, 0, math.pi))
    return friend.place_m[:2] + offsets * friend.length_m, angles
