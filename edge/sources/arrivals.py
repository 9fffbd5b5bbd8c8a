"""When a live source's frames come, and from that, when they were taken."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

_Frame = TypeVar("_Frame")

_RECENT_FRAMES, _RECENT_STRETCHES = 40, 16
_MOST_CATCHING_UP_S = 0.5  # in one frame, on a source whose time runs slow
_MOST_DRIFT = 1e-4  # of a camera's clock against ours
_POLL_WAIT_S = 1.0  # a longer wait for a playlist's frame was a wait for its segment


class _Stretch(NamedTuple):
    """A part of the source's time with no gap in it."""

    after_s: float  # by the source's time
    zero_s: float  # the monotonic time at which the source's time was 0
    earliest_s: float  # monotonic: none of its frames is dated before this


class Arrivals:
    """Ties a source's time to `time.monotonic`. One thread receives, and any may ask.

    Frames are held up by networks, playlists and slow counting, but none comes before it was
    taken. So the one that came soonest dates the rest. `segment_s` is a playlist's longest.
    """

    def __init__(self, step_s: float, segment_s: float = 0.0) -> None:
        self._step_s, self._segment_s = step_s, segment_s
        self._stretches = [_Stretch(-math.inf, time.monotonic(), -math.inf)]
        self._waits_s: deque[float] = deque([0.0], maxlen=_RECENT_FRAMES)
        self._waiting_since_s: float | None = None
        self._polled_s = -math.inf

    def awaited(self, frames: Iterable[_Frame]) -> Iterator[tuple[_Frame, float]]:
        """Each frame, and how long it was waited for."""
        self._waiting_since_s = time.monotonic()
        for frame in frames:
            waited_s, self._waiting_since_s = self.silent_s(), None
            self._waits_s.append(waited_s)
            if waited_s > _POLL_WAIT_S:
                self._polled_s = time.monotonic()
            yield frame, waited_s
            self._waiting_since_s = time.monotonic()

    def silent_s(self) -> float:
        """How long the next frame has been waited for."""
        since_s = self._waiting_since_s
        return 0.0 if since_s is None else time.monotonic() - since_s

    def longest_wait_s(self) -> float | None:
        """For one of the latest frames, or None unless they came one by one, in real time."""
        waits_s = sorted(self._waits_s)
        is_paced = sum(waits_s[:-1]) > _RECENT_FRAMES * self._step_s / 2
        return waits_s[-1] if is_paced and not self._segment_s else None

    def note(self, time_s: float, taken_s: float | None = None) -> None:
        """The frame at `time_s` has come. `taken_s` is its monotonic time, where that is known."""
        came_s, waited_s, stretch = time.monotonic(), self._waits_s[-1], self._stretches[-1]
        if self._segment_s:
            rise_s = _MOST_DRIFT * waited_s
            # FFmpeg polls no sooner than this again, so the frame was on the server by then.
            if came_s - self._polled_s < self._segment_s / 2:
                came_s = self._polled_s
        else:
            # A frame that was waited for is fresh, and one that was not may be old.
            rise_s = min(waited_s, _MOST_CATCHING_UP_S) * (waited_s > self._step_s / 2)
        zero_s = min(came_s - time_s, stretch.zero_s + rise_s)
        self._stretches[-1] = stretch._replace(
            zero_s=zero_s if taken_s is None else taken_s - time_s
        )

    def cut(self, after_s: float, earliest_s: float | None = None) -> None:
        """What comes from now on moves no time up to `after_s`, and is dated later than those."""
        if earliest_s is None:
            earliest_s = self.monotonic_s(after_s)
        kept = [stretch for stretch in self._stretches if stretch.after_s < after_s]
        latest = _Stretch(after_s, self._stretches[-1].zero_s, earliest_s)
        self._stretches = [*kept[-_RECENT_STRETCHES:], latest]

    def source_now_s(self) -> float:
        """The source's time of a frame that was taken now."""
        return time.monotonic() - self._stretches[-1].zero_s

    def monotonic_s(self, time_s: float) -> float:
        """When the frame at `time_s` was taken."""
        stretches = self._stretches
        stretch = next(
            (each for each in reversed(stretches) if each.after_s < time_s), stretches[0]
        )
        return min(max(stretch.zero_s + time_s, stretch.earliest_s), time.monotonic())
