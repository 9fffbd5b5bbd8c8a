"""Which crossings were missed and which events are extra, as nearly as can be told.

Scoring needs only their number. In a crowd many matchings give that number, and a miss can be
handed on from pig to pig, so here the matching that fits the pigs and times best is chosen.
"""

import numpy as np

from pigsim.counting.tables import NO_ID, Crossings, Ints
from pigsim.harness.scoring.matching import Mismatches, allowed_events, event_of_rows
from pigsim.harness.scoring.overlaps import best_pairing
from pigsim.sim.truth import REQUIRED, Truth

# Costs are whole milliseconds, which floats add exactly.
_OTHER_PIG_MS = 10_000
_LONGEST_GAP_MS = 10_000


def closest_mismatches(
    truth: Truth, crossings: Crossings, event_pig: Ints, delay_s: float = 0.0
) -> Mismatches:
    """As many mismatches as scoring finds. `event_pig` is `NO_ID` where it is not known."""
    is_required = truth.kind == REQUIRED
    rows = np.flatnonzero(is_required | (event_of_rows(truth, crossings, delay_s) >= 0))
    if len(rows) == 0 or len(crossings) == 0:
        return Mismatches(rows, np.arange(len(crossings)))
    order, first, end = allowed_events(truth, crossings, delay_s)
    position = np.repeat(np.arange(len(rows)), (end - first)[rows])
    event = np.concatenate([order[first[row] : end[row]] for row in rows])
    gap_s = crossings.time_s[event] - truth.time_s[rows[position]]
    is_other_pig = (event_pig[event] != truth.pig_id[rows[position]]) | (event_pig[event] == NO_ID)
    # Keeping an optional row's match comes first, then one more match, and only then the fit.
    match_gain = (_OTHER_PIG_MS + _LONGEST_GAP_MS) * (len(rows) + 1.0)
    gain = match_gain * (2 - is_required[rows[position]]) - _OTHER_PIG_MS * is_other_pig

    def chosen_at(lag_s: float) -> Ints:
        gap_ms = np.minimum(np.round(1000 * abs(gap_s - lag_s)), _LONGEST_GAP_MS)
        return best_pairing(position, event, gain - gap_ms)

    chosen = chosen_at(0.0)
    if len(chosen):
        # Most counters report a steady while after the pig's centre passes.
        chosen = chosen_at(float(np.median(gap_s[chosen])))
    extra = np.delete(np.arange(len(crossings)), event[chosen])
    return Mismatches(np.delete(rows, position[chosen]), extra)
