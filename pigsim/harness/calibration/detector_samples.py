"""What can be measured of a detector where there is truth."""

import numpy as np

from pigsim.counting.tables import BoxTable, Detections, Flags, Floats, Ints, Tracks
from pigsim.harness.calibration.herd_samples import Samples
from pigsim.harness.scoring.overlaps import overlapping
from pigsim.harness.tracking_score import excused_rows, in_frames, matched_rows
from pigsim.sim.ignored import IgnoredBoxes

_WEAK_SCORE = 0.5
_INSIDE_SHARE = 0.8  # of a box: with this much in another, it is a part of that one


def detector_samples(
    truth: Tracks, detections: Detections, ignored: IgnoredBoxes | None = None
) -> Samples:
    """Values for each true box, detection or frame."""
    truth = in_frames(truth, detections.frames)
    if ignored is not None:
        detections = detections.keeping_rows(~excused_rows(truth, detections, ignored))
    true_rows, found_rows = matched_rows(truth, detections)
    is_found, is_right = _flags(true_rows, truth), _flags(found_rows, detections)
    is_swallowed, is_swallowing, is_part = _lying_inside(truth, detections)
    is_missed = ~is_found & ~is_swallowed

    errors = np.full((len(truth), 4), np.nan)
    sides_px = np.tile(truth.xyxy_px[:, 2:] - truth.xyxy_px[:, :2], 2)[true_rows]
    errors[true_rows] = (detections.xyxy_px[found_rows] - truth.xyxy_px[true_rows]) / sides_px
    by_pig = np.argsort(truth.track_id, kind="stable")
    is_same_pig = truth.track_id[by_pig][1:] == truth.track_id[by_pig][:-1]
    changes = np.diff(errors[by_pig], axis=0)[is_same_pig].ravel()
    frames = detections.frames
    phantom_frames = frames.position_of_rows()[~is_right & ~is_part & ~is_swallowing]
    frame_s = float(np.median(np.diff(frames.time_s)))
    samples = {
        "is_missed": is_missed,
        "miss_s": _run_lengths(is_missed[by_pig], is_same_pig) * frame_s,
        "is_merged": ~is_found & is_swallowed,
        "edge_error": abs(errors[true_rows]).ravel(),
        "edge_change": abs(changes[~np.isnan(changes)]),
        "score": detections.score[found_rows],
        "is_weak": detections.score[found_rows] < _WEAK_SCORE,
        "doubles": np.bincount(frames.position_of_rows()[~is_right & is_part], None, len(frames)),
        "phantoms": np.bincount(phantom_frames, None, len(frames)),
        "true_boxes": truth.frames.sizes,
    }
    return {name: np.asarray(values, np.float64) for name, values in samples.items()}


def _flags(rows: Ints, table: BoxTable) -> Flags:
    return np.bincount(rows, minlength=len(table)) > 0


def _lying_inside(truth: Tracks, detections: Detections) -> tuple[Flags, Flags, Flags]:
    """The true boxes inside a detection, those detections, and the detections inside a true box."""
    pairs, overlap = overlapping(truth, detections)
    true_area, found_area = _areas(truth)[pairs.true_row], _areas(detections)[pairs.tracked_row]
    shared = overlap * (true_area + found_area) / (1 + overlap)
    swallows = shared > _INSIDE_SHARE * true_area
    return (
        _flags(pairs.true_row[swallows], truth),
        _flags(pairs.tracked_row[swallows], detections),
        _flags(pairs.tracked_row[shared > _INSIDE_SHARE * found_area], detections),
    )


def _areas(table: BoxTable) -> Floats:
    return np.asarray((table.xyxy_px[:, 2:] - table.xyxy_px[:, :2]).prod(axis=1))


def _run_lengths(is_on: Flags, is_same_pig: Flags) -> Ints:
    starts = is_on.copy()
    starts[1:] &= ~(is_on[:-1] & is_same_pig)
    return np.bincount(np.cumsum(starts)[is_on])[1:]
