"""What the parts of the detector model share: its settings, its input, its spells and its output.

Each kind of error has a spell for each pig: a luck between 0 and 1, held for a while and then
drawn again. The error is on while the luck is below the error's share, which rises and falls with
how hard the pig is to see. So errors last over frames, and are as common at any frame rate.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Floats, Ints
from pigsim.sim.arithmetic import clamp, unit_vector
from pigsim.sim.boxes import Corners, write_box
from pigsim.sim.detector_law import SCORE_FORMS, DetectorLaw
from pigsim.sim.detector_settings import LOWEST_SCORE, DetectorModel
from pigsim.sim.randomness import STREAM_FIELDS, bell, draw, stream_of, substream
from pigsim.sim.records import empty_columns, integers, reals

# Of substreams. The pigs have those below.
HANDLER_LABEL, PHANTOM_LABEL = 2**31 - 2, 2**31 - 1

MISS, WEAK, MERGE, DOUBLE, TAIL, SHADOW, REFLECTION, MISTAKE = range(8)
_SPELLS = 8
SCORE_DRIFT = 4  # after those of the four edges

_HIGHEST_SCORE = 0.99

SUBJECT = np.dtype(
    integers("id")
    + STREAM_FIELDS
    + reals("seen_s x y next_change_s")
    # For each spell. Its `shape` is a second luck, for the form that the error takes.
    + [(name, "f8", _SPELLS) for name in ("luck", "shape", "ends_s")]
    + [("drift", "f8", 5)]
)


class ErrorRates(NamedTuple):
    """A `DetectorModel` as plain numbers, for the kernels."""

    miss_share: float
    weak_share: float
    drift: float
    drift_s: float
    merge_share: float
    double_share: float
    phantoms_in_view: float
    phantom_s: float
    shadow_share: float
    reflection_share: float
    handler_as_pig_share: float
    completion: float
    crowd_effect: float
    edge_effect: float
    speed_effect: float
    lowest_score: float
    spells_s: tuple[float, ...]
    misses_follow_difficulty: bool
    drift_is_heavy_tailed: bool
    merges_are_unions: bool
    phantoms_wander: bool
    doubt: float  # the odds against a pig in the open, by its score
    score_spread: float
    timidity: float
    input_scale: float  # the detector's pixels to each of the frame's
    light: tuple[float, float]  # the way that shadows fall
    flow: tuple[float, float]
    width_px: float
    height_px: float
    stream: int
    law: DetectorLaw


class TrueBoxes(NamedTuple):
    time_s: Floats
    first_row: Ints
    pig: Ints
    xyxy_px: Floats
    visible_xyxy_px: Floats
    hidden: Floats
    in_frame: Floats
    to_reflection_px: Floats  # (N, 2), NaN where there is none; or empty
    handler_xyxy_px: Floats  # (F, 4), NaN where there is none; or empty


class FoundBoxes(NamedTuple):
    first_row: Ints
    xyxy_px: Floats
    score: Floats
    pig_id: Ints
    cover: Floats


def rates_of(model: DetectorModel, gate: Gate, seed: int, law: DetectorLaw) -> ErrorRates:
    form, stream = SCORE_FORMS[model.scores], stream_of(seed, "detector")
    score = model.score or form.score
    numbers: dict[str, Any] = {
        name: float(value)
        for name in ErrorRates._fields
        if isinstance(value := getattr(model, name, None), int | float)
    }
    spells_s = model.miss_s, model.miss_s, model.merge_s, model.double_s, model.drift_s
    width_px, height_px = map(float, gate.frame_size_px)
    return ErrorRates(
        **{"score_spread": form.score_spread} | numbers,
        spells_s=tuple(map(float, (*spells_s, *[model.lookalike_s] * 3))),
        misses_follow_difficulty=model.misses == "occlusion",
        drift_is_heavy_tailed=model.drifts == "heavy-tailed",
        merges_are_unions=model.merges == "union",
        phantoms_wander=model.phantoms == "wandering",
        doubt=(1 - score) / score,
        timidity=law.timidity / form.boldness,
        input_scale=min((model.input_px or math.inf) / max(width_px, height_px), 1.0),
        light=unit_vector(30 * (stream_of(stream, "light") % 12)),
        flow=gate.normal,
        width_px=width_px,
        height_px=height_px,
        stream=stream,
        law=law,
    )


def room_for(frames: int, rows: int) -> FoundBoxes:
    xyxy_px, score, pig_id, cover = empty_columns(rows, 4, 1, 1, 1)
    return FoundBoxes(np.zeros(frames + 1, np.int64), xyxy_px, score, pig_id.view(np.int64), cover)


@inline_kernel
def advance(rates: ErrorRates, subject: np.void, time_s: float, memory: float) -> None:
    """Bring a subject's spells and drifts to a frame. `memory` is what its drifts keep."""
    if subject["draws"] == 0:
        subject["stream"] = substream(rates.stream, subject["id"] % PHANTOM_LABEL)
        subject["ends_s"][:], subject["next_change_s"], memory = time_s, time_s, 0.0
    if time_s >= subject["next_change_s"]:
        _renew_spells(rates, subject, time_s)
    renewal = math.sqrt(1 - memory * memory)
    for number in range(SCORE_DRIFT + 1):
        fresh = bell(subject["stream"], subject["draws"] + 1 + number)
        subject["drift"][number] = memory * subject["drift"][number] + renewal * fresh
    subject["draws"] += SCORE_DRIFT + 1


@kernel
def _renew_spells(rates: ErrorRates, subject: np.void, time_s: float) -> None:
    luck, shape, ends_s = subject["luck"], subject["shape"], subject["ends_s"]
    subject["next_change_s"] = math.inf
    for spell in range(_SPELLS):
        if time_s >= ends_s[spell]:
            luck[spell], shape[spell] = draw(subject, 0.0, 1.0), draw(subject, 0.0, 1.0)
            ends_s[spell] = time_s + spell_s(rates.spells_s[spell], draw(subject, 0.0, 1.0))
        subject["next_change_s"] = min(subject["next_change_s"], ends_s[spell])


@inline_kernel
def spell_s(mean_s: float, luck: float) -> float:
    """Mostly short, and now and then up to seven times the mean."""
    return mean_s * (1.35 / math.sqrt(0.025 + 0.975 * luck) - 1.33)


@inline_kernel
def false_score(rates: ErrorRates, luck: float) -> float:
    boldness = luck / (luck + rates.timidity * (1 - luck))
    return LOWEST_SCORE + (1 / (1 + rates.doubt) - LOWEST_SCORE) * boldness


@inline_kernel
def drifted(
    rates: ErrorRates, box: Corners, whole: Corners, drifts: Floats, scale: float
) -> Corners:
    """`box` with its edges moved by shares of `whole`. One on the frame's edge stays there."""
    wide, high = whole[2] - whole[0], whole[3] - whole[1]
    # A thin box's sides are less sure than its width alone would suggest.
    wide, high = scale * (0.85 * wide + 0.15 * high), scale * (0.85 * high + 0.15 * wide)
    return (
        box[0] + (wide * drifts[0] if box[0] > 0 else 0.0),
        box[1] + (high * drifts[1] if box[1] > 0 else 0.0),
        box[2] + (wide * drifts[2] if box[2] < rates.width_px else 0.0),
        box[3] + (high * drifts[3] if box[3] < rates.height_px else 0.0),
    )


@inline_kernel
def add_box(
    rates: ErrorRates,
    box: Corners,
    score: float,
    pig_id: int,
    cover: float,
    found: FoundBoxes,
    out: int,
) -> int:
    left, top = max(box[0], 0.0), max(box[1], 0.0)
    right, bottom = min(box[2], rates.width_px), min(box[3], rates.height_px)
    score = clamp(score, LOWEST_SCORE, _HIGHEST_SCORE)
    if right - left < 1 or bottom - top < 1 or score < rates.lowest_score:
        return out
    write_box(found.xyxy_px, out, (left, top, right, bottom))
    found.score[out], found.pig_id[out], found.cover[out] = score, pig_id, cover
    return out + 1
