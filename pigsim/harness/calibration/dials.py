"""The settings that are fitted, and the range that each may take."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from scipy.special import expit, logit

from pigsim.counting.tables import Floats
from pigsim.sim.camera_settings import LONGEST_VIEW_M
from pigsim.sim.casting import mean_length_m
from pigsim.sim.scenario import LENGTH_PER_WIDTH, MAX_PIGS_IN_VIEW, Scenario


class Dial(NamedTuple):
    """A number, which moves by ratios if its range is above 0, and otherwise evenly."""

    key: str
    low: float
    high: float

    def at(self, share: float) -> float:
        if self.low > 0:
            return rounded(self.low * math.pow(self.high / self.low, share))
        return rounded(self.low + (self.high - self.low) * share)


class OddsDial(NamedTuple):
    """A number between 0 and 1, whose odds move by ratios."""

    key: str
    low: float
    high: float

    def at(self, share: float) -> float:
        return rounded(expit((1 - share) * logit(self.low) + share * logit(self.high)))


class Switch(NamedTuple):
    """A choice."""

    key: str
    forms: tuple[str, ...]

    def at(self, share: float) -> str:
        return self.forms[min(int(share * len(self.forms)), len(self.forms) - 1)]


Control = Dial | OddsDial | Switch

# With the least and most that a scenario allows.
_IN_BODY_LENGTHS = {
    "camera.view_m": (0.3, LONGEST_VIEW_M),
    "camera.height_m": (0.3, 30),
    "camera.offset_m": (-5, 5),
    "corridor.width_m": (0.2, 10),
    "herd.speed_m_s": (0.01, 4),
}

DETECTOR_CONTROLS: tuple[Control, ...] = (
    Dial("detector.miss_share", 0.0002, 0.6),
    Dial("detector.miss_s", 0.03, 1.5),
    Dial("detector.weak_share", 0.0005, 0.6),
    Dial("detector.drift", 0.002, 0.15),
    Dial("detector.drift_s", 0.01, 1.0),
    Dial("detector.merge_share", 0.0002, 0.3),
    Dial("detector.double_share", 0.0002, 0.4),
    Dial("detector.phantoms_in_view", 0.001, 4),
    Dial("detector.crowd_effect", 0.03, 2),
    Dial("detector.edge_effect", 0.05, 2),
    Dial("detector.completion", 0, 1),
    OddsDial("detector.score", 0.4, 0.99),
    Dial("detector.score_spread", 0.08, 2.5),
    Switch("detector.drifts", ("gaussian", "heavy-tailed")),
    Switch("detector.merges", ("union", "suppression")),
    Switch("detector.misses", ("occlusion", "bursts")),
    Switch("detector.scores", ("noisy", "calibrated", "overconfident")),
)


def herd_controls(guess: Scenario) -> tuple[Control, ...]:
    """What was guessed may move some way from the guess, and the rest anywhere."""
    herd, camera = guess.herd, guess.camera
    length_m, is_reversed = mean_length_m(herd), herd.oncoming_share > 0.5

    def around(key: str, value: float, ratio: float) -> Dial:
        return Dial(key, value / ratio, value * ratio)

    return (
        around("camera.view_m", camera.view_m, 1.35),
        Dial("camera.offset_m", camera.offset_m - length_m / 3, camera.offset_m + length_m / 3),
        around("corridor.width_m", guess.corridor.width_m, 1.6),
        around("herd.pigs_in_view", min(herd.pigs_in_view, MAX_PIGS_IN_VIEW / 3), 3),
        around("herd.speed_m_s", herd.speed_m_s, 2),
        around("camera.height_m", camera.view_m + 3 * length_m, 2.5),
        Dial("camera.tilt_deg", -30, 30),
        Dial("herd.weight_spread", 0, 0.3),
        Dial("herd.length_widths", 2.2, 5.8),
        Dial("herd.softness", 0.2, 0.6),
        Dial("herd.speed_spread", 0, 0.6),
        Dial("herd.quickening", -0.4, 0.4),
        Dial("herd.surge", 0, 0.8),
        Dial("herd.bunching", 0, 1),
        Dial("herd.oncoming_share", *((0.5, 1) if is_reversed else (0.0002, 0.5))),
        Dial("behaviour.baulk_share", 0.0005, 0.6),
        Dial("behaviour.linger_share", 0.0005, 0.6),
        Dial("behaviour.turn_back_share", 0.0002, 0.7),
        Dial("behaviour.pauses_per_min", 0.2, 30),
        Dial("behaviour.pause_s", 0.4, 15),
        Dial("behaviour.spurts", 0, 1),
        Dial("behaviour.wander", 0.1, 6),
        Dial("behaviour.flex", 0, 1),
        Dial("behaviour.pushiness", 0, 1),
        Dial("behaviour.climbing", 0.002, 0.5),
    )


def settings_at(controls: Sequence[Control], inputs: Floats) -> dict[str, Any]:
    """Each setting by dotted key. An input of 0 gives the middle of its range."""
    shares = expit(inputs).tolist()
    settings: dict[str, Any] = {
        each.key: each.at(share) for each, share in zip(controls, shares, strict=True)
    }
    # The picture gives body lengths, so metres must follow the length that a weight is given.
    for key, (least, most) in _IN_BODY_LENGTHS.items():
        value = settings[key] * settings["herd.length_widths"] / LENGTH_PER_WIDTH
        settings[key] = rounded(min(max(value, least), most))
    return settings


def rounded(value: float) -> float:
    return round(float(f"{value:.3g}"), 4) + 0.0
