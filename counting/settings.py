"""Frozen settings, validated with messages that name the place and the fix."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import inspect

from pigsim.counting.errors import InputError

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
NonNegative = Annotated[float, msgspec.Meta(ge=0, le=1e9)]

Model = TypeVar("Model")

_PLAIN_WORDS = {
    "array": "a list",
    "bool": "true or false",
    "float": "a number",
    "int": "a whole number",
    "object": "a section",
    "str": "text",
}


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Base of all settings. Their limits are enforced by `validated`."""


def validated(model: type[Model], values: Mapping[str, Any], place: str) -> Model:
    """Build `model` from plain values, or their text, or raise an `InputError` about `place`."""
    _refuse_non_finite(values, place, "")
    try:
        return msgspec.convert(values, model, strict=False)
    except msgspec.ValidationError as error:
        problem, _, location = str(error).partition(" - at `$")
        key = location.strip(".`")
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
            problem = f"unknown key {unknown[1]!r}. {_advice_on(unknown[1], model, values, key)}"
        elif problem.startswith(("Invalid enum value", "Invalid value")):
            choices = _choices(_type_at(model, key))
            problem = f"must be one of: {', '.join(map(str, choices))}" if choices else problem
        elif problem.startswith("Expected"):
            problem = re.sub(r"`(\w+)( \| null)?`", lambda m: _PLAIN_WORDS.get(m[1], m[1]), problem)
        problem = problem.replace("`", "").replace("Object missing required field", "add the key")
        raise InputError(f"{place}: {key + ': ' if key else ''}{problem}") from None


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    names = list(known)
    if close := difflib.get_close_matches(name.lower(), names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(names)}." if names else "Remove it."


def _advice_on(unknown: str, model: type, values: Any, key: str) -> str:
    """What to do about an unknown key in the section at `key`: move it, or spell it otherwise."""
    section = _type_at(model, key)
    if tagged := [m for m in _members(section) if isinstance(m, inspect.StructType) and m.tag]:
        for name in re.findall(r"\w+", key):
            values = values[int(name) if name.isdecimal() else name]
        chosen = next((m for m in tagged if m.tag == values.get(m.tag_field)), section)
        return suggestion(unknown, _names(chosen))
    top = inspect.type_info(model)
    sections = {f"under {field.encode_name}": field.type for field in _fields(top)}
    homes = [
        place
        for place, kind in ({"at the top level": top} | sections).items()
        if unknown in _names(kind)
    ]
    if homes:
        return f"It belongs {' or '.join(homes)}."
    return suggestion(unknown, _names(section))


def _refuse_non_finite(value: object, place: str, key: str) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{place}: {key.lstrip('.')}: must be a finite number, not {value}")
    if isinstance(value, Mapping):
        for name, item in value.items():
            _refuse_non_finite(item, place, f"{key}.{name}")
    elif isinstance(value, list | tuple):
        for position, item in enumerate(value):
            _refuse_non_finite(item, place, f"{key}[{position}]")


def _type_at(model: type, key: str) -> inspect.Type:
    found = inspect.type_info(model)
    for name in re.findall(r"[A-Za-z_]\w*", key):
        found = next((field.type for field in _fields(found) if field.encode_name == name), found)
    return found


def _fields(kind: inspect.Type) -> list[inspect.Field]:
    return [field for member in _members(kind) for field in getattr(member, "fields", ())]


def _names(kind: inspect.Type) -> list[str]:
    return [field.encode_name for field in _fields(kind)]


def _choices(kind: inspect.Type) -> list[object]:
    """The values of a literal, or the tags of a union of settings."""
    members = _members(kind)
    tags = [tag for member in members if (tag := getattr(member, "tag", None))]
    return tags or [value for member in members for value in getattr(member, "values", ())]


def _members(kind: inspect.Type) -> list[inspect.Type]:
    """The types that a value, or each item of it, may have."""
    if isinstance(kind, inspect.UnionType):
        return [inner for member in kind.types for inner in _members(member)]
    if isinstance(kind, inspect.CollectionType):
        return _members(kind.item_type)
    return _members(kind.type) if isinstance(kind, inspect.Metadata) else [kind]


def as_list(values: Any) -> list[Any]:
    """One value or a sequence of them, as a list."""
    is_sequence = isinstance(values, Sequence) and not isinstance(values, str)
    return list(values) if is_sequence else [values]
