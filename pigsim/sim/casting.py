"""Drawing a random herd: when each pig comes, its size and pace, and the plan it comes with."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict

from pigsim.counting.compiled import kernel
from pigsim.counting.tables import BACKWARD, FORWARD, Floats, Ints
from pigsim.sim.arithmetic import clamp
from pigsim.sim.plans import (
    ANY_LANE,
    GO,
    LEAVE,
    NEVER_S,
    REVERSE,
    ROLE,
    STAND,
    STEP,
    Cast,
    body_width_m,
    scripted_cast,
)
from pigsim.sim.randomness import bell, draw, stream_of, substream, uniforms
from pigsim.sim.scenario import MAX_PIGS, Behaviour, Herd, Scenario
from pigsim.sim.site import Site

FREE = 0  # in place of a number of crossings: the pig decides for itself
FASTEST_INFLOW = 2.0  # times the estimate, for an endless herd that needs more to keep its density

_MOST_DEVIATIONS = 2.5  # of a weight or pace from the herd's
_MOST_SWAYS = 4
_MOST_STEPS = 9 + 2 * _MOST_SWAYS + 4


def cast_of(scenario: Scenario, site: Site, stream: int) -> Cast:
    """The scripted pigs and the random herd of a scenario that has no totals."""
    herd = scenario.herd
    scripted = scripted_cast(scenario, stream_of(stream, "scripted"))
    gap_s = mean_time_in_view_s(scenario, site) / herd.pigs_in_view
    until_s = scenario.duration_s * (FASTEST_INFLOW if scenario.is_endless else 1)
    enough = min(math.ceil(2 * until_s / gap_s + 4 * herd.bunch_pigs) + 20, MAX_PIGS)
    count = enough if scenario.is_endless else min(herd.pigs or 0, enough)
    if not count:
        return _in_order_of_entry(scripted)
    enter_s, lanes = arrivals(herd, stream, count)
    count = int(np.searchsorted(enter_s * gap_s, until_s))
    is_oncoming = uniforms(stream_of(stream, "way"), count, 1)[:, 0] < herd.oncoming_share
    ways = np.where(is_oncoming, BACKWARD, FORWARD)
    roles, steps = draw_pigs(scenario, site, stream, ways, np.full(count, FREE))
    roles["enter_s"], roles["lane"] = enter_s[:count] * gap_s, lanes[:count]
    roles["id"] += max((pig.id for pig in scenario.pigs), default=0)
    if not scenario.pigs:
        return Cast(roles, steps)
    roles["first_step"] += len(scripted.steps)
    return _in_order_of_entry(
        Cast(np.concatenate((scripted.roles, roles)), np.concatenate((scripted.steps, steps)))
    )


def arrivals(herd: Herd, stream: int, count: int) -> tuple[Floats, Floats]:
    """Entry times, one apart on average, and lanes. A bunch comes together, near one lane."""
    gap, starts_bunch, bunch_lane, own_lane = uniforms(stream_of(stream, "arrivals"), count, 4).T
    is_leader = starts_bunch * herd.bunch_pigs < 1
    gaps = (0.3 + 1.4 * gap) * (1 - herd.bunching + herd.bunching * herd.bunch_pigs * is_leader)
    gaps[:1] = 0
    leader = np.maximum.accumulate(np.arange(count) * is_leader)
    shared = herd.bunching / 2
    lanes = 2 * (shared * bunch_lane[leader] + (1 - shared) * own_lane) - 1
    return np.cumsum(gaps), np.clip(lanes * (1 + shared), -1, 1)


def draw_pigs(scenario: Scenario, site: Site, stream: int, ways: Ints, crossings: Ints) -> Cast:
    """Pigs that enter by `ways` and plan to cross `crossings` times, with no entry time or lane."""
    roles = np.zeros(len(ways), ROLE)
    roles["way"] = ways
    steps = np.empty(len(ways) * _MOST_STEPS, STEP)
    # A tilted line lies further on for a pig that walks by one wall.
    slant_m = scenario.corridor.width_m * abs(scenario.gate.tilt_deg) / 90
    settings = asdict(scenario.herd) | asdict(scenario.behaviour)
    habits = _Habits(
        **{name: settings[name] for name in _Habits._fields if name in settings},
        slant_m=slant_m,
        view_start_m=site.in_view_m[0],
        view_end_m=site.in_view_m[1],
    )
    used = _draw_pigs(habits, stream_of(stream, "pigs"), crossings, roles, steps)
    return Cast(roles, steps[:used])


def mean_length_m(herd: Herd) -> float:
    return herd.length_widths * body_width_m(herd.weight_kg)


def longest_pig_m(scenario: Scenario) -> float:
    return scenario.herd.length_widths * widest_pig_m(scenario)


def widest_pig_m(scenario: Scenario) -> float:
    herd = scenario.herd
    weights_kg = [pig.weight_kg or herd.weight_kg for pig in scenario.pigs]
    if scenario.is_endless or scenario.totals or herd.pigs:
        weights_kg.append(herd.weight_kg * (1 + _MOST_DEVIATIONS * herd.weight_spread))
    return body_width_m(max(weights_kg, default=1.0))


def floor_cover(scenario: Scenario, site: Site) -> float:
    """The share of the floor in view that the random herd covers, at its density."""
    herd, length_m = scenario.herd, mean_length_m(scenario.herd)
    floor_m2 = _seen_m(site, length_m) * scenario.corridor.width_m
    return herd.pigs_in_view * length_m * length_m / herd.length_widths / floor_m2


def mean_time_in_view_s(scenario: Scenario, site: Site) -> float:
    """About how long a pig stays in view, which turns density into a flow."""
    herd, length_m = scenario.herd, mean_length_m(scenario.herd)
    walking_s = _seen_m(site, length_m) / herd.speed_m_s
    pausing = scenario.behaviour.pauses_per_min * scenario.behaviour.pause_s / 60
    dawdling_s = _dawdling_s(scenario.behaviour, length_m / herd.speed_m_s)
    # The more of the floor they cover, the sooner a pause is cut short, and the more others a pig
    # that dawdles holds up.
    cover = min(floor_cover(scenario, site), 0.6)
    return walking_s * (1.05 + pausing / (1 + 10 * cover) + 0.3 * cover) + dawdling_s * (
        1 + 3 * cover
    )


def _seen_m(site: Site, length_m: float) -> float:
    """The distance over which a pig is in view, wholly or in part."""
    return site.in_view_m[1] - site.in_view_m[0] + 0.7 * length_m


def _dawdling_s(behaviour: Behaviour, length_s: float) -> float:
    return (
        behaviour.baulk_share * (1.5 + 2 * length_s)
        + behaviour.linger_share * behaviour.linger_s
        + behaviour.oscillate_share * (1.5 + 14 * behaviour.oscillate_lengths * length_s)
        + behaviour.turn_back_share * behaviour.recross_share * (2 + 5 * length_s)
    )


def _in_order_of_entry(cast: Cast) -> Cast:
    roles = cast.roles
    return Cast(roles[np.lexsort((-roles["starts_in_view"], roles["enter_s"]))], cast.steps)


class _Habits(NamedTuple):
    weight_kg: float
    weight_spread: float
    length_widths: float
    speed_m_s: float
    speed_spread: float
    baulk_share: float
    linger_share: float
    linger_s: float
    oscillate_share: float
    oscillate_lengths: float
    turn_back_share: float
    recross_share: float
    slant_m: float
    view_start_m: float
    view_end_m: float


@kernel
def _draw_pigs(
    habits: _Habits, stream: int, crossings: Ints, roles: np.ndarray, steps: np.ndarray
) -> int:
    used = 0
    for number in range(len(roles)):
        role = roles[number]
        role["id"], role["stream"] = number + 1, substream(stream, number + 1)
        role["first_step"], role["hurry_s"], role["draws"] = used, NEVER_S, 1
        weight = clamp(bell(role["stream"], 0), -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        pace = clamp(bell(role["stream"], 1), -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        role["width_m"] = body_width_m(habits.weight_kg * (1 + habits.weight_spread * weight))
        role["length_m"] = habits.length_widths * role["width_m"]
        role["speed_m_s"] = habits.speed_m_s * _pace_share(habits.speed_spread * pace)
        if draw(role, 0.0, 1.0) < habits.baulk_share:
            used = _plan_baulk(role, steps, used)
        if draw(role, 0.0, 1.0) < habits.linger_share:
            used = _plan_lingering(habits, role, steps, used)
        if draw(role, 0.0, 1.0) < habits.oscillate_share:
            used = _plan_oscillation(habits, role, steps, used)
        used = _plan_passage(habits, role, crossings[number], steps, used)
    return used


@kernel
def _pace_share(deviation: float) -> float:
    """Nearly `exp(deviation)`: the quick are further from the usual pace than the slow."""
    return 1 + deviation if deviation > 0 else 1 / (1 - deviation)


@kernel
def _plan_baulk(role: np.void, steps: np.ndarray, used: int) -> int:
    """Stop short of the line, and then perhaps back off or turn tail."""
    stop = -draw(role, 0.6, 1.6)
    used = _plan(role, steps, used, GO, 1.0, stop, 1.0, NEVER_S)
    used = _plan(role, steps, used, STAND, 1.0, stop, 1.0, draw(role, 0.5, 2.5))
    reaction = draw(role, 0.0, 1.0)
    if reaction < 0.3:
        return _plan(role, steps, used, REVERSE, 1.0, stop - draw(role, 0.3, 1.0), 0.5, 2.0)
    if reaction < 0.6:
        return _plan(role, steps, used, GO, -1.0, stop - draw(role, 0.8, 2.0), 1.1, 4.0)
    return used


@kernel
def _plan_lingering(habits: _Habits, role: np.void, steps: np.ndarray, used: int) -> int:
    stop = draw(role, -0.35, 0.3)
    used = _plan(role, steps, used, GO, 1.0, stop, 0.8, NEVER_S)
    return _plan(role, steps, used, STAND, 1.0, stop, 1.0, habits.linger_s * draw(role, 0.4, 1.6))


@kernel
def _plan_oscillation(habits: _Habits, role: np.void, steps: np.ndarray, used: int) -> int:
    reach = habits.oscillate_lengths
    used = _plan(role, steps, used, GO, 1.0, -0.5, 1.0, NEVER_S)
    for _ in range(int(draw(role, 2.0, _MOST_SWAYS + 1.0))):
        used = _plan(role, steps, used, GO, 1.0, reach * draw(role, 0.1, 1.0), 0.5, 4.0)
        used = _plan(role, steps, used, REVERSE, 1.0, -reach * draw(role, 0.3, 1.0), 0.5, 3.0)
    return used


@kernel
def _plan_passage(
    habits: _Habits, role: np.void, crossings: int, steps: np.ndarray, used: int
) -> int:
    """Go through; or turn past the line and run back; or do that, and then go through."""
    length_m = role["length_m"]
    nearest = 0.9 + habits.slant_m / length_m  # far enough to be clear of the line
    if crossings == FREE:
        nearest, crossings = 0.2, 1
        if draw(role, 0.0, 1.0) < habits.turn_back_share:
            crossings = 3 if draw(role, 0.0, 1.0) < habits.recross_share else 2
    essential_from, facing = used, 1.0
    for _ in range(crossings - 1):
        edge_m = habits.view_end_m if facing * role["way"] > 0 else -habits.view_start_m
        turn = facing * draw(role, nearest, max(nearest, min(edge_m / length_m + 0.5, 3.0)))
        used = _plan(role, steps, used, GO, facing, turn, 1.0 if facing > 0 else 1.3, NEVER_S)
        used = _plan(role, steps, used, STAND, facing, turn, 1.0, draw(role, 0.0, 1.0))
        facing = -facing
    used = _plan(role, steps, used, LEAVE, facing, 0.0, 1.0 if facing > 0 else 1.3, NEVER_S)
    for position in range(essential_from, used):
        steps[position]["is_essential"] = steps[position]["kind"] != STAND
    return used


@kernel
def _plan(
    role: np.void,
    steps: np.ndarray,
    used: int,
    kind: int,
    facing: float,
    to_lengths: float,
    pace: float,
    for_s: float,
) -> int:
    """Add a step. Its facing and place count from the pig's own way of entering."""
    step = steps[used]
    step["kind"], step["way"] = kind, role["way"] * int(facing)
    step["to_m"] = role["way"] * to_lengths * role["length_m"]
    step["speed_m_s"], step["lane"] = pace * role["speed_m_s"], ANY_LANE
    step["for_s"], step["is_essential"] = for_s, 0
    return used + 1
