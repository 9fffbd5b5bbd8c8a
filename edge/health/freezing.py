"""Telling a frozen picture from pigs that stand still.

Only the cells under the pigs' boxes are compared, so a ticking clock changes nothing. A still
picture was frozen if it ends with a jump, since pigs do not leap from a standstill. One that does
not end is frozen if it stopped dead, or if not even the sensor's noise stirs it.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pigsim.counting.gap import Gap
from pigsim.counting.tables import Floats
from pigsim.edge.health.glimpse import Cells, Glimpse

_REASON = "the picture is frozen"
_LEAST_S = 0.6  # a slow camera's frames may be repeated for less
_PATIENCE_S = 6.0  # a picture that goes on from where it stopped has lost nothing
_LONG_PATIENCE_S = 30.0  # compression hides the noise on pigs that have come to rest
_KEY_FRAME_SHARE = 0.34  # of glimpses: encoding a frozen picture again stirs it now and then
_STIRRED, _CHANGED = 1.0, 0.25  # grey levels; and a share of a box's contrast
_STILL_SHARE, _DEAD_SHARE, _WALKING_SHARE = 0.1, 0.05, 0.3  # of a box's cells
_JUMP_LENGTHS, _BOLT_LENGTHS_PER_S = 0.1, 1.5
_ENTRY_LENGTHS_PER_S = 4.0


@dataclass
class _StillSpell:
    start_s: float
    is_sudden: bool  # it began the footage, or stopped pigs that were walking
    glimpses: int = 0
    stirs: int = 0


class FreezeCheck:
    def __init__(self) -> None:
        self._last: Glimpse | None = None
        self._spell, self._was_walking = _StillSpell(0.0, is_sudden=True), False

    def gaps_at(self, glimpse: Glimpse) -> list[Gap]:
        last, spell, self._last = self._last, self._spell, glimpse
        if last is None:
            spell.start_s = glimpse.time_s
            return []
        change = np.asarray(cv2.absdiff(glimpse.grey, last.grey))
        pigs = np.concatenate((last.pigs, glimpse.pigs))
        changed = _changed_shares(change, np.maximum(glimpse.grey, last.grey), pigs)
        # One pig may lie under the clock, and each pig is listed twice.
        if np.count_nonzero(changed > _STILL_SHARE) <= min(2, len(pigs) // 3):
            spell.glimpses += 1
            spell.stirs += not len(pigs) or _stirred_share(change, pigs) > _DEAD_SHARE
            return self._if_dead_for(_PATIENCE_S if spell.is_sudden else _LONG_PATIENCE_S)
        is_walking = bool(np.mean(changed > _WALKING_SHARE) > 1 / 3)
        self._spell = _StillSpell(glimpse.time_s, is_walking or self._was_walking)
        self._was_walking = is_walking
        was_held = is_walking and last.time_s - spell.start_s >= _LEAST_S
        has_jumped = was_held and _has_jumped(last, glimpse, changed)
        return [Gap(spell.start_s, glimpse.time_s, _REASON)] if has_jumped else []

    def last_gaps(self) -> list[Gap]:
        return self._if_dead_for(_LEAST_S) if self._spell.is_sudden else []

    def _if_dead_for(self, least_s: float) -> list[Gap]:
        spell, last = self._spell, self._last
        if last is None or last.time_s - spell.start_s < least_s:
            return []
        is_dead = spell.stirs <= _KEY_FRAME_SHARE * spell.glimpses
        return [Gap(spell.start_s, last.time_s, _REASON)] if is_dead else []


def _cells_in(cells: Cells, box: list[float]) -> Cells:
    left, top, right, bottom = box
    rows, columns = cells.shape
    left, top = min(int(left), columns - 1), min(int(top), rows - 1)
    return cells[top : max(math.ceil(bottom), top + 1), left : max(math.ceil(right), left + 1)]


def _changed_shares(change: Cells, grey: Cells, pigs: Floats) -> Floats:
    shares = []
    for box in pigs.tolist():
        inside = _cells_in(change, box)
        least = max(2 * _STIRRED, _CHANGED * float(cv2.meanStdDev(_cells_in(grey, box))[1][0, 0]))
        shares.append(np.count_nonzero(inside > least) / inside.size)
    return np.array(shares)


def _stirred_share(change: Cells, pigs: Floats) -> float:
    return float(np.median([(_cells_in(change, box) >= _STIRRED).mean() for box in pigs.tolist()]))


def _has_jumped(before: Glimpse, after: Glimpse, changed: Floats) -> bool:
    """Whether a pig came or went further than it could have walked, or come in from the edge."""
    step_s, size = after.time_s - before.time_s, np.array(after.grey.shape[::-1])
    boxes = [(box, after.pigs) for box in before.pigs] + [(box, before.pigs) for box in after.pigs]
    for (box, others), share in zip(boxes, changed, strict=True):
        length = (box[2:] - box[:2]).max()
        inside = min(*box[:2], *(size - box[2:])) / length
        nearest = np.abs(others - box).mean(axis=1).min(initial=math.inf) * 2 / length
        is_far = nearest > _JUMP_LENGTHS + _BOLT_LENGTHS_PER_S * step_s
        is_inside = inside > max(_ENTRY_LENGTHS_PER_S * step_s - 1, _JUMP_LENGTHS)
        if share > _WALKING_SHARE and is_far and is_inside:
            return True
    return False
