"""Picklable factories of users' trackers and counters, and of other packages'."""

import ast
import importlib.util
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from operator import methodcaller
from typing import Any

from pigsim.adapters.frame_by_frame import FrameCounter, FrameTracker
from pigsim.adapters.program import (
    Program,
    ProgramCounter,
    ProgramTracker,
    Spares,
    declared_by,
    parse_command,
)
from pigsim.adapters.user_code import GivenCode, NamedCode
from pigsim.adapters.watchdog import Watchdog
from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.settings import suggestion, validated
from pigsim.counting.stages import Counter, Tracker
from pigsim.counting.supports import Declared, Supports

PROGRAM_PREFIX = "run:"

_ULTRALYTICS = ("ultralytics", "pigsim.adapters.peer_ultralytics")
_SUPERVISION = ("supervision", "pigsim.adapters.peer_supervision")
_TRACKERS = ("trackers", "pigsim.adapters.peer_trackers")
# By role and name: the package that is needed, and the module and class that adapt it.
PEERS = {
    "counter": {
        "ultralytics": (*_ULTRALYTICS, "UltralyticsLineCounter"),
        "ultralytics-line": (*_ULTRALYTICS, "UltralyticsLineCounter"),
        "ultralytics-region": (*_ULTRALYTICS, "UltralyticsRegionCounter"),
        "supervision": (*_SUPERVISION, "LineZoneCounter"),
    },
    "tracker": {
        "ultralytics-bytetrack": (*_ULTRALYTICS, "UltralyticsByteTrack"),
        "ultralytics-botsort": (*_ULTRALYTICS, "UltralyticsBotSort"),
        "trackers-bytetrack": (*_TRACKERS, "RoboflowByteTrack"),
        "trackers-sort": (*_TRACKERS, "RoboflowSort"),
        "trackers-ocsort": (*_TRACKERS, "RoboflowOcSort"),
        "trackers-botsort": (*_TRACKERS, "RoboflowBotSort"),
    },
}

_WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class ProgramCode:
    command: list[str]
    role: str
    spares: Spares | None = None

    def load(self) -> Callable[..., Any]:
        return self._started

    def _started(self, gate: Gate, /, **settings: Any) -> Program:
        launch = partial(ProgramCounter if self.role == "counter" else ProgramTracker, self.command)
        start = methodcaller("start", self.role, gate, settings)
        return start(launch()) if self.spares is None else self.spares.take(launch, start)


@dataclass(frozen=True)
class AdaptedFactory:
    role: str
    code: NamedCode | GivenCode | ProgramCode
    settings: dict[str, Any]
    supports: Supports
    watchdog: Watchdog = field(compare=False)

    def __call__(self, gate: Gate) -> Counter | Tracker:
        construct = partial(self.code.load(), gate, **self.settings)
        if self.role == "counter":
            return FrameCounter(construct, self.watchdog, self.supports.counts)
        return FrameTracker(construct, self.watchdog, self.supports)

    def started_ahead(self) -> "AdaptedFactory":
        if isinstance(self.code, ProgramCode):
            return replace(self, code=replace(self.code, spares=Spares()))
        return self


def adapted_factory(
    role: str,
    name: str,
    target: str | Callable[..., Any],
    settings: Mapping[str, Any],
    declared: Mapping[str, Any],
) -> Declared:
    """A factory of the "counter" or "tracker" that is a class, a program or a peer's.

    Settings that are text become the numbers and the like that they spell. `declared` adds to
    what the code declares itself.
    """
    values = {key: spelled(value) for key, value in settings.items()}
    code: NamedCode | GivenCode | ProgramCode
    if isinstance(target, str) and target.startswith(PROGRAM_PREFIX):
        code = ProgramCode(parse_command(target.removeprefix(PROGRAM_PREFIX), target), role)
        own = declared_by(name, code.command, role)
    else:
        code = _code_of(role, target)
        _check_class(name, code.load(), values)
        own = getattr(code.load(), "supports", {})
    supports = declarations(name, own, declared)
    factory = AdaptedFactory(role, code, values, supports, Watchdog(name, supports.timeout_s))
    return Declared(name, factory, supports)


def declarations(name: str, own: object, declared: Mapping[str, Any]) -> Supports:
    """What a stage supports, by its own word and then the user's."""
    if not isinstance(own, Mapping):
        raise InputError(f"{name}: supports must be a dictionary, such as {{'fps': 30}}.")
    values = {**own, **declared}
    if isinstance(size := values.get("frame_size_px"), str):
        values["frame_size_px"] = size.lower().split("x")
    return validated(Supports, values, f"{name}: supports")


def _code_of(role: str, target: str | Callable[..., Any]) -> NamedCode | GivenCode:
    if not isinstance(target, str):
        return GivenCode(target)
    if target.lower() not in PEERS[role]:
        return NamedCode.find(target)
    package, module, name = PEERS[role][target.lower()]
    if importlib.util.find_spec(package) is None:
        raise InputError(f"{target} runs the real package. Install it: pip install {package}")
    return GivenCode(getattr(importlib.import_module(module), name))


def _check_class(name: str, made: object, settings: Mapping[str, Any]) -> None:
    if not callable(made):
        raise InputError(f"{name}: is not a class. Give the class, not an instance of it.")
    if isinstance(made, type) and not hasattr(made, "update"):
        raise InputError(f"{name}: has no method update(self, frame). Add one.")
    try:
        signature = inspect.signature(made)
    except ValueError:
        return  # a compiled class need not tell its arguments
    try:
        signature.bind("gate", **settings)
    except TypeError as error:
        known = list(signature.parameters)[1:]
        unknown = [key for key in settings if key not in known]
        if unknown and "keyword" in str(error):
            advice = f"unknown setting {unknown[0]!r}. {suggestion(unknown[0], known)}"
        else:
            advice = f"{error}. It is made as Name(gate, **settings), with settings as :key=value."
        raise InputError(f"{name}: {advice}") from None


def spelled(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return _WORDS[value.lower()] if value.lower() in _WORDS else ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return value
