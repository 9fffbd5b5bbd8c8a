"""One scenario at one seed: the herd, the camera, the truth, and what a counter is given."""

import operator
from dataclasses import replace
from functools import lru_cache

from pigsim.counting.errors import InputError
from pigsim.counting.tables import Detections, Tracks
from pigsim.sim.appearance import with_appearance
from pigsim.sim.camera import Footage, film, frame_numbers, sway_px
from pigsim.sim.camera_settings import Camera
from pigsim.sim.casting import cast_of, floor_cover, longest_pig_m, widest_pig_m
from pigsim.sim.clip import Clip
from pigsim.sim.detector_model import detect
from pigsim.sim.director import MOST_TAKES, takes
from pigsim.sim.faults import apply_faults
from pigsim.sim.herd import walk_herd
from pigsim.sim.mounting import UnusableCamera
from pigsim.sim.randomness import stream_of
from pigsim.sim.scenario import MAX_BOXES, Scenario
from pigsim.sim.scenario_values import checked
from pigsim.sim.site import Site, site_of
from pigsim.sim.truth import Truth, has_room, true_crossings

# Raised whenever some scenario and seed gives another clip, so that baselines can tell.
SIMULATOR_VERSION = 2

_MOST_COVER = 0.8  # of the floor, by bodies that do not give


def simulate(scenario: Scenario, seed: int, *, appearance: bool = False) -> Clip:
    """The clip of `scenario` at `seed`, which is the same on every machine.

    Its `observed` is tracks if the scenario has `faults`, and otherwise the detector model's
    detections, with appearance vectors if `appearance` is true.
    """
    scenario, site = prepare(scenario)
    stream = stream_of(operator.index(seed), scenario.stream)
    (perfect, bodies, visibility, scenery), truth = _shoot(scenario, site, stream)
    observed: Detections | Tracks
    people = None
    if scenario.faults is not None:
        observed, pig_id = apply_faults(perfect, site.gate, scenario.faults, stream)
    else:
        detected = detect(perfect, site.gate, scenario.detector, stream, visibility, scenery)
        observed, pig_id, people = detected.detections, detected.pig_id, detected.people
        if appearance:
            observed = with_appearance(detected, scenario.detector, stream)
    clip = Clip(scenario.name, seed, site.gate, truth, observed, perfect, pig_id, bodies, scenery)
    return replace(clip, visibility=visibility, people=people, is_simulated=True)


def prepare(scenario: Scenario) -> tuple[Scenario, Site]:
    """A checked scenario and its site, or an `InputError` that says why it cannot be run."""
    scenario = checked(scenario)
    return scenario, _usable_site(scenario)


def most_pigs_in_view(scenario: Scenario) -> float:
    """The greatest density at which its pigs can keep coming."""
    most_cover = _MOST_COVER * (1 + scenario.herd.softness)
    return scenario.herd.pigs_in_view * most_cover / floor_cover(scenario, site_of(scenario))


@lru_cache(maxsize=256)
def _usable_site(scenario: Scenario) -> Site:
    site, herd, name = site_of(scenario), scenario.herd, scenario.name
    length_m, width_m = longest_pig_m(scenario), widest_pig_m(scenario)
    if not has_room(site.gate, length_m * site.projection.px_per_m):
        raise UnusableCamera(
            name,
            "the picture ends within half a pig of the line, so none could be seen clear of it",
            "Bring gate.position nearer to 0.5, or give the camera a longer view.",
        )
    narrowest_m = 2 * site.stations["half_width_m"].min()
    if narrowest_m < 1.2 * width_m:
        raise InputError(
            f"{name}: corridor: narrows to {narrowest_m:.2f} m, and the largest pig needs "
            f"{1.2 * width_m:.2f} m. Widen it, or lower weight_kg."
        )
    if scenario.is_endless and herd.pigs_in_view > (most := most_pigs_in_view(scenario)):
        raise InputError(
            f"{name}: herd.pigs_in_view: at most {most:.1f} "
            "such pigs fit in view. Lower it, or raise camera.view_m or corridor.width_m."
        )
    pigs_in_view = herd.pigs_in_view if scenario.is_endless else 1
    if max(pigs_in_view, 1) * scenario.duration_s * scenario.camera.fps > MAX_BOXES:
        raise InputError(
            f"{name}: would have more than {MAX_BOXES:,} boxes. "
            "Lower duration_s, camera.fps or herd.pigs_in_view, and run more seeds instead."
        )
    return site


def _swayed(camera: Camera, steady: Footage, stream: int) -> Footage:
    """The footage from a mount that moves. The truth stays the steady camera's."""
    if not camera.sway_m:
        return steady
    site, frames = steady.scenery.site, steady.perfect.frames
    shift_px = sway_px(camera, site.projection, frames.time_s, stream)
    return film(steady.scenery.herd, site, frames.index, shift_px)


def _shoot(scenario: Scenario, site: Site, stream: int) -> tuple[Footage, Truth]:
    totals, numbers = scenario.totals, frame_numbers(scenario, stream)
    casts = takes(scenario, totals, site, stream) if totals else [cast_of(scenario, site, stream)]
    for cast in casts:
        motion = walk_herd(scenario, site, cast, numbers / site.gate.fps, stream)
        footage = film(motion, site, numbers)
        truth = true_crossings(site.gate, footage.perfect, footage.bodies, footage.visibility)
        if not totals or (truth.forward, truth.backward) == (totals.forward, totals.backward):
            return _swayed(scenario.camera, footage, stream), truth
    raise InputError(
        f"{scenario.name}: totals: not reached in {MOST_TAKES} takes; the last had "
        f"{truth.forward} forward and {truth.backward} backward. Lengthen duration_s, or ease "
        "whatever holds the pigs up."
    )
