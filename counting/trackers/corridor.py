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
    forecast,
    learn_noise,
    length_of,
    move_body,
    start_body,
    surprise,
    unlikeness,
    with_herd,
)
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.constants import CONSTANTS
from pigsim.counting.gate import Gate
from pigsim.counting.herd import (
    PictureSize,
    WholePig,
    learn_flow,
    learn_score,
    learn_size,
    new_herd,
    pace_of,
    relative_score,
    sampled,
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
from pigsim.counting.trackers.grid import CentreGrid, close, empty, find_within, put
from pigsim.counting.trackers.selection import select_rows


class CorridorSettings(Settings, frozen=True):
    # Weaker detections are left out. Raise it for tidier tracks, at the risk of losing pigs.
    min_score: Share = 0.0
    # How long a lost track may be found again. `ledger` bridges longer gaps itself.
    lost_s: Annotated[float, Meta(ge=0, le=10)] = 0.35
    # Expect a new track to move as the herd does, which matters at low frame rates.
    follow_herd: bool = True


# A pig that has been seen once may be going at any speed, so it has a slight claim on any good box
# of its size within reach.
_SLIGHT_GAIN = 0.5
_REACH = 1.3  # lengths; any further, and every pig would be in reach
_LONGEST_STEP_S = 0.24  # between frames further apart, the wrong pig is as likely
_ALIKE = 0.1
_NEAR = 4.0  # standard deviations
_LOSS_MEMORY = 500.0  # boxes
_NO_FLOW = 0.14  # lengths a second; a slower herd has no clear direction
_SURE = 0.8  # of the usual score
_SURGES = (-1.0, 0.0, 1.0, 2.0)
_LEAST_STEP_TO_SURGE = 0.1  # lengths a frame; a surge in shorter steps confuses no pigs
_TRACK = np.dtype([("track_id", "i8"), ("trust", "f8"), *BODY_FIELDS])
_PROGRESS = np.dtype(
    [(name, "i8") for name in ("live", "last_id", "frames")]
    # `lost_share` is how often a pig that was in the last frame has no box in the next.
    + [(name, "f8") for name in ("time_s", "lost_share", "lost_weight")]
)
_SEEN = np.dtype([(name, "f8") for name in (*WholePig._fields, "trust", "cost", "arrival")])
_SEARCH = np.dtype(
    # The forecast, its standard deviations in pixels, and the inverses that spare divisions.
    [(name, "f8") for name in ("x", "y", "spread_x", "spread_y", "per_x", "per_y", "per_length")]
    + [
        ("outside", "f8"),  # how likely its pig is to have left, from 0 to 1
        ("most", "f8"),  # the gain of a perfect match
        ("reach_px", "f8"),  # of its slight claim, or 0
    ]
)


class _CorridorState(NamedTuple):
    min_score: float
    lost_s: float
    half_frame_s: float
    follow_herd: bool
    picture: PictureSize
    constants: Records  # (1,)
    progress: Records  # (1,)
    herd: Records  # (1,)
    tracks: Records  # the first `live` are in use, oldest first
    searches: Records  # where each of them looks for its next box
    matcher: Matcher
    rows: Ints  # of this frame's detections
    seen: Records  # the same detections as whole pigs
    centres: CentreGrid


class _Now(NamedTuple):
    """What holds for a whole frame."""

    time_s: float
    last_s: float  # the time of the frame before
    pace: float
    stride: int
    boxes: int
    reliance: float  # the gain of keeping a pig in view, and as much for not adding one there


@kernel
def _advance(state: _CorridorState, detections: Rows, tracked: Rows, first_frame: int) -> int:
    progress, capacity = state.progress[0], len(state.tracks)
    for frame in range(first_frame, len(detections.time_s)):
        if not open_frame(detections, tracked, frame, progress["live"], capacity):
            return frame
        boxes = select_rows(detections, frame, state.min_score, np.inf, state.rows)
        time_s, last_s, pace = detections.time_s[frame], progress["time_s"], pace_of(state.herd[0])
        gains = state.constants[0].matching
        reliance = gains.reliability / (1 + progress["lost_share"] / gains.reliable_share)
        now = _Now(time_s, last_s, pace, stride_of(time_s - last_s, pace), boxes, reliance)
        _look(state, detections, now)
        _match_at_best_surge(state, now)
        _learn(state, now)
        _follow(state, detections, tracked, frame, now)
        _retire(state, now)
        progress["frames"] += 1
        progress["time_s"] = now.time_s
    return len(detections.time_s)


@inline_kernel
def _look(state: _CorridorState, detections: Rows, now: _Now) -> None:
    herd, gains, picture = state.herd[0], state.constants[0].matching, state.picture
    first, end, apart = sampled(state.progress[0]["frames"], now.boxes, now.stride)
    for number in range(first, end, apart):
        row = state.rows[number]
        learn_size(picture, herd, box_at(detections.xyxy_px, row), detections.score[row])
        learn_score(herd, detections.score[row])
    empty(state.centres, now.boxes)
    for number in range(now.boxes):
        row, seen = state.rows[number], state.seen[number]
        whole = whole_pig(picture, herd, box_at(detections.xyxy_px, row))
        seen["x"], seen["y"], seen["width"], seen["height"] = whole
        seen["trust"] = relative_score(herd, detections.score[row])
        seen["cost"], seen["arrival"] = gains.weakness * (1 - seen["trust"]), 0.0
        put(state.centres, number, whole.x, whole.y)
    close(state.centres, now.boxes)


@inline_kernel
def _match_at_best_surge(state: _CorridorState, now: _Now) -> None:
    """Match with the whole herd at each of several speeds, and keep the best account.

    A herd that surges between slow frames also matches itself one pig behind. No pig alone would
    take the leap, so it is tried for all at once. A surge is a share of the herd's velocity.
    """
    herd, gains = state.herd[0], state.constants[0].matching
    step = (now.time_s - now.last_s) * math.hypot(herd["velocity_x"], herd["velocity_y"])
    tries = len(_SURGES) if now.stride == 1 and step > _LEAST_STEP_TO_SURGE else 0
    best_surge, best_gain = 0.0, -np.inf
    for turn in range(tries + 1):  # the last turn repeats the best
        surge = gains.surge * _SURGES[turn] if turn < tries else best_surge
        # In a loop of their own, the searches' slow roots and divisions overlap.
        for slot in range(state.progress[0]["live"]):
            _plan_search(state, state.tracks[slot], state.searches[slot], now, surge)
        if now.stride == 1:  # or else the flow carries a pig too little to tell
            _weigh_arrivals(state, now, surge)
        _match_tracks(state, now)
        if turn < tries:
            gain = _gain_of_account(state, now) - gains.surging * abs(surge)
            if gain > best_gain:
                best_surge, best_gain = surge, gain


@inline_kernel
def _weigh_arrivals(state: _CorridorState, now: _Now, surge: float) -> None:
    herd, gains, picture = state.herd[0], state.constants[0].matching, state.picture
    cover = now.boxes * herd["width"] * herd["height"] / (picture.width_px * picture.height_px)
    most = gains.newcomer + now.reliance + gains.crowding * cover
    for number in range(now.boxes):
        seen = state.seen[number]
        seen["arrival"] = most * _just_came_in(state, seen, now, surge)


@inline_kernel
def _gain_of_account(state: _CorridorState, now: _Now) -> float:
    """That of the matches, and some for the pigs whose coming or going the flow explains."""
    gains, matched, explained = state.constants[0].matching, 0.0, 0.0
    for slot in range(state.progress[0]["live"]):
        explained += (now.reliance + gains.outside) * state.searches[slot]["outside"]
    for number in range(now.boxes):
        explained += state.seen[number]["arrival"]
        detection = state.matcher.detections[number]
        if detection["track"] != UNMATCHED:
            matched += detection["gain"]
    return float(matched + gains.explained_share * explained)


@inline_kernel
def _just_came_in(state: _CorridorState, seen: Record, now: _Now, surge: float) -> float:
    """How likely a box is to have been out of sight in the last frame, if it goes with the herd."""
    herd, step_s = state.herd[0], now.time_s - now.last_s
    back, gait = (1 + surge) * step_s * length_of(seen), herd["gait"]
    x, y = seen["x"] - back * herd["velocity_x"], seen["y"] - back * herd["velocity_y"]
    spread = gait.jitter + gait.own_speed * now.pace * step_s
    return _out_of_sight(state, seen, x, y, spread * seen["width"], spread * seen["height"])


@inline_kernel
def _out_of_sight(
    state: _CorridorState, pig: Record, x: float, y: float, spread_x: float, spread_y: float
) -> float:
    """From 0 for an uncertain place that is surely in the picture, to 1 for one beyond it."""
    gains, picture = state.constants[0].matching, state.picture
    beyond_x = max(-x, x - picture.width_px) - gains.vanishing * pig["width"]
    beyond_y = max(-y, y - picture.height_px) - gains.vanishing * pig["height"]
    if max(beyond_x + gains.edge * spread_x, beyond_y + gains.edge * spread_y) <= 0:
        return 0.0
    deviations = max(beyond_x / spread_x, beyond_y / spread_y)
    return float(min(0.5 + deviations / (2 * gains.edge), 1.0))


@inline_kernel
def _match_tracks(state: _CorridorState, now: _Now) -> None:
    herd, live, gains = state.herd[0], state.progress[0]["live"], state.constants[0].matching
    resizing = gains.unlikeness * herd["per_unlikeness"]
    # Where pigs go a length or so between frames, a herd also matches itself going backwards.
    per_speed = gains.upstream / math.sqrt(herd["speed_squared"] + 0.1)
    flow = herd["velocity_x"] * per_speed, herd["velocity_y"] * per_speed
    clear(state.matcher, live, now.boxes)
    for slot in range(live):
        track, search = state.tracks[slot], state.searches[slot]
        # Where frames are many, a pig's box is nearly always close by, and looking further is slow.
        found, spread_x, spread_y = 0, search["spread_x"], search["spread_y"]
        if now.stride > 1:
            found = _find_near(state, search, now.boxes, _NEAR * spread_x, _NEAR * spread_y)
        if now.stride == 1 or (not found and track["seen_s"] == now.last_s):
            furthest, least = search["most"] / gains.deviation, search["reach_px"]
            reach_x, reach_y = max(furthest * spread_x, least), max(furthest * spread_y, least)
            found = _find_near(state, search, now.boxes, reach_x, reach_y)
        for at in range(found):
            number = state.centres.found[at]
            gain = _gain(gains, track, search, state.seen[number], flow, resizing)
            offer(state.matcher, number, gain)
        match(state.matcher, slot)


@inline_kernel
def _find_near(state: _CorridorState, search: Record, boxes: int, x: float, y: float) -> int:
    area = search["x"] - x, search["y"] - y, search["x"] + x, search["y"] + y
    return find_within(state.centres, boxes, area)


@inline_kernel
def _plan_search(
    state: _CorridorState, track: Record, search: Record, now: _Now, surge: float
) -> None:
    herd, gains = state.herd[0], state.constants[0].matching
    expected = forecast(herd, track, now.time_s, now.pace)
    spread_x, spread_y = math.sqrt(expected.variance_x), math.sqrt(expected.variance_y)
    ahead = surge * (now.time_s - now.last_s) * length_of(track)
    x, y = expected.x + ahead * herd["velocity_x"], expected.y + ahead * herd["velocity_y"]
    outside = 0.0
    if now.stride == 1:  # or else no other pig can have taken its place
        outside = _out_of_sight(state, track, x, y, spread_x, spread_y)
    search["outside"] = outside
    usual_spread = herd["gait"].jitter * (track["width"] + track["height"])
    age_s = (track["seen_s"] - track["born_s"]) * now.pace
    most = (
        gains.base
        + now.reliance * (2 - outside)
        - gains.outside * outside
        + min(gains.maturing * age_s, gains.maturity)
        - gains.vagueness * _rough_log_square(spread_x + spread_y, usual_spread)
    )
    is_new = (track["sightings"] == 1) & (track["seen_s"] == now.last_s) & (outside == 0)
    has_claim = is_new & (track["trust"] > _SURE) & (now.time_s - now.last_s <= _LONGEST_STEP_S)
    search["most"], search["reach_px"] = most, has_claim * _REACH * length_of(track)
    search["x"], search["spread_x"], search["per_x"] = x, spread_x, 1 / spread_x
    search["y"], search["spread_y"], search["per_y"] = y, spread_y, 1 / spread_y
    search["per_length"] = 1 / length_of(track)


@inline_kernel
def _rough_log_square(one: float, other: float) -> float:
    """Near the log of their ratio squared up to 10, and never over 6. The real one is slow."""
    return 6 * (one * one - other * other) / (one * one + 4 * one * other + other * other)


@inline_kernel
def _gain(
    gains: Record,
    track: Record,
    search: Record,
    seen: Record,
    flow: tuple[float, float],
    resizing: float,
) -> float:
    off_x, off_y = seen["x"] - search["x"], seen["y"] - search["y"]
    off = math.sqrt((off_x * search["per_x"]) ** 2 + (off_y * search["per_y"]) ** 2)
    unlike = unlikeness(track, seen["width"], seen["height"])
    upstream_px = (track["x"] - seen["x"]) * flow[0] + (track["y"] - seen["y"]) * flow[1]
    cost = (
        gains.deviation * off
        + resizing * unlike
        + max(upstream_px, 0.0) * search["per_length"]
        + seen["cost"]
        + seen["arrival"]
    )
    gain = search["most"] - cost
    if search["reach_px"] and unlike < _ALIKE and seen["trust"] > _SURE:
        nearness = 1 - (off_x * off_x + off_y * off_y) / search["reach_px"] ** 2
        gain = max(gain, _SLIGHT_GAIN * nearness)
    return float(gain)


@inline_kernel
def _learn(state: _CorridorState, now: _Now) -> None:
    """Learn the flow, the noise and the losses from some tracks that are likely pigs."""
    progress, herd = state.progress[0], state.herd[0]
    first, end, apart = sampled(progress["frames"], progress["live"], now.stride)
    for slot in range(first, end, apart):
        track, search = state.tracks[slot], state.searches[slot]
        number = state.matcher.detection_of[slot]
        age_s = now.pace * (now.time_s - track["born_s"])
        if track["seen_s"] < now.last_s or track["trust"] <= _SURE or track["sightings"] < 2:
            continue
        if search["outside"] == 0:
            weight = progress["lost_weight"] = min(progress["lost_weight"] + 1, _LOSS_MEMORY)
            progress["lost_share"] += ((number == UNMATCHED) - progress["lost_share"]) / weight
        if number != UNMATCHED and age_s > 0.2:
            learn_noise(herd, track, _pig_of(state.seen[number]), now.time_s, now.pace)
            if state.follow_herd:
                learn_flow(herd, track)


@inline_kernel
def _pig_of(seen: Record) -> WholePig:
    return WholePig(seen["x"], seen["y"], seen["width"], seen["height"])


@inline_kernel
def _follow(state: _CorridorState, detections: Rows, tracked: Rows, frame: int, now: _Now) -> None:
    progress, herd, gains = state.progress[0], state.herd[0], state.constants[0].matching
    step_s = now.pace * now.stride * (now.time_s - now.last_s)
    is_pulled = state.follow_herd and progress["frames"] % now.stride == 0
    for number in range(now.boxes):
        row, seen = state.rows[number], state.seen[number]
        whole = _pig_of(seen)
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
            move_body(herd, track, whole, now.time_s, now.pace)
            if is_pulled:
                x, y = _straightened(herd, track, gains.sidestep * step_s)
                x, y = with_herd(herd, track, x, y, gains.herding * step_s)
                track["velocity_x"], track["velocity_y"] = x, y
        track["trust"], box = seen["trust"], box_at(detections.xyxy_px, row)
        add_track(tracked, frame, track["track_id"], box, detections.score[row])


@inline_kernel
def _straightened(herd: Record, track: Record, pull: float) -> tuple[float, float]:
    """A velocity with less of its part across the flow, since a step aside is soon over."""
    x, y = track["velocity_x"], track["velocity_y"]
    flow_x, flow_y = herd["velocity_x"], herd["velocity_y"]
    share = pull / ((1 + pull) * (flow_x * flow_x + flow_y * flow_y + _NO_FLOW**2))
    aside = share * (x * flow_y - y * flow_x)
    return x - aside * flow_y, y + aside * flow_x


@inline_kernel
def _believe_first_step(track: Record, seen: WholePig, now: _Now) -> None:
    """Let a newcomer that is far faster than the herd have its own speed at once."""
    if unlikeness(track, seen.width, seen.height) < _ALIKE:
        needed = surprise(track, seen, now.time_s)
        track["velocity_variance"] = max(track["velocity_variance"], needed)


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

    def __init__(
        self, gate: Gate, settings: CorridorSettings | None = None, constants: Records = CONSTANTS
    ) -> None:
        self._constants = constants
        super().__init__(gate, settings)

    def allocate(self, capacity: int) -> _CorridorState:
        settings = self.settings
        return _CorridorState(
            float(settings.min_score or -np.inf),
            float(settings.lost_s),
            0.5 / self.gate.fps,
            bool(settings.follow_herd),
            PictureSize(*map(float, self.gate.frame_size_px)),
            self._constants,
            np.zeros(1, _PROGRESS),
            new_herd(self._constants),
            np.zeros(capacity, _TRACK),
            np.zeros(capacity, _SEARCH),
            Matcher.allocate(capacity),
            np.zeros(capacity, np.int64),
            np.zeros(capacity, _SEEN),
            CentreGrid.allocate(capacity, self.gate.frame_size_px),
        )
