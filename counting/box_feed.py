"""Saved boxes as a feed. A logger's consecutive files are one."""

from collections.abc import Callable, Generator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pigsim.counting.feed import Feed, FileSpan, StopTest
from pigsim.counting.gap import Gap
from pigsim.counting.io.joins import join_between
from pigsim.counting.io.recording import BoxRecording
from pigsim.counting.tables import Detections, Frames, Tracks

# Tracks are made and counted in pieces that stay in the processor's cache.
_FRAMES_AT_ONCE = 4_096


class SavedFrames(NamedTuple):
    boxes: Detections | Tracks


class BoxFeed(Feed[SavedFrames]):
    """`read_next(taken)` reads the file after the first `taken`, if there is one."""

    def __init__(
        self, recording: BoxRecording, read_next: Callable[[int], BoxRecording | None]
    ) -> None:
        self._recording, self._read_next = recording, read_next
        self.gate, self.holds_tracks = recording.gate, isinstance(recording.boxes, Tracks)
        self._files, self._was_stopped = [_span_of(recording)], False

    @property
    def files(self) -> list[FileSpan]:
        return self._files

    @property
    def stopped_early(self) -> bool:
        return self._was_stopped

    def read(self, should_stop: StopTest) -> Generator[SavedFrames | Gap, None, None]:
        while True:
            recording, span = self._recording, self._files[-1]
            self.warnings += recording.warnings
            yield from (gap.shifted(span.zero_s) for gap in recording.gaps)
            frames = recording.boxes.frames
            time_s = frames.time_s + span.zero_s
            for first in range(np.searchsorted(time_s, span.start_s), len(frames), _FRAMES_AT_ONCE):
                if should_stop():
                    self._was_stopped = True
                    return
                yield SavedFrames(
                    _shifted(recording.boxes.between(first, first + _FRAMES_AT_ONCE), span)
                )
            following = self._read_next(len(self._files))
            if following is None or (join := join_between(recording, following)) is None:
                return
            yield from (gap.shifted(span.zero_s) for gap in join.gaps)
            self._recording, zero_s = following, span.zero_s + join.later_by_s
            self._files.append(
                _span_of(following)._replace(
                    start_s=max(zero_s, time_s[-1] + 0.5 / recording.source_fps),
                    zero_s=zero_s,
                    first_index=span.first_index + round(join.later_by_s * recording.source_fps),
                )
            )


def _span_of(recording: BoxRecording) -> FileSpan:
    return FileSpan(recording.name, float(recording.boxes.frames.time_s[-1]), recording.damage)


def _shifted(boxes: Detections | Tracks, span: FileSpan) -> Detections | Tracks:
    if not span.zero_s:
        return boxes
    old = boxes.frames
    frames = Frames(old.index + span.first_index, old.time_s + span.zero_s, old.first_row)
    return replace(boxes, frames=frames)
