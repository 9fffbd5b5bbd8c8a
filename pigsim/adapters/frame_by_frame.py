"""A user's `update(frame)` behind the interfaces of `counting.stages`.

Each frame's arrays are copies: a slice would lead through its `base` to later frames.
"""

import contextlib
import reprlib
from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from pigsim.adapters.program import Program
from pigsim.adapters.watchdog import Nonsense, Watchdog, shortened
from pigsim.counting.gate import Point
from pigsim.counting.limits import MAX_BOXES_PER_FRAME, MAX_COORDINATE_PX
from pigsim.counting.people import PERSON, PIG, ClassedTracks, classes_of
from pigsim.counting.stages import Counter, Tracker
from pigsim.counting.supports import Counts, Supports
from pigsim.counting.tables import (
    BACKWARD,
    FORWARD,
    NO_CROSSINGS,
    NO_ID,
    Crossings,
    Detections,
    Floats,
    Frame,
    Frames,
    Ints,
    Tracks,
    Vectors,
)

# A constructor may load a model.
_SLACK_TO_START = 6
# Totals beyond this many for each box and frame so far are no miscount, and would fill memory.
MOST_EVENTS_EACH = 10
MOST_EVENTS_AT_START = 1_000
_MOST_ZONES, _MOST_CORNERS = 50, 1_000


class _DetectionColumns(NamedTuple):
    index: int  # type: ignore[assignment]
    time_s: float
    xyxy_px: Floats  # (N, 4)
    score: Floats  # (N,)
    appearance: Vectors  # (N, D); D is 0 unless the tracker declares that it reads them


# `class_id` is no item of these tuples, since users' code may unpack them.
class DetectionFrame(_DetectionColumns):
    """One frame of detections, as a user's tracker sees it."""

    class_id: Ints  # (N,)


class TrackFrame(Frame):
    """One frame of tracks, as a user's counter sees it."""

    class_id: Ints  # (N,)


class _Adapter:
    def __init__(self, construct: Callable[[], Any], watchdog: Watchdog) -> None:
        self._watchdog = watchdog
        self._index: int | None = None
        self.wrapped = watchdog.run(construct, lambda: "while starting", _SLACK_TO_START)

    def _in_frame(self) -> str:
        return "before its first frame" if self._index is None else f"in frame {self._index}"

    @contextlib.contextmanager
    def _dropping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            # A program that hangs must not outlive its failure.
            if isinstance(self.wrapped, Program):
                self.wrapped.pigsim_kill()
            raise


class FrameCounter(_Adapter, Counter):
    """Turns running totals into events, which are timed at the frame in which a total rose."""

    def __init__(self, construct: Callable[[], Any], watchdog: Watchdog, counts: Counts) -> None:
        super().__init__(construct, watchdog)
        self._counts = counts
        self._totals = (0, 0)
        self._time_s = 0.0
        self._most_events = MOST_EVENTS_AT_START
        self._rises: list[tuple[float, int, int]] = []
        self.zones_px = watchdog.run(lambda: _zones_of(self.wrapped), lambda: "while starting")

    def advance(self, tracks: Tracks) -> Crossings:
        self._most_events += MOST_EVENTS_EACH * (len(tracks) + len(tracks.frames))
        with self._dropping_on_failure():
            self._watchdog.run(lambda: self._update_all(tracks), self._in_frame)
        return self._take_events()

    def finish(self) -> Crossings:
        with self._dropping_on_failure():
            self._watchdog.run(self._finish, lambda: "in finish")
        return self._take_events()

    def _finish(self) -> None:
        if hasattr(self.wrapped, "finish"):
            self._note(self.wrapped.finish())

    def _update_all(self, tracks: Tracks) -> None:
        update, class_id, row = self.wrapped.update, classes_of(tracks), 0
        for index, time_s, track_id, xyxy_px, score in tracks:
            self._index, self._time_s = index, time_s
            frame = TrackFrame(index, time_s, track_id.copy(), xyxy_px.copy(), score.copy())
            frame.class_id = class_id[row : (row := row + len(score))].copy()
            self._note(update(frame))

    def _note(self, answer: Any) -> None:
        totals = self._totals_in(answer)
        if totals == self._totals:
            return
        for direction, old, new in zip((FORWARD, BACKWARD), self._totals, totals, strict=True):
            if new < old:
                name = "forward" if direction == FORWARD else "backward"
                raise Nonsense(
                    f"returned a {name} total that fell from {old} to {new} "
                    "(totals run from the start of the clip)"
                )
            if new > self._most_events:
                raise Nonsense(f"returned {_shown(answer)}, far more than all the boxes so far")
            self._rises.append((self._time_s, direction, new - old))
        self._totals = totals

    def _totals_in(self, answer: Any) -> tuple[int, int]:
        forward: Any
        backward: Any
        answer = _plain(answer)
        if self._counts != "both" and isinstance(answer, Real):
            forward, backward = (0, answer) if self._counts == "backward" else (answer, 0)
        elif isinstance(answer, tuple | list) and len(answer) == 2:
            forward, backward = map(_plain, answer)
        else:
            raise Nonsense(f"returned {_shown(answer)} in place of two totals (forward, backward)")
        if not (_is_whole(forward) and _is_whole(backward)):
            raise Nonsense(f"returned {_shown(answer)}, where totals are whole numbers")
        if self._counts == "net":
            change = int(forward) - int(backward) - (self._totals[0] - self._totals[1])
            return self._totals[0] + max(change, 0), self._totals[1] + max(-change, 0)
        return (
            0 if self._counts == "backward" else int(forward),
            0 if self._counts == "forward" else int(backward),
        )

    def _take_events(self) -> Crossings:
        if not self._rises:
            return NO_CROSSINGS
        times_s, directions, repeats = zip(*self._rises, strict=True)
        self._rises = []
        time_s = np.repeat(times_s, repeats)
        return Crossings(
            time_s, time_s, np.repeat(directions, repeats), np.full(len(time_s), NO_ID)
        )


class FrameTracker(_Adapter, Tracker):
    """Collects each frame's ids and boxes, which are pigs' of score 1 unless it returns more."""

    def __init__(self, construct: Callable[[], Any], watchdog: Watchdog, about: Supports) -> None:
        super().__init__(construct, watchdog)
        self.needs_appearance, self._sees_people = about.appearance, about.people

    def advance(self, detections: Detections) -> Tracks:
        with self._dropping_on_failure():
            answers = self._watchdog.run(lambda: self._update_all(detections), self._in_frame)
        given = detections.frames
        frames = Frames.of_sizes(given.index, given.time_s, [len(ids) for ids, *_ in answers])
        columns = map(np.concatenate, zip(_NO_TRACKS, *answers, strict=True))
        track_id, xyxy_px, score, class_id = columns
        if self._sees_people:
            return ClassedTracks(frames, xyxy_px, score, track_id, class_id)
        return Tracks(frames, xyxy_px, score, track_id)

    def _update_all(self, detections: Detections) -> list[tuple[Ints, Floats, Floats, Ints]]:
        frames, class_id, answers = detections.frames, classes_of(detections), []
        bounds, times_s = frames.first_row.tolist(), frames.time_s.tolist()
        # Otherwise a tracker would see them or not, depending on who else is in the trial.
        appearance = detections.appearance[:, : None if self.needs_appearance else 0]
        columns: tuple[Any, ...] = (detections.xyxy_px, detections.score, appearance)
        for position, self._index in enumerate(frames.index.tolist()):
            rows = slice(bounds[position], bounds[position + 1])
            copies = (column[rows].copy() for column in columns)
            frame = DetectionFrame(self._index, times_s[position], *copies)
            frame.class_id = class_id[rows].copy()
            answers.append(_tracks_in(self.wrapped.update(frame)))
        return answers


_NO_TRACKS = (np.empty(0, np.int64), np.empty((0, 4)), np.empty(0), np.empty(0, np.int64))


def _zones_of(counter: object) -> dict[str, tuple[Point, ...]]:
    given = getattr(counter, "zones_px", {})
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if isinstance(given, Mapping) and len(given) <= _MOST_ZONES:
            zones = {shortened(name): np.array(each, np.float64) for name, each in given.items()}
            if all(map(_is_outline, zones.values())):
                return {name: tuple(map(tuple, each.tolist())) for name, each in zones.items()}
    raise Nonsense(
        f"has {_shown(given)} as zones_px, in place of up to {_MOST_ZONES} names that each have "
        f"2 to {_MOST_CORNERS:,} corners, such as {{'A': [(0, 300), (1920, 300), (1920, 400)]}}"
    )


def _is_outline(corners_px: Floats) -> bool:
    has_shape = corners_px.shape[1:] == (2,) and 2 <= len(corners_px) <= _MOST_CORNERS
    return has_shape and bool(abs(corners_px).max() <= MAX_COORDINATE_PX)


def _tracks_in(answer: Any) -> tuple[Ints, Floats, Floats, Ints]:
    """Checked copies of a tracker's answer, which it may go on changing."""
    try:
        given_id, given_px, *more = answer
        count = len(given_id)
        if count == len(given_px) == 0:
            return _NO_TRACKS
        ids, xyxy_px = np.asarray(given_id), np.array(given_px, np.float64)
        left_out = [np.ones(count), np.full(count, PIG)][len(more) :]
        score, class_id = (np.array(column, np.float64) for column in (*more, *left_out))
        if xyxy_px.shape != (count, 4) or {ids.shape, score.shape, class_id.shape} != {(count,)}:
            raise ValueError
    except (TypeError, ValueError, OverflowError):
        raise Nonsense(
            f"returned {_shown(answer)} in place of N ids and N boxes (track_id, xyxy_px)"
        ) from None
    if count > MAX_BOXES_PER_FRAME:
        raise Nonsense(f"returned {count} boxes, where the limit is {MAX_BOXES_PER_FRAME}")
    listed = ids.tolist()
    if ids.dtype.kind != "i" and not all(_is_whole(each) and abs(each) < 2**63 for each in listed):
        raise Nonsense(f"returned the ids {_shown(listed)}, which are not 64-bit whole numbers")
    if len({*listed, NO_ID}) - 1 < count - listed.count(NO_ID):
        raise Nonsense(f"returned the ids {_shown(listed)}, in which one is given twice")
    is_sound = (xyxy_px[:, :2] <= xyxy_px[:, 2:]).all() and abs(xyxy_px).max() <= MAX_COORDINATE_PX
    if not (is_sound and np.isfinite(score).all()):
        raise Nonsense("returned a box that is inverted, far out of any picture or not a number")
    if not {*class_id.tolist()} <= {PIG, PERSON}:
        raise Nonsense(f"returned a class_id that is neither {PIG} (pig) nor {PERSON} (person)")
    return ids.astype(np.int64), xyxy_px, score, class_id.astype(np.int64)


def _is_whole(value: Any) -> bool:
    if type(value) is int:
        return True
    return isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0


def _plain(value: Any) -> Any:
    """An array or tensor as Python's numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def _shown(answer: object) -> str:
    return shortened(reprlib.repr(answer))
