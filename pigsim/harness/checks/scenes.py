"""Scenes with exact paths, for situations that a herd of jostling bodies would not hit exactly.

Distances are body lengths. `past` is beyond the line the way that a pig first walks, and a lane
is along the line from its middle:

                    lane -1    0    +1
        start o----------------+----------------o end
                               |
                               v  past, for a pig that walks forward
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.supports import Supports
from pigsim.counting.tables import FORWARD, Floats, Frames, Ints, Tracks
from pigsim.harness.trials.fitting import FLOW_DEG_OF_LINE
from pigsim.sim.arithmetic import unit_vector
from pigsim.sim.bodies import LEAST_SEEN_SHARE, Bodies
from pigsim.sim.clip import Clip
from pigsim.sim.scenario import LENGTH_PER_WIDTH
from pigsim.sim.truth import true_crossings

WALK = 1.7  # body lengths a second
WELL_CLEAR = 1.4  # body lengths from the line
JUST_OVER = 0.05  # too little to count, so the side that the pig came from must be remembered

_EMPTY_TAIL_S = 2.0
_LONGEST_ASPECT = 1.8  # a narrower picture gets smaller pigs, so that lanes stay in view


@dataclass(frozen=True)
class Shot:
    """A camera and its line. The defaults are the first paper's, with weaners."""

    size_px: tuple[int, int] = (1920, 1080)
    fps: float = 30.0
    flow_deg: float = 90.0  # of forward: 0 is rightward, 90 downward
    position: float = 1 / 3  # share of the view before the line
    pig_share: float = 0.15  # of the view along the flow
    line_lengths: float | None = None  # unset, from edge to edge

    def fitted(self, supports: Supports) -> "Shot":
        """The shot with whatever a counter declares in place of its own."""
        return replace(
            self,
            size_px=supports.frame_size_px or self.size_px,
            fps=supports.fps or self.fps,
            flow_deg=FLOW_DEG_OF_LINE.get(supports.line, self.flow_deg),
            position=supports.position or self.position,
            line_lengths=None if supports.edge_to_edge else self.line_lengths,
        )

    @cached_property
    def pig_px(self) -> float:
        return self.pig_share * min(self._chord_px, _LONGEST_ASPECT * min(self.size_px))

    @cached_property
    def gate(self) -> Gate:
        (x, y), (width, height) = unit_vector(self.flow_deg), self.size_px
        ahead_px = (self.position - 0.5) * self._chord_px
        middle_x, middle_y = width / 2 + ahead_px * x, height / 2 + ahead_px * y
        half_px = self.line_lengths * self.pig_px / 2 if self.line_lengths else width + height
        ends_px = [(middle_x + end * half_px * y, middle_y - end * half_px * x) for end in (-1, 1)]
        visible_px = Gate(ends_px[0], ends_px[1], self.size_px, self.fps).visible_ends_px()
        x1, y1, x2, y2 = (round(value, 2) + 0.0 for end in visible_px or ends_px for value in end)
        return Gate.across(self.size_px, self.fps, (x1, y1, x2, y2))

    @property
    def half_line(self) -> float:
        """The lane of the line's end."""
        return self.gate.length_px / self.pig_px / 2

    def out_of_view(self, direction: int) -> float:
        """How far from the line a pig has left the picture, on the side that `direction` faces."""
        corners_px = np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * self.size_px
        past_px = direction * (corners_px - self.gate.start_px) @ self.gate.normal
        return float(past_px.max() / self.pig_px + 0.5)

    def pig(
        self, way: int = FORWARD, lane: float = 0.0, speed: float = WALK, enter_s: float = 0.0
    ) -> "Path":
        """A pig that is about to walk into view."""
        return Path(self, way, speed, ((enter_s, -self.out_of_view(-way), lane),))

    def standing(self, past: float, way: int = FORWARD, lane: float = 0.0) -> "Path":
        """A pig that is in view from the first frame."""
        return Path(self, way, WALK, ((0.0, past, lane),))

    def film(self, name: str, *paths: "Path", until_s: float | None = None) -> Clip:
        """The clip of some pigs, whose ids count from 1. By default it outlasts them."""
        if until_s is None:
            until_s = max((path.end_s for path in paths), default=0.0) + _EMPTY_TAIL_S
        index = np.arange(math.floor(until_s * self.fps + 1e-6) + 1)
        return self.film_frames(name, paths, index, index / self.fps)

    def film_frames(self, name: str, paths: Sequence["Path"], index: Ints, time_s: Floats) -> Clip:
        """The same for frames of any numbers and times."""
        places = np.array([path.at(time_s - time_s[:1]) for path in paths])
        lane, ahead = places.reshape(len(paths), 2, len(time_s)).transpose(1, 2, 0)
        frames = Frames.of_sizes(index, time_s, np.full(len(index), len(paths)))
        pig = np.tile(np.arange(len(paths)), len(index))
        way = np.array([path.way for path in paths], np.int64)[pig]
        return self.film_rows(name, frames, pig, lane.ravel(), ahead.ravel(), way)

    def film_rows(
        self, name: str, frames: Frames, pig: Ints, lane: Floats, ahead: Floats, way: Ints
    ) -> Clip:
        """The same for a row of each pig in each frame. Rows that are out of view are dropped."""
        centre_px, xyxy_px = self.boxes(lane, ahead)
        is_seen = _area(self.clipped(xyxy_px)) >= LEAST_SEEN_SHARE * _area(xyxy_px)
        everywhere = Tracks(frames, self.clipped(xyxy_px), np.ones(len(pig)), pig + 1)
        perfect, rows = everywhere.keeping_rows(is_seen), int(is_seen.sum())
        heading = np.outer(way[is_seen], self.gate.normal)
        length_px = np.full(rows, self.pig_px)
        shape = (length_px, length_px / LENGTH_PER_WIDTH, *np.zeros((2, rows)))
        bodies = Bodies(perfect.frames, perfect.track_id, centre_px[is_seen], heading, *shape)
        truth = true_crossings(self.gate, perfect, bodies)
        clip = Clip(name, 0, self.gate, truth, perfect, perfect, perfect.track_id, bodies)
        return replace(clip, is_simulated=True)

    def boxes(self, lane: Floats, ahead: Floats) -> tuple[Floats, Floats]:
        """The centres and boxes of pigs that lie square to the line, `ahead` of it."""
        gate, width_px = self.gate, self.pig_px / LENGTH_PER_WIDTH
        offset = lane[..., None] * gate.tangent + ahead[..., None] * gate.normal
        # On a grid of halves of halves, sums are exact, so a centre can be exactly on the line.
        centre_px = np.add(gate.start_px, gate.end_px) / 2 + _on_grid(offset * self.pig_px)
        half_px = _on_grid((width_px + (self.pig_px - width_px) * np.abs(gate.normal)) / 2)
        return centre_px, np.concatenate((centre_px - half_px, centre_px + half_px), axis=-1)

    def clipped(self, xyxy_px: Floats) -> Floats:
        return np.clip(xyxy_px, 0, self.size_px * 2)

    @property
    def _chord_px(self) -> float:
        steps = zip(self.size_px, unit_vector(self.flow_deg), strict=True)
        return min(size / abs(step) for size, step in steps if step)


@dataclass(frozen=True)
class Path:
    """A pig's moves so far. Each method returns a longer path."""

    shot: Shot
    way: int
    speed: float  # body lengths a second
    points: tuple[tuple[float, float, float], ...]  # time_s, past, lane

    @property
    def end_s(self) -> float:
        return self.points[-1][0]

    def to(self, past: float, lane: float | None = None, speed: float | None = None) -> "Path":
        _, from_past, from_lane = self.points[-1]
        lane = from_lane if lane is None else lane
        distance = math.hypot(past - from_past, lane - from_lane)
        return self._then(distance / (speed or self.speed), past, lane)

    def wait(self, for_s: float) -> "Path":
        return self._then(for_s, *self.points[-1][1:])

    def visit(self, *places: float, for_s: float = 0.5) -> "Path":
        """Go to each place in turn, and stand there."""
        path = self
        for past in places:
            path = path.to(past).wait(for_s)
        return path

    def dither(self, reach: float, times: int, frames_each: int) -> "Path":
        """Step up to the line, and then to and fro over it."""
        path = self.to(-reach)
        for past in (reach, -reach) * times:
            path = path._then(frames_each / self.shot.fps, past, path.points[-1][2])
        return path

    def leave(self) -> "Path":
        return self.to(self.shot.out_of_view(self.way))

    def retreat(self) -> "Path":
        """Leave by the way that it came in."""
        return self.to(-self.shot.out_of_view(-self.way))

    def delayed(self, by_s: float) -> "Path":
        return replace(self, points=tuple((s + by_s, *place) for s, *place in self.points))  # type: ignore[misc]

    def at(self, time_s: Floats) -> tuple[Floats, Floats]:
        """Its lane, and how far it is forward of the line."""
        times_s, past, lane = zip(*self.points, strict=True)
        return np.interp(time_s, times_s, lane), self.way * np.interp(time_s, times_s, past)

    def _then(self, for_s: float, past: float, lane: float) -> "Path":
        return replace(self, points=(*self.points, (self.end_s + for_s, past, lane)))


def arriving_together(*paths: Path) -> list[Path]:
    """The paths, delayed so that they all end at the same moment."""
    latest_s = max(path.end_s for path in paths)
    return [path.delayed(latest_s - path.end_s) for path in paths]


def with_ids(clip: Clip, ids: Sequence[int] | Ints) -> Clip:
    """A scene in which pig n has the track id `ids[n - 1]`."""
    tracks = clip.observed
    assert isinstance(tracks, Tracks)
    renamed = np.asarray(ids, np.int64)[tracks.track_id - 1]
    return replace(clip, observed=replace(tracks, track_id=renamed))


def _on_grid(values_px: Floats) -> Floats:
    return np.round(values_px * 64) / 64


def _area(xyxy_px: Floats) -> Floats:
    return (xyxy_px[..., 2] - xyxy_px[..., 0]) * (xyxy_px[..., 3] - xyxy_px[..., 1])
