"""How `corridor` and `ledger` follow a pig: in body lengths and seconds.

A body is a constant-velocity Kalman filter. Its variances are in units of its own size, so both
axes share them, and they mean the same under any camera.
"""

import math
from typing import NamedTuple

from pigsim.counting.compiled import inline_kernel
from pigsim.counting.herd import WholePig
from pigsim.counting.kernel_stages import Box, Record

BODY_FIELDS = [
    *((name, "f8") for name in ("x", "y", "velocity_x", "velocity_y", "width", "height")),
    *((name, "f8") for name in ("place_variance", "covariance", "velocity_variance")),
    *((name, "f8") for name in ("born_s", "seen_s")),
    ("sightings", "i8"),
]

_FLOW_DOUBT = 3  # the herd's flow is half trusted once this many velocities have gone into it


class Gait(NamedTuple):
    """How pigs and their boxes move, in body sizes and seconds at a pace of 1."""

    jitter: float = 0.05  # of a box's centre
    agility: float = 0.45  # the variance that velocity gains in a second
    slimness: float = 0.9  # how far the unit across a pig is its width, and not its length
    unknown_speed: float = 3.5  # of a newcomer, before the herd's flow is known
    own_speed: float = 0.45  # of a newcomer, relative to the herd
    resize_s: float = 0.13  # how slowly the size follows the boxes


GAIT = Gait()


class Forecast(NamedTuple):
    """Where a body's next box is expected."""

    x: float
    y: float
    variance: float
    precision_x: float  # the inverse of the variance in pixels
    precision_y: float


@inline_kernel
def length_of(body: Record) -> float:
    return float(max(body["width"], body["height"]))


@inline_kernel
def units_of(width: float, height: float) -> tuple[float, float]:
    """The pixels in a unit of each axis. Pigs stray less sideways than ahead."""
    common = (1 - GAIT.slimness) * max(width, height)
    return common + GAIT.slimness * width, common + GAIT.slimness * height


@inline_kernel
def start_body(herd: Record, body: Record, seen: WholePig, time_s: float, pace: float) -> None:
    """A newcomer is taken to go with the herd."""
    body["x"], body["y"], body["width"], body["height"] = seen
    known = herd["flow_weight"] / (herd["flow_weight"] + _FLOW_DOUBT)
    body["velocity_x"] = known * herd["velocity_x"] * length_of(body)
    body["velocity_y"] = known * herd["velocity_y"] * length_of(body)
    scatter = herd["speed_squared"] - herd["velocity_x"] ** 2 - herd["velocity_y"] ** 2
    unsure = GAIT.own_speed**2 + (1 - known) * GAIT.unknown_speed**2
    body["velocity_variance"] = known * scatter + pace * pace * unsure
    body["place_variance"], body["covariance"] = GAIT.jitter**2, 0.0
    body["born_s"], body["seen_s"], body["sightings"] = time_s, time_s, 1


@inline_kernel
def forecast(body: Record, time_s: float, pace: float) -> Forecast:
    elapsed_s = time_s - body["seen_s"]
    variance = _place_variance(body, elapsed_s, pace) + GAIT.jitter**2
    unit_x, unit_y = units_of(body["width"], body["height"])
    share = 1 / (variance * (unit_x * unit_y) ** 2)
    return Forecast(
        body["x"] + elapsed_s * body["velocity_x"],
        body["y"] + elapsed_s * body["velocity_y"],
        variance,
        share * unit_y * unit_y,
        share * unit_x * unit_x,
    )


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
def deviation(expected: Forecast, x: float, y: float) -> float:
    """How far a centre is from a forecast, in standard deviations."""
    off_x, off_y = x - expected.x, y - expected.y
    return math.sqrt(off_x * off_x * expected.precision_x + off_y * off_y * expected.precision_y)


@inline_kernel
def unlikeness(body: Record, width: float, height: float) -> float:
    """0 for a box of the body's size, and 1/3 for one of half or twice its length."""
    widths, heights = width + body["width"], height + body["height"]
    wider, higher = abs(width - body["width"]), abs(height - body["height"])
    return float((wider * heights + higher * widths) / (widths * heights))


@inline_kernel
def move_body(body: Record, seen: WholePig, time_s: float, pace: float) -> None:
    elapsed_s = time_s - body["seen_s"]
    place_variance = _place_variance(body, elapsed_s, pace)
    gained = variance_gained(elapsed_s, pace)
    covariance = body["covariance"] + elapsed_s * (body["velocity_variance"] + gained / 2)
    weight = 1 / (place_variance + GAIT.jitter**2)
    place_gain, velocity_gain = place_variance * weight, covariance * weight
    off_x = seen.x - body["x"] - elapsed_s * body["velocity_x"]
    off_y = seen.y - body["y"] - elapsed_s * body["velocity_y"]
    body["x"], body["y"] = seen.x - (1 - place_gain) * off_x, seen.y - (1 - place_gain) * off_y
    body["velocity_x"] += velocity_gain * off_x
    body["velocity_y"] += velocity_gain * off_y
    body["velocity_variance"] += gained - velocity_gain * covariance
    body["place_variance"] = (1 - place_gain) * place_variance
    body["covariance"] = (1 - place_gain) * covariance
    share = pace * elapsed_s / (pace * elapsed_s + GAIT.resize_s)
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
def variance_gained(elapsed_s: float, pace: float) -> float:
    """By a velocity that is not observed."""
    return GAIT.agility * pace * pace * pace * elapsed_s


@inline_kernel
def _place_variance(body: Record, elapsed_s: float, pace: float) -> float:
    growth = body["velocity_variance"] + variance_gained(elapsed_s, pace) * (1 / 3)
    return float(body["place_variance"] + elapsed_s * (2 * body["covariance"] + elapsed_s * growth))
