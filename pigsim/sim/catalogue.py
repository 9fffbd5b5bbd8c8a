"""Finding and reading scenarios: users' files, built-in names and suites.

A file holds one scenario, or a suite of them: its `[[variants]]` each change some of its
settings, and its `[vary]` table gives lists of values to combine in every way.
"""

import itertools
import math
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from pigsim import scenarios
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, read_text, write_text
from pigsim.counting.settings import validated
from pigsim.counting.versions import refuse_newer
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.sim.scenario import FORMAT_VERSION, Scenario
from pigsim.sim.scenario_values import Variants, file_values

MAX_FILE_BYTES = 2_000_000
MAX_SUITE_SIZE = 1_000

_RANDOM, _RANDOM_WORLDS = "random", 40  # the suite holds the first; any number names a world
_FREE_TEXT = ("name", "description")
_BUILT_IN = Path(scenarios.__file__).parent


def load_scenarios(name_or_path: AnyPath) -> list[Scenario]:
    """The scenarios of a TOML file, a built-in name (`paper/7`) or a built-in suite (`paper`)."""
    name = os.fspath(name_or_path)
    suite = name.partition("/")[0]
    if world := re.fullmatch(rf"{_RANDOM}/([1-9][0-9]{{0,17}})", name):
        return [_random_world(int(world[1]))]
    if suite in suite_names():
        found = [each for each in _suite(suite) if name.rstrip("/") in (suite, each.name)]
        if found:
            return found
    path = Path(name)
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(
            f"{name}: is a folder, and only a TOML file or built-in name can be simulated. "
            "`pigsim calibrate` fits such a file to a recording."
        )
    if os.path.exists(path) or path.suffix.lower() == ".toml":  # noqa: PTH110
        return _read(path, path.stem, str(path))
    known = [*suite_names(), *built_in_names()]
    close = [each for each in known if each.endswith(f"/{name}")] or get_close_matches(name, known)
    advice = (
        f"Did you mean {close[0]!r}?" if close else f"The suites are: {', '.join(suite_names())}."
    )
    raise InputError(f"{name}: no such file or built-in scenario. {advice}")


def load_scenario(name_or_path: AnyPath) -> Scenario:
    """The scenario of a file or name that holds only one, or a fitted file's best."""
    first, *others = load_scenarios(name_or_path)
    if others and not first.fitted:
        raise InputError(
            f"{name_or_path} is a suite of {len(others) + 1} scenarios. "
            f"Name a single one, such as {first.name}."
        )
    return first


def save_scenario(
    scenario: Scenario, path: AnyPath, variants: Variants | None = None, *, force: bool = False
) -> None:
    """Write a scenario as TOML. `force` lets it replace a file that a person wrote or edited."""
    check_outputs((), kinds.SCENARIO.at(path), force=force)
    toml = msgspec.toml.encode(file_values(scenario, variants)).decode()
    write_text(path, kinds.signed_scenario(toml))


def variants_of(scenario: Scenario, variants: Variants) -> list[Scenario]:
    """The scenarios of the file that `save_scenario` would write."""
    return scenarios_of(file_values(scenario, variants), scenario.name, scenario.name)


@cache
def suite_names() -> tuple[str, ...]:
    return tuple(sorted([_RANDOM, *(path.stem for path in _BUILT_IN.glob("*.toml"))]))


def built_in_names() -> list[str]:
    """The name of every built-in scenario."""
    return [scenario.name for suite in suite_names() for scenario in _suite(suite)]


def scenarios_of(values: Mapping[str, Any], name: str, place: str) -> list[Scenario]:
    """The scenarios of a parsed file, which are called `name` unless it names them."""
    base = {"name": name, **values}
    version = base.pop("version", None)
    refuse_newer(place, version, FORMAT_VERSION)
    if type(version) is not int or version != FORMAT_VERSION:
        raise InputError(f"{place}: needs the line `version = {FORMAT_VERSION}` at its top.")
    layout: dict[str, Any] = {key: base.pop(key) for key in ("variants", "vary") if key in base}
    if not layout:
        return [validated(Scenario, base, place)]
    found: dict[str, Scenario] = {}
    for label, changes in _changes(validated(_Suite, layout, place), place):
        full_name = f"{base['name']}/{label}"
        if full_name in found:
            raise InputError(f"{place}: two variants are named {label!r}. Rename one.")
        merged = _merged({"stream": zlib.crc32(label.encode()), **base}, *changes)
        found[full_name] = validated(Scenario, merged | {"name": full_name}, f"{place} ({label})")
    return list(found.values())


class _Suite(msgspec.Struct):
    variants: list[dict[str, Any]] = []
    vary: dict[str, Any] = {}


def _changes(suite: _Suite, place: str) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Each scenario's label, and its changes to the file's settings."""
    axes = list(_axes(suite.vary, [], place))
    size = math.prod(map(len, axes))
    if size * max(1, len(suite.variants)) > MAX_SUITE_SIZE:
        raise InputError(f"{place}: a suite holds at most {MAX_SUITE_SIZE} scenarios. Split it.")
    for position, variant in enumerate(suite.variants or [{}]):
        for number, changes in enumerate(itertools.product(*axes), start=1):
            label = str(variant.get("name", position * size + number))
            yield f"{label}-{number}" if axes and "name" in variant else label, [variant, *changes]


def _axes(vary: Any, keys: list[str], place: str) -> Iterator[list[dict[str, Any]]]:
    """For each list in `vary`, its values, each nested under the list's keys."""
    if isinstance(vary, dict):
        for key, inner in vary.items():
            yield from _axes(inner, [*keys, *key.split(".")], place)
    elif isinstance(vary, list) and vary:
        for key in reversed(keys):
            vary = [{key: value} for value in vary]
        yield vary
    else:
        raise InputError(f"{place}: vary.{'.'.join(keys)}: give a list of one or more values.")


def _merged(base: Mapping[str, Any], *changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for change in changes:
        for key, value in change.items():
            merged[key] = _changed(merged.get(key), value)
    return merged


def _changed(old: Any, new: Any) -> Any:
    """Tables are merged, and so is a table of numbers into a list: `funnels.0.at_m`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return _merged(old, new)
    if isinstance(old, list) and isinstance(new, dict):
        entries = {str(position): entry for position, entry in enumerate(old)}
        if new.keys() <= entries.keys():
            return list(_merged(entries, new).values())
    return new


@cache
def _suite(name: str) -> tuple[Scenario, ...]:
    if name == _RANDOM:
        return tuple(map(_random_world, range(1, _RANDOM_WORLDS + 1)))
    return tuple(_read(_BUILT_IN / f"{name}.toml", name, name))


def _random_world(number: int) -> Scenario:
    # Drawing one needs the simulator's kernels, which reading a file does not.
    from pigsim.sim.random_worlds import random_world

    return random_world(number)


def _read(path: Path, name: str, place: str) -> list[Scenario]:
    text = read_text(path, MAX_FILE_BYTES)
    try:
        values = msgspec.toml.decode(text)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    try:
        found = scenarios_of(_in_lower_case(values, place), name, place)
    except RecursionError:
        raise InputError(f"{path}: a key has far more parts than any setting.") from None
    for scenario in found:
        _refuse_slips(scenario, place)
    return found


def _in_lower_case(value: Any, place: str) -> Any:
    """Every key and choice is in lower case, so a file may use any. Free text keeps its own."""
    if isinstance(value, list):
        return [_in_lower_case(item, place) for item in value]
    if not isinstance(value, dict):
        return value.lower() if isinstance(value, str) else value
    lowered = {}
    for key, item in value.items():
        if key.lower() in lowered:
            raise InputError(f"{place}: {key} is given twice, in different case. Keep one.")
        lowered[key.lower()] = item if key.lower() in _FREE_TEXT else _in_lower_case(item, place)
    return lowered


def _refuse_slips(scenario: Scenario, place: str) -> None:
    """Refuse parts that can have no effect: in a file, they are mistakes."""
    for pig in scenario.pigs:
        if pig.enter_s >= scenario.duration_s:
            raise InputError(
                f"{place}: pig {pig.id} enters at {pig.enter_s:g} s, when the clip is over. "
                "Raise duration_s."
            )
    if scenario.faults and scenario.pigs and not scenario.herd.pigs:
        ids = {None, *(pig.id for pig in scenario.pigs)}
        for number, fault in enumerate(scenario.faults.placed):
            for named in (fault.pig, fault.other):
                if named not in ids:
                    raise InputError(
                        f"{place}: faults.placed[{number}]: there is no pig {named}. "
                        "Give the id of one of [[pigs]]."
                    )
