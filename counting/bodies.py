"""How `corridor` and `ledger` follow a pig: in body lengths and seconds.

A body is a constant-velocity Kalman filter. Its variances are in units of its own size, so both
axes share them, and they mean the same under any camera.
"""

import math
from typing import NamedTuple

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.herd import WholePig
from pigsim.counting.kernel_stages import Box, Record

BODY_FIELDS = [
    *((name, "f8") for name in ("x", "y", "velocity_x", "velocity_y", "width", "height")),
    *((name, "f8") for name in ("place_variance", "covariance", "velocity_variance")),
    *((name, "f8") for name in ("born_s", "seen_s")),
    ("sightings", "i8"),
]

_FLOW_DOUBT = 3  # the herd's flow is half trusted once this many velocities have gone into it
_NOISE_MEMORY = 300.0  # boxes
_NOISE_DOUBT = 10  # the noise is half trusted once this many boxes have gone into it
_MOST_NOISE = 4.0  # standard deviations, so that jumps do not pass for noise


class Forecast(NamedTuple):
    """Where a body's next box is expected."""

    x: float
    y: float
    variance_x: float
    variance_y: float


@inline_kernel
def length_of(body: Record) -> float:
    return float(max(body["width"], body["height"]))


@inline_kernel
def start_body(herd: Record, body: Record, seen: WholePig, time_s: float, pace: float) -> None:
    """A newcomer is taken to go with the herd."""
    gait = herd["gait"]
    body["x"], body["y"], body["width"], body["height"] = seen
    known = herd["flow_weight"] / (herd["flow_weight"] + _FLOW_DOUBT)
    body["velocity_x"] = known * herd["velocity_x"] * length_of(body)
    body["velocity_y"] = known * herd["velocity_y"] * length_of(body)
    scatter = herd["speed_squared"] - herd["velocity_x"] ** 2 - herd["velocity_y"] ** 2
    unsure = gait.own_speed**2 + (1 - known) * gait.unknown_speed**2
    body["velocity_variance"] = known * scatter + pace * pace * unsure
    body["place_variance"], body["covariance"] = gait.jitter**2, 0.0
    body["born_s"], body["seen_s"], body["sightings"] = time_s, time_s, 1


@inline_kernel
def forecast(herd: Record, body: Record, time_s: float, pace: float) -> Forecast:
    elapsed_s = time_s - body["seen_s"]
    variance = _box_variance(herd, body, elapsed_s, pace)
    least = (1 - herd["gait"].learnt_share) * variance
    return Forecast(
        body["x"] + elapsed_s * body["velocity_x"],
        body["y"] + elapsed_s * body["velocity_y"],
        max(variance + herd["excess_x"], least) * body["width"] ** 2,
        max(variance + herd["excess_y"], least) * body["height"] ** 2,
    )


@kernel
def learn_noise(herd: Record, body: Record, seen: WholePig, time_s: float, pace: float) -> None:
    """Take how far a box is from a body's forecast into what is usual for this source."""
    gait, expected = herd["gait"], forecast(herd, body, time_s, pace)
    width, height = body["width"], body["height"]
    miss_x = min(abs(seen.x - expected.x), _MOST_NOISE * math.sqrt(expected.variance_x)) / width
    miss_y = min(abs(seen.y - expected.y), _MOST_NOISE * math.sqrt(expected.variance_y)) / height
    weight = herd["noise_weight"] = min(herd["noise_weight"] + 1, _NOISE_MEMORY)
    share, slowly = 1 / weight, 1 / (weight + _NOISE_DOUBT)
    herd["miss_x"] += share * (miss_x - herd["miss_x"])
    herd["miss_y"] += share * (miss_y - herd["miss_y"])
    variance = _box_variance(herd, body, time_s - body["seen_s"], pace)
    herd["variance"] += share * (variance - herd["variance"])
    herd["unlikeness"] += slowly * (unlikeness(body, seen.width, seen.height) - herd["unlikeness"])
    herd["per_unlikeness"] = 1 / (herd["unlikeness"] + gait.least_unlikeness)
    trust = gait.learnt_share * weight * slowly
    herd["excess_x"] = trust * (gait.learnt * herd["miss_x"] ** 2 - herd["variance"])
    herd["excess_y"] = trust * (gait.learnt * herd["miss_y"] ** 2 - herd["variance"])


@inline_kernel
def with_herd(herd: Record, body: Record, x: float, y: float, pull: float) -> tuple[float, float]:
    """A body's velocity, drawn towards the herd's: half way at a `pull` of 1."""
    share, length = pull / (1 + pull), length_of(body)
    flow_x, flow_y = herd["velocity_x"] * length, herd["velocity_y"] * length
    return x + share * (flow_x - x), y + share * (flow_y - y)


@inline_kernel
def box_expected(body: Record, time_s: float) -> Box:
    elapsed_s, half_width, half_height = (
        time_s - body["seen_s"],
        body["width"] / 2,
        body["height"] / 2,
    )
    x, y = body["x"] + elapsed_s * body["velocity_x"], body["y"] + elapsed_s * body["velocity_y"]
    return x - half_width, y - half_height, x + half_width, y + half_height


@inline_kernel
def is_further(expected: Forecast, x: float, y: float, deviations: float) -> bool:
    """Whether a centre is over so many standard deviations off, without a slow root or division."""
    off_x, off_y = x - expected.x, y - expected.y
    miss = off_x * off_x * expected.variance_y + off_y * off_y * expected.variance_x
    return miss > deviations * abs(deviations) * expected.variance_x * expected.variance_y


@inline_kernel
def unlikeness(body: Record, width: float, height: float) -> float:
    """0 for a box of the body's size, and 1/3 for one of half or twice its length."""
    widths, heights = width + body["width"], height + body["height"]
    wider, higher = abs(width - body["width"]), abs(height - body["height"])
    return float((wider * heights + higher * widths) / (widths * heights))


@inline_kernel
def move_body(herd: Record, body: Record, seen: WholePig, time_s: float, pace: float) -> None:
    gait, elapsed_s = herd["gait"], time_s - body["seen_s"]
    place_variance = _place_variance(herd, body, elapsed_s, pace)
    gained = variance_gained(herd, elapsed_s, pace)
    covariance = body["covariance"] + elapsed_s * (body["velocity_variance"] + gained / 2)
    weight = 1 / (place_variance + gait.jitter**2)
    place_gain, velocity_gain = place_variance * weight, covariance * weight
    off_x = seen.x - body["x"] - elapsed_s * body["velocity_x"]
    off_y = seen.y - body["y"] - elapsed_s * body["velocity_y"]
    body["x"], body["y"] = seen.x - (1 - place_gain) * off_x, seen.y - (1 - place_gain) * off_y
    body["velocity_x"] += velocity_gain * off_x
    body["velocity_y"] += velocity_gain * off_y
    body["velocity_variance"] += gained - velocity_gain * covariance
    body["place_variance"] = (1 - place_gain) * place_variance
    body["covariance"] = (1 - place_gain) * covariance
    share = pace * elapsed_s / (pace * elapsed_s + gait.resize_s)
    body["width"] += share * (seen.width - body["width"])
    body["height"] += share * (seen.height - body["height"])
    body["seen_s"] = time_s
    body["sightings"] += 1


@inline_kernel
def surprise(body: Record, seen: WholePig, time_s: float) -> float:
    """The variance of velocity under which a box would be no surprise."""
    elapsed_s = time_s - body["seen_s"]
    off_x = seen.x - body["x"] - elapsed_s * body["velocity_x"]
    off_y = seen.y - body["y"] - elapsed_s * body["velocity_y"]
    return float((off_x * off_x + off_y * off_y) / (elapsed_s * length_of(body)) ** 2)


@inline_kernel
def variance_gained(herd: Record, elapsed_s: float, pace: float) -> float:
    """By a velocity that is not observed."""
    return float(herd["gait"].agility * pace * pace * pace * elapsed_s)


@inline_kernel
def _box_variance(herd: Record, body: Record, elapsed_s: float, pace: float) -> float:
    return float(_place_variance(herd, body, elapsed_s, pace) + herd["gait"].jitter ** 2)


@inline_kernel
def _place_variance(herd: Record, body: Record, elapsed_s: float, pace: float) -> float:
    growth = body["velocity_variance"] + variance_gained(herd, elapsed_s, pace) * (1 / 3)
    return float(body["place_variance"] + elapsed_s * (2 * body["covariance"] + elapsed_s * growth))
