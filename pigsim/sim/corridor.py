"""The corridor, as stations along its centre line.

The world is in metres. Its origin is where the counting line meets the centre line, x points
forward there, and y to the right of a pig that walks forward.

    ------------------.__      __.-------
      +   +   +   +   +   `--'               + station, every STATION_SPACING_M
              |           +   +   +   +
    ----------|-------'--.____.--'-------
            line, along_m = 0
"""

import math

import numpy as np

from pigsim.counting.compiled import inline_kernel
from pigsim.counting.errors import InputError
from pigsim.counting.tables import Floats
from pigsim.sim.arithmetic import unit_vector
from pigsim.sim.records import reals
from pigsim.sim.scenario import Corridor

STATION_SPACING_M = 0.05
STATION = np.dtype(
    reals("along_m x y forward_x forward_y half_width_m")
    # For each metre along: the change in half width, and the radians turned to the right.
    + reals("widening curvature")
)


def lay_stations(corridor: Corridor, reach_m: float) -> np.ndarray:
    """Stations from `reach_m` before the line to as far past it. Beyond them it runs straight."""
    each_way = math.ceil(reach_m / STATION_SPACING_M)
    stations = np.empty(2 * each_way + 1, STATION)
    along_m = stations["along_m"] = np.arange(-each_way, each_way + 1) * STATION_SPACING_M

    angle_deg = np.zeros(len(along_m))
    for bend in corridor.bends:
        # The centre line's radius is the corridor's width.
        arc_m = max(corridor.width_m * abs(bend.angle_deg) * (math.pi / 180), STATION_SPACING_M)
        angle_deg += bend.angle_deg * np.clip((along_m - bend.at_m) / arc_m + 0.5, 0, 1)
    forward = np.array([unit_vector(angle) for angle in (angle_deg - angle_deg[each_way]).tolist()])
    steps = (forward[1:] + forward[:-1]) * (STATION_SPACING_M / 2)
    centre = np.concatenate(([[0.0, 0.0]], np.cumsum(steps, axis=0)))
    stations["x"], stations["y"] = (centre - centre[each_way]).T
    stations["forward_x"], stations["forward_y"] = forward.T
    stations["curvature"] = np.gradient(angle_deg * (math.pi / 180), STATION_SPACING_M)

    width_m = np.full(len(along_m), corridor.width_m)
    for funnel in corridor.funnels:
        nearness = np.clip(1 - abs(along_m - funnel.at_m) / funnel.taper_m, 0, 1)
        closing_m = (corridor.width_m - funnel.width_m) * nearness * nearness * (3 - 2 * nearness)
        width_m = np.minimum(width_m, corridor.width_m - closing_m)
    stations["half_width_m"] = width_m / 2
    stations["widening"] = np.gradient(width_m / 2, STATION_SPACING_M)
    return stations


def points_across(stations: np.ndarray, across: float | Floats) -> Floats:
    """(K, 2) a point at each station, from -1 on the left wall to 1 on the right."""
    right_m = across * stations["half_width_m"]
    x = stations["x"] - right_m * stations["forward_y"]
    return np.stack((x, stations["y"] + right_m * stations["forward_x"]), axis=1)


def points_at(stations: np.ndarray, along_m: Floats, across: float) -> Floats:
    """(N, 2) such points between the stations; NaN where `along_m` is."""
    x, y = points_across(stations, across).T
    return np.stack([np.interp(along_m, stations["along_m"], each) for each in (x, y)], axis=1)


def outline_m(stations: np.ndarray) -> Floats:
    """(2K, 2) the floor's edge, out along the left wall and back along the right."""
    return np.concatenate((points_across(stations, -1), points_across(stations, 1)[::-1]))


def refuse_impossible(corridor: Corridor, stations: np.ndarray, place: str) -> None:
    """Refuse a funnel that widens, has walls steeper than 60 degrees, or a corridor that loops."""
    for number, funnel in enumerate(corridor.funnels):
        closing_m = corridor.width_m - funnel.width_m
        if closing_m < 0:
            raise InputError(
                f"{place}: corridor.funnels[{number}].width_m: must be at most the corridor's "
                f"{corridor.width_m:g} m."
            )
        if funnel.taper_m < closing_m / 2:
            raise InputError(
                f"{place}: corridor.funnels[{number}].taper_m: is too abrupt for pigs to find the "
                f"way through. Make it at least {closing_m / 2:g} m."
            )
    if corridor.bends:
        import shapely

        if not shapely.Polygon(outline_m(stations)).is_valid:
            raise InputError(
                f"{place}: corridor.bends: make the corridor run into itself. "
                "Space them further apart, or lessen their angles."
            )


@inline_kernel
def locate(stations: np.ndarray, near: int, x: float, y: float) -> tuple[int, float, float]:
    """A point's station, sought from `near`, and its metres ahead of and to the right of that."""
    ahead_m, right_m = from_station(stations[near], x, y)
    for _ in range(4):
        shift = math.floor(ahead_m * (1 / STATION_SPACING_M) + 0.5)
        nearer = min(max(near + shift, 0), len(stations) - 1)
        if nearer == near:
            break
        near = nearer
        ahead_m, right_m = from_station(stations[near], x, y)
    return near, ahead_m, right_m


@inline_kernel
def station_at(stations: np.ndarray, along_m: float) -> int:
    number = math.floor((along_m - stations[0]["along_m"]) * (1 / STATION_SPACING_M) + 0.5)
    return int(min(max(number, 0), len(stations) - 1))


@inline_kernel
def point_at(stations: np.ndarray, along_m: float, right_m: float) -> tuple[float, float]:
    station = stations[station_at(stations, along_m)]
    ahead_m = along_m - station["along_m"]
    return (
        station["x"] + ahead_m * station["forward_x"] - right_m * station["forward_y"],
        station["y"] + ahead_m * station["forward_y"] + right_m * station["forward_x"],
    )


@inline_kernel
def from_station(station: np.void, x: float, y: float) -> tuple[float, float]:
    x, y = x - station["x"], y - station["y"]
    forward_x, forward_y = station["forward_x"], station["forward_y"]
    return x * forward_x + y * forward_y, y * forward_x - x * forward_y
