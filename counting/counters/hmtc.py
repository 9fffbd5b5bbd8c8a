"""`hmtc`: the first paper's hysteresis-based multi-frame temporal confirmation.

              UP
    - - - - - - - - - - -   back to UP only above here
    ---------------------   -band / 2: into MID
    ======== line =======   MID
    - - - - - - - - - - -   back to MID only above here
    ---------------------   +band / 2: into DOWN
             DOWN               | forward
                                v
A track is counted when it is confirmed in the outer zone opposite to the one that it came from.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from pigsim.counting.boxes import centre
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.geometry import GateLine, Place, passes_between_ends, place_of
from pigsim.counting.counters.roster import Roster, observe_rows
from pigsim.counting.errors import InputError
from pigsim.counting.kernel_stages import (
    Box,
    Events,
    KernelCounter,
    Record,
    Records,
    Rows,
    add_event,
)
from pigsim.counting.settings import NonNegative, Positive, Settings, Share
from pigsim.counting.tables import BACKWARD, FORWARD

FrameCount = Annotated[int, Meta(ge=1, le=300)]


class HmtcSettings(Settings, frozen=True):
    """The paper's Table 2. Frames and pixels are those of 1080 rows at 30 frames a second."""

    # The middle zone's depth, as a share of the frame's extent across the line.
    band: Annotated[float, Meta(gt=0, le=1)] = 1 / 15
    # How far a track must retreat to leave a zone upward, as a share of the band. 0 is off.
    hysteresis: Share = 1 / 5
    # Frames in a row that confirm a new zone. 1 is off.
    confirm_frames: FrameCount = 3
    # Slower steps cast no vote on the direction.
    min_velocity_px: NonNegative = 2.0
    # Faster steps are anomalies.
    max_velocity_px: Positive = 150.0
    # The span over which the trend is measured.
    position_history_frames: Annotated[int, Meta(ge=2, le=300)] = 10
    # The steps that vote on the direction.
    velocity_history_frames: FrameCount = 5
    # After this long in the middle zone, a track's origin is inferred again.
    max_dwell_s: Positive = 3.0
    # Anomalies in a row that reset a track.
    max_anomalies: FrameCount = 5
    # A track is forgotten after this many frames unseen.
    max_absent_frames: Annotated[int, Meta(ge=1, le=100_000)] = 30
    # The remaining mechanisms' switches.
    verify_trajectory: bool = True
    vote_direction: bool = True
    infer_origin: bool = True
    reinfer_after_dwell: bool = True
    handle_anomalies: bool = True
    # Off, frames and pixels are the source's own, as in the paper.
    rescale: bool = True


_PAPER_ROWS, _PAPER_FPS = 1080, 30
_UP, _MID, _DOWN = BACKWARD, 0, FORWARD
_UNKNOWN = 0

_TRACK = [
    *((name, "i8") for name in ("zone", "candidate", "candidate_frames", "origin", "anomalies")),
    *((name, "i8") for name in ("newest", "remembered", "passed_in_gate")),
    *((name, "f8") for name in ("across_px", "along", "time_s", "velocity", "mid_since_s")),
    ("passed_s", "f8"),
]
_STEP = np.dtype([("across_px", "f8"), ("time_s", "f8"), ("velocity", "f8")])


class _HmtcRule(NamedTuple):
    half_band_px: float
    hysteresis_px: float
    min_velocity: float  # pixels a second
    max_velocity: float
    max_dwell_s: float
    confirm_frames: int
    trend_frames: int
    voting_frames: int
    max_anomalies: int
    verify_trajectory: bool
    infer_origin: bool


class _HmtcState(NamedTuple):
    rule: _HmtcRule
    line: GateLine
    roster: Roster
    history: Records  # (capacity, frames) a ring of each track's latest steps
    events: Events


@kernel
def _advance(state: _HmtcState, rows: Rows, first_frame: int) -> int:
    return observe_rows(state, rows, first_frame, _observe)


@inline_kernel
def _observe(state: _HmtcState, slot: int, box: Box, time_s: float) -> None:
    rule, track = state.rule, state.roster.tracks[slot]
    if track["is_repeat"]:
        return
    x, y = centre(box)
    place = place_of(state.line, x, y)
    if track["sightings"] > 1:
        is_anomaly = _move(rule, track, place, time_s)
        track["anomalies"] = track["anomalies"] + 1 if is_anomaly else 0
    if track["sightings"] == 1 or track["anomalies"] >= rule.max_anomalies:
        _reset(rule, track, place, time_s)
    if track["anomalies"] == 0:
        _remember(state, slot)
        if track["zone"] == _MID:
            _infer_origin(state, slot)
        _confirm(state, slot, _classify(rule, track["zone"], place.across_px))


@inline_kernel
def _reset(rule: _HmtcRule, track: Record, place: Place, time_s: float) -> None:
    across = place.across_px
    zone = _UP if across < -rule.half_band_px else _DOWN if across >= rule.half_band_px else _MID
    track["zone"] = track["candidate"] = track["origin"] = zone
    track["anomalies"] = track["remembered"] = track["newest"] = track["candidate_frames"] = 0
    track["across_px"], track["along"], track["velocity"] = across, place.along, 0.0
    track["time_s"] = track["mid_since_s"] = track["passed_s"] = time_s
    track["passed_in_gate"] = 0 <= place.along <= 1


@inline_kernel
def _move(rule: _HmtcRule, track: Record, place: Place, time_s: float) -> bool:
    """Take a step, and say whether it is an anomaly: too fast, or too sharp a reversal."""
    before = Place(track["across_px"], track["along"])
    if (before.across_px > 0) != (place.across_px > 0):
        track["passed_s"], track["passed_in_gate"] = time_s, passes_between_ends(before, place)
    velocity = (place.across_px - before.across_px) / (time_s - track["time_s"])
    reversal = abs(velocity - track["velocity"]) * (velocity * track["velocity"] < 0)
    track["across_px"], track["along"] = place.across_px, place.along
    track["time_s"], track["velocity"] = time_s, velocity
    return bool(max(abs(velocity), reversal) > rule.max_velocity)


@inline_kernel
def _remember(state: _HmtcState, slot: int) -> None:
    track, length = state.roster.tracks[slot], state.history.shape[1]
    track["newest"] = track["newest"] + 1 if track["newest"] + 1 < length else 0
    track["remembered"] = min(track["remembered"] + 1, length)
    step = state.history[slot, track["newest"]]
    step["across_px"], step["time_s"] = track["across_px"], track["time_s"]
    step["velocity"] = track["velocity"]


@inline_kernel
def _classify(rule: _HmtcRule, stable_zone: int, across_px: float) -> int:
    if stable_zone == _UP:
        return _MID if across_px >= -rule.half_band_px else _UP
    if stable_zone == _DOWN:
        return _MID if across_px < rule.half_band_px - rule.hysteresis_px else _DOWN
    if across_px < -rule.half_band_px - rule.hysteresis_px:
        return _UP
    return _DOWN if across_px >= rule.half_band_px else _MID


@inline_kernel
def _confirm(state: _HmtcState, slot: int, zone: int) -> None:
    track = state.roster.tracks[slot]
    track["candidate_frames"] = track["candidate_frames"] + 1 if zone == track["candidate"] else 1
    track["candidate"] = zone
    if zone == track["zone"] or track["candidate_frames"] < state.rule.confirm_frames:
        return
    if zone == _MID:
        track["zone"], track["mid_since_s"] = _MID, track["time_s"]
        return
    if track["origin"] == -zone:
        # The transition waits, and is tried again in the next frame.
        if state.rule.verify_trajectory and not _is_heading(state, slot, zone):
            return
        if track["passed_in_gate"]:
            add_event(state.events, track["passed_s"], track["time_s"], zone, track["track_id"])
    track["zone"] = track["origin"] = zone


@inline_kernel
def _infer_origin(state: _HmtcState, slot: int) -> None:
    """A track born in the middle zone, or long in it, came from the side that it is leaving."""
    rule, track = state.rule, state.roster.tracks[slot]
    has_dwelt = track["time_s"] - track["mid_since_s"] > rule.max_dwell_s
    if has_dwelt:
        track["mid_since_s"] = track["time_s"]
    if has_dwelt or (rule.infer_origin and track["origin"] == _UNKNOWN):
        trend = _trend(state, slot)
        heading = FORWARD if trend > 0 else BACKWARD
        if abs(trend) > rule.min_velocity and _is_heading(state, slot, heading):
            track["origin"] = -heading


@kernel
def _is_heading(state: _HmtcState, slot: int, direction: int) -> bool:
    """Whether the trend runs in a direction, and the latest steps do not outvote it."""
    track = state.roster.tracks[slot]
    votes = 0
    for age in range(min(state.rule.voting_frames, track["remembered"])):
        velocity = state.history[slot, track["newest"] - age]["velocity"]
        if abs(velocity) > state.rule.min_velocity:
            votes += 1 if velocity * direction > 0 else -1
    return votes >= 0 and _trend(state, slot) * direction > 0


@inline_kernel
def _trend(state: _HmtcState, slot: int) -> float:
    """The velocity over the position history."""
    track = state.roster.tracks[slot]
    age = min(state.rule.trend_frames, track["remembered"]) - 1
    if age == 0:
        return 0.0
    # A negative position wraps round the ring.
    first = state.history[slot, track["newest"] - age]
    return float((track["across_px"] - first["across_px"]) / (track["time_s"] - first["time_s"]))


class HmtcCounter(KernelCounter):
    """Three zones with hysteresis, confirmed over frames and verified against the trajectory."""

    settings_type = HmtcSettings
    step = _advance

    def allocate(self, capacity: int) -> _HmtcState:
        rule, gate = self._rule(), self.gate
        if min(gate.room_px()) <= rule.half_band_px + rule.hysteresis_px:
            raise InputError(
                f"hmtc: {gate} is so near the edge that the middle zone reaches it, and nothing "
                "could be counted. Move the line toward the middle, or lower hmtc:band."
            )
        self.zone_edges_px = (-rule.half_band_px, rule.half_band_px)
        frame_s = 1 / (_PAPER_FPS if self.settings.rescale else gate.fps)
        # A track that is absent for a single frame survives at any frame rate.
        patience_s = max(self.settings.max_absent_frames * frame_s, 2 / gate.fps) + 0.5 / gate.fps
        return _HmtcState(
            rule,
            GateLine.of(gate),
            Roster.allocate(capacity, _TRACK, patience_s, counts_frames=False),
            np.zeros((capacity, max(rule.trend_frames, rule.voting_frames)), _STEP),
            Events.allocate(capacity),
        )

    def _rule(self) -> _HmtcRule:
        settings, gate = self.settings, self.gate
        band_px = settings.band * gate.frame_depth_px
        frame_scale = gate.fps / _PAPER_FPS if settings.rescale else 1.0
        velocity_scale = (
            gate.frame_depth_px / _PAPER_ROWS * _PAPER_FPS if settings.rescale else gate.fps
        )

        def frames(count: int, least: int = 1) -> int:
            return max(least, round(count * frame_scale))

        return _HmtcRule(
            band_px / 2,
            settings.hysteresis * band_px,
            float(settings.min_velocity_px * velocity_scale),
            settings.max_velocity_px * velocity_scale if settings.handle_anomalies else math.inf,
            float(settings.max_dwell_s) if settings.reinfer_after_dwell else math.inf,
            frames(settings.confirm_frames) if settings.confirm_frames > 1 else 1,
            frames(settings.position_history_frames, least=2),
            frames(settings.velocity_history_frames) if settings.vote_direction else 0,
            frames(settings.max_anomalies, least=min(2, settings.max_anomalies)),
            bool(settings.verify_trajectory),
            bool(settings.infer_origin),
        )
