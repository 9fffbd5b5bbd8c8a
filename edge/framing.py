"""How a picture becomes a network's input, and how boxes come back to the picture's pixels.

picture                       input
+---+--------+---+            +------------+
|   | region |   |   scaled   |  padding   |
|   |        |   |   ----->   |  [region]  |
+---+--------+---+            +------------+
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.io.sequence_info import Region
from pigsim.counting.tables import Flags, Floats
from pigsim.edge.picture import Image, Picture, Size

WHOLE: Region = (0.0, 0.0, 1.0, 1.0)

# What is kept beyond each end of the line: room for pigs that overhang it or arrive at a slant.
_MARGIN_OF_LINE, _MARGIN_OF_DEPTH = 0.25, 0.2


class Strip(NamedTuple):
    """A part of an input that reaches right across it."""

    axis: int  # 0 if it spans some of the columns, and 1 if some of the rows
    start_px: int
    width_px: int

    def holds(self, first_px: int, last_px: int) -> bool:
        return self.start_px <= first_px and last_px <= self.start_px + self.width_px

    def of(self, image: Image, shrunk_by: int = 1) -> Image:
        span = slice(self.start_px // shrunk_by, (self.start_px + self.width_px) // shrunk_by)
        return image[span] if self.axis else image[:, span]


@dataclass(frozen=True)
class Framing:
    scaled_px: Size  # the whole picture's size once scaled
    window_px: tuple[int, int, int, int]  # left, top, width and height of the part that is kept
    input_px: Size
    padding_px: tuple[int, int]  # left and top

    @classmethod
    def at_scale(cls, size_px: Size, scale: float, stride: int, region: Region) -> "Framing":
        """The smallest input, in multiples of `stride`, that holds the region at `scale`."""
        scaled = max(1, round(size_px[0] * scale)), max(1, round(size_px[1] * scale))
        width, height = (math.ceil(side / stride) * stride for side in _extent(scaled, region))
        return cls._around(scaled, region, (width, height))

    @classmethod
    def filling(cls, size_px: Size, input_px: Size, region: Region) -> "Framing":
        """The region as large as a given input allows. Cropping alone never enlarges it."""
        extent = _extent(size_px, region)
        whole_scale = min(input_px[0] / size_px[0], input_px[1] / size_px[1])
        scale = min(input_px[0] / extent[0], input_px[1] / extent[1], max(1.0, whole_scale))
        scaled = max(1, round(size_px[0] * scale)), max(1, round(size_px[1] * scale))
        return cls._around(scaled, region, input_px)

    @classmethod
    def _around(cls, scaled_px: Size, region: Region, input_px: Size) -> "Framing":
        """Centre the input on the region, and fill it with picture before any padding."""
        width, height = min(input_px[0], scaled_px[0]), min(input_px[1], scaled_px[1])
        left = round((region[0] + region[2]) * scaled_px[0] / 2 - width / 2)
        top = round((region[1] + region[3]) * scaled_px[1] / 2 - height / 2)
        left = min(max(left, 0), scaled_px[0] - width)
        top = min(max(top, 0), scaled_px[1] - height)
        padding_px = (input_px[0] - width) // 2, (input_px[1] - height) // 2
        return cls(scaled_px, (left, top, width, height), input_px, padding_px)

    def narrowed(self, strip: Strip) -> "Framing":
        """The framing of a strip of this one's input."""
        window, size, padding = list(self.window_px), list(self.input_px), list(self.padding_px)
        axis, start_px, width_px = strip
        first = max(start_px, padding[axis])
        last = min(start_px + width_px, padding[axis] + window[axis + 2])
        window[axis] += first - padding[axis]
        window[axis + 2], size[axis], padding[axis] = last - first, width_px, first - start_px
        left, top, width, height = window
        return Framing(
            self.scaled_px, (left, top, width, height), (size[0], size[1]), (padding[0], padding[1])
        )

    def beyond(self, strip: Strip, xyxy_px: Floats, size_px: Size, within_px: float) -> Flags:
        """Which of a picture's boxes come within `within_px` of where `strip` cuts the window."""
        axis, start_px, width_px = strip
        padding = self.padding_px[axis]
        scale = self.scaled_px[axis] / size_px[axis]
        low, high = (xyxy_px[:, axis::2] * scale - self.window_px[axis] + padding).T
        end_px = start_px + width_px
        cuts_start, cuts_end = start_px > padding, end_px < padding + self.window_px[axis + 2]
        return np.asarray(
            (cuts_start & (low < start_px + within_px)) | (cuts_end & (high > end_px - within_px))
        )

    def input_of(self, picture: Picture, padding_grey: int) -> Image:
        left, top, width, height = self.window_px
        x, y = self.padding_px
        image = np.full((self.input_px[1], self.input_px[0], 3), padding_grey, np.uint8)
        scaled = picture.scaled(self.scaled_px)
        image[y : y + height, x : x + width] = scaled[top : top + height, left : left + width]
        return image

    def to_picture(self, xyxy_px: Floats, size_px: Size) -> Floats:
        """Boxes in the input's pixels, cut to the window, in those of a picture of `size_px`."""
        left, top, width, height = self.window_px
        corners = np.clip(xyxy_px.reshape(-1, 2) - self.padding_px, 0, (width, height))
        scale = (size_px[0] / self.scaled_px[0], size_px[1] / self.scaled_px[1])
        return np.asarray((corners + np.array((left, top))) * scale).reshape(-1, 4)


class LineSpan(NamedTuple):
    """The part of the picture that pigs can cross the line from."""

    region: Region
    across: int  # the axis that runs across it: 0 for x, and 1 for y


def corridor_of(gate: Gate) -> LineSpan:
    """The corridor is taken to run at right angles to the line."""
    size = np.array(gate.frame_size_px, float)
    ends = np.array(gate.visible_ends_px())
    margin = max(_MARGIN_OF_LINE * gate.length_px, _MARGIN_OF_DEPTH * gate.frame_depth_px)
    ends += np.outer((-margin, margin), gate.tangent)
    reach = gate.frame_depth_px * np.array(gate.normal)
    corners = np.clip(np.concatenate((ends - reach, ends + reach)) / size, 0, 1)
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return LineSpan((left, top, right, bottom), int(abs(gate.tangent[1]) > abs(gate.tangent[0])))


def _extent(size_px: Size, region: Region) -> tuple[float, float]:
    return size_px[0] * (region[2] - region[0]), size_px[1] * (region[3] - region[1])
