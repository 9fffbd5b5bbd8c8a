"""A scenario as plain values: to be checked, changed by dotted key, or written as TOML."""

from collections.abc import Mapping
from typing import Any

import msgspec

from pigsim.counting.errors import InputError
from pigsim.counting.settings import Settings, validated
from pigsim.sim.scenario import FORMAT_VERSION, Scenario

_DEEPEST_KEY = 8  # deeper than any setting; the rest of a longer key is refused as one unknown name

Variants = Mapping[str, Mapping[str, Any]]  # by name, the settings that each changes, by dotted key


def checked(scenario: Scenario) -> Scenario:
    """`scenario` if its values are within their limits, which its constructor does not check."""
    return with_settings(scenario, {})


def with_settings(scenario: Scenario, settings: Mapping[str, Any]) -> Scenario:
    """A copy with values changed by dotted key: `herd.speed_m_s`, `corridor.funnels.0.at_m`."""
    values = plain_values(scenario)
    for key, value in settings.items():
        _assign(values, key, value, scenario.name)
    return validated(Scenario, values, scenario.name)


def plain_values(settings: Any) -> Any:
    """Settings as new dictionaries and lists, with numpy's numbers as Python's."""
    return _listed(msgspec.to_builtins(settings, enc_hook=lambda number: number.item()))


def file_values(scenario: Scenario, variants: Variants | None) -> dict[str, Any]:
    """What a scenario's file holds: whatever differs from the defaults, and any variants."""
    values = {"version": FORMAT_VERSION, **changed_values(scenario)}
    for name, settings in (variants or {}).items():
        values.setdefault("variants", []).append(variant := {"name": name})
        for key, value in settings.items():
            _assign(variant, key, value, scenario.name)
    return values


def changed_values(settings: Any) -> Any:
    """Settings as plain values, less those that equal their defaults."""
    if isinstance(settings, tuple):
        return [changed_values(item) for item in settings]
    if not isinstance(settings, Settings):
        return plain_values(settings)
    tag = settings.__struct_config__.tag
    return ({"do": tag} if tag else {}) | {
        field.name: changed_values(value)
        for field in msgspec.structs.fields(settings)
        if (value := getattr(settings, field.name)) != field.default
    }


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _listed(item) for key, item in value.items()}
    return [_listed(item) for item in value] if isinstance(value, list | tuple) else value


def _assign(values: Any, key: str, value: Any, place: str) -> None:
    names = key.split(".", maxsplit=_DEEPEST_KEY)
    for depth, name in enumerate(names, start=1):
        position: str | int = name
        if isinstance(values, list) and name.isdecimal() and int(name) < len(values):
            position = int(name)
        elif not isinstance(values, dict):
            raise InputError(
                f"{place}: {key}: {'.'.join(names[: depth - 1])} has no part {name!r}. "
                "Name a key of a section, or an entry of a list by its number from 0."
            )
        if depth == len(names):
            values[position] = plain_values(value)
        else:
            if isinstance(values, dict) and values.get(name) is None:
                values[name] = {}
            values = values[position]
