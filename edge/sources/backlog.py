"""Decoded frames on their way from the thread that receives them to the one that counts."""

import threading
from collections import deque

from pigsim.counting.gap import Gap, merged
from pigsim.edge.picture import Picture

_MOST_PIXELS = 60 * 1920 * 1080
_LEAST_PICTURES = 8
_POLL_S = 0.1


class Backlog:
    """When it is full, a sender that `can_wait` does so until `closed`. Any other loses frames."""

    def __init__(self, closed: threading.Event, *, can_wait: bool) -> None:
        self._closed, self._can_wait = closed, can_wait
        self._items: deque[Picture | Gap] = deque()
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._items)

    def add(self, picture: Picture, gaps: list[Gap]) -> None:
        width, height = picture.size_px
        with self._changed:
            while self._is_holding_back() and not self._closed.is_set():
                self._changed.wait(_POLL_S)
            if self._closed.is_set():
                return
            self._items.extend([*gaps, picture])
            most = max(_LEAST_PICTURES, _MOST_PIXELS // (width * height))
            if len(self._items) > most and not self._can_wait:
                self._thin()
            self._changed.notify_all()

    def take(self) -> Picture | Gap | None:
        """The oldest item, or None if none comes within a moment."""
        with self._changed:
            if not (self._items or self._closed.is_set()):
                self._changed.wait(_POLL_S)
            self._changed.notify_all()
            return self._items.popleft() if self._items else None

    def _is_holding_back(self) -> bool:
        return self._can_wait and len(self._items) >= _LEAST_PICTURES

    def _thin(self) -> None:
        """Drop every second picture: trackers bridge many short gaps better than one long one."""
        gaps = [item for item in self._items if isinstance(item, Gap)]
        pictures = [item for item in self._items if isinstance(item, Picture)]
        reason = "frames were dropped, since counting fell behind"
        gaps.append(Gap(pictures[0].time_s, pictures[-1].time_s, reason))
        self._items = deque([*merged(gaps), *pictures[::-2][::-1]])
