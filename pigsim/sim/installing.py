"""Moving a scenario's camera as an installer would, over the same corridor and herd."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pigsim.sim.casting import floor_cover
from pigsim.sim.corridor import station_at
from pigsim.sim.mounting import Mount, UnusableCamera, mount_of
from pigsim.sim.plans import body_width_m
from pigsim.sim.scenario import MAX_PIGS_IN_VIEW, Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.site import is_in_frame, site_of

MOUNT_KEYS = frozenset(
    f"camera.{key}" for key in ("height_m", "fov_deg", "tilt_deg", "side_tilt_deg", "distortion")
)


def mount_in(scenario: Scenario) -> Mount:
    return mount_of(scenario.camera, site_of(scenario).projection)


def remounted(scenario: Scenario, changes: Mapping[str, Any]) -> Scenario:
    """`scenario` with `changes`, some of which are `MOUNT_KEYS`.

    The camera keeps whichever of its height and lens is not changed, so the view follows. The
    pigs in view follow the view, so that the floor is as crowded as before.
    """
    mount = mount_in(scenario)
    kept: dict[str, Any] = {"camera.height_m": mount.height_m, "camera.fov_deg": mount.fov_deg}
    if "camera.view_m" in changes:
        kept["camera.height_m" if "camera.fov_deg" in changes else "camera.fov_deg"] = None
    moved = with_settings(scenario, kept | dict(changes))
    if moved.totals is None and "herd.pigs_in_view" not in changes:
        others = {key: value for key, value in changes.items() if key not in MOUNT_KEYS}
        unmoved = with_settings(scenario, others)
        widening = floor_cover(unmoved, site_of(unmoved)) / floor_cover(moved, site_of(moved))
        pigs = min(max(moved.herd.pigs_in_view * widening, 0.05), MAX_PIGS_IN_VIEW)
        moved = with_settings(moved, {"herd.pigs_in_view": round(pigs, 2)})
    _refuse_blind_lanes(moved)
    return moved


def _refuse_blind_lanes(scenario: Scenario) -> None:
    """The truth asks nothing about a pig that passes unseen, so such a camera would score well."""
    site, half_pig_m = site_of(scenario), body_width_m(scenario.herd.weight_kg) / 2
    projection, level_m = site.projection, site.projection.level_m
    wall_m = float(site.stations[station_at(site.stations, 0.0)]["half_width_m"])
    lanes_m = np.outer((-1, 1), (0, wall_m - half_pig_m))
    if not is_in_frame(projection, projection.in_pixels(lanes_m, level_m)).all():
        raise UnusableCamera(
            scenario.name,
            "the picture does not reach from wall to wall at the line",
            "Raise the camera, or widen its lens.",
        )
    _, aside_m, height_m = projection.position_m
    back_m = level_m + half_pig_m
    outward = (abs(aside_m) - wall_m + half_pig_m) / (height_m - back_m)
    if outward * (site.wall_m - back_m) > half_pig_m and site.wall_m > back_m:
        raise UnusableCamera(
            scenario.name,
            "the near wall hides pigs that walk along it",
            "Hang the camera nearer to the middle of the corridor.",
        )
