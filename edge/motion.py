"""Deciding how much of each frame the network must see: none, the half that moves, or all."""

import math
from enum import Enum

import cv2
import numpy as np
from numpy.typing import NDArray

from pigsim.edge.framing import Strip
from pigsim.edge.picture import Image, Size, resized

# Averaging cells of 4x4 pixels hides sensor noise, and a cell is still far smaller than a pig.
_CELL_PX = 4
_MOST_CHANGE = 6.0  # grey levels
_MOST_CHANGE_OF_CONTRAST = 0.5  # in a dim picture a pig differs from the floor by less
_WHOLE_EVERY_S, _WHOLE_AT_REST_EVERY_S = 0.5, 2.0
_AT_REST_COMPARED_EVERY_S = 0.15  # no pig comes and goes in this time
_MARGIN_PX = 8
_NARROWEST_STRIP_PX = 128


class Attention(Enum):
    NOTHING = "nothing"  # the last boxes still hold
    WHOLE = "whole"


class Activity(Enum):
    """What a frame showed. Unless something moved, it has the boxes of an earlier frame."""

    MOVING = "moving"
    STILL = "still"
    SKIPPED = "skipped"  # it lay between two still frames, and was never even scaled


class Motion:
    """Compares each input with what the network last saw there, so slow change adds up.

    `strip` gives the axis and the width of the part that may be looked at alone.
    """

    def __init__(self, strip: Strip | None, stride: int, *, rest: bool) -> None:
        self._strip_form, self._stride, self._rest = strip, stride, rest
        self._axis = strip.axis if strip else 0
        self._strip: Strip | None = None
        self._seen: Image | None = None
        self._whole_s = -math.inf
        self._allowed_change = 0.0
        self._rested_s = -math.inf  # the time of the last input, if nothing had moved in it

    def can_wait(self, time_s: float) -> bool:
        """Whether a frame may wait for a later one to show if anything has moved."""
        return time_s - self._rested_s < _AT_REST_COMPARED_EVERY_S

    def sees_change(self, image: Image) -> bool:
        return self._moving_span_px(_cells_of(image)) is not None

    def look_at(self, image: Image, time_s: float) -> Attention | Strip:
        """What the network must see of this input. It is then taken to have seen that."""
        height, width, _ = image.shape
        cells, since_s = _cells_of(image), time_s - self._whole_s
        moving_px = self._moving_span_px(cells)
        is_resting = self._rest and moving_px is None and since_s < _WHOLE_AT_REST_EVERY_S
        self._rested_s = time_s if is_resting else -math.inf
        if is_resting:
            return Attention.NOTHING
        strip = self._strip if since_s < _WHOLE_EVERY_S else None
        if strip and self._seen is not None and (moving_px is None or strip.holds(*moving_px)):
            strip.of(self._seen, _CELL_PX)[:] = strip.of(cells, _CELL_PX)
            return strip
        if moving_px is not None:
            self._strip = self._strip_around(*moving_px, (width, height)[self._axis])
        # The middle of the input is picture, never padding.
        rows, columns, _ = cells.shape
        middle = cells[rows // 3 : rows - rows // 3, columns // 3 : columns - columns // 3]
        contrast = float(cv2.meanStdDev(middle)[1].max())
        self._allowed_change = min(_MOST_CHANGE, _MOST_CHANGE_OF_CONTRAST * contrast)
        self._seen, self._whole_s = cells, time_s
        return Attention.WHOLE

    def _moving_span_px(self, cells: Image) -> tuple[int, int] | None:
        if self._seen is None:
            return None
        change: NDArray[np.uint8] = np.asarray(cv2.absdiff(cells, self._seen))
        # Axis 0 is x, which is the image's second: taking the most over rows leaves the columns.
        moving = np.flatnonzero(change.max(axis=self._axis).max(axis=1) > self._allowed_change)
        return (int(moving[0]) * _CELL_PX, int(moving[-1] + 1) * _CELL_PX) if len(moving) else None

    def _strip_around(self, first_px: int, last_px: int, extent_px: int) -> Strip | None:
        if (form := self._strip_form) is None:
            return None
        # On the network's own grid, a pig gets the box that it would in the whole input.
        steps = round((first_px + last_px - form.width_px) / 2 / self._stride)
        start_px = min(max(steps * self._stride, 0), extent_px - form.width_px)
        strip = form._replace(start_px=start_px)
        fits = strip.holds(max(first_px - _MARGIN_PX, 0), min(last_px + _MARGIN_PX, extent_px))
        return strip if fits else None


def _cells_of(image: Image) -> Image:
    height, width, _ = image.shape
    halved = resized(image, (width // 2, height // 2))
    return resized(halved, (width // _CELL_PX, height // _CELL_PX))


def half_strip(input_px: Size, axis: int, stride: int) -> Strip | None:
    """Half of an input along `axis`, unless that would be too narrow to be worth it."""
    width_px = math.ceil(input_px[axis] / 2 / stride) * stride
    return Strip(axis, 0, width_px) if _NARROWEST_STRIP_PX <= width_px < input_px[axis] else None
