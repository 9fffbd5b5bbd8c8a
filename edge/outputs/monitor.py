"""The latest of a running count, for a page. The count only leaves things here, and never waits."""

from collections import deque
from pathlib import Path

import cv2

from pigsim.counting.events import EventRecord
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Listener
from pigsim.counting.tables import Tracks
from pigsim.edge.log.recorder import Recorder
from pigsim.edge.outputs.drawing import Painter
from pigsim.edge.picture import Picture
from pigsim.edge.pipeline import Sighting

_EVENTS_KEPT = 1000
_NAMING_THE_CAMERA = ("source", "log")  # a secret in a URL's path cannot be recognised


class Monitor(Listener[Sighting]):
    """One thread counts, and one other reads."""

    def __init__(self) -> None:
        self.url = ""
        self.log_path: Path | None = None  # once the count has begun
        self.run: int | None = None  # its id in the log
        self.totals = 0, 0  # forward and backward, over all of the log's runs
        self._events: deque[EventRecord] = deque(maxlen=_EVENTS_KEPT)
        self._latest: tuple[Picture, Tracks] | None = None
        self._drawn: tuple[Picture, bytes] | None = None

    def begin(self, recorder: Recorder, painter: Painter) -> None:
        self._painter, self.run, self.log_path = painter, recorder.run, recorder.log.path.absolute()

    def add_event(self, event: EventRecord) -> None:
        if event["type"] in ("start", "crossing"):
            self.totals = event["forward"], event["backward"]
        number = self._events[-1]["number"] + 1 if self._events else 1
        shown = {key: value for key, value in event.items() if key not in _NAMING_THE_CAMERA}
        self._events.append({"number": number, **shown})

    def on_frames(self, sighting: Sighting, live: LiveCount) -> None:
        self._latest = sighting.picture, live.tracks

    def events_after(self, number: int) -> list[EventRecord]:
        return [event for event in self._events.copy() if event["number"] > number]

    def jpeg(self) -> bytes | None:
        """The latest frame, with the line and the tracks. It is drawn once, if anyone asks."""
        if (latest := self._latest) is None:
            return None
        picture, tracks = latest
        if self._drawn is None or self._drawn[0] is not picture:
            image = self._painter.paint(picture, tracks.xyxy_px, tracks.track_id.tolist(), "")
            coded = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 80))[1]
            self._drawn = picture, coded.tobytes()
        return self._drawn[1]
