"""How closely two detectors' boxes for the same frames agree."""

from typing import NamedTuple

import numpy as np

from pigsim.counting.tables import BoxTable, Floats
from pigsim.harness.scoring.overlaps import overlapping

_SURE_SCORE = 0.5
_SAME_PIG_IOU = 0.5


class BoxAgreement(NamedTuple):
    boxes: int  # the sure boxes of both
    matched_share: float  # of them, that the other found too, however weakly
    mean_iou: float  # of those


def agreement(first: BoxTable, second: BoxTable) -> BoxAgreement:
    overlaps = np.concatenate((_best_overlaps(first, second), _best_overlaps(second, first)))
    matched = overlaps[overlaps >= _SAME_PIG_IOU]
    if not len(matched):
        return BoxAgreement(len(overlaps), 0.0, 0.0)
    return BoxAgreement(len(overlaps), len(matched) / len(overlaps), float(matched.mean()))


def _best_overlaps(these: BoxTable, those: BoxTable) -> Floats:
    sure = these.keeping_rows(these.score >= _SURE_SCORE)
    pairs, overlap = overlapping(sure, those)
    best = np.zeros(len(sure))
    np.maximum.at(best, pairs.true_row, overlap)
    return best
