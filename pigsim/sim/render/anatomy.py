"""The shapes of pigs and people, as solids one unit long or tall."""

import math
from typing import Literal

import numpy as np

from pigsim.counting.tables import Floats
from pigsim.sim.render.layers import Layer, any_colour, near_colour
from pigsim.sim.render.look import pick
from pigsim.sim.render.solids import Solid, turn

# "walking" keeps straight and level, so that it fills the simulator's capsule.
Pose = Literal["walking", "standing", "sitting", "on belly", "on side"]

_TRUNK_BALLS = 16
_HUMAN_SKINS = ((185, 200, 235), (140, 160, 205), (110, 150, 200), (80, 110, 160), (50, 65, 95))
_EAR_TINT = (0.86, 0.84, 0.95)
_SNOUT_TINT = (0.8, 0.78, 0.9)
_HOOF_TINT = (0.7, 0.72, 0.75)


def pig(random: np.random.Generator, pose: Pose, maturity: float) -> Solid:
    """A pig on the floor. `maturity` runs from 0, a big-headed piglet, to 1, a deep finisher."""
    freedom = 0.12 if pose == "walking" else 1.0
    width = (0.116 + 0.014 * maturity) * random.uniform(0.88 - 0.1 * freedom, 1.16 + 0.05 * freedom)
    depth = width * random.uniform(1.08, 1.35)
    if pose == "on belly":
        width, depth = width * 1.16, depth * 0.9
    nod = random.uniform(0.05, {"walking": 0.3, "standing": 0.8}.get(pose, 0.35))
    head = _head(random, maturity, freedom).mapped(
        turn(2, random.normal(0, 0.08 if pose == "on side" else 0.3) * freedom) @ turn(1, nod),
        (0.235, 0, 0),
    )
    roll = pick(random, (-1, 1)) * random.uniform(1.05, 1.7) if pose == "on side" else 0.0
    shank = random.uniform(0.9, 1 + 0.45 * freedom)
    legs = (
        _leg(random, pose, (x, side * width, depth), shank, roll)
        for x in (0.11, -0.33)
        for side in (-1, 1)
    )
    body = Solid.joined(_trunk(random, width, depth), *legs, _tail(random, depth, freedom), head)
    # The back arches when a pig roots or curls up.
    arch = random.uniform(-0.1, 0.9 if pose in ("standing", "on side") else 0.3) * freedom
    body = _bent(body.mapped(turn(0, math.pi / 2)), arch).mapped(turn(0, -math.pi / 2))
    body = body.mapped(np.diag((1, 1, random.uniform(0.88, 1.05))))
    if pose == "on side":
        body = body.mapped(np.diag((1, random.uniform(0.95, 1.15), 0.88)) @ turn(0, roll))
    elif pose == "on belly":
        body = body.mapped(turn(0, random.normal(0, 0.3)))
    elif pose == "sitting":
        body = body.mapped(turn(1, -random.uniform(0.3, 0.65)))
    body = _bent(body, random.normal(0, 0.4 if pose == "on side" else 0.75) * freedom)
    # A lying pig rests on its trunk, and a limb that would be lower is pressed into the floor.
    resting = _TRUNK_BALLS if pose in ("on side", "on belly") else None
    floor = (body.centre - np.linalg.norm(body.axes, axis=2))[:resting, 2].min()
    return body.mapped(np.eye(3), (0, 0, -floor))


def trunk_frame(body: Solid) -> tuple[Floats, Floats]:
    """The middle of a `pig`'s trunk, and unit columns that point forward, aside and to its back."""
    axes = body.axes[_TRUNK_BALLS // 2]
    return body.centre[_TRUNK_BALLS // 2], axes / np.linalg.norm(axes, axis=0)


def human_skin(random: np.random.Generator) -> Layer:
    """Skin of any tone, and most often one that is near to a pig's."""
    return near_colour(random, pick(random, _HUMAN_SKINS, (2, 5, 2, 1.5, 1)))


def person(
    random: np.random.Generator, bare_skin: Layer | None = None, stoop: float = 0.0
) -> Solid:
    """A person in overalls, with arms reaching forward. The tints are the colours, out of 1.

    With `bare_skin`, a BGR colour, both arms are bare and sometimes the head is too. `stoop` is
    the angle by which the person bends at the hips.
    """
    cloth = any_colour(random) / 255
    skin = near_colour(random, (140, 160, 205), 0.25) / 255
    hat = pick(random, (any_colour(random) / 255, (0.12, 0.14, 0.17)))
    sleeve = cloth
    if bare_skin is not None:
        skin = sleeve = bare_skin / 255
        hat = pick(random, (hat, hat, skin))
    lean = random.uniform(0, 0.14)
    trunk = ((0, 0, 0.52, 0.07, 0.1, 0.08), (lean, 0, 0.78, 0.068, 0.13, 0.06))
    parts = [
        Solid.chain(trunk, 6, cloth),
        Solid.chain([(lean * 1.3 + 0.02, 0, 0.9, 0.055, 0.045, 0.06)], 1, skin),
        Solid.chain([(lean * 1.3 + 0.01, 0, 0.94, 0.06, 0.05, 0.05)], 1, hat),
    ]
    legs = []
    for side in (-1, 1):
        hand = (lean + random.uniform(0.12, 0.2), side * random.uniform(0.08, 0.16), 0.56)
        arm = (
            _ball(lean, side * 0.12, 0.78, 0.04),
            _ball(lean + 0.04, side * 0.16, 0.64, 0.032),
            _ball(*hand, 0.024),
        )
        step = random.normal(0, 0.07)
        leg = (_ball(0, side * 0.055, 0.48, 0.055), _ball(step, side * 0.07, 0.08, 0.038))
        boot = (step + 0.03, side * 0.07, 0.03, 0.08, 0.034, 0.035)
        parts += [
            Solid.chain(arm, 14, pick(random, (sleeve, sleeve, skin))),
            Solid.chain([_ball(*hand, 0.03)], 1, skin),
        ]
        legs += [Solid.chain(leg, 14, cloth * 0.85), Solid.chain([boot], 1, (0.15, 0.2, 0.15))]
    hips, bending = np.array((0, 0, 0.5)), turn(1, stoop)
    return Solid.joined(Solid.joined(*parts).mapped(bending, hips - bending @ hips), *legs)


def _ball(x: float, y: float, z: float, radius: float) -> tuple[float, ...]:
    return (x, y, z, radius, radius, radius)


def _trunk(random: np.random.Generator, width: float, depth: float) -> Solid:
    ham, belly, shoulder = random.uniform((0.88, 0.88, 0.86), (1.1, 1.16, 1.06))
    waist, neck, arch = random.uniform((0.78, 0.64, 0), (1.02, 0.82, 0.03))
    knots = (
        (-0.355, 0, -arch / 2, 0.135, width * ham, depth * 0.92),
        (-0.24, 0, arch, 0.12, width * waist, depth * waist),
        (-0.12, 0, arch - 0.015, 0.14, width * belly, depth * belly),
        (0.0, 0, -0.005, 0.14, width * (belly + shoulder) / 2, depth),
        (0.11, 0, 0, 0.12, width * shoulder, depth * 0.96),
        (0.22, 0, 0, 0.09, width * neck, depth * neck),
    )
    return Solid.chain(knots, _TRUNK_BALLS)


def _head(random: np.random.Generator, maturity: float, freedom: float) -> Solid:
    """The head, with the neck's joint at the origin."""
    nose = random.uniform(0.19, 0.26)
    skull = (
        (0.05, 0, 0, 0.085, 0.082, 0.095),
        (0.13, 0, -0.012, 0.06, 0.056, 0.062),
        (nose - 0.02, 0, -0.028, 0.035, 0.031, 0.031),
    )
    parts = [
        Solid.chain(skull, 8),
        Solid.chain([(nose, 0, -0.028, 0.016, 0.034, 0.03)], 1, _SNOUT_TINT),
    ]
    size = random.uniform(0.9, 1.25 + 0.2 * freedom)
    droop, spread = (
        random.uniform(-0.8 - 0.4 * freedom, 0.6),
        random.uniform(0.4, 0.85 + 0.6 * freedom),
    )
    twist = random.uniform(-0.2, 1.1) * freedom + 0.3
    breadth = random.uniform(0.034, 0.052)
    leaf = ((0.035, 0, 0, 0.048, breadth, 0.012), (0.075, 0, 0, 0.034, breadth / 2, 0.008))
    tint = 1 - (1 - np.array(_EAR_TINT)) * random.uniform(-0.2, 1.3)
    for side in (-1, 1):
        aim = turn(2, side * (spread + random.normal(0, 0.15))) @ turn(1, droop)
        ear = Solid.chain(leaf, 3, tint)
        parts.append(ear.mapped(aim @ turn(0, side * twist) * size, (0.06, side * 0.05, 0.07)))
        eye = _ball(0.135, side * 0.043, 0.024, 0.009)
        parts.append(Solid.chain([eye], 1, (0.1, 0.1, 0.12)))
    if random.random() < 0.25:  # an ear tag
        tag = parts[-2].centre[1]
        colour = pick(random, ((0.2, 1.1, 1.1), (1.2, 0.7, 0.2), (0.3, 0.3, 1.1)))
        parts.append(Solid.chain([(*tag, 0.016, 0.016, 0.03)], 1, colour))
    return Solid.joined(*parts).mapped(
        np.eye(3) * (1.1 - 0.12 * maturity + 0.12 * freedom * random.random())
    )


def _leg(
    random: np.random.Generator,
    pose: Pose,
    place: tuple[float, float, float],
    shank: float,
    roll: float,
) -> Solid:
    """`place` is the leg's x, the flank's y and the trunk's depth. `shank` lengthens the leg."""
    x, y, depth = place
    is_hind, is_folded = x < 0, pose == "on belly" or (pose == "sitting" and x < 0)
    swing = random.normal(0, 0.12 if pose == "walking" else 0.24)
    if is_folded:
        swing = -random.uniform(1.3, 1.55)
    elif pose == "on side":
        swing = float(np.clip(random.normal(0, 0.55), -1.2, 1.2))
    hock = -random.uniform(0.03, 0.07) if is_hind else random.normal(0, 0.012)
    thigh = (0.1, 0.066, 0.115) if is_hind else (0.075, 0.056, 0.1)
    foot = hock / 2 + random.normal(0, 0.035 if pose == "on side" else 0.015)
    knots = (
        (0, 0, 0.03, *thigh),
        (hock / 3, 0, -0.09, 0.052 if is_hind else 0.04, 0.034, 0.05),
        (hock, 0, -0.09 - 0.07 * shank, 0.027, 0.023, 0.036),
        (foot, 0, -0.09 - 0.145 * shank, 0.02, 0.019, 0.03),
    )
    hoof = (foot + 0.006, 0, knots[-1][2] - 0.025, 0.021, 0.019, 0.02)
    leg = Solid.joined(Solid.chain(knots, 13), Solid.chain([hoof], 1, _HOOF_TINT))
    splay = np.sign(y) * abs(random.normal(0, 0.25)) if is_folded else 0.0
    # On its side, a pig lets the upper legs sink toward the floor.
    sag = -np.sign(roll) * random.uniform(0, 0.5) if roll * y > 0 else 0.0
    aim = turn(0, sag) @ turn(2, splay) @ turn(1, swing)
    return leg.mapped(aim, (x, y * 0.55, -depth * (0.55 if is_folded else 0.3)))


def _tail(random: np.random.Generator, depth: float, freedom: float) -> Solid:
    length = random.uniform(0.015, 0.04 + 0.05 * freedom)
    curl = random.normal(0, 0.025)
    knots = (
        _ball(-0.45, 0, depth * 0.42, 0.014),
        _ball(-0.48 - length * 0.7, curl * 0.3, depth * 0.45, 0.009),
        _ball(-0.48 - length * 0.8, curl * 1.3, depth * 0.3, 0.006),
    )
    return Solid.chain(knots, 14, _EAR_TINT)


def _bent(body: Solid, curvature: float) -> Solid:
    """`body` with its length laid along an arc."""
    angle = curvature * body.centre[:, 0]
    turns = np.tile(np.eye(3), (len(angle), 1, 1))
    turns[:, 0, 0] = turns[:, 1, 1] = np.cos(angle)
    turns[:, 1, 0], turns[:, 0, 1] = np.sin(angle), -np.sin(angle)
    x, y, z = body.centre.T
    centre = np.column_stack((x - y * np.sin(angle), x * angle / 2 + y * np.cos(angle), z))
    return Solid(centre, turns @ body.axes, body.tint)
