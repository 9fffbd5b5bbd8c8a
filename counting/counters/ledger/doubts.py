"""Where the ledger had to guess, near enough to the line to matter.

Nothing here changes a count.
"""

from typing import NamedTuple

from pigsim.counting.bodies import length_of
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.ledger.doubt_buffer import add_doubt
from pigsim.counting.counters.ledger.evidence import ENOUGH, lengths_travelled, standing, worth
from pigsim.counting.counters.ledger.shadows import OWN, SHADOW
from pigsim.counting.counters.ledger.sides import side_of
from pigsim.counting.counters.ledger.state import NO_SLOT, LedgerState
from pigsim.counting.kernel_stages import Record


class _Guess(NamedTuple):
    reason: int  # its place in `REASONS`
    least_cost: float  # as a share of `mid_view`; a cheaper guess is not reported ...
    most_lengths: float  # ... nor one further from the line
    margin_s: float  # of footage on either side
    is_minor: bool = False  # usually right, so reported only while such doubts are few


_VANISHED = _Guess(0, 0.64, 2.5, 1.5)
_APPEARED = _Guess(1, 0.36, 2.0, 1.0)
_REJECTED = _Guess(2, 0.41, 1.0, 0.3)
_BRIDGED = _Guess(3, 0.91, 1.0, 1.5)
_BRIDGED_AT_LINE = _Guess(3, 0.45, 0.4, 0.5)
_FAINT = _Guess(4, 0.45, 0.0, 0.5)
# Confusing two pigs does harm only if they are booked on different sides.
_PAST_LINE = _Guess(5, 0.64, 2.5, 0.6)
_BACK_AT_LINE = _Guess(5, 0.18, 0.25, 0.5)
_BY_RETURNER = _Guess(5, 0.09, 0.5, 0.5)
_UPSTREAM = _Guess(6, 0.0, 0.0, 0.35, is_minor=True)
_NO_FRAMES = _Guess(7, 0.0, 0.0, 0.5)
_SHADOW = _Guess(8, 0.0, 0.0, 0.3)
_PERHAPS_A_SHADOW = _Guess(8, 0.0, 0.0, 3.0)
REASONS = (
    "a pig vanished near the line",
    "a pig appeared from nowhere near the line",
    "boxes near the line were not taken for a pig",
    "a pig was lost near the line, and where it went is a guess",
    "what crossed may not have been a pig",
    "a pig that had crossed may have been confused with one that had not",
    "a pig crossed against the flow",
    "frames are missing",
    "what crossed kept step with a pig, as a shadow or a reflection does",
)

_RETURNED_LENGTHS = 0.25  # past the line: a pig that was clear and is now nearer has come back
_BESIDE_LENGTHS = 0.8
_AT_LINE_LENGTHS, _AWAY_LENGTHS = 0.08, 0.3
_MINOR_SHARE = 0.1  # of the footage; minor doubts stop while they have taken more ...
_MOST_OWED_S = 8.0  # ... by this much


@kernel
def doubt_exit(state: LedgerState, piece: Record) -> None:
    lengths = _lengths_from_line(piece, piece["across_px"], piece["across_px"])
    _add(state, _VANISHED, piece["seen_s"], piece["seen_s"], piece["exit_cost"], lengths)


@kernel
def doubt_entry(state: LedgerState, piece: Record) -> None:
    lengths = _lengths_from_line(piece, piece["first_across_px"], piece["first_across_px"])
    _add(state, _APPEARED, piece["born_s"], piece["born_s"], piece["entry_cost"], lengths)


@kernel
def doubt_rejection(state: LedgerState, piece: Record) -> None:
    lengths = _lengths_from_line(piece, piece["first_across_px"], piece["across_px"])
    # One that went far on its own is doubted, whatever its scores.
    travel = lengths_travelled(piece) if piece["alone_s"] > 0 else 0.0
    cost = max(worth(state, piece), travel * state.constants[0].weighing.travel)
    _add(state, _REJECTED, piece["born_s"], piece["seen_s"], cost, lengths)


@kernel
def doubt_link(state: LedgerState, before: Record, after: Record, cost: float) -> None:
    last_px, first_px = before["across_px"], after["first_across_px"]
    lengths, downstream = _lengths_from_line(after, last_px, first_px), _downstream(state)
    past = min(downstream * last_px, downstream * first_px) / length_of(after)
    has_crossed, gap_s = after["side"] == downstream, (before["seen_s"], after["born_s"])
    for applies, guess, distance in (
        (True, _BRIDGED, lengths),
        (has_crossed, _BACK_AT_LINE, past),
        (has_crossed, _PAST_LINE, past),
        (bool(after["is_by_returner"]) and not has_crossed, _BY_RETURNER, lengths),
        (True, _BRIDGED_AT_LINE, lengths),
    ):
        if applies and _add(state, guess, gap_s[0], gap_s[1], cost, distance):
            return


@kernel
def note_returners(state: LedgerState, piece: Record, rows: int) -> None:
    """Note whether a new piece begins beside a pig that has crossed and come back to the line."""
    downstream, length = _downstream(state), length_of(piece)
    piece["is_by_returner"] = False
    if abs(piece["across_px"]) > length:
        return
    for slot in state.slot_of_row[:rows]:
        other = state.pieces[slot]
        is_back = downstream * other["across_px"] < _RETURNED_LENGTHS * length
        if slot != NO_SLOT and is_back and other["clear_side"] == downstream:
            apart_px = abs(other["x"] - piece["x"]) + abs(other["y"] - piece["y"])
            piece["is_by_returner"] |= apart_px < _BESIDE_LENGTHS * length


@inline_kernel
def doubt_approach(state: LedgerState, piece: Record) -> None:
    """A pig that comes back to the line may be swapped there, and then no crossing shows it."""
    across_px, furthest_px, length = piece["across_px"], piece["furthest_px"], length_of(piece)
    side = side_of(furthest_px)
    piece["furthest_px"] = across_px if abs(across_px) > abs(furthest_px) else furthest_px
    if side * across_px < _AT_LINE_LENGTHS * length and abs(furthest_px) > _AWAY_LENGTHS * length:
        piece["furthest_px"] = across_px
        if piece["evidence"] > 0:
            _doubt_upstream(state, -side, piece["seen_s"])


@kernel
def _doubt_upstream(state: LedgerState, side: int, time_s: float) -> None:
    # Where tracks are faulty, a swap that went unnoticed shows as a return.
    if side != _downstream(state) and state.progress[0]["has_faults"]:
        _add(state, _UPSTREAM, time_s, time_s, 0.0, 0.0)


@inline_kernel
def doubt_crossing(
    state: LedgerState, piece: Record, side: int, time_s: float, nature: int
) -> None:
    if nature != OWN:
        _add(state, _SHADOW if nature == SHADOW else _PERHAPS_A_SHADOW, time_s, time_s, 0.0, 0.0)
    _doubt_upstream(state, side, time_s)
    _add(state, _FAINT, time_s, time_s, ENOUGH - standing(state, piece), 0.0)


@inline_kernel
def doubt_step(state: LedgerState, before_s: float, time_s: float) -> None:
    progress = state.progress[0]
    progress["owed_s"] = max(progress["owed_s"] - _MINOR_SHARE * (time_s - before_s), 0.0)
    if time_s - before_s > state.rule.longest_step_s:
        _add(state, _NO_FRAMES, before_s, time_s, 0.0, 0.0)


@inline_kernel
def _downstream(state: LedgerState) -> int:
    herd, line = state.herd[0], state.line
    return side_of(line.dx * herd["velocity_y"] - line.dy * herd["velocity_x"])


@inline_kernel
def _lengths_from_line(piece: Record, from_px: float, to_px: float) -> float:
    return 0.0 if from_px * to_px < 0 else min(abs(from_px), abs(to_px)) / length_of(piece)


@kernel
def _add(
    state: LedgerState, guess: _Guess, one_s: float, other_s: float, cost: float, lengths: float
) -> bool:
    """Report a guess if it is bad enough and near enough, and say whether it was."""
    progress = state.progress[0]
    if cost < guess.least_cost * state.constants[0].ends.mid_view or lengths > guess.most_lengths:
        return False
    if guess.is_minor and progress["owed_s"] > _MOST_OWED_S:
        return False
    start_s, end_s = min(one_s, other_s) - guess.margin_s, max(one_s, other_s) + guess.margin_s
    progress["owed_s"] += guess.is_minor * (end_s - start_s)
    add_doubt(state.doubts, start_s, end_s, guess.reason)
    return True
