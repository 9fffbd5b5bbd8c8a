"""A detector's errors against the truth, measured alike for a real network and for the model."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from pigsim.counting.gate import Gate
from pigsim.counting.tables import Tracks
from pigsim.harness.scoring.overlaps import overlapping
from pigsim.harness.tracking_score import matched_rows
from pigsim.sim.bodies import Visibility

# The bins of each cause of difficulty, and its range while the others are looked at.
CAUSES = {
    "hidden": ((0, 0.05, 0.15, 0.3, 0.45, 0.6, 0.85), (0, 0.15)),
    "in frame": ((0.15, 0.25, 0.4, 0.6, 0.9), (0.9, 1)),
    "length px": ((0, 30, 40, 55, 80), (55, np.inf)),
    "lengths/s": ((0, 1, 2, 8), (0, np.inf)),
    "overlap": ((0, 0.1, 0.25, 1), (0, 1)),
}
FEWEST_ROWS = 60
ROWS_PER_SPELL = 6  # successive rows are alike, so fewer are independent


class Sample(NamedTuple):
    gate: Gate
    perfect: Tracks
    visibility: Visibility
    input_scale: float
    is_exact: bool  # if not, the truth is the boxes' own tracks


class Measure(NamedTuple):
    value: float
    doubt: float  # the difference that counts as one unit of misfit


def errors_seen(sample, found):
    """Columns with a row for each pig in each frame, by pig; and two for the false boxes."""
    perfect, visibility = sample.perfect, sample.visibility
    visible = Tracks(perfect.frames, visibility.xyxy_px, perfect.score, perfect.track_id)
    true_rows, found_rows = matched_rows(visible, found)
    score, error = np.full(len(perfect), np.nan), np.full((len(perfect), 4), np.nan)
    sides_px = np.maximum(perfect.xyxy_px[:, 2:] - perfect.xyxy_px[:, :2], 1)
    score[true_rows] = found.score[found_rows]
    error[true_rows] = found.xyxy_px[found_rows] - visible.xyxy_px[true_rows]

    is_false = np.bincount(found_rows, minlength=len(found)) == 0
    pairs, overlap = overlapping(perfect, found)
    pig_area, box_area = _areas(perfect)[pairs.true_row], _areas(found)[pairs.tracked_row]
    shared = overlap * (pig_area + box_area) / (1 + overlap)
    owner, inside = np.zeros(len(found), int), np.zeros(len(found))
    order = np.argsort(shared)
    owner[pairs.tracked_row[order]] = pairs.true_row[order]
    inside[pairs.tracked_row[order]] = (shared / box_area)[order]
    is_second = is_false & (inside > 0.3)
    is_swallowed = np.bincount(pairs.true_row[shared > 0.8 * pig_area], minlength=len(perfect)) > 0

    neighbours, overlap = overlapping(perfect, perfect)
    nearest = np.zeros(len(perfect))
    np.maximum.at(
        nearest, neighbours.true_row, overlap * (neighbours.true_row != neighbours.tracked_row)
    )
    length_px = sides_px.max(axis=1) / visibility.in_frame
    rows = {
        "hidden": visibility.hidden,
        "in frame": visibility.in_frame,
        "length px": length_px * sample.input_scale,
        "overlap": nearest,
        "score": score,
        "error": error / np.tile(sides_px, 2),
        "lost": (perfect.xyxy_px - visible.xyxy_px) / np.tile(sides_px, 2),
        "merged": np.isnan(score) & is_swallowed,
        "second": np.bincount(owner[is_second], minlength=len(perfect)),
        "part": np.bincount(owner[is_second & (inside > 0.8)], minlength=len(perfect)),
        "exact": np.full(len(perfect), sample.is_exact),
    }
    order = np.argsort(perfect.track_id, kind="stable")
    rows = {name: column[order] for name, column in rows.items()}
    rows["is new"] = np.diff(perfect.track_id[order], prepend=-1) != 0
    middle_px = (perfect.xyxy_px[order, :2] + perfect.xyxy_px[order, 2:]) / 2
    moved_px = abs(np.diff(middle_px, axis=0, prepend=0)).sum(axis=1) * ~rows["is new"]
    rows["lengths/s"] = moved_px / length_px[order] * sample.gate.fps
    frame = found.frames.position_of_rows()[is_false & ~is_second]
    phantoms = np.bincount(frame, minlength=len(found.frames))
    return rows | {"false score": found.score[is_false], "phantoms": phantoms}


def measures_of(samples):
    """Named figures of the `errors_seen` in several samples."""
    seen = {name: np.concatenate([each[name] for each in samples]) for name in samples[0]}
    is_exact, is_missed, measures = seen["exact"].all(), np.isnan(seen["score"]), {}
    is_plain = {name: (a <= seen[name]) & (seen[name] <= b) for name, (_, (a, b)) in CAUSES.items()}
    for cause, (edges, _) in CAUSES.items():
        others = np.all([rows for name, rows in is_plain.items() if name != cause], axis=0)
        for low, high in pairwise(edges):
            rows = others & (low <= seen[cause]) & (seen[cause] < high)
            if rows.sum() < FEWEST_ROWS:
                continue
            name, chance = f"{cause} {low}-{high}", np.sqrt(ROWS_PER_SPELL / rows.sum())
            odds = logit(seen["score"][rows & ~is_missed])
            weak, middle, strong = np.percentile(odds, (10, 50, 90)) if len(odds) else [np.nan] * 3
            measures[f"{name}: score's log odds"] = Measure(middle, 0.08 + chance)
            measures[f"{name}: their 10-90% range"] = Measure(strong - weak, 0.15 + 3 * chance)
            # A track does not show the misses before it starts.
            if is_exact or cause != "in frame":
                measures[f"{name}: missed"] = _rate(is_missed[rows])
                measures[f"{name}: second boxes"] = _rate(seen["second"][rows])
            if is_exact and len(odds):
                error = np.nanmean(abs(seen["error"][rows]))
                measures[f"{name}: edge error"] = Measure(error, error * (0.08 + chance))

    measures["weak"] = _rate(seen["score"][np.all(list(is_plain.values()), axis=0)] < 0.6)
    measures["phantoms a frame"] = _rate(seen["phantoms"])
    lasting = {"miss": is_missed}
    if is_exact:
        measures["merged"] = _rate(seen["merged"])
        measures["second boxes within the pig"] = _rate(seen["part"])
        measures["false boxes that score 0.4"] = _rate(seen["false score"] > 0.4)
        lost = np.where((abs(seen["lost"]) > 0.1) & ~np.isnan(seen["error"]), seen["lost"], 0)
        completion = np.nansum(lost * seen["error"]) / (lost * lost).sum()
        measures["hidden part that is boxed"] = Measure(completion, 0.02)
        lasting |= {"edge error": seen["error"][:, 0], "second box": seen["second"] > 0}
    pig = np.cumsum(seen["is new"])
    for name, column in lasting.items():
        for lag in (1, 3):
            pairs = np.column_stack((column[lag:], column[:-lag]))[pig[lag:] == pig[:-lag]]
            pairs = pairs[~np.isnan(pairs).any(axis=1)]
            likeness = np.corrcoef(pairs.T)[0, 1] if pairs.std(axis=0).all() else 0.0
            doubt = 0.02 if is_exact else 0.2
            measures[f"{name}: correlation over {lag} frames"] = Measure(likeness, doubt)
    return measures


def _rate(counts):
    rate = counts.mean()
    return Measure(
        rate, 0.1 * rate + np.sqrt(ROWS_PER_SPELL * (rate + 1 / len(counts)) / len(counts))
    )


def _areas(table):
    return np.maximum(table.xyxy_px[:, 2:] - table.xyxy_px[:, :2], 1).prod(axis=1)
