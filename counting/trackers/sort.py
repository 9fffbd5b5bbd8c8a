"""SORT (Bewley et al., 2016), with the defaults and life cycle of its authors' program.

Each track's predicted box is matched to a detection by overlap alone. A track is shown only
while it is on a run of matches, and is forgotten soon after it is missed.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from pigsim.counting.boxes import area, centre, iou, size
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.kernel_stages import (
    Box,
    KernelTracker,
    Records,
    Rows,
    add_track,
    box_at,
    open_frame,
)
from pigsim.counting.settings import Settings, Share
from pigsim.counting.tables import Ints
from pigsim.counting.trackers.assignment import UNMATCHED, Matcher, clear, match, offer
from pigsim.counting.trackers.kalman import (
    AXES,
    AXIS,
    copy_filter,
    correct_axis,
    predict_axis,
    start_axis,
)
from pigsim.counting.trackers.selection import select_rows
from pigsim.counting.trackers.touching import Crowd, find_touching, place, placed_box


class SortSettings(Settings, frozen=True):
    # Weaker detections are ignored. Lower it to follow pigs through crowds, and more phantoms.
    min_score: Share = 0.5
    # The least overlap of a match. Lower it for fast pigs, at the risk of swapped ids.
    min_overlap: Share = 0.3
    # Matches in a row before a track is shown, after its start and after each miss. 0 is off.
    confirm_frames: Annotated[int, Meta(ge=0, le=1_000)] = 3
    # How long a missed track is kept. It always survives one missed frame, as in the paper.
    lost_s: Annotated[float, Meta(ge=0, le=600)] = 0.0


# SORT filters area where later trackers filter height, and holds the aspect's rate at zero.
_X, _Y, _AREA, _ASPECT = range(AXES)
# Standard deviations by axis. Only their ratios matter, so they suit any resolution.
_FIRST_NOISE = math.sqrt(10)
_FIRST_RATE_NOISE = (100.0, 100.0, 100.0, 0.0)
_RATE_NOISE = (0.1, 0.1, 0.01, 0.0)
_MEASUREMENT_NOISE = (1.0, 1.0, math.sqrt(10), math.sqrt(10))

_TRACK = np.dtype([("track_id", "i8"), ("run", "i8"), ("seen_s", "f8"), ("score", "f8")])
_PROGRESS = np.dtype([("live", "i8"), ("last_id", "i8"), ("frames", "i8"), ("time_s", "f8")])


class _SortRule(NamedTuple):
    min_score: float
    min_overlap: float
    confirm_frames: int
    lost_s: float
    fps: float


class _SortState(NamedTuple):
    rule: _SortRule
    progress: Records  # (1,)
    tracks: Records  # the first `live` are in use, oldest first
    motion: Records  # (capacity, AXES)
    matcher: Matcher
    crowd: Crowd
    rows: Ints  # of the frame's usable detections


@kernel
def _advance(state: _SortState, detections: Rows, tracked: Rows, first_frame: int) -> int:
    progress, capacity = state.progress[0], len(state.tracks)
    for frame in range(first_frame, len(detections.time_s)):
        if not open_frame(detections, tracked, frame, progress["live"], capacity):
            return frame
        time_s = detections.time_s[frame]
        usable = select_rows(detections, frame, state.rule.min_score, np.inf, state.rows)
        _predict(state, (time_s - progress["time_s"]) * state.rule.fps)
        _match(state, detections, usable)
        for position in range(usable):
            _take(state, detections, position, time_s)
        progress["frames"] += 1
        progress["time_s"] = time_s
        _report_and_retire(state, tracked, frame, time_s)
    return len(detections.time_s)


@inline_kernel
def _predict(state: _SortState, steps: float) -> None:
    for slot in range(state.progress[0]["live"]):
        scale = state.motion[slot, _AREA]
        if scale["value"] + steps * scale["rate"] <= 0:
            scale["rate"] = 0.0
        for axis in range(AXES):
            predict_axis(state.motion[slot, axis], steps, 1.0, _RATE_NOISE[axis])


@inline_kernel
def _match(state: _SortState, detections: Rows, usable: int) -> None:
    """Maximise the total overlap. Unlike later trackers, SORT rejects poor matches afterwards."""
    crowd, live = state.crowd, state.progress[0]["live"]
    clear(state.matcher, live, usable)
    for position in range(usable):
        place(crowd, position, box_at(detections.xyxy_px, state.rows[position]))
    for slot in range(live):
        expected = _estimated_box(state.motion, slot)
        for position in crowd.found[: find_touching(crowd, usable, expected)]:
            offer(state.matcher, position, iou(expected, placed_box(crowd, position)))
        match(state.matcher, slot)


@inline_kernel
def _take(state: _SortState, detections: Rows, position: int, time_s: float) -> None:
    """Correct the track that a detection matches, or start one with it."""
    progress, row = state.progress[0], state.rows[position]
    values = _measurement(box_at(detections.xyxy_px, row))
    slot = state.matcher.detections[position]["track"]
    if slot != UNMATCHED and state.matcher.detections[position]["gain"] >= state.rule.min_overlap:
        state.tracks[slot]["run"] += 1
        for axis in range(AXES):
            correct_axis(state.motion[slot, axis], values[axis], _MEASUREMENT_NOISE[axis])
    else:
        slot = progress["live"]
        progress["live"] += 1
        progress["last_id"] += 1
        state.tracks[slot]["track_id"], state.tracks[slot]["run"] = progress["last_id"], 0
        for axis in range(AXES):
            start_axis(
                state.motion[slot, axis], values[axis], _FIRST_NOISE, _FIRST_RATE_NOISE[axis]
            )
    state.tracks[slot]["seen_s"], state.tracks[slot]["score"] = time_s, detections.score[row]


@inline_kernel
def _report_and_retire(state: _SortState, tracked: Rows, frame: int, time_s: float) -> None:
    progress, rule = state.progress[0], state.rule
    kept = 0
    for slot in range(progress["live"]):
        track = state.tracks[slot]
        if track["seen_s"] < time_s:
            track["run"] = 0
            if time_s - track["seen_s"] > rule.lost_s:
                continue
        elif track["run"] >= rule.confirm_frames or progress["frames"] <= rule.confirm_frames:
            box = _estimated_box(state.motion, slot)
            add_track(tracked, frame, track["track_id"], box, track["score"])
        if kept != slot:
            state.tracks[kept] = track
            copy_filter(state.motion, slot, kept)
        kept += 1
    progress["live"] = kept


@inline_kernel
def _measurement(box: Box) -> tuple[float, float, float, float]:
    (x, y), (width, height) = centre(box), size(box)
    return x, y, area(box), width / height


@inline_kernel
def _estimated_box(motion: Records, slot: int) -> Box:
    x, y = motion[slot, _X]["value"], motion[slot, _Y]["value"]
    half_width = math.sqrt(motion[slot, _AREA]["value"] * motion[slot, _ASPECT]["value"]) / 2
    half_height = half_width / motion[slot, _ASPECT]["value"]
    return x - half_width, y - half_height, x + half_width, y + half_height


class Sort(KernelTracker):
    """Matches by overlap with a predicted box, and reports the filtered boxes."""

    settings_type = SortSettings
    step = _advance

    def allocate(self, capacity: int) -> _SortState:
        settings, frame_s = self.settings, 1 / self.gate.fps
        rule = _SortRule(
            float(settings.min_score),
            float(settings.min_overlap),
            int(settings.confirm_frames),
            # Half a frame of slack, so that rounded timestamps cannot change a track's life.
            max(settings.lost_s, frame_s) + frame_s / 2,
            float(self.gate.fps),
        )
        return _SortState(
            rule,
            np.zeros(1, _PROGRESS),
            np.zeros(capacity, _TRACK),
            np.zeros((capacity, AXES), AXIS),
            Matcher.allocate(capacity),
            Crowd.allocate(capacity),
            np.zeros(capacity, np.int64),
        )
