"""Noticing things that cross the line with no box on them.

One such thing is taken for a handler, who also comes back. Several that go the same way are pigs.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from pigsim.counting.evidence.suspicion import LULL_S, Suspicion
from pigsim.counting.gap import POOR_SIGHT, Gap
from pigsim.counting.gate import Gate
from pigsim.edge.health.glimpse import (
    Cells,
    Glimpse,
    Mask,
    cells_of,
    difference,
    gain_between,
    morphed,
    quantile_of,
)
from pigsim.edge.picture import Size

_REASON = f"{POOR_SIGHT}: things cross the line with no box on them"
_BESIDE = "things pass beyond the end of the line, and no pig has been seen at it"
_SMALL = "small things cross the line and no pig is found: the pigs may be too small to see"
_LEAST_CHANGE, _CONTRAST_SHARE, _MOST_EDGE_SHARE = 3.5, 0.1, 0.4
_QUIET_SHARE, _NOISE_TIMES = 0.7, 3.0
_LEAST_CELLS, _LEAST_SHARE_OF_PIG = 3, 0.2
_JOIN_SHARE = 0.6  # of the side of a square that holds all that moves
_SMALL_CELLS = 90  # less than any handler
_REACH_SHARE_PER_S = 1.0  # of the picture's depth
_UNSEEN_S = 0.6  # a faint thing shows in some glimpses only
_LONG_SHARE = 0.6  # of the picture's depth: longer than any handler
_NEAR, _AROUND_CELLS = np.ones((3, 3), np.uint8), 5


class _Thing(NamedTuple):
    across: float  # cells forward of the line
    along: float  # cells from its start
    cells: int


class UnboxedCheck:
    def __init__(self, gate: Gate, scaled_px: Size) -> None:
        columns, rows = cells_of(scaled_px)
        scale = np.array((columns, rows)) / gate.frame_size_px
        self._start, end = scale * gate.start_px, scale * gate.end_px
        self._length = math.dist(self._start, end)
        x, y = (end - self._start) / self._length
        self._axes = np.array(((-y, x), (x, y))).T
        self._depth = abs(y) * columns + abs(x) * rows
        self._last: Glimpse | None = None
        self._things: list[_Thing] = []
        self._things_s = -math.inf  # when they were seen
        self._pig_cells, self.has_met_pig = 0.0, False
        self._over = {way: Suspicion(_REASON, limit=3.0, least_in_all=2.0) for way in (-1, 1)}
        self._beside = {way: Suspicion(_BESIDE, limit=3.0, least_in_all=2.0) for way in (-1, 1)}
        self._small = Suspicion(_SMALL, limit=3.0, least_in_all=1.0)
        self._stream = Suspicion(_REASON, limit=1.0)  # seconds
        self._lull_s = math.inf

    def look(self, glimpse: Glimpse, backdrop: Cells | None) -> None:
        """`backdrop` is None while the view is not good, when everything may seem to move."""
        last, self._last = self._last, glimpse
        if backdrop is None or last is None:
            self._things = []
            return
        if last.time_s > self._things_s + _UNSEEN_S:
            self._things = []
        span_s = last.time_s, glimpse.time_s
        self._note_pigs(glimpse, span_s[1] - span_s[0])
        moving = _moving(last, glimpse, backdrop)
        is_busy = cv2.countNonZero(moving) >= _LEAST_CELLS
        things, is_stream = self._things_in(moving) if is_busy else ([], False)
        if is_stream:
            self._stream.blame(span_s[1] - span_s[0], *span_s)
        else:
            self._stream.credit((span_s[1] - span_s[0]) / 2)
        if things:
            earlier, self._things, self._things_s = self._things, things, glimpse.time_s
            self._follow(earlier, *span_s)

    def take_gaps(self, *, is_over: bool) -> list[Gap]:
        judges = [*self._over.values(), self._stream]
        judges += [] if self.has_met_pig else [*self._beside.values(), self._small]
        if is_over or (self._last and self._last.time_s >= self._lull_s):
            self._lull_s = math.inf
            for judge in judges:
                judge.note_lull()
        return [gap for judge in judges for gap in judge.take_gaps()]

    def _note_pigs(self, glimpse: Glimpse, step_s: float) -> None:
        if not len(pigs := glimpse.walkers):
            return
        sizes = pigs[:, 2:] - pigs[:, :2]
        rate = 0.1 if self._pig_cells else 1.0
        self._pig_cells += rate * (float(sizes.prod(axis=1).mean()) - self._pig_cells)
        across, along = ((pigs[:, :2] + sizes / 2 - self._start) @ self._axes).T
        is_level = np.abs(across) < sizes @ np.abs(self._axes[:, 0]) / 2
        on_line = int(np.count_nonzero(is_level & (along >= 0) & (along <= self._length)))
        self.has_met_pig |= on_line > 0
        for suspicion in self._over.values():
            suspicion.credit(0.15 * on_line * step_s)

    def _things_in(self, moving: Mask) -> tuple[list[_Thing], bool]:
        # A handler's arms and board show as pieces, which lie the further apart the larger he is.
        side = round(_JOIN_SHARE * math.sqrt(cv2.countNonZero(moving))) | 1
        joined = morphed(moving, cv2.MORPH_CLOSE, side)
        _, _, stats, centres = cv2.connectedComponentsWithStats(joined)
        is_large = stats[:, 4] >= max(_LEAST_CELLS, _LEAST_SHARE_OF_PIG * self._pig_cells)
        is_large[0] = False  # what does not move
        places, stats = (centres[is_large] + 0.5 - self._start) @ self._axes, stats[is_large]
        is_within = (places[:, 1] >= 0) & (places[:, 1] <= self._length) | (not self.has_met_pig)
        depths = stats[is_within, 2:4] @ np.abs(self._axes[:, 0])
        things = list(map(_Thing, *places.T.tolist(), stats[:, 4].tolist()))
        return things, bool(depths.max(initial=0) > _LONG_SHARE * self._depth)

    def _follow(self, earlier: list[_Thing], start_s: float, end_s: float) -> None:
        """Count the things that are each other's nearest, and on opposite sides of the line."""
        reach = _REACH_SHARE_PER_S * self._depth * (end_s - start_s)
        for thing in self._things:
            if abs(thing.across) > reach or not earlier:
                continue
            before = _nearest(thing, earlier)
            if _apart(before, thing) > reach or (before.across < 0) == (thing.across < 0):
                continue
            ways = self._over if 0 <= thing.along <= self._length else self._beside
            self._lull_s = end_s + LULL_S
            if _nearest(before, self._things) is thing:
                way = 1 if before.across < 0 else -1
                ways[way].blame(1.0, start_s, end_s)
                ways[-way].credit(1.0)
            if ways is self._over:  # tiny pigs show as one thing, from which each breaks off
                is_small = max(each.cells for each in self._things) < _SMALL_CELLS
                self._small.weigh(is_small, start_s, end_s)


def _moving(last: Glimpse, glimpse: Glimpse, backdrop: Cells) -> Mask:
    """The cells with no box that are unlike the backdrop, in or beside cells that just changed."""
    gain = gain_between(last.grey, glimpse.grey, glimpse.free)
    change = difference(glimpse.grey, last.grey * gain)
    free: Mask = glimpse.free & last.free
    contrast = float(cv2.meanStdDev(backdrop)[1][0, 0])
    edges = np.asarray(cv2.morphologyEx(backdrop, cv2.MORPH_GRADIENT, _NEAR), np.float32)
    changes, slopes = (each[::3, ::3][free[::3, ::3] > 0] for each in (change, edges))
    # A mount that trembles changes the cells at strong edges.
    is_edge = slopes > contrast
    least = edges * min(_noise_in(changes[is_edge] / slopes[is_edge]), _MOST_EDGE_SHARE)
    least += max(_LEAST_CHANGE, _noise_in(changes), _CONTRAST_SHARE * contrast)
    changed = morphed((change > least).view(np.uint8) & free, cv2.MORPH_DILATE, _AROUND_CELLS)
    moving = changed & free & (difference(glimpse.grey, backdrop) > least)
    neighbours = cv2.boxFilter(moving, -1, _NEAR.shape, normalize=False)
    return np.asarray(moving & (neighbours >= _LEAST_CELLS))


def _noise_in(changes: Cells) -> float:
    """What noise seldom exceeds. An encoder leaves most cells as they were, so no median tells."""
    return _NOISE_TIMES * quantile_of(changes, _QUIET_SHARE)


def _apart(one: _Thing, other: _Thing) -> float:
    return math.hypot(one.across - other.across, 2 * (one.along - other.along))


def _nearest(thing: _Thing, others: list[_Thing]) -> _Thing:
    return min(others, key=lambda other: _apart(thing, other))
