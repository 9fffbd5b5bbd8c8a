"""Whether the detector is sure of what it finds."""

import math

import numpy as np

from pigsim.counting.evidence.suspicion import Suspicion
from pigsim.counting.gap import POOR_SIGHT, Gap
from pigsim.counting.tables import BoxTable, Ints

SURE_SCORE = 0.5
_LEAST_SCORE = 0.1  # some detectors list hundreds of weaker boxes in every frame
_SAMPLE_S = 0.5
_LEAST_WEAK_BOXES = 3  # a drain or two may look a little like a pig all day
_WEAK_PER_SURE = 2
WEAK = f"{POOR_SIGHT}: most of its scores are weak"


class WeakScores:
    """Judges the boxes of whole frames, where perhaps no pig moves.

    Only probabilities are judged. A score over 1 shows another scale, and one of 0 or less is none.
    """

    def __init__(self) -> None:
        self._suspicion = Suspicion(WEAK, limit=6.0)  # samples
        self._last_sample = -math.inf
        self._probable_until_s = math.inf

    def least_sure_score(self, time_s: float) -> float:
        """0 once the scores have shown another scale."""
        return SURE_SCORE if time_s < self._probable_until_s else 0.0

    def weigh_frames(self, boxes: BoxTable) -> None:
        time_s, first_row = boxes.frames.time_s, boxes.frames.first_row
        if self._probable_until_s == math.inf and boxes.score.max(initial=0) > 1:
            frame = first_row.searchsorted(np.argmax(boxes.score > 1), "right") - 1
            self._probable_until_s = float(time_s[frame])
        if math.floor(time_s[-1] / _SAMPLE_S) == self._last_sample:
            return
        samples = np.floor(time_s / _SAMPLE_S)
        chosen = np.flatnonzero(np.diff(samples, prepend=self._last_sample))
        self._last_sample = samples[-1]
        found, sure = (_boxes_over(least, boxes, chosen) for least in (_LEAST_SCORE, SURE_SCORE))
        is_weak = found - sure >= np.maximum(_LEAST_WEAK_BOXES, _WEAK_PER_SURE * sure)
        is_weak &= time_s[chosen] < self._probable_until_s
        weighed = 0
        for sample in np.flatnonzero(is_weak).tolist():
            at_s = float(time_s[chosen[sample]])
            self._suspicion.credit(sample - weighed)
            self._suspicion.blame(1.0, at_s, at_s)
            weighed = sample + 1
        self._suspicion.credit(len(chosen) - weighed)

    def take_gaps(self) -> list[Gap]:
        return self._suspicion.take_gaps()


def _boxes_over(least_score: float, boxes: BoxTable, frames: Ints) -> Ints:
    rows, first_row = np.flatnonzero(boxes.score >= least_score), boxes.frames.first_row
    return rows.searchsorted(first_row[frames + 1]) - rows.searchsorted(first_row[frames])
