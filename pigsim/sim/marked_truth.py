"""Truth that a person marked on a real video: timed crossings, in the spans that they watched."""

import math
from dataclasses import dataclass, fields, replace

import numpy as np

from pigsim.counting.tables import NO_ID, Flags, Floats, Ints
from pigsim.sim.truth import REQUIRED, Truth

# A mark is one moment, where a simulated passage lasts from clear to clear.
HALF_PASSAGE_S = 1.0
_PART_S = 60.0
_AT_AN_END_S = 1.0  # a time that was read off a player's clock is no finer


@dataclass(frozen=True, eq=False)
class MarkedTruth(Truth):
    watched_s: Floats  # (K, 2) in order; one that reaches an end of the video goes on for ever
    cuts_s: Floats  # between the parts, each of which is scored as a clip of its own
    unseen_s: Floats  # () footage that was neither watched nor skipped for being still

    @classmethod
    def of(
        cls,
        time_s: Floats,
        direction: Ints,
        watched_s: Floats,
        video_s: tuple[float, float],
        unseen_s: float,
    ) -> "MarkedTruth":
        """Crossings outside the spans are left out."""
        within_s = watched_s.clip(*video_s)
        so_far_s = np.concatenate(([0], np.cumsum(np.diff(within_s))))
        parts = max(2, math.ceil(so_far_s[-1] / _PART_S))
        even_s = np.linspace(0, so_far_s[-1], parts + 1)[1:-1]
        cuts_s = np.interp(even_s, so_far_s.repeat(2)[1:-1], within_s.ravel())
        spans_s = watched_s.copy()
        spans_s[:1, 0][spans_s[:1, 0] <= video_s[0]] = -np.inf
        spans_s[-1:, 1][spans_s[-1:, 1] > video_s[1] - _AT_AN_END_S] = np.inf
        is_watched = is_within(spans_s, time_s)
        order = np.argsort(time_s[is_watched], kind="stable")
        time_s, direction = time_s[is_watched][order], direction[is_watched][order]
        return cls(
            *(time_s, time_s - HALF_PASSAGE_S, time_s + HALF_PASSAGE_S, direction),
            *(np.full(len(time_s), NO_ID), np.full(len(time_s), REQUIRED)),
            *(spans_s, cuts_s, np.array(unseen_s if unseen_s >= _AT_AN_END_S else 0.0)),
        )

    def between(self, start_s: float, end_s: float) -> "MarkedTruth":
        """As if nothing else had been watched."""
        spans_s = self.watched_s.clip(start_s, end_s)
        spans_s = spans_s[spans_s[:, 0] < spans_s[:, 1]]
        return replace(self, watched_s=spans_s, **vars(self.rows(is_within(spans_s, self.time_s))))

    def rows(self, keep: Flags) -> Truth:
        return Truth(*(getattr(self, column.name)[keep] for column in fields(Truth)))


def is_within(spans_s: Floats, time_s: Floats) -> Flags:
    """Which times lie in one of some spans (K, 2) that are in order. Their ends belong to them."""
    begun = np.searchsorted(spans_s[:, 0], time_s, "right")
    return np.asarray(begun > np.searchsorted(spans_s[:, 1], time_s, "left"))
