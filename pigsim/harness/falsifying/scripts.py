"""Random scripted scenarios. The simulator plays them, so the pigs are bodies that obey physics.

Each choice is drawn simplest first, so that Hypothesis shrinks well when it is the source.
"""

from collections.abc import Sequence
from random import Random
from typing import Literal, get_args

from msgspec.structs import replace

from pigsim.sim.camera_settings import Camera, GatePlacement
from pigsim.sim.casting import mean_length_m
from pigsim.sim.fault_settings import Fault, FaultKind, Faults
from pigsim.sim.scenario import (
    Action,
    Back,
    Herd,
    Oscillate,
    Scenario,
    ScriptedPig,
    Turn,
    Wait,
    Walk,
)

TrackQuality = Literal["perfect", "faulty", "detected"]

_LONGEST_S = 60.0
_SIZES_PX = ((1920, 1080), (1280, 720), (640, 480), (3840, 2160))


def random_scenario(draw: Random, tracks: TrackQuality, most_pigs: int) -> Scenario:
    """Up to `most_pigs` pigs that walk, stop, sway and turn near the line, and then leave."""
    scenario = Scenario(duration_s=_LONGEST_S, ends_when_empty=True)
    if draw.randrange(2):
        scenario = _with_other_camera(draw, scenario)
    length_m = mean_length_m(scenario.herd)
    count = draw.randint(1, most_pigs)
    pigs = tuple(_pig(draw, number, length_m, count) for number in range(1, count + 1))
    faults = None
    if tracks != "detected":
        wanted = draw.randint(1, 3) if tracks == "faulty" else 0
        faults = Faults(
            placed=tuple(random_fault(draw, range(1, count + 1)) for _ in range(wanted))
        )
    return replace(scenario, pigs=pigs, faults=faults)


def random_fault(draw: Random, pigs: Sequence[int]) -> Fault:
    """A fault of a real tracker, on one of `pigs` near the line."""
    kind = draw.choice(get_args(FaultKind))
    fault = Fault(kind, draw.choice(pigs), at_lengths=draw.randint(-8, 5) / 10)
    if kind in ("switch", "swap"):
        return fault
    return replace(fault, for_s=0.0 if kind == "jump" else draw.randint(1, 12) / 10)


def _with_other_camera(draw: Random, scenario: Scenario) -> Scenario:
    width_px, height_px = draw.choice(_SIZES_PX)
    weight_kg, view_m = draw.choice(((7.5, 3.0), (7.5, 2.0), (30.0, 3.0), (110.0, 4.0)))
    camera = Camera(
        width_px,
        height_px,
        fps=draw.choice((30.0, 25.0, 15.0, 10.0, 60.0)),
        view_m=view_m,
        flow_deg=draw.choice((90.0, 0.0, 180.0, 270.0, 60.0)),
    )
    gate = GatePlacement(
        position=draw.choice((1 / 3, 0.5, 0.65)),
        tilt_deg=draw.choice((0.0, 0.0, 15.0)),
        # From wall to wall, or over part of the corridor.
        length_m=draw.choice((None, None, scenario.corridor.width_m, 1.0)),
    )
    return replace(scenario, camera=camera, gate=gate, herd=Herd(weight_kg=weight_kg))


def _pig(draw: Random, number: int, length_m: float, pigs: int) -> ScriptedPig:
    is_oncoming = draw.randrange(5) == 4
    way_m = -length_m if is_oncoming else length_m
    moves = [_move(draw, way_m) for _ in range(draw.choice((0, 1, 1, 2, 3)))]
    return ScriptedPig(
        number,
        enter_s=draw.randint(0, 4 * pigs) / 10,
        direction="backward" if is_oncoming else "forward",
        across=draw.choice((0.0, -0.3, 0.3, -0.6, 0.6, -1.0, 1.0)),
        speed_m_s=draw.choice((None, None, 0.5, 1.5, 2.5)),
        actions=tuple(action for move in moves for action in move),
    )


def _move(draw: Random, way_m: float) -> list[Action]:
    """One thing that pigs do at a line. `way_m` is a body length, signed the way the pig came."""

    def metres(least: float, most: float) -> float:
        return round(way_m * draw.randint(round(20 * least), round(20 * most)) / 20, 2)

    def pause() -> Wait:
        return Wait(draw.choice((0.5, 1.0, 2.0, 4.0)))

    match draw.randrange(7):
        case 0:  # goes over, and comes back
            return [Walk(metres(0.6, 2.0)), Walk(metres(-1.5, -0.6))]
        case 1:  # and goes over again
            return [Walk(metres(0.6, 2.0)), Walk(metres(-1.5, -0.6)), Turn()]
        case 2:
            return [Walk(metres(-0.4, 0.4)), pause()]
        case 3:  # thinks better of it
            return [Walk(metres(-0.3, 0.3)), pause(), Back(abs(metres(0.3, 1.2)))]
        case 4:
            return [Walk(metres(-0.2, 0.2)), Oscillate(abs(metres(0.05, 0.5)), draw.randint(1, 4))]
        case 5:  # inches forward
            creep = Walk(metres(0.0, 0.6), speed_m_s=draw.choice((0.1, 0.05)))
            return [Walk(metres(-0.4, -0.1)), creep]
    return [Walk(metres(-0.5, 0.8)), Turn()]
