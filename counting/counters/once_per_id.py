"""`line`, `region` and `oneway`: counters that flag a track at its first crossing.

All three look at the step of a box's centre from one sighting to the next, and never count a
flagged track again, so a pig that comes back is missed. `line` and `region` behave as Ultralytics'
ObjectCounter does; `oneway` is the second paper's rule.
"""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from pigsim.counting.boxes import centre
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.geometry import GateLine, Place, passes_between_ends, place_of
from pigsim.counting.counters.roster import Roster, observe_rows
from pigsim.counting.kernel_stages import Box, Events, KernelCounter, Rows, add_event
from pigsim.counting.settings import Settings
from pigsim.counting.tables import BACKWARD, FORWARD


class LineSettings(Settings, frozen=True):
    # An id that returns after a longer absence is a new track, and may be counted again.
    max_absent_frames: Annotated[int, Meta(ge=1, le=100_000)] = 300


class RegionSettings(LineSettings, frozen=True):
    # The region's depth, as a share of the frame's extent across the line: HMTC's middle zone.
    band: Annotated[float, Meta(gt=0, le=1)] = 1 / 15


class OneWaySettings(LineSettings, frozen=True):
    # Movement the other way is ignored.
    direction: Literal["forward", "backward"] = "forward"


_LINE, _REGION, _ONE_WAY = range(3)


class _OncePerIdRule(NamedTuple):
    trigger: int
    half_band_px: float
    # Ultralytics reads the direction from movement along one axis of the picture.
    reads_x: bool
    # The direction of movement toward larger values on that axis, or the one that `oneway` counts.
    direction: int


class _OncePerIdState(NamedTuple):
    rule: _OncePerIdRule
    line: GateLine
    roster: Roster
    events: Events


@kernel
def _advance(state: _OncePerIdState, rows: Rows, first_frame: int) -> int:
    return observe_rows(state, rows, first_frame, _observe)


@inline_kernel
def _observe(state: _OncePerIdState, slot: int, box: Box, time_s: float) -> None:
    rule, track = state.rule, state.roster.tracks[slot]
    x, y = centre(box)
    if track["sightings"] == 1:
        track["is_counted"] = False
    elif not track["is_counted"]:
        before, after = place_of(state.line, track["x"], track["y"]), place_of(state.line, x, y)
        if _is_triggered(rule, before, after):
            rises = x > track["x"] if rule.reads_x else y > track["y"]
            direction = rule.direction if rises or rule.trigger == _ONE_WAY else -rule.direction
            add_event(state.events, time_s, time_s, direction, track["track_id"])
            track["is_counted"] = True
    track["x"], track["y"] = x, y


@inline_kernel
def _is_triggered(rule: _OncePerIdRule, before: Place, after: Place) -> bool:
    if rule.trigger == _LINE:
        return _touches_line(before, after)
    if rule.trigger == _REGION:
        return _enters_band(before, after, rule.half_band_px)
    # A centre exactly on the line has not crossed it yet.
    crosses = rule.direction * before.across_px <= 0 < rule.direction * after.across_px
    return crosses and passes_between_ends(before, after)


@inline_kernel
def _touches_line(before: Place, after: Place) -> bool:
    if before.across_px == 0 and after.across_px == 0:
        return min(before.along, after.along) <= 1 and max(before.along, after.along) >= 0
    return before.across_px * after.across_px <= 0 and passes_between_ends(before, after)


@inline_kernel
def _enters_band(before: Place, after: Place, half_band_px: float) -> bool:
    """Whether a step ends inside the band, or comes from outside and cuts through it."""
    if _is_in_band(after, half_band_px):
        return True
    if _is_in_band(before, half_band_px):
        return False
    across = _shares_within(before.across_px, after.across_px, -half_band_px, half_band_px)
    along = _shares_within(before.along, after.along, 0.0, 1.0)
    enters, leaves = max(across[0], along[0]), min(across[1], along[1])
    return max(enters, 0.0) < min(leaves, 1.0) and (enters > 0 or leaves < 1)


@inline_kernel
def _is_in_band(place: Place, half_band_px: float) -> bool:
    return abs(place.across_px) < half_band_px and 0 < place.along < 1


@inline_kernel
def _shares_within(start: float, end: float, low: float, high: float) -> tuple[float, float]:
    """The shares of a step between which a value lies strictly inside a range."""
    if start == end:
        return (0.0, 1.0) if low < start < high else (1.0, 0.0)
    at_low, at_high = (low - start) / (end - start), (high - start) / (end - start)
    return min(at_low, at_high), max(at_low, at_high)


class _OncePerId(KernelCounter):
    step = _advance

    def _state(self, capacity: int, rule: _OncePerIdRule) -> _OncePerIdState:
        fields = [("x", "f8"), ("y", "f8"), ("is_counted", "?")]
        patience = self.settings.max_absent_frames
        roster = Roster.allocate(capacity, fields, patience, counts_frames=True)
        return _OncePerIdState(rule, GateLine.of(self.gate), roster, Events.allocate(capacity))

    def _ultralytics_rule(self, trigger: int, band_px: float) -> _OncePerIdRule:
        """Direction is read along x if the line or region is taller than it is wide."""
        line, (normal_x, normal_y) = GateLine.of(self.gate), self.gate.normal
        reads_x = abs(line.dx) + band_px * abs(normal_x) < abs(line.dy) + band_px * abs(normal_y)
        rising_is_forward = (normal_x if reads_x else normal_y) > 0
        return _OncePerIdRule(
            trigger, band_px / 2, reads_x, FORWARD if rising_is_forward else BACKWARD
        )


class LineCounter(_OncePerId):
    """Counts a track once, when its centre first touches or crosses the line."""

    settings_type = LineSettings

    def allocate(self, capacity: int) -> _OncePerIdState:
        return self._state(capacity, self._ultralytics_rule(_LINE, 0.0))


class RegionCounter(_OncePerId):
    """Counts a track once, when its centre first enters a band about the line."""

    settings_type = RegionSettings

    def allocate(self, capacity: int) -> _OncePerIdState:
        band_px = self.settings.band * self.gate.frame_depth_px
        self.zone_edges_px = (-band_px / 2, band_px / 2)
        return self._state(capacity, self._ultralytics_rule(_REGION, band_px))


class OneWayCounter(_OncePerId):
    """Counts a track once, when its centre first crosses the line in the chosen direction."""

    settings_type = OneWaySettings

    def allocate(self, capacity: int) -> _OncePerIdState:
        direction = FORWARD if self.settings.direction == "forward" else BACKWARD
        return self._state(capacity, _OncePerIdRule(_ONE_WAY, 0.0, False, direction))
