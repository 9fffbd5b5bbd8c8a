"""Outlined pigs in a picture."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pigsim.counting.tables import Floats
from pigsim.edge.detector import Boxes

SURE_SCORE = 0.35

_MOST_SHARED = 0.6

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
    kept = []
    for pig in sorted(pigs, key=lambda pig: -pig.score):
        under = owners[pig.window]
        shared = np.bincount(under[pig.mask], minlength=len(areas))
        if max(shared[1:].sum() / shared.sum(), (shared / areas).max()) <= _MOST_SHARED:
            under[pig.mask & (under == 0)] = len(areas)
            areas.append(shared.sum())
            kept.append(pig)
    return kept
