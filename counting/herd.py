"""What `corridor` and `ledger` learn from the boxes: the usual size, score, velocity and noise.

These running means stand in for settings, so that nothing needs tuning for a camera or detector.
"""

import math
from typing import NamedTuple

import numpy as np

from pigsim.counting.boxes import centre, size
from pigsim.counting.compiled import inline_kernel
from pigsim.counting.constants import CONSTANTS
from pigsim.counting.kernel_stages import Box, Record, Records

_MEANS = ("width", "height", "score", "velocity_x", "velocity_y", "speed_squared", "speed")
_WEIGHTS = ("width_weight", "height_weight", "score_weight", "flow_weight", "speed_weight")
# How far boxes miss their forecasts, in place and size; the variance that the gait alone gave those
# forecasts; and what must be added to that.
_NOISE = (
    "miss_x",
    "miss_y",
    "unlikeness",
    "variance",
    "noise_weight",
    "excess_x",
    "excess_y",
    "per_unlikeness",
)
_HERD = np.dtype(
    [("gait", CONSTANTS.dtype["gait"]), *((name, "f8") for name in (*_MEANS, *_WEIGHTS, *_NOISE))]
)

_MEMORY = 200.0  # samples
_BORDER_SHARE = 0.08  # of a pig: a box this near the picture's edge may be cut off by it
_SPEED_MEMORY = 2000.0
_WALKING, _BRISK = 0.3, 1.4  # lengths a second
_MOST_PACE = 30.0
_SLOW_CHANGE_S = 0.095
_MOST_STRIDE = 4.0
_LIKELY_SHARE = 0.85  # of the best score, until the usual one is known
# Of the picture: a smaller box is a point, which says nothing of the size, so that is guessed.
_POINT_SHARE, _GUESSED_SHARE = 0.004, 0.04


class PictureSize(NamedTuple):
    width_px: float
    height_px: float


class WholePig(NamedTuple):
    """A whole pig's centre and size, in pixels."""

    x: float
    y: float
    width: float
    height: float


def new_herd(constants: Records) -> Records:
    herd = np.zeros(1, _HERD)
    herd["gait"], herd["unlikeness"] = constants["gait"], constants["gait"]["least_unlikeness"]
    herd["per_unlikeness"] = 1 / (2 * herd["unlikeness"])
    return herd


@inline_kernel
def whole_pig(picture: PictureSize, herd: Record, box: Box) -> WholePig:
    """A box, with any part that the picture's edge cuts off put back."""
    left, right = _whole_span(box[0], box[2], picture.width_px, herd["width"])
    top, bottom = _whole_span(box[1], box[3], picture.height_px, herd["height"])
    whole = left, top, right, bottom
    (x, y), (width, height) = centre(whole), _pig_size(picture, whole)
    return WholePig(x, y, width, height)


@inline_kernel
def _pig_size(picture: PictureSize, box: Box) -> tuple[float, float]:
    """The box's own, or a guess if it is a mere point."""
    (width, height), across_px = size(box), max(picture.width_px, picture.height_px)
    is_point = max(width, height) < _POINT_SHARE * across_px
    least = (_GUESSED_SHARE if is_point else _POINT_SHARE) * across_px
    return max(width, least), max(height, least)


@inline_kernel
def _whole_span(low: float, high: float, limit: float, usual: float) -> tuple[float, float]:
    margin = _BORDER_SHARE * usual
    return (
        min(low, high - usual) if low <= margin else low,
        max(high, low + usual) if high >= limit - margin else high,
    )


@inline_kernel
def is_cut_off(low: float, high: float, limit: float) -> bool:
    """Whether the picture's edge may hide part of a box that spans `low` to `high`."""
    return min(low, limit - high) <= _BORDER_SHARE * (high - low)


@inline_kernel
def learn_size(picture: PictureSize, herd: Record, box: Box, score: float) -> None:
    """Take a box into the usual size. One that is cut off can only raise it."""
    width, height = _pig_size(picture, box)
    weight = _weight_of(score)
    if width > herd["width"] or not is_cut_off(box[0], box[2], picture.width_px):
        herd["width_weight"] = min(herd["width_weight"] + weight, _MEMORY)
        herd["width"] += (width - herd["width"]) * weight / herd["width_weight"]
    if height > herd["height"] or not is_cut_off(box[1], box[3], picture.height_px):
        herd["height_weight"] = min(herd["height_weight"] + weight, _MEMORY)
        herd["height"] += (height - herd["height"]) * weight / herd["height_weight"]


@inline_kernel
def learn_score(herd: Record, score: float) -> None:
    weight = _weight_of(score)
    herd["score_weight"] = min(herd["score_weight"] + weight, _MEMORY)
    herd["score"] += (score - herd["score"]) * weight / herd["score_weight"]


@inline_kernel
def guess_score(herd: Record, score: float) -> None:
    """Until a score has been learnt, go by the best so far, whatever the detector's scale."""
    if not herd["score_weight"]:
        herd["score"] = max(herd["score"], _LIKELY_SHARE * score)


@inline_kernel
def _weight_of(score: float) -> float:
    return min(max(score, 0.01), 1.0) ** 2


@inline_kernel
def learn_flow(herd: Record, body: Record) -> None:
    """Take a body's velocity, in lengths a second, into the herd's."""
    per_length = 1 / max(body["width"], body["height"])
    x, y = body["velocity_x"] * per_length, body["velocity_y"] * per_length
    speed = min(math.sqrt(x * x + y * y), _MOST_PACE * _BRISK)
    herd["flow_weight"] = min(herd["flow_weight"] + 1, 1 + herd["gait"].flow_memory)
    share = 1 / herd["flow_weight"]
    herd["velocity_x"] += share * (x - herd["velocity_x"])
    herd["velocity_y"] += share * (y - herd["velocity_y"])
    herd["speed_squared"] += share * (x * x + y * y - herd["speed_squared"])
    # A jam says nothing of the footage's speed, so only pigs that move count towards it.
    if speed > _WALKING:
        herd["speed_weight"] = min(herd["speed_weight"] + 1, _SPEED_MEMORY)
        herd["speed"] += (speed - herd["speed"]) / herd["speed_weight"]


@inline_kernel
def pace_of(herd: Record) -> float:
    """How many times faster than a brisk walk the herd goes, and at least 1.

    Every duration and rate is scaled by it, so a stampede, a sped-up video and a frame rate that
    was given too high are all followed as a walk is.
    """
    return float(max(herd["speed"] * (1 / _BRISK), 1.0))


@inline_kernel
def stride_of(step_s: float, pace: float) -> int:
    """How many frames may pass between looks at what changes slowly."""
    return int(min(_SLOW_CHANGE_S / max(pace * step_s, 1e-9) + 1, _MOST_STRIDE))


@inline_kernel
def sampled(frame: int, boxes: int, stride: int) -> tuple[int, int, int]:
    """The range of a frame's boxes to learn from: each in turn, and more if frames are few."""
    if frame % stride:
        return 0, 0, 1
    apart = max(min(stride * stride, boxes), 1)
    return frame // stride % apart, boxes, apart


@inline_kernel
def relative_score(herd: Record, score: float) -> float:
    """A score as a share of the usual one, up to 1. Scores that say nothing all give 1."""
    return float(min(max(score / herd["score"], 0.0), 1.0)) if herd["score"] > 0 else 1.0
