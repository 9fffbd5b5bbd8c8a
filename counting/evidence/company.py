"""Boxes that move as one: a pig and its shadow or reflection, or all pigs as a camera sways."""

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.kernel_stages import Record, Records

_KEPT = 16  # looks
COMPANY_FIELDS = [
    ("places", "f8", _KEPT),
    ("looked", "i8", _KEPT),
    ("latest_look", "i8"),
    ("pace", "f8"),
]
_SWAY_SUMS = ("pigs", "steps", "step_sizes", "swing", "heading", "turned_s")
SWAY = np.dtype([*((name, "f8") for name in _SWAY_SUMS), ("is_news", "?")])

_LEAST_SHARED_LOOKS = 6
_LEAST_WALK_LENGTHS = 0.7
_MOST_DRIFT_LENGTHS = 0.05  # the spread of the distance between twins, across the line
_TWIN_WITHIN_LENGTHS, _LEVEL_LENGTHS = 1.0, 0.06
_EQUAL_SCORES, _WEAKER = 0.9999, 0.9  # ratios of scores
_PACE_LOOKS = 15  # over which a pig's own pace is averaged, to be taken off its steps
_LEAST_PIGS, _AS_ONE = 3, 0.85
_SWING_LENGTHS = 0.25


@inline_kernel
def note_place(trip: Record, sway: Record, look: int, across: float) -> None:
    for kept in range(0 if trip["looks"] else _KEPT):
        trip["looked"][kept] = trip["pace"] = 0
    was_just_seen = trip["looks"] > 1 and trip["looked"][(look - 1) % _KEPT] == look - 1
    if was_just_seen and not trip["ends_at_edge"]:
        step = (across - trip["last_across"]) / trip["length_px"] - trip["pace"]
        trip["pace"] += step / min(trip["looks"] - 1, _PACE_LOOKS)
        sway["pigs"] += 1
        sway["steps"] += step
        sway["step_sizes"] += abs(step)
    trip["places"][look % _KEPT], trip["latest_look"] = across, look
    trip["looked"][look % _KEPT] = 0 if trip["ends_at_edge"] else look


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


@kernel
def look_for_twin(trip: Record, trips: Records) -> None:
    """Note whether a surer box has kept exactly in step with this one, if it has been walking."""
    length = trip["length_px"]
    pace, unsteadiness = _fit(trip, trip, 0.0)
    if not abs(pace) * _KEPT > _LEAST_WALK_LENGTHS * length:
        return
    trip["twin_tests"] += 1
    for slot in range(len(trips)):
        other = trips[slot]
        apart = abs(other["last_across"] - trip["last_across"])
        if not (other["is_open"] and apart < _TWIN_WITHIN_LENGTHS * length):
            continue
        ratio = trip["score_sum"] * other["scores"] / (other["score_sum"] * trip["scores"])
        if not ratio < _EQUAL_SCORES:
            continue
        parting, jitter = _fit(trip, other, 1.0)
        drift = jitter + abs(parting) * _KEPT / 4
        # Made-up pigs all keep one steady pace, so that alone shows nothing.
        is_telling = ratio < _WEAKER or apart < _LEVEL_LENGTHS * length or unsteadiness > drift
        if drift < _MOST_DRIFT_LENGTHS * length and is_telling:
            trip["twins_found"] += 1
            return


@inline_kernel
def _fit(trip: Record, other: Record, weight: float) -> tuple[float, float]:
    """The slope of `trip`'s places less `weight` of the other's, and their scatter about it."""
    n = x = y = xx = xy = yy = 0.0
    latest = trip["latest_look"]
    for kept in range(_KEPT):
        look = trip["looked"][kept]
        if look > max(latest - _KEPT, 0) and look == other["looked"][kept]:
            age, place = look - latest, trip["places"][kept] - weight * other["places"][kept]
            n, x, y = n + 1, x + age, y + place
            xx, xy, yy = xx + age * age, xy + age * place, yy + place * place
    if n < _LEAST_SHARED_LOOKS:
        return np.nan, np.nan
    slope = (n * xy - x * y) / (n * xx - x * x)
    return slope, float(np.sqrt(max(n * yy - y * y - slope * (n * xy - x * y), 0.0)) / n)
