"""Drawing the gate, the tracks and the totals on a picture."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.tables import NO_ID, Floats
from pigsim.edge.framing import Framing
from pigsim.edge.picture import Image, Picture, Size

Colour = tuple[int, int, int]

_LINE, _ZONE, _ARROW = (0, 230, 255), (255, 200, 80), (90, 255, 90)
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


class Painter:
    """Draws frames of `size_px`.

    `zone_edges_px` are the counter's zone boundaries, as distances forward from the line.
    """

    shows_ids = True

    def __init__(
        self, zone_edges_px: Sequence[float], gate: Gate, framing: Framing, size_px: Size
    ) -> None:
        self._gate, self._zone_edges_px, self.size_px = gate, zone_edges_px, size_px
        self._scale = size_px / np.array(gate.frame_size_px)
        self._text_size = max(0.4, max(self.size_px) / 1800)
        self._thickness = max(1, round(max(self.size_px) / 640))
        left, top, kept_width, kept_height = framing.window_px
        window = np.array([(left, top), (left + kept_width, top + kept_height)])
        (left, top), (right, bottom) = (window * self.size_px // framing.scaled_px).tolist()
        self._unseen: list[slice | tuple[slice, slice]] = [
            np.s_[:top],
            np.s_[bottom:],
            np.s_[top:bottom, :left],
            np.s_[top:bottom, right:],
        ]

    def paint(self, picture: Picture, xyxy_px: Floats, ids: Sequence[int], caption: str) -> Image:
        """The picture with the gate and these boxes. What the detector does not see is darkened."""
        image = picture.scaled(self.size_px).copy()
        for part in self._unseen:
            image[part] //= 3
        for box, track_id in zip(xyxy_px, ids, strict=True):
            corner, colour = self._at(box[:2]), _colour_of(track_id)
            cv2.rectangle(image, corner, self._at(box[2:]), colour, self._thickness)
            if self.shows_ids and track_id != NO_ID:
                self._write(image, str(track_id), corner, colour)
        self._draw_gate(image)
        if caption:
            self._write(image, caption, (0, 0), _WHITE)
        return image

    def _draw_gate(self, image: Image) -> None:
        gate, thickness = self._gate, self._thickness
        ends, normal = np.array(gate.visible_ends_px()), np.array(gate.normal)
        for distance_px in self._zone_edges_px:
            start, end = ends + distance_px * normal
            cv2.line(image, self._at(start), self._at(end), _ZONE, 1, cv2.LINE_AA)
        cv2.line(image, self._at(ends[0]), self._at(ends[1]), _LINE, thickness + 1, cv2.LINE_AA)
        tail = ends.mean(axis=0)
        tip = tail + normal * min(0.15 * gate.frame_depth_px, 0.8 * gate.room_px()[1])
        cv2.arrowedLine(
            image, self._at(tail), self._at(tip), _ARROW, thickness + 1, cv2.LINE_AA, tipLength=0.25
        )
        x, y = self._at(tip)
        self._write(image, "forward", (x + 4 * thickness, y + 4 * thickness), _ARROW)

    def _write(self, image: Image, text: str, corner: tuple[int, int], colour: Colour) -> None:
        (width, height), below = cv2.getTextSize(text, _FONT, self._text_size, 1)
        left, top = min(max(corner[0], 0), self.size_px[0] - width - 6), max(corner[1], 0)
        cv2.rectangle(image, (left, top), (left + width + 6, top + height + below + 4), _BLACK, -1)
        origin = (left + 3, top + height + 2)
        cv2.putText(image, text, origin, _FONT, self._text_size, colour, 1, cv2.LINE_AA)

    def _at(self, point_px: Floats) -> tuple[int, int]:
        x, y = (point_px * self._scale).tolist()
        return round(x), round(y)


def _colour_of(track_id: int) -> Colour:
    if track_id == NO_ID:
        return _WHITE
    # Steps of the golden ratio keep consecutive ids far apart in hue.
    blue, green, red = colorsys.hsv_to_rgb(track_id * 0.618034 % 1, 0.7, 255)
    return int(blue), int(green), int(red)
