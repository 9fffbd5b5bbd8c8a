"""What a pig does in one step: follow its plan, heed its neighbours, turn and walk."""

import math
from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.tables import BACKWARD, FORWARD
from pigsim.sim.arithmetic import clamp
from pigsim.sim.pig import MOST_BEND, STEP_S, reach_m, turn
from pigsim.sim.plans import ANY_LANE, GO, LEAVE, NEVER_S, REVERSE, STAND
from pigsim.sim.randomness import draw, stream_of, uniform
from pigsim.sim.scenario import Scenario

_HEADWAY_S = 0.3  # the time that it keeps behind the pig in front
_REACTION_S = 0.22  # to reach a new speed
_BRAKING_M_S2 = 1.6
_CURL = 0.3  # the share by which the spine's span shortens as it turns round
_HURRY = 1.45
_FLIGHT = 1.8
_PATIENCE_S = 3.0
_UNBLOCKED_M_S = 10.0
_BY_THE_WALL = 1.5  # half widths from it: a pig that pauses further out is moved on by the next
_PUSH = 0.45  # the share of its pace at which a pig presses on against another
_HUNCH = 0.25  # at full flex, the share of a length between standing and running
_STRETCHED_LENGTHS_S = 1.5  # the speed at which it is fully stretched out
_SHUFFLE_LENGTHS_S = 0.3  # to and fro, while it pauses
_SURGE_S = 1.2  # from one strength of surge to the next
_SURGE_LENGTHS_S = 3.0  # how fast a surge runs back down the herd
_QUICKENING_LENGTHS = 1.5  # from the line: further off, the pace changes no more


class Temper(NamedTuple):
    """The herd's character, from the scenario's behaviour."""

    wander: float
    flex: float
    spurts: float
    pushiness: float
    climbing: float
    pauses_per_s: float
    pause_s: float
    quickening: float
    surge: float
    surge_stream: int


def temper_of(scenario: Scenario, stream: int) -> Temper:
    herd, behaviour = scenario.herd, scenario.behaviour
    return Temper(
        behaviour.wander,
        behaviour.flex if behaviour.wander else 0.0,
        behaviour.spurts,
        behaviour.pushiness,
        behaviour.climbing,
        behaviour.pauses_per_min / 60,
        behaviour.pause_s,
        herd.quickening,
        herd.surge,
        stream_of(stream, "surges"),
    )


class Situation(NamedTuple):
    """What bears on every pig at this moment."""

    time_s: float
    holdup_m: float  # where none will go forward; far ahead if there is no such place
    board_m: float  # the handler's board; far behind if there is none
    board_speed_m_s: float
    entrance_m: float
    exit_m: float
    exit_pace: float  # the share of its speed that a pig keeps beyond `exit_m`


@inline_kernel
def forget_neighbours(pig: np.void) -> None:
    pig["clear_speed_m_s"] = _UNBLOCKED_M_S
    pig["swerve"] = pig["company_swerve"] = pig["company"] = pig["followers"] = 0.0


@inline_kernel
def notice(pig: np.void, other: np.void) -> None:
    """Slow for a pig that is in the way and look for a way past it, or fall in behind one."""
    x, y = pig["way"] * pig["forward_x"], pig["way"] * pig["forward_y"]
    to_x, to_y = other["x"] - pig["x"], other["y"] - pig["y"]
    ahead_m, right_m = to_x * x + to_y * y, to_y * x - to_x * y
    if ahead_m < 0.4 * pig["length_m"]:
        return
    other_speed_m_s = other["velocity_x"] * x + other["velocity_y"] * y
    give_m = pig["softness"] * (pig["radius_m"] + other["radius_m"])
    passing_m = pig["radius_m"] + reach_m(other, -y, x) - give_m
    if abs(right_m) >= passing_m:
        if other_speed_m_s > 0.1 and abs(right_m) < 4 * passing_m:
            pig["company"] += 1
            pig["company_swerve"] += 1.0 if right_m > 0 else -1.0
        return
    gap_m = ahead_m - reach_m(pig, x, y) - reach_m(other, x, y) + give_m
    # A snout slides past a rump that it only half meets.
    gap_m += pig["length_m"] * max(abs(right_m) / passing_m - 0.45, 0.0)
    other["followers"] += gap_m < 0.5 * pig["length_m"] and pig["speed_m_s"] > 0.1
    clear_speed_m_s = max(other_speed_m_s, -0.3) + gap_m * (1 / _HEADWAY_S)
    if clear_speed_m_s < pig["clear_speed_m_s"]:
        pig["clear_speed_m_s"] = clear_speed_m_s
        side = -1.0 if right_m > 0 else 1.0
        other_right_m = pig["way"] * pig["right_m"] + right_m
        has_room = side * other_right_m + passing_m + pig["radius_m"] < pig["half_width_m"]
        pig["swerve"] = side if has_room else -side


@inline_kernel
def act(pig: np.void, steps: np.ndarray, temper: Temper, now: Situation) -> None:
    """Move a pig as it would go if nothing touched it."""
    is_driven = pig["along_m"] - now.board_m < 1.3 * pig["length_m"]
    is_hurried = is_driven or now.time_s > pig["hurry_s"]
    while _is_done(pig, steps[pig["step"]], now.time_s, is_hurried, is_driven):
        begin_step(pig, steps, pig["step"] + 1, now.time_s)
    step = steps[pig["step"]]
    if now.time_s >= pig["whim_ends_s"]:
        _change_whims(pig, temper, now.time_s)
    if pig["blocked_s"] > _PATIENCE_S:
        _give_up(pig, step, now.time_s)
    is_by_wall = abs(pig["right_m"]) > pig["half_width_m"] - _BY_THE_WALL * pig["radius_m"]
    # One that stood in the way in would stop those who wait outside, and they press on.
    if (pig["followers"] > 0 and not is_by_wall) or pig["along_m"] < now.entrance_m:
        pig["pause_ends_s"] = 0.0

    way, speed_m_s = step["way"], _planned_speed_m_s(pig, steps, _urge(pig, temper, now.time_s))
    if is_driven:
        way, speed_m_s = FORWARD, max(step["speed_m_s"], 1.2 * now.board_speed_m_s)
    elif pig["fright_begins_s"] <= now.time_s < pig["fright_ends_s"]:
        way, speed_m_s = BACKWARD, _FLIGHT * step["speed_m_s"]
    elif is_hurried:
        speed_m_s *= _HURRY
    elif now.time_s < pig["pause_ends_s"]:
        speed_m_s = _SHUFFLE_LENGTHS_S * (pig["mood"] - 1) * pig["length_m"]
    if way == FORWARD and pig["along_m"] > now.exit_m:
        speed_m_s *= now.exit_pace
    is_held = way == FORWARD and pig["along_m"] < now.holdup_m + 1.5 * pig["length_m"]
    if is_held:
        daring_m = now.holdup_m + (pig["daring"] + 0.5 * (pig["mood"] - 1)) * pig["length_m"]
        speed_m_s = min(speed_m_s, max((daring_m - pig["along_m"]) / (2 * _HEADWAY_S), -0.3))

    # Where there is no room to turn round, a pig backs out.
    facing = pig["heading_x"] * pig["forward_x"] + pig["heading_y"] * pig["forward_y"]
    if way * facing < 0 and 2 * pig["half_width_m"] < (1.1 - _CURL) * pig["length_m"]:
        way, speed_m_s = -way, -0.6 * speed_m_s
    pig["way"] = way
    # One that stands or holds back has its feet planted.
    is_planted = abs(speed_m_s) < 0.1 * step["speed_m_s"] or (is_held and speed_m_s < 0)
    pig["give"] = (0.25 if is_planted else 1.0) / (pig["radius_m"] * (1 + pig["blocked_s"]))
    _walk(pig, speed_m_s, step["speed_m_s"], temper.flex, now.time_s)


@kernel
def begin_step(pig: np.void, steps: np.ndarray, number: int, time_s: float) -> None:
    pig["step"], pig["step_began_s"], pig["step_began_m"] = number, time_s, pig["along_m"]
    if steps[number]["lane"] != ANY_LANE:
        pig["home_lane"] = pig["lane"] = steps[number]["lane"]


@inline_kernel
def _is_done(pig: np.void, step: np.void, time_s: float, is_hurried: bool, is_driven: bool) -> bool:
    if step["kind"] == LEAVE:
        return False
    leads_on = step["kind"] == GO and step["way"] == FORWARD
    if (is_hurried and not step["is_essential"]) or (is_driven and not leads_on):
        return True
    beyond_m = step["way"] * (pig["along_m"] - step["to_m"])
    has_arrived = beyond_m >= 0 if step["kind"] == GO else step["kind"] == REVERSE and beyond_m <= 0
    return bool(has_arrived or time_s - pig["step_began_s"] >= step["for_s"])


@inline_kernel
def _urge(pig: np.void, temper: Temper, time_s: float) -> float:
    """The share of its pace that the herd's surges and the place ask of a random pig."""
    if pig["is_scripted"]:
        return 1.0
    lengths = pig["way"] * pig["along_m"] / pig["length_m"]
    # The offset keeps the counter positive at the furthest place upstream.
    phase = (time_s + lengths * (1 / _SURGE_LENGTHS_S)) * (1 / _SURGE_S) + 1000
    knot = math.floor(phase)
    before, after = uniform(temper.surge_stream, knot), uniform(temper.surge_stream, knot + 1)
    surge = temper.surge * (2 * (before + (phase - knot) * (after - before)) - 1)
    gain = temper.quickening * clamp(lengths, -_QUICKENING_LENGTHS, _QUICKENING_LENGTHS)
    return float((1 + surge) * max(1 + gain, 0.5))


@inline_kernel
def _planned_speed_m_s(pig: np.void, steps: np.ndarray, urge: float) -> float:
    """Negative for stepping backwards."""
    step = steps[pig["step"]]
    if step["kind"] == STAND:
        # It shifts its feet, and edges back to its place if it is pushed.
        fidget_m = 0.25 * (pig["mood"] - 1) * pig["length_m"]
        astray_m = step["way"] * (pig["step_began_m"] - pig["along_m"]) + fidget_m
        return clamp(1.5 * astray_m, -0.1, 0.1)
    speed_m_s = float(step["speed_m_s"] * pig["mood"] * urge)
    if step["kind"] == LEAVE:
        return speed_m_s
    following = steps[pig["step"] + 1]
    if (
        following["kind"] in (STAND, REVERSE)
        or step["kind"] == REVERSE
        or (following["way"] != step["way"])
    ):
        left_m = abs(step["to_m"] - pig["along_m"]) - _REACTION_S * abs(pig["speed_m_s"])
        speed_m_s = min(speed_m_s, 0.06 + math.sqrt(_BRAKING_M_S2 * max(left_m, 0.0)))
    return -speed_m_s if step["kind"] == REVERSE else speed_m_s


@kernel
def _change_whims(pig: np.void, temper: Temper, time_s: float) -> None:
    lasts_s = draw(pig, 0.3, 1.3)
    pig["whim_ends_s"] = time_s + lasts_s
    # A random pig makes itself at home wherever it finds itself; a scripted one keeps to its lane.
    here = pig["right_m"] / (pig["half_width_m"] - pig["radius_m"])
    lane = pig["home_lane"] if pig["is_scripted"] else 0.7 * here + 0.3 * pig["home_lane"]
    stray = temper.wander * draw(pig, -0.5, 0.5) * pig["length_m"] / pig["half_width_m"]
    pig["lane"] = clamp(lane + stray, -1.0, 1.0)
    spurt = 0.0 if pig["is_scripted"] else temper.spurts * draw(pig, -1.0, 1.0)
    pig["mood"] = clamp(1 + spurt + temper.wander * draw(pig, -0.3, 0.3), 0.15, 2.0)
    pig["gaze"] = clamp(temper.wander * draw(pig, -1.0, 1.0), -2.0, 2.0)
    is_pushing = draw(pig, 0.0, 1.0) < temper.pushiness + 0.05 * pig["blocked_s"]
    pig["push"] = _PUSH if is_pushing else -0.1
    pause, patience = draw(pig, 0.0, 1.0), draw(pig, 0.0, 1.0)
    is_free = time_s >= pig["pause_ends_s"] and not pig["is_scripted"]
    if is_free and pause < temper.pauses_per_s * lasts_s:
        # Most pauses are short, and a few three times the mean.
        pig["pause_ends_s"] = time_s + temper.pause_s * (0.3 + 2.8 * patience * patience * patience)
    climb, climb_s = draw(pig, 0.0, 1.0), draw(pig, 0.6, 1.3)
    if pig["blocked_s"] > 0.5 and pig["lift"] == 0 and climb < temper.climbing * lasts_s:
        pig["climb_ends_s"], pig["lift"], pig["blocked_s"] = time_s + climb_s, 0.05, 0.0


@kernel
def _give_up(pig: np.void, step: np.void, time_s: float) -> None:
    """Rest from pushing. A pig that is going against the herd may fall in with it instead."""
    pig["blocked_s"], pig["pause_ends_s"] = 0.0, time_s + draw(pig, 0.5, 3.0)
    is_free = pig["hurry_s"] == NEVER_S and not pig["is_scripted"]
    if is_free and step["way"] == BACKWARD and draw(pig, 0.0, 1.0) < 0.5:
        step["kind"], step["way"] = LEAVE, FORWARD


@inline_kernel
def _walk(pig: np.void, speed_m_s: float, pace_m_s: float, flex: float, time_s: float) -> None:
    x, y = pig["way"] * pig["forward_x"], pig["way"] * pig["forward_y"]
    eagerness = clamp(abs(speed_m_s) / pace_m_s, 0.0, 1.0)
    hindrance = (
        clamp(1 - pig["clear_speed_m_s"] / (1.5 * speed_m_s), 0.0, 1.0) if speed_m_s > 0 else 0.0
    )
    veer = _veer(pig, eagerness, hindrance)
    alignment = _turn_toward(pig, x - veer * y, y + veer * x, pace_m_s)
    _flex(pig, alignment, flex, time_s)

    progress_m_s = pig["velocity_x"] * x + pig["velocity_y"] * y
    is_blocked = hindrance > 0.5 and progress_m_s < 0.3 * speed_m_s
    is_blocked |= speed_m_s < -0.4 * pace_m_s and progress_m_s > 0.3 * speed_m_s
    pig["blocked_s"] = max(pig["blocked_s"] + (STEP_S if is_blocked else -2 * STEP_S), 0.0)
    if time_s < pig["climb_ends_s"]:
        speed_m_s = min(speed_m_s, 0.6 * pig["length_m"])
    elif pig["lift"] > 0:
        # It backs down, unless the way ahead is open.
        speed_m_s = (
            -0.7 * pig["length_m"] if hindrance > 0.7 or speed_m_s < 0.1 * pace_m_s else speed_m_s
        )
    elif speed_m_s > 0:
        speed_m_s = min(speed_m_s, max(pig["clear_speed_m_s"], pig["push"] * speed_m_s))
    speed_m_s *= clamp(0.25 + alignment, 0.1, 1.0)
    pig["speed_m_s"] += (speed_m_s - pig["speed_m_s"]) * (STEP_S / _REACTION_S)
    sidestep_m_s = 0.12 * pace_m_s * hindrance * eagerness * pig["swerve"]
    pig["x"] += STEP_S * (pig["speed_m_s"] * pig["heading_x"] - sidestep_m_s * y)
    pig["y"] += STEP_S * (pig["speed_m_s"] * pig["heading_y"] + sidestep_m_s * x)


@inline_kernel
def _veer(pig: np.void, eagerness: float, hindrance: float) -> float:
    """How far to its right the pig wants to point, as a slope to the corridor."""
    lane_m = pig["lane"] * (pig["half_width_m"] - 1.3 * pig["radius_m"])
    to_lane = clamp(0.7 * pig["way"] * (lane_m - pig["right_m"]) / pig["length_m"], -0.5, 0.5)
    to_company = 0.12 * pig["company_swerve"] / (pig["company"] + 1)
    moving = (1 - hindrance) * (to_lane + to_company) + 0.45 * hindrance * pig["swerve"]
    looking = pig["gaze"] * (0.08 + 0.5 * max(1 - eagerness, hindrance * hindrance))
    return float(looking + (eagerness * moving if pig["speed_m_s"] >= 0 else 0.0))


@inline_kernel
def _turn_toward(pig: np.void, x: float, y: float, pace_m_s: float) -> float:
    """Turn toward a direction, and return the cosine of the angle that there was to go."""
    scale = 1 / math.sqrt(x * x + y * y)
    cosine = (pig["heading_x"] * x + pig["heading_y"] * y) * scale
    sine = (pig["heading_x"] * y - pig["heading_y"] * x) * scale
    if cosine < 0 and not pig["is_turning"]:
        # It turns round by the nearer way, unless that swings its head into a wall.
        facing = pig["heading_x"] * pig["forward_x"] + pig["heading_y"] * pig["forward_y"]
        lean = sine - 0.6 * facing * pig["right_m"] / pig["half_width_m"]
        pig["turn_side"] = 1.0 if lean > 0 else -1.0
    pig["is_turning"] = cosine < 0
    nimbleness = clamp(1.8 + 1.2 * pace_m_s / pig["length_m"], 2.0, 5.5)  # radians a second
    wanted = nimbleness * (pig["turn_side"] if cosine < 0 else sine)
    pig["turn_rate"] += 0.35 * (wanted - pig["turn_rate"])
    turn(pig, pig["turn_rate"] * STEP_S)
    return float(cosine)


@inline_kernel
def _flex(pig: np.void, alignment: float, flex: float, time_s: float) -> None:
    """Curl into a turn, swing the head and rump, and stretch out with speed."""
    if time_s >= pig["sway_ends_s"]:
        pig["sway_ends_s"] = time_s + draw(pig, 0.2, 1.1)
        pig["sway"], pig["hunch"] = draw(pig, -1.0, 1.0), draw(pig, 0.0, 1.0)
    wanted = clamp(flex * pig["sway"] + 0.12 * pig["turn_rate"], -MOST_BEND, MOST_BEND)
    pig["bend"] += 0.2 * (wanted - pig["bend"])
    stretch = min(abs(pig["speed_m_s"]) / (_STRETCHED_LENGTHS_S * pig["length_m"]), 1.0)
    hunch = _HUNCH * flex * (0.4 - stretch + 0.7 * pig["hunch"])
    shortening = hunch + (_CURL - hunch) * clamp(1.5 * (0.7 - alignment), 0.0, 1.0)
    half_spine_m = (1 - shortening) * pig["length_m"] / 2 - pig["radius_m"]
    pig["half_spine_m"] += 0.2 * (half_spine_m - pig["half_spine_m"])
