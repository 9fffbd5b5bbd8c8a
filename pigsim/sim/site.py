"""What a scenario fixes before any pig comes: the corridor, the camera's view of it, the gate."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Flags, Floats
from pigsim.sim.arithmetic import unit_vector
from pigsim.sim.camera_settings import Camera, GatePlacement
from pigsim.sim.corridor import lay_stations, outline_m, points_across, refuse_impossible
from pigsim.sim.mounting import hang
from pigsim.sim.plans import body_width_m
from pigsim.sim.projection import Projection
from pigsim.sim.scenario import Corridor, Scenario

_FURTHEST_SEEN_M = 100.0
_SPARE_M = 4.0  # of corridor beyond everything else: more than two of the longest pig
_SHORT_STEP_M = 0.05
_TALLEST_WALL = 0.8  # of the camera's height


@dataclass(frozen=True, eq=False)
class Site:
    stations: np.ndarray
    projection: Projection
    gate: Gate
    outline_px: Floats  # (K, 2) of the corridor, at the level of the pigs' bodies
    in_view_m: tuple[float, float]  # the stretch of corridor that the camera sees any of
    walkway_m: tuple[float, float]  # what is simulated: that, and funnels and hold-ups
    wall_m: float  # how high the walls are
    walls_hide: bool  # whether they could come between the camera and a pig


def site_of(scenario: Scenario) -> Site:
    """The scenario's site, or an `InputError` if it cannot be built."""
    holdups_m = tuple(holdup.at_m for holdup in scenario.behaviour.holdups)
    camera, weight_kg = scenario.camera, scenario.herd.weight_kg
    return _site(scenario.corridor, camera, scenario.gate, weight_kg, holdups_m, scenario.name)


@lru_cache(maxsize=256)
def _site(
    corridor: Corridor,
    camera: Camera,
    placement: GatePlacement,
    weight_kg: float,
    holdups_m: tuple[float, ...],
    place: str,
) -> Site:
    projection = hang(camera, placement.position, body_width_m(weight_kg), place)
    middle_px, level_m = np.array([camera.width_px, camera.height_px]) / 2, projection.level_m
    abreast_m = projection.in_metres(middle_px, level_m) * (1, 0)
    if not is_in_frame(projection, projection.in_pixels(abreast_m, level_m)):
        raise InputError(f"{place}: camera.offset_m: puts the corridor out of view. Lessen it.")
    obstacles_m = [*holdups_m, *(funnel.at_m for funnel in corridor.funnels)]
    sight_m = min(_sight_m(projection) + corridor.width_m, _FURTHEST_SEEN_M)
    reach_m = max([sight_m, *map(abs, obstacles_m)])
    stations = lay_stations(corridor, reach_m + _SPARE_M)
    refuse_impossible(corridor, stations, place)

    lanes_m = np.stack([points_across(stations, n / 8) for n in range(-8, 9)])
    is_seen = is_in_frame(projection, projection.in_pixels(lanes_m, projection.level_m))
    seen_m = [0.0, *stations["along_m"][is_seen.any(axis=0)].tolist()]
    walkway_m = min(seen_m + obstacles_m), max(seen_m + obstacles_m)
    try:
        gate = _gate(camera, placement, projection)
    except InputError as error:
        raise InputError(f"{place}: gate: {error} See its position and length_m.") from None
    along_m = stations["along_m"]
    near = stations[(along_m > walkway_m[0] - _SPARE_M) & (along_m < walkway_m[1] + _SPARE_M)]
    outline_px = projection.in_pixels(outline_m(near), projection.level_m)
    _, aside_m, height_m = projection.position_m
    return Site(
        stations,
        projection,
        gate,
        outline_px[~np.isnan(outline_px[:, 0])],
        (min(seen_m), max(seen_m)),
        walkway_m,
        min(corridor.wall_height_m, _TALLEST_WALL * height_m),
        bool(corridor.funnels or corridor.bends) or abs(aside_m) > corridor.width_m / 2,
    )


def is_in_frame(projection: Projection, points_px: Floats) -> Flags:
    size_px = projection.width_px, projection.height_px
    return np.asarray(((points_px >= 0) & (points_px <= size_px)).all(axis=-1))


def _sight_m(projection: Projection) -> float:
    """How far from the line the picture's furthest corner is."""
    corners_px = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * (
        projection.width_px,
        projection.height_px,
    )
    x, y = projection.in_metres(corners_px, 0.0).T
    return math.sqrt((x * x + y * y).max())


def _gate(camera: Camera, placement: GatePlacement, projection: Projection) -> Gate:
    """The straight line in the picture that best follows the line across the corridor."""
    half_m = np.multiply(unit_vector(placement.tilt_deg - 90), _SHORT_STEP_M)
    before_px, middle_px, after_px = projection.in_pixels(
        np.stack((-half_m, 0 * half_m, half_m)), projection.level_m
    )
    length_m = placement.length_m or 2 * _FURTHEST_SEEN_M
    half_px = (after_px - before_px) * (length_m / (4 * _SHORT_STEP_M))
    if (overshoot := abs(half_px).max() / (camera.width_px + camera.height_px)) > 1:
        half_px /= overshoot
    start_px, end_px = (tuple((middle_px + way * half_px).tolist()) for way in (-1, 1))
    size_px = camera.width_px, camera.height_px
    ends_px = Gate(start_px, end_px, size_px, camera.fps).visible_ends_px() or (start_px, end_px)
    x1, y1, x2, y2 = (round(value, 3) + 0.0 for end in ends_px for value in end)
    return Gate.across(size_px, camera.fps, (x1, y1, x2, y2))
