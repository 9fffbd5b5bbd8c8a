"""Saved boxes as a feed. A logger's consecutive files are one."""

from collections.abc import Callable, Generator
from typing import NamedTuple

from pigsim.counting.feed import Feed, FileSpan, StopTest
from pigsim.counting.gap import Gap
from pigsim.counting.io.joins import join_between
from pigsim.counting.io.recording import BoxRecording
from pigsim.counting.tables import Detections, Tracks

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
        self.gate, self.holds_tracks = recording.gate, isinstance(recording.looks.listed, Tracks)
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
            for first in range(0, len(recording.looks), _FRAMES_AT_ONCE):
                if should_stop():
                    self._was_stopped = True
                    return
                boxes = recording.looks.between(first, first + _FRAMES_AT_ONCE)
                if span.zero_s:
                    boxes = boxes.shifted(span.zero_s, span.first_index)
                if boxes.frames.time_s[0] < span.start_s:  # the last file covered that time
                    boxes = boxes.keeping_frames(boxes.frames.time_s >= span.start_s)
                if len(boxes.frames):
                    yield SavedFrames(boxes)
            end_s = span.zero_s + recording.looks.listed.frames.time_s[-1]
            following = self._read_next(len(self._files))
            if following is None:
                return
            join = join_between(recording, following)
            yield from (gap.shifted(span.zero_s) for gap in join.gaps)
            if join.later_by_s is None:
                return
            self._recording, zero_s = following, span.zero_s + join.later_by_s
            self._files.append(
                _span_of(following)._replace(
                    start_s=max(zero_s, end_s + 0.5 / recording.source_fps),
                    zero_s=zero_s,
                    first_index=span.first_index + round(join.later_by_s * recording.source_fps),
                )
            )


def _span_of(recording: BoxRecording) -> FileSpan:
    end_s = float(recording.looks.listed.frames.time_s[-1])
    return FileSpan(recording.name, end_s, recording.damage)
