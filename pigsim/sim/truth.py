"""The true crossings of a clip. Nothing here is shared with any counter.

Each pig's path is cut at the frames in which it is clear of the line. A stretch between two cuts
yields events according to how often the pig gets properly past the line within it:

    clear | . . . past | wobble | past . . . | clear
    ------+------------+---||---+------------+------>  forward
                          line
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.tables import (
    BACKWARD,
    FORWARD,
    NO_ID,
    Floats,
    Ints,
    Tracks,
    freeze_columns,
    read_only,
)
from pigsim.sim.bodies import LEAST_SEEN_SHARE, Bodies, Visibility, numbered
from pigsim.sim.records import integers, reals

REQUIRED = 0  # a crossing
SINGLE = 1  # optional by itself: the pig is on the line when it is first or last seen
PAIRED = 2  # half of a half-crossing, whose two rows are adjacent: both count or neither
KIND_NAMES = ("required", "optional", "optional-pair")

WOBBLE_SHARE = 0.1  # of the box's extent across the line


@dataclass(frozen=True, eq=False)
class Truth:
    """The events that a count must include, and those that it may."""

    time_s: Floats  # (N,) when the centre passed the line
    start_s: Floats  # (N,) the passage: from last clear on one side ...
    end_s: Floats  # (N,) ... to next clear on either
    direction: Ints  # (N,) FORWARD or BACKWARD
    pig_id: Ints  # (N,)
    kind: Ints  # (N,) REQUIRED, SINGLE or PAIRED

    def __post_init__(self) -> None:
        freeze_columns(self, len(self), time_s=np.float64, start_s=np.float64, end_s=np.float64)
        freeze_columns(self, len(self), direction=np.int64, pig_id=np.int64, kind=np.int64)

    @classmethod
    def of_tally(cls, forward: int, backward: int, start_s: float, end_s: float) -> "Truth":
        """Totals that a person counted: crossings that may be anywhere in the clip."""
        direction = np.repeat([FORWARD, BACKWARD], [forward, backward])
        start, end, pig_id, kind = (
            np.full(len(direction), value) for value in (start_s, end_s, NO_ID, REQUIRED)
        )
        return cls(start, start, end, direction, pig_id, kind)

    def __len__(self) -> int:
        return len(self.time_s)

    def total(self, kind: int, direction: int) -> int:
        return int(np.count_nonzero((self.kind == kind) & (self.direction == direction)))

    @property
    def forward(self) -> int:
        """The required forward crossings."""
        return self.total(REQUIRED, FORWARD)

    @property
    def backward(self) -> int:
        """The required backward crossings."""
        return self.total(REQUIRED, BACKWARD)

    @property
    def optional(self) -> int:
        """The events that a counter may report or leave out."""
        return int(np.count_nonzero(self.kind != REQUIRED))


def has_room(gate: Gate, body_length_px: float) -> bool:
    return min(gate.room_px()) >= body_length_px / 2


def require_room(gate: Gate, body_length_px: float, place: str, advice: str) -> None:
    """Refuse a gate at which pigs cannot be seen clear on both sides."""
    if not has_room(gate, body_length_px):
        raise InputError(
            f"{place}: {gate} leaves {min(gate.room_px()):.0f} px on one side, and a pig of "
            f"{body_length_px:.0f} px needs half its length to be seen clear of it. {advice}"
        )


def true_crossings(
    gate: Gate, perfect: Tracks, bodies: Bodies | None = None, visibility: Visibility | None = None
) -> Truth:
    """The truth of simulated bodies and their boxes, or of labelled boxes alone.

    Without bodies, a pig is centred in its box and as long as the box's longer side.
    A pig that is hidden is not clear on either side.
    """
    if bodies is None:
        low, high = perfect.xyxy_px[:, :2], perfect.xyxy_px[:, 2:]
        centre_px, length_px = (low + high) / 2, (high - low).max(axis=1)
    else:
        # Along the spine: a pig that curls up is no shorter, and no sooner clear of the line.
        centre_px = bodies.centre_px
        length_px = np.sqrt(
            bodies.length_px * bodies.length_px + 4 * bodies.bend_px * bodies.bend_px
        )
    pig_ids, pig_of_row = numbered(perfect.track_id)
    sightings = _Sightings(
        perfect.frames.time_s,
        perfect.frames.first_row,
        read_only(pig_of_row, np.int64),
        perfect.xyxy_px,
        read_only(centre_px, np.float64),
        read_only(length_px, np.float64),
        read_only(np.zeros(len(perfect)) if visibility is None else visibility.hidden, np.float64),
    )
    x, y = map(float, gate.start_px)
    line = _Line(x, y, *gate.tangent, gate.length_px)
    # A row adds at most one event, and a pig's first and last stretches one more each.
    events = np.empty(len(perfect) + 2 * len(pig_ids), _EVENT)
    found = events[: _follow_pigs(line, sightings, np.zeros(len(pig_ids), _PIG), events)]
    found = found[found["kind"] != _BEYOND_ENDS]
    found = found[np.lexsort((found["time_s"], found["pig"], found["start_s"]))]
    # The two halves of a pair stay adjacent: a stretch has one unpaired event at most, its last.
    columns = {name: found[name] for name in ("time_s", "start_s", "end_s", "direction", "kind")}
    return Truth(pig_id=pig_ids[found["pig"]], **columns)


class _Line(NamedTuple):
    x: float
    y: float
    tangent_x: float
    tangent_y: float
    length_px: float


class _Sightings(NamedTuple):
    time_s: Floats
    first_row: Ints
    pig: Ints
    xyxy_px: Floats
    centre_px: Floats
    length_px: Floats
    hidden: Floats


_BEYOND_ENDS = 3
_NONE = -1
_EVENT = np.dtype(reals("time_s start_s end_s") + integers("direction pig kind earlier"))
_PIG = np.dtype(
    # The latest sighting.
    integers("seen on_line")
    + reals("time_s across_px along_px")
    # The open stretch: the side on which it began clear (0 if it did not), and its events so far.
    + integers("clear_side began_on_line latest_event past_side left_gate")
    + reals("start_s")
    # Its passes beyond the line's ends, forward less backward.
    + integers("net_beyond")
    # Passes of the centre over the line since it was last properly past.
    + integers("passes_between passes_beyond")
    + reals("pass_s")
)


@kernel
def _follow_pigs(line: _Line, seen: _Sightings, pigs: np.ndarray, events: np.ndarray) -> int:
    count = 0
    for frame in range(len(seen.time_s)):
        for row in range(seen.first_row[frame], seen.first_row[frame + 1]):
            count = _see(line, seen, row, seen.time_s[frame], pigs, events, count)
    for number in range(len(pigs)):
        pig = pigs[number]
        if pig["seen"]:
            if pig["across_px"] * pig["past_side"] < 0:
                count = _get_past(pig, number, -pig["past_side"], events, count)
            count = _close_stretch(pig, number, 0, events, count)
    return count


@inline_kernel
def _see(
    line: _Line,
    seen: _Sightings,
    row: int,
    time_s: float,
    pigs: np.ndarray,
    events: np.ndarray,
    count: int,
) -> int:
    box = seen.xyxy_px[row]
    across, along = _on_line(line, seen.centre_px[row, 0], seen.centre_px[row, 1])
    box_across, box_along = _on_line(line, (box[0] + box[2]) / 2, (box[1] + box[3]) / 2)
    extent = abs(line.tangent_y) * (box[2] - box[0]) + abs(line.tangent_x) * (box[3] - box[1])
    breadth = abs(line.tangent_x) * (box[2] - box[0]) + abs(line.tangent_y) * (box[3] - box[1])
    side = FORWARD if across > 0 else BACKWARD
    box_is_off_line = side * box_across >= extent / 2
    is_on_line = not box_is_off_line and -breadth / 2 <= box_along <= line.length_px + breadth / 2
    # A body reaches no further from its centre than half its length.
    is_clear = box_is_off_line and side * across >= seen.length_px[row] / 2
    is_clear &= seen.hidden[row] <= 1 - LEAST_SEEN_SHARE
    is_past = max(side * across, side * box_across) >= WOBBLE_SHARE * extent

    number = seen.pig[row]
    pig = pigs[number]
    if not pig["seen"]:
        pig["seen"], pig["past_side"], pig["began_on_line"] = 1, side, is_on_line
        pig["start_s"], pig["latest_event"] = time_s, _NONE
    elif (across > 0) != (pig["across_px"] > 0):
        _note_pass(line, pig, across, along, box_along - along, time_s)
    pig["time_s"], pig["across_px"], pig["along_px"] = time_s, across, along
    pig["on_line"] = is_on_line
    if is_past:
        if side != pig["past_side"]:
            count = _get_past(pig, number, side, events, count)
        pig["passes_between"] = pig["passes_beyond"] = 0
    if is_clear:
        if pig["latest_event"] != _NONE or pig["clear_side"] == 0:
            count = _close_stretch(pig, number, side, events, count)
        pig["clear_side"], pig["start_s"], pig["net_beyond"] = side, time_s, 0
    return count


@inline_kernel
def _on_line(line: _Line, x: float, y: float) -> tuple[float, float]:
    """A point's distance across the line, forward, and along it from its start."""
    x, y = x - line.x, y - line.y
    return line.tangent_x * y - line.tangent_y * x, line.tangent_x * x + line.tangent_y * y


@kernel
def _note_pass(
    line: _Line, pig: np.void, across: float, along: float, to_box: float, time_s: float
) -> None:
    """Where the body's centre and the box's are on either side of an end, it is both kinds."""
    share = pig["across_px"] / (pig["across_px"] - across)
    pig["pass_s"] = pig["time_s"] + share * (time_s - pig["time_s"])
    along = pig["along_px"] + share * (along - pig["along_px"])
    is_body_between = 0 <= along <= line.length_px
    is_box_between = 0 <= along + to_box <= line.length_px
    if is_body_between or is_box_between:
        pig["passes_between"] += 1
    if not (is_body_between and is_box_between):
        pig["passes_beyond"] += 1
        pig["net_beyond"] += FORWARD if across > 0 else BACKWARD


@kernel
def _get_past(pig: np.void, number: int, side: int, events: np.ndarray, count: int) -> int:
    pig["past_side"] = side
    if pig["passes_beyond"]:
        pig["left_gate"] = 1
    kind = SINGLE if pig["passes_between"] else _BEYOND_ENDS
    return _add_event(pig, number, side, pig["pass_s"], kind, events, count)


@kernel
def _add_event(
    pig: np.void, number: int, side: int, time_s: float, kind: int, events: np.ndarray, count: int
) -> int:
    event = events[count]
    event["time_s"], event["direction"], event["pig"], event["kind"] = time_s, side, number, kind
    event["earlier"], pig["latest_event"] = pig["latest_event"], count
    return count + 1


@kernel
def _close_stretch(
    pig: np.void, number: int, clear_side: int, events: np.ndarray, count: int
) -> int:
    """Decide the kinds of a stretch's events. `clear_side` is 0 if it ends with the pig unclear."""
    passes, position = 0, pig["latest_event"]
    while position != _NONE:
        passes, position = passes + 1, events[position]["earlier"]
    is_whole = pig["clear_side"] != 0 and clear_side != 0
    last_kind = PAIRED if passes % 2 == 0 else REQUIRED if is_whole else SINGLE
    if passes % 2 == 0:
        # A pig on the line when it is first or last seen may be counted though it never got past.
        began = pig["clear_side"] == 0 and clear_side != 0 and pig["began_on_line"]
        ended = pig["clear_side"] != 0 and clear_side == 0 and pig["on_line"]
        if began or ended:
            side = clear_side if began else -pig["clear_side"]
            count = _add_event(pig, number, side, pig["time_s"], SINGLE, events, count)
            last_kind = SINGLE
    # The passes of a pig that also passed beyond an end stay single. If those beyond cancel out,
    # it got across between the ends, and owes its last pass there.
    is_owed = last_kind == REQUIRED and pig["net_beyond"] == 0
    kind, position = last_kind, pig["latest_event"]
    while position != _NONE:
        event = events[position]
        event["start_s"], event["end_s"] = pig["start_s"], pig["time_s"]
        if not pig["left_gate"]:
            event["kind"] = kind
        elif is_owed and event["kind"] == SINGLE and event["direction"] == clear_side:
            event["kind"], is_owed = REQUIRED, False
        kind, position = PAIRED, event["earlier"]
    pig["latest_event"], pig["left_gate"] = _NONE, 0
    return count
