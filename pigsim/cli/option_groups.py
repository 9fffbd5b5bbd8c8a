"""Several options that reach a command as one value. Typer has no such thing."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple


class OptionGroup(NamedTuple):
    """Marks a parameter that stands for the options of `read`, and gets what `read` returns."""

    read: Callable[..., Any]
    without: tuple[str, ...] = ()


def with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it, with each group's options in the group's place."""
    spread, groups = [], []
    for parameter in inspect.signature(command).parameters.values():
        group = getattr(parameter.annotation, "__metadata__", [None])[0]
        members = [parameter]
        if isinstance(group, OptionGroup):
            offered = inspect.signature(group.read).parameters.values()
            members = [each for each in offered if each.name not in group.without]
            groups.append((parameter.name, group.read, members))
        spread += [each.replace(kind=each.KEYWORD_ONLY) for each in members]

    @wraps(command)
    def run(**values: Any) -> None:
        for name, read, members in groups:
            values[name] = read(**{each.name: values.pop(each.name) for each in members})
        command(**values)

    run.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in spread}
    return run
