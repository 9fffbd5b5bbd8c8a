"""Which of a counter's events are judged by marks that cover only part of a video."""

import math

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.tables import Crossings, Floats
from pigsim.harness.scoring.half_crossings import FREE
from pigsim.harness.scoring.matching import TOLERANCE_S, event_of_rows
from pigsim.sim.marked_truth import MarkedTruth, is_within
from pigsim.sim.truth import Truth


def judged(truth: Truth, crossings: Crossings, delay_s: float) -> tuple[Truth, Crossings]:
    """Plain truth, and the events that it speaks of."""
    if not isinstance(truth, MarkedTruth):
        return truth, crossings
    events = crossings.keeping(np.isfinite(_judged_at_s(truth, crossings, delay_s)))
    return truth.rows(np.ones(len(truth), np.bool_)), events


def in_parts(
    truth: MarkedTruth, crossings: Crossings, delay_s: float
) -> list[tuple[Truth, Crossings]]:
    """As `judged`, for each part. Over an hour, far more errors would cancel than in a clip."""
    at_s = _judged_at_s(truth, crossings, delay_s)
    part_of_row = np.searchsorted(truth.cuts_s, truth.time_s)
    part_of_event = np.where(np.isfinite(at_s), np.searchsorted(truth.cuts_s, at_s), -1)
    return [
        (truth.rows(part_of_row == part), crossings.keeping(part_of_event == part))
        for part in range(len(truth.cuts_s) + 1)
    ]


def refuse_totals(truth: Truth) -> None:
    if isinstance(truth, MarkedTruth) and truth.unseen_s:
        raise InputError(
            f"{truth.unseen_s:.0f} s of a marked video were not watched, so a counter that gives "
            "only totals cannot be judged on it. Finish the full pass in `pigsim review`."
        )


def _judged_at_s(truth: MarkedTruth, crossings: Crossings, delay_s: float) -> Floats:
    """For each event its mark's time, or its own if it is extra, or NaN if nobody can say."""
    at_s = crossings.time_s.copy()
    if math.isinf(delay_s):
        refuse_totals(truth)
    else:
        # An event at the edge of a span may be that of a pig which crossed just outside it.
        inner_s = truth.watched_s + np.array((TOLERANCE_S + delay_s, -TOLERANCE_S))
        at_s[~is_within(inner_s[inner_s[:, 0] < inner_s[:, 1]], at_s)] = np.nan
    event_of = event_of_rows(truth, crossings, delay_s)
    at_s[event_of[event_of != FREE]] = truth.time_s[event_of != FREE]
    return at_s
