"""The measures that a fitted scenario must share with the recording."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from pigsim.counting.tables import Floats
from pigsim.harness.calibration.herd_samples import Samples

_FEWEST_VALUES = 3


class Measure(NamedTuple):
    title: str
    summary: Callable[..., float]
    samples: tuple[str, ...]  # the summary's arguments
    # Measures are compared by ratio, after this is added: values well below it are all alike.
    floor: float
    # The share by which even a good fit may be off. It is least for what decides a count.
    leeway: float

    def of(self, samples: Samples) -> float | None:
        """None if there is too little to measure."""
        if any(len(samples.get(name, ())) < _FEWEST_VALUES for name in self.samples):
            return None
        return float(self.summary(*(samples[name] for name in self.samples)))

    def scaled(self, value: float | None) -> float:
        """The value on a scale where equal steps matter equally."""
        return math.nan if value is None else math.log(max(value + self.floor, 1e-6))


def used_width(across: Floats) -> float:
    return float(np.ptp(np.quantile(across, [0.02, 0.98])))


def used_middle(across: Floats) -> float:
    return float(np.quantile(across, [0.02, 0.98]).mean())


def company(in_view: Floats) -> float:
    """The pigs in view while a typical one passes, which a quiet stretch does not lower."""
    return float((in_view**2).sum() / in_view.sum())


def _at(share: float) -> Callable[[Floats], float]:
    return partial(np.quantile, q=share)


def _spread(values: Floats) -> float:
    """The standard deviation as a share of the mean, from quantiles, which strays do not move."""
    low, middle, high = np.quantile(values, [0.16, 0.5, 0.84])
    return float((high - low) / 2 / max(middle, 1e-9))


def _alone(overlap: Floats) -> float:
    return float(np.mean(overlap < 0.02))


def _ratio(values: Floats, others: Floats) -> float:
    return float(values.mean() / max(others.mean(), 1e-9))


def _shortfall(share: float) -> Callable[[Floats], float]:
    return partial(_below_one, share)


def _below_one(share: float, scores: Floats) -> float:
    return 1 - min(float(np.quantile(scores, share)), 1)


# fmt: off
HERD_MEASURES = (
    Measure("Body length, px", np.median, ("length_px",), 0, 0.01),
    Measure("Spread of lengths among pigs", _spread, ("pig_length_px",), 0.03, 0.1),
    Measure("Box across the flow, lengths", np.median, ("breadth",), 0, 0.02),
    Measure("Its 10th percentile", _at(0.1), ("breadth",), 0, 0.03),
    Measure("Its 90th percentile", _at(0.9), ("breadth",), 0, 0.05),
    Measure("Its change in a stride", np.mean, ("breadth_change",), 0.005, 0.05),
    Measure("Its growth through the view", _ratio, ("breadth_after", "breadth_before"), 0, 0.03),
    Measure("Width in use, lengths", used_width, ("across",), 0.1, 0.04),
    # Its floor makes a place, which may be negative, compare by difference.
    Measure("Its middle, lengths", used_middle, ("across",), 50, 0.001),
    Measure("Pigs in view with each pig", company, ("in_view",), 0, 0.03),
    Measure("Boxes that overlap none", _alone, ("overlap",), 0.03, 0.1),
    Measure("Overlap with the nearest box, IoU", np.mean, ("overlap",), 0.02, 0.03),
    Measure("Its 90th percentile", _at(0.9), ("overlap",), 0.05, 0.04),
    Measure("Its 99th percentile", _at(0.99), ("overlap",), 0.05, 0.06),
    Measure("Step between frames, lengths", np.median, ("step",), 0.002, 0.05),
    Measure("Its 90th percentile", _at(0.9), ("step",), 0.002, 0.02),
    Measure("Passing speed, lengths/s", np.median, ("passing_speed",), 0, 0.01),
    Measure("Its 15th percentile", _at(0.15), ("passing_speed",), 0.05, 0.03),
    Measure("Its 85th percentile", _at(0.85), ("passing_speed",), 0, 0.015),
    Measure("On coming into view", np.median, ("entering_speed",), 0.05, 0.02),
    Measure("On leaving it", np.median, ("leaving_speed",), 0.05, 0.04),
    Measure("Its spread among pigs", _spread, ("pig_speed",), 0.03, 0.05),
    Measure("Its change in a stride", np.mean, ("speed_change",), 0.02, 0.05),
    Measure("Sideways speed, lengths/s", np.mean, ("sideways_speed",), 0.01, 0.04),
    Measure("Time standing", np.mean, ("stands",), 0.05, 0.1),
    Measure("Time standing at the line", np.mean, ("stands_at_line",), 0.05, 0.15),
    Measure("Time in view, s", np.median, ("time_in_view_s",), 0, 0.03),
    Measure("Its 90th percentile", _at(0.9), ("time_in_view_s",), 0, 0.1),
    Measure("Pigs that turn back", np.mean, ("turns_back",), 0.02, 0.1),
    Measure("Pigs that come the other way", np.mean, ("is_oncoming",), 0.02, 0.1),
)
DETECTOR_MEASURES = (
    Measure("Jitter of a side, lengths", np.mean, ("jitter",), 0.001, 0.04),
    Measure("Its 98th percentile", _at(0.98), ("jitter",), 0.002, 0.1),
    Measure("Over twice the frames", np.mean, ("slow_jitter",), 0.001, 0.04),
    Measure("Steps with a dropout", np.mean, ("is_gap",), 0.002, 0.1),
    Measure("Frames missed in a step", np.mean, ("frames_missed",), 0.003, 0.1),
    Measure("Tracks that start or end mid-view", np.mean, ("ends_in_view",), 0.02, 0.1),
    Measure("Boxes that swell or shrink at once", np.mean, ("swells",), 0.005, 0.15),
    Measure("Boxes inside another", np.mean, ("is_inside",), 0.005, 0.15),
    Measure("Boxes in fleeting tracks", np.mean, ("is_fleeting",), 0.003, 0.1),
    Measure("Those that lie alone", np.mean, ("is_stray",), 0.002, 0.15),
    Measure("Median score, short of 1", _shortfall(0.5), ("score",), 0.05, 0.05),
    Measure("10th percentile, short of 1", _shortfall(0.1), ("score",), 0.05, 0.08),
    Measure("2nd percentile, short of 1", _shortfall(0.02), ("score",), 0.05, 0.1),
    Measure("10th percentile at the frame's edge", _shortfall(0.1), ("edge_score",), 0.05, 0.08),
    Measure("Shortest boxes there, lengths", _at(0.05), ("edge_length",), 0.05, 0.04),
    Measure("Labelled pigs with no box", np.mean, ("is_missed",), 0.005, 0.1),
    Measure("Boxes on no labelled pig", np.mean, ("is_false",), 0.005, 0.1),
)
# fmt: on
