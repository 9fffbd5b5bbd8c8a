"""The cheapest account of the recent pieces, found as one assignment of starts to ends.

a start matched to an earlier piece's end    the same pig, across a gap or an overlap
a start matched to its own end               no pig: a phantom or a duplicate
a start or an end left over                  a pig came or went there
"""

import math

from pigsim.counting.bodies import length_of, unlikeness, with_herd
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.ledger.covering import covered_px
from pigsim.counting.counters.ledger.ends import entry_cost, exit_cost
from pigsim.counting.counters.ledger.evidence import worth
from pigsim.counting.counters.ledger.pieces import has_ended
from pigsim.counting.counters.ledger.sides import depth_px, side_of
from pigsim.counting.counters.ledger.state import NOBODY, LedgerState
from pigsim.counting.kernel_stages import Record
from pigsim.counting.trackers.assignment import clear, match, offer

WAIT_S = 0.6  # the shortest gap that is worth bridging ...
_STAKE_S = 0.5  # ... and more, for each unit of what the lesser piece has at stake
_REACH, _REACH_RATE = 1.5, 2.5  # lengths, and more for each second: no end further off is costed
_FASTEST = 6.0  # lengths a second
_RESTING_S = 2.0  # a pig at rest on the line is as if unseen for this long
_LEAST_GAIN = 0.1
_FILE_LENGTHS = 0.6  # a shorter step back may be a box that slipped along its pig
_MOVING = 0.1  # lengths a second
_MOST_CANDIDATES = 64  # the latest; this bounds the work when ids change in every frame


@kernel
def link_pieces(state: LedgerState) -> None:
    """Leave in `state.matcher` the end that each open start is best matched to."""
    count, ends = state.progress[0]["pieces"], 0
    clear(state.matcher, count, count)
    for place in range(count):
        piece = state.pieces[state.order[place]]
        if piece["serial"] == NOBODY:
            continue
        piece["has_ended"] = has_ended(state, piece)
        piece["exit_cost"] = exit_cost(state, piece)
        wait_s = math.inf
        if piece["is_open"]:
            piece["entry_cost"] = entry_cost(state, piece)
            value = worth(state, piece)
            offer(state.matcher, place, piece["entry_cost"] + piece["exit_cost"] - value)
            _offer_ends(state, piece, ends, _wait_s(state, value, piece["exit_cost"]))
            match(state.matcher, place)
            wait_s = _wait_s(state, value, piece["entry_cost"])
        if piece["has_ended"]:
            end = state.ends[ends]
            ends += 1
            end["place"], end["serial"] = place, piece["serial"]
            end["x"], end["y"] = piece["x"], piece["y"]
            end["seen_s"], end["until_s"] = piece["seen_s"], piece["seen_s"] + wait_s


@inline_kernel
def _wait_s(state: LedgerState, value: float, far_end_cost: float) -> float:
    """The longest gap worth bridging at one end of an open piece.

    For a flicker in mid-view it is short, since a pig that was hidden for longer is linked past it.
    """
    progress, most = state.progress[0], state.constants[0].ends.mid_view
    stake = max(value + most - far_end_cost, 0.0)
    if stake >= most:
        return math.inf
    return float(2 * progress["step_s"] + WAIT_S + _STAKE_S * stake)


@inline_kernel
def _offer_ends(state: LedgerState, piece: Record, ends: int, wait_s: float) -> None:
    x, y, born_s, length = piece["first_x"], piece["first_y"], piece["born_s"], length_of(piece)
    reach_px, speed_px = _REACH * length, _REACH_RATE * length
    speed_px *= state.progress[0]["pace"]
    near = 0
    # Most ends are out of the question, and this loop drops them without branching.
    for number in range(ends - 1, -1, -1):
        end = state.ends[number]
        gap_s, off_px = born_s - end["seen_s"], max(abs(end["x"] - x), abs(end["y"] - y))
        is_timely = (gap_s <= wait_s) & (born_s <= end["until_s"])
        is_near = is_timely & (off_px < reach_px + speed_px * abs(gap_s))
        state.nearby[near] = end["place"]
        is_own_track = end["serial"] == piece["same_track"]
        near += (is_near | is_own_track) & (end["seen_s"] < piece["seen_s"])
        if near == _MOST_CANDIDATES:
            break
    for number in range(near):
        place = state.nearby[number]
        before = state.pieces[state.order[place]]
        gain = _gain(state, before, piece)
        if gain > 0 and not _is_next_in_file(state, before, piece):
            offer(state.matcher, place, gain)


@inline_kernel
def _gain(state: LedgerState, before: Record, after: Record) -> float:
    """What is saved if `after` is the pig that `before` was."""
    rule, costs = state.rule, state.constants[0].linking
    saved = float(before["exit_cost"] + after["entry_cost"])
    gap_s = after["born_s"] - before["seen_s"]
    if after["same_track"] == before["serial"] and _is_within_reach(state, before, after):
        cost = min(_gap_cost(state, before, after, math.inf), costs.same_id)
        gain = float(saved - cost)
        # A track that was never out of sight is believed, unless its pieces fit others better.
        return max(gain, _LEAST_GAIN) if after["has_jumped"] else gain
    is_forgotten = gap_s > rule.memory_s and not before["is_resting"]
    if is_forgotten or not (rule.bridge_gaps if gap_s > 0 else rule.take_over):
        return 0.0
    return saved - _gap_cost(state, before, after, saved)


@inline_kernel
def _is_within_reach(state: LedgerState, before: Record, after: Record) -> bool:
    """Whether a pig can have got from one piece to the other, or else its id was used again."""
    unseen_s = after["born_s"] - before["seen_s"] - after["lead_s"]
    if unseen_s < after["lead_s"] / 2:  # never out of sight, and a pig may leap
        return True
    gap_s = after["born_s"] - before["seen_s"]
    off_x = after["first_x"] - before["x"] - gap_s * before["velocity_x"]
    off_y = after["first_y"] - before["y"] - gap_s * before["velocity_y"]
    lengths = _REACH + _FASTEST * state.progress[0]["pace"] * gap_s
    return bool(max(abs(off_x), abs(off_y)) < lengths * length_of(before))


@inline_kernel
def _is_next_in_file(state: LedgerState, before: Record, after: Record) -> bool:
    """Whether a link would need an unseen crossing against the way that the pieces move.

    That is how one pig after another looks where tracks start and end in mid-view.
    """
    if side_of(before["across_px"]) == side_of(after["first_across_px"]):
        return False
    line, way = state.line, side_of(after["first_across_px"])
    # The unit vector of the supposed crossing, in lengths.
    x = -way * line.dy / (line.length_px * length_of(after))
    y = way * line.dx / (line.length_px * length_of(after))
    speed_before = x * before["velocity_x"] + y * before["velocity_y"]
    speed_after = x * after["first_velocity_x"] + y * after["first_velocity_y"]
    step_px = abs(after["first_across_px"] - before["across_px"])
    slack_x, slack_y = _slack_px(state, before, after)
    length = max(length_of(after), length_of(before["full"]))
    lengths = (step_px - depth_px(line, slack_x, slack_y)) / length
    lengths += speed_before * max(before["seen_s"] - after["born_s"], 0.0)
    return bool(
        lengths > _FILE_LENGTHS
        and min(speed_before, speed_after) < -_MOVING
        and max(speed_before, speed_after) < _MOVING
    )


@inline_kernel
def _slack_px(state: LedgerState, before: Record, after: Record) -> tuple[float, float]:
    """How far the centres of partly covered boxes may have strayed from their pig's."""
    last_x, last_y = covered_px(state, before, before["width"], before["height"], 1.0)
    first_x, first_y = covered_px(state, before, after["first_width"], after["first_height"], 1.0)
    return (last_x + first_x) / 2, (last_y + first_y) / 2


@inline_kernel
def _gap_cost(state: LedgerState, before: Record, after: Record, most: float) -> float:
    """How unlikely a pig is to get from one piece to the other; any high cost if over `most`."""
    pace, herd, costs = state.progress[0]["pace"], state.herd[0], state.constants[0].linking
    gap_s = _RESTING_S / pace if before["is_resting"] else after["born_s"] - before["seen_s"]
    unseen_s, overlap_s = max(gap_s - after["lead_s"], 0.0), max(-gap_s, 0.0)
    cost = pace * (costs.unseen_rate * unseen_s + costs.overlap_rate * overlap_s) - costs.bonus
    if cost >= most:
        return math.inf
    # Of the velocities at either end of the gap, the better known counts for more.
    share = before["velocity_variance"] / (before["velocity_variance"] + after["first_variance"])
    velocity_x = before["velocity_x"] + share * (after["first_velocity_x"] - before["velocity_x"])
    velocity_y = before["velocity_y"] + share * (after["first_velocity_y"] - before["velocity_y"])
    pull = costs.herding * pace * unseen_s
    velocity_x, velocity_y = with_herd(herd, before, velocity_x, velocity_y, pull)
    width, height = max(before["width"], after["width"]), max(before["height"], after["height"])
    slack_x, slack_y = _slack_px(state, before, after)
    unit_x, unit_y = width + costs.covered * slack_x, height + costs.covered * slack_y
    off_x = (after["first_x"] - before["x"] - gap_s * velocity_x) / unit_x
    off_y = (after["first_y"] - before["y"] - gap_s * velocity_y) / unit_y
    unsure = (pace * costs.speed_spread) ** 2
    unsure += costs.velocity_spread * share * after["first_variance"]
    variance = costs.spread**2 + gap_s * gap_s * unsure
    cost += costs.deviation * math.sqrt((off_x * off_x + off_y * off_y) / variance)
    cost += math.log(variance / costs.spread**2)
    return float(cost + costs.unlikeness * unlikeness(before, after["width"], after["height"]))
