"""Making one box of the many that a network gives for each pig."""

from typing import NamedTuple

import numpy as np

from pigsim.counting.boxes import area, iou, shared_area
from pigsim.counting.compiled import kernel
from pigsim.counting.kernel_stages import box_at
from pigsim.counting.tables import Flags, Floats, Ints

MAX_BOXES = 300
LEFT_OUT = -1

_SAME_PIG_IOU = 0.6
_HALF_IOU, _WITHIN = 0.45, 0.9


class Merged(NamedTuple):
    """At most `MAX_BOXES` pigs, the surest first."""

    xyxy_px: Floats  # (pigs, 4)
    best_row: Ints  # (pigs,) the surest of the boxes that each was made from
    pig_of_row: Ints  # (boxes,) or LEFT_OUT


def merged(xyxy_px: Floats, score: Floats) -> Merged:
    """Non-maximum suppression, in which each kept box moves to the mean of those that it hides.

    The surest box alone jumps about, since another cell of the network wins in each frame.
    """
    pigs = Merged(
        np.zeros((MAX_BOXES, 4)), np.empty(MAX_BOXES, np.int64), np.full(len(score), LEFT_OUT)
    )
    best_first = np.argsort(-score, kind="stable")
    count = _merge(np.ascontiguousarray(xyxy_px), score, best_first, np.zeros(MAX_BOXES), *pigs)
    return Merged(pigs.xyxy_px[:count], pigs.best_row[:count], pigs.pig_of_row)


def halves(xyxy_px: Floats) -> Flags:
    """Which boxes lie within an earlier one and fill about half of it, as on a bent pig.

    A few are pigs that lie under another, but in video a second track costs more than their loss.
    """
    is_half = np.zeros(len(xyxy_px), bool)
    _mark_halves(xyxy_px, is_half)
    return is_half


@kernel
def _mark_halves(xyxy_px: Floats, is_half: Flags) -> None:
    for row in range(len(xyxy_px)):
        box = box_at(xyxy_px, row)
        for earlier in range(row):
            whole = box_at(xyxy_px, earlier)
            if shared_area(box, whole) > _WITHIN * area(box) and iou(box, whole) > _HALF_IOU:
                is_half[row] = True


@kernel
def _merge(
    xyxy_px: Floats,
    score: Floats,
    best_first: Ints,
    weight: Floats,
    mean_px: Floats,
    best_row: Ints,
    pig_of_row: Ints,
) -> int:
    count = 0
    for rank in range(len(best_first)):
        row = best_first[rank]
        box, pig, most_overlap = box_at(xyxy_px, row), count, _SAME_PIG_IOU
        for other in range(count):
            overlap = iou(box, box_at(xyxy_px, best_row[other]))
            if overlap > most_overlap:
                pig, most_overlap = other, overlap
        if pig == MAX_BOXES:
            continue
        if pig == count:
            best_row[pig] = row
            count += 1
        pig_of_row[row] = pig
        weight[pig] += score[row]
        for side in range(4):
            mean_px[pig, side] += (box[side] - mean_px[pig, side]) * (score[row] / weight[pig])
    return count
