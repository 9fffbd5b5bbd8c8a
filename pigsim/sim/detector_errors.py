"""What the parts of the detector model share: its settings, its input and its output."""

import math
from typing import Any, NamedTuple

from pigsim.counting.compiled import inline_kernel
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Floats, Ints
from pigsim.sim.arithmetic import clamp
from pigsim.sim.detector_settings import DetectorModel
from pigsim.sim.randomness import stream_of

LOWEST_SCORE = 0.1  # a detector reports nothing weaker
PHANTOM_LABEL = 2**31 - 1  # of the phantoms' substream; the pigs have those below it

# The best score, its fall with hardship, its scatter, and the highest score of a false box.
_SCORE_LAWS = {
    "calibrated": (0.92, 0.05, 0.04, 0.85),
    "overconfident": (0.97, 0.01, 0.015, 0.95),
    "noisy": (0.8, 0.02, 0.09, 0.8),
}


class Errors(NamedTuple):
    miss_share: float
    miss_s: float
    weak_share: float
    drift: float
    drift_s: float
    merge_share: float
    merge_s: float
    double_share: float
    double_s: float
    phantoms_in_view: float
    phantom_s: float
    crowd_effect: float
    speed_effect: float
    misses_follow_hardship: bool
    drift_is_heavy_tailed: bool
    merges_are_unions: bool
    phantoms_wander: bool
    best_score: float
    score_fall: float
    score_scatter: float
    best_false_score: float
    width_px: float
    height_px: float
    stream: int


class TrueBoxes(NamedTuple):
    time_s: Floats
    first_row: Ints
    xyxy_px: Floats
    pig: Ints
    lift: Floats


class Found(NamedTuple):
    first_row: Ints
    xyxy_px: Floats
    score: Floats
    pig_id: Ints
    cover: Floats


Box = tuple[float, float, float, float]


def errors_of(model: DetectorModel, gate: Gate, seed: int) -> Errors:
    """The model as plain numbers, for the kernels."""
    numbers: dict[str, Any] = {
        name: float(getattr(model, name)) for name in Errors._fields if hasattr(model, name)
    }
    best_score, score_fall, score_scatter, best_false_score = _SCORE_LAWS[model.scores]
    return Errors(
        **numbers,
        misses_follow_hardship=model.misses == "occlusion",
        drift_is_heavy_tailed=model.drifts == "heavy-tailed",
        merges_are_unions=model.merges == "union",
        phantoms_wander=model.phantoms == "wandering",
        best_score=best_score,
        score_fall=score_fall,
        score_scatter=score_scatter,
        best_false_score=best_false_score,
        width_px=float(gate.frame_size_px[0]),
        height_px=float(gate.frame_size_px[1]),
        stream=stream_of(seed, "detector"),
    )


@inline_kernel
def spell_s(mean_s: float, luck: float) -> float:
    """Mostly short, and now and then up to seven times the mean."""
    return mean_s * (1.35 / math.sqrt(0.025 + 0.975 * luck) - 1.33)


@inline_kernel
def true_box(truth: TrueBoxes, row: int) -> Box:
    boxes = truth.xyxy_px
    return boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3]


@inline_kernel
def add_box(
    errors: Errors, box: Box, score: float, pig_id: int, cover: float, found: Found, out: int
) -> int:
    left, top = max(box[0], 0.0), max(box[1], 0.0)
    right, bottom = min(box[2], errors.width_px), min(box[3], errors.height_px)
    if right - left < 1 or bottom - top < 1:
        return out
    boxes = found.xyxy_px
    boxes[out, 0], boxes[out, 1], boxes[out, 2], boxes[out, 3] = left, top, right, bottom
    found.score[out] = clamp(score, LOWEST_SCORE, 0.99)
    found.pig_id[out], found.cover[out] = pig_id, cover
    return out + 1
