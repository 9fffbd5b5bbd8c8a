"""Boxes that move as one: a pig and its shadow or reflection, or all pigs as a camera sways."""

import numpy as np

from pigsim.counting.compiled import inline_kernel
from pigsim.counting.kernel_stages import Record

_KEPT = 64  # looks
COMPANY_FIELDS = [
    ("places", "f8", _KEPT),
    ("looked", "i8", _KEPT),
    ("clear_look", "i8"),  # the latest at which no edge of the picture cut its box
    ("pace", "f8"),
]
_SWAY_SUMS = ("pigs", "steps", "step_sizes", "swing", "heading", "turned_s")
SWAY = np.dtype([*((name, "f8") for name in _SWAY_SUMS), ("is_news", "?")])

_LEAST_SHARED_LOOKS = 5
_LEAST_WALK_LENGTHS, _FAR_LENGTHS = 1.3, 4.0
_ABREAST_LENGTHS = 0.7  # pigs in single file keep pace because they must
_RAGGED_LENGTHS, _LEVEL_LENGTHS = 0.12, 0.06
_CENTRINGS = 4
_SLIP_OF_EQUALS, _SLIP_PER_SCORE, _MOST_SLIP, _SURE_WITHIN = 0.035, 0.2, 0.07, 0.03  # lengths
_EQUAL_SCORES, _WEAKER, _SELDOM_COUNTED, _FAINTEST = 1e-4, 0.1, 0.5, 0.65  # how unlike
_PACE_LOOKS = 15  # over which a pig's own pace is averaged, to be taken off its steps
_LEAST_PIGS, _AS_ONE = 3, 0.85
_SWING_LENGTHS = 0.25


@inline_kernel
def note_place(trip: Record, sway: Record, look: int, across: float, is_at_edge: bool) -> None:
    for kept in range(0 if trip["looks"] else _KEPT):
        trip["looked"][kept] = trip["pace"] = 0
    was_just_seen = trip["looks"] > 1 and trip["clear_look"] == look - 1
    if was_just_seen and not is_at_edge:
        step = (across - trip["last_across"]) / trip["length_px"] - trip["pace"]
        trip["pace"] += step / min(trip["looks"] - 1, _PACE_LOOKS)
        sway["pigs"] += 1
        sway["steps"] += step
        sway["step_sizes"] += abs(step)
    trip["places"][look % _KEPT], trip["looked"][look % _KEPT] = across, look
    trip["clear_look"] = 0 if is_at_edge else look


@inline_kernel
def inherit_places(heir: Record, trip: Record) -> None:
    for kept in range(_KEPT):
        if trip["looked"][kept] > heir["looked"][kept]:
            heir["places"][kept], heir["looked"][kept] = trip["places"][kept], trip["looked"][kept]


@inline_kernel
def note_sway(sway: Record, time_s: float) -> None:
    """End a look. `swing` is how far all pigs together have come back against their `heading`."""
    if sway["pigs"] >= _LEAST_PIGS and abs(sway["steps"]) >= _AS_ONE * sway["step_sizes"]:
        step = sway["steps"] / sway["pigs"]
        sway["heading"] = sway["heading"] or np.sign(step)
        sway["swing"] = max(sway["swing"] - sway["heading"] * step, 0.0)
        if sway["swing"] > _SWING_LENGTHS:
            sway["heading"], sway["swing"] = -sway["heading"], 0.0
            sway["turned_s"], sway["is_news"] = time_s, True
    sway["pigs"] = sway["steps"] = sway["step_sizes"] = 0


@inline_kernel
def twinship(trip: Record, other: Record) -> float:
    """How surely, up to 1, these two are one pig and its shadow or reflection."""
    unlike = unlike_scores(trip, other)
    if not _EQUAL_SCORES < unlike < _FAINTEST:
        return 0.0
    length = max(trip["length_px"], other["length_px"])
    walk_px, apart_px, unsteadiness_px = _shared_walk(trip, other)
    if walk_px < _LEAST_WALK_LENGTHS * length or abs(apart_px) > _ABREAST_LENGTHS * length:
        return 0.0
    for halvings in range(_CENTRINGS):  # toward the median, which boxes cut short do not move
        apart_px += _slip(trip, other, apart_px, _RAGGED_LENGTHS * length / 2**halvings)[0]
    slip_px = _slip(trip, other, apart_px, _RAGGED_LENGTHS * length)[1]
    # Made-up pigs all keep one steady pace, so that alone shows nothing.
    if unlike < _WEAKER and abs(apart_px) > _LEVEL_LENGTHS * length and unsteadiness_px <= slip_px:
        return 0.0
    # Two pigs may keep pace too, so the more alike the scores, the less may twins slip.
    most_slip = min(_SLIP_OF_EQUALS + _SLIP_PER_SCORE * unlike, _MOST_SLIP)
    closeness = min((most_slip - slip_px / length) / _SURE_WITHIN, 1.0)
    far = min(walk_px / (_FAR_LENGTHS * length), 1.0)
    return float(closeness * far * (1.0 if unlike < _SELDOM_COUNTED else 0.5))


@inline_kernel
def unlike_scores(trip: Record, other: Record) -> float:
    """By what share of the higher mean score the lower falls short."""
    own, others = trip["score_sum"] * other["scores"], other["score_sum"] * trip["scores"]
    return float(abs(own - others) / max(own, others, 1e-9))


@inline_kernel
def _shared_walk(trip: Record, other: Record) -> tuple[float, float, float]:
    """While both were seen: how far they went, how far apart, and how far off a steady pace."""
    n = x = y = xx = xy = yy = apart = 0.0
    least, most, first_look = np.inf, -np.inf, 0
    for kept in range(_KEPT):
        if 0 < trip["looked"][kept] == other["looked"][kept]:
            first_look = first_look or trip["looked"][kept]
            age, place = trip["looked"][kept] - first_look, trip["places"][kept]
            n, x, y, apart = n + 1, x + age, y + place, apart + place - other["places"][kept]
            xx, xy, yy = xx + age * age, xy + age * place, yy + place * place
            least, most = min(least, place), max(most, place)
    if n < _LEAST_SHARED_LOOKS:
        return 0.0, 0.0, 0.0
    unexplained = n * yy - y * y - (n * xy - x * y) ** 2 / (n * xx - x * x)
    return most - least, apart / n, float(np.sqrt(max(unexplained, 0.0)) / n)


@inline_kernel
def _slip(trip: Record, other: Record, apart_px: float, most_px: float) -> tuple[float, float]:
    """By how much their distance exceeds `apart_px`, and differs from it, on average.

    A shadow's box is ragged, so no one look counts for over `most_px`.
    """
    n = excess = difference = 0.0
    for kept in range(_KEPT):
        if 0 < trip["looked"][kept] == other["looked"][kept]:
            off = trip["places"][kept] - other["places"][kept] - apart_px
            off = min(max(off, -most_px), most_px)
            n, excess, difference = n + 1, excess + off, difference + abs(off)
    return excess / n, difference / n
