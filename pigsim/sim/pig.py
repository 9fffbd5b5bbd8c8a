"""The state of a pig that is being simulated. Its body is a capsule about a spine that bends:

    o.             .o
      `-.   x   .-'      --> heading      x to either o is half_spine_m, and radius_m is round all
         `--.--'

`bend` is the sine of each half's angle to the heading, positive when the ends lie to the right.
"""

import numpy as np

from pigsim.counting.compiled import inline_kernel
from pigsim.sim.randomness import STREAM_FIELDS
from pigsim.sim.records import integers, reals

STEPS_PER_S = 30  # whatever the camera's rate, so that the herd does not depend on it
STEP_S = 1 / STEPS_PER_S
MOST_BEND = 0.6

PIG = np.dtype(
    # The body. `give` is how easily it is pushed, and `lift` how far it is up on another.
    reals("x y heading_x heading_y half_spine_m radius_m length_m bend softness give lift")
    # How it lay one step ago, and the velocity since.
    + reals("last_x last_y last_heading_x last_heading_y velocity_x velocity_y")
    # Where it is in the corridor, and which way the corridor runs there.
    + reals("along_m right_m half_width_m forward_x forward_y")
    + integers("station id is_scripted")
    + STREAM_FIELDS
    # Its plan: the step, when and where that began, and the way that it now wants to face.
    + integers("step way is_turning")
    + reals("step_began_s step_began_m hurry_s")
    # Its gait.
    + reals("speed_m_s turn_rate turn_side")
    # Its whims, which it changes about once a second.
    + reals("whim_ends_s home_lane lane mood gaze push pause_ends_s daring")
    # How it carries itself, which changes more often.
    + reals("sway hunch sway_ends_s")
    # What it has noticed of its neighbours: how fast it can go, and where it would rather be.
    + reals("clear_speed_m_s swerve company_swerve company followers")
    # Trouble. `squeeze` is its deepest overlap beyond its softness, as a share of a width.
    + reals("blocked_s climb_ends_s squeeze up_s fright_begins_s fright_ends_s")
    + integers("passes_due")  # the last pass of this step's contacts that it needs
)


@inline_kernel
def reach_m(pig: np.void, x: float, y: float) -> float:
    """How far the body extends from its centre along the unit vector (x, y)."""
    alignment = abs(pig["heading_x"] * x + pig["heading_y"] * y)
    return float(pig["radius_m"] + pig["half_spine_m"] * alignment)


@inline_kernel
def bow_m(pig: np.void, at_m: float) -> float:
    """How far the spine lies to the right of the heading's line, at `at_m` ahead of the centre."""
    return float(pig["bend"] * (abs(at_m) - pig["half_spine_m"] / 2))


@inline_kernel
def turn(pig: np.void, radians: float) -> None:
    """Turn to the right by a small angle."""
    x = pig["heading_x"] - radians * pig["heading_y"]
    y = pig["heading_y"] + radians * pig["heading_x"]
    # One step of Newton's method keeps a nearly unit vector so, without a root or a division.
    scale = 1.5 - 0.5 * (x * x + y * y)
    pig["heading_x"], pig["heading_y"] = x * scale, y * scale
