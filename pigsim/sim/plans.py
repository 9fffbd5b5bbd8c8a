"""Who comes and what each means to do: a row for each pig, and a list of steps for it.

Steps name places and not times, so a pig that is jostled or held up still carries them out.
"""

from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import kernel
from pigsim.counting.tables import BACKWARD, FORWARD
from pigsim.sim.arithmetic import fractional_power
from pigsim.sim.randomness import STREAM_FIELDS, substream
from pigsim.sim.records import integers, reals
from pigsim.sim.scenario import Back, Oscillate, Scenario, ScriptedPig, Turn, Wait, Walk

GO = 0  # walk `way` until past `to_m`
REVERSE = 1  # face `way`, and step backwards until short of `to_m`
STAND = 2  # face `way` for `for_s`
LEAVE = 3  # walk `way` until out of view: every plan's last step

NEVER_S = 1e12
ANY_LANE = 2.0

STEP = np.dtype(
    integers("kind way")
    + reals("to_m speed_m_s lane")
    # A step is given up after `for_s`. A hurried pig skips those that are not essential.
    + reals("for_s")
    + integers("is_essential")
)
ROLE = np.dtype(
    integers("id is_scripted first_step has_entered")
    + STREAM_FIELDS
    + reals("width_m length_m speed_m_s hurry_s")
    # It comes on at its `way`'s end of the corridor, or at `start_m` if it `starts_in_view`.
    + integers("way starts_in_view")
    + reals("enter_s lane start_m")
)


class Cast(NamedTuple):
    roles: np.ndarray  # of ROLE, in order of entry
    steps: np.ndarray  # of STEP


@kernel
def body_width_m(weight_kg: float) -> float:
    """Shoulder width, by Petherick (1983)."""
    return 0.064 * fractional_power(weight_kg, 0.33)


def scripted_cast(scenario: Scenario, stream: int) -> Cast:
    """The scenario's scripted pigs."""
    roles = np.zeros(len(scenario.pigs), ROLE)
    steps: list[_Step] = []
    for role, pig in zip(roles, scenario.pigs, strict=True):
        role["id"], role["stream"], role["is_scripted"] = pig.id, substream(stream, pig.id), 1
        role["width_m"] = body_width_m(pig.weight_kg or scenario.herd.weight_kg)
        role["length_m"] = scenario.herd.length_widths * role["width_m"]
        role["speed_m_s"] = speed_m_s = pig.speed_m_s or scenario.herd.speed_m_s
        role["enter_s"], role["lane"], role["hurry_s"] = pig.enter_s, pig.across, NEVER_S
        role["way"] = way = FORWARD if pig.direction == "forward" else BACKWARD
        role["starts_in_view"], role["start_m"] = pig.start_m is not None, pig.start_m or 0.0
        role["first_step"] = len(steps)
        steps += _scripted_steps(pig, way, speed_m_s)
    return Cast(roles, np.array(steps, STEP))


class _Step(NamedTuple):
    kind: int
    way: int
    to_m: float
    speed_m_s: float
    lane: float = ANY_LANE
    for_s: float = NEVER_S
    is_essential: int = 1


def _scripted_steps(pig: ScriptedPig, way: int, speed_m_s: float) -> list[_Step]:
    steps = []
    at_m = pig.start_m  # None until a step has put it somewhere
    for action in pig.actions:
        match action:
            case Walk(to_m, own_speed_m_s, across):
                if at_m is not None and to_m != at_m:
                    way = FORWARD if to_m > at_m else BACKWARD
                lane = ANY_LANE if across is None else across
                steps.append(_Step(GO, way, at_m := to_m, own_speed_m_s or speed_m_s, lane))
            case Back(by_m):
                steps.append(_Step(REVERSE, way, at_m := (at_m or 0.0) - way * by_m, speed_m_s / 2))
            case Wait(for_s):
                steps.append(_Step(STAND, way, 0.0, speed_m_s, for_s=for_s))
            case Oscillate(reach_m, times):
                ahead_m, behind_m = (at_m or 0.0) + way * reach_m, (at_m or 0.0) - way * reach_m
                sway = (
                    _Step(GO, way, ahead_m, speed_m_s / 2),
                    _Step(REVERSE, way, behind_m, speed_m_s / 2),
                )
                steps += sway * times
                at_m = behind_m
            case Turn():
                way = -way
    return [*steps, _Step(LEAVE, way, 0.0, speed_m_s)]
