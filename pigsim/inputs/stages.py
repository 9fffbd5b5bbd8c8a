"""From what a user names to a tracker or counter.

A name is a built-in (`hmtc`), another package's (`supervision`), `file.py:Name`, `module:Name`,
`run:COMMAND` or `script:FILE.py ARGUMENTS`, followed by any settings as `:key=value` and
declarations as `:supports.key=value`. In Python, a class may stand in its place.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.registry import COUNTERS, DEFAULT_TRACKER, TRACKERS, built_in_factory
from pigsim.counting.settings import suggestion
from pigsim.counting.stages import CounterFactory, StagePair, TrackerFactory
from pigsim.counting.supports import Declared

if TYPE_CHECKING:
    from pigsim.adapters.scripts.counter import Script

SCRIPT_PREFIX = "script:"

StageName = str | Callable[..., Any]
StageNames = StageName | Sequence[StageName]

_SETTING = re.compile(r"[:,]\s*((?:supports\.)?[A-Za-z_][\w-]*)\s*=")
# A script's arguments and the wording of its totals may hold such as `in=1, out=2`.
_SCRIPT_SETTING = re.compile(r":((?:supports\.)?[A-Za-z_][\w-]*)=")
_DECLARATION = "supports."


def parse_stage(text: str) -> tuple[str, dict[str, str]]:
    """What a name refers to, and the text of its settings."""
    target, *parts = (_SCRIPT_SETTING if is_script(text) else _SETTING).split(text.strip())
    keys = [key.replace("-", "_") for key in parts[::2]]
    if len(set(keys)) < len(keys):
        raise InputError(f"{text}: a setting is given twice. Keep one.")
    return target, {key: value.strip() for key, value in zip(keys, parts[1::2], strict=True)}


def stage_name(stage: StageName, settings: Mapping[str, Any] | None = None) -> str:
    name = stage if isinstance(stage, str) else getattr(stage, "__name__", repr(stage))
    return name + "".join(f":{key}={value}" for key, value in (settings or {}).items())


def is_built_in(stage: StageName) -> bool:
    return _target(stage) in {*COUNTERS, *TRACKERS, DEFAULT_TRACKER}


def is_script(stage: StageName) -> bool:
    return isinstance(stage, str) and stage.strip().startswith(SCRIPT_PREFIX)


def script_named(name: str, more: Mapping[str, Any] | None = None) -> "Script":
    from pigsim.adapters.scripts.counter import Script

    target, settings, declared = _parts(name, more or {})
    return Script.of(name, str(target).removeprefix(SCRIPT_PREFIX), settings, declared)


def tracker_for(counter: StageName, tracker: StageName) -> StageName:
    """`tracker`, or in place of `auto` the one that suits the counter."""
    if not isinstance(tracker, str) or tracker.strip().lower() != DEFAULT_TRACKER:
        return tracker
    return "corridor" if _target(counter) == "ledger" else "bytetrack"


def stage_pair(counter: StageName, tracker: StageName) -> StagePair:
    if is_script(counter):
        raise InputError(f"{counter}: a script counts a video by itself. Run it with Python.")
    given, tracker = tracker, tracker_for(counter, tracker)
    return StagePair(
        stage_name(tracker),
        tracker_factory(tracker),
        stage_name(counter),
        counter_factory(counter),
        is_built_in(counter) and is_built_in(tracker),
        given == tracker,
        tuple(stage_files(counter, tracker)),
    )


def _target(stage: StageName) -> str | None:
    return parse_stage(stage)[0].lower() if isinstance(stage, str) else None


def counter_factory(
    counter: StageName, settings: Mapping[str, Any] | None = None
) -> CounterFactory:
    """A picklable function that makes the counter for a gate. `settings` add to the name's own."""
    if is_script(counter):
        return script_named(str(counter), settings).on_boxes()
    return _factory("counter", COUNTERS, counter, settings or {})


def tracker_factory(
    tracker: StageName, settings: Mapping[str, Any] | None = None
) -> TrackerFactory:
    """A picklable function that makes the tracker for a gate. `settings` add to the name's own."""
    return _factory("tracker", TRACKERS, tracker, settings or {})


def stage_files(*stages: StageName | None) -> list[Path]:
    """The users' files that some names mention, which no output must replace."""
    words = []
    for target in (parse_stage(stage)[0] for stage in stages if isinstance(stage, str)):
        words.append(target.rpartition(":")[0])
        if command := target.partition(":")[2]:
            from pigsim.adapters.program import words_of

            with suppress(InputError):  # a command's open quote is refused when it is run
                words += words_of(command, target)
    return list(map(Path, filter(os.path.isfile, words)))


def started_ahead(factory: Callable[[Gate], Any]) -> Callable[[Gate], Any]:
    """The same factory, for a run of one clip after another: a program's next processes wait."""
    if isinstance(factory, Declared) and hasattr(factory.make, "started_ahead"):
        return replace(factory, make=factory.make.started_ahead())
    return factory


def _parts(
    stage: StageName, more: Mapping[str, Any]
) -> tuple[StageName, dict[str, Any], dict[str, Any]]:
    """What a name refers to, its settings and its declarations."""
    target, own = parse_stage(stage) if isinstance(stage, str) else (stage, {})
    settings = {**own, **more}
    declared = {
        key.removeprefix(_DECLARATION): settings.pop(key)
        for key in list(settings)
        if key.startswith(_DECLARATION)
    }
    return target, settings, declared


def _factory(
    role: str, built_in: Mapping[str, str], stage: StageName, more: Mapping[str, Any]
) -> Callable[[Gate], Any]:
    if is_script(stage):
        raise InputError(f"{stage}: a script is a whole counter. Give it as --script.")
    (target, settings, declared), name = _parts(stage, more), stage_name(stage)
    is_ours = isinstance(target, str) and target.lower() in built_in
    if is_ours and not declared:
        return built_in_factory(str(target).lower(), settings)

    from pigsim.adapters.factories import PEERS, adapted_factory, declarations

    if is_ours:
        make = built_in_factory(str(target).lower(), settings)
        return Declared(name, make, declarations(name, {}, declared))
    if isinstance(target, str):
        _refuse_misspelling(role, target, [*built_in, *PEERS[role]])
    return adapted_factory(role, name, target, settings, declared)


def _refuse_misspelling(role: str, target: str, known: list[str]) -> None:
    name, _, rest = target.partition(":")
    if name in known and rest and not rest[0].isupper():
        raise InputError(f"{target}: {rest!r} needs a value. Write settings as {name}:key=value.")
    if name.lower().endswith(".py") and not rest:
        raise InputError(
            f"{role} {target!r}: add the name of its class, as in {name}:Name, or give a whole "
            "script as --script."
        )
    if not rest and name.lower() not in known:
        raise InputError(
            f"{role} {target!r} is not built in. {suggestion(target, known)} "
            "Name your own as file.py:Name, module:Name or run:COMMAND."
        )
