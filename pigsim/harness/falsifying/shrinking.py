"""Shrinks a miscount to the fewest pigs, faults and seconds that go wrong in the same way."""

import copy
import itertools
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.settings import validated
from pigsim.harness.falsifying.attempt import Attempt, Way, attempt
from pigsim.harness.trials.trial import Contender
from pigsim.harness.trials.verdict import Verdict, judge
from pigsim.sim.bodies import Bodies
from pigsim.sim.clip import Clip
from pigsim.sim.detector_settings import DetectorModel
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import changed_values
from pigsim.sim.truth import true_crossings

Values = dict[str, Any]
Place = tuple[str | int, ...]

_MOST_ATTEMPTS = 1_500
_MOST_ATTEMPTS_AT_A_HANG = 40
# Without these a pig would be cut off by the clip's end, or the tracks be of another kind.
_KEPT = ("duration_s", "ends_when_empty", "faults")
_DETECTOR_ERRORS = (
    *("miss_share", "weak_share", "drift", "merge_share", "double_share", "phantoms_in_view"),
)
_NEAR_M = 0.8
# Cut closer than this, a case would fail any counter that takes a few frames to be sure.
_MARGINS_S = (0.5, 1.0, 2.0, 4.0)


def shrink(found: Attempt, way: Way, contender: Contender) -> Attempt:
    """The simplest attempt from which no one pig, fault, action or setting can be taken."""
    values = changed_values(found.scenario)
    hangs = " hung " in (found.verdict.outcome.failure or "")
    most_attempts = _MOST_ATTEMPTS_AT_A_HANG if hangs else _MOST_ATTEMPTS
    tried = {found.scenario}
    skipped, has_shrunk = 0, False
    while len(tried) < most_attempts:
        # After a success the same position holds the next thing to try, so none is tried twice.
        simpler = next(itertools.islice(_simpler(values), skipped, None), None)
        if simpler is None:
            if not has_shrunk:
                break
            skipped, has_shrunk = 0, False
            continue
        scenario = _scenario_of(simpler)
        again = (
            attempt(scenario, found.seed, contender) if scenario and scenario not in tried else None
        )
        tried.add(scenario or found.scenario)
        if again and way in again.ways:
            found, values, has_shrunk = again, simpler, True
        else:
            skipped += 1
    return _trimmed(found, contender)


def _scenario_of(values: Values) -> Scenario | None:
    try:
        return validated(Scenario, values, "scenario") if values.get("pigs") else None
    except InputError:
        return None


def _simpler(values: Values) -> Iterator[Values]:
    """Every simplification, the largest first: of lists, then of settings, then of numbers."""
    places = list(_places(values, ()))
    for place in places:
        items = _at(values, place)
        size = len(items) if isinstance(items, list) else 0
        while size:
            for start in range(0, len(items), size):
                yield _with(values, place, items[:start] + items[start + size :])
            size //= 2
    for place in places:
        is_kept = place[-1] in _KEPT or place[0] == "detector"
        if isinstance(place[-1], str) and not is_kept:
            yield _with(values, place, None)
    if "faults" not in values:
        detector = values.get("detector", {})
        for key in _DETECTOR_ERRORS:
            if detector.get(key, getattr(DetectorModel(), key)):
                yield values | {"detector": detector | {key: 0.0}}
    for place in places:
        number = _at(values, place)
        if place[-1] in ("for_s", "enter_s") and number > 0.1:
            yield _with(values, place, round(number / 2, 1))
        elif place[-1] == "times" and number > 1:
            yield _with(values, place, number - 1)
        elif place[-1] == "to_m" and abs(number) > _NEAR_M:
            yield _with(values, place, round(number * 0.7, 2))
    yield _renumbered(values)


def _renumbered(values: Values) -> Values:
    """With the pigs numbered from 1. It may fail differently, since an id names a pig's luck."""
    values = copy.deepcopy(values)
    number_of = {pig["id"]: number for number, pig in enumerate(values["pigs"], start=1)}
    for pig in values["pigs"]:
        pig["id"] = number_of[pig["id"]]
    for fault in values.get("faults", {}).get("placed", ()):
        fault["pig"] = number_of.get(fault["pig"], 0)
    return values


def _places(value: Any, place: Place) -> Iterator[Place]:
    """The places within plain values, outermost first."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    yield from ((*place, key) for key in keys)
    for key in keys:
        yield from _places(value[key], (*place, key))


def _at(values: Any, place: Place) -> Any:
    return reduce(getitem, place, values)


def _with(values: Values, place: Place, new: Any) -> Values:
    """A copy with a value replaced, or with None, put back to its default."""
    changed = copy.deepcopy(values)
    parent = _at(changed, place[:-1])
    if new is None:
        del parent[place[-1]]
    else:
        parent[place[-1]] = new
    return changed


def _trimmed(found: Attempt, contender: Contender) -> Attempt:
    """Less the seconds before and after, if neither the truth nor the count changes."""
    clip, verdict = found.clip, found.verdict
    moments_s = np.concatenate([clip.truth.start_s, clip.truth.end_s, verdict.crossings.settled_s])
    if len(moments_s) == 0:
        return found
    for margin_s in _MARGINS_S:
        cut = _between(clip, moments_s.min() - margin_s, moments_s.max() + margin_s)
        again = judge(cut, contender.make_counter, contender.make_tracker)
        if _gist(again) == _gist(verdict):
            return replace(found, verdict=again)
    return found


def _gist(verdict: Verdict) -> tuple[Any, ...]:
    truth = verdict.clip.truth
    events = (truth.kind, truth.direction, verdict.crossings.direction)
    return *(column.tolist() for column in events), verdict.outcome.failure


def _between(clip: Clip, start_s: float, end_s: float) -> Clip:
    def span(frames: Any) -> tuple[int, int, slice]:
        start, stop = np.searchsorted(frames.time_s, (start_s, end_s)).tolist()
        return start, stop, slice(frames.first_row[start], frames.first_row[stop])

    assert clip.perfect is not None
    assert clip.bodies is not None
    assert clip.observed_pig is not None
    assert clip.visibility is not None
    start, stop, rows = span(clip.perfect.frames)
    perfect = clip.perfect.between(start, stop)
    columns = (getattr(clip.bodies, field.name)[rows] for field in fields(Bodies)[1:])
    bodies = Bodies(perfect.frames, *columns)
    visibility = clip.visibility.of_rows(rows)
    start, stop, rows = span(clip.observed.frames)
    return replace(
        clip,
        truth=true_crossings(clip.gate, perfect, bodies, visibility),
        observed=clip.observed.between(start, stop),
        perfect=perfect,
        observed_pig=clip.observed_pig[rows],
        bodies=bodies,
        visibility=visibility,
    )
