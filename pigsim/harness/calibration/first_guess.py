"""The camera, corridor, gate and herd of a recording, read straight from its tracks."""

import math

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Frames
from pigsim.harness.calibration.dials import rounded
from pigsim.harness.calibration.herd_samples import STANDING_LENGTHS_S, Ruler, herd_samples
from pigsim.harness.calibration.measures import company, used_middle, used_width
from pigsim.harness.calibration.paths import LASTING_S, Paths
from pigsim.sim.arithmetic import unit_vector
from pigsim.sim.camera_settings import LONGEST_VIEW_M
from pigsim.sim.casting import mean_length_m
from pigsim.sim.scenario import MAX_PIGS_IN_VIEW, Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.site import site_of

_FEWEST_STRIDES = 20
_MOST_TILT_DEG = 45
_PIGS = (30, 100)  # in a simulated clip, which otherwise has as many as the recording
_LONGEST_S = 600


def first_guess(
    base: Scenario, paths: Paths, frames: Frames, gate: Gate, *, keeps_line: bool
) -> tuple[Scenario, Ruler]:
    """A scenario roughly like the recording, and the ruler that both are measured with.

    The pigs' weight in `base` sets the scale. Unless it `keeps_line`, the line goes square across
    the flow, through the middle of the picture.
    """
    flow_deg, length_px = _flow(paths.lasting, base.name)
    forward, placement = np.array(unit_vector(flow_deg)), {"position": 0.5}
    if keeps_line:
        flow_deg, placement = _placement(gate, flow_deg)
    way = 1 if forward @ unit_vector(flow_deg) >= 0 else -1
    width_px, height_px = gate.frame_size_px
    camera = {"width_px": width_px, "height_px": height_px, "flow_deg": flow_deg, **_timing(frames)}
    scenario = with_settings(base, {"camera": camera, "gate": placement})
    gate = gate if keeps_line else site_of(scenario).gate
    ruler = Ruler(gate, way * np.array(unit_vector(flow_deg)), length_px)

    samples, length_m = herd_samples(paths, ruler), mean_length_m(scenario.herd)
    if ruler.view_lengths * length_m > LONGEST_VIEW_M:
        raise InputError(
            f"{base.name}: pigs of {length_px:.0f} px and {scenario.herd.weight_kg:g} kg put over "
            f"{LONGEST_VIEW_M} m of floor in view. Check the frame size and the weight."
        )
    speeds = np.concatenate([samples[f"{at}_speed"] for at in ("entering", "passing", "leaving")])
    speed, in_view = max(float(np.median(speeds)), STANDING_LENGTHS_S), company(samples["in_view"])
    pigs = int(np.clip(round(samples["share_of_view"].sum()), *_PIGS))
    passing_s = (ruler.view_lengths + 3) / speed * (1 + pigs / in_view)
    sizes = {
        "camera.view_m": max(ruler.view_lengths * length_m, 0.3),
        "camera.offset_m": way * used_middle(samples["across"]) * length_m,
        "corridor.width_m": np.clip((used_width(samples["across"]) + 0.35) * length_m, 0.2, 10),
        "herd.pigs_in_view": min(in_view, MAX_PIGS_IN_VIEW),
        "herd.speed_m_s": min(speed * length_m, 4),
    }
    settings = {
        "duration_s": min(math.ceil(3 * passing_s), _LONGEST_S),
        "ends_when_empty": True,
        "herd.pigs": pigs,
        "herd.oncoming_share": float(way < 0),
        "behaviour.oscillate_share": 0,  # lingering stands for it: a log shows too few of either
    }
    settings |= {key: rounded(value) for key, value in sizes.items()}
    return with_settings(scenario, settings), ruler


def _flow(paths: Paths, place: str) -> tuple[float, float]:
    """The direction in which most pigs go, in degrees, and their length in pixels."""
    start, end, velocity = paths.strides
    is_whole = paths.is_whole[start] & paths.is_whole[end]
    start, velocity = start[is_whole], velocity[is_whole]
    length_px = float(np.median(paths.length_px[start])) if len(start) else 0.0
    speed = np.hypot(*velocity.T)
    is_walking = speed > STANDING_LENGTHS_S * length_px
    if is_walking.sum() < _FEWEST_STRIDES or length_px < 2:
        raise InputError(
            f"{place}: too few pigs are followed for {LASTING_S:g} s while they walk in full view. "
            "Give a longer recording, with ids that last, and check --size and --fps."
        )
    heading = (velocity[is_walking] @ np.array([1, 1j])) / speed[is_walking]
    # Doubling the angles lets pigs that walk opposite ways agree on the corridor's axis.
    axis = np.sqrt((speed[is_walking] * heading**2).sum())
    axis *= 1 if (heading * axis.conjugate()).real.sum() >= 0 else -1
    return float(round(np.angle(axis, deg=True))), length_px


def _placement(gate: Gate, flow_deg: float) -> tuple[float, dict[str, float]]:
    """The flow turned to the line's forward, and the line's place in it."""
    normal_deg = math.degrees(math.atan2(gate.normal[1], gate.normal[0]))
    tilt_deg = (normal_deg - flow_deg + 90) % 180 - 90
    tilt_deg = float(np.clip(tilt_deg, -_MOST_TILT_DEG, _MOST_TILT_DEG))
    flow = math.radians(normal_deg - tilt_deg)
    forward, size_px = np.array([math.cos(flow), math.sin(flow)]), np.array(gate.frame_size_px)
    chord_px = 1 / (abs(forward) / size_px).max()
    ahead_px = (gate.start_px - size_px / 2) @ gate.normal / (forward @ gate.normal)
    position = float(np.clip(0.5 + ahead_px / chord_px, 0.01, 0.99))
    placement = {"position": round(position, 3), "tilt_deg": round(tilt_deg, 1)}
    return round(normal_deg - tilt_deg, 1), placement


def _timing(frames: Frames) -> dict[str, float]:
    """The rate at which frames were really recorded, and the gaps among them."""
    steps_s = np.diff(frames.time_s)
    frame_s = float(np.median(steps_s))
    timing = {"fps": round(1 / frame_s, 3)}
    lost_s = steps_s[steps_s > 1.5 * frame_s] - frame_s
    if len(lost_s):
        timing["drops_per_min"] = round(min(60 * len(lost_s) / steps_s.sum(), 60), 3)
        timing["drop_s"] = round(min(float(np.median(lost_s)), 600), 3)
    return timing
