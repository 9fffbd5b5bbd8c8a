"""Settles what has waited long enough: where each piece came from, and then its crossings."""

import math

from pigsim.counting.bodies import length_of
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.geometry import Place
from pigsim.counting.counters.ledger.covering import inherit_size
from pigsim.counting.counters.ledger.doubts import (
    doubt_approach,
    doubt_crossing,
    doubt_entry,
    doubt_exit,
    doubt_link,
    doubt_rejection,
)
from pigsim.counting.counters.ledger.ends import exit_cost
from pigsim.counting.counters.ledger.evidence import standing
from pigsim.counting.counters.ledger.links import WAIT_S, link_pieces
from pigsim.counting.counters.ledger.pieces import has_ended
from pigsim.counting.counters.ledger.shadows import SHADOW, extend_trails, inherit_trail, nature_of
from pigsim.counting.counters.ledger.sides import copy_pass, is_clear, note_step, side_of
from pigsim.counting.counters.ledger.state import NOBODY, LedgerState
from pigsim.counting.kernel_stages import Record, add_event
from pigsim.counting.trackers.assignment import UNMATCHED

_LINK_EVERY_S = 0.45
_NEAR_END = 4.0  # a piece whose coming or going costs less is near an end of the view
_SLIGHT = 0.3  # a flicker has less evidence, which is less than one good box gives
_RESTING_MEMORIES = 10  # a pig at rest on the line is known for this many times `memory_s` more
_SURELY_FULL = 0.85  # of the size that a box is later seen to have


@kernel
def settle(state: LedgerState) -> None:
    progress = state.progress[0]
    progress["settled_s"] = progress["time_s"]
    due_s = math.inf if progress["is_ending"] else progress["time_s"] - state.rule.settle_s
    extend_trails(state)
    progress["settlings"] += 1
    may_link = progress["is_ending"] or progress["time_s"] - progress["linked_s"] >= _LINK_EVERY_S
    if may_link and _has_due_piece(state, due_s):
        progress["linked_s"] = progress["time_s"]
        link_pieces(state)
        for place in range(progress["pieces"]):
            piece = state.pieces[state.order[place]]
            if piece["serial"] == NOBODY or not piece["is_open"]:
                continue
            if (
                not _is_on_trial(state, place)
                if piece["born_s"] <= due_s
                else _is_plain(state, place)
            ):
                _settle_origin(state, place)
    _post_marks(state, NOBODY, due_s)
    _close_accounts(state, due_s - state.rule.memory_s)


@inline_kernel
def _has_due_piece(state: LedgerState, due_s: float) -> bool:
    for place in range(state.progress[0]["pieces"]):
        piece = state.pieces[state.order[place]]
        if piece["serial"] != NOBODY and piece["is_open"]:
            return bool(piece["born_s"] <= due_s)
    return False


@inline_kernel
def _is_on_trial(state: LedgerState, place: int) -> bool:
    """Whether a piece that seems to be no pig may yet prove to be one, such as in a crush."""
    piece, progress = state.pieces[state.order[place]], state.progress[0]
    is_going_on = not (piece["has_ended"] or progress["is_ending"])
    has_time = progress["time_s"] - piece["born_s"] < state.rule.memory_s
    return bool(state.matcher.detection_of[place] == place and is_going_on and has_time)


@inline_kernel
def _is_plain(state: LedgerState, place: int) -> bool:
    """Whether a piece is a flicker that is over, or a pig that has walked well in at an end.

    Settling these early spares much of the linking, which is the costliest step.
    """
    piece, progress = state.pieces[state.order[place]], state.progress[0]
    earlier = state.matcher.detection_of[place]
    if earlier == UNMATCHED:
        is_sure = piece["evidence"] >= state.constants[0].ends.mid_view and not piece["has_ended"]
        return bool(is_sure and piece["entry_cost"] < _NEAR_END)
    is_over = progress["time_s"] - piece["seen_s"] > WAIT_S + 2 * progress["step_s"]
    # Near an end of the view, it may be the only glimpse of a pig's coming or going.
    is_inside = min(piece["entry_cost"], piece["exit_cost"]) > _NEAR_END
    return bool(earlier == place and is_over and is_inside and piece["evidence"] < _SLIGHT)


@inline_kernel
def _settle_origin(state: LedgerState, place: int) -> None:
    piece, earlier = state.pieces[state.order[place]], state.matcher.detection_of[place]
    piece["is_open"] = False
    if earlier == place:
        # If its track goes on, that starts a new piece, which gets a new hearing.
        piece["serial"] = NOBODY
        state.progress[0]["has_faults"] = True
        doubt_rejection(state, piece)
    elif earlier == UNMATCHED:
        piece["credit"] = -piece["entry_cost"]
        doubt_entry(state, piece)
    else:
        before = state.pieces[state.order[earlier]]
        saved = before["exit_cost"] + piece["entry_cost"]
        cost = saved - state.matcher.detections[earlier]["gain"]
        _hand_over(state, before, piece, cost)
        doubt_link(state, before, piece, cost)


@inline_kernel
def _hand_over(state: LedgerState, before: Record, after: Record, cost: float) -> None:
    """Move a pig's account to its next piece. Where the two overlap, the later one speaks."""
    _post_marks(state, before["serial"], after["born_s"])
    after["side"], after["has_been_clear"] = before["side"], before["has_been_clear"]
    after["went_round"] = before["went_round"]
    inherit_trail(state, before, after)
    inherit_size(before, after)
    after["credit"] = standing(state, before) - cost
    copy_pass(_last_pass(before, before["latest_pass"]), after["earlier_pass"])
    through = before["earlier_pass"]["through"] + before["latest_pass"]["through"]
    after["earlier_pass"]["through"] = through
    first = Place(after["first_across_px"], after["first_along"])
    note_step(after["earlier_pass"], before, first, after["born_s"])
    before["serial"] = NOBODY


@kernel
def _post_marks(state: LedgerState, serial: int, until_s: float) -> None:
    """Book one piece's marks, or with `NOBODY` every piece's, and drop those of former pieces."""
    progress, kept = state.progress[0], 0
    for place in range(progress["marks"]):
        mark = state.marks[place]
        piece = state.pieces[mark["slot"]]
        if piece["serial"] != mark["serial"]:
            continue
        if (
            mark["time_s"] <= until_s
            and not piece["is_open"]
            and (serial == NOBODY or serial == mark["serial"])
        ):
            _post(state, piece, mark)
        else:
            state.marks[kept] = mark
            kept += 1
    progress["marks"] = kept


@inline_kernel
def _post(state: LedgerState, piece: Record, mark: Record) -> None:
    if not is_clear(state, piece, mark, _SURELY_FULL):
        # Hindsight shows that the box was only a part of its pig.
        if piece["clear_side"] == mark["side"]:
            piece["clear_side"] = 0
        return
    half_seen = state.constants[0].weighing.half_seen
    if not piece["has_been_clear"] and standing(state, piece) < half_seen:
        piece["side"] = mark["side"]
    piece["has_been_clear"] = True
    _book(state, piece, mark["side"], mark["latest_pass"])


@kernel
def _book(state: LedgerState, piece: Record, side: int, own_pass: Record) -> None:
    """Put a pig on a side. Changing sides is a crossing, unless it went round the line's end.

    One that went round may still step back there, and then come through.
    """
    last_pass = _last_pass(piece, own_pass)
    through = piece["earlier_pass"]["through"] + own_pass["through"]
    is_uncounted = side != piece["side"] or piece["went_round"]
    piece["went_round"] = is_uncounted and side * through <= 0
    if is_uncounted and side * through > 0:
        nature, now_s = nature_of(state, piece), state.progress[0]["time_s"]
        if nature != SHADOW:
            add_event(state.events, last_pass["time_s"], now_s, side, piece["track_id"])
        doubt_crossing(state, piece, side, last_pass["time_s"], nature)
    piece["side"], piece["earlier_pass"]["through"] = side, -own_pass["through"]


@inline_kernel
def _last_pass(piece: Record, own_pass: Record) -> Record:
    return own_pass if own_pass["is_known"] else piece["earlier_pass"]


@inline_kernel
def _close_accounts(state: LedgerState, until_s: float) -> None:
    """Give up on pigs long unseen, and free the slots of all former pieces."""
    progress, kept = state.progress[0], 0
    for place in range(progress["pieces"]):
        slot = state.order[place]
        piece = state.pieces[slot]
        if piece["serial"] != NOBODY and piece["seen_s"] <= until_s and not piece["is_open"]:
            if not piece["is_resting"]:
                _close(state, piece)
            elif piece["seen_s"] <= until_s - _RESTING_MEMORIES * state.rule.memory_s:
                piece["serial"] = NOBODY
        if piece["serial"] != NOBODY:
            doubt_approach(state, piece)
            state.order[place], state.order[kept] = state.order[kept], slot
            kept += 1
    progress["pieces"] = kept


@kernel
def _close(state: LedgerState, piece: Record) -> None:
    """A sure pig that was last seen within the band is left on the side of its centre.

    If it lay still there, its account stays open, since the next box on it may be on either side.
    """
    piece["has_ended"] = has_ended(state, piece)
    piece["exit_cost"] = exit_cost(state, piece)
    is_sure = standing(state, piece) - piece["exit_cost"] >= state.constants[0].weighing.half_seen
    if piece["has_been_clear"] and is_sure:
        _book(state, piece, side_of(piece["across_px"]), piece["latest_pass"])
    doubt_exit(state, piece)
    band_px = state.rule.band * length_of(piece)
    is_still = abs(piece["velocity_x"]) + abs(piece["velocity_y"]) < band_px  # for a second
    piece["is_resting"] = is_sure and is_still and abs(piece["across_px"]) < band_px
    if not piece["is_resting"]:
        piece["serial"] = NOBODY
