"""A model of a detector's errors, which turns true boxes into detections.

Each kind of error has a spell for each pig: a luck between 0 and 1, held for a while and then
drawn again. The error is on while the luck is below the error's share, which rises and falls with
how hard the pig is to see. So errors last over frames, and are as common at any frame rate.
"""

import math
from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.gate import Gate
from pigsim.counting.limits import MAX_BOXES_PER_FRAME
from pigsim.counting.tables import Detections, Floats, Frames, Ints, Tracks, read_only
from pigsim.sim.crowding import NEIGHBOURS, measure_crowd
from pigsim.sim.detector_errors import (
    PHANTOM_LABEL,
    Box,
    Errors,
    Found,
    TrueBoxes,
    add_box,
    errors_of,
    spell_s,
    true_box,
)
from pigsim.sim.detector_settings import DetectorModel
from pigsim.sim.phantoms import haunt, new_phantoms
from pigsim.sim.randomness import STREAM_FIELDS, bell, draw, substream
from pigsim.sim.records import integers, reals

_SUPPRESSION_IOU = 0.75  # above this, non-maximum suppression always leaves one box of two
_TOUCHING_IOU = 0.2  # of two pigs side by side, for which `merge_share` holds as given
_ORDINARY_HARDSHIP = 3.0  # the mean over the `paper` suite, at which the shares hold as given
_MISS, _WEAK, _MERGE, _DOUBLE, _SCORE = range(5)
_SPELLS = 5


class Detected(NamedTuple):
    detections: Detections
    pig_id: Ints  # (N,) the pig behind each detection, or NO_ID for a phantom
    cover: Floats  # (N,) the share of that pig's box that others overlap, up to 1


def detect(
    perfect: Tracks, gate: Gate, model: DetectorModel, seed: int, lift: Floats | None = None
) -> Detected:
    """Detections of true tracks. `lift` (N,) tells which pigs are up on others and hide them."""
    errors = errors_of(model, gate, seed)
    distinct, number = np.unique(perfect.track_id, return_inverse=True)
    pigs = np.zeros(len(distinct), _PIG)
    pigs["id"] = distinct
    frames = perfect.frames
    truth = TrueBoxes(
        frames.time_s,
        frames.first_row,
        perfect.xyxy_px,
        read_only(number, np.int64),
        read_only(np.zeros(len(perfect)) if lift is None else lift, np.float64),
    )
    phantoms = new_phantoms(errors)
    most = 2 * len(perfect) + len(phantoms) * len(frames)
    found = Found(
        np.zeros(len(frames) + 1, np.int64),
        np.empty((most, 4)),
        np.empty(most),
        np.empty(most, np.int64),
        np.empty(most),
    )
    crowd = np.empty(frames.sizes.max(initial=0), NEIGHBOURS)
    rows = _detect(errors, truth, pigs, phantoms, crowd, found)
    detections = Detections(
        Frames(frames.index, frames.time_s, found.first_row),
        found.xyxy_px[:rows],
        found.score[:rows],
    )
    return Detected(detections, read_only(found.pig_id[:rows], np.int64), found.cover[:rows])


_PIG = np.dtype(
    integers("id")
    + STREAM_FIELDS
    + reals("seen_s x y next_change_s")
    # For each spell. Its `shape` is a second luck, for the form that the error takes.
    + [(name, "f8", _SPELLS) for name in ("luck", "shape", "ends_s")]
    + [("drift", "f8", 4)]
)


@kernel
def _detect(
    errors: Errors,
    truth: TrueBoxes,
    pigs: np.ndarray,
    phantoms: np.ndarray,
    crowd: np.ndarray,
    found: Found,
) -> int:
    out = 0
    for frame in range(len(truth.time_s)):
        time_s = truth.time_s[frame]
        elapsed_s = time_s - truth.time_s[frame - 1] if frame else 1e3
        memory = errors.drift_s / (errors.drift_s + elapsed_s)
        first, count = truth.first_row[frame], truth.first_row[frame + 1] - truth.first_row[frame]
        measure_crowd(truth, first, crowd[:count])
        for place in range(count):
            pig = pigs[truth.pig[first + place]]
            _update(errors, pig, true_box(truth, first + place), crowd[place], time_s, memory)
        _merge(errors, truth, pigs, first, crowd[:count])
        for place in range(count):
            if not crowd[place]["is_absorbed"]:
                out = _report(errors, truth, pigs, first, place, crowd[place], found, out)
        for number in range(len(phantoms)):
            out = haunt(errors, truth, frame, phantoms, number, found, out)
        out = found.first_row[frame + 1] = min(out, found.first_row[frame] + MAX_BOXES_PER_FRAME)
    return out


@inline_kernel
def _update(
    errors: Errors, pig: np.void, box: Box, own: np.void, time_s: float, memory: float
) -> None:
    """Advance a pig's spells and drift, and judge how hard it is to see."""
    left, top, right, bottom = box
    x, y = (left + right) / 2, (top + bottom) / 2
    lengths_per_s = 0.0
    if pig["draws"] == 0:
        pig["stream"] = substream(errors.stream, pig["id"] % PHANTOM_LABEL)
        pig["ends_s"][:], pig["next_change_s"], memory = time_s, time_s, 0.0
    elif time_s > pig["seen_s"]:
        moved_px = abs(x - pig["x"]) + abs(y - pig["y"])
        length_px = max(right - left, bottom - top, 1.0)
        lengths_per_s = min(moved_px / (length_px * (time_s - pig["seen_s"])), 8.0)
    pig["x"], pig["y"], pig["seen_s"] = x, y, time_s
    if time_s >= pig["next_change_s"]:
        _renew_spells(errors, pig, time_s)
    renewal = math.sqrt(1 - memory * memory)
    for edge in range(4):
        pig["draws"] += 1
        fresh = bell(pig["stream"], pig["draws"])
        pig["drift"][edge] = memory * pig["drift"][edge] + renewal * fresh

    own["cover"] = min(own["cover"] / own["area"], 1.0)
    is_cut = min(left, top, errors.width_px - right, errors.height_px - bottom) <= 0
    hardship = 0.5 + 5 * errors.crowd_effect * own["cover"] + (1.5 if is_cut else 0.0)
    own["hardship"] = (hardship + 0.4 * errors.speed_effect * lengths_per_s) / _ORDINARY_HARDSHIP


@kernel
def _renew_spells(errors: Errors, pig: np.void, time_s: float) -> None:
    typical_s = errors.miss_s, errors.miss_s, errors.merge_s, errors.double_s, errors.drift_s
    pig["next_change_s"] = math.inf
    for spell in range(_SPELLS):
        if time_s >= pig["ends_s"][spell]:
            pig["luck"][spell], pig["shape"][spell] = draw(pig, 0.0, 1.0), draw(pig, 0.0, 1.0)
            pig["ends_s"][spell] = time_s + spell_s(typical_s[spell], draw(pig, 0.0, 1.0))
        pig["next_change_s"] = min(pig["next_change_s"], pig["ends_s"][spell])


@inline_kernel
def _merge(
    errors: Errors, truth: TrueBoxes, pigs: np.ndarray, first: int, crowd: np.ndarray
) -> None:
    for place in range(len(crowd)):
        own = crowd[place]
        if own["nearest"] < 0 or own["is_absorbed"] or own["merged_with"] >= 0:
            continue
        other = crowd[own["nearest"]]
        luck = pigs[truth.pig[first + place]]["luck"][_MERGE]
        # Either pig's luck can merge the two, so each has half the share.
        is_merged = luck < errors.merge_share / 2 * (own["likeness"] / _TOUCHING_IOU)
        is_suppressed = errors.merge_share > 0 and own["likeness"] > _SUPPRESSION_IOU
        if (is_merged or is_suppressed) and not other["is_absorbed"] and other["merged_with"] < 0:
            # The box that stays is that of the pig on top, or else of the one that came first.
            own_rank = truth.lift[first + place], -truth.pig[first + place]
            other_rank = truth.lift[first + own["nearest"]], -truth.pig[first + own["nearest"]]
            if own_rank > other_rank:
                own["merged_with"], other["is_absorbed"] = own["nearest"], 1
            else:
                other["merged_with"], own["is_absorbed"] = place, 1


@inline_kernel
def _report(
    errors: Errors,
    truth: TrueBoxes,
    pigs: np.ndarray,
    first: int,
    place: int,
    own: np.void,
    found: Found,
    out: int,
) -> int:
    """Add none, one or two boxes for a pig."""
    pig, hardship = pigs[truth.pig[first + place]], own["hardship"]
    luck, shape = pig["luck"], pig["shape"]
    exposure = hardship if errors.misses_follow_hardship else 1.0
    if luck[_MISS] < errors.miss_share * exposure:
        return out
    box = true_box(truth, first + place)
    score = errors.best_score - errors.score_fall * hardship
    score += errors.score_scatter * (3.4 * (luck[_SCORE] - 0.5) + 0.5 * pig["drift"][0])
    if own["merged_with"] >= 0 and errors.merges_are_unions:
        box = _union(box, true_box(truth, first + own["merged_with"]))
        score *= 0.85
    if luck[_WEAK] < errors.weak_share * exposure:
        score *= 0.12 + 0.78 * shape[_WEAK]
    drift = errors.drift * (0.6 + 0.4 * hardship)
    if errors.drift_is_heavy_tailed:
        drift *= 0.5 / math.sqrt(0.02 + shape[_SCORE])
    box = _drifted(box, pig["drift"], min(drift, 0.5))
    out = add_box(errors, box, score, pig["id"], own["cover"], found, out)
    if luck[_DOUBLE] < errors.double_share * hardship:
        # Most second boxes are weak, and a few are as sure as the first.
        boldness = shape[_MISS] * shape[_MISS] * shape[_MISS]
        score = min(score, errors.best_false_score) * (0.15 + 0.85 * boldness)
        part = _part_of(box, shape[_DOUBLE])
        out = add_box(errors, part, score, pig["id"], own["cover"], found, out)
    return out


@inline_kernel
def _union(box: Box, other: Box) -> Box:
    left, top = min(box[0], other[0]), min(box[1], other[1])
    return left, top, max(box[2], other[2]), max(box[3], other[3])


@inline_kernel
def _drifted(box: Box, drifts: Floats, scale: float) -> Box:
    left, top, right, bottom = box
    # A thin box's sides are less sure than its width alone would suggest.
    wide = scale * (0.85 * (right - left) + 0.15 * (bottom - top))
    high = scale * (0.85 * (bottom - top) + 0.15 * (right - left))
    return (
        left + wide * drifts[0],
        top + high * drifts[1],
        right + wide * drifts[2],
        bottom + high * drifts[3],
    )


@inline_kernel
def _part_of(box: Box, shape: float) -> Box:
    """A second box on one end of a pig, too unlike the first for suppression to remove it."""
    left, top, right, bottom = box
    inside = 0.35 + 0.6 * abs(shape - 0.5)
    start, end = (inside, -0.08) if shape < 0.5 else (-0.08, inside)
    if right - left > bottom - top:
        return left + start * (right - left), top, right - end * (right - left), bottom
    return left, top + start * (bottom - top), right, bottom - end * (bottom - top)
