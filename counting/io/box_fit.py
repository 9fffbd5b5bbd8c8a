"""Whether the boxes of a file make sense in the gate's picture."""

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Gate
from pigsim.counting.line_room import too_near_the_edge
from pigsim.counting.tables import NO_ID, BoxTable, Detections, Floats, Tracks

_BOXES_SAMPLED = 10_000
_LEAST_TO_TELL_LAYOUT = 50
_LEAST_SHARE_CUT_OFF = 0.03
_LEAST_CUT_SIZES = 5


def check_boxes_fit(gate: Gate, boxes: BoxTable, path: AnyPath) -> None:
    """Refuse the mistakes of scale and layout that would otherwise give a wrong count."""
    if len(boxes.frames) == 0:
        raise InputError(
            f"{path}: has no rows, as a failed export leaves. If the corridor was empty, give the "
            "number of frames as seqLength in a seqinfo.ini beside it."
        )
    sample = boxes.xyxy_px[:: max(1, len(boxes) // _BOXES_SAMPLED)]
    if len(sample) == 0:
        return
    width, height = gate.frame_size_px
    low, high = sample[:, :2], sample[:, 2:]
    if sample.max() <= 2:
        raise InputError(f"{path}: the boxes are shares of the frame. Multiply them into pixels.")
    widest_px, highest_px = (high - low).max(axis=0)
    if highest_px <= 1 < widest_px / 2:  # a centroid tracker's points are not wide either
        raise InputError(
            f"{path}: no box is over a pixel high, as when the id column is missing. "
            "Give frame,id,left,top,width,height, or a header that names the columns."
        )
    if (low > (width, height)).any(axis=1).mean() > 0.25:
        raise InputError(
            f"{path}: many boxes lie outside the {width}x{height} frame. Correct --size."
        )
    # Corners that are read as sizes always exceed the position, and carry boxes out of the frame.
    holds_corners = (high - low >= low).all() and (high > (width, height)).any()
    if holds_corners and len(sample) >= _LEAST_TO_TELL_LAYOUT:
        raise InputError(
            f"{path}: the boxes look like corners. Give left,top,width,height, or a header that "
            "names them x1,y1,x2,y2."
        )
    if len(sample) >= _LEAST_TO_TELL_LAYOUT and _holds_centres(sample, gate):
        raise InputError(
            f"{path}: the boxes look like centres and sizes, as Ultralytics' xywh is. Give "
            "left,top,width,height, or a header that names them cx,cy,w,h."
        )
    if isinstance(boxes, Tracks) and _ids_repeat(boxes):
        raise InputError(
            f"{path}: ids repeat within frames, as if they were classes or the file held several "
            "runs. Give each pig its own id, and -1 to detections and unconfirmed boxes."
        )
    if isinstance(boxes, Detections) and boxes.score.max() <= 0:
        raise InputError(
            f"{path}: no detection has a score above 0. The seventh column must be the score, "
            "and not a class."
        )
    if problem := too_near_the_edge(gate, sample):
        raise InputError(f"{path}: {problem}")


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


def _ids_repeat(tracks: Tracks) -> bool:
    sample = tracks.between(0, np.searchsorted(tracks.frames.first_row, _BOXES_SAMPLED).item())
    sample = sample.keeping_rows(sample.track_id != NO_ID)
    if len(sample) < _LEAST_TO_TELL_LAYOUT:
        return False
    sightings = np.column_stack((sample.frames.position_of_rows(), sample.track_id))
    return len(np.unique(sightings, axis=0)) < 0.75 * len(sample)
