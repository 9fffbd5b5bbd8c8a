"""The settings that a sweep varies, from the way that users name and list them."""

import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal

from pigsim.counting.errors import InputError
from pigsim.harness.sweep.curves import Value
from pigsim.sim.scenario_values import plain_values

MAX_POINTS = 1_000
SHORT_NAMES = {
    "density": "herd.pigs_in_view",
    "speed": "herd.speed_m_s",
    "miss_rate": "detector.miss_share",
    "fps": "camera.fps",
    "frame_rate": "camera.fps",
    "height": "camera.height_m",
    "lens": "camera.fov_deg",
    "tilt": "camera.tilt_deg",
    "line": "gate.position",
}

_NUMBER = r"[+-]?(?:\d{1,15}(?:\.\d{0,15})?|\.\d{1,15})"


def axes_of(vary: Mapping[str, str | Iterable[Value]]) -> dict[str, tuple[Value, ...]]:
    """Each setting by its full key, with its values. Numbers are put in rising order."""
    axes = {}
    for name, given in vary.items():
        key = SHORT_NAMES.get(name.lower().replace("-", "_"), name)
        if key in axes:
            raise InputError(f"--vary: {key} is given twice. Keep one.")
        listed = _parsed(given, name) if isinstance(given, str) else map(plain_values, given)
        values = list(dict.fromkeys(listed))
        if not values:
            raise InputError(f"--vary {name}: give one or more values.")
        are_numbers = all(isinstance(value, int | float) for value in values)
        axes[key] = tuple(sorted(values) if are_numbers else values)
    if not 1 <= (points := math.prod(map(len, axes.values()))) <= MAX_POINTS or not axes:
        raise InputError(
            f"--vary: a sweep has 1 to {MAX_POINTS:,} points, and this has {points * bool(axes):,}."
        )
    return axes


def _parsed(text: str, name: str) -> list[Value]:
    """The values of `5,10,20`, or of `START:STOP:STEP` with both ends included."""
    parts = [part.strip() for part in text.split(":")]
    if len(parts) == 1:
        return [_value(part.strip()) for part in text.split(",") if part.strip()]
    if len(parts) == 3 and all(re.fullmatch(_NUMBER, part) for part in parts):
        start, stop, step = map(Decimal, parts)
        if step != 0 and 0 <= (stop - start) / step < MAX_POINTS:
            return [_value(f"{start + n * step:f}") for n in range(int((stop - start) / step) + 1)]
    raise InputError(
        f"--vary {name}={text}: give a list such as 5,10,20, or START:STOP:STEP such as 5:40:5, "
        f"of at most {MAX_POINTS:,} values."
    )


def _value(text: str) -> Value:
    if not re.fullmatch(rf"{_NUMBER}(?:[eE][+-]?\d\d?)?", text):
        return text
    return int(text) if text.lstrip("+-").isdecimal() else float(text)
