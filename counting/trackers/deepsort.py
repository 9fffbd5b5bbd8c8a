"""Deep SORT (Wojke et al., 2017), and the second paper's Deep SORT-P.

Confirmed tracks are matched by appearance, within a gate on motion, the most recently seen first.
New tracks, and those seen in the last frame, then get a second chance by overlap. Deep SORT-P
measures that overlap as CIoU. Its other change, DenseNet-121, lies in the vectors that it is given.
"""

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from pigsim.counting.boxes import complete_iou, iou, touches
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.kernel_stages import (
    KernelTracker,
    Record,
    Records,
    Rows,
    add_track,
    box_at,
    open_frame,
)
from pigsim.counting.settings import Settings, Share
from pigsim.counting.tables import Floats, Ints
from pigsim.counting.trackers.assignment import UNMATCHED, Matcher, clear, match, offer
from pigsim.counting.trackers.gallery import Gallery, empty_album, least_distance, remember
from pigsim.counting.trackers.kalman import (
    ASPECT,
    AXES,
    AXIS,
    HEIGHT,
    X,
    Y,
    copy_filter,
    correct,
    estimated_box,
    measurement,
    measurement_weights,
    predict,
    start,
)
from pigsim.counting.trackers.selection import select_rows


class DeepSortSettings(Settings, frozen=True):
    # Weaker detections are ignored. Lower it to follow pigs through crowds, and more phantoms.
    min_score: Share = 0.3
    # Off, confirmed tracks are matched by motion alone, and detections need no vectors.
    appearance: bool = True
    # How unlike its track a detection may look. Raise it for a network that is less sure.
    max_cosine_distance: Annotated[float, Meta(gt=0, le=2)] = 0.2
    # How many of a track's latest vectors are kept.
    gallery_size: Annotated[int, Meta(ge=1, le=1_000)] = 100
    # The paper's lambda: the share of a match's cost that is Mahalanobis distance.
    motion_weight: Share = 0.0
    # Off, the motion gate tests position alone, and lets a pig that turns change shape.
    gate_shape: bool = True
    # Off, lost tracks compete with present ones on equal terms.
    cascade: bool = True
    # Measure overlap as CIoU, which also prefers a near centre and a similar shape.
    ciou: bool = False
    # The least overlap of a second-chance match. CIoU is below 0 for boxes that do not touch.
    min_overlap: Annotated[float, Meta(ge=-1, le=1)] = 0.3
    # Sightings in a row before a new track is shown.
    confirm_frames: Annotated[int, Meta(ge=1, le=1_000)] = 3
    # Missed frames for which a track's predicted box is still shown.
    coast_frames: Annotated[int, Meta(ge=0, le=1_000)] = 1
    # How long a lost track may be found again.
    lost_s: Annotated[float, Meta(ge=0, le=600)] = 1.0


class DeepSortPSettings(DeepSortSettings, frozen=True):
    ciou: bool = True


# The 95% points of chi-square with four and two degrees of freedom.
_GATE_WITH_SHAPE, _GATE_WITHOUT_SHAPE = 9.4877, 5.9915
_NO_LEVEL = 2**62

_TRACK = np.dtype(
    [(name, "i8") for name in ("track_id", "album", "sightings", "misses")]
    + [("seen_s", "f8"), ("score", "f8")]
)
_PROGRESS = np.dtype([("live", "i8"), ("last_id", "i8"), ("unclaimed", "i8"), ("time_s", "f8")])


class _DeepSortRule(NamedTuple):
    min_score: float
    appearance: bool
    max_cosine_distance: float
    motion_weight: float
    shape_weight: float
    motion_gate: float
    cascade: bool
    ciou: bool
    min_overlap: float
    confirm_frames: int
    coast_frames: int
    lost_s: float
    fps: float


class _DeepSortState(NamedTuple):
    rule: _DeepSortRule
    progress: Records  # (1,)
    tracks: Records  # the first `live` are in use, oldest first; the rest hold the free albums
    motion: Records  # (capacity, AXES)
    gallery: Gallery
    matcher: Matcher
    unclaimed: Ints  # rows of the detections that the next round of matching may use
    measured: Floats  # (capacity, AXES) their boxes as the filter's values


@kernel
def _advance(state: _DeepSortState, detections: Rows, tracked: Rows, first_frame: int) -> int:
    progress, rule, capacity = state.progress[0], state.rule, len(state.tracks)
    for frame in range(first_frame, len(detections.time_s)):
        if not open_frame(detections, tracked, frame, progress["live"], capacity):
            return frame
        time_s = detections.time_s[frame]
        for slot in range(progress["live"]):
            predict(state.motion, slot, (time_s - progress["time_s"]) * rule.fps)
            state.tracks[slot]["misses"] += 1
        progress["time_s"] = time_s
        usable = select_rows(detections, frame, rule.min_score, np.inf, state.unclaimed)
        progress["unclaimed"] = usable
        level = 1
        while level != _NO_LEVEL and progress["unclaimed"]:
            level = _match_by_appearance(state, detections, level)
            _claim_matches(state, detections)
        _match_by_overlap(state, detections)
        _claim_matches(state, detections)
        for position in range(progress["unclaimed"]):
            _start_track(state, detections, state.unclaimed[position])
        _report_and_retire(state, tracked, frame)
    return len(detections.time_s)


@inline_kernel
def _match_by_appearance(state: _DeepSortState, detections: Rows, level: int) -> int:
    """Match the confirmed tracks last seen `level` frames ago, and return the next level."""
    progress, rule = state.progress[0], state.rule
    for position in range(progress["unclaimed"]):
        values = measurement(box_at(detections.xyxy_px, state.unclaimed[position]))
        for axis in range(AXES):
            state.measured[position, axis] = values[axis]
    clear(state.matcher, progress["live"], progress["unclaimed"])
    next_level = _NO_LEVEL
    for slot in range(progress["live"]):
        track = state.tracks[slot]
        if track["misses"] < level or not _is_confirmed(state, track) or _is_stale(state, track):
            continue
        if track["misses"] > level and rule.cascade:
            next_level = min(next_level, track["misses"])
        else:
            _offer_admissible(state, detections, slot)
            match(state.matcher, slot)
    return next_level


@inline_kernel
def _offer_admissible(state: _DeepSortState, detections: Rows, slot: int) -> None:
    """Offer the detections within both gates, each gaining what it costs less than they allow."""
    rule, motion, album = state.rule, state.motion, state.tracks[slot]["album"]
    x_weight, y_weight, aspect_weight, height_weight = measurement_weights(motion, slot)
    x, y = motion[slot, X]["value"], motion[slot, Y]["value"]
    for position in range(state.progress[0]["unclaimed"]):
        x_off, y_off = state.measured[position, X] - x, state.measured[position, Y] - y
        mahalanobis = x_weight * x_off * x_off + y_weight * y_off * y_off
        if mahalanobis > rule.motion_gate:
            continue
        aspect_off = state.measured[position, ASPECT] - motion[slot, ASPECT]["value"]
        height_off = state.measured[position, HEIGHT] - motion[slot, HEIGHT]["value"]
        of_shape = aspect_weight * aspect_off * aspect_off + height_weight * height_off * height_off
        motion_room = rule.motion_gate - mahalanobis - rule.shape_weight * of_shape
        if motion_room < 0:
            continue
        looks_room = rule.max_cosine_distance
        if rule.appearance:
            row = state.unclaimed[position]
            looks_room -= least_distance(state.gallery, album, detections.appearance, row)
        if looks_room >= 0:
            gain = rule.motion_weight * motion_room + (1 - rule.motion_weight) * looks_room
            offer(state.matcher, position, gain)


@inline_kernel
def _match_by_overlap(state: _DeepSortState, detections: Rows) -> None:
    """Match the tracks that were seen in the last frame and not yet in this one."""
    progress, rule = state.progress[0], state.rule
    clear(state.matcher, progress["live"], progress["unclaimed"])
    for slot in range(progress["live"]):
        if state.tracks[slot]["misses"] != 1:
            continue
        expected = estimated_box(state.motion, slot)
        for position in range(progress["unclaimed"]):
            box = box_at(detections.xyxy_px, state.unclaimed[position])
            if touches(expected, box) or (rule.ciou and rule.min_overlap < 0):
                overlap = complete_iou(expected, box) if rule.ciou else iou(expected, box)
                offer(state.matcher, position, overlap - rule.min_overlap)
        match(state.matcher, slot)


@kernel
def _claim_matches(state: _DeepSortState, detections: Rows) -> None:
    left = 0
    for position in range(state.progress[0]["unclaimed"]):
        row, slot = state.unclaimed[position], state.matcher.detections[position]["track"]
        if slot == UNMATCHED:
            state.unclaimed[left] = row
            left += 1
        else:
            correct(state.motion, slot, box_at(detections.xyxy_px, row))
            _sight(state, state.tracks[slot], detections, row)
    state.progress[0]["unclaimed"] = left


@inline_kernel
def _start_track(state: _DeepSortState, detections: Rows, row: int) -> None:
    progress = state.progress[0]
    start(state.motion, progress["live"], box_at(detections.xyxy_px, row))
    track = state.tracks[progress["live"]]
    progress["live"] += 1
    progress["last_id"] += 1
    track["track_id"], track["sightings"] = progress["last_id"], 0
    empty_album(state.gallery, track["album"])
    _sight(state, track, detections, row)


@inline_kernel
def _sight(state: _DeepSortState, track: Record, detections: Rows, row: int) -> None:
    track["sightings"] += 1
    track["misses"] = 0
    track["seen_s"], track["score"] = state.progress[0]["time_s"], detections.score[row]
    if state.rule.appearance:
        remember(state.gallery, track["album"], detections.appearance, row)


@inline_kernel
def _report_and_retire(state: _DeepSortState, tracked: Rows, frame: int) -> None:
    kept = 0
    for slot in range(state.progress[0]["live"]):
        track = state.tracks[slot]
        is_confirmed = _is_confirmed(state, track)
        if track["misses"] and (not is_confirmed or _is_stale(state, track)):
            continue
        if is_confirmed and track["misses"] <= state.rule.coast_frames:
            box = estimated_box(state.motion, slot)
            add_track(tracked, frame, track["track_id"], box, track["score"])
        if kept != slot:
            free_album = state.tracks[kept]["album"]
            state.tracks[kept] = track
            track["album"] = free_album
            copy_filter(state.motion, slot, kept)
        kept += 1
    state.progress[0]["live"] = kept


@inline_kernel
def _is_confirmed(state: _DeepSortState, track: Record) -> bool:
    return bool(track["sightings"] >= state.rule.confirm_frames)


@inline_kernel
def _is_stale(state: _DeepSortState, track: Record) -> bool:
    return bool(state.progress[0]["time_s"] - track["seen_s"] > state.rule.lost_s)


class DeepSort(KernelTracker):
    """Matches by appearance and motion, and reports the filtered boxes.

    Vectors may have any length, which the first detection fixes.
    """

    settings_type = DeepSortSettings
    step = _advance
    needs_appearance = True

    def __init__(self, gate: Gate, settings: DeepSortSettings | None = None) -> None:
        self._dimensions = 0
        super().__init__(gate, settings)
        self.needs_appearance = self.settings.appearance

    def advance_rows(self, detections: Rows, tracked: Rows) -> Rows:
        if self.needs_appearance and detections.first_row[-1]:
            self._fit_gallery(detections.appearance.shape[1])
        return super().advance_rows(detections, tracked)

    def allocate(self, capacity: int) -> _DeepSortState:
        settings = self.settings
        rule = _DeepSortRule(
            float(settings.min_score),
            bool(settings.appearance),
            float(settings.max_cosine_distance),
            float(settings.motion_weight) if settings.appearance else 1.0,
            float(settings.gate_shape),
            _GATE_WITH_SHAPE if settings.gate_shape else _GATE_WITHOUT_SHAPE,
            bool(settings.cascade),
            bool(settings.ciou),
            float(settings.min_overlap),
            int(settings.confirm_frames),
            int(settings.coast_frames),
            # Half a frame of slack, so that rounded timestamps cannot change a track's life.
            settings.lost_s + 0.5 / self.gate.fps,
            float(self.gate.fps),
        )
        tracks = np.zeros(capacity, _TRACK)
        tracks["album"] = np.arange(capacity)
        return _DeepSortState(
            rule,
            np.zeros(1, _PROGRESS),
            tracks,
            np.zeros((capacity, AXES), AXIS),
            Gallery.allocate(capacity, self._dimensions, settings.gallery_size),
            Matcher.allocate(capacity),
            np.zeros(capacity, np.int64),
            np.zeros((capacity, AXES)),
        )

    def _fit_gallery(self, dimensions: int) -> None:
        if dimensions == 0:
            raise InputError(
                "Deep SORT needs an appearance vector for each detection, and these have none. "
                "Count video with a re-identification model, or match by motion alone with the "
                "tracker's setting appearance=false, as in deepsort:appearance=false."
            )
        if self._dimensions == 0:
            gallery = Gallery.allocate(self.capacity, dimensions, self.settings.gallery_size)
            self.state, self._dimensions = self.state._replace(gallery=gallery), dimensions
        elif dimensions != self._dimensions:
            raise InputError(
                f"appearance vectors changed in length from {self._dimensions} to {dimensions}. "
                "Use one re-identification model throughout."
            )


class DeepSortP(DeepSort):
    """Deep SORT with CIoU matching."""

    settings_type = DeepSortPSettings
