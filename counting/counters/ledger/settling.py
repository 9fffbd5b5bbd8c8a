"""Settles what has waited long enough: where each piece came from, and then its crossings."""

import math

from pigsim.counting.bodies import length_of
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.geometry import Place
from pigsim.counting.counters.ledger.books import NOBODY, Books
from pigsim.counting.counters.ledger.costs import ENDS, LINKING, WEIGHING
from pigsim.counting.counters.ledger.doubts import (
    doubt_crossing,
    doubt_entry,
    doubt_exit,
    doubt_link,
    doubt_rejection,
)
from pigsim.counting.counters.ledger.ends import exit_cost
from pigsim.counting.counters.ledger.evidence import standing
from pigsim.counting.counters.ledger.links import link_pieces
from pigsim.counting.counters.ledger.pieces import has_ended
from pigsim.counting.counters.ledger.sides import copy_pass, note_step, side_of
from pigsim.counting.kernel_stages import Record, add_event
from pigsim.counting.trackers.assignment import UNMATCHED


@kernel
def settle(books: Books) -> None:
    progress = books.progress[0]
    progress["settled_s"] = progress["time_s"]
    due_s = math.inf if progress["is_ending"] else progress["time_s"] - books.rule.settle_s
    is_linked = False
    for place in range(progress["pieces"]):
        piece = books.pieces[books.order[place]]
        if piece["serial"] == NOBODY or not piece["is_open"]:
            continue
        is_due = piece["born_s"] <= due_s
        if is_due and not is_linked:
            link_pieces(books)
            is_linked = True
        if is_due or (is_linked and _is_plain(books, place)):
            _settle_origin(books, place)
    _post_marks(books, NOBODY, due_s)
    _close_accounts(books, due_s - books.rule.memory_s)


@inline_kernel
def _is_plain(books: Books, place: int) -> bool:
    """Whether a piece is a flicker that is over, or a pig that has walked well in at an end.

    Settling these early spares much of the linking, which is the costliest step.
    """
    piece, progress = books.pieces[books.order[place]], books.progress[0]
    earlier = books.matcher.detection_of[place]
    if earlier == UNMATCHED:
        is_sure = piece["evidence"] >= ENDS.mid_view and not piece["has_ended"]
        return bool(is_sure and piece["entry_cost"] < ENDS.near_end)
    is_over = progress["time_s"] - piece["seen_s"] > LINKING.wait_s + 2 * progress["step_s"]
    # Near an end of the view, it may be the only glimpse of a pig's coming or going.
    is_inside = min(piece["entry_cost"], piece["exit_cost"]) > ENDS.near_end
    return bool(earlier == place and is_over and is_inside and piece["evidence"] < WEIGHING.slight)


@inline_kernel
def _settle_origin(books: Books, place: int) -> None:
    piece, earlier = books.pieces[books.order[place]], books.matcher.detection_of[place]
    piece["is_open"] = False
    if earlier == place:
        # If its track goes on, that starts a new piece, which gets a new hearing.
        piece["serial"] = NOBODY
        doubt_rejection(books, piece)
    elif earlier == UNMATCHED:
        piece["credit"] = ENDS.benefit - piece["entry_cost"]
        doubt_entry(books, piece)
    else:
        before = books.pieces[books.order[earlier]]
        saved = before["exit_cost"] + piece["entry_cost"]
        cost = saved - books.matcher.detections[earlier]["gain"]
        _hand_over(books, before, piece, cost)
        doubt_link(books, before, piece, cost)


@inline_kernel
def _hand_over(books: Books, before: Record, after: Record, cost: float) -> None:
    """Move a pig's account to its next piece. Where the two overlap, the later one speaks."""
    _post_marks(books, before["serial"], after["born_s"])
    after["side"], after["has_been_clear"] = before["side"], before["has_been_clear"]
    after["went_round"] = before["went_round"]
    after["credit"] = standing(books, before) - cost
    copy_pass(_last_pass(before, before["latest_pass"]), after["earlier_pass"])
    through = before["earlier_pass"]["through"] + before["latest_pass"]["through"]
    after["earlier_pass"]["through"] = through
    first = Place(after["first_across_px"], after["first_along"])
    note_step(after["earlier_pass"], before, first, after["born_s"])
    before["serial"] = NOBODY


@kernel
def _post_marks(books: Books, serial: int, until_s: float) -> None:
    """Book one piece's marks, or with `NOBODY` every piece's, and drop those of former pieces."""
    progress, kept = books.progress[0], 0
    for place in range(progress["marks"]):
        mark = books.marks[place]
        piece = books.pieces[mark["slot"]]
        if piece["serial"] != mark["serial"]:
            continue
        if mark["time_s"] <= until_s and (serial == NOBODY or serial == mark["serial"]):
            if not piece["has_been_clear"] and standing(books, piece) < WEIGHING.half_seen:
                piece["side"] = mark["side"]
            piece["has_been_clear"] = True
            _book(books, piece, mark["side"], mark["latest_pass"])
        else:
            books.marks[kept] = mark
            kept += 1
    progress["marks"] = kept


@kernel
def _book(books: Books, piece: Record, side: int, own_pass: Record) -> None:
    """Put a pig on a side. Changing sides is a crossing, unless it went round the line's end.

    One that went round may still step back there, and then come through.
    """
    last_pass = _last_pass(piece, own_pass)
    through = piece["earlier_pass"]["through"] + own_pass["through"]
    is_uncounted = side != piece["side"] or piece["went_round"]
    piece["went_round"] = is_uncounted and side * through <= 0
    if is_uncounted and side * through > 0:
        now_s = books.progress[0]["time_s"]
        add_event(books.events, last_pass["time_s"], now_s, side, piece["track_id"])
        doubt_crossing(books, piece, side, last_pass["time_s"])
    piece["side"], piece["earlier_pass"]["through"] = side, -own_pass["through"]


@inline_kernel
def _last_pass(piece: Record, own_pass: Record) -> Record:
    return own_pass if own_pass["is_known"] else piece["earlier_pass"]


@inline_kernel
def _close_accounts(books: Books, until_s: float) -> None:
    """Give up on pigs long unseen, and free the slots of all former pieces."""
    progress, kept = books.progress[0], 0
    for place in range(progress["pieces"]):
        slot = books.order[place]
        piece = books.pieces[slot]
        if piece["serial"] != NOBODY and piece["seen_s"] <= until_s:
            if not piece["is_resting"]:
                _close(books, piece)
            elif piece["seen_s"] <= until_s - LINKING.resting * books.rule.memory_s:
                piece["serial"] = NOBODY
        if piece["serial"] != NOBODY:
            books.order[place], books.order[kept] = books.order[kept], slot
            kept += 1
    progress["pieces"] = kept


@kernel
def _close(books: Books, piece: Record) -> None:
    """A sure pig that was last seen within the band is left on the side of its centre.

    If it lay still there, its account stays open, since the next box on it may be on either side.
    """
    piece["has_ended"] = has_ended(books, piece)
    piece["exit_cost"] = exit_cost(books, piece)
    is_sure = standing(books, piece) - piece["exit_cost"] >= WEIGHING.half_seen
    if piece["has_been_clear"] and is_sure:
        _book(books, piece, side_of(piece["across_px"]), piece["latest_pass"])
    doubt_exit(books, piece)
    band_px = books.rule.band * length_of(piece)
    is_still = abs(piece["velocity_x"]) + abs(piece["velocity_y"]) < band_px  # for a second
    piece["is_resting"] = is_sure and is_still and abs(piece["across_px"]) < band_px
    if not piece["is_resting"]:
        piece["serial"] = NOBODY
