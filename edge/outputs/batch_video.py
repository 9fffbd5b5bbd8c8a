"""Recording each batch, with its own totals, for its receipt."""

import math
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import av

from pigsim.counting.errors import InputError
from pigsim.counting.gap import Gap
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Listener
from pigsim.counting.tables import Tracks
from pigsim.edge.log.clock import SETTLE_S
from pigsim.edge.log.recorder import Recorder
from pigsim.edge.outputs.annotated_video import annotated
from pigsim.edge.outputs.drawing import Painter
from pigsim.edge.outputs.video_store import FPS, VideoStore, part_writer
from pigsim.edge.picture import Image, Picture
from pigsim.edge.pipeline import Sighting

LONGEST_PAUSE_S = 2.0  # between two frames of a part

# Frames wait for their crossings to settle, so that the totals rise as the pigs cross. They are
# written before their batch is settled, so that its receipt has them all.
_HELD_S = 0.6 * SETTLE_S
_STILL_STEP_S = 0.5  # between frames while nothing moves
_PART_S = 10.0  # a kill loses the part that is being written
_WRITE_ERRORS = InputError, OSError, av.FFmpegError


class _OpenPart(NamedTuple):
    batch_id: int
    start_s: float
    add: Callable[[Image, float], None]


class BatchVideo(Listener[Sighting]):
    """Its times are steady. Video that cannot be written is left out, and the count goes on."""

    def __init__(self, recorder: Recorder, painter: Painter, most_bytes: float) -> None:
        self._recorder, self._painter = recorder, painter
        self._store = VideoStore(recorder.log.path, most_bytes)
        self._held: deque[tuple[float, Picture, Tracks]] = deque()
        self._taken_s = self._written_s = -math.inf
        self._file = ExitStack()
        self._part: _OpenPart | None = None

    def on_frames(self, sighting: Sighting, live: LiveCount) -> None:
        picture = sighting.picture
        steady_s = self._recorder.steady_s(picture.time_s)
        if steady_s - self._taken_s >= (_STILL_STEP_S if sighting.rested else 0.9 / FPS):
            self._taken_s = steady_s
            small = replace(picture, pixels=picture.scaled(self._painter.size_px))
            self._held.append((steady_s, small, live.tracks))
        self._write_until(steady_s - _HELD_S)

    def on_gap(self, gap: Gap) -> None:
        if gap.is_open:
            self._write_until(self._recorder.seen_s - _HELD_S)

    def on_end(self) -> None:
        self._write_until(math.inf)

    def close(self) -> None:
        self._part = None
        with suppress(*_WRITE_ERRORS):
            self._file.close()

    def _write_until(self, until_s: float) -> None:
        while self._held and self._held[0][0] <= until_s:
            self._write(*self._held.popleft())
        if self._part and until_s - self._written_s > LONGEST_PAUSE_S:
            self.close()

    def _write(self, steady_s: float, picture: Picture, tracks: Tracks) -> None:
        log, part = self._recorder.log, self._part
        batch = log.batch_at(steady_s)
        is_prompt = steady_s - self._written_s <= LONGEST_PAUSE_S
        if part and not (
            batch and batch.id == part.batch_id and is_prompt and steady_s < part.start_s + _PART_S
        ):
            self.close()
        if batch is None:
            return
        clock = f"{datetime.fromtimestamp(self._recorder.clock_time(steady_s)):%H:%M:%S}"
        totals = log.counts(batch.start_s, steady_s)
        image = annotated(self._painter, picture, tracks, *totals, clock)
        try:
            self._part = self._part or self._begin(batch.id, steady_s)
            self._part.add(image, steady_s - self._part.start_s)
            self._written_s = steady_s
        except _WRITE_ERRORS:
            self.close()

    def _begin(self, batch_id: int, start_s: float) -> _OpenPart:
        path = self._store.path_for(batch_id, start_s)
        self._file.callback(self._store.keep, path)
        add = self._file.enter_context(part_writer(path, self._painter.size_px))
        return _OpenPart(batch_id, start_s, add)
