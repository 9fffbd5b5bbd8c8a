"""The moments at which the ledger had to guess, near enough to the line to matter.

They leave the kernel among its events, with a reason in place of a direction.
"""

from typing import NamedTuple

from pigsim.counting.bodies import length_of
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.ledger.books import NO_SLOT, Books
from pigsim.counting.counters.ledger.costs import WEIGHING
from pigsim.counting.counters.ledger.evidence import lengths_travelled, standing, worth
from pigsim.counting.counters.ledger.sides import side_of
from pigsim.counting.doubt import Doubt
from pigsim.counting.kernel_stages import Record, Records, add_event
from pigsim.counting.tables import FORWARD, NO_ID


class _Kind(NamedTuple):
    code: int
    least_cost: float  # a cheaper guess is not reported ...
    most_lengths: float  # ... nor one further from the line
    margin_s: float  # of footage on either side
    is_minor: bool = False  # usually right, so reported only while such doubts are few


_VANISHED = _Kind(FORWARD + 1, 7.0, 2.5, 1.5)
_APPEARED = _Kind(FORWARD + 2, 4.0, 2.0, 1.0)
_REJECTED = _Kind(FORWARD + 3, 4.5, 1.0, 0.3)
_BRIDGED = _Kind(FORWARD + 4, 10.0, 1.0, 1.5)
_BRIDGED_AT_LINE = _Kind(FORWARD + 4, 5.0, 0.4, 0.5)
_FAINT = _Kind(FORWARD + 5, 5.0, 0.0, 0.5)
# Confusing two pigs does harm only if they are booked on different sides.
_PAST_LINE = _Kind(FORWARD + 6, 7.0, 2.5, 0.6)
_BACK_AT_LINE = _Kind(FORWARD + 6, 2.0, 0.25, 0.5)
_BY_RETURNER = _Kind(FORWARD + 6, 1.0, 0.5, 0.5)
_UPSTREAM = _Kind(FORWARD + 7, 0.0, 0.0, 0.35, is_minor=True)
_NO_FRAMES = _Kind(FORWARD + 8, 0.0, 0.0, 0.5)
_REASONS = {
    _VANISHED.code: "a pig vanished near the line",
    _APPEARED.code: "a pig appeared from nowhere near the line",
    _REJECTED.code: "boxes near the line were not taken for a pig",
    _BRIDGED.code: "a pig was lost near the line, and where it went is a guess",
    _FAINT.code: "what crossed may not have been a pig",
    _BACK_AT_LINE.code: "a pig that had crossed may have been confused with one that had not",
    _UPSTREAM.code: "a pig crossed against the flow",
    _NO_FRAMES.code: "frames are missing",
}

_RETURNED_LENGTHS = 0.25  # past the line: a pig that was clear and is now nearer has come back
_BESIDE_LENGTHS = 0.8
_AT_LINE_LENGTHS, _AWAY_LENGTHS = 0.08, 0.3
_MINOR_SHARE = 0.1  # of the footage; minor doubts stop while they have taken more ...
_MOST_OWED_S = 8.0  # ... by this much


def doubts_among(events: Records) -> list[Doubt]:
    return [
        Doubt(start_s, end_s, _REASONS[code])
        for start_s, end_s, code, _ in events.tolist()
        if code in _REASONS
    ]


@kernel
def doubt_exit(books: Books, piece: Record) -> None:
    lengths = _lengths_from_line(piece, piece["across_px"], piece["across_px"])
    _add(books, _VANISHED, piece["seen_s"], piece["seen_s"], piece["exit_cost"], lengths)


@kernel
def doubt_entry(books: Books, piece: Record) -> None:
    lengths = _lengths_from_line(piece, piece["first_across_px"], piece["first_across_px"])
    _add(books, _APPEARED, piece["born_s"], piece["born_s"], piece["entry_cost"], lengths)


@kernel
def doubt_rejection(books: Books, piece: Record) -> None:
    books.progress[0]["has_faults"] = True
    lengths = _lengths_from_line(piece, piece["first_across_px"], piece["across_px"])
    # One that went far on its own is doubted, whatever its scores.
    travel = lengths_travelled(piece) if piece["alone_s"] > 0 else 0.0
    cost = max(worth(books, piece), travel * WEIGHING.travel)
    _add(books, _REJECTED, piece["born_s"], piece["seen_s"], cost, lengths)


@kernel
def doubt_link(books: Books, before: Record, after: Record, cost: float) -> None:
    last_px, first_px = before["across_px"], after["first_across_px"]
    lengths, downstream = _lengths_from_line(after, last_px, first_px), _downstream(books)
    past = min(downstream * last_px, downstream * first_px) / length_of(after)
    has_crossed, gap_s = after["side"] == downstream, (before["seen_s"], after["born_s"])
    for applies, kind, distance in (
        (True, _BRIDGED, lengths),
        (has_crossed, _BACK_AT_LINE, past),
        (has_crossed, _PAST_LINE, past),
        (bool(after["is_by_returner"]) and not has_crossed, _BY_RETURNER, lengths),
        (True, _BRIDGED_AT_LINE, lengths),
    ):
        if applies and _add(books, kind, gap_s[0], gap_s[1], cost, distance):
            return


@kernel
def note_returners(books: Books, piece: Record, rows: int) -> None:
    """Note whether a new piece begins beside a pig that has crossed and come back to the line."""
    downstream, length = _downstream(books), length_of(piece)
    piece["is_by_returner"] = False
    if abs(piece["across_px"]) > length:
        return
    for slot in books.slot_of_row[:rows]:
        other = books.pieces[slot]
        is_back = downstream * other["across_px"] < _RETURNED_LENGTHS * length
        if slot != NO_SLOT and is_back and other["clear_side"] == downstream:
            apart_px = abs(other["x"] - piece["x"]) + abs(other["y"] - piece["y"])
            piece["is_by_returner"] |= apart_px < _BESIDE_LENGTHS * length


@inline_kernel
def doubt_approach(books: Books, piece: Record) -> None:
    """A pig that comes back to the line may be swapped there, and then no crossing shows it."""
    across_px, furthest_px, length = piece["across_px"], piece["furthest_px"], length_of(piece)
    side = side_of(furthest_px)
    piece["furthest_px"] = across_px if abs(across_px) > abs(furthest_px) else furthest_px
    if side * across_px < _AT_LINE_LENGTHS * length and abs(furthest_px) > _AWAY_LENGTHS * length:
        piece["furthest_px"] = across_px
        if piece["evidence"] > 0:
            _doubt_upstream(books, -side, piece["seen_s"])


@kernel
def _doubt_upstream(books: Books, side: int, time_s: float) -> None:
    # Where tracks are faulty, a swap that went unnoticed shows as a return.
    if side != _downstream(books) and books.progress[0]["has_faults"]:
        _add(books, _UPSTREAM, time_s, time_s, 0.0, 0.0)


@inline_kernel
def doubt_crossing(books: Books, piece: Record, side: int, time_s: float) -> None:
    _doubt_upstream(books, side, time_s)
    _add(books, _FAINT, time_s, time_s, WEIGHING.enough - standing(books, piece), 0.0)


@inline_kernel
def doubt_step(books: Books, before_s: float, time_s: float) -> None:
    progress = books.progress[0]
    progress["owed_s"] = max(progress["owed_s"] - _MINOR_SHARE * (time_s - before_s), 0.0)
    if time_s - before_s > books.rule.longest_step_s:
        _add(books, _NO_FRAMES, before_s, time_s, 0.0, 0.0)


@inline_kernel
def _downstream(books: Books) -> int:
    herd, line = books.herd[0], books.line
    return side_of(line.dx * herd["velocity_y"] - line.dy * herd["velocity_x"])


@inline_kernel
def _lengths_from_line(piece: Record, from_px: float, to_px: float) -> float:
    return 0.0 if from_px * to_px < 0 else min(abs(from_px), abs(to_px)) / length_of(piece)


@kernel
def _add(
    books: Books, kind: _Kind, one_s: float, other_s: float, cost: float, lengths: float
) -> bool:
    """Report a guess if it is bad enough and near enough, and say whether it was."""
    progress = books.progress[0]
    if cost < kind.least_cost or lengths > kind.most_lengths:
        return False
    if kind.is_minor and progress["owed_s"] > _MOST_OWED_S:
        return False
    start_s, end_s = min(one_s, other_s) - kind.margin_s, max(one_s, other_s) + kind.margin_s
    progress["owed_s"] += kind.is_minor * (end_s - start_s)
    add_event(books.events, start_s, end_s, kind.code, NO_ID)
    return True
