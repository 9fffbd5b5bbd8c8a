"""A recorder's consecutive files as one source."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from itertools import chain

from pigsim.counting.feed import FileSpan, StopTest
from pigsim.counting.gap import Gap
from pigsim.counting.io.file_names import form_of
from pigsim.edge.picture import Picture
from pigsim.edge.sources.continuity import (
    FRAMES_EACH_SIDE,
    Continuity,
    continuity,
    is_moving,
    is_one_scene,
)
from pigsim.edge.sources.source import Source


class Segments(Source):
    """Goes on into each next file for as long as its pictures follow on from the last one's.

    `open_next(taken)` opens the file after the first `taken`, or gives None if none can follow.
    """

    def __init__(self, first: Source, open_next: Callable[[int], Source | None]) -> None:
        self._file, self._open_next = first, open_next
        self.name, self.paths, self.first = first.name, first.paths, first.first
        self.fps, self.decoder, self.duration_s = first.fps, first.decoder, first.duration_s
        self.is_photos, self._spans = first.is_photos, list(first.files)

    @property
    def files(self) -> list[FileSpan]:
        return self._spans

    def least_step_s(self, max_fps: float) -> float:
        return self._file.least_step_s(max_fps)

    def read(self, should_stop: StopTest) -> Generator[Picture | Gap, None, None]:
        latest: deque[Picture] = deque(maxlen=FRAMES_EACH_SIDE)
        items: Iterator[Picture | Gap] | None = self._file.read(should_stop)
        while items is not None:
            span = self._spans[-1]
            for item in items:
                if isinstance(item, Gap):
                    yield item.shifted(span.zero_s)
                else:
                    index, time_s = item.index + span.first_index, item.time_s + span.zero_s
                    latest.append(replace(item, index=index, time_s=time_s))
                    yield latest[-1]
            self._spans[-1] = span._replace(damage=self._file.damage)
            self.was_read_to_end = self._file.was_read_to_end
            goes_on = self.was_read_to_end and not should_stop()
            items = self._next_file(list(latest), should_stop) if goes_on else None

    def close(self) -> None:
        self._file.close()

    def _next_file(self, latest: list[Picture], stop: StopTest) -> Iterator[Picture | Gap] | None:
        """The items of the next file, which is then the current one, if it belongs here."""
        self._file.close()
        if (file := self._open_next(len(self._spans))) is None:
            return None
        last_name, self._file = self._file.name, file
        if file.size_px != self.size_px:
            return None
        items, ahead = file.read(stop), list[Picture | Gap]()
        while len(ahead) < FRAMES_EACH_SIDE and (item := next(items, None)):
            ahead.append(item)
        if not (earliest := [item for item in ahead if isinstance(item, Picture)]):
            return None
        last = latest[-1]
        step_s = last.time_s - latest[-2].time_s if len(latest) > 1 else 1 / self.fps
        step_s = min(step_s, 2 / self.fps)
        is_series = form_of(last_name) == form_of(file.name)
        if continuity(latest, earliest, is_expected=is_series) is Continuity.LEAPS:
            is_cut = is_moving(latest) or is_moving(earliest)
            if not (is_series and is_cut and is_one_scene(last, earliest[0])):
                return None
            reason = f"footage is missing or repeated between {last_name} and {file.name}"
            ahead.insert(0, Gap(-step_s, 0.0, reason))
        start_s = last.time_s + step_s
        self._spans.append(
            file.files[0]._replace(start_s=start_s, zero_s=start_s, first_index=last.index + 1)
        )
        return chain(ahead, items)
