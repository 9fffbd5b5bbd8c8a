"""Cuts tracks into pieces: at gaps, and wherever a box jumps in place or size.

A cut costs little, since `links` mends it if nothing explains the pieces better. That is how
swapped ids are undone: both tracks jump, and each half is then linked to its true other half.
"""

from pigsim.counting.bodies import (
    forecast,
    is_further,
    learn_noise,
    move_body,
    start_body,
    surprise,
    unlikeness,
)
from pigsim.counting.boxes import area
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.geometry import Place, centre_place
from pigsim.counting.counters.ledger.shadows import clear_trail
from pigsim.counting.counters.ledger.sides import mark_side, note_step, side_of
from pigsim.counting.counters.ledger.state import NO_SLOT, NOBODY, LedgerState
from pigsim.counting.counters.roster import sight
from pigsim.counting.herd import WholePig, whole_pig
from pigsim.counting.kernel_stages import Box, Record, Rows, box_at
from pigsim.counting.tables import NO_ID

_SAME_SIZE = 0.05
_ANY_SPEED = 100.0  # lengths a second
_PEEP_SHARE, _PEEP_LENGTHS = 0.75, 0.3  # of a pig's box that is in view, and of its jump


@inline_kernel
def has_ended(state: LedgerState, piece: Record) -> bool:
    """Whether no later box will be added to a piece. Dropped frames do not end one."""
    progress = state.progress[0]
    unseen_s = progress["pace"] * (progress["time_s"] - piece["seen_s"])
    return bool(piece["is_cut"] or unseen_s > state.constants[0].cutting.gap_s)


@inline_kernel
def follow(state: LedgerState, rows: Rows, row: int, time_s: float, is_sample: bool) -> int:
    """Add a row to its track's piece or to a new one, and return the piece's slot."""
    if rows.track_id[row] == NO_ID:
        return NO_SLOT
    track = state.roster.tracks[sight(state.roster, rows.track_id[row])]
    if track["is_repeat"]:
        return NO_SLOT
    box, place = box_at(rows.xyxy_px, row), centre_place(state.line, rows, row)
    seen = whole_pig(state.picture, state.herd[0], box)
    slot, piece = int(track["slot"]), state.pieces[track["slot"]]
    is_followed = track["sightings"] > 1 and piece["serial"] == track["serial"]
    if not is_followed or has_ended(state, piece):
        slot = _begin(state, track, seen, place, time_s)
        if is_followed:
            widen_range(state.pieces[slot], piece["rearmost_px"], piece["foremost_px"])
    elif piece["sightings"] == 1 and piece["has_jumped"]:
        slot = _after_jump(state, track, seen, time_s)
    elif (
        state.rule.cut_jumps
        and _is_jump(state, piece, seen, time_s)
        and not _peeps_in(piece, seen, box)
    ):
        if piece["sightings"] == 1 and unlikeness(piece, seen.width, seen.height) < _SAME_SIZE:
            piece["velocity_variance"] = _ANY_SPEED**2  # the next box will show if it is that fast
        else:
            slot = _begin(state, track, seen, place, time_s)
            piece["is_cut"] = state.pieces[slot]["has_jumped"] = True
            # It may have bolted or spun round, and must then not be cut again in every frame.
            state.pieces[slot]["velocity_variance"] += surprise(piece, seen, time_s)
            widen_range(state.pieces[slot], piece["rearmost_px"], piece["foremost_px"])
    if is_sample and state.pieces[slot]["sightings"] > 2:
        learn_noise(state.herd[0], state.pieces[slot], seen, time_s, state.progress[0]["pace"])
    if state.pieces[slot]["seen_s"] < time_s:
        _extend(state, state.pieces[slot], seen, place, time_s)
    mark_side(state, slot, box, seen)
    return slot


@inline_kernel
def _is_jump(state: LedgerState, piece: Record, seen: WholePig, time_s: float) -> bool:
    progress, herd, cutting = state.progress[0], state.herd[0], state.constants[0].cutting
    most = cutting.jump + cutting.slow_jump * progress["step_s"] ** 2
    if piece["sightings"] <= 2:
        most *= 2  # its velocity is still the herd's, and it may be going the other way
    most -= cutting.unlikeness * herd["per_unlikeness"] * unlikeness(piece, seen.width, seen.height)
    return is_further(forecast(herd, piece, time_s, progress["pace"]), seen.x, seen.y, most)


@inline_kernel
def _peeps_in(piece: Record, seen: WholePig, box: Box) -> bool:
    """Whether the picture's edge explains a jump: a box leaps as a snout or leg comes into view."""
    is_near = _distance(piece, seen) < _PEEP_LENGTHS * max(seen.width, seen.height)
    return is_near and area(box) < _PEEP_SHARE * seen.width * seen.height


@kernel
def _after_jump(state: LedgerState, track: Record, seen: WholePig, time_s: float) -> int:
    """If a track comes straight back from a jump, forget the jump. Return the slot to go on in."""
    jump = state.pieces[track["slot"]]
    before = state.pieces[jump["same_track_slot"]]
    if jump["is_open"] and before["serial"] == jump["same_track"]:
        is_nearer = _distance(before, seen) < _distance(jump, seen)
        if is_nearer and not _is_jump(state, before, seen, time_s):
            jump["serial"], before["is_cut"] = NOBODY, False
            track["slot"], track["serial"] = jump["same_track_slot"], before["serial"]
    return int(track["slot"])


@inline_kernel
def _distance(piece: Record, seen: WholePig) -> float:
    return float(abs(seen.x - piece["x"]) + abs(seen.y - piece["y"]))


@kernel
def _begin(state: LedgerState, track: Record, seen: WholePig, place: Place, time_s: float) -> int:
    progress = state.progress[0]
    if progress["pieces"] == progress["slots"]:
        state.order[progress["slots"]] = progress["slots"]
        progress["slots"] += 1
    slot = state.order[progress["pieces"]]
    progress["pieces"] += 1
    progress["serial"] += 1
    piece = state.pieces[slot]
    piece["same_track"] = track["serial"] if track["sightings"] > 1 else NOBODY
    piece["same_track_slot"], track["slot"] = track["slot"], slot
    piece["serial"] = track["serial"] = progress["serial"]
    piece["slot"], piece["track_id"], piece["is_open"] = slot, track["track_id"], True
    clear_trail(state, slot)
    start_body(state.herd[0], piece, seen, time_s, progress["pace"])
    _note_first_velocity(piece)
    piece["first_x"], piece["first_y"], piece["lead_s"] = seen.x, seen.y, progress["step_s"]
    piece["across_px"], piece["along"] = piece["first_across_px"], piece["first_along"] = place
    piece["rearmost_px"] = piece["foremost_px"] = piece["furthest_px"] = place.across_px
    piece["side"] = side_of(place.across_px)
    piece["host"], piece["is_resting"], piece["went_round"] = NOBODY, False, False
    piece["has_jumped"] = piece["is_cut"] = piece["clear_side"] = piece["has_been_clear"] = 0
    piece["latest_pass"]["is_known"] = piece["earlier_pass"]["is_known"] = False
    piece["latest_pass"]["through"] = piece["earlier_pass"]["through"] = 0
    piece["score"] = piece["weighed_s"] = piece["alone_s"] = piece["evidence"] = 0.0
    piece["host_cover"] = piece["credit"] = 0.0
    piece["first_width"], piece["first_height"] = seen.width, seen.height
    full = piece["full"]
    full["x"], full["y"], full["width"], full["height"] = seen
    return int(slot)


@inline_kernel
def _extend(state: LedgerState, piece: Record, seen: WholePig, place: Place, time_s: float) -> None:
    note_step(piece["latest_pass"], piece, place, time_s)
    piece["across_px"], piece["along"] = place
    widen_range(piece, place.across_px, place.across_px)
    pace = state.progress[0]["pace"]
    is_young = pace * (piece["seen_s"] - piece["born_s"]) < state.constants[0].linking.young_s
    move_body(state.herd[0], piece, seen, time_s, pace)
    if is_young:
        _note_first_velocity(piece)


@inline_kernel
def widen_range(piece: Record, rearmost_px: float, foremost_px: float) -> None:
    piece["rearmost_px"] = min(piece["rearmost_px"], rearmost_px)
    piece["foremost_px"] = max(piece["foremost_px"], foremost_px)


@inline_kernel
def _note_first_velocity(piece: Record) -> None:
    piece["first_velocity_x"], piece["first_velocity_y"] = piece["velocity_x"], piece["velocity_y"]
    piece["first_variance"] = piece["velocity_variance"]
