"""Whether the camera still shows the corridor that it did, and shows it well enough."""

import math

from pigsim.counting.gap import Gap
from pigsim.edge.health.backdrop import MOVED, Backdrop
from pigsim.edge.health.exposure import bad_exposure, shows_straight_edges
from pigsim.edge.health.glimpse import Cells, Glimpse, Mask

_NO_CORRIDOR = "the picture shows no corridor: the lens may be covered"
_LEAST_BLIND_S = 0.3  # a counter bridges less
_SETTLE_S = 2.0  # after which a new view that holds pigs, or is the old one moved, is the view
_PROOF_S = 0.5  # of pigs that walk
_PATIENCE_S = 5.0  # for a pig to show that a featureless view is a corridor
_EDGES_EVERY_S = 1.0


class _View:
    """It is proven once pigs have walked in it. Until then it may be of a cover."""

    def __init__(self, first: Glimpse) -> None:
        self.backdrop, self.since_s = Backdrop(first), first.time_s
        self._until_s, self._pigs_s = first.time_s, 0.0
        self._has_edges, self._edges_s = False, -math.inf

    @property
    def is_proven(self) -> bool:
        return self._pigs_s >= _PROOF_S

    def learn(self, glimpse: Glimpse, pigs_s: float) -> None:
        self.backdrop.learn(glimpse)
        self._until_s, self._pigs_s = glimpse.time_s, self._pigs_s + pigs_s
        is_due = glimpse.time_s - self._edges_s >= _EDGES_EVERY_S
        if is_due and not (self._has_edges or self.is_proven):
            self._has_edges, self._edges_s = shows_straight_edges(glimpse.grey), glimpse.time_s

    def if_featureless(self, least_s: float) -> list[Gap]:
        if self._has_edges or self.is_proven or self._until_s - self.since_s < least_s:
            return []
        return [Gap(self.since_s, self._until_s, _NO_CORRIDOR)]


class ViewCheck:
    def __init__(self, line: Mask) -> None:
        self._line = line
        self.good_backdrop: Cells | None = None  # None while the picture is not to be trusted
        self._view: _View | None = None
        self._last_s: float | None = None
        self._good_s = self._new_view_s = 0.0

    def gaps_at(self, glimpse: Glimpse) -> list[Gap]:
        time_s = glimpse.time_s
        if self._last_s is None:
            self._last_s = self._good_s = time_s
        step_s, self._last_s, self.good_backdrop = time_s - self._last_s, time_s, None
        pigs_s, start_s = step_s * bool(len(glimpse.walkers)), self._good_s
        is_lasting = time_s - start_s >= _LEAST_BLIND_S
        if cause := bad_exposure(glimpse.grey, self._line):
            return [Gap(start_s, time_s, cause)] if is_lasting else []
        view = self._view = self._view or _View(glimpse)
        if cause := view.backdrop.change_in(glimpse):
            self._new_view_s += step_s if cause == MOVED else pigs_s
            if self._new_view_s >= _SETTLE_S:
                self._view, self._good_s, self._new_view_s = _View(glimpse), time_s, 0.0
            start_s = start_s if view.is_proven or cause == MOVED else view.since_s
            return [Gap(start_s, time_s, cause)] if is_lasting else []
        view.learn(glimpse, pigs_s)
        self.good_backdrop, self._good_s, self._new_view_s = view.backdrop.grey, time_s, 0.0
        return view.if_featureless(_PATIENCE_S)

    def last_gaps(self) -> list[Gap]:
        return self._view.if_featureless(_LEAST_BLIND_S) if self._view else []
