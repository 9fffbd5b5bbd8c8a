"""A model of a detector's errors, which turns true boxes into detections."""

import math
from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.gate import Gate
from pigsim.counting.limits import MAX_BOXES_PER_FRAME
from pigsim.counting.tables import Detections, Floats, Frames, Ints, Tracks, read_only
from pigsim.sim.bodies import LEAST_SEEN_SHARE, Visibility, numbered
from pigsim.sim.boxes import Corners, read_box
from pigsim.sim.crowding import NEIGHBOURS, measure_crowd
from pigsim.sim.detector_errors import (
    DOUBLE,
    HANDLER_LABEL,
    MERGE,
    MISS,
    SCORE_DRIFT,
    SUBJECT,
    TAIL,
    WEAK,
    ErrorRates,
    FoundBoxes,
    TrueBoxes,
    add_box,
    advance,
    drifted,
    false_score,
    rates_of,
    room_for,
)
from pigsim.sim.detector_law import FITTED_LAW, ORDINARY_HIDDEN, SMALL_PX, DetectorLaw, growth
from pigsim.sim.detector_settings import DetectorModel
from pigsim.sim.lookalikes import add_handler, add_lookalikes, to_reflections_px
from pigsim.sim.phantoms import haunt, new_phantoms
from pigsim.sim.scenery import Scenery

_SUPPRESSION_IOU = 0.75  # above this, non-maximum suppression always leaves one box of two
_TOUCHING_IOU = 0.2  # of two pigs side by side, for which `merge_share` holds as given
_HIDDEN_PER_COVER = 0.2  # for bare tracks: of a box that others overlap, about so much is hidden
_MOST_DIFFICULTY = 10.0
_MOST_DRIFT = 0.5


class ModelledBoxes(NamedTuple):
    detections: Detections  # those of the class pig
    pig_id: Ints  # (N,) the pig behind each, or NO_ID for a box on no pig
    cover: Floats  # (N,) the share of that pig's box that others overlap or hide, up to 1
    people: Detections  # those of the class person


def detect(
    perfect: Tracks,
    gate: Gate,
    model: DetectorModel,
    seed: int,
    visibility: Visibility | None = None,
    scenery: Scenery | None = None,
    law: DetectorLaw = FITTED_LAW,
) -> ModelledBoxes:
    """Detections of true tracks.

    Without `visibility`, what is hidden is judged from the boxes. Without `scenery`, there are no
    reflections and no handler.
    """
    rates, frames = rates_of(model, gate, seed, law), perfect.frames
    ids, number = numbered(perfect.track_id)
    subjects = np.zeros(len(ids) + 1, SUBJECT)
    subjects["id"][:-1], subjects["id"][-1] = ids, HANDLER_LABEL
    reflections_px, handler_px = np.empty((0, 2)), np.empty((0, 4))
    if scenery is not None:
        handler_px = scenery.handler_xyxy_px[np.searchsorted(scenery.frame_index, frames.index)]
        if model.reflection_share:
            reflections_px = to_reflections_px(perfect, scenery)
    sight = visibility or judged_from_boxes(perfect, gate)
    truth = TrueBoxes(
        frames.time_s,
        frames.first_row,
        read_only(number, np.int64),
        perfect.xyxy_px,
        sight.xyxy_px,
        sight.hidden,
        sight.in_frame,
        reflections_px,
        handler_px,
    )
    phantoms = new_phantoms(rates)
    each_pig = 2 + bool(model.shadow_share) + bool(model.reflection_share)
    found = room_for(len(frames), each_pig * len(perfect) + (len(phantoms) + 1) * len(frames))
    people = room_for(len(frames), len(frames))
    crowd = np.empty(frames.sizes.max(initial=0), NEIGHBOURS)
    per_cover = 0.0 if visibility else _HIDDEN_PER_COVER
    rows = _detect(rates, truth, per_cover, subjects, phantoms, crowd, found, people)
    pig_id = read_only(found.pig_id[:rows], np.int64)
    return ModelledBoxes(_table(frames, found), pig_id, found.cover[:rows], _table(frames, people))


def judged_from_boxes(perfect: Tracks, gate: Gate) -> Visibility:
    """A box at the frame's edge is cut by as much as it is short of its pig's longest."""
    _, number = numbered(perfect.track_id)
    low, high = perfect.xyxy_px[:, :2], perfect.xyxy_px[:, 2:]
    sides_px = np.maximum(high - low, 1)
    longest_px = np.zeros((number.max(initial=0) + 1, 2))
    np.maximum.at(longest_px, number, sides_px)
    is_cut = (low <= 1) | (high >= np.subtract(gate.frame_size_px, 1))
    in_frame = np.where(is_cut, sides_px / longest_px[number], 1).min(axis=1)
    return Visibility(perfect.xyxy_px, np.zeros(len(perfect)), in_frame)


def _table(frames: Frames, found: FoundBoxes) -> Detections:
    rows, counted = found.first_row[-1], Frames(frames.index, frames.time_s, found.first_row)
    return Detections(counted, found.xyxy_px[:rows], found.score[:rows])


@kernel
def _detect(
    rates: ErrorRates,
    truth: TrueBoxes,
    hidden_per_cover: float,
    subjects: np.ndarray,
    phantoms: np.ndarray,
    crowd: np.ndarray,
    found: FoundBoxes,
    people: FoundBoxes,
) -> int:
    out = 0
    for frame in range(len(truth.time_s)):
        time_s = truth.time_s[frame]
        elapsed_s = time_s - truth.time_s[frame - 1] if frame else 1e3
        memory = rates.drift_s / (rates.drift_s + elapsed_s)
        first, count = truth.first_row[frame], truth.first_row[frame + 1] - truth.first_row[frame]
        measure_crowd(rates, truth, first, crowd[:count])
        for place in range(count):
            pig = subjects[truth.pig[first + place]]
            _judge(rates, truth, first + place, pig, crowd[place], hidden_per_cover, time_s)
            advance(rates, pig, time_s, memory)
        _merge(rates, truth, subjects, first, crowd[:count])
        for place in range(count):
            if not crowd[place]["is_lost"]:
                pig = subjects[truth.pig[first + place]]
                out = _report(rates, truth, frame, first + place, pig, crowd[place], found, out)
        for number in range(len(phantoms)):
            out = haunt(rates, truth, frame, phantoms, number, found, out)
        out = add_handler(rates, truth, frame, subjects[-1], memory, found, out, people)
        out = found.first_row[frame + 1] = min(out, found.first_row[frame] + MAX_BOXES_PER_FRAME)
    return out


@inline_kernel
def _judge(
    rates: ErrorRates,
    truth: TrueBoxes,
    row: int,
    pig: np.void,
    own: np.void,
    hidden_per_cover: float,
    time_s: float,
) -> None:
    """How hard a pig is to see."""
    left, top, right, bottom = read_box(truth.xyxy_px, row)
    x, y, law = (left + right) / 2, (top + bottom) / 2, rates.law
    length_px = max(right - left, bottom - top, 1.0) / truth.in_frame[row]
    lengths_per_s = 0.0
    if pig["draws"] > 0 and time_s > pig["seen_s"]:
        moved_px = abs(x - pig["x"]) + abs(y - pig["y"])
        lengths_per_s = min(moved_px / (length_px * (time_s - pig["seen_s"])), 8.0)
    pig["x"], pig["y"], pig["seen_s"] = x, y, time_s

    cover = min(own["cover"] / own["area"], 1.0)
    hidden = own["hidden"] = truth.hidden[row] + hidden_per_cover * cover
    own["cover"], cut = max(cover, hidden), 1 - truth.in_frame[row]
    own["is_lost"] = truth.hidden[row] > 0 and (1 - hidden) * (1 - cut) < LEAST_SEEN_SHARE
    small = max(1 - length_px * (rates.input_scale / SMALL_PX), 0.0)
    difficulty = law.hidden * rates.crowd_effect * hidden + law.cut * rates.edge_effect * cut * cut
    difficulty += law.small * small * small + law.speed * rates.speed_effect * lengths_per_s
    own["difficulty"] = min(difficulty, _MOST_DIFFICULTY)


@inline_kernel
def _merge(
    rates: ErrorRates, truth: TrueBoxes, pigs: np.ndarray, first: int, crowd: np.ndarray
) -> None:
    for place in range(len(crowd)):
        own = crowd[place]
        luck = pigs[truth.pig[first + place]]["luck"][MERGE]
        # Either pig's luck can merge the two, so each has half the share.
        is_merged = luck < rates.merge_share / 2 * (own["likeness"] / _TOUCHING_IOU)
        if not (is_merged or (rates.merge_share > 0 and own["likeness"] > _SUPPRESSION_IOU)):
            continue
        other = crowd[own["nearest"]]
        if own["is_lost"] or other["is_lost"] or max(own["merged_with"], other["merged_with"]) >= 0:
            continue
        # The box that stays is that of the pig that shows more, or else that came first.
        own_rank = own["hidden"], truth.pig[first + place]
        if own_rank < (other["hidden"], truth.pig[first + own["nearest"]]):
            own["merged_with"], other["is_lost"] = own["nearest"], 1
        else:
            other["merged_with"], own["is_lost"] = place, 1


@inline_kernel
def _report(
    rates: ErrorRates,
    truth: TrueBoxes,
    frame: int,
    row: int,
    pig: np.void,
    own: np.void,
    found: FoundBoxes,
    out: int,
) -> int:
    """Add a pig's box unless it is missed, and any others that the pig gives rise to."""
    law, luck, shape, first = rates.law, pig["luck"], pig["shape"], truth.first_row[frame]
    difficulty, ordinary = own["difficulty"], law.hidden * ORDINARY_HIDDEN
    odds = growth(difficulty - ordinary) if rates.misses_follow_difficulty else 1.0
    if _strikes(luck[MISS], rates.miss_share, odds):
        return out
    whole = read_box(truth.xyxy_px, row)
    box = _blend(read_box(truth.visible_xyxy_px, row), whole, rates.completion)
    spread = rates.score_spread * (1 + law.spread_rise * difficulty)
    doubt = rates.doubt * growth(law.score_fall * difficulty + spread * pig["drift"][SCORE_DRIFT])
    score = 1 / (1 + doubt)
    if own["merged_with"] >= 0 and rates.merges_are_unions:
        box = _union(box, read_box(truth.visible_xyxy_px, first + own["merged_with"]))
        score *= 0.85
    if _strikes(luck[WEAK], rates.weak_share, odds):
        score *= 0.12 + 0.78 * shape[WEAK]
    drift = rates.drift * (1 + law.drift_rise * difficulty) / (1 + law.drift_rise * ordinary)
    if rates.drift_is_heavy_tailed:
        drift *= 0.5 / math.sqrt(0.02 + shape[TAIL])
    box = drifted(rates, box, whole, pig["drift"], min(drift, _MOST_DRIFT))
    out = add_box(rates, box, score, pig["id"], own["cover"], found, out)
    doubling = rates.double_share * (1 + law.double_rise * difficulty)
    if luck[DOUBLE] * (1 + law.double_rise * ordinary) < doubling:
        second = _part_of(box, shape[DOUBLE])
        if own["nearest"] >= 0 and luck[TAIL] < law.bridge_share:
            neighbour = read_box(truth.visible_xyxy_px, first + own["nearest"])
            second = _blend(box, neighbour, 0.3 + 0.2 * shape[DOUBLE])
        weaker = min(score, false_score(rates, shape[MISS]))
        out = add_box(rates, second, weaker, pig["id"], own["cover"], found, out)
    return add_lookalikes(rates, truth, frame, row, pig, box, score, found, out)


@inline_kernel
def _strikes(luck: float, share: float, odds: float) -> bool:
    """Whether `luck` is below `share`, once the share's odds are multiplied by `odds`."""
    return luck * (1 - share) < (1 - luck) * share * odds


@inline_kernel
def _blend(box: Corners, other: Corners, share: float) -> Corners:
    return (
        box[0] + share * (other[0] - box[0]),
        box[1] + share * (other[1] - box[1]),
        box[2] + share * (other[2] - box[2]),
        box[3] + share * (other[3] - box[3]),
    )


@inline_kernel
def _union(box: Corners, other: Corners) -> Corners:
    left, top = min(box[0], other[0]), min(box[1], other[1])
    return left, top, max(box[2], other[2]), max(box[3], other[3])


@inline_kernel
def _part_of(box: Corners, shape: float) -> Corners:
    """A second box on one end of a pig, too unlike the first for suppression to remove it."""
    left, top, right, bottom = box
    inside = 0.35 + 0.6 * abs(shape - 0.5)
    start, end = (inside, -0.08) if shape < 0.5 else (-0.08, inside)
    if right - left > bottom - top:
        return left + start * (right - left), top, right - end * (right - left), bottom
    return left, top + start * (bottom - top), right, bottom - end * (bottom - top)
