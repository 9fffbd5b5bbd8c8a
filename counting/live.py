"""Counting frame by frame, as a camera delivers them."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from pigsim.counting.compiled import kernel
from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.kernel_stages import KernelCounter, KernelTracker, Rows, entry_point, tracks_of
from pigsim.counting.limits import MAX_BOXES_PER_FRAME
from pigsim.counting.stages import StagePair
from pigsim.counting.tables import (
    BACKWARD,
    FORWARD,
    NO_CROSSINGS,
    Crossings,
    Detections,
    Floats,
    Frames,
    Tracks,
    bad_box,
    first_bad_box,
    read_only,
)

_FLOAT = np.dtype(np.float64)
_NO_BOXES, _NO_SCORES = read_only(np.empty((0, 4)), _FLOAT), read_only((), _FLOAT)


class LiveCount:
    """A tracker and a counter that take one frame of detections at a time.

    The events are those that the same frames give in one batch. Memory does not grow with time.
    """

    def __init__(self, gate: Gate, stages: StagePair) -> None:
        self.gate, self.stages = gate, stages
        self.forward = self.backward = self.frames = 0
        self._latest_s = -math.inf
        self._tracks: Tracks | None = None
        self._given = Rows.blank(np.zeros(1), MAX_BOXES_PER_FRAME)
        self._tracked = Rows.blank(self._given.time_s, MAX_BOXES_PER_FRAME)
        tracker, counter = stages.make_tracker(gate), stages.make_counter(gate)
        self.tracker, self.counter = tracker, counter
        # Building tables would cost several times what the kernels do, so they share buffers.
        self._kernels = (
            (tracker, counter)
            if isinstance(tracker, KernelTracker) and isinstance(counter, KernelCounter)
            else None
        )

    @property
    def net(self) -> int:
        return self.forward - self.backward

    @property
    def tracks(self) -> Tracks:
        """The tracks of the latest frame, or of the latest table."""
        if self._tracks is None:
            rows = Rows._make(column.copy() for column in self._tracked)
            self._tracks = tracks_of(rows, np.array([self.frames - 1]))
        return self._tracks

    def update(
        self,
        xyxy_px: ArrayLike,
        score: ArrayLike = 1.0,
        time_s: float | None = None,
        appearance: ArrayLike | None = None,
    ) -> Crossings:
        """Take a frame's boxes (N, 4), and return the crossings that it settled.

        Call it for empty frames too. Without `time_s`, frames are taken to be evenly spaced.
        A frame that is refused changes nothing.
        """
        if time_s is None:
            time_s = self.frames / self.gate.fps
        if not self._latest_s < time_s < math.inf:
            raise InputError(
                f"frame {self.frames + 1}: time {time_s:g} s must be finite and later than the "
                f"last frame's, {self._latest_s:g} s."
            )
        count = self._load(xyxy_px, score, time_s)
        given = self._given
        if self._kernels is None or self.tracker.needs_appearance:
            frames = Frames.of_sizes([self.frames], [time_s], [count])
            vectors = np.asarray(() if appearance is None else appearance, np.float32)
            boxes, scores = given.xyxy_px[:count].copy(), given.score[:count].copy()
            return self.advance(Detections(frames, boxes, scores, vectors))
        tracker, counter = self._kernels
        self._tracked, self._tracks = tracker.advance_rows(given, self._tracked), None
        self._latest_s = time_s
        self.frames += 1
        return self._tallied(counter.advance_rows(self._tracked))

    def advance(self, boxes: Detections | Tracks) -> Crossings:
        """Take a table of one frame or more. Tracks go straight to the counter."""
        self._tracks = boxes if isinstance(boxes, Tracks) else self.tracker.advance(boxes)
        crossings = self.counter.advance(self._tracks)
        self._latest_s = boxes.frames.time_s[-1]
        self.frames += len(boxes.frames)
        return self._tallied(crossings)

    def wait_until(self, time_s: float) -> Crossings:
        """No frame has come by this time. Return the crossings that the wait has settled."""
        if time_s <= self._latest_s:
            return NO_CROSSINGS
        crossings = self.update(_NO_BOXES, _NO_SCORES, time_s)
        self.frames -= 1
        return crossings

    def finish(self) -> Crossings:
        """End the input, and return the crossings that were still pending."""
        return self._tallied(self.counter.finish())

    def _load(self, xyxy_px: ArrayLike, score: ArrayLike, time_s: float) -> int:
        try:
            boxes = np.ascontiguousarray(xyxy_px, _FLOAT)
            scores = np.ascontiguousarray(score, _FLOAT)
            if not (count := len(boxes)):
                boxes, scores = _NO_BOXES, _NO_SCORES
            elif count > MAX_BOXES_PER_FRAME or boxes.shape != (count, 4):
                raise ValueError
            elif scores.shape != (count,):
                scores = np.full(count, scores)
        except (TypeError, ValueError):
            raise InputError(
                f"frame {self.frames + 1}: give boxes in the shape (N, 4) and N scores, "
                f"with N at most {MAX_BOXES_PER_FRAME}."
            ) from None
        if (row := _frame_loader()(boxes, scores, time_s, self._given)) >= 0:
            raise bad_box(self.frames, boxes[row], scores[row])
        return count

    def _tallied(self, crossings: Crossings) -> Crossings:
        if crossings is NO_CROSSINGS:
            return crossings
        directions = crossings.direction.tolist()
        self.forward += directions.count(FORWARD)
        self.backward += directions.count(BACKWARD)
        return crossings


@kernel
def _load_frame(xyxy_px: Floats, score: Floats, time_s: float, given: Rows) -> int:
    """Make these boxes the one frame of `given` and return -1, or return the row of a bad one."""
    bad_row = first_bad_box(xyxy_px, score, len(score))
    if bad_row < 0:
        given.time_s[0], given.first_row[1] = time_s, len(score)
        for row in range(len(score)):
            given.score[row] = score[row]
            for side in range(4):
                given.xyxy_px[row, side] = xyxy_px[row, side]
    return bad_row


@cache
def _frame_loader() -> Callable[..., int]:
    return entry_point(_load_frame, _NO_BOXES, _NO_SCORES, 0.0, Rows.blank(np.zeros(1), 0))
