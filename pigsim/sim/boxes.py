"""Boxes in kernels, and finding those of a frame that overlap."""

import numpy as np

from pigsim.counting.compiled import inline_kernel
from pigsim.counting.tables import Floats
from pigsim.sim.arithmetic import greater, lesser
from pigsim.sim.records import reals

Corners = tuple[float, float, float, float]  # left, top, right, bottom

# `start` is where a box begins along the flow, and `furthest` is the furthest that it or any
# earlier box ends. Pigs come roughly in order, so a search back through them can soon stop.
NEAR_BOX = np.dtype(reals("left top right bottom start furthest"))


@inline_kernel
def read_box(xyxy_px: Floats, row: int) -> Corners:
    return xyxy_px[row, 0], xyxy_px[row, 1], xyxy_px[row, 2], xyxy_px[row, 3]


@inline_kernel
def write_box(xyxy_px: Floats, row: int, box: Corners) -> None:
    xyxy_px[row, 0], xyxy_px[row, 1], xyxy_px[row, 2], xyxy_px[row, 3] = box


@inline_kernel
def within_frame(box: Corners, width_px: float, height_px: float) -> tuple[Corners, float]:
    """The part of a box that is in the frame, and its share of the whole."""
    if box[0] >= 0 and box[1] >= 0 and box[0] < box[2] <= width_px and box[1] < box[3] <= height_px:
        return box, 1.0
    left, top = max(box[0], 0.0), max(box[1], 0.0)
    right, bottom = min(box[2], width_px), min(box[3], height_px)
    if not (left < right and top < bottom):
        return box, 0.0
    share = (right - left) * (bottom - top) / ((box[2] - box[0]) * (box[3] - box[1]))
    return (left, top, right, bottom), share


@inline_kernel
def note_box(boxes: np.ndarray, number: int, box: Corners, flow_x: float, flow_y: float) -> None:
    """Put a box after those that were noted before it."""
    own = boxes[number]
    own["left"], own["top"], own["right"], own["bottom"] = box
    left, top, right, bottom = box[0] * flow_x, box[1] * flow_y, box[2] * flow_x, box[3] * flow_y
    own["start"] = lesser(left, right) + lesser(top, bottom)
    end = greater(left, right) + greater(top, bottom)
    own["furthest"] = greater(end, boxes[number - 1]["furthest"]) if number else end


@inline_kernel
def overlap_px2(first: np.void, second: np.void) -> float:
    wide = lesser(first["right"], second["right"]) - greater(first["left"], second["left"])
    high = lesser(first["bottom"], second["bottom"]) - greater(first["top"], second["top"])
    return greater(wide, 0.0) * greater(high, 0.0)
