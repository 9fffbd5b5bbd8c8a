"""What can be measured of boxes with no truth: how they overlap, jitter, score and drop out.

No one of these tells a detector's fault from a pig's doing. The fit finds the faults with which
simulated boxes show the same.
"""

import numpy as np

from pigsim.counting.tables import BoxTable, Floats, Tracks
from pigsim.harness.calibration.herd_samples import Ruler, Samples
from pigsim.harness.calibration.paths import Paths
from pigsim.harness.scoring.overlaps import overlapping
from pigsim.harness.tracking_score import excused_rows, in_frames, matched_rows
from pigsim.sim.ignored import IgnoredBoxes

_INSIDE_SHARE = 0.8  # of a box: with this much in another, it may be a part of that one
_ALONE_IOU = 0.1
_SWELLING = 1.35  # of a box's area from one frame to the next, as when it takes in a neighbour


def box_samples(tracks: Tracks, paths: Paths, ruler: Ruler) -> Samples:
    """Values for each box, or each step of a track. `paths` are those of `tracks`."""
    overlap, inside = _nearest_overlaps(tracks)
    lasting = paths.lasting
    is_step, frames_apart = np.diff(lasting.track) == 0, np.diff(lasting.frame)
    is_gap = is_step & (frames_apart > 1)
    is_plain = is_step & ~is_gap & lasting.is_whole[1:] & lasting.is_whole[:-1]
    growth = np.diff(np.log(np.maximum(lasting.sides_px.prod(axis=1), 1)))[is_plain]
    ends = np.concatenate((lasting.first_row[:-1], lasting.first_row[1:] - 1))
    ends = ends[(lasting.frame[ends] > 0) & (lasting.frame[ends] < len(tracks.frames) - 1)]
    samples = {
        "overlap": overlap,
        "is_inside": inside[paths.row[paths.is_whole]] > _INSIDE_SHARE,
        "is_fleeting": ~paths.is_lasting[paths.is_whole],
        "is_stray": (~paths.is_lasting & (overlap[paths.row] < _ALONE_IOU))[paths.is_whole],
        "is_gap": is_gap[is_step],
        "frames_missed": frames_apart[is_step] - 1,
        "ends_in_view": lasting.is_whole[ends],
        "swells": abs(growth) > np.log(_SWELLING),
        "jitter": _jitter_px(lasting, 1) / ruler.length_px,
        "slow_jitter": _jitter_px(lasting, 2) / ruler.length_px,
        "score": tracks.score,
        "edge_score": tracks.score[paths.row[~paths.is_whole]],
        "edge_length": (paths.sides_px @ abs(ruler.forward))[~paths.is_whole] / ruler.length_px,
    }
    return {name: np.asarray(values, np.float64) for name, values in samples.items()}


def label_samples(labels: Tracks, boxes: BoxTable, ignored: IgnoredBoxes | None = None) -> Samples:
    """Whether each label has no box, and each box no label."""
    labels = in_frames(labels, boxes.frames)
    if ignored is not None:
        boxes = boxes.keeping_rows(~excused_rows(labels, boxes, ignored))
    label_rows, box_rows = matched_rows(labels, boxes)
    return {
        "is_missed": (np.bincount(label_rows, minlength=len(labels)) == 0).astype(float),
        "is_false": (np.bincount(box_rows, minlength=len(boxes)) == 0).astype(float),
    }


def _nearest_overlaps(boxes: BoxTable) -> tuple[Floats, Floats]:
    """For each box, its greatest IoU with another, and the greatest share of it within one."""
    pairs, overlap = overlapping(boxes, boxes)
    is_other = pairs.true_row != pairs.tracked_row
    own, other, overlap = pairs.true_row[is_other], pairs.tracked_row[is_other], overlap[is_other]
    area = (boxes.xyxy_px[:, 2:] - boxes.xyxy_px[:, :2]).prod(axis=1)
    nearest, inside = np.zeros((2, len(boxes)))
    np.maximum.at(nearest, own, overlap)
    np.maximum.at(inside, own, overlap * (1 + area[other] / area[own]) / (1 + overlap))
    return nearest, inside


def _jitter_px(paths: Paths, frames: int) -> Floats:
    """How far each side lies from halfway between its places so many frames before and after."""
    before, now, after = slice(-2 * frames), slice(frames, -frames), slice(2 * frames, None)
    is_run = (paths.track[before] == paths.track[after]) & paths.is_whole[now]
    is_run &= paths.frame[after] - paths.frame[before] == 2 * frames
    is_run &= paths.is_whole[before] & paths.is_whole[after]
    sides = paths.xyxy_px
    return np.asarray(abs(sides[now] - (sides[before] + sides[after]) / 2)[is_run].ravel())
