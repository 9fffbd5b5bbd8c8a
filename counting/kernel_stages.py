"""Runs a compiled kernel as a tracker or counter, growing its state when it asks for room.

A kernel takes its state, some rows and the frame to start at. It returns the first frame that it
has not done: all of them, or fewer if it stopped, before changing anything, for lack of room.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import numba
import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.limits import MAX_COORDINATE_PX, MAX_LIVE_TRACKS
from pigsim.counting.references import referenced
from pigsim.counting.stages import Counter, Tracker
from pigsim.counting.tables import (
    NO_CROSSINGS,
    Crossings,
    Detections,
    Floats,
    Frames,
    Ints,
    Tracks,
    Vectors,
    read_only,
)

Box = tuple[float, float, float, float]  # left, top, right, bottom
Records = np.ndarray[Any, np.dtype[np.void]]
Record = Any  # one element of `Records`, whose fields are read and written by name
State = TypeVar("State")

FIRST_CAPACITY = 128


class Rows(NamedTuple):
    """A table as a kernel sees it. The columns may be longer than `first_row` says."""

    time_s: Floats
    first_row: Ints
    xyxy_px: Floats
    score: Floats
    track_id: Ints  # empty for detections
    appearance: Vectors  # empty for tracks

    @staticmethod
    def of(tracks: Tracks) -> "Rows":
        columns = (tracks.xyxy_px, tracks.score, tracks.track_id, _NO_VECTORS)
        return Rows(tracks.frames.time_s, tracks.frames.first_row, *columns)

    @staticmethod
    def blank(time_s: Floats, rows: int) -> "Rows":
        """Room to write `rows` rows into the frames at `time_s`."""
        first_row = np.zeros(len(time_s) + 1, np.int64)
        track_id = np.empty(rows, np.int64)
        return Rows(time_s, first_row, np.empty((rows, 4)), np.empty(rows), track_id, _NO_VECTORS)


_NO_IDS = np.empty(0, np.int64)
_NO_VECTORS = np.empty((0, 0), np.float32)
_WRITTEN = Rows.blank(np.empty(0), 0)
_READ = Rows(*(read_only(column, column.dtype) for column in _WRITTEN))


class Events(NamedTuple):
    """Crossings that a counter's kernel has settled and not yet handed over."""

    count: Ints  # type: ignore[assignment]  # (1,)
    records: Records

    @staticmethod
    def allocate(capacity: int) -> "Events":
        fields = [("time_s", "f8"), ("settled_s", "f8"), ("direction", "i8"), ("track_id", "i8")]
        return Events(np.zeros(1, np.int64), np.empty(capacity, fields))


@kernel
def add_event(
    events: Events, time_s: float, settled_s: float, direction: int, track_id: int
) -> None:
    event = events.records[events.count[0]]
    event["time_s"], event["settled_s"] = time_s, settled_s
    event["direction"], event["track_id"] = direction, track_id
    events.count[0] += 1


@inline_kernel
def room_for_events(events: Events) -> int:
    return len(events.records) - int(events.count[0])


@inline_kernel
def box_at(xyxy_px: Floats, row: int) -> Box:
    return xyxy_px[row, 0], xyxy_px[row, 1], xyxy_px[row, 2], xyxy_px[row, 3]


@inline_kernel
def open_frame(detections: Rows, tracked: Rows, frame: int, live: int, capacity: int) -> bool:
    """Start a frame of a tracker's output, if each detection has room to be a new track."""
    arriving = detections.first_row[frame + 1] - detections.first_row[frame]
    first = tracked.first_row[frame + 1] = tracked.first_row[frame]
    return bool(live + arriving <= capacity and first + capacity <= len(tracked.score))


@inline_kernel
def add_track(tracked: Rows, frame: int, track_id: int, box: Box, score: float) -> None:
    """Add a row to the open frame. A filter's overshoot is cut back to a valid box."""
    row = tracked.first_row[frame + 1]
    tracked.first_row[frame + 1] = row + 1
    left, top = _at_least(box[0], -MAX_COORDINATE_PX), _at_least(box[1], -MAX_COORDINATE_PX)
    tracked.xyxy_px[row, 0], tracked.xyxy_px[row, 2] = left, _at_least(box[2], left)
    tracked.xyxy_px[row, 1], tracked.xyxy_px[row, 3] = top, _at_least(box[3], top)
    tracked.track_id[row], tracked.score[row] = track_id, score


@inline_kernel
def _at_least(value: float, least: float) -> float:
    return min(value, MAX_COORDINATE_PX) if value > least else least


class KernelStage:
    """Owns a kernel's state: a named tuple of settings, arrays and more such tuples."""

    settings_type: ClassVar[type]
    step: ClassVar[Callable[..., int]]

    def __init__(self, gate: Gate, settings: Any = None) -> None:
        self.gate = gate
        self.settings = self.settings_type() if settings is None else settings
        self.capacity = FIRST_CAPACITY
        self.state = self.allocate(self.capacity)

    @abstractmethod
    def allocate(self, capacity: int) -> Any:
        """Fresh state for `capacity` tracks. Its types must not depend on gate or settings."""

    def compiled_step(self) -> Callable[..., int]:
        """`step(state, rows, start)`, for a stage that writes no rows."""
        return _ENTRY_POINTS.get(type(self)) or _enter(self, _READ)

    def _grow(self) -> None:
        if self.capacity >= MAX_LIVE_TRACKS:
            raise InputError(
                f"the limit of {MAX_LIVE_TRACKS} tracks alive at once was reached. "
                "Check that ids last from frame to frame, and that the frame rate is right."
            )
        self.capacity *= 2
        self.state = _copied_into(self.allocate(self.capacity), self.state)


class KernelTracker(KernelStage, Tracker):
    """`step(state, detections, tracked, start)` writes up to `capacity` rows for each frame."""

    def advance(self, detections: Detections) -> Tracks:
        frames = detections.frames
        columns = (detections.xyxy_px, detections.score, _NO_IDS, detections.appearance)
        # Rows that stay unwritten cost nothing, and spare a copy if the state grows.
        blank = Rows.blank(frames.time_s, len(detections) + 8 * self.capacity)
        tracked = self.advance_rows(Rows(frames.time_s, frames.first_row, *columns), blank)
        return tracks_of(tracked, frames.index)

    def advance_rows(self, detections: Rows, tracked: Rows) -> Rows:
        """Fill `tracked`, or a larger copy of it, and return that."""
        step = _ENTRY_POINTS.get(type(self)) or _enter(self, _READ, _WRITTEN)
        done = 0
        while (done := step(self.state, detections, tracked, done)) < len(detections.time_s):
            if tracked.first_row[done] + self.capacity <= len(tracked.score):
                self._grow()
            else:
                larger = Rows.blank(tracked.time_s, 2 * len(tracked.score) + self.capacity)
                tracked = _copied_into(larger, tracked)
        return tracked


class KernelCounter(KernelStage, Counter):
    """`step(state, tracks, start)` adds the crossings that it settles to `state.events`."""

    def advance(self, tracks: Tracks) -> Crossings:
        return self.advance_rows(Rows.of(tracks))

    def advance_rows(self, tracks: Rows) -> Crossings:
        step = _ENTRY_POINTS.get(type(self)) or _enter(self, _READ)
        settled = []
        done = 0
        while (done := step(self.state, tracks, done)) < len(tracks.time_s):
            # Either kind of room may be what it lacks, and emptying the events is the cheaper.
            if self.state.events.count[0]:
                settled.append(self.take_events())
            else:
                self._grow()
        latest = self.take_events() if self.state.events.count[0] else NO_CROSSINGS
        return Crossings.joined([*settled, latest]) if settled else latest

    def take_events(self) -> Crossings:
        count, records = self.state.events
        # numpy copies records field by field, which takes several times as long as their bytes.
        taken = np.frombuffer(records[: count[0]].tobytes(), records.dtype)
        count[0] = 0
        return Crossings(taken["time_s"], taken["settled_s"], taken["direction"], taken["track_id"])


def tracks_of(rows: Rows, frame_index: Ints) -> Tracks:
    """The table that `rows` hold, sharing their memory."""
    used = slice(rows.first_row[-1])
    frames = Frames(frame_index, rows.time_s, rows.first_row)
    return Tracks(frames, rows.xyxy_px[used], rows.score[used], rows.track_id[used])


def entry_point(function: Any, *examples: object) -> Callable[..., int]:
    """A kernel without numba's type dispatch, which costs more than a live frame.

    Nothing checks that its arguments have the types of `examples`, apart from being read-only.
    """
    if not numba.config.DISABLE_JIT:
        function = function.compile(tuple(referenced(numba.typeof(each)) for each in examples))
    return cast(Callable[..., int], function)


_ENTRY_POINTS: dict[type, Callable[..., int]] = {}


def _enter(stage: KernelStage, *rows: Rows) -> Callable[..., int]:
    kind = type(stage)
    return _ENTRY_POINTS.setdefault(kind, entry_point(kind.step, stage.state, *rows, 0))


def _copied_into(larger: State, smaller: State) -> State:
    if isinstance(larger, np.ndarray) and isinstance(smaller, np.ndarray):
        if larger is not smaller:
            larger[: len(smaller)] = smaller
    elif isinstance(larger, tuple) and isinstance(smaller, tuple):
        for new, old in zip(larger, smaller, strict=True):
            _copied_into(new, old)
    return larger
