"""Noticing mud, a cover or a spot of glare that lands on the line.

Such a patch is there at once, stays as it is, and hides the floor's texture. Whatever walks in
comes by degrees, and a lamp leaves the texture.
"""

from typing import NamedTuple

import cv2
import numpy as np

from pigsim.counting.gap import Gap
from pigsim.edge.health.backdrop import LEAST_LIKENESS, likeness_of
from pigsim.edge.health.glimpse import (
    Cells,
    Glimpse,
    Mask,
    detail_of,
    difference,
    gain_between,
    mean_of,
    morphed,
)

_REASON = "something hides the line, such as mud or glare on the lens"
_CHANGED, _LEAST_CHANGE = 0.06, 3.0  # of the brightness, and grey levels
_SPECKLE, _SOLID = 3, 7  # cells
_MOST_STIRRED_SHARE = 0.15
_LEAST_S = 0.6


class _Patch(NamedTuple):
    cells: Mask
    first: Glimpse
    start_s: float


class PatchCheck:
    def __init__(self, line: Mask) -> None:
        self._line = line
        self._last: Glimpse | None = None
        self._patch: _Patch | None = None

    def gaps_at(self, glimpse: Glimpse, backdrop: Cells) -> list[Gap]:
        last, self._last, patch = self._last, glimpse, self._patch
        if (
            patch
            and _changed(patch.first.grey, glimpse)[patch.cells > 0].mean() < _MOST_STIRRED_SHARE
        ):
            is_lasting = glimpse.time_s - patch.start_s >= _LEAST_S
            return [Gap(patch.start_s, glimpse.time_s, _REASON)] if is_lasting else []
        self._patch = last and self._new_patch(last, glimpse, backdrop)
        return []

    def _new_patch(self, last: Glimpse, glimpse: Glimpse, backdrop: Cells) -> _Patch | None:
        # The floor that a quick pig has just left has also changed at once.
        changed = _changed(last.grey, glimpse) & _changed(backdrop, glimpse)
        changed = morphed(changed, cv2.MORPH_CLOSE, _SPECKLE)
        solid = morphed(changed & glimpse.free, cv2.MORPH_OPEN, _SOLID)
        if not cv2.countNonZero(solid & self._line):
            return None
        _, labels = cv2.connectedComponents(solid)
        cells = np.isin(labels, labels[solid & self._line > 0]).view(np.uint8)
        if likeness_of(detail_of(backdrop), detail_of(glimpse.grey), cells) > LEAST_LIKENESS:
            return None
        return _Patch(cells, glimpse, last.time_s)


def _changed(earlier: Cells, later: Glimpse) -> Mask:
    expected = earlier * gain_between(earlier, later.grey, later.free)
    least = max(_LEAST_CHANGE, _CHANGED * mean_of(expected))
    return (difference(later.grey, expected) > least).view(np.uint8)
