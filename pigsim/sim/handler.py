"""The handler, who drives one group after another with a board, and walks back between them.

Pigs near the board are driven forward.
"""

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.tables import BACKWARD, FORWARD
from pigsim.sim.pig import STEP_S, reach_m
from pigsim.sim.plans import LEAVE
from pigsim.sim.records import integers, reals
from pigsim.sim.scenario import MAX_PIGS, Handler
from pigsim.sim.walkway import Walkway

AWAY_M = -1e6  # the board's place while the handler is not in the corridor

_HANDLER = np.dtype(
    reals("speed_m_s fetch_s board_m fetched_s")
    # `follows` counts the pigs that enter forward before the handler does.
    + integers("group_pigs follows")
)


def new_handler(settings: Handler | None) -> np.ndarray:
    """(1,) the handler's state. Where there is none, its speed is 0."""
    handler = np.zeros(1, _HANDLER)
    handler["board_m"] = AWAY_M
    if settings:
        handler["speed_m_s"], handler["fetch_s"] = settings.speed_m_s, settings.fetch_s
        handler["group_pigs"] = settings.group_pigs or 2 * MAX_PIGS
    return handler


@kernel
def move_handler(handler: np.void, walkway: Walkway, time_s: float) -> None:
    """Fetch a group, follow it once it is in, or go back for the next once it has gone."""
    doors, entrance_m = walkway.doors[0], walkway.start_m - 2.5 * walkway.longest_m
    is_gone = doors["present"] == 0 and doors["first_waiting"] == doors["fetched"]
    if not (is_gone and doors["fetched"] < len(walkway.roles)):
        if doors["entered_forward"] == handler["follows"]:
            from_m = max(handler["board_m"], entrance_m)
            handler["board_m"] = _followed_m(walkway, from_m, handler["speed_m_s"])
    elif handler["board_m"] > entrance_m:
        handler["board_m"] -= handler["speed_m_s"] * STEP_S
        handler["fetched_s"] = time_s + handler["fetch_s"]
    elif time_s >= handler["fetched_s"]:
        group = walkway.roles[doors["fetched"] : doors["fetched"] + handler["group_pigs"]]
        for role in group:
            handler["follows"] += role["way"] == FORWARD
        doors["fetched"] += len(group)
        handler["board_m"] = AWAY_M


@inline_kernel
def _followed_m(walkway: Walkway, from_m: float, speed_m_s: float) -> float:
    """Where the board is after a step: further on, but never past the hindmost tail."""
    board_m = from_m + speed_m_s * STEP_S
    for slot in walkway.slots[: walkway.doors[0]["present"]]:
        pig = walkway.pigs[slot]
        tail_m = pig["along_m"] - reach_m(pig, pig["forward_x"], pig["forward_y"])
        board_m = min(board_m, tail_m - pig["radius_m"])
        # A pig that meant to go out behind the handler is driven out ahead instead.
        step = walkway.steps[pig["step"]]
        if step["kind"] == LEAVE and step["way"] == BACKWARD and tail_m - from_m < pig["length_m"]:
            step["way"] = FORWARD
    return board_m
