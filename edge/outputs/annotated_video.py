"""The source again, with the gate, tracks and running totals drawn on it."""

from collections.abc import Callable

from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Listener
from pigsim.counting.tables import BACKWARD, FORWARD, Tracks
from pigsim.edge.outputs.drawing import Painter
from pigsim.edge.picture import Image, Picture
from pigsim.edge.pipeline import Sighting

LONGEST_SIDE_PX = 1280
CLOSING_S = 1.0  # for which a video shows its final totals


class AnnotatedVideo(Listener[Sighting]):
    """Its owner adds the crossings to `totals`, since it knows which file they belong to."""

    def __init__(
        self, painter: Painter, add_frame: Callable[[Image, float], None], fps: float
    ) -> None:
        self._painter, self._add_frame, self._fps = painter, add_frame, fps
        self.totals = {FORWARD: 0, BACKWARD: 0}
        self._latest: tuple[Picture, Tracks] | None = None

    def on_frames(self, sighting: Sighting, live: LiveCount) -> None:
        self._latest = sighting.picture, live.tracks
        self._add_frame(self._drawn(*self._latest), sighting.picture.time_s)

    def on_end(self) -> None:
        """The last crossings are settled after the last frame, so that is shown again."""
        if self._latest:
            image, last_s = self._drawn(*self._latest), self._latest[0].time_s
            for step in range(1, max(1, round(CLOSING_S * self._fps)) + 1):
                self._add_frame(image, last_s + step / self._fps)

    def _drawn(self, picture: Picture, tracks: Tracks) -> Image:
        totals = self.totals
        return annotated(self._painter, picture, tracks, totals[FORWARD], totals[BACKWARD])


def annotated(
    painter: Painter, picture: Picture, tracks: Tracks, forward: int, backward: int, time: str = ""
) -> Image:
    totals = f"forward {forward}   backward {backward}   net {forward - backward}"
    caption = f"{totals}   {time or f'{picture.time_s:.1f} s'}"
    return painter.paint(picture, tracks.xyxy_px, tracks.track_id.tolist(), caption)
