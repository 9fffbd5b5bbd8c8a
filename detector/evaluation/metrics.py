"""Precision, recall and average precision, computed as Ultralytics does for both papers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pigsim.counting.tables import Floats
from pigsim.edge.photo_views import overlaps

LEAST_SCORE = 0.001  # as in Ultralytics' validation, with which both papers measured
IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
_RECALLS_OF_AP = np.linspace(0, 1, 101)
_CURVE_POINTS = np.linspace(0, 1, 1000)
_F1_WINDOW = np.ones(101)  # its peak is found over a tenth of the scores


class Matched(NamedTuple):
    """One picture's boxes against its labels."""

    xyxy: NDArray[np.floating]
    """(N, 4), best first."""
    score: NDArray[np.floating]
    label: NDArray[np.int64]
    """(N, 10): the label that each box claims at each IoU threshold, or -1."""
    true_xyxy: NDArray[np.floating]


@dataclass(frozen=True)
class Accuracy:
    """Precision, recall and F1 hold at IoU 0.5 and at `score`, where F1 peaks."""

    precision: float
    recall: float
    f1: float
    score: float
    map50: float
    map50_95: float
    precision_by_recall: NDArray[np.float64]
    """At IoU 0.5, for evenly spaced recalls from 0 to 1."""


def match(
    xyxy: NDArray[np.floating], score: NDArray[np.floating], true_xyxy: NDArray[np.floating]
) -> Matched:
    """In order of score, each box claims the free label that it overlaps most."""
    order = np.argsort(-score, kind="stable")
    xyxy, score = xyxy[order], score[order]
    iou = overlaps(xyxy.astype(np.float64), true_xyxy.astype(np.float64))
    label = np.full((len(xyxy), len(IOU_THRESHOLDS)), -1)
    free = np.ones((len(IOU_THRESHOLDS), len(true_xyxy)), bool)
    for box in np.flatnonzero((iou >= IOU_THRESHOLDS[0]).any(axis=1)):
        offered = iou[box] * free
        claims = offered.max(axis=1) >= IOU_THRESHOLDS
        label[box, claims] = offered.argmax(axis=1)[claims]
        free[claims, label[box, claims]] = False
    return Matched(xyxy, score, label, true_xyxy)


def accuracy(pictures: Sequence[Matched]) -> Accuracy:
    """Pool pictures, among which there is at least one labelled pig."""
    score = np.concatenate([picture.score for picture in pictures])
    best_first = np.argsort(-score, kind="stable")
    is_right = np.concatenate([picture.label >= 0 for picture in pictures])[best_first]
    if not len(score):
        return Accuracy(0.0, 0.0, 0.0, 0.5, 0.0, 0.0, np.zeros_like(_CURVE_POINTS))
    found = is_right.cumsum(axis=0).T  # (thresholds, boxes): with all the boxes down to each
    recalls = found / sum(len(picture.true_xyxy) for picture in pictures)
    precisions = found / np.arange(1, len(score) + 1)
    curves = zip(recalls, precisions, strict=True)
    heights = np.array([_precision_at(_RECALLS_OF_AP, *curve) for curve in curves])
    areas = (heights[:, 1:] + heights[:, :-1]).mean(axis=1) / 2
    # These two follow the score at which boxes are cut off. `interp` wants rising positions.
    recall = np.interp(-_CURVE_POINTS, -score[best_first], recalls[0], left=0)
    precision = np.interp(-_CURVE_POINTS, -score[best_first], precisions[0], left=1)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-16)
    peak = np.convolve(np.pad(f1, len(_F1_WINDOW) // 2, "edge"), _F1_WINDOW, "valid").argmax()
    return Accuracy(
        precision=float(precision[peak]),
        recall=float(recall[peak]),
        f1=float(f1[peak]),
        score=float(np.median(_CURVE_POINTS[f1 == f1[peak]])),
        map50=float(areas[0]),
        map50_95=float(areas.mean()),
        precision_by_recall=_precision_at(_CURVE_POINTS, recalls[0], precisions[0]),
    )


def _precision_at(wanted: Floats, recall: Floats, precision: Floats) -> Floats:
    """The best precision at each `wanted` recall or a higher one. It is 0 past the last box."""
    best = np.maximum.accumulate(precision[::-1])[::-1]
    return np.asarray(np.interp(wanted, [0, *recall, recall[-1]], [1, *best, 0]))
