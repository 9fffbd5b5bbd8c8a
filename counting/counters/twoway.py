"""`twoway`: a confirmed side for each track, as supervision's LineZone keeps it.

A box is on a side when all its anchors are, and all lie between the line's ends. An anchor exactly
on the line is on both sides, so its box is on neither.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.geometry import GateLine, place_of
from pigsim.counting.counters.roster import Roster, observe_rows
from pigsim.counting.kernel_stages import (
    Box,
    Events,
    KernelCounter,
    Record,
    Rows,
    add_event,
)
from pigsim.counting.settings import Settings
from pigsim.counting.tables import BACKWARD, FORWARD, Floats

# Points of a box, as shares of its width and height.
_ANCHORS = {
    "corners": [(0, 0), (1, 0), (0, 1), (1, 1)],
    "center": [(0.5, 0.5)],
    "top_left": [(0, 0)],
    "top_center": [(0.5, 0)],
    "top_right": [(1, 0)],
    "center_left": [(0, 0.5)],
    "center_right": [(1, 0.5)],
    "bottom_left": [(0, 1)],
    "bottom_center": [(0.5, 1)],
    "bottom_right": [(1, 1)],
}
_ANCHORS["centre"] = _ANCHORS["center"]

Anchor = Literal[
    "corners",
    "center",
    "centre",
    "top_left",
    "top_center",
    "top_right",
    "center_left",
    "center_right",
    "bottom_left",
    "bottom_center",
    "bottom_right",
]


class TwoWaySettings(Settings, frozen=True):
    # What must cross. `corners` waits for the whole box, and so misses boxes that overhang an end.
    anchor: Anchor = "corners"
    # Sightings in a row on the new side that confirm it. Raise it to ride out jitter.
    threshold: Annotated[int, Meta(ge=1, le=10_000)] = 1
    # A track is forgotten after this many frames unseen. By default 30, or more than `threshold`.
    max_absent_frames: Annotated[int, Meta(ge=1, le=100_000)] | None = None


_NEITHER = 0
_TRACK = [
    (name, "i8")
    for name in ("confirmed_side", "latest_side", "run", "side_past_start", "side_past_end")
]


class _TwoWayState(NamedTuple):
    threshold: int
    anchors: Floats  # (A, 2)
    line: GateLine
    roster: Roster
    events: Events


@kernel
def _advance(state: _TwoWayState, rows: Rows, first_frame: int) -> int:
    return observe_rows(state, rows, first_frame, _observe)


@inline_kernel
def _observe(state: _TwoWayState, slot: int, box: Box, time_s: float) -> None:
    track = state.roster.tracks[slot]
    # LineZone takes every negative id for an unconfirmed track.
    if track["is_repeat"] or track["track_id"] < 0:
        return
    if track["sightings"] == 1:
        track["confirmed_side"] = track["side_past_start"] = track["side_past_end"] = _NEITHER
    side, least_along, most_along = _locate(state, box)
    if least_along >= 0 and most_along <= 1:
        track["side_past_start"] = track["side_past_end"] = _NEITHER
        if side != _NEITHER:
            _see_in_gate(state, track, side, time_s)
    elif side != _NEITHER and track["confirmed_side"] != _NEITHER:
        if most_along < 0:
            _see_past_an_end(track, side, track["side_past_start"])
            track["side_past_start"] = side
        elif least_along > 1:
            _see_past_an_end(track, side, track["side_past_end"])
            track["side_past_end"] = side


@inline_kernel
def _locate(state: _TwoWayState, box: Box) -> tuple[int, float, float]:
    """The side that a box's anchors agree on, and their range along the line."""
    least_across = least_along = np.inf
    most_across = most_along = -np.inf
    for anchor in range(len(state.anchors)):
        right, down = state.anchors[anchor, 0], state.anchors[anchor, 1]
        x, y = (1 - right) * box[0] + right * box[2], (1 - down) * box[1] + down * box[3]
        across, along = place_of(state.line, x, y)
        least_across, most_across = min(least_across, across), max(most_across, across)
        least_along, most_along = min(least_along, along), max(most_along, along)
    side = FORWARD if least_across > 0 else BACKWARD if most_across < 0 else _NEITHER
    return side, least_along, most_along


@inline_kernel
def _see_in_gate(state: _TwoWayState, track: Record, side: int, time_s: float) -> None:
    if track["confirmed_side"] == _NEITHER:
        track["confirmed_side"] = track["latest_side"] = side
    if side != track["latest_side"]:
        track["latest_side"], track["run"], track["changed_s"] = side, 0, time_s
    track["run"] += 1
    if side != track["confirmed_side"] and track["run"] >= state.threshold:
        track["confirmed_side"] = side
        add_event(state.events, track["changed_s"], time_s, side, track["track_id"])


@inline_kernel
def _see_past_an_end(track: Record, side: int, earlier_side: int) -> None:
    """A track that changes sides beyond an end has gone round it, and is not counted."""
    if earlier_side == -side and track["confirmed_side"] == track["latest_side"] == -side:
        track["confirmed_side"] = track["latest_side"] = side


class TwoWayCounter(KernelCounter):
    """Counts each confirmed change of side, in both directions."""

    settings_type = TwoWaySettings
    step = _advance

    def allocate(self, capacity: int) -> _TwoWayState:
        settings = self.settings
        patience = settings.max_absent_frames or max(30, settings.threshold + 1)
        return _TwoWayState(
            int(settings.threshold),
            np.array(_ANCHORS[settings.anchor], np.float64),
            GateLine.of(self.gate),
            Roster.allocate(capacity, [*_TRACK, ("changed_s", "f8")], patience, counts_frames=True),
            Events.allocate(capacity),
        )
