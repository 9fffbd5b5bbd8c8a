"""The ledger's state. It holds only the last few seconds, so it is bounded."""

from typing import NamedTuple

import numpy as np

from pigsim.counting.bodies import BODY_FIELDS
from pigsim.counting.counters.geometry import GateLine
from pigsim.counting.counters.ledger.doubt_buffer import DoubtBuffer
from pigsim.counting.counters.roster import Roster
from pigsim.counting.herd import PictureSize
from pigsim.counting.kernel_stages import Events, Records
from pigsim.counting.tables import Floats, Ints
from pigsim.counting.trackers.assignment import Matcher
from pigsim.counting.trackers.touching import Crowd

NO_SLOT = -1
NOBODY = 0  # the serial number of a slot that holds no piece
TRAIL_PLACES = 16  # one at each settling, so about four seconds


def _fields(kind: str, names: str) -> list[tuple[str, str]]:
    return [(name, kind) for name in names.split()]


# The latest pass of the centre over the line, if `is_known`, and the net number of passes between
# the line's ends.
_PASS = np.dtype(_fields("i8", "is_known through") + _fields("f8", "time_s"))

# A stretch of a track over which it surely follows one thing.
PIECE = np.dtype(
    [
        *_fields("i8", "serial slot track_id"),
        *BODY_FIELDS,
        # Where it is, how far its track has ranged, and the side on which it was last clear, or 0.
        *_fields("f8", "across_px along rearmost_px foremost_px"),
        *_fields("i8", "clear_side"),
        ("full", _fields("f8", "width height x y")),  # its box when nothing covered it
        *_fields("f8", "furthest_px"),  # its `across_px` of most size since it was last at the line
        ("latest_pass", _PASS),
        # How it began. `lead_s` is the time since the frame before.
        *_fields(
            "f8", "first_x first_y first_across_px first_along first_width first_height lead_s"
        ),
        *_fields("f8", "first_velocity_x first_velocity_y first_variance"),
        # Its track's previous piece, whether the track jumped from that, and away from this.
        *_fields("i8", "same_track same_track_slot has_jumped is_cut"),
        # The piece that it began on top of, and by how much.
        *_fields("i8", "host host_slot"),
        *_fields("f8", "host_cover"),
        # Its mean score, its time in all and alone less on another's box, and what those come to.
        *_fields("f8", "score weighed_s alone_s evidence"),
        # Its origin is open until it is settled as a new pig, a known one, or nothing.
        *_fields("i8", "is_open has_ended"),
        *_fields("f8", "entry_cost exit_cost"),
        # Its pig vanished at rest on the line, and may yet be seen there again.
        *_fields("i8", "is_resting"),
        # Its pig's account: the side that it is booked on, and the worth of its earlier pieces.
        *_fields("i8", "side has_been_clear went_round"),
        *_fields("f8", "credit"),
        ("earlier_pass", _PASS),
    ]
)
# That a piece got clear of the line, waiting to be posted.
MARK = np.dtype(
    [
        *_fields("i8", "slot serial side"),
        *_fields("f8", "time_s past_px depth_px width height"),
        ("latest_pass", _PASS),
    ]
)
# What tells at a glance whether a piece that has ended may go on in a later one.
END = np.dtype(_fields("i8", "place serial") + _fields("f8", "x y seen_s until_s"))
TRACK_FIELDS = _fields("i8", "slot serial")
PROGRESS = np.dtype(
    _fields("i8", "pieces slots marks serial frames settlings is_ending")
    + _fields("f8", "first_s time_s step_s settled_s linked_s pace")
    + [("trail_s", "f8", TRAIL_PLACES)]
    # How far from the line the pigs that cross it have ever been seen, once any has crossed.
    + _fields("f8", "rearmost_px foremost_px")
    + _fields("i8", "has_faults")  # whether any track has been false
    # Fading tallies of the source's troubles, which make each guess more doubtful.
    + _fields("f8", "crossings upstream unexplained bridged rejected")
)


class LedgerRule(NamedTuple):
    band: float
    settle_s: float
    memory_s: float
    longest_step_s: float
    cut_jumps: bool
    bridge_gaps: bool
    take_over: bool
    reject_phantoms: bool
    reject_duplicates: bool


class LedgerState(NamedTuple):
    rule: LedgerRule
    line: GateLine
    picture: PictureSize
    constants: Records  # (1,)
    progress: Records  # (1,)
    herd: Records  # (1,)
    roster: Roster  # each track's latest piece
    pieces: Records  # by slot
    trails: Floats  # by slot: (2, TRAIL_PLACES) rings of pixels across and along the line
    order: Ints  # the slots in use, oldest piece first, and then those that are free again
    slot_of_row: Ints  # for the frame in hand
    boxes: Crowd  # likewise
    marks: Records  # oldest first
    ends: Records  # oldest piece first
    nearby: Ints  # the places in `order` of the ends near one start
    matcher: Matcher  # pieces' starts are its tracks and their ends its detections, by `order`
    events: Events
    doubts: DoubtBuffer
