"""`corridor`: a tracker for pigs under a fixed camera, made to go in front of `ledger`.

It matches by distance from a forecast and not by overlap, so a pig may move more than its length
between frames, and it expects a newcomer to go with the herd. It reports each detection as it
came, from its first frame: `ledger` can tell with hindsight which tracks were pigs.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from pigsim.counting.bodies import (
    BODY_FIELDS,
    GAIT,
    Gait,
    deviation,
    forecast,
    length_of,
    move_body,
    start_body,
    unlikeness,
)
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.herd import (
    HERD,
    Picture,
    Sighting,
    learn_flow,
    learn_score,
    learn_size,
    relative_score,
    whole_pig,
)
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
from pigsim.counting.tables import Ints
from pigsim.counting.trackers.assignment import UNMATCHED, Matcher, clear, match, offer
from pigsim.counting.trackers.selection import select_rows


class CorridorSettings(Settings, frozen=True):
    # Weaker detections are left out. Raise it for tidier tracks, at the risk of losing pigs.
    min_score: Share = 0.0
    # How long a lost track may be found again. `ledger` bridges longer gaps itself.
    lost_s: Annotated[float, Meta(ge=0, le=10)] = 0.35
    # Expect a new track to move as the herd does, which matters at low frame rates.
    follow_herd: bool = True


class Gains(NamedTuple):
    """What a match is worth: roughly the log of its odds against a lost track and a new one."""

    match: float = 9.0
    maturity: float = 1.2  # more for a track as old as `mature_s`, so that it keeps its pig
    mature_s: float = 0.5
    # What is taken off.
    deviation: float = 1.5  # for each standard deviation from the forecast
    vagueness: float = 0.7  # for the log of the forecast's variance
    unlikeness: float = 10.0
    upstream: float = 3.2  # for each body by which the step runs against a one-way flow
    weakness: float = 2.5  # for a score of nothing
    lost: float = 2.0  # for each second unseen
    outside: float = 8.0  # for each body by which the forecast has left the picture
    # A good box that nothing else explains goes to a pig within reach that has just lost its own.
    last_resort: float = 0.5
    bolt: float = 5.5  # lengths a second
    furthest_bolt: float = 1.3  # lengths; where frames are further apart, any pig would be in reach


GAINS = Gains()

_SURE = 0.8  # of the usual score
_TRACK = np.dtype([("track_id", "i8"), ("trust", "f8"), *BODY_FIELDS])
_PROGRESS = np.dtype([("live", "i8"), ("last_id", "i8"), ("frames", "i8"), ("time_s", "f8")])
_SEEN = np.dtype([(name, "f8") for name in (*Sighting._fields, "trust")])


class _State(NamedTuple):
    gait: Gait
    gains: Gains
    min_score: float
    lost_s: float
    follow_herd: bool
    picture: Picture
    progress: Records  # (1,)
    herd: Records  # (1,)
    tracks: Records  # the first `live` are in use, oldest first
    matcher: Matcher
    rows: Ints  # of this frame's detections
    seen: Records  # the same detections as whole pigs
    nearby: Ints


@kernel
def _advance(state: _State, detections: Rows, tracked: Rows, first_frame: int) -> int:
    progress, capacity = state.progress[0], len(state.tracks)
    for frame in range(first_frame, len(detections.time_s)):
        if not open_frame(detections, tracked, frame, progress["live"], capacity):
            return frame
        time_s = detections.time_s[frame]
        count = _look(state, detections, frame)
        clear(state.matcher, progress["live"], count)
        for slot in range(progress["live"]):
            _offer_nearby(state, state.tracks[slot], count, time_s)
            match(state.matcher, slot)
        _follow(state, detections, tracked, frame, count)
        _retire(state, time_s)
        progress["frames"] += 1
        progress["time_s"] = time_s
    return len(detections.time_s)


@inline_kernel
def _look(state: _State, detections: Rows, frame: int) -> int:
    herd = state.herd[0]
    count = select_rows(detections, frame, state.min_score, np.inf, state.rows)
    if count:
        row = state.rows[state.progress[0]["frames"] % count]
        learn_size(state.picture, herd, box_at(detections.xyxy_px, row), detections.score[row])
        learn_score(herd, detections.score[row])
    for number in range(count):
        row, seen = state.rows[number], state.seen[number]
        whole = whole_pig(state.picture, herd, box_at(detections.xyxy_px, row))
        seen["x"], seen["y"], seen["width"], seen["height"] = whole
        seen["trust"] = relative_score(herd, detections.score[row])
    return count


@inline_kernel
def _offer_nearby(state: _State, track: Record, count: int, time_s: float) -> None:
    gait, gains, picture = state.gait, state.gains, state.picture
    expected = forecast(gait, track, time_s)
    outside = max(
        max(-expected.x, expected.x - picture.width_px) / track["width"],
        max(-expected.y, expected.y - picture.height_px) / track["height"],
        0.0,
    )
    most = (
        gains.match
        + gains.maturity * min((track["seen_s"] - track["born_s"]) / gains.mature_s, 1.0)
        - gains.vagueness * math.log(expected.variance / gait.jitter**2)
        - gains.lost * (state.progress[0]["time_s"] - track["seen_s"])
        - gains.outside * outside
    )
    bolt_px = _bolt_px(state, track, time_s) if outside == 0 else 0.0
    reach_x = max(most / gains.deviation * expected.spread_x, bolt_px)
    reach_y = max(most / gains.deviation * expected.spread_y, bolt_px)
    # Where pigs go a length or so between frames, a herd also matches itself going backwards.
    herd = state.herd[0]
    per_px = gains.upstream / (length_of(track) * math.sqrt(herd["speed_squared"] + 0.1))
    flow_x, flow_y = herd["velocity_x"] * per_px, herd["velocity_y"] * per_px
    nearby = 0
    for number in range(count):
        seen = state.seen[number]
        state.nearby[nearby] = number
        nearby += (abs(seen["x"] - expected.x) < reach_x) & (abs(seen["y"] - expected.y) < reach_y)
    for number in state.nearby[:nearby]:
        seen = state.seen[number]
        step_x, step_y = seen["x"] - track["x"], seen["y"] - track["y"]
        cost = (
            gains.deviation * deviation(expected, seen["x"], seen["y"])
            + gains.unlikeness * unlikeness(track, seen["width"], seen["height"])
            + max(-step_x * flow_x - step_y * flow_y, 0.0)
            + gains.weakness * (1 - seen["trust"])
        )
        gain = most - cost
        if gain < gains.last_resort and bolt_px > 0 and seen["trust"] > _SURE:
            off_px = math.sqrt((seen["x"] - expected.x) ** 2 + (seen["y"] - expected.y) ** 2)
            gain = max(gain, gains.last_resort * (1 - off_px / bolt_px))
        offer(state.matcher, number, gain)


@inline_kernel
def _bolt_px(state: _State, track: Record, time_s: float) -> float:
    """How far off its forecast a pig that was just seen well may be, if it bolts or spins round."""
    if track["seen_s"] < state.progress[0]["time_s"] or track["trust"] <= _SURE:
        return 0.0
    lengths = state.gains.bolt * (time_s - track["seen_s"])
    return float(lengths * length_of(track)) if lengths <= state.gains.furthest_bolt else 0.0


@inline_kernel
def _follow(state: _State, detections: Rows, tracked: Rows, frame: int, count: int) -> None:
    progress, herd, time_s = state.progress[0], state.herd[0], detections.time_s[frame]
    for number in range(count):
        row, seen = state.rows[number], state.seen[number]
        whole = Sighting(seen["x"], seen["y"], seen["width"], seen["height"])
        slot = state.matcher.detections[number]["track"]
        if slot == UNMATCHED:
            track = state.tracks[progress["live"]]
            progress["live"] += 1
            progress["last_id"] += 1
            track["track_id"] = progress["last_id"]
            start_body(state.gait, herd, track, whole, time_s)
        else:
            track = state.tracks[slot]
            move_body(state.gait, track, whole, time_s)
            if state.follow_herd and _shows_flow(track, seen):
                learn_flow(herd, track)
        track["trust"], box = seen["trust"], box_at(detections.xyxy_px, row)
        add_track(tracked, frame, track["track_id"], box, detections.score[row])


@inline_kernel
def _shows_flow(track: Record, seen: Record) -> bool:
    """Whether a track is likely a pig, and has been seen long enough to have a velocity."""
    is_steady = track["sightings"] >= 3 and track["seen_s"] - track["born_s"] > 0.2
    return bool(is_steady and seen["trust"] > _SURE)


@inline_kernel
def _retire(state: _State, time_s: float) -> None:
    kept = 0
    for slot in range(state.progress[0]["live"]):
        if time_s - state.tracks[slot]["seen_s"] <= state.lost_s:
            if kept != slot:
                state.tracks[kept] = state.tracks[slot]
            kept += 1
    state.progress[0]["live"] = kept


class CorridorTracker(KernelTracker):
    """Matches by distance in body lengths, and reports the detections' own boxes."""

    settings_type = CorridorSettings
    step = _advance

    def allocate(self, capacity: int) -> _State:
        settings = self.settings
        return _State(
            GAIT,
            GAINS,
            float(settings.min_score or -np.inf),
            # Half a frame of slack, so that rounded timestamps cannot change a track's life.
            settings.lost_s + 0.5 / self.gate.fps,
            bool(settings.follow_herd),
            Picture(*map(float, self.gate.frame_size_px)),
            np.zeros(1, _PROGRESS),
            np.zeros(1, HERD),
            np.zeros(capacity, _TRACK),
            Matcher.allocate(capacity),
            np.zeros(capacity, np.int64),
            np.zeros(capacity, _SEEN),
            np.zeros(capacity, np.int64),
        )
