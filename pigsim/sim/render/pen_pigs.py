"""Puts the pigs of a pen into its scene."""

import math

import numpy as np

from pigsim.counting.tables import Floats
from pigsim.sim.render import anatomy
from pigsim.sim.render.coats import dressed, hide
from pigsim.sim.render.cutouts import Cutout, cutout_relief
from pigsim.sim.render.finishes import Finishes
from pigsim.sim.render.fittings import Fitter
from pigsim.sim.render.huddles import Spot
from pigsim.sim.render.layers import Layer
from pigsim.sim.render.look import Look, pick
from pigsim.sim.render.rays import BALL
from pigsim.sim.render.scene import Scene
from pigsim.sim.render.solids import UP, Solid, turn
from pigsim.sim.render.viewpoint import Viewpoint

# Making a pig takes longer than drawing it, so a crowd shares shapes and coats.
_SHAPES_A_POSE, _COATS = 6, 7
_BULK = (0.5, 0.15, 0.17)  # the radii, in lengths, of a ball that covers as much as a pig
_MELT = 0.035  # lengths


def add_pigs(
    random: np.random.Generator,
    scene: Scene,
    finishes: Finishes,
    spots: dict[int, Spot],
    look: Look,
    skin: Layer,
) -> None:
    """Add a drawn pig at each spot, under its number."""
    coats = [scene.texture(hide(random, look, skin)) for _ in range(min(len(spots), _COATS))]
    unevenness = random.uniform(0.03, 0.25)
    shapes: dict[tuple[str, float], list[Solid]] = {}
    for owner, spot in spots.items():
        maturity = round(float(np.clip(spot.length_m - 0.4, 0, 1.5)) * 2) / 2
        alike = shapes.setdefault((spot.pose, maturity), [])
        if len(alike) < _SHAPES_A_POSE:
            alike.append(anatomy.pig(random, spot.pose, maturity))
        shape = alike.pop(0) if len(alike) == _SHAPES_A_POSE else alike.pop()
        alike.append(shape)
        sides = (1, pick(random, (-1, 1)) * random.uniform(0.92, 1.08), 1)
        body = shape.mapped(turn(2, spot.angle) * sides * spot.length_m, spot.place_m)
        body = Solid(
            body.centre, body.axes, body.tint * math.exp(-abs(random.normal(0, unevenness)))
        )
        middle_m, axes = anatomy.trunk_frame(body)
        to_coat = axes.T / (1.1 * spot.length_m)
        frame = np.column_stack((to_coat, (0.42, 0, 0) - to_coat @ middle_m))
        finish = finishes.skin(coats[owner % len(coats)], frame)
        scene.add(BALL, body, finish, owner=owner, melt_m=_MELT * spot.length_m)


def add_cutouts(
    random: np.random.Generator,
    fitter: Fitter,
    spots: dict[int, Spot],
    cutouts: tuple[Cutout, ...],
    look: Look,
    skin: Layer,
) -> None:
    """Lay a real pig's picture at each spot, at the height of a back."""
    for owner, spot in spots.items():
        sprite = dressed(random, cutout_relief(random, pick(random, cutouts)), look, skin)
        sides_m = np.array(sprite.bgra.shape[1::-1]) * spot.length_m / sprite.px_per_length
        sides_m *= (1.05, random.uniform(0.9, 1.1 + 0.25 * min(spot.length_m, 1.5)))
        rise_m = spot.length_m * random.uniform(0.13, 0.2) * (1 + (spot.pose == "standing"))
        fitter.card(sprite.bgra, spot.place_m + UP * rise_m, spot.angle, sides_m, owner)


def whole_area_px(spot: Spot, viewpoint: Viewpoint) -> float:
    """About how many pixels a pig would cover if nothing hid it and the picture had no edge."""
    middle_m = spot.place_m + UP * 0.2 * spot.length_m
    radii_m: Floats = np.multiply(_BULK, spot.length_m)
    offset_m = (viewpoint.position_m - middle_m) @ turn(2, spot.angle)
    area = math.pi * radii_m.prod() * np.linalg.norm(offset_m / radii_m)
    return float(area * viewpoint.focal_px**2 / max(viewpoint.depth_of(middle_m), 0.1) ** 3)
