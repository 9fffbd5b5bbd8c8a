"""Outlined pigs in a picture."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pigsim.counting.boxes import area, iou, shared_area
from pigsim.counting.tables import Floats
from pigsim.edge.detector import Boxes

SURE_SCORE = 0.3

_MOST_SHARED = 0.6
_APART_SCORE, _SAME_BOX_IOU = 0.38, 0.55
_WITHIN = 0.9  # the share of an outline or a box that makes it part of another
_MOST_GROWTH = 0.1  # of a box's length, on each side. Further out, an outline has leaked.

Mask = NDArray[np.bool_]


class OutlinedPig(NamedTuple):
    left_px: int
    top_px: int
    mask: Mask  # as large as its box, which it need not fill
    score: float

    @property
    def xyxy_px(self) -> tuple[int, int, int, int]:
        height, width = self.mask.shape
        return self.left_px, self.top_px, self.left_px + width, self.top_px + height

    @property
    def window(self) -> tuple[slice, slice]:
        left, top, right, bottom = self.xyxy_px
        return slice(top, bottom), slice(left, right)


class Labelling(NamedTuple):
    pigs: list[OutlinedPig]  # best first, the doubtful ones too
    is_pig: Mask  # where the picture looks like pig, whether or not one could be outlined there

    @property
    def sure(self) -> list[OutlinedPig]:
        return [pig for pig in self.pigs if pig.score >= SURE_SCORE]


def outlined(xyxy_px: Floats, is_inside: Mask) -> OutlinedPig:
    """The pig in a box, which grows to hold its outline. `is_inside` is the picture's size."""
    corners_px = xyxy_px.reshape(2, 2)
    reach_px = corners_px + _MOST_GROWTH * np.diff(corners_px, axis=0) * ((-1,), (1,))
    low, high = reach_px.round().clip(0).astype(int)
    inside_px = low + np.argwhere(is_inside[low[1] : high[1], low[0] : high[0]])[:, ::-1]
    held_px = np.vstack((corners_px.round().astype(int), inside_px, inside_px + 1))
    (left, top), (right, bottom) = held_px.min(axis=0).tolist(), held_px.max(axis=0).tolist()
    return OutlinedPig(left, top, is_inside[top:bottom, left:right].copy(), 0.0)


def boxes_of(pigs: Sequence[OutlinedPig]) -> Boxes:
    xyxy_px: Floats = np.array([pig.xyxy_px for pig in pigs], np.float64).reshape(-1, 4)
    return Boxes(xyxy_px, np.array([pig.score for pig in pigs], np.float64))


def owners_of(pigs: Sequence[OutlinedPig], shape: Sequence[int]) -> NDArray[np.uint16]:
    """The number, from 1, of the first pig that covers each pixel, or 0."""
    owners = np.zeros(shape[:2], np.uint16)
    for number, pig in reversed(list(enumerate(pigs, 1))):
        owners[pig.window][pig.mask] = number
    return owners


def distinct(pigs: Iterable[OutlinedPig], shape: Sequence[int]) -> list[OutlinedPig]:
    """Best first, less each that mostly lies on better ones, or holds most of a better one."""
    owners, areas = np.zeros(shape[:2], np.uint16), [np.inf]
    kept: list[OutlinedPig] = []
    for pig in sorted(pigs, key=lambda pig: -pig.score):
        under = owners[pig.window]
        shared = np.bincount(under[pig.mask], minlength=len(areas))
        is_shared = max(shared[1:].sum() / shared.sum(), (shared / areas).max()) > _MOST_SHARED
        is_part = shared[1:].max(initial=0) > _WITHIN * shared.sum()
        others = [kept[number] for number in np.flatnonzero(shared[1:])]
        if not is_shared or (not is_part and _stands_apart(pig, others)):
            under[pig.mask & (under == 0)] = len(areas)
            areas.append(shared.sum())
            kept.append(pig)
    return kept


def _stands_apart(pig: OutlinedPig, others: Sequence[OutlinedPig]) -> bool:
    """In a crowd, the outline of a pig that is partly hidden often takes in its neighbour."""
    return pig.score >= _APART_SCORE and not any(_have_one_box(pig, other) for other in others)


def _have_one_box(one: OutlinedPig, other: OutlinedPig) -> bool:
    a, b = one.xyxy_px, other.xyxy_px
    return shared_area(a, b) > _WITHIN * min(area(a), area(b)) or iou(a, b) > _SAME_BOX_IOU
