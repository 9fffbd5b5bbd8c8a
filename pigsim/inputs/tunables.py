"""From the names and ranges that a user gives to the settings that `tune` searches."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from pigsim.counting.errors import InputError
from pigsim.counting.registry import built_in_class
from pigsim.counting.settings import suggestion, validated
from pigsim.harness.tuning.built_in_ranges import built_in_ranges, shipped_settings
from pigsim.harness.tuning.pairs import Tunable
from pigsim.harness.tuning.ranges import Choice, Interval, Range, range_of, spelled
from pigsim.harness.tuning.search import Knob
from pigsim.inputs.stages import (
    StageName,
    counter_factory,
    is_built_in,
    parse_stage,
    stage_name,
    tracker_factory,
)

ROLES = ("tracker", "counter")

GivenRanges = Mapping[str, str | Sequence[Any]]


def parse_ranges(ranges: GivenRanges) -> dict[Knob, Range]:
    """Ranges by `tracker.KEY` or `counter.KEY`. A bare key is the counter's."""
    parsed = {}
    for key, given in ranges.items():
        role, _, name = key.strip().replace("-", "_").rpartition(".")
        if role not in ("", *ROLES) or not name.isidentifier():
            raise InputError(f"--range {key}: name a setting as counter.KEY or tracker.KEY.")
        parsed[Knob(role or "counter", name)] = range_of(given, f"--range {key}")
    return parsed


def tunables(role: str, stages: Sequence[StageName], ranges: Mapping[Knob, Range]) -> list[Tunable]:
    """The stages of a role. A given range goes to the built-ins that have its key, and all others.

    A setting in a stage's name is held, unless a range is given for it.
    """
    given = {knob.name: values for knob, values in ranges.items() if knob.role == role}
    found = [
        _built_in(role, str(stage), given)
        if is_built_in(stage)
        else _tunable(role, stage, given, {})
        for stage in stages
    ]
    for key in given:
        if not any(key in each.ranges for each in found):
            known = dict.fromkeys(name for each in found for name in each.shipped)
            hint = " A tracker's setting is named tracker.KEY." if role == "counter" else ""
            raise InputError(f"--range {key}: no {role} has it. {suggestion(key, known)}{hint}")
    for each in found:
        for key, values in each.ranges.items():
            for value in values.extremes if key in given else ():
                each.factory({key: value})
    return found


def _built_in(role: str, stage: str, given: Mapping[str, Range]) -> Tunable:
    target, own = parse_stage(stage)
    name = target.lower()
    defaults = shipped_settings(name)

    def value_of(key: str, typed: Any) -> Any:
        return getattr(validated(built_in_class(name).settings_type, {key: typed}, name), key)

    def of_its_type(key: str, values: Range) -> Range:
        extremes = tuple(value_of(key, value) for value in values.extremes)
        return Interval(*extremes) if isinstance(values, Interval) else Choice(extremes)

    ranges = {key: values for key, values in built_in_ranges(name).items() if key not in own}
    ranges |= {key: of_its_type(key, values) for key, values in given.items() if key in defaults}
    held = {key: value_of(key, text) for key, text in own.items() if key in defaults}
    return _tunable(role, stage, ranges, defaults | held)


def _tunable(
    role: str, stage: StageName, ranges: dict[str, Range], shipped: dict[str, Any]
) -> Tunable:
    def name(changes: Mapping[str, Any]) -> str:
        target, own = parse_stage(stage_name(stage))
        spelt = {key: spelled(value) for key, value in {**own, **changes}.items()}
        return stage_name(target, spelt) if changes else stage_name(stage)

    factory = partial(tracker_factory if role == "tracker" else counter_factory, stage)
    return Tunable(role, factory, name, ranges, shipped)
