"""The source again, with the gate, tracks and running totals drawn on it."""

from collections.abc import Callable

from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Listener
from pigsim.edge.outputs.drawing import Painter
from pigsim.edge.picture import Image
from pigsim.edge.pipeline import Sighting

LONGEST_SIDE_PX = 1280


class AnnotatedVideo(Listener[Sighting]):
    def __init__(self, painter: Painter, add_frame: Callable[[Image, float], None]) -> None:
        self._painter, self._add_frame = painter, add_frame

    def on_frames(self, sighting: Sighting, live: LiveCount) -> None:
        self._add_frame(annotated(self._painter, sighting, live), sighting.picture.time_s)


def annotated(painter: Painter, sighting: Sighting, live: LiveCount) -> Image:
    tracks, picture = live.tracks, sighting.picture
    totals = f"forward {live.forward}   backward {live.backward}   net {live.net}"
    caption = f"{totals}   {picture.time_s:.1f} s"
    return painter.paint(picture, tracks.xyxy_px, tracks.track_id.tolist(), caption)
