"""Which side of the line a piece is on. Only getting clear of a band about the line counts.

    clear  |      band      |  clear
    -------+-------||-------+-------->  forward
         -band    line    +band       in body lengths

A centre exactly on the line is before it.
"""

from pigsim.counting.bodies import length_of
from pigsim.counting.boxes import size
from pigsim.counting.compiled import inline_kernel
from pigsim.counting.counters.geometry import GateLine, Place, passes_between_ends
from pigsim.counting.counters.ledger.covering import covered_px
from pigsim.counting.counters.ledger.state import LedgerState
from pigsim.counting.herd import WholePig, is_cut_off
from pigsim.counting.kernel_stages import Box, Record
from pigsim.counting.tables import BACKWARD, FORWARD

_BENT = 0.8  # of its length: what is left of a pig as it turns round


@inline_kernel
def side_of(across_px: float) -> int:
    return FORWARD if across_px > 0 else BACKWARD


@inline_kernel
def note_step(latest_pass: Record, piece: Record, place: Place, time_s: float) -> None:
    """Record the pass, if a step from where `piece` was last seen goes over the line."""
    before = Place(piece["across_px"], piece["along"])
    if side_of(before.across_px) != side_of(place.across_px):
        share = before.across_px / (before.across_px - place.across_px)
        latest_pass["time_s"] = piece["seen_s"] + share * (time_s - piece["seen_s"])
        latest_pass["is_known"] = True
        if passes_between_ends(before, place):
            latest_pass["through"] += side_of(place.across_px)
        else:
            piece["clear_side"] = 0  # so that its passes are reckoned up when it is next clear


@inline_kernel
def copy_pass(source: Record, target: Record) -> None:
    target["is_known"], target["through"] = source["is_known"], source["through"]
    target["time_s"] = source["time_s"]


@inline_kernel
def mark_side(state: LedgerState, slot: int, box: Box, seen: WholePig) -> None:
    """Leave a mark if a piece has just got clear of the line on a new side."""
    piece, progress = state.pieces[slot], state.progress[0]
    side = side_of(piece["across_px"])
    if side == piece["clear_side"]:
        return
    mark = state.marks[progress["marks"]]
    mark["past_px"], mark["depth_px"] = abs(piece["across_px"]), _body_depth_px(state, piece, box)
    mark["width"], mark["height"] = seen.width, seen.height
    if is_clear(state, piece, mark, 1.0):
        progress["marks"] += 1
        mark["slot"], mark["serial"], mark["time_s"] = slot, piece["serial"], piece["seen_s"]
        mark["side"] = piece["clear_side"] = side
        copy_pass(piece["latest_pass"], mark["latest_pass"])


@inline_kernel
def is_clear(state: LedgerState, piece: Record, mark: Record, trust: float) -> bool:
    """Whether a pig is clear of the band, even if its covered part lies towards the line."""
    lost_x, lost_y = covered_px(state, piece, mark["width"], mark["height"], trust)
    lost_px = depth_px(state.line, lost_x, lost_y)
    return bool(mark["past_px"] - lost_px / 2 > state.rule.band * (mark["depth_px"] + lost_px))


@inline_kernel
def _body_depth_px(state: LedgerState, piece: Record, box: Box) -> float:
    """A pig's extent across the line when it walks as the herd does, and at least its box's."""
    picture, herd = state.picture, state.herd[0]
    width, height = size(box)
    depth = depth_px(state.line, width, height)
    if is_cut_off(box[0], box[2], picture.width_px) or is_cut_off(
        box[1], box[3], picture.height_px
    ):
        return depth
    usual = depth_px(state.line, herd["width"], herd["height"])
    share = usual / length_of(herd) if usual < length_of(herd) else 1.0
    return max(depth, share * _BENT * length_of(piece))


@inline_kernel
def depth_px(line: GateLine, width: float, height: float) -> float:
    return (abs(line.dy) * width + abs(line.dx) * height) / line.length_px
