"""How a detector's errors grow as a pig gets harder to see.

A pig's difficulty is 0 in the open, and rises as it is hidden, cut by the frame, small or fast.
Each unit multiplies the odds of a miss by about e. `python benchmarks/fit_detector_model.py` fits
the numbers here to a real network's output.
"""

from typing import NamedTuple

from pigsim.counting.compiled import inline_kernel

ORDINARY_HIDDEN = 0.2  # the settings' shares are for a pig with this much of it hidden
SMALL_PX = 80.0  # a pig that is shorter in the detector's input is harder to see


class DetectorLaw(NamedTuple):
    # The difficulty of a pig that is wholly hidden, wholly out of the frame, or of no size, and
    # what each body length a second adds.
    hidden: float
    cut: float
    small: float
    speed: float
    # For each unit of difficulty: the fall of the score's log odds, and the rise, as shares of
    # their values in the open, of the scores' spread, the edges' drift and second boxes.
    score_fall: float
    spread_rise: float
    drift_rise: float
    double_rise: float
    bridge_share: float  # of second boxes in a crowd: those that lie across two pigs
    timidity: float  # at 1 false boxes score evenly, and above that mostly low


FITTED_LAW = DetectorLaw(
    hidden=10.9,
    cut=10.2,
    small=9.82,
    speed=0.0887,
    score_fall=0.221,
    spread_rise=0.177,
    drift_rise=0.412,
    double_rise=1.72,
    bridge_share=0.515,
    timidity=7.17,
)


class ScoreForm(NamedTuple):
    score: float  # the median, for a pig in the open
    score_spread: float  # the standard deviation of its log odds
    boldness: float  # divides the law's timidity


SCORE_FORMS = {
    "calibrated": ScoreForm(0.863, 0.389, 1.0),
    "overconfident": ScoreForm(0.96, 0.25, 5.0),
    "noisy": ScoreForm(0.78, 0.8, 2.0),
}


@inline_kernel
def growth(exponent: float) -> float:
    """Nearly e to a power, by multiplying alone."""
    power = max(1 + exponent / 64, 0.0)
    for _ in range(6):
        power *= power
    return power
