"""Scenarios with the camera that trackers and counters declare that they need."""

from collections.abc import Iterable
from math import atan2, degrees
from typing import Any

from pigsim.counting.errors import InputError
from pigsim.counting.supports import NORMAL_OF_LINE, Supports
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings

FLOW_DEG_OF_LINE = {line: degrees(atan2(y, x)) % 360 for line, (x, y) in NORMAL_OF_LINE.items()}


def fixed_settings(declarations: Iterable[Supports]) -> dict[str, Any]:
    """The scenario settings that some declarations fix, by dotted key."""
    fixed: dict[str, Any] = {}
    for supports in declarations:
        for key, value in _fixed_by(supports).items():
            if fixed.setdefault(key, value) != value:
                raise InputError(
                    f"what is declared needs {key} to be both {fixed[key]:g} and {value:g}, "
                    "so no clip suits all. Run them one at a time."
                )
    return fixed


def fitted(scenario: Scenario, declarations: Iterable[Supports]) -> Scenario:
    """The same pigs, filmed as declared."""
    fixed = fixed_settings(declarations)
    return with_settings(scenario, fixed) if fixed else scenario


def _fixed_by(supports: Supports) -> dict[str, Any]:
    fixed: dict[str, Any] = {}
    if supports.line != "any":
        fixed |= {"camera.flow_deg": FLOW_DEG_OF_LINE[supports.line], "gate.tilt_deg": 0.0}
    if supports.edge_to_edge:
        fixed["gate.length_m"] = None
    if supports.position is not None:
        fixed["gate.position"] = supports.position
    if supports.frame_size_px is not None:
        fixed["camera.width_px"], fixed["camera.height_px"] = supports.frame_size_px
    if supports.fps is not None:
        fixed["camera.fps"] = supports.fps
    return fixed
