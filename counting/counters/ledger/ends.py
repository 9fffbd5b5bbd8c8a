"""Conservation: pigs come and go at the ends of the view, and anywhere else that is an error."""

import math

from pigsim.counting.bodies import length_of
from pigsim.counting.compiled import inline_kernel
from pigsim.counting.counters.ledger.evidence import standing
from pigsim.counting.counters.ledger.state import LedgerState
from pigsim.counting.kernel_stages import Record

Course = tuple[float, float, float, float]  # x, y and their rates

_LEAST_FACING = 0.3  # an edge that faces the flow less than this is taken for a wall


@inline_kernel
def entry_cost(state: LedgerState, piece: Record) -> float:
    """The cost of a piece's being a new pig."""
    back = (
        piece["first_x"],
        piece["first_y"],
        -piece["first_velocity_x"],
        -piece["first_velocity_y"],
    )
    unseen_s = piece["born_s"] - state.progress[0]["first_s"]
    return _end_cost(state, piece, piece["first_across_px"], back, piece["lead_s"], unseen_s)


@inline_kernel
def exit_cost(state: LedgerState, piece: Record) -> float:
    """The cost of a piece's having no successor."""
    progress = state.progress[0]
    if not piece["has_ended"]:
        return 0.0 if progress["is_ending"] else float(state.constants[0].ends.unfinished)
    on = piece["x"], piece["y"], piece["velocity_x"], piece["velocity_y"]
    unseen_s = progress["time_s"] - piece["seen_s"]
    cost = _end_cost(state, piece, piece["across_px"], on, progress["step_s"], unseen_s)
    if piece["is_open"]:
        return cost
    # What was only just accepted as a pig is not much missed.
    return min(cost, max(standing(state, piece), 0.0))


@inline_kernel
def _end_cost(
    state: LedgerState,
    piece: Record,
    across_px: float,
    course: Course,
    step_s: float,
    unseen_s: float,
) -> float:
    """The cost of a pig's being unseen along a course, for at most `unseen_s` of the input."""
    pace, length, costs = state.progress[0]["pace"], length_of(piece), state.constants[0].ends
    # It would have been seen in the next frame.
    from_door_px = _from_door_px(state.progress[0], across_px) + costs.door * length
    inside_px = min(_inside_px(state, course, step_s), from_door_px)
    inside = inside_px / length + costs.out_of_sight - costs.surge * (pace * step_s) ** 2
    return float(
        min(max(costs.inside * inside, 0.0), costs.mid_view, costs.clip_rate * pace * unseen_s)
    )


@inline_kernel
def _from_door_px(progress: Record, across_px: float) -> float:
    """The view may end short of the picture's edge: at a door, a roof or a detector's crop."""
    if progress["foremost_px"] == 0:
        return math.inf
    return float(abs(min(across_px - progress["rearmost_px"], progress["foremost_px"] - across_px)))


@inline_kernel
def _inside_px(state: LedgerState, course: Course, after_s: float) -> float:
    """How far along the flow a pig will be from the nearer end of the view."""
    line, picture = state.line, state.picture
    x, y = course[0] + after_s * course[2], course[1] + after_s * course[3]
    facing_x, facing_y = abs(line.dy) / line.length_px, abs(line.dx) / line.length_px
    return min(
        min(x, picture.width_px - x) / facing_x if facing_x > _LEAST_FACING else math.inf,
        min(y, picture.height_px - y) / facing_y if facing_y > _LEAST_FACING else math.inf,
    )
