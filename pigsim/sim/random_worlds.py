"""Whole worlds drawn at random: a corridor, a herd, a camera and a detector, from one number.

The ranges reach past the real corridor's figures on both sides. Each world has only some of the
troubles, since a few strong ones together find what all of them at once would drown.
"""

import math
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from pigsim.counting.errors import InputError
from pigsim.sim.arithmetic import fractional_power
from pigsim.sim.casting import floor_cover, mean_time_in_view_s
from pigsim.sim.plans import body_width_m
from pigsim.sim.randomness import stream_of, uniform
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import prepare
from pigsim.sim.site import site_of

_MOST_ATTEMPTS = 50
_PIGS = 60  # about as many pass in each world
_DURATION_S = (15, 150)
_MOST_IN_VIEW = 60
_FASTEST_M_S = 2.5
_LONGEST_STEP_LENGTHS = 0.7  # between frames, at the herd's pace
_SIZES_PX = ((640, 480), (1280, 720), (1280, 960), (1920, 1080), (2560, 1440))

Choice = TypeVar("Choice")
Settings = dict[str, Any]


def random_world(number: int) -> Scenario:
    """The scenario `random/NUMBER`, which is the same on every machine."""
    for attempt in range(_MOST_ATTEMPTS):
        # A few draws cannot be built, such as a funnel too narrow for the largest pig.
        with suppress(InputError):
            return _world(number, _Dice(stream_of("world", number, attempt)))
    return _world(number, _Dice(stream_of("world", number, _MOST_ATTEMPTS)))


class _Dice(NamedTuple):
    """Each label has a number of its own, so that a new setting leaves the others' alone."""

    stream: int

    def even(self, label: str, low: float, high: float) -> float:
        return low + (high - low) * uniform(stream_of(self.stream, label), 0)

    def scaled(self, label: str, low: float, high: float) -> float:
        """As often in any range of the same ratio."""
        return low * fractional_power(high / low, self.even(label, 0, 1))

    def chance(self, label: str, share: float) -> bool:
        return self.even(f"has {label}", 0, 1) < share

    def pick(self, label: str, *choices: Choice) -> Choice:
        return choices[int(self.even(label, 0, len(choices)))]

    def table(self, rows: dict[str, tuple[float, float, float]]) -> Settings:
        """Each key is 0, or with the row's chance in its range: by ratios if that is above 0."""
        return {
            key: (self.scaled if low > 0 else self.even)(key, low, high) * self.chance(key, share)
            for key, (share, low, high) in rows.items()
        }


# The share of worlds that have each, and its range.
_RANGES = {
    "herd.weight_kg": (1, 5, 130),
    "herd.weight_spread": (1, 0.04, 0.28),
    "herd.length_widths": (1, 2.9, 4.5),
    "herd.softness": (1, 0.2, 0.6),
    "herd.speed_spread": (1, 0.1, 0.5),
    "herd.quickening": (0.6, -0.2, 0.4),
    "herd.surge": (0.8, 0, 0.8),
    "herd.bunching": (1, 0, 0.9),
    "herd.bunch_pigs": (1, 2, 25),
    "herd.oncoming_share": (0.12, 0.05, 0.5),
    "behaviour.baulk_share": (0.6, 0.02, 0.3),
    "behaviour.linger_share": (0.5, 0.02, 0.3),
    "behaviour.linger_s": (1, 1, 8),
    "behaviour.oscillate_share": (0.4, 0.01, 0.25),
    "behaviour.oscillate_lengths": (1, 0.08, 0.5),
    "behaviour.turn_back_share": (0.6, 0.02, 0.3),
    "behaviour.recross_share": (1, 0.3, 1),
    "behaviour.pauses_per_min": (0.85, 1, 20),
    "behaviour.pause_s": (1, 0.6, 5),
    "behaviour.spurts": (1, 0, 0.9),
    "behaviour.wander": (1, 0.4, 2.5),
    "behaviour.flex": (1, 0.2, 0.9),
    "behaviour.pushiness": (1, 0, 1),
    "behaviour.climbing": (0.7, 0.02, 0.4),
    "behaviour.waves_per_min": (0.2, 0.5, 4),
    "behaviour.holdups_per_min": (0.25, 0.7, 4),
    "behaviour.holdup_s": (1, 2, 8),
    "camera.drops_per_min": (0.15, 1, 10),
    "camera.drop_s": (1, 0.1, 0.4),
    "camera.tilt_deg": (0.45, -40, 40),
    "camera.side_tilt_deg": (0.25, -25, 25),
    "camera.distortion": (0.5, 0, 1),
    "camera.sway_s": (1, 0.5, 3),
    "corridor.wall_height_m": (1, 0.5, 1.1),
    "gate.tilt_deg": (0.4, -12, 12),
    "detector.miss_share": (0.85, 0.001, 0.2),
    "detector.miss_s": (1, 0.05, 0.7),
    "detector.weak_share": (0.8, 0.005, 0.2),
    "detector.drift": (1, 0.012, 0.08),
    "detector.drift_s": (1, 0.03, 0.5),
    "detector.merge_share": (0.7, 0.005, 0.12),
    "detector.merge_s": (1, 0.08, 0.6),
    "detector.double_share": (0.6, 0.005, 0.25),
    "detector.double_s": (1, 0.06, 0.4),
    "detector.phantoms_in_view": (0.6, 0.02, 0.8),
    "detector.phantom_s": (1, 0.1, 1.5),
    "detector.crowd_effect": (1, 0.2, 1.3),
    "detector.edge_effect": (1, 0.4, 1.2),
    "detector.completion": (1, 0, 1),
    "detector.lowest_score": (0.3, 0.2, 0.55),
    "detector.shadow_share": (0.1, 0.01, 0.15),
    "detector.reflection_share": (0.1, 0.01, 0.2),
    "detector.handler_as_pig_share": (0.4, 0.02, 0.5),
    "detector.lookalike_s": (1, 0.15, 1.5),
}
_FORMS = {
    "detector.misses": ("occlusion", "bursts"),
    "detector.drifts": ("gaussian", "heavy-tailed"),
    "detector.merges": ("union", "suppression"),
    "detector.phantoms": ("static", "wandering"),
    "detector.scores": ("calibrated", "overconfident", "noisy"),
}


def _world(number: int, dice: _Dice) -> Scenario:
    settings = dice.table(_RANGES)
    settings |= {key: dice.pick(key, *forms) for key, forms in _FORMS.items()}
    length_m = settings["herd.length_widths"] * body_width_m(settings["herd.weight_kg"])
    settings |= _site(dice, length_m) | _timing(dice, length_m)
    scenario = _with(Scenario(f"random/{number}", stream=number), settings)
    scenario = _with(scenario, _density(dice, scenario))
    return prepare(_with(scenario, _traffic(dice, scenario)))[0]


def _site(dice: _Dice, length_m: float) -> Settings:
    """The view, the line, and a corridor that the picture holds from wall to wall."""
    width_px, height_px = dice.pick("size", *_SIZES_PX)
    flow_deg = dice.pick("flow", 0, 0, 90, 180, 180, 270)
    view_lengths = dice.scaled("view", 2.2, 8)
    across_share = width_px / height_px if flow_deg % 180 else height_px / width_px
    width_m = min(dice.scaled("width", 0.8, 3.5), 0.9 * across_share * view_lengths) * length_m
    edge = max(1.05 / view_lengths, 0.28)
    funnel = {
        "at_m": dice.even("funnel", 0.5, 2.5) * length_m,
        "width_m": dice.even("neck", 0.35, 0.8) * width_m,
        "taper_m": dice.even("taper", 0.5, 1.2) * width_m,
    }
    bend = {
        "at_m": dice.pick("bend", -1, 1) * dice.even("bend at", 1, 2) * width_m,
        "angle_deg": dice.even("bend by", -40, 40),
    }
    return {
        "camera.width_px": width_px,
        "camera.height_px": height_px,
        "camera.view_m": view_lengths * length_m,
        "camera.height_m": max(dice.scaled("height", 1.4, 4), 0.45 * view_lengths * length_m),
        "camera.sway_m": dice.chance("sway", 0.1) * dice.even("sway", 0.02, 0.25) * length_m,
        "camera.flow_deg": flow_deg + dice.chance("skew", 0.5) * dice.even("skew", -12, 12),
        "gate.position": dice.even("line", edge, 1 - edge),
        "corridor.width_m": width_m,
        "corridor.funnels": [funnel] * dice.chance("funnel", 0.2),
        "corridor.bends": [bend] * dice.chance("bend", 0.1),
    }


def _timing(dice: _Dice, length_m: float) -> Settings:
    speed_m_s = min(dice.scaled("speed", 0.6, 3.5) * length_m, _FASTEST_M_S)
    least_fps = math.ceil(speed_m_s / length_m / _LONGEST_STEP_LENGTHS)
    fps = max(round(dice.scaled("fps", 2.5, 30)), least_fps)
    return {"herd.speed_m_s": speed_m_s, "camera.fps": fps}


def _density(dice: _Dice, scenario: Scenario) -> Settings:
    # Pigs that meet head on in a packed corridor only wedge.
    most_cover = 0.35 if scenario.herd.oncoming_share else 0.65 * (1 + scenario.herd.softness)
    cover_of_one = floor_cover(scenario, site_of(scenario)) / scenario.herd.pigs_in_view
    pigs_in_view = dice.even("cover", 0.05, most_cover) / cover_of_one
    return {"herd.pigs_in_view": min(max(pigs_in_view, 1), _MOST_IN_VIEW)}


def _traffic(dice: _Dice, scenario: Scenario) -> Settings:
    """A steady stream, or groups that a handler drives."""
    herd, (shortest_s, longest_s) = scenario.herd, _DURATION_S
    if not herd.oncoming_share and dice.chance("handler", 0.25):
        handler = {
            "speed_m_s": dice.even("handler", 0.7, 1.2) * herd.speed_m_s,
            "group_pigs": round(dice.scaled("group", 8, _PIGS)),
        }
        driven = {"herd.pigs": _PIGS, "handler": handler, "ends_when_empty": True}
        return {"duration_s": longest_s, **driven}
    passing_s = mean_time_in_view_s(scenario, site_of(scenario)) * (1 + _PIGS / herd.pigs_in_view)
    return {"duration_s": round(min(max(passing_s, shortest_s), longest_s))}


def _with(scenario: Scenario, settings: Settings) -> Scenario:
    return with_settings(scenario, _rounded(settings))


def _rounded(value: Any) -> Any:
    """To three digits, so that a world reads well when it is saved."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return float(f"{value:.3g}") + 0.0 if isinstance(value, float) else value
