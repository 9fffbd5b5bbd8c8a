"""ByteTrack (Zhang et al., 2022), with the defaults and life cycle that Ultralytics gives it.

Confident detections are matched first. Weak ones then keep alive the tracks that are left over,
but never start a track or revive a lost one.
"""

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from pigsim.counting.boxes import iou
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.kernel_stages import (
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
    HEIGHT,
    copy_filter,
    correct,
    estimated_box,
    predict,
    start,
)
from pigsim.counting.trackers.selection import select_rows
from pigsim.counting.trackers.touching import Crowd, find_overlapping, place, placed_box


class ByteTrackSettings(Settings, frozen=True):
    # Detections from this score up are matched first. Raise it for cleaner, shorter tracks.
    high_score: Share = 0.25
    # Detections down to this score keep a track alive. Lower it to follow pigs through crowds.
    low_score: Share = 0.1
    # A track starts from this score up. Raise it for fewer phantoms and later starts.
    new_track_score: Share = 0.25
    # The least overlap of a first match. Lower it for fast pigs, at the risk of swapped ids.
    min_overlap: Share = 0.2
    # How long a lost track may be found again.
    lost_s: Annotated[float, Meta(ge=0, le=600)] = 1.0
    # Multiply overlaps by the detection's score, so that weak boxes must fit better.
    fuse_score: bool = True


_MIN_OVERLAP_OF_WEAK = 0.5
_MIN_OVERLAP_TO_CONFIRM = 0.3
_DUPLICATE_OVERLAP = 0.85

# Flags, so that one round of matching can take several kinds of track.
_TENTATIVE, _TRACKED, _LOST, _MATCHED, _REMOVED = 1, 2, 4, 8, 16

_TRACK = np.dtype(
    [("track_id", "i8"), ("status", "i8"), ("born_s", "f8"), ("seen_s", "f8"), ("score", "f8")]
)
_PROGRESS = np.dtype([("live", "i8"), ("last_id", "i8"), ("frames", "i8"), ("time_s", "f8")])


class _ByteTrackRule(NamedTuple):
    high_score: float
    low_score: float
    new_track_score: float
    min_overlap: float
    lost_s: float
    fuse_score: bool
    fps: float


class _ByteTrackState(NamedTuple):
    rule: _ByteTrackRule
    progress: Records  # (1,)
    tracks: Records  # the first `live` are in use, oldest first
    motion: Records  # (capacity, AXES)
    matcher: Matcher
    unclaimed: Ints  # rows of the detections that the next round of matching may use
    crowd: Crowd


@kernel
def _advance(state: _ByteTrackState, detections: Rows, tracked: Rows, first_frame: int) -> int:
    progress, capacity = state.progress[0], len(state.tracks)
    for frame in range(first_frame, len(detections.time_s)):
        if not open_frame(detections, tracked, frame, progress["live"], capacity):
            return frame
        time_s = detections.time_s[frame]
        _predict(state, time_s)
        _associate(state, detections, frame)
        _remove_duplicates(state)
        _report_and_retire(state, tracked, frame, time_s)
        progress["frames"] += 1
        progress["time_s"] = time_s
    return len(detections.time_s)


@inline_kernel
def _predict(state: _ByteTrackState, time_s: float) -> None:
    steps = (time_s - state.progress[0]["time_s"]) * state.rule.fps
    for slot in range(state.progress[0]["live"]):
        status = state.tracks[slot]["status"]
        if status == _LOST:
            state.motion[slot, HEIGHT]["rate"] = 0.0
        if status != _TENTATIVE:
            predict(state.motion, slot, steps)


@inline_kernel
def _associate(state: _ByteTrackState, detections: Rows, frame: int) -> None:
    rule = state.rule
    confident = select_rows(detections, frame, rule.high_score, np.inf, state.unclaimed)
    confident = _match_round(
        state, detections, frame, confident, _TRACKED | _LOST, rule.min_overlap, rule.fuse_score
    )
    confident = _match_round(
        state, detections, frame, confident, _TENTATIVE, _MIN_OVERLAP_TO_CONFIRM, rule.fuse_score
    )
    for slot in range(state.progress[0]["live"]):
        if state.tracks[slot]["status"] == _TENTATIVE:
            state.tracks[slot]["status"] = _REMOVED
    for position in range(confident):
        row = state.unclaimed[position]
        if detections.score[row] >= rule.new_track_score:
            _start_track(state, detections, frame, row)

    # These share no track or detection with the rounds above, so they may come last.
    above_low = np.nextafter(rule.low_score, 2.0)
    weak = select_rows(detections, frame, above_low, rule.high_score, state.unclaimed)
    _match_round(state, detections, frame, weak, _TRACKED, _MIN_OVERLAP_OF_WEAK, False)
    for slot in range(state.progress[0]["live"]):
        track = state.tracks[slot]
        if track["status"] & (_TRACKED | _MATCHED):
            track["status"] = _LOST if track["status"] == _TRACKED else _TRACKED


@kernel
def _match_round(
    state: _ByteTrackState,
    detections: Rows,
    frame: int,
    unclaimed: int,
    statuses: int,
    min_overlap: float,
    fuse_score: bool,
) -> int:
    """Match tracks of some statuses to the unclaimed detections, and return how many are left."""
    if unclaimed == 0:
        return 0
    matcher, crowd, live = state.matcher, state.crowd, state.progress[0]["live"]
    clear(matcher, live, unclaimed)
    most_weight = 1.0  # some detectors' scores exceed 1
    for position in range(unclaimed):
        place(crowd, position, box_at(detections.xyxy_px, state.unclaimed[position]))
        most_weight = max(most_weight, detections.score[state.unclaimed[position]])
    least_iou = min_overlap / most_weight
    for slot in range(live):
        if state.tracks[slot]["status"] & statuses:
            expected = estimated_box(state.motion, slot)
            for position in crowd.found[: find_overlapping(crowd, unclaimed, expected, least_iou)]:
                overlap = iou(expected, placed_box(crowd, position))
                weight = detections.score[state.unclaimed[position]] if fuse_score else 1.0
                offer(matcher, position, overlap * weight - min_overlap)
            match(matcher, slot)

    left = 0
    for position in range(unclaimed):
        row, slot = state.unclaimed[position], matcher.detections[position]["track"]
        if slot == UNMATCHED:
            state.unclaimed[left] = row
            left += 1
        else:
            correct(state.motion, slot, box_at(detections.xyxy_px, row))
            track = state.tracks[slot]
            track["status"], track["score"] = _MATCHED, detections.score[row]
            track["seen_s"] = detections.time_s[frame]
    return left


@inline_kernel
def _start_track(state: _ByteTrackState, detections: Rows, frame: int, row: int) -> None:
    progress = state.progress[0]
    start(state.motion, progress["live"], box_at(detections.xyxy_px, row))
    track = state.tracks[progress["live"]]
    progress["live"] += 1
    progress["last_id"] += 1
    track["track_id"], track["score"] = progress["last_id"], detections.score[row]
    track["born_s"] = track["seen_s"] = detections.time_s[frame]
    track["status"] = _TENTATIVE if progress["frames"] else _MATCHED


@inline_kernel
def _remove_duplicates(state: _ByteTrackState) -> None:
    """Where a lost track lies on a present one, keep the one that has been followed longer."""
    crowd, live = state.crowd, state.progress[0]["live"]
    for slot in range(live):
        place(crowd, slot, estimated_box(state.motion, slot))
    for lost_slot in range(live):
        lost, box = state.tracks[lost_slot], placed_box(crowd, lost_slot)
        if lost["status"] != _LOST:
            continue
        for slot in crowd.found[: find_overlapping(crowd, live, box, _DUPLICATE_OVERLAP)]:
            track, other = state.tracks[slot], placed_box(crowd, slot)
            if track["status"] & (_TRACKED | _TENTATIVE) and iou(box, other) > _DUPLICATE_OVERLAP:
                is_older = track["seen_s"] - track["born_s"] > lost["seen_s"] - lost["born_s"]
                state.tracks[lost_slot if is_older else slot]["status"] = _REMOVED


@inline_kernel
def _report_and_retire(state: _ByteTrackState, tracked: Rows, frame: int, time_s: float) -> None:
    kept = 0
    for slot in range(state.progress[0]["live"]):
        track = state.tracks[slot]
        if track["status"] == _TRACKED:
            box = estimated_box(state.motion, slot)
            add_track(tracked, frame, track["track_id"], box, track["score"])
        elif track["status"] == _REMOVED or time_s - track["seen_s"] > state.rule.lost_s:
            continue
        if kept != slot:
            state.tracks[kept] = track
            copy_filter(state.motion, slot, kept)
        kept += 1
    state.progress[0]["live"] = kept


class ByteTrack(KernelTracker):
    """Matches by overlap with a predicted box, and reports the filtered boxes."""

    settings_type = ByteTrackSettings
    step = _advance

    def allocate(self, capacity: int) -> _ByteTrackState:
        settings = self.settings
        rule = _ByteTrackRule(
            float(settings.high_score),
            float(settings.low_score),
            float(settings.new_track_score),
            float(settings.min_overlap),
            # Half a frame of slack, so that rounded timestamps cannot change a track's life.
            settings.lost_s + 0.5 / self.gate.fps,
            bool(settings.fuse_score),
            float(self.gate.fps),
        )
        return _ByteTrackState(
            rule,
            np.zeros(1, _PROGRESS),
            np.zeros(capacity, _TRACK),
            np.zeros((capacity, AXES), AXIS),
            Matcher.allocate(capacity),
            np.zeros(capacity, np.int64),
            Crowd.allocate(capacity),
        )
