"""Tells a pig from its shadow or reflection, which is a fainter box that keeps step with it.

Each piece leaves a trail of its latest places, noted at the same instants as every other's.
"""

import math

from pigsim.counting.bodies import length_of
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.ledger.state import NOBODY, TRAIL_PLACES, LedgerState
from pigsim.counting.kernel_stages import Record
from pigsim.counting.tables import Floats

OWN, PERHAPS_A_SHADOW, SHADOW = range(3)

_ACROSS, _ALONG = range(2)
_FEWEST_PLACES = 5
_LEAST_SPREAD = 0.25  # lengths: pigs that stand still keep step too
_FURTHEST = 3.0  # lengths
_MOST_SCALE = 1.15  # a shadow is further from the camera, so it moves a little slower or faster
# Two pigs may share a speed, but not each change of it: by this many times their slip, plus this.
_UNEVEN, _LEAST_UNEVEN = 3.0, 0.03
_FAINTER = 0.9  # of the other's score


@inline_kernel
def extend_trails(state: LedgerState) -> None:
    progress = state.progress[0]
    now = progress["settlings"] % TRAIL_PLACES
    progress["trail_s"][now] = progress["time_s"]
    for place in range(progress["pieces"]):
        slot = state.order[place]
        piece = state.pieces[slot]
        is_seen = piece["seen_s"] == progress["time_s"]
        state.trails[slot, _ACROSS, now] = piece["across_px"] if is_seen else math.nan
        state.trails[slot, _ALONG, now] = piece["along"] * state.line.length_px


@inline_kernel
def clear_trail(state: LedgerState, slot: int) -> None:
    for at in range(TRAIL_PLACES):
        state.trails[slot, _ACROSS, at] = math.nan


@inline_kernel
def inherit_trail(state: LedgerState, before: Record, after: Record) -> None:
    earlier, later = state.trails[before["slot"]], state.trails[after["slot"]]
    for at in range(TRAIL_PLACES):
        if math.isnan(later[_ACROSS, at]):
            later[_ACROSS, at], later[_ALONG, at] = earlier[_ACROSS, at], earlier[_ALONG, at]


@kernel
def nature_of(state: LedgerState, piece: Record) -> int:
    """`OWN`, `PERHAPS_A_SHADOW` or `SHADOW`."""
    nature, reach_px = OWN, _FURTHEST * length_of(piece)
    for place in range(state.progress[0]["pieces"]):
        other = state.pieces[state.order[place]]
        is_near = abs(other["x"] - piece["x"]) + abs(other["y"] - piece["y"]) < reach_px
        is_better = (other["score"] >= piece["score"]) & (piece["score"] > 0)
        if is_near & is_better & (other["serial"] != NOBODY) & (other["slot"] != piece["slot"]):
            nature = max(nature, _nature_beside(state, piece, other))
    return nature


@inline_kernel
def _nature_beside(state: LedgerState, piece: Record, other: Record) -> int:
    own, others = state.trails[piece["slot"]], state.trails[other["slot"]]
    shared, length = 0, length_of(piece)
    for at in range(TRAIL_PLACES):
        shared |= int(not math.isnan(own[_ACROSS, at] + others[_ACROSS, at])) << at
    spread, others_spread, both = _covariances(own[_ACROSS], others[_ACROSS], shared)
    if spread <= (_LEAST_SPREAD * length) ** 2:
        return OWN
    if not others_spread / _MOST_SCALE < both < others_spread * _MOST_SCALE:
        return OWN
    sideways, others_sideways, both_sideways = _covariances(own[_ALONG], others[_ALONG], shared)
    # A reflection steps aside the other way.
    slip = (
        spread - both * both / others_spread + sideways + others_sideways - 2 * abs(both_sideways)
    )
    slip, limits = math.sqrt(max(slip, 0.0)) / length, state.constants[0].shadows
    if slip > limits.slip:
        return OWN
    _, times, with_time = _covariances(own[_ACROSS], state.progress[0]["trail_s"], shared)
    unevenness = math.sqrt(max(spread - with_time * with_time / times, 0.0)) / length
    is_uneven, share = unevenness > _UNEVEN * slip + _LEAST_UNEVEN, piece["score"] / other["score"]
    if share < limits.faint_share or (is_uneven and share < _FAINTER):
        return SHADOW
    return PERHAPS_A_SHADOW if is_uneven or share < _FAINTER else OWN


@kernel
def _covariances(one: Floats, other: Floats, shared: int) -> tuple[float, float, float]:
    """The variances and covariance at the places whose bits are set, or 0 if those are too few."""
    places, mean, other_mean, ones, others, both = 0, 0.0, 0.0, 0.0, 0.0, 0.0
    for at in range(TRAIL_PLACES):
        if shared >> at & 1:
            places, mean, other_mean = places + 1, mean + one[at], other_mean + other[at]
    if places < _FEWEST_PLACES:
        return 0.0, 0.0, 0.0
    mean, other_mean = mean / places, other_mean / places
    for at in range(TRAIL_PLACES):
        if shared >> at & 1:
            off, other_off = one[at] - mean, other[at] - other_mean
            ones, others, both = ones + off * off, others + other_off**2, both + off * other_off
    return ones / places, others / places, both / places
