"""What a scenario fixes before any pig comes: the corridor, the camera's view of it, the gate."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Floats
from pigsim.sim.arithmetic import unit_vector
from pigsim.sim.camera_settings import Camera, GatePlacement
from pigsim.sim.corridor import lay_stations, outline_m, points_across, refuse_impossible
from pigsim.sim.scenario import Corridor, Scenario

_FURTHEST_SEEN_M = 100.0
_OFF_STAGE_M = 4.0  # of corridor beyond everything else: more than two of the longest pig


class View(NamedTuple):
    """How the world lies in the picture, from straight above."""

    origin_x_px: float
    origin_y_px: float
    forward_x: float
    forward_y: float
    px_per_m: float
    width_px: float
    height_px: float

    def in_pixels(self, points_m: Floats) -> Floats:
        """Points (..., 2) of the world, in the picture."""
        x, y = points_m[..., 0] * self.px_per_m, points_m[..., 1] * self.px_per_m
        across_px = self.origin_x_px + x * self.forward_x - y * self.forward_y
        down_px = self.origin_y_px + x * self.forward_y + y * self.forward_x
        return np.stack((across_px, down_px), axis=-1)


@dataclass(frozen=True, eq=False)
class Site:
    stations: np.ndarray
    view: View
    gate: Gate
    floor_px: Floats
    in_view_m: tuple[float, float]  # the stretch of corridor that the camera sees any of
    stage_m: tuple[float, float]  # the stretch that is simulated: that, and funnels and hold-ups


def site_of(scenario: Scenario) -> Site:
    """The scenario's site, or an `InputError` if it cannot be built."""
    holdups_m = tuple(holdup.at_m for holdup in scenario.behaviour.holdups)
    return _site(scenario.corridor, scenario.camera, scenario.gate, holdups_m, scenario.name)


@lru_cache(maxsize=256)
def _site(
    corridor: Corridor,
    camera: Camera,
    placement: GatePlacement,
    holdups_m: tuple[float, ...],
    place: str,
) -> Site:
    view = _view(camera, placement)
    if abs(camera.offset_m) * view.px_per_m >= _chord_px(camera, camera.flow_deg + 90) / 2:
        raise InputError(f"{place}: camera.offset_m: puts the corridor out of view. Lessen it.")
    obstacles_m = [*holdups_m, *(funnel.at_m for funnel in corridor.funnels)]
    sight_m = min(_diagonal_px(camera) / view.px_per_m + corridor.width_m, _FURTHEST_SEEN_M)
    reach_m = max([sight_m, *map(abs, obstacles_m)])
    stations = lay_stations(corridor, reach_m + _OFF_STAGE_M)
    refuse_impossible(corridor, stations, place)

    floor_px = view.in_pixels(np.stack([points_across(stations, n / 8) for n in range(-8, 9)]))
    is_seen = ((floor_px >= 0) & (floor_px <= (view.width_px, view.height_px))).all(axis=2)
    seen_m = [0.0, *stations["along_m"][is_seen.any(axis=0)].tolist()]
    try:
        gate = _gate(camera, placement, view)
    except InputError as error:
        raise InputError(f"{place}: gate: {error} See its position and length_m.") from None
    return Site(
        stations,
        view,
        gate,
        view.in_pixels(outline_m(stations)),
        (min(seen_m), max(seen_m)),
        (min(seen_m + obstacles_m), max(seen_m + obstacles_m)),
    )


def _view(camera: Camera, placement: GatePlacement) -> View:
    x, y = unit_vector(camera.flow_deg)
    chord_px = _chord_px(camera, camera.flow_deg)
    px_per_m = chord_px / camera.view_m
    ahead_px, right_px = (placement.position - 0.5) * chord_px, camera.offset_m * px_per_m
    width_px, height_px = float(camera.width_px), float(camera.height_px)
    origin_px = (
        width_px / 2 + ahead_px * x - right_px * y,
        height_px / 2 + ahead_px * y + right_px * x,
    )
    return View(*origin_px, x, y, px_per_m, width_px, height_px)


def _gate(camera: Camera, placement: GatePlacement, view: View) -> Gate:
    x, y = unit_vector(camera.flow_deg + placement.tilt_deg - 90)
    half_px = placement.length_m * view.px_per_m / 2 if placement.length_m else _diagonal_px(camera)
    start_px = view.origin_x_px - half_px * x, view.origin_y_px - half_px * y
    end_px = view.origin_x_px + half_px * x, view.origin_y_px + half_px * y
    size_px = camera.width_px, camera.height_px
    ends_px = Gate(start_px, end_px, size_px, camera.fps).visible_ends_px() or (start_px, end_px)
    x1, y1, x2, y2 = (round(value, 3) + 0.0 for end in ends_px for value in end)
    return Gate.across(size_px, camera.fps, (x1, y1, x2, y2))


def _chord_px(camera: Camera, angle_deg: float) -> float:
    """The picture's extent through its middle, in a direction."""
    x, y = unit_vector(angle_deg)
    if abs(x) * camera.height_px > abs(y) * camera.width_px:
        return camera.width_px / abs(x)
    return camera.height_px / abs(y)


def _diagonal_px(camera: Camera) -> float:
    return math.sqrt(camera.width_px * camera.width_px + camera.height_px * camera.height_px)
