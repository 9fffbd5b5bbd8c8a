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
    Forecast,
    deviation,
    forecast,
    length_of,
    move_body,
    start_body,
    surprise,
    units_of,
    unlikeness,
)
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.herd import (
    HERD,
    PictureSize,
    WholePig,
    learn_flow,
    learn_score,
    learn_size,
    pace_of,
    relative_score,
    stride_of,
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
from pigsim.counting.trackers.touching import Crowd, find_touching, place


class CorridorSettings(Settings, frozen=True):
    # Weaker detections are left out. Raise it for tidier tracks, at the risk of losing pigs.
    min_score: Share = 0.0
    # How long a lost track may be found again. `ledger` bridges longer gaps itself.
    lost_s: Annotated[float, Meta(ge=0, le=10)] = 0.35
    # Expect a new track to move as the herd does, which matters at low frame rates.
    follow_herd: bool = True


class Gains(NamedTuple):
    """What a match is worth: roughly the log of its odds against a lost track and a new one."""

    match: float = 10.0
    maturity: float = 2.0  # more for a track as old as `mature_s`, so that it keeps its pig
    mature_s: float = 0.5
    # What is taken off.
    deviation: float = 1.5  # for each standard deviation from the forecast
    vagueness: float = 0.85  # for the log of the forecast's variance
    unlikeness: float = 10.0
    upstream: float = 2.2  # for each body by which the step runs against a one-way flow
    weakness: float = 3.3  # for a score of nothing
    lost: float = 3.0  # for each second unseen
    outside: float = 8.0  # for each body by which the forecast has left the picture
    newcomer: float = 8.0  # for a box that the flow has just carried a whole body into the picture
    # A good box that nothing else explains goes to a pig within reach that has just lost its own.
    last_resort: float = 0.5
    bolt: float = 5.5  # lengths a second
    furthest_bolt: float = 1.3  # lengths; any further, and every pig would be in reach
    longest_bolt_s: float = 0.24  # between frames further apart, the wrong pig is as likely
    alike: float = 0.1  # a pig seen once may go that far at any speed, to a box no more unlike it


GAINS = Gains()

_SURE = 0.8  # of the usual score
_TRACK = np.dtype([("track_id", "i8"), ("trust", "f8"), *BODY_FIELDS])
_PROGRESS = np.dtype([("live", "i8"), ("last_id", "i8"), ("frames", "i8"), ("time_s", "f8")])
_SEEN = np.dtype([(name, "f8") for name in (*WholePig._fields, "trust", "cost")])
_SEARCH = np.dtype(
    [
        *((name, "f8") for name in Forecast._fields),
        ("most", "f8"),  # the gain of a perfect match
        ("reach_x", "f8"),  # no centre that is further off gains anything
        ("reach_y", "f8"),
        ("bolt", "f8"),  # how many lengths off a pig may be, if it bolts or spins round
        ("bolt_if_alike", "f8"),
    ]
)


class _CorridorState(NamedTuple):
    min_score: float
    lost_s: float
    half_frame_s: float
    follow_herd: bool
    picture: PictureSize
    progress: Records  # (1,)
    herd: Records  # (1,)
    tracks: Records  # the first `live` are in use, oldest first
    searches: Records  # where each of them looks for its next box
    matcher: Matcher
    rows: Ints  # of this frame's detections
    seen: Records  # the same detections as whole pigs
    centres: Crowd


class _Now(NamedTuple):
    """What holds for a whole frame."""

    time_s: float
    last_s: float  # the time of the frame before
    pace: float
    stride: int
    boxes: int


@kernel
def _advance(state: _CorridorState, detections: Rows, tracked: Rows, first_frame: int) -> int:
    progress, capacity = state.progress[0], len(state.tracks)
    for frame in range(first_frame, len(detections.time_s)):
        if not open_frame(detections, tracked, frame, progress["live"], capacity):
            return frame
        boxes = select_rows(detections, frame, state.min_score, np.inf, state.rows)
        time_s, last_s, pace = detections.time_s[frame], progress["time_s"], pace_of(state.herd[0])
        now = _Now(time_s, last_s, pace, stride_of(time_s - last_s, pace), boxes)
        _look(state, detections, now)
        # In a loop of their own, the searches' slow roots and divisions overlap.
        for slot in range(progress["live"]):
            _plan_search(state.picture, state.tracks[slot], state.searches[slot], now)
        _match_tracks(state, now)
        _follow(state, detections, tracked, frame, now)
        _retire(state, now)
        progress["frames"] += 1
        progress["time_s"] = now.time_s
    return len(detections.time_s)


@inline_kernel
def _look(state: _CorridorState, detections: Rows, now: _Now) -> None:
    herd = state.herd[0]
    if now.boxes:
        row = state.rows[state.progress[0]["frames"] % now.boxes]
        learn_size(state.picture, herd, box_at(detections.xyxy_px, row), detections.score[row])
        learn_score(herd, detections.score[row])
    for number in range(now.boxes):
        row, seen = state.rows[number], state.seen[number]
        whole = whole_pig(state.picture, herd, box_at(detections.xyxy_px, row))
        seen["x"], seen["y"], seen["width"], seen["height"] = whole
        seen["trust"] = relative_score(herd, detections.score[row])
        seen["cost"] = GAINS.weakness * (1 - seen["trust"])
        if now.stride == 1:  # or else the flow carries a pig too little to tell
            seen["cost"] += GAINS.newcomer * _carried_in(state.picture, herd, seen, now)
        place(state.centres, number, (whole.x, whole.y, whole.x, whole.y))


@inline_kernel
def _carried_in(picture: PictureSize, herd: Record, seen: Record, now: _Now) -> float:
    """How much of a body, up to 1, the flow has brought in from outside since the last frame."""
    back = (now.time_s - now.last_s) * length_of(seen)
    x, y = seen["x"] - back * herd["velocity_x"], seen["y"] - back * herd["velocity_y"]
    carried_px = _outside_px(picture, x, y) - _outside_px(picture, seen["x"], seen["y"])
    return min(max(carried_px / length_of(seen), 0.0), 1.0)


@inline_kernel
def _outside_px(picture: PictureSize, x: float, y: float) -> float:
    return max(-x, x - picture.width_px, -y, y - picture.height_px, 0.0)


@inline_kernel
def _match_tracks(state: _CorridorState, now: _Now) -> None:
    herd, live = state.herd[0], state.progress[0]["live"]
    # Where pigs go a length or so between frames, a herd also matches itself going backwards.
    per_speed = GAINS.upstream / math.sqrt(herd["speed_squared"] + 0.1)
    flow = herd["velocity_x"] * per_speed, herd["velocity_y"] * per_speed
    clear(state.matcher, live, now.boxes)
    for slot in range(live):
        track, search = state.tracks[slot], state.searches[slot]
        x, y, reach_x, reach_y = search["x"], search["y"], search["reach_x"], search["reach_y"]
        reach = x - reach_x, y - reach_y, x + reach_x, y + reach_y
        for found in range(find_touching(state.centres, now.boxes, reach)):
            number = state.centres.found[found]
            offer(state.matcher, number, _gain(track, search, state.seen[number], flow))
        match(state.matcher, slot)


@inline_kernel
def _plan_search(picture: PictureSize, track: Record, search: Record, now: _Now) -> None:
    expected = forecast(track, now.time_s, now.pace)
    outside = _outside_px(picture, expected.x, expected.y) / length_of(track)
    spread = math.sqrt(expected.variance)
    age = (track["seen_s"] - track["born_s"]) * now.pace * (1 / GAINS.mature_s)
    most = (
        GAINS.match
        + GAINS.maturity * min(age, 1.0)
        - GAINS.vagueness * _rough_log_square(spread * (1 / GAIT.jitter))
        - GAINS.lost * now.pace * (now.last_s - track["seen_s"])
        - GAINS.outside * outside
    )
    may_bolt = (track["seen_s"] == now.last_s) & (track["trust"] > _SURE) & (outside == 0)
    may_bolt &= now.time_s - now.last_s <= GAINS.longest_bolt_s
    bolt = may_bolt * min(GAINS.bolt * now.pace * (now.time_s - now.last_s), GAINS.furthest_bolt)
    bolt_if_alike = GAINS.furthest_bolt if may_bolt & (track["sightings"] == 1) else bolt
    units = most * (1 / GAINS.deviation) * spread
    unit_x, unit_y = units_of(track["width"], track["height"])
    bolt_px = bolt_if_alike * length_of(track)
    search["reach_x"] = max(units * unit_x, bolt_px)
    search["reach_y"] = max(units * unit_y, bolt_px)
    search["x"], search["y"], search["variance"] = expected.x, expected.y, expected.variance
    search["precision_x"], search["precision_y"] = expected.precision_x, expected.precision_y
    search["most"], search["bolt"], search["bolt_if_alike"] = most, bolt, bolt_if_alike


@inline_kernel
def _rough_log_square(ratio: float) -> float:
    """Near log(ratio squared) from 1 to 10, and never over 6. The real one is slow."""
    return 6 * (ratio * ratio - 1) / (ratio * ratio + 4 * ratio + 1)


@inline_kernel
def _gain(track: Record, search: Record, seen: Record, flow: tuple[float, float]) -> float:
    expected = Forecast(
        search["x"], search["y"], search["variance"], search["precision_x"], search["precision_y"]
    )
    per_length = 1 / length_of(track)
    unlike = unlikeness(track, seen["width"], seen["height"])
    upstream_px = (track["x"] - seen["x"]) * flow[0] + (track["y"] - seen["y"]) * flow[1]
    cost = (
        GAINS.deviation * deviation(expected, seen["x"], seen["y"])
        + GAINS.unlikeness * unlike
        + max(upstream_px, 0.0) * per_length
        + seen["cost"]
    )
    off_x, off_y = (seen["x"] - expected.x) * per_length, (seen["y"] - expected.y) * per_length
    bolt = search["bolt_if_alike"] if unlike < GAINS.alike else search["bolt"]
    off_squared, gain = off_x * off_x + off_y * off_y, search["most"] - cost
    if gain < GAINS.last_resort and off_squared < bolt * bolt and seen["trust"] > _SURE:
        gain = max(gain, GAINS.last_resort * (1 - off_squared / (bolt * bolt)))
    return float(gain)


@inline_kernel
def _follow(state: _CorridorState, detections: Rows, tracked: Rows, frame: int, now: _Now) -> None:
    progress, herd = state.progress[0], state.herd[0]
    learns_flow = state.follow_herd and progress["frames"] % now.stride == 0
    for number in range(now.boxes):
        row, seen = state.rows[number], state.seen[number]
        whole = WholePig(seen["x"], seen["y"], seen["width"], seen["height"])
        slot = state.matcher.detections[number]["track"]
        if slot == UNMATCHED:
            track = state.tracks[progress["live"]]
            progress["live"] += 1
            progress["last_id"] += 1
            track["track_id"] = progress["last_id"]
            start_body(herd, track, whole, now.time_s, now.pace)
        else:
            track = state.tracks[slot]
            # Frames that were stamped as they arrived, in a burst, would make any step a leap.
            if track["sightings"] == 1 and now.time_s - track["seen_s"] > state.half_frame_s:
                _believe_first_step(track, whole, now)
            move_body(track, whole, now.time_s, now.pace)
            if learns_flow and _shows_flow(track, seen, now):
                learn_flow(herd, track)
        track["trust"], box = seen["trust"], box_at(detections.xyxy_px, row)
        add_track(tracked, frame, track["track_id"], box, detections.score[row])


@inline_kernel
def _believe_first_step(track: Record, seen: WholePig, now: _Now) -> None:
    """Let a newcomer that is far faster than the herd have its own speed at once."""
    if unlikeness(track, seen.width, seen.height) < GAINS.alike:
        needed = surprise(track, seen, now.time_s)
        track["velocity_variance"] = max(track["velocity_variance"], needed)


@inline_kernel
def _shows_flow(track: Record, seen: Record, now: _Now) -> bool:
    """Whether a track is likely a pig, and has been seen long enough to have a velocity."""
    age_s = now.pace * (track["seen_s"] - track["born_s"])
    return bool((track["sightings"] >= 3) & (age_s > 0.2) & (seen["trust"] > _SURE))


@inline_kernel
def _retire(state: _CorridorState, now: _Now) -> None:
    # Half a frame of slack, so that rounded timestamps cannot change a track's life.
    kept, lost_s = 0, state.lost_s + state.half_frame_s
    for slot in range(state.progress[0]["live"]):
        if now.time_s - state.tracks[slot]["seen_s"] <= lost_s:
            if kept != slot:
                state.tracks[kept] = state.tracks[slot]
            kept += 1
    state.progress[0]["live"] = kept


class CorridorTracker(KernelTracker):
    """Matches by distance in body lengths, and reports the detections' own boxes."""

    settings_type = CorridorSettings
    step = _advance

    def allocate(self, capacity: int) -> _CorridorState:
        settings = self.settings
        return _CorridorState(
            float(settings.min_score or -np.inf),
            float(settings.lost_s),
            0.5 / self.gate.fps,
            bool(settings.follow_herd),
            PictureSize(*map(float, self.gate.frame_size_px)),
            np.zeros(1, _PROGRESS),
            np.zeros(1, HERD),
            np.zeros(capacity, _TRACK),
            np.zeros(capacity, _SEARCH),
            Matcher.allocate(capacity),
            np.zeros(capacity, np.int64),
            np.zeros(capacity, _SEEN),
            Crowd.allocate(capacity),
        )
