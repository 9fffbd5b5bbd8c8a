"""A frame as the health checks see it: a small grey picture, and where its boxes are."""

from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from pigsim.counting.evidence.scores import SURE_SCORE
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Floats
from pigsim.edge.picture import Image, Size, resized

Cells = NDArray[np.float32]  # (rows, columns) of grey levels
Mask = NDArray[np.uint8]  # the same shape: 0 for no, and anything else for yes

_LONGEST_CELLS = 128
_LEAST_CELLS = 8
_LEAST_SCORE = 0.3  # a weaker box is seldom counted
_LEAST_STEP_LENGTHS = 0.06
_SHADOW_LENGTHS = 0.2  # a pig's shadow and blur reach this far beyond its box


class Glimpse(NamedTuple):
    time_s: float
    grey: Cells
    free: Mask  # the cells with no box on or beside them
    likely: Floats  # (K, 4) the boxes that may be counted, in cells
    pigs: Floats  # (N, 4) those of them that the detector is sure of
    walkers: Floats  # (M, 4) those of them that have moved: a false box stays where it is

    @staticmethod
    def of(
        time_s: float, image: Image, xyxy_shares: Floats, score: Floats, last: "Glimpse | None"
    ) -> "Glimpse":
        """Boxes are in shares of the picture's width and height."""
        columns, rows = cells_of((image.shape[1], image.shape[0]))
        grey = cast(Image, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
        for times in (4, 2, 1):  # halving is several times as fast as any other ratio
            grey = resized(grey, (times * columns, times * rows))
        boxes = xyxy_shares * (columns, rows, columns, rows)
        free = np.ones((rows, columns), np.uint8)
        likely = boxes[score >= _LEAST_SCORE]
        for left, top, right, bottom in likely.tolist():
            margin = _SHADOW_LENGTHS * max(right - left, bottom - top)
            corner = round(left - margin), round(top - margin)
            cv2.rectangle(free, corner, (round(right + margin), round(bottom + margin)), 0, -1)
        pigs = boxes[score >= SURE_SCORE]
        # A false box that is sure only now and then has not come from another pig's place.
        steps = lengths_to_nearest(pigs, last.likely if last else pigs)
        walkers = pigs[(steps > _LEAST_STEP_LENGTHS) & (steps < np.inf)]
        return Glimpse(time_s, grey.astype(np.float32), free, likely, pigs, walkers)


def lengths_to_nearest(boxes: Floats, others: Floats) -> Floats:
    """(N,) how far each box's centre is from the nearest of the others', in its own lengths."""
    centres, theirs = ((each[:, :2] + each[:, 2:]) / 2 for each in (boxes, others))
    apart = np.linalg.norm(centres[:, None] - theirs, axis=2).min(axis=1, initial=np.inf)
    return np.asarray(apart / (boxes[:, 2:] - boxes[:, :2]).max(axis=1))


def cells_of(size_px: Size) -> Size:
    columns, rows = (round(side * _LONGEST_CELLS / max(size_px)) for side in size_px)
    return max(columns, _LEAST_CELLS), max(rows, _LEAST_CELLS)


def line_in_cells(gate: Gate, size_px: Size) -> Mask:
    columns, rows = cells_of(size_px)
    ends = np.array(gate.visible_ends_px()) * (columns, rows) / gate.frame_size_px
    return cast(
        Mask, cv2.polylines(np.zeros((rows, columns), np.uint8), [ends.astype(np.int32)], False, 1)
    )


def mean_of(cells: Cells, where: Mask | None = None) -> float:
    return float(cv2.mean(cells, where)[0])


def detail_of(grey: Cells) -> Cells:
    """Edges and texture, without the slow shading that a change of light alters."""
    return cast(Cells, cv2.subtract(grey, cv2.blur(grey, (7, 7))))


def quantile_of(values: Cells, share: float) -> float:
    """Of a flat array, or 0 if it is empty. numpy's own takes several times as long."""
    rank = int(share * len(values))
    return float(np.partition(values, rank)[rank]) if len(values) else 0.0


def gain_between(earlier: Cells, later: Cells, where: Mask) -> float:
    """How many times brighter most of the picture has become."""
    ratios = (later[::3, ::3] + 1) / (earlier[::3, ::3] + 1)
    return quantile_of(ratios[where[::3, ::3] > 0], 0.5) or 1.0


def difference(one: Cells, other: Cells) -> Cells:
    return cast(Cells, cv2.absdiff(one, other))


def morphed(mask: Mask, operation: int, side: int) -> Mask:
    """After one of OpenCV's `MORPH_` operations, with a square of `side` cells."""
    return cast(Mask, cv2.morphologyEx(mask, operation, np.ones((side, side), np.uint8)))
