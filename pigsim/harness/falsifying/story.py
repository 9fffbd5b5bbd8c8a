"""A scripted scenario in words."""

from pigsim.sim.fault_settings import Fault
from pigsim.sim.scenario import Action, Back, Oscillate, Scenario, ScriptedPig, Wait, Walk
from pigsim.sim.scenario_values import changed_values

_FAULTS = {
    "switch": "Pig {pig} gets a new id",
    "swap": "Pig {pig} swaps ids with the nearest pig",
    "fragment": "Pig {pig} is lost for {for_s:g} s and found with a new id",
    "gap": "Pig {pig} is lost for {for_s:g} s",
    "duplicate": "Pig {pig} has a second track for {for_s:g} s",
    "jump": "Pig {pig}'s box jumps toward the line for a frame",
    "unconfirmed": "Pig {pig} has the id -1 for {for_s:g} s",
    "drop": "Frames are dropped for {for_s:g} s, with pig {pig}",
}


def story(scenario: Scenario) -> list[str]:
    """A sentence for each pig and each fault, and one for the settings that are not the usual."""
    faults = scenario.faults.placed if scenario.faults else ()
    settings = [
        f"{section}.{key} = {value:g}"
        for section, values in changed_values(scenario).items()
        if section in ("camera", "gate", "herd", "detector")
        for key, value in values.items()
    ]
    return [
        *map(_of_pig, scenario.pigs),
        *map(fault_story, faults),
        *[f"Settings: {', '.join(settings)}."] * bool(settings),
    ]


def _of_pig(pig: ScriptedPig) -> str:
    entry = f"Pig {pig.id} comes in walking {pig.direction}"
    if pig.speed_m_s:
        entry += f" at {pig.speed_m_s:g} m/s"
    if pig.across:
        entry += f" {'by a wall' if abs(pig.across) == 1 else 'off centre'}"
    if pig.enter_s:
        entry += f" after {pig.enter_s:g} s"
    return f"{', '.join([entry, *map(_of_action, pig.actions)])}, and walks out of view."


def _of_action(action: Action) -> str:
    match action:
        case Walk(to_m, speed_m_s):
            pace = f" at {speed_m_s:g} m/s" if speed_m_s else ""
            return f"goes{pace} to {_place(to_m, 'm')}"
        case Back(by_m):
            return f"backs off {by_m:g} m"
        case Wait(for_s):
            return f"stands for {for_s:g} s"
        case Oscillate(reach_m, times):
            return f"sways {reach_m:g} m either way {'once' if times == 1 else f'{times} times'}"
    return "turns round"


def fault_story(fault: Fault) -> str:
    what = _FAULTS[fault.kind].format(pig=fault.pig, for_s=fault.for_s)
    return f"{what} at {_place(fault.at_lengths, 'body lengths')}."


def _place(past: float, unit: str) -> str:
    return (
        f"{abs(past):g} {unit} {'past' if past > 0 else 'before'} the line" if past else "the line"
    )
