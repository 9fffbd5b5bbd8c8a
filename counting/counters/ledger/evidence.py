"""How sure the ledger is that a piece is a pig of its own.

A pig scores well, has its box to itself, and goes somewhere. A phantom is weak or brief,
and a duplicate never leaves the box that it copies.
"""

import math

from pigsim.counting.bodies import box_expected, length_of
from pigsim.counting.boxes import iou
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.ledger.state import NO_SLOT, NOBODY, LedgerState
from pigsim.counting.herd import relative_score
from pigsim.counting.kernel_stages import Record, Rows, box_at
from pigsim.counting.trackers.touching import find_touching

ENOUGH = 30.0  # no more evidence is gathered

_CLEAR_LENGTHS = 0.48
_MOVED_LENGTHS = 0.25


@inline_kernel
def weigh(state: LedgerState, piece: Record, rows: Rows, frame: int, row: int, frames: int) -> None:
    """Add what a row says for some `frames` to its piece's evidence, once all rows are followed."""
    progress, weighing = state.progress[0], state.constants[0].weighing
    cover = _cover_by_rows(state, piece, rows, frame, row)
    host = state.pieces[piece["host_slot"]]
    unseen_s = progress["pace"] * (piece["seen_s"] - host["seen_s"])
    # Two tracks on one pig may also take turns at its box.
    has_host = NOBODY != piece["host"] == host["serial"]
    if has_host and 0 < unseen_s <= state.constants[0].cutting.gap_s:
        own, hosts = box_at(rows.xyxy_px, row), box_expected(host, piece["seen_s"])
        cover = max(cover, iou(own, hosts))
    alone = weighing.cover_slope * (weighing.covered_share - cover)
    alone = min(max(alone, -1.0), 1.0)
    step_s = min(progress["pace"] * progress["step_s"], weighing.longest_frame_s) + weighing.frame_s
    step_s *= frames
    piece["weighed_s"] += step_s
    piece["alone_s"] += step_s * (alone if state.rule.reject_duplicates else 1.0)
    piece["score"] += (rows.score[row] - piece["score"]) * step_s / piece["weighed_s"]
    piece["evidence"] = _evidence(state, piece, relative_score(state.herd[0], piece["score"]))


@inline_kernel
def _evidence(state: LedgerState, piece: Record, score: float) -> float:
    weighing = state.constants[0].weighing
    is_scored = state.rule.reject_phantoms and piece["alone_s"] > 0
    strength = (score if is_scored else 1.0) - weighing.weak_share
    return float(weighing.rate * piece["alone_s"] * strength)


@inline_kernel
def _cover_by_rows(state: LedgerState, piece: Record, rows: Rows, frame: int, row: int) -> float:
    """The most that a box shares with one of a better attested piece, which may be its host."""
    first, box, most = rows.first_row[frame], box_at(rows.xyxy_px, row), 0.0
    herd, score, weighing = state.herd[0], rows.score[row], state.constants[0].weighing
    for found in range(find_touching(state.boxes, rows.first_row[frame + 1] - first, box)):
        other_row = first + state.boxes.found[found]
        other_box, slot = box_at(rows.xyxy_px, other_row), state.slot_of_row[other_row - first]
        if slot == NO_SLOT or other_row == row:
            continue
        other, other_score = state.pieces[slot], rows.score[other_row]
        if other["evidence"] + other_score < piece["evidence"] + score:
            continue
        cover = iou(box, other_box)
        # Suppression leaves second boxes that overlap less than copies do, but they score lower.
        weaker = max(relative_score(herd, other_score) - relative_score(herd, score), 0.0)
        most = max(most, cover * (1 + weighing.weaker * weaker))
        if piece["sightings"] == 1 and cover > piece["host_cover"]:
            piece["host"], piece["host_slot"], piece["host_cover"] = other["serial"], slot, cover
    return most


@kernel
def worth(state: LedgerState, piece: Record) -> float:
    """What it costs to say that a piece was no pig."""
    # The usual score may be better known now than when the piece was seen.
    score, weighing = relative_score(state.herd[0], piece["score"]), state.constants[0].weighing
    evidence = _evidence(state, piece, score)
    if evidence > 0 and (_is_beyond_doubt(state, piece, score) or not state.rule.reject_phantoms):
        return float(2 * state.constants[0].ends.mid_view + ENOUGH)
    # A duplicate travels too, so travel counts only as far as the piece has been alone.
    most = weighing.rate * max(piece["alone_s"], 0.0)
    return float(evidence + min(weighing.travel * lengths_travelled(piece), most))


@inline_kernel
def _is_beyond_doubt(state: LedgerState, piece: Record, score: float) -> bool:
    """A good box that goes alone from clear to clear is a pig, however brief, as at a doorway.

    Until some track has been false, so is one that moves on one side, and may yet cross unseen.
    """
    was_one_leap = piece["is_cut"] and piece["sightings"] <= 2
    is_faint = score < state.constants[0].weighing.plain_share
    if is_faint or piece["alone_s"] < piece["weighed_s"] / 2 or was_one_leap:
        return False
    if piece["rearmost_px"] < 0 < piece["foremost_px"]:
        return has_gone_across(piece)
    return bool(not state.progress[0]["has_faults"] and lengths_travelled(piece) > _MOVED_LENGTHS)


@inline_kernel
def has_gone_across(piece: Record) -> bool:
    """Whether its track has been clear of the line on both sides."""
    reach_px = min(-piece["rearmost_px"], piece["foremost_px"])
    return bool(reach_px >= _CLEAR_LENGTHS * length_of(piece))


@inline_kernel
def standing(state: LedgerState, piece: Record) -> float:
    """The worth of a settled piece's whole pig, less what its story has cost."""
    return float(piece["credit"] + worth(state, piece))


@inline_kernel
def lengths_travelled(piece: Record) -> float:
    x, y = piece["x"] - piece["first_x"], piece["y"] - piece["first_y"]
    return math.sqrt(x * x + y * y) / length_of(piece)
