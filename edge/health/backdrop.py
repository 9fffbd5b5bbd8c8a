"""The corridor without its pigs, and whether a picture still shows it."""

import math
from typing import cast

import cv2
import numpy as np

from pigsim.edge.health.exposure import FOG
from pigsim.edge.health.glimpse import (
    Cells,
    Glimpse,
    Mask,
    detail_of,
    difference,
    gain_between,
    mean_of,
    quantile_of,
)

MOVED = "the camera has moved, or sways"
REPLACED = "the picture no longer shows the corridor: the lens is covered or the camera turned"

_RATE = 0.2  # of each glimpse, in what is learnt
_MOST_STEP = 0.4  # grey levels, so that a passing handler leaves no trail
_LEAST_FREE_SHARE = 0.15  # of the picture; a herd that fills more of it leaves nothing to compare
_USUAL_SHARE, _FLAT = 0.7, 0.3  # of the cells, and grey levels of detail
_UNLIKE, _MOST_UNLIKE_SHARE = 0.04, 0.4  # of the brightness, and of the cells
_SAME, LEAST_LIKENESS = 0.9, 0.4
_LEAST_KEPT_DETAIL = 0.3
_BLOCKS, _LAMP_BLOCKS, _LEAST_LAMP_GAIN = (16, 12), 5, 0.1
_LEAST_SHIFT_CELLS = 1.5
_MOST_LEFT_UNLIKE = 0.6  # once shifted back, or lit anew


class Backdrop:
    """Learnt from the cells that have no box on them. A change of brightness is no change."""

    def __init__(self, glimpse: Glimpse) -> None:
        self.grey, self._known = glimpse.grey.copy(), glimpse.free.copy()
        self._light = _light_in(glimpse.grey)

    def change_in(self, glimpse: Glimpse) -> str | None:
        """How this picture's view differs, if it does."""
        shared = glimpse.free & self._known
        if cv2.countNonZero(shared) < _LEAST_FREE_SHARE * shared.size:
            return None
        (then, then_usual), (now, now_usual) = (
            _tamed_detail(grey, shared) for grey in (self.grey, glimpse.grey)
        )
        likeness, gain = (
            likeness_of(then, now, shared),
            gain_between(self.grey, glimpse.grey, shared),
        )
        has_texture = then_usual > _FLAT
        if has_texture and likeness < _SAME and self._has_shifted(then, now, glimpse, likeness):
            return MOVED
        if has_texture and now_usual < _LEAST_KEPT_DETAIL * gain * then_usual:
            return FOG
        if likeness < LEAST_LIKENESS:
            unlike = np.abs(glimpse.grey - gain * self.grey) > _UNLIKE * mean_of(glimpse.grey)
            return REPLACED if unlike[shared > 0].mean() > _MOST_UNLIKE_SHARE else None
        return None

    def learn(self, glimpse: Glimpse) -> None:
        self._follow_lamps(glimpse)
        self.grey *= gain_between(self.grey, glimpse.grey, glimpse.free & self._known)
        cv2.copyTo(glimpse.grey, glimpse.free & (1 - self._known), self.grey)
        step = np.clip(_RATE * (glimpse.grey - self.grey), -_MOST_STEP, _MOST_STEP)
        cv2.add(self.grey, step, self.grey, glimpse.free)
        self._known |= glimpse.free

    def _follow_lamps(self, glimpse: Glimpse) -> None:
        """A lamp changes a wide area at once, where whatever walks changes a strip at its ends."""
        earlier, self._light = self._light, _light_in(glimpse.grey)
        gains = cv2.medianBlur(self._light / earlier, _LAMP_BLOCKS)
        if np.ptp(gains) > _LEAST_LAMP_GAIN:
            lit = cast(Cells, self.grey * cv2.resize(gains, self.grey.shape[::-1]))
            before, after = (
                mean_of(difference(grey, glimpse.grey), glimpse.free) for grey in (self.grey, lit)
            )
            if after < _MOST_LEFT_UNLIKE * before:
                self.grey = lit

    def _has_shifted(self, then: Cells, now: Cells, glimpse: Glimpse, likeness: float) -> bool:
        free = glimpse.free
        shift, _ = cv2.phaseCorrelate(then * self._known, now * free)
        if not _LEAST_SHIFT_CELLS <= math.hypot(*shift) < math.inf:
            return False
        matrix, size = np.column_stack((np.eye(2), shift)), then.shape[::-1]
        known = cv2.warpAffine(self._known, matrix, size, flags=cv2.INTER_NEAREST)
        shared = np.asarray(known, np.uint8) & free
        shifted = likeness_of(np.asarray(cv2.warpAffine(then, matrix, size)), now, shared)
        return shifted > LEAST_LIKENESS and 1 - shifted < _MOST_LEFT_UNLIKE * (1 - likeness)


def _light_in(grey: Cells) -> Cells:
    return cast(Cells, cv2.resize(grey, _BLOCKS, interpolation=cv2.INTER_AREA)) + 1


def _tamed_detail(grey: Cells, where: Mask) -> tuple[Cells, float]:
    """Detail, cut so that a handler or a clock cannot outweigh the floor, and its usual size."""
    detail = detail_of(grey)
    usual = quantile_of(np.abs(detail[::2, ::2][where[::2, ::2] > 0]), _USUAL_SHARE)
    most = 2 * max(usual, _FLAT)
    return np.clip(detail, -most, most), usual


def likeness_of(one: Cells, other: Cells, where: Mask) -> float:
    """The correlation of two pictures' detail."""
    first, second = (math.sqrt(mean_of(each * each, where)) for each in (one, other))
    return mean_of(one * other, where) / max(first * second, 1e-6)
