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
    if (high - low)[:, 1].max() <= 1:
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
    if isinstance(boxes, Tracks) and (problem := _problem_with_ids(boxes)):
        raise InputError(f"{path}: {problem}. Give each pig its own id, or -1 for detections.")
    if isinstance(boxes, Detections) and boxes.score.max() <= 0:
        raise InputError(
            f"{path}: no detection has a score above 0. The seventh column must be the score, "
            "and not a class."
        )
    if problem := too_near_the_edge(gate, sample):
        raise InputError(f"{path}: {problem}")


def _holds_centres(xyxy_px: Floats, gate: Gate) -> bool:
    """Whether the boxes fit only once moved back by half their size, and some then meet the edge.

    A detector cuts its boxes off at the edge of the frame.
    """
    if (xyxy_px[:, 2:] - 1 <= gate.frame_size_px).all():
        return False
    half = (xyxy_px[:, 2:] - xyxy_px[:, :2]) / 2
    margins = np.minimum(xyxy_px[:, :2] - half, gate.frame_size_px - xyxy_px[:, :2] - half)
    nearest = margins.min(axis=1)
    return bool(nearest.min() >= -1 and (nearest <= 1).mean() > _LEAST_SHARE_CUT_OFF)


def _problem_with_ids(tracks: Tracks) -> str | None:
    """What shows that the ids are a class or a row number, or that a run was written twice."""
    sample = tracks.between(0, np.searchsorted(tracks.frames.first_row, _BOXES_SAMPLED).item())
    sample = sample.keeping_rows(sample.track_id != NO_ID)
    if len(sample) < _LEAST_TO_TELL_LAYOUT:
        return None
    sightings = np.column_stack((sample.frames.position_of_rows(), sample.track_id))
    if len(np.unique(sightings, axis=0)) < 0.75 * len(sample):
        return "ids repeat within frames, as if they were classes or the file held several runs"
    if len(np.unique(sample.track_id)) == len(sample) and np.count_nonzero(sample.frames.sizes) > 1:
        return "no id lasts beyond one frame, as if they were row numbers"
    return None
