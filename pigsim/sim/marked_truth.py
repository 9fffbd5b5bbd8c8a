"""Truth that a person marked on a real video: timed crossings, in the spans that they watched."""

import math
from dataclasses import dataclass, fields, replace

import numpy as np

from pigsim.counting.tables import BACKWARD, FORWARD, NO_ID, Flags, Floats, Ints
from pigsim.sim.truth import PAIRED, REQUIRED, Truth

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
        halves_s: Floats,
        watched_s: Floats,
        video_s: tuple[float, float],
        unseen_s: float,
    ) -> "MarkedTruth":
        """Events outside the spans are left out. `halves_s` (K, 2) go over the line and back."""
        within_s = watched_s.clip(*video_s)
        so_far_s = np.concatenate(([0], np.cumsum(np.diff(within_s))))
        parts = max(2, math.ceil(so_far_s[-1] / _PART_S))
        even_s = np.linspace(0, so_far_s[-1], parts + 1)[1:-1]
        cuts_s = np.interp(even_s, so_far_s.repeat(2)[1:-1], within_s.ravel())
        spans_s = watched_s.copy()
        spans_s[:1, 0][spans_s[:1, 0] <= video_s[0]] = -np.inf
        spans_s[-1:, 1][spans_s[-1:, 1] > video_s[1] - _AT_AN_END_S] = np.inf
        kind = np.repeat([REQUIRED, PAIRED], [len(time_s), 2 * len(halves_s)])
        direction = np.append(direction, [FORWARD, BACKWARD] * len(halves_s))
        # Both rows of a pair have one time, so they stay together.
        time_s, last_s = np.vstack((np.column_stack((time_s, time_s)), halves_s.repeat(2, 0))).T
        order = np.argsort(time_s, kind="stable")
        rows = order[is_within(spans_s, time_s[order])]
        return cls(
            *(time_s[rows], time_s[rows] - HALF_PASSAGE_S, last_s[rows] + HALF_PASSAGE_S),
            *(direction[rows], np.full(len(rows), NO_ID), kind[rows]),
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
