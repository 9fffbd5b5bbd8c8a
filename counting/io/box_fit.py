"""Whether the boxes of a file make sense in the gate's picture."""

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.evidence.room import too_near_the_edge
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Gate
from pigsim.counting.io.neighbours import across, nearest
from pigsim.counting.tables import BoxTable, Detections, Floats

_BOXES_SAMPLED = 10_000
_LEAST_TO_TELL_LAYOUT = 50
_LEAST_SHARE_CUT_OFF = 0.03
_LEAST_CUT_SIZES = 5
_MOST_CLASSES = 3
_SLOWEST_LOOK_S = 2.0  # a pig would cross between two looks


def are_shares(boxes: BoxTable) -> bool:
    return len(boxes) > 0 and bool(_sample(boxes).max() <= 2)


def check_boxes_fit(gate: Gate, boxes: BoxTable, path: AnyPath) -> None:
    """Refuse boxes that cannot be counted at this gate."""
    if len(boxes.frames) == 0:
        raise InputError(
            f"{path}: has no rows, as a failed export leaves. If the corridor was empty, give the "
            "number of frames as seqLength in a seqinfo.ini beside it."
        )
    if len(sample := _sample(boxes)) == 0:
        return
    width, height = gate.frame_size_px
    if (sample[:, :2] > (width, height)).any(axis=1).mean() > 0.25:
        raise InputError(
            f"{path}: many boxes lie outside the {width}x{height} frame. Correct --size."
        )
    if problem := too_near_the_edge(gate, sample):
        raise InputError(f"{path}: {problem}")


def check_can_be_tracked(boxes: BoxTable, path: AnyPath) -> None:
    """Every tracker passes over a box with no area, and would leave an empty corridor."""
    sample = _sample(boxes)
    if 2 * (sample[:, 2:] <= sample[:, :2]).any(axis=1).sum() > len(sample):
        raise InputError(
            f"{path}: most boxes have no area and no lasting id, so they cannot be tracked. Give "
            "their sizes, or the ids of a tracker."
        )


def check_columns_fit(gate: Gate, boxes: BoxTable, pace: float, path: AnyPath) -> None:
    """Refuse boxes which show that their columns are not what they were taken for."""
    if len(boxes) and (problem := _misread_boxes(gate, boxes) or _misread_clock(gate, boxes, pace)):
        raise InputError(f"{path}: {problem}.")


def _misread_boxes(gate: Gate, boxes: BoxTable) -> str | None:
    sample, name = _sample(boxes), "Name the columns, as in --columns frame"
    low, high = sample[:, :2], sample[:, 2:]
    widest_px, highest_px = (high - low).max(axis=0)
    if are_shares(boxes):
        return (
            f"the boxes are shares of the frame, from a corner or the centre. {name},id,cx,cy,w,h"
        )
    if highest_px <= 1 < widest_px / 2:  # a centroid tracker's points are not wide either
        return (
            f"no box is over a pixel high, as when the id column is missing. {name},x,y,w,h,score"
        )
    if isinstance(boxes, Detections) and boxes.score.max() <= 0:
        return f"no detection has a score above 0. {name},id,x,y,w,h,class,score"
    if len(sample) < _LEAST_TO_TELL_LAYOUT:
        return None
    width_px = high[:, 0] - low[:, 0]
    is_no_place = low[:, 0].max() <= 1 or len(np.unique(low[:, 0])) <= _MOST_CLASSES
    if is_no_place and np.ptp(width_px) > 1.5 * np.median(width_px):
        return f"the left edges look like scores or classes. {name},id,class,x,y,w,h,score"
    # Corners that are read as sizes always exceed the position, and carry boxes out of the frame.
    if (high - low >= low).all() and (high > gate.frame_size_px).any():
        return f"the boxes look like corners. {name},id,x1,y1,x2,y2,score"
    if _holds_centres(sample, gate):
        return f"the boxes look like centres and sizes. {name},id,cx,cy,w,h,score"
    return None


def _misread_clock(gate: Gate, boxes: BoxTable, pace: float) -> str | None:
    advice = "Say with --columns whether that column is frame, time_s or time_ms"
    paces_if_ms = pace * gate.fps / 1000
    is_like_ms = paces_if_ms > 0.5 and abs(paces_if_ms - round(paces_if_ms)) < 0.025
    if pace > 2 and (is_like_ms or pace / gate.fps > _SLOWEST_LOOK_S):
        return f"the frame numbers rise by about {pace:.0f}, as times would. {advice}"
    sizes = boxes.frames.sizes
    if np.median(sizes[sizes > 0]) >= 5:
        rows = np.arange(0, len(boxes), 1 + len(boxes) // 500)
        if (nearest(boxes, rows, 0)[1] < 0.15).mean() > 0.9:
            return (
                "each box is many times in its frame, as if the frame column held seconds or ids. "
                "Name the columns in order with --columns, as time_s or id for that one"
            )
    return None


def other_size(gate: Gate, boxes: BoxTable) -> str | None:
    """A warning, if the boxes' extents show a picture of another size than the gate's."""
    if len(sample := _sample(boxes)) < _LEAST_TO_TELL_LAYOUT:
        return None
    (width, height), reach_px = gate.frame_size_px, sample[:, 2:].max(axis=0)
    past_px, extent_px = across(gate, sample)
    on_line = sample[abs(past_px) < extent_px / 2]
    outside = (on_line[:, :2] + on_line[:, 2:] > (2 * width, 2 * height)).any(axis=1)
    is_edge = np.array([_spans_a_picture(sample[:, n], sample[:, n + 2]) for n in (0, 1)])
    reach = reach_px / gate.frame_size_px
    is_larger = outside.sum() > max(2, 0.02 * len(on_line)) or (is_edge & (reach > 1.1)).any()
    if is_larger or (is_edge.any() and (reach < 0.9).all()):
        return (
            f"The boxes reach to {reach_px[0]:.0f},{reach_px[1]:.0f}, as if they were from a "
            f"{'larger' if is_larger else 'smaller'} picture than {width}x{height}. Check --size."
        )
    return None


def _spans_a_picture(low: Floats, high: Floats) -> bool:
    """Whether boxes reach from 0 to an edge that cuts them off, as a detector's do on one axis."""
    cut = low[high >= high.max() - 1]
    is_varied = np.ptp(cut) > 0.25 * np.median(high - low)
    return bool(
        is_varied and len(np.unique(cut)) >= _LEAST_CUT_SIZES and low.min() < 0.02 * high.max()
    )


def _sample(boxes: BoxTable) -> Floats:
    return boxes.xyxy_px[:: max(1, len(boxes) // _BOXES_SAMPLED)]


def _holds_centres(xyxy_px: Floats, gate: Gate) -> bool:
    """Whether the boxes fit only once moved back by half their size, and some then meet the edge.

    A detector cuts its boxes off at the edge of the frame, so those that meet it vary in size.
    """
    if (xyxy_px[:, 2:] - 1 <= gate.frame_size_px).all():
        return False
    half = (xyxy_px[:, 2:] - xyxy_px[:, :2]) / 2
    margins = np.minimum(xyxy_px[:, :2] - half, gate.frame_size_px - xyxy_px[:, :2] - half)
    nearest = margins.min(axis=1)
    cut_sizes = np.unique(half[nearest <= 1].round(1), axis=0)
    is_cut_off = len(cut_sizes) >= _LEAST_CUT_SIZES and (nearest <= 1).mean() > _LEAST_SHARE_CUT_OFF
    return bool(nearest.min() >= -1 and is_cut_off)
