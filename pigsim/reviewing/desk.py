"""The videos of one review: which are ready, and the one that is open."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.gate import Line
from pigsim.counting.stages import StagePair
from pigsim.reviewing.results import Reviewed, ReviewedVideo
from pigsim.reviewing.video_review import VideoReview


@dataclass
class DeskVideo:
    path: Path
    progress: float = 0.0  # the share of it that has been prepared
    is_ready: bool = False
    failure: str | None = None


class Desk:
    """Only one video is held in memory. One with no marks starts at the line of the last."""

    def __init__(self, videos: Sequence[Path], stages: StagePair, line: Line | None) -> None:
        self.videos = [DeskVideo(path) for path in videos]
        self.stages, self._given_line = stages, line
        self._open: tuple[int, VideoReview] | None = None
        self._results: dict[int, ReviewedVideo | None] = {}
        self._lock = threading.Lock()

    @contextmanager
    def using(self, number: int) -> Iterator[VideoReview]:
        """A video's review, for one thread at a time."""
        if not (0 <= number < len(self.videos) and self.videos[number].is_ready):
            raise InputError("that video is not ready.")
        with self._lock:
            try:
                if self._open is None or self._open[0] != number:
                    self._open = number, self._opened(number)
                yield self._open[1]
            except StageFailure as failure:
                raise InputError(str(failure)) from None

    def result(self) -> Reviewed:
        with self._lock:
            self._note_result()
        done = (self._results[number] for number in sorted(self._results))
        failures = {str(each.path): each.failure for each in self.videos if each.failure}
        return Reviewed(tuple(filter(None, done)), failures)

    def _opened(self, number: int) -> VideoReview:
        self._note_result()
        last = self._open[1].last_gate if self._open else None
        line = None if number in self._results else self._given_line
        review = VideoReview(self.videos[number].path, self.stages, line, last)
        self._results[number] = None
        return review

    def _note_result(self) -> None:
        if self._open:
            number, review = self._open
            with suppress(InputError, StageFailure):  # the page has said why
                self._results[number] = review.result()
