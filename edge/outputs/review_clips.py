"""A short annotated clip of each doubt and gap."""

import re
from collections import deque
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from pigsim.counting.doubt import Doubt
from pigsim.counting.gap import Gap
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Listener
from pigsim.edge.log.clock import SETTLE_S
from pigsim.edge.outputs.annotated_video import annotated
from pigsim.edge.outputs.drawing import Painter
from pigsim.edge.outputs.video_writer import video_writer
from pigsim.edge.picture import Image
from pigsim.edge.pipeline import Sighting
from pigsim.outputs.kinds import REVIEW_CLIP

LONGEST_SIDE_PX = 640

_FPS = 15.0
_CONTEXT_S = 2.0  # shown before and after the doubt
_FRAMES_KEPT = 1800  # two minutes, as JPEG: a counter may report a doubt long after it began
_LONGEST_CLIP_S = 30.0
_LONGEST_PAUSE_S = 1.0  # how long the picture freezes at a gap


class ReviewClips(Listener[Sighting]):
    """Writes into `folder`, with names that begin with `prefix`."""

    def __init__(self, painter: Painter, folder: Path, prefix: str) -> None:
        self._painter, self._folder, self._prefix = painter, folder, prefix
        self._recent: deque[tuple[float, bytes]] = deque(maxlen=_FRAMES_KEPT)
        self._pending: list[Doubt] = []
        self.paths: deque[Path] = deque(maxlen=10_000)

    def on_frames(self, sighting: Sighting, live: LiveCount) -> None:
        time_s = sighting.picture.time_s
        if not self._recent or time_s - self._recent[-1][0] >= 0.8 / _FPS:
            image = annotated(
                self._painter, sighting.picture, live.tracks, live.forward, live.backward
            )
            jpeg = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 80))[1]
            self._recent.append((time_s, jpeg.tobytes()))
        # The counter may yet report a doubt that belongs in the same clip.
        while self._pending and time_s >= self._pending[0].end_s + _CONTEXT_S + SETTLE_S:
            self._write(self._pending.pop(0))

    def on_doubt(self, doubt: Doubt) -> None:
        """Doubts that overlap share a clip, up to a length."""
        joined: list[Doubt] = []
        for each in sorted([*self._pending, doubt]):
            last = joined[-1] if joined else None
            if (
                last is not None
                and each.start_s <= last.end_s + _CONTEXT_S
                and each.end_s <= max(last.end_s, last.start_s + _LONGEST_CLIP_S)
            ):
                joined[-1] = last._replace(end_s=max(last.end_s, each.end_s))
            else:
                joined.append(each)
        self._pending = joined

    def on_gap(self, gap: Gap) -> None:
        self.on_doubt(Doubt(*gap[:3]))

    def on_end(self) -> None:
        while self._pending:
            self._write(self._pending.pop(0))

    def _write(self, doubt: Doubt) -> None:
        start_s, end_s = doubt.start_s - _CONTEXT_S, doubt.end_s + _CONTEXT_S
        frames = [frame for frame in self._recent if start_s <= frame[0] <= end_s]
        if not frames:
            return
        reason = "-".join(re.findall(r"[a-z0-9]+", doubt.reason.lower()))[:40].rstrip("-")
        path = self._folder / f"{self._prefix}-{doubt.start_s:08.2f}s-{reason}.mp4"
        with video_writer(path, self._painter.size_px, _FPS, comment=REVIEW_CLIP.mark) as add:
            clip_s, last_s = 0.0, frames[0][0]
            for time_s, jpeg in frames:
                clip_s, last_s = clip_s + min(time_s - last_s, _LONGEST_PAUSE_S), time_s
                image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
                add(cast(Image, image), clip_s)
        self.paths.append(path)
