"""Walking a cast of pigs through the corridor, and noting where they are at given times."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.errors import InputError
from pigsim.counting.tables import Floats, Ints
from pigsim.sim.contact import settle
from pigsim.sim.handler import AWAY_M, move_handler, new_handler
from pigsim.sim.incidents import holdups_of, waves_of
from pigsim.sim.neighbours import PAIRS_PER_PIG, find_pairs, look_around, sort_by_x
from pigsim.sim.pig import STEP_S, STEPS_PER_S, bow_m
from pigsim.sim.plans import Cast
from pigsim.sim.randomness import draw
from pigsim.sim.records import integers, reals
from pigsim.sim.scenario import MAX_BOXES, Scenario
from pigsim.sim.site import Site
from pigsim.sim.steering import Situation, Temper, act, temper_of
from pigsim.sim.walkway import Walkway, admit, dismiss, lay_walkway, lengths_out_of_view

# (x, y) is the middle of the spine, about which it bends as `pigsim.sim.pig` shows.
POSE = np.dtype(integers("id") + reals("x y heading_x heading_y length_m width_m bend lift"))

_STEPS_PER_GLANCE = 3
_SETTLING_STEPS = 8  # before the clip starts, for pigs that were placed on top of one another
_FRIGHT_SPEED_M_S = 3.0
_EMPTY_TAIL_S = 0.3
_FAR_M = 1e6


@dataclass(frozen=True, eq=False)
class HerdPoses:
    """The pigs in or near the view at each of the times asked for, in metres."""

    first_row: Ints  # (F + 1,) fewer frames than were asked for, if the clip ended early
    poses: np.ndarray  # (N,) of POSE
    board_m: Floats  # (F,) the handler's board along the corridor; NaN where there is none


def walk_herd(
    scenario: Scenario, site: Site, cast: Cast, times_s: Floats, stream: int
) -> HerdPoses:
    """Simulate `cast`. The times only sample the motion: it is the same at any frame rate."""
    walkway = lay_walkway(scenario, site, cast)
    run = _Run(
        temper_of(scenario, stream),
        waves_of(scenario, stream),
        holdups_of(scenario, site, stream),
        new_handler(scenario.handler),
        ends_when_empty=scenario.ends_when_empty,
        pairs=np.empty((PAIRS_PER_PIG * len(walkway.pigs), 2), np.int64),
        progress=np.zeros(1, _PROGRESS),
    )
    progress = run.progress[0]
    progress["tick"] = -_SETTLING_STEPS
    first_row, board_m = np.zeros(len(times_s) + 1, np.int64), np.empty(len(times_s))
    # Memory that is never written costs nothing, so there is room for a full walkway throughout.
    poses = np.empty(min(len(times_s) * len(walkway.pigs), MAX_BOXES), POSE)
    if not _film(walkway, run, times_s, first_row, poses, board_m):
        raise InputError(
            f"{scenario.name}: has more than {MAX_BOXES:,} boxes. Shorten it, or thin the herd."
        )
    frames = progress["frames"]
    board_m = np.where(board_m[:frames] > AWAY_M, board_m[:frames], np.nan)
    return HerdPoses(first_row[: frames + 1], poses[: first_row[frames]], board_m)


class _Run(NamedTuple):
    temper: Temper
    waves: np.ndarray
    holdups: np.ndarray
    handler: np.ndarray
    ends_when_empty: bool
    pairs: Ints
    progress: np.ndarray  # (1,) of _PROGRESS


_PROGRESS = np.dtype(integers("tick frames next_wave next_holdup") + reals("occupied_s"))


@kernel
def _film(
    walkway: Walkway,
    run: _Run,
    times_s: Floats,
    first_row: Ints,
    poses: np.ndarray,
    board_m: Floats,
) -> bool:
    """Go on until the clip ends (true) or `poses` is full (false)."""
    progress, doors = run.progress[0], walkway.doors[0]
    for frame in range(len(times_s)):
        ticks = times_s[frame] * STEPS_PER_S
        while progress["tick"] < ticks - 1e-6:
            _tick(walkway, run)
        if first_row[frame] + doors["present"] > len(poses):
            return False
        back = max(progress["tick"] - ticks, 0.0)  # the share of the last step that is too far
        first_row[frame + 1] = _record(walkway, back, poses, first_row[frame])
        board_m[frame], progress["frames"] = run.handler[0]["board_m"], frame + 1
        is_over = doors["first_waiting"] == len(walkway.roles) and doors["present"] == 0
        if (
            run.ends_when_empty
            and is_over
            and times_s[frame] > progress["occupied_s"] + _EMPTY_TAIL_S
        ):
            break
    return True


@inline_kernel
def _tick(walkway: Walkway, run: _Run) -> None:
    progress, doors, pigs = run.progress[0], walkway.doors[0], walkway.pigs
    progress["tick"] += 1
    time_s = max(progress["tick"], 0) * STEP_S
    handler = run.handler[0]
    if handler["speed_m_s"] > 0:
        move_handler(handler, walkway, time_s)
    admit(walkway, time_s)
    present = walkway.slots[: doors["present"]]
    _start_waves(walkway, run, time_s)
    board_m, board_speed_m_s = handler["board_m"], handler["speed_m_s"]
    holdup_m, entrance_m = _holdup_m(run, time_s), walkway.start_m - 0.2 * walkway.longest_m
    now = Situation(
        time_s, holdup_m, board_m, board_speed_m_s, entrance_m, walkway.end_m, doors["outflow"]
    )
    for slot in present:
        pig = pigs[slot]
        pig["last_x"], pig["last_y"] = pig["x"], pig["y"]
        pig["last_heading_x"], pig["last_heading_y"] = pig["heading_x"], pig["heading_y"]
        if time_s > 0:
            act(pig, walkway.steps, run.temper, now)
    sort_by_x(pigs, present)
    if progress["tick"] % _STEPS_PER_GLANCE == 0:
        look_around(pigs, present, walkway.longest_m)
    pair_count = find_pairs(pigs, present, walkway.longest_m, run.pairs)
    settle(walkway.stations, pigs, present, run.pairs[:pair_count], time_s)
    for slot in present:
        pig = pigs[slot]
        pig["velocity_x"] = (pig["x"] - pig["last_x"]) * STEPS_PER_S
        pig["velocity_y"] = (pig["y"] - pig["last_y"]) * STEPS_PER_S
        progress["occupied_s"] = time_s
    dismiss(walkway, time_s)


@inline_kernel
def _start_waves(walkway: Walkway, run: _Run, time_s: float) -> None:
    progress, waves = run.progress[0], run.waves
    while progress["next_wave"] < len(waves) and waves[progress["next_wave"]]["at_s"] <= time_s:
        wave = waves[progress["next_wave"]]
        progress["next_wave"] += 1
        for slot in walkway.slots[: walkway.doors[0]["present"]]:
            pig = walkway.pigs[slot]
            if draw(pig, 0.0, 1.0) < wave["share"]:
                spreading_s = max(walkway.view_end_m - pig["along_m"], 0.0) / _FRIGHT_SPEED_M_S
                pig["fright_begins_s"] = time_s + spreading_s + draw(pig, 0.0, 0.4)
                pig["fright_ends_s"] = pig["fright_begins_s"] + wave["for_s"] * draw(pig, 0.6, 1.4)


@inline_kernel
def _holdup_m(run: _Run, time_s: float) -> float:
    """The place of the hold-up that is in force. A later one waits for it to end."""
    progress, holdups = run.progress[0], run.holdups
    while progress["next_holdup"] < len(holdups):
        holdup = holdups[progress["next_holdup"]]
        if time_s < holdup["at_s"] + holdup["for_s"]:
            return float(holdup["at_m"]) if time_s >= holdup["at_s"] else _FAR_M
        progress["next_holdup"] += 1
    return _FAR_M


@inline_kernel
def _record(walkway: Walkway, back: float, poses: np.ndarray, row: int) -> int:
    for slot in walkway.slots[: walkway.doors[0]["present"]]:
        pig = walkway.pigs[slot]
        if lengths_out_of_view(walkway, pig) < 0.7:
            pose = poses[row]
            x = pig["heading_x"] + back * (pig["last_heading_x"] - pig["heading_x"])
            y = pig["heading_y"] + back * (pig["last_heading_y"] - pig["heading_y"])
            scale = 1 / math.sqrt(x * x + y * y)
            x, y, aside_m = x * scale, y * scale, bow_m(pig, 0.0)
            pose["x"] = pig["x"] + back * (pig["last_x"] - pig["x"]) - aside_m * y
            pose["y"] = pig["y"] + back * (pig["last_y"] - pig["y"]) + aside_m * x
            pose["id"], pose["heading_x"], pose["heading_y"] = pig["id"], x, y
            pose["bend"] = pig["bend"]
            pose["length_m"] = 2 * (pig["half_spine_m"] + pig["radius_m"])
            pose["width_m"], pose["lift"] = 2 * pig["radius_m"], pig["lift"]
            row += 1
    return row
