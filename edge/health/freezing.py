"""Telling a frozen picture from pigs that stand still.

Only the cells under the pigs' boxes are compared, so a ticking clock changes nothing. A still
picture was frozen if it ends with a jump, since pigs do not leap from a standstill. One that does
not end is frozen if several pigs stopped dead at once, or if not even the sensor's noise stirs it.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pigsim.counting.gap import Gap
from pigsim.counting.tables import Floats
from pigsim.edge.health.glimpse import Cells, Glimpse, difference, lengths_to_nearest

_REASON = "the picture is frozen"
_LEAST_S = 0.6  # a slow camera's frames may be repeated for less
_PATIENCE_S = 2.0  # after which other pigs may stand where these did, so that no jump shows
_LONG_PATIENCE_S = 30.0  # compression hides the noise on pigs that have come to rest
_KEY_FRAME_SHARE = 0.34  # of glimpses: encoding a frozen picture again stirs it now and then
_STIRRED, _CHANGED = 1.0, 0.25  # grey levels; and a share of a box's contrast
_DEAD_SHARE, _STILL_SHARE, _WALKING_SHARE = 0.05, 0.1, 0.3  # of a box's cells
_JUMP_LENGTHS, _BOLT_LENGTHS_PER_S, _ENTRY_LENGTHS_PER_S = 0.1, 1.5, 4.0
_LISTINGS = 2  # a pig's box is taken from both of the pictures that are compared


@dataclass
class _StillSpell:
    start_s: float
    walkers: float  # the pigs that were walking just before it
    opens_input: bool = False
    glimpses: int = 0
    stirs: int = 0


class FreezeCheck:
    def __init__(self) -> None:
        self._last: Glimpse | None = None
        self._last_change: Cells | None = None
        self._spell, self._walkers = _StillSpell(0.0, 0, opens_input=True), 0.0

    def gaps_at(self, glimpse: Glimpse) -> list[Gap]:
        last, spell, self._last = self._last, self._spell, glimpse
        if last is None:
            spell.start_s = glimpse.time_s
            return []
        change = difference(glimpse.grey, last.grey)
        last_change, self._last_change = self._last_change, change
        pigs, grey = np.concatenate((last.pigs, glimpse.pigs)), np.maximum(glimpse.grey, last.grey)
        changed = _changed_shares(change, grey, pigs)
        changed_pigs = np.count_nonzero(changed > _WALKING_SHARE)
        walkers = min(changed_pigs / _LISTINGS, len(glimpse.walkers))
        walkers_before, self._walkers = self._walkers, walkers
        if _are_still(changed):
            spell.glimpses += 1
            spell.stirs += not len(pigs) or _stirred_share(change, pigs) > _DEAD_SHARE
            return self._if_frozen_for(_PATIENCE_S)
        self._spell = _StillSpell(glimpse.time_s, max(walkers, walkers_before))
        if last_change is None or last.time_s - spell.start_s < _LEAST_S:
            return []
        # A pig that the detector has only now found was moving before, too.
        was_held = _are_still(_changed_shares(last_change, grey, pigs))
        has_jumped = changed_pigs > len(pigs) / 3 and _has_jumped(last, glimpse, changed)
        return [Gap(spell.start_s, glimpse.time_s, _REASON)] if was_held and has_jumped else []

    def last_gaps(self) -> list[Gap]:
        return self._if_frozen_for(_LEAST_S)

    def _if_frozen_for(self, least_s: float) -> list[Gap]:
        spell, last = self._spell, self._last
        if last is None or not len(last.pigs):
            return []
        is_dead = spell.stirs <= _KEY_FRAME_SHARE * spell.glimpses
        stopped = min(spell.walkers, len(last.pigs))  # the others walked out
        if not (stopped > 1 or (is_dead and (stopped >= 1 or spell.opens_input))):
            least_s = _LONG_PATIENCE_S if is_dead else math.inf
        is_long = last.time_s - spell.start_s >= least_s
        return [Gap(spell.start_s, last.time_s, _REASON)] if is_long else []


def _are_still(changed: Floats) -> bool:
    """One pig of several may lie under the clock."""
    return bool(np.count_nonzero(changed > _STILL_SHARE) <= min(_LISTINGS, len(changed) // 3))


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
    boxes = np.concatenate((before.pigs, after.pigs))
    steps = np.concatenate(
        (lengths_to_nearest(before.pigs, after.pigs), lengths_to_nearest(after.pigs, before.pigs))
    )
    low, high = boxes[:, :2], boxes[:, 2:]
    inside = np.minimum(low, size - high).min(axis=1) / (high - low).max(axis=1)
    is_far = steps > _JUMP_LENGTHS + _BOLT_LENGTHS_PER_S * step_s
    is_inside = inside > max(_ENTRY_LENGTHS_PER_S * step_s - 1, _JUMP_LENGTHS)
    return bool((is_far & is_inside & (changed > _WALKING_SHARE)).any())
