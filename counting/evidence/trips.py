"""Each pig's way through the picture, summed up when it ends.

A trip is a track, joined to any that carries on from it. It is measured against the line in the
pig's own lengths, and shares no decision with a counter. Only those that go some way are reported,
and sure boxes that were seen just once, as trips that take no time.
"""

import math
from typing import NamedTuple

import numpy as np

from pigsim.counting.boxes import centre, size
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.geometry import GateLine, place_of
from pigsim.counting.counters.roster import Roster, begin_frame, sight
from pigsim.counting.evidence.company import (
    COMPANY_FIELDS,
    SWAY,
    inherit_places,
    note_place,
    note_sway,
    twinship,
    unlike_scores,
)
from pigsim.counting.evidence.scores import SURE_SCORE
from pigsim.counting.kernel_stages import (
    Box,
    Events,
    KernelStage,
    Record,
    Records,
    Rows,
    box_at,
    room_for_events,
)
from pigsim.counting.settings import Settings
from pigsim.counting.tables import NO_ID, Tracks

WALK_LENGTHS = 0.6  # a box that goes less far may be a drain, or a standing pig

_LOOK_EVERY_S = 0.09
_LOST_AFTER_S = 1.0
_LOST_AFTER_FRAMES = 3.5
_POINT_PX, _GUESSED_SHARE = 2.0, 0.08  # a centroid tracker's pigs get this share of the picture
_EDGE_LENGTHS = 0.15
_HEIR_LENGTHS, _HEIR_LENGTHS_PER_S = 0.7, 1.2  # how far off a track may carry on from another
_LEAST_LOOKS = 2
_FAR_S = 1e30  # before the first frame, and after the last
_FLICKER_S = 0.3  # any detector loses a pig for so long


class Trip(NamedTuple):
    """Places are in pixels: forward of the line (across), and from its start (along)."""

    start_s: float
    end_s: float
    length_px: float
    extent_px: float  # of its box, across the line
    first_across: float
    last_across: float
    least_across: float
    most_across: float
    first_along: float
    last_along: float
    least_along: float
    most_along: float
    last_inside: float  # lengths from its last box to the nearer end of the picture
    hidden_px: float  # how far it went across with no box
    score_sum: float
    scores: float
    twinship: float  # the most that it has with any trip that ends later
    met_line: bool  # between its ends
    is_point: bool  # its boxes have no size, so `length_px` is a guess
    # For how long the picture had no box at all before it stood in full view; and after.
    blank_before_s: float
    blank_after_s: float
    opens_input: bool  # it was in view when the frames began, or began again
    closes_input: bool

    @property
    def nears_line(self) -> bool:
        return abs(self.last_across) < abs(self.first_across)


_OWN = [("is_open", "?"), ("has_forebear", "?"), ("looks", "i8")]
_TIMES = ("time_s", "look_s", "step_s", "opened_s", "filled_s", "stalest_s")
_PROGRESS = np.dtype([(name, "f8") for name in _TIMES])


class _TripState(NamedTuple):
    line: GateLine
    width_px: float
    height_px: float
    lost_s: float
    progress: Records  # (1,)
    sway: Records  # (1,)
    roster: Roster
    events: Events  # of trips that have ended


@kernel
def _advance(state: _TripState, rows: Rows, first_frame: int) -> int:
    progress, trips = state.progress[0], state.roster.tracks
    for frame in range(first_frame, len(rows.time_s)):
        time_s = rows.time_s[frame]
        is_break = time_s - progress["time_s"] > state.lost_s
        if is_break or time_s - progress["look_s"] >= _LOOK_EVERY_S:
            if room_for_events(state.events) < len(trips) or state.sway[0]["is_news"]:
                return frame
            if time_s - progress["stalest_s"] > state.lost_s:
                _close_lost(state, time_s, is_break)
            if not begin_frame(state.roster, state.events, rows, frame):
                return frame
            if is_break:
                progress["opened_s"] = progress["filled_s"] = time_s
            progress["step_s"], progress["look_s"] = time_s - progress["look_s"], time_s
            for row in range(rows.first_row[frame], rows.first_row[frame + 1]):
                if rows.track_id[row] != NO_ID:
                    trip = trips[sight(state.roster, rows.track_id[row])]
                    if not trip["is_repeat"]:
                        _follow(state, trip, box_at(rows.xyxy_px, row), rows.score[row])
            if rows.first_row[frame + 1] > rows.first_row[frame]:
                progress["filled_s"] = time_s
            note_sway(state.sway[0], time_s)
        progress["time_s"] = time_s
    return len(rows.time_s)


@inline_kernel
def _follow(state: _TripState, trip: Record, box: Box, score: float) -> None:
    progress, line = state.progress[0], state.line
    (x, y), (width, height) = centre(box), size(box)
    across, share = place_of(line, x, y)
    along, length = share * line.length_px, max(width, height)
    is_point = length <= _POINT_PX
    if is_point:
        length = _GUESSED_SHARE * max(state.width_px, state.height_px)
    if not trip["is_open"]:
        _open(trip, progress["look_s"], across, along)
    # A box is cut short more often than it is too long.
    is_longer = length > trip["length_px"]
    rate = max(0.3 if is_longer else 0.03, 1 / (trip["looks"] + 1))
    extent = (width * abs(line.dy) + height * abs(line.dx)) / line.length_px
    trip["length_px"] += rate * (length - trip["length_px"])
    trip["extent_px"] += rate * (extent - trip["extent_px"])
    margin_x = min(box[0], state.width_px - box[2])
    margin_y = min(box[1], state.height_px - box[3])
    # Pigs walk along the picture's sides, and come and go at its ends.
    margin_to_end = margin_x if abs(line.dy) > abs(line.dx) else margin_y
    trip["last_inside"] = margin_to_end / max(length, trip["length_px"])
    trip["is_point"] = is_point and (trip["is_point"] or not trip["looks"])
    if not trip["looks"]:
        blank_s = progress["look_s"] - progress["step_s"] - progress["filled_s"]
        trip["blank_before_s"] = max(blank_s, 0.0) * (trip["last_inside"] > _EDGE_LENGTHS)
        trip["opens_input"] = progress["look_s"] - progress["opened_s"] < state.lost_s / 2
    _join(state, trip, trip, across, along, progress["look_s"])
    is_at_edge = min(margin_x, margin_y) < _EDGE_LENGTHS * length
    note_place(trip, state.sway[0], state.roster.progress[0]["frames"], across, is_at_edge)
    trip["last_across"], trip["last_along"], trip["end_s"] = across, along, progress["look_s"]
    _widen(trip, across, across, along, along)
    trip["looks"] += 1
    if score > 0:  # DeepStream gives -0.1 where its detector did not look
        trip["score_sum"] += score
        trip["scores"] += 1


@inline_kernel
def _open(trip: Record, time_s: float, across: float, along: float) -> None:
    trip["is_open"], trip["start_s"], trip["end_s"] = True, time_s, time_s
    trip["first_across"] = trip["last_across"] = trip["least_across"] = across
    trip["first_along"] = trip["last_along"] = trip["least_along"] = along
    trip["most_across"], trip["most_along"] = across, along
    trip["looks"] = trip["hidden_px"] = trip["length_px"] = trip["extent_px"] = 0
    trip["score_sum"] = trip["scores"] = trip["twinship"] = 0
    trip["met_line"] = trip["has_forebear"] = False


@inline_kernel
def _join(
    state: _TripState, trip: Record, earlier: Record, across: float, along: float, time_s: float
) -> None:
    """Note in `trip` what lies between where `earlier` was last seen and this place."""
    before, line_px = earlier["last_across"], state.line.length_px
    if (before < 0) != (across < 0):
        met = earlier["last_along"] + (along - earlier["last_along"]) * before / (before - across)
        trip["met_line"] |= 0 <= met <= line_px
    apart_s = time_s - earlier["end_s"]
    if apart_s > _FLICKER_S:
        unseen_share = max(1 - state.progress[0]["step_s"] / apart_s, 0.0)
        trip["hidden_px"] += unseen_share * abs(across - before)


@inline_kernel
def _widen(trip: Record, least: float, most: float, least_along: float, most_along: float) -> None:
    trip["least_across"] = min(trip["least_across"], least)
    trip["most_across"] = max(trip["most_across"], most)
    trip["least_along"] = min(trip["least_along"], least_along)
    trip["most_along"] = max(trip["most_along"], most_along)


@kernel
def _close_lost(state: _TripState, time_s: float, is_break: bool) -> None:
    """Where frames are missing, or at the end, every trip closes and none has vanished."""
    trips, ended, progress = state.roster.tracks, state.events, state.progress[0]
    progress["stalest_s"] = time_s  # no open trip was last seen before it
    for slot in range(len(trips)):
        if _is_lost(state, trips[slot], time_s):
            is_glimpse = trips[slot]["looks"] < _LEAST_LOOKS
            trips[slot]["is_open"] = is_glimpse or not _handed_on(state, trips[slot])
    for slot in range(len(trips)):
        trip = trips[slot]
        if _is_lost(state, trip, time_s):
            trip["is_open"], trip["closes_input"] = False, is_break
            is_last = trip["last_inside"] > _EDGE_LENGTHS and trip["end_s"] == progress["filled_s"]
            trip["blank_after_s"] = is_last * (progress["time_s"] - trip["end_s"])
            across_px = trip["most_across"] - trip["least_across"]
            along_px = trip["most_along"] - trip["least_along"]
            has_walked = max(across_px, along_px) >= WALK_LENGTHS * trip["length_px"]
            for other in range(len(trips) * has_walked):
                if trips[other]["is_open"]:
                    trip["twinship"] = max(trip["twinship"], twinship(trip, trips[other]))
            if has_walked or (trip["looks"] < _LEAST_LOOKS and trip["score_sum"] >= SURE_SCORE):
                ended.records[ended.count[0]] = trip
                ended.count[0] += 1
        elif trip["is_open"]:
            progress["stalest_s"] = min(progress["stalest_s"], trip["end_s"])


@inline_kernel
def _is_lost(state: _TripState, trip: Record, time_s: float) -> bool:
    return bool(trip["is_open"] and time_s - trip["end_s"] > state.lost_s)


@kernel
def _handed_on(state: _TripState, trip: Record) -> bool:
    """Give a lost trip's past to the nearest that began about where and when it ended."""
    trips, best, least = state.roster.tracks, -1, 1.35
    for slot in range(len(trips)):
        other = trips[slot]
        if not other["is_open"] or other["has_forebear"] or other["end_s"] <= trip["end_s"]:
            continue
        apart_s = abs(other["start_s"] - trip["end_s"])
        if apart_s <= state.lost_s and other["start_s"] > trip["start_s"]:
            across = other["first_across"] - trip["last_across"]
            along = other["first_along"] - trip["last_along"]
            reach = _HEIR_LENGTHS + _HEIR_LENGTHS_PER_S * apart_s
            length = max(trip["length_px"], other["length_px"])
            cost = math.sqrt(across * across + 4 * along * along) / (reach * length)
            # A flicker beside the pig may be nearer than the pig itself.
            cost += 1 / (1 + other["looks"]) + unlike_scores(trip, other)
            if cost < least:
                best, least = slot, cost
    if best >= 0:
        _inherit(state, trips[best], trip)
    return best >= 0


@inline_kernel
def _inherit(state: _TripState, heir: Record, trip: Record) -> None:
    _join(state, heir, trip, heir["first_across"], heir["first_along"], heir["start_s"])
    _widen(heir, trip["least_across"], trip["most_across"], trip["least_along"], trip["most_along"])
    heir["score_sum"] += trip["score_sum"]
    heir["scores"] += trip["scores"]
    heir["first_across"], heir["first_along"] = trip["first_across"], trip["first_along"]
    heir["start_s"], heir["has_forebear"] = trip["start_s"], True
    heir["blank_before_s"], heir["opens_input"] = trip["blank_before_s"], trip["opens_input"]
    heir["length_px"] = max(heir["length_px"], trip["length_px"])
    heir["extent_px"] = max(heir["extent_px"], trip["extent_px"])
    heir["looks"] += trip["looks"]
    heir["met_line"] |= trip["met_line"]
    heir["hidden_px"] += trip["hidden_px"]
    inherit_places(heir, trip)


class TripFollower(KernelStage):
    """Gives the trips that have ended, and the times at which all pigs turned about as one."""

    settings_type = Settings
    step = _advance

    def allocate(self, capacity: int) -> _TripState:
        gate = self.gate
        lost_s = max(_LOST_AFTER_S, _LOST_AFTER_FRAMES / gate.fps)
        fields = [*Trip.__annotations__.items(), *_OWN, *COMPANY_FIELDS]
        roster = Roster.allocate(capacity, fields, lost_s, counts_frames=False)
        return _TripState(
            GateLine.of(gate),
            float(gate.frame_size_px[0]),
            float(gate.frame_size_px[1]),
            lost_s,
            np.full(1, -_FAR_S, _PROGRESS),
            np.zeros(1, SWAY),
            roster,
            Events(np.zeros(1, np.int64), np.empty(4 * capacity, roster.tracks.dtype)),
        )

    def advance(self, tracks: Tracks) -> tuple[list[Trip], list[float]]:
        return self._advance_rows(Rows.of(tracks))

    def finish(self) -> tuple[list[Trip], list[float]]:
        return self._advance_rows(Rows.blank(np.array([_FAR_S]), 0))

    def _advance_rows(self, rows: Rows) -> tuple[list[Trip], list[float]]:
        trips: list[Trip] = []
        turns_s: list[float] = []
        step, done = self.compiled_step(), 0
        while done < len(rows.time_s):
            done = step(self.state, rows, done)
            (count, ended), sway = self.state.events, self.state.sway[0]
            if not (count[0] or sway["is_news"]):
                if done < len(rows.time_s):
                    self._grow()
                continue
            trips += map(Trip._make, ended[list(Trip._fields)][: count[0]].tolist())
            turns_s += [float(sway["turned_s"])] * bool(sway["is_news"])
            count[0], sway["is_news"] = 0, False
        return trips, turns_s
