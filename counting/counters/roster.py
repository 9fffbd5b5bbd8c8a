"""A counter's memory of track ids: one record each, forgotten after a while unseen."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.kernel_stages import Events, Records, Rows, box_at, room_for_events
from pigsim.counting.tables import NO_ID, Ints

_EMPTY = -1
_PROGRESS = np.dtype([("free", "i8"), ("frames", "i8"), ("now", "f8")])


class Roster(NamedTuple):
    """A track keeps its slot in `tracks` for as long as it is remembered."""

    tracks: Records
    free_slots: Ints
    slot_by_hash: Ints  # open addressing; built anew whenever the forgotten are cleared out
    progress: Records  # (1,)
    patience: float  # a track is forgotten once it has been unseen for longer than this
    counts_frames: bool  # whether patience is in frames, or else seconds

    @staticmethod
    def allocate(
        capacity: int, fields: list[tuple[Any, ...]], patience: float, *, counts_frames: bool
    ) -> "Roster":
        """Records have `fields`, and `sightings`, which is 1 when a track is new."""
        own = [("track_id", "i8"), ("sightings", "i8"), ("seen_at", "f8"), ("seen_frame", "i8")]
        return Roster(
            np.zeros(capacity, [*own, ("is_repeat", "i8"), *fields]),
            np.zeros(capacity, np.int64),
            np.zeros(2 * capacity + 1, np.int64),
            np.zeros(1, _PROGRESS),
            float(patience),
            counts_frames,
        )


@inline_kernel
def begin_frame(roster: Roster, events: Events, rows: Rows, frame: int) -> bool:
    """Move on to a frame, if there is room for each of its rows to be new and to cross."""
    progress = roster.progress[0]
    arriving = rows.first_row[frame + 1] - rows.first_row[frame]
    if progress["free"] < arriving:
        _clear_out(roster)
        # Growing early keeps clearing out rare.
        if progress["free"] < arriving + len(roster.tracks) // 4:
            progress["free"] = 0
            return False
    if room_for_events(events) < arriving:
        return False
    progress["frames"] += 1
    progress["now"] = progress["frames"] if roster.counts_frames else rows.time_s[frame]
    return True


def observe_rows(state: Any, rows: Rows, first_frame: int, observe: Callable[..., None]) -> int:
    """The whole kernel of a counter that takes each sighting on its own.

    `state` has a `roster` and `events`, and `observe(state, slot, box, time_s)` is a kernel.
    """
    for frame in range(first_frame, len(rows.time_s)):
        if not begin_frame(state.roster, state.events, rows, frame):
            return frame
        for row in range(rows.first_row[frame], rows.first_row[frame + 1]):
            if rows.track_id[row] != NO_ID:
                slot = sight(state.roster, rows.track_id[row])
                observe(state, slot, box_at(rows.xyxy_px, row), rows.time_s[frame])
    return len(rows.time_s)


# Merged into its caller before compiling, since numba cannot cache a kernel that takes a kernel.
register_jitable(inline="always")(observe_rows)


@inline_kernel
def sight(roster: Roster, track_id: int) -> int:
    """Note that a track is in this frame, and return its slot.

    The record's `is_repeat` says whether the same id came earlier in this frame.
    """
    progress = roster.progress[0]
    position = _position_of(roster, track_id)
    slot = int(roster.slot_by_hash[position])
    if slot == _EMPTY:
        progress["free"] -= 1
        slot = roster.slot_by_hash[position] = roster.free_slots[progress["free"]]
    track = roster.tracks[slot]
    is_forgotten = progress["now"] - track["seen_at"] > roster.patience
    track["sightings"] = 1 if is_forgotten else track["sightings"] + 1
    track["is_repeat"] = track["seen_frame"] == progress["frames"]
    track["track_id"], track["seen_at"] = track_id, progress["now"]
    track["seen_frame"] = progress["frames"]
    return slot


@inline_kernel
def _position_of(roster: Roster, track_id: int) -> int:
    position = track_id % len(roster.slot_by_hash)
    while True:
        slot = roster.slot_by_hash[position]
        if slot == _EMPTY or roster.tracks[slot]["track_id"] == track_id:
            return position
        position = position + 1 if position + 1 < len(roster.slot_by_hash) else 0


@kernel
def _clear_out(roster: Roster) -> None:
    progress = roster.progress[0]
    progress["free"] = 0
    for position in range(len(roster.slot_by_hash)):
        roster.slot_by_hash[position] = _EMPTY
    for slot in range(len(roster.tracks)):
        track = roster.tracks[slot]
        if track["sightings"] and progress["now"] - track["seen_at"] <= roster.patience:
            roster.slot_by_hash[_position_of(roster, track["track_id"])] = slot
        else:
            track["sightings"] = 0
            roster.free_slots[progress["free"]] = slot
            progress["free"] += 1
