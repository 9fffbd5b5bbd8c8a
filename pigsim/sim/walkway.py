"""The walkway: the stretch of corridor that is simulated, and how pigs come on and go off it.

A pig costs nothing before it enters or after it has left.
"""

import math
from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.tables import FORWARD, Ints
from pigsim.sim.arithmetic import clamp
from pigsim.sim.casting import FASTEST_INFLOW, floor_cover, longest_pig_m, mean_time_in_view_s
from pigsim.sim.contact import keep_off_walls, may_touch, squeeze_between
from pigsim.sim.corridor import point_at, station_at
from pigsim.sim.pig import PIG, STEP_S
from pigsim.sim.plans import LEAVE, NEVER_S, Cast
from pigsim.sim.randomness import draw
from pigsim.sim.records import integers, reals
from pigsim.sim.scenario import MAX_PIGS_IN_VIEW, Scenario
from pigsim.sim.site import Site
from pigsim.sim.steering import begin_step, forget_neighbours

_MOST_PRESENT = 2 * MAX_PIGS_IN_VIEW
_LOOKED_AT_IN_QUEUE = 12
_ENTRY_EASE = 0.15  # the share of its softness that a pig has left as it squeezes in
_SLOWEST_FLOW = 0.08
_PASSAGES_TO_ADJUST = 3
_FREE_FLOWING_COVER = 0.58  # of the floor: the most that bodies with no give cover on the move

_DOORS = np.dtype(
    integers("present first_waiting entered_forward")
    # The pigs, from the first, that the handler has fetched, and the time spent waiting for them.
    + integers("fetched")
    + reals("waited_s")
    # The clock by which pigs are due, and how fast it runs.
    + reals("clock_s inflow steady_inflow")
    # The share of their pace that pigs keep as they leave the view: below 1 it backs them up.
    + reals("outflow")
    + integers("refused")
)


class Walkway(NamedTuple):
    stations: np.ndarray
    roles: np.ndarray
    steps: np.ndarray
    pigs: np.ndarray  # of PIG
    slots: Ints  # places in `pigs`: those present in order of x, and then the free ones
    doors: np.ndarray  # (1,) of _DOORS
    start_m: float
    end_m: float
    view_start_m: float
    view_end_m: float
    longest_m: float  # of any pig
    softness: float
    # For an endless herd, whose inflow is steered to keep up its density; otherwise 0.
    pigs_in_view: float
    passage_s: float


def lay_walkway(scenario: Scenario, site: Site, cast: Cast) -> Walkway:
    slots = min(len(cast.roles), _MOST_PRESENT)
    if scenario.is_endless:
        # The rest wait outside during a hold-up, or the crowd would grow without bound.
        walkway_m, view_m = (end - start for start, end in (site.walkway_m, site.in_view_m))
        crowd = 1.6 * scenario.herd.pigs_in_view * (walkway_m + 1) / (view_m + 0.5)
        slots = min(slots, math.ceil(crowd) + 4)
    doors = np.zeros(1, _DOORS)
    doors["inflow"] = doors["steady_inflow"] = doors["outflow"] = 1
    doors["fetched"] = 0 if scenario.handler else len(cast.roles)
    cover = floor_cover(scenario, site) / (1 + scenario.herd.softness)
    if scenario.is_endless and cover > _FREE_FLOWING_COVER:
        doors["outflow"] = 0.55 - cover / 2
    return Walkway(
        site.stations,
        cast.roles.copy(),
        cast.steps.copy(),
        np.zeros(slots, PIG),
        np.arange(slots),
        doors,
        *site.walkway_m,
        *site.in_view_m,
        longest_pig_m(scenario),
        scenario.herd.softness,
        scenario.herd.pigs_in_view if scenario.is_endless else 0.0,
        mean_time_in_view_s(scenario, site),
    )


@inline_kernel
def admit(walkway: Walkway, time_s: float) -> None:
    """Bring on the pigs that are due, as far as there is room."""
    doors, roles = walkway.doors[0], walkway.roles
    if walkway.pigs_in_view == 0:
        doors["waited_s"] += STEP_S * (doors["first_waiting"] == doors["fetched"])
        doors["clock_s"] = time_s - doors["waited_s"]
    refused = 0
    for number in range(doors["first_waiting"], doors["fetched"]):
        role = roles[number]
        if role["enter_s"] > doors["clock_s"] or refused == _LOOKED_AT_IN_QUEUE:
            break
        if not role["has_entered"]:
            if doors["present"] < len(walkway.pigs) and _enter(walkway, role, time_s):
                role["has_entered"] = 1
                doors["present"] += 1
                doors["entered_forward"] += role["way"] == FORWARD
            else:
                refused += 1
        if role["has_entered"] and number == doors["first_waiting"]:
            doors["first_waiting"] += 1
    doors["refused"] = refused
    if refused < _LOOKED_AT_IN_QUEUE:
        doors["clock_s"] += doors["inflow"] * STEP_S


@inline_kernel
def dismiss(walkway: Walkway, time_s: float) -> None:
    """Free the slots of pigs that have done everything and walked out of view."""
    doors, slots = walkway.doors[0], walkway.slots
    staying = in_view = 0
    for position in range(doors["present"]):
        pig = walkway.pigs[slots[position]]
        in_view += lengths_out_of_view(walkway, pig) < 0.33
        step = walkway.steps[pig["step"]]
        edge_m = walkway.end_m if step["way"] == FORWARD else walkway.start_m
        if step["kind"] != LEAVE or step["way"] * (pig["along_m"] - edge_m) < pig["length_m"]:
            slots[staying], slots[position] = slots[position], slots[staying]
            staying += 1
    doors["present"] = staying
    if walkway.pigs_in_view > 0 and time_s > walkway.passage_s / 2:
        _steer_density(walkway, in_view)


@inline_kernel
def _steer_density(walkway: Walkway, in_view: int) -> None:
    doors, passages = walkway.doors[0], STEP_S / walkway.passage_s
    # A handful of pigs says little about the density, so a sparse herd is steered gently.
    shortfall = (walkway.pigs_in_view - in_view) / (walkway.pigs_in_view + 6)
    steady = doors["steady_inflow"] * (1 + shortfall * passages / _PASSAGES_TO_ADJUST)
    doors["steady_inflow"] = steady = clamp(steady, _SLOWEST_FLOW, FASTEST_INFLOW)
    doors["inflow"] = min(steady * clamp(1 + 1.5 * shortfall, 0.2, 1.8), FASTEST_INFLOW)
    # When no more can get in, only a slower way out makes the corridor fuller.
    easing = -shortfall if doors["refused"] == _LOOKED_AT_IN_QUEUE else max(-shortfall, 0.03)
    doors["outflow"] = clamp(doors["outflow"] * (1 + 3 * easing * passages), _SLOWEST_FLOW, 1.0)


@inline_kernel
def lengths_out_of_view(walkway: Walkway, pig: np.void) -> float:
    """How far a pig's centre is beyond either end of the view; negative within it."""
    beyond_m = max(walkway.view_start_m - pig["along_m"], pig["along_m"] - walkway.view_end_m)
    return float(beyond_m / pig["length_m"])


@kernel
def _enter(walkway: Walkway, role: np.void, time_s: float) -> bool:
    """Put a pig in the first free slot, and tell whether there is room for it there."""
    count = walkway.doors[0]["present"]
    pig = walkway.pigs[walkway.slots[count]]
    length_m, radius_m, way = role["length_m"], role["width_m"] / 2, role["way"]
    outside_m = length_m * (0.7 if role["is_scripted"] else draw(role, 0.7, 1.7))
    along_m = (walkway.start_m if way == FORWARD else walkway.end_m) - way * outside_m
    if role["starts_in_view"]:
        along_m = role["start_m"]
    pig["station"] = station_at(walkway.stations, along_m)
    station = walkway.stations[pig["station"]]
    right_m = role["lane"] * (station["half_width_m"] - 1.3 * radius_m)
    pig["x"], pig["y"] = point_at(walkway.stations, along_m, right_m)
    pig["heading_x"], pig["heading_y"] = way * station["forward_x"], way * station["forward_y"]
    pig["length_m"], pig["radius_m"] = length_m, radius_m
    pig["half_spine_m"], pig["bend"] = length_m / 2 - radius_m, 0.0
    pig["softness"] = walkway.softness
    keep_off_walls(walkway.stations, pig)
    for slot in walkway.slots[: 0 if role["starts_in_view"] else count]:
        other = walkway.pigs[slot]
        if may_touch(pig, other) and squeeze_between(pig, other) > -_ENTRY_EASE * pig["softness"]:
            if not role["is_scripted"]:
                role["lane"] = draw(role, -1.0, 1.0)
            return False
    _take_role(pig, role, walkway.steps, time_s)
    return True


@kernel
def _take_role(pig: np.void, role: np.void, steps: np.ndarray, time_s: float) -> None:
    pig["id"], pig["is_scripted"], pig["way"] = role["id"], role["is_scripted"], role["way"]
    pig["stream"], pig["draws"], pig["hurry_s"] = role["stream"], role["draws"], role["hurry_s"]
    pig["home_lane"] = pig["lane"] = role["lane"]
    pig["speed_m_s"] = 0.0 if role["starts_in_view"] else role["speed_m_s"]
    pig["velocity_x"] = pig["speed_m_s"] * pig["heading_x"]
    pig["velocity_y"] = pig["speed_m_s"] * pig["heading_y"]
    pig["last_x"], pig["last_y"] = pig["x"], pig["y"]
    pig["last_heading_x"], pig["last_heading_y"] = pig["heading_x"], pig["heading_y"]
    pig["lift"] = pig["squeeze"] = pig["blocked_s"] = pig["turn_rate"] = 0.0
    pig["whim_ends_s"] = pig["pause_ends_s"] = pig["climb_ends_s"] = pig["fright_ends_s"] = 0.0
    pig["sway_ends_s"] = 0.0
    pig["fright_begins_s"], pig["mood"], pig["is_turning"] = NEVER_S, 1.0, 0
    pig["give"], pig["daring"], pig["up_s"] = 1 / pig["radius_m"], draw(pig, -0.6, 0.4), 0.0
    forget_neighbours(pig)
    begin_step(pig, steps, role["first_step"], time_s)
