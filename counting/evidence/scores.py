"""Whether the detector is sure of what it finds."""

import math

import numpy as np

from pigsim.counting.evidence.suspicion import Suspicion
from pigsim.counting.evidence.trips import Trip
from pigsim.counting.gap import Gap
from pigsim.counting.tables import BoxTable

SURE_SCORE = 0.5
_LEAST_SCORE = 0.1  # some detectors list hundreds of weaker boxes in every frame
_SAMPLE_S = 0.5
_LEAST_WEAK_BOXES = 3  # a drain or two may look a little like a pig all day
_WEAK_PER_SURE = 2
_REASON = "the detector sees the pigs poorly: most of its scores are weak"


class WeakScores:
    """Judges the pigs that cross, and the boxes of whole frames, where perhaps none moves.

    Only probabilities are judged. A score over 1 shows another scale, and one of 0 or less is none.
    """

    def __init__(self) -> None:
        self._of_frames = Suspicion(_REASON, limit=8.0, least_in_all=4.0)  # samples
        self._of_pigs = Suspicion(_REASON, limit=2.5, least_in_all=1.0)
        self._last_sample = -math.inf
        self._frames_are_probable = self._pigs_are_probable = True

    def weigh_frames(self, boxes: BoxTable) -> None:
        time_s, first_row = boxes.frames.time_s, boxes.frames.first_row
        if time_s[-1] // _SAMPLE_S == self._last_sample:
            return
        samples = time_s // _SAMPLE_S
        chosen = np.flatnonzero(np.diff(samples, prepend=self._last_sample))
        self._last_sample = samples[-1]
        counts = []
        for least in (_LEAST_SCORE, SURE_SCORE, np.nextafter(1, 2)):
            rows = np.flatnonzero(boxes.score >= least)
            counts.append(
                rows.searchsorted(first_row[chosen + 1]) - rows.searchsorted(first_row[chosen])
            )
        for at_s, found, sure, over in zip(
            time_s[chosen].tolist(), *np.array(counts).tolist(), strict=True
        ):
            self._frames_are_probable &= not over
            is_weak = found - sure >= max(_LEAST_WEAK_BOXES, _WEAK_PER_SURE * sure)
            self._of_frames.weigh(is_weak and self._frames_are_probable, at_s, at_s)

    def weigh_passage(self, trip: Trip) -> None:
        if not trip.line_scores:
            return
        score = trip.line_score_sum / trip.line_scores
        self._pigs_are_probable &= score <= 1
        is_weak = score < SURE_SCORE and self._pigs_are_probable
        self._of_pigs.weigh(is_weak, trip.start_s, trip.end_s, credit=0.5)

    def take_gaps(self, *, is_over: bool) -> list[Gap]:
        both = self._of_frames, self._of_pigs
        return [gap for each in both for gap in each.take_gaps(is_over=is_over)]
