"""The constant-velocity Kalman filter of Deep SORT and ByteTrack.

Its noise is diagonal, so the usual 8x8 filter is exactly four independent 2x2 ones: one record
of `AXIS` each for centre x, centre y, aspect and height. Time is counted in frames.
"""

import numpy as np

from pigsim.counting.boxes import centre, size
from pigsim.counting.compiled import inline_kernel
from pigsim.counting.kernel_stages import Box, Record, Records

AXIS = np.dtype(
    [(name, "f8") for name in ("value", "rate", "value_variance", "covariance", "rate_variance")]
)
X, Y, ASPECT, HEIGHT = range(4)
AXES = 4

# Standard deviations: in box heights for position and height, and absolute for the aspect.
POSITION_NOISE = 1 / 20
RATE_NOISE = 1 / 160
ASPECT_NOISE = 1e-2
ASPECT_RATE_NOISE = 1e-5
ASPECT_MEASUREMENT_NOISE = 1e-1


@inline_kernel
def start_axis(axis: Record, value: float, value_noise: float, rate_noise: float) -> None:
    axis["value"], axis["rate"], axis["covariance"] = value, 0.0, 0.0
    axis["value_variance"] = value_noise * value_noise
    axis["rate_variance"] = rate_noise * rate_noise


@inline_kernel
def predict_axis(axis: Record, steps: float, value_noise: float, rate_noise: float) -> None:
    covariance = axis["covariance"] + steps * axis["rate_variance"]
    axis["value"] += steps * axis["rate"]
    axis["value_variance"] += steps * (axis["covariance"] + covariance + value_noise * value_noise)
    axis["covariance"] = covariance
    axis["rate_variance"] += steps * rate_noise * rate_noise


@inline_kernel
def correct_axis(axis: Record, measured: float, noise: float) -> None:
    weight = 1 / (axis["value_variance"] + noise * noise)
    value_gain, rate_gain = axis["value_variance"] * weight, axis["covariance"] * weight
    surprise = measured - axis["value"]
    axis["value"] += value_gain * surprise
    axis["rate"] += rate_gain * surprise
    axis["rate_variance"] -= rate_gain * axis["covariance"]
    axis["value_variance"] *= 1 - value_gain
    axis["covariance"] *= 1 - value_gain


@inline_kernel
def copy_filter(motion: Records, slot: int, to_slot: int) -> None:
    for axis in range(AXES):
        motion[to_slot, axis] = motion[slot, axis]


@inline_kernel
def measurement(box: Box) -> tuple[float, float, float, float]:
    """A box of some area as the filter's four values."""
    (x, y), (width, height) = centre(box), size(box)
    return x, y, width / height, height


@inline_kernel
def start(motion: Records, slot: int, box: Box) -> None:
    x, y, aspect, height = measurement(box)
    for axis, value in ((X, x), (Y, y), (HEIGHT, height)):
        start_axis(motion[slot, axis], value, 2 * POSITION_NOISE * height, 10 * RATE_NOISE * height)
    start_axis(motion[slot, ASPECT], aspect, ASPECT_NOISE, ASPECT_RATE_NOISE)


@inline_kernel
def predict(motion: Records, slot: int, steps: float) -> None:
    height = motion[slot, HEIGHT]["value"]
    for axis in (X, Y, HEIGHT):
        predict_axis(motion[slot, axis], steps, POSITION_NOISE * height, RATE_NOISE * height)
    predict_axis(motion[slot, ASPECT], steps, ASPECT_NOISE, ASPECT_RATE_NOISE)


@inline_kernel
def correct(motion: Records, slot: int, box: Box) -> None:
    x, y, aspect, height = measurement(box)
    noise = POSITION_NOISE * motion[slot, HEIGHT]["value"]
    correct_axis(motion[slot, X], x, noise)
    correct_axis(motion[slot, Y], y, noise)
    correct_axis(motion[slot, HEIGHT], height, noise)
    correct_axis(motion[slot, ASPECT], aspect, ASPECT_MEASUREMENT_NOISE)


@inline_kernel
def measurement_weights(motion: Records, slot: int) -> tuple[float, float, float, float]:
    """The inverse variance of each value of the next measurement, for Mahalanobis distances."""
    noise = POSITION_NOISE * motion[slot, HEIGHT]["value"]
    aspect_variance = ASPECT_MEASUREMENT_NOISE * ASPECT_MEASUREMENT_NOISE
    return (
        1 / (motion[slot, X]["value_variance"] + noise * noise),
        1 / (motion[slot, Y]["value_variance"] + noise * noise),
        1 / (motion[slot, ASPECT]["value_variance"] + aspect_variance),
        1 / (motion[slot, HEIGHT]["value_variance"] + noise * noise),
    )


@inline_kernel
def estimated_box(motion: Records, slot: int) -> Box:
    x, y = motion[slot, X]["value"], motion[slot, Y]["value"]
    half_height = motion[slot, HEIGHT]["value"] / 2
    half_width = motion[slot, ASPECT]["value"] * half_height
    return x - half_width, y - half_height, x + half_width, y + half_height
