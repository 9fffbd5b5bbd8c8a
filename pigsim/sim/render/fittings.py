"""What stands in a pen besides pigs. Much of it is pig-coloured on purpose."""

import math
from typing import Any

import numpy as np

from pigsim.counting.tables import Floats
from pigsim.sim.render import anatomy, clutter, surfaces
from pigsim.sim.render.coats import WHITES
from pigsim.sim.render.finishes import Finishes
from pigsim.sim.render.layers import Image, Layer, any_colour, near_colour
from pigsim.sim.render.look import between, pick
from pigsim.sim.render.rays import BALL, BLOCK, CARD, ROD
from pigsim.sim.render.scene import NOBODY, Finish, Scene
from pigsim.sim.render.solids import UP, Solid, turn

_STEEL = (150, 150, 148)
_THICKEST_RAIL_M = 0.12  # anything thicker shortens the box of a pig behind it


def beams(starts_m: Any, ends_m: Any, width_m: float, depth_m: float, colour: Any) -> Solid:
    """Shapes that run from `starts_m` to `ends_m` (N, 3), `width_m` across and `depth_m` high."""
    starts_m, ends_m = np.broadcast_arrays(np.atleast_2d(starts_m), np.atleast_2d(ends_m))
    along = (ends_m - starts_m) / 2 + (1e-4, 0, 0)
    across = np.cross(UP, along)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    up = np.cross(along, across) / np.linalg.norm(along, axis=1, keepdims=True)
    axes = np.stack((along, across * width_m / 2, up * depth_m / 2), axis=2)
    return Solid((starts_m + ends_m) / 2, axes, np.tile(np.divide(colour, 255), (len(axes), 1)))


class Fitter:
    """Builds in a scene. Nothing but an outer wall reaches above `headroom_m`."""

    def __init__(
        self, random: np.random.Generator, scene: Scene, finishes: Finishes, headroom_m: float
    ) -> None:
        self._random, self._scene, self._finishes = random, scene, finishes
        self._headroom_m = headroom_m
        self._wall_colour, self._rail_colour = surfaces.wall_colour(random), self._colour()

    def fence(self, start_m: Floats, end_m: Floats) -> None:
        """A wall, a run of bars, or a wall with bars on top. The ends are on the floor."""
        random = self._random
        tall_m = min(random.uniform(0.5, 1.2), 0.7 * self._headroom_m)
        solid_m = tall_m * pick(random, (0, 0.5, 1), (3, 2, 5))
        if solid_m:
            colour = pick(random, (self._wall_colour, surfaces.wall_colour(random)), (2, 1))
            rise_m, thick_m = UP * solid_m / 2, between(random, 0.03, 0.22)
            wall = beams(start_m + rise_m, end_m + rise_m, thick_m, solid_m, colour)
            self._scene.add(BLOCK, wall, self._finishes.wall())
        if solid_m < tall_m:
            self._railing(start_m + UP * solid_m, end_m + UP * solid_m, tall_m - solid_m)

    def outer_wall(self, start_m: Floats, end_m: Floats) -> None:
        """A wall up to the roof, often with windows. It casts no shadow, as lamps are far off."""
        random, tall_m = self._random, 4 * self._headroom_m + 3
        rise_m = UP * tall_m / 2
        wall = beams(start_m + rise_m, end_m + rise_m, 0.1, tall_m, self._wall_colour)
        self._scene.add(BLOCK, wall, self._finishes.wall(), casts_shadow=False)
        if random.random() < 0.6:
            sill_m, high_m = random.uniform(0.6, 1.3), random.uniform(0.4, 1.2)
            count = math.ceil(math.dist(start_m, end_m) / between(random, 0.3, 2.5))
            posts_m = np.linspace(start_m, end_m, count + 1) + UP * (sill_m + high_m / 2)
            ends_m = posts_m[:-1] + np.diff(posts_m, axis=0) * random.uniform(0.5, 0.95)
            panes = beams(posts_m[:-1], ends_m, 0.12, high_m, near_colour(random, (235, 225, 215)))
            self._scene.add(BLOCK, panes, self._finishes.glowing(), casts_shadow=False)

    def trough(self, start_m: Floats, end_m: Floats, scale: float) -> None:
        random, colour = self._random, self._colour()
        wide_m, high_m = scale * random.uniform(0.15, 0.4), scale * random.uniform(0.1, 0.3)
        across_m = np.cross(UP, end_m - start_m) * wide_m / 2 / (math.dist(start_m, end_m) + 1e-3)
        offsets_m = np.stack((across_m, -across_m)) + UP * high_m / 2
        sides = beams(start_m + offsets_m, end_m + offsets_m, 0.04, high_m, colour)
        bottom = beams(start_m, end_m, wide_m, high_m / 2, self._colour())
        self._scene.add(BLOCK, Solid.joined(sides, bottom), self._finishes.worn())
        count = 2 + int(math.dist(start_m, end_m) / (scale * between(random, 0.15, 0.8)))
        middles_m = np.linspace(start_m, end_m, count) + UP * high_m
        self._rails(middles_m - across_m, middles_m + across_m, 0.018, colour)

    def crate(self, place_m: Floats, angle: float, length_m: float) -> None:
        """Rails along both sides of a pig and over its back, as in a stall or on a scale."""
        random, colour = self._random, self._rail_colour
        high_m = min(0.62 * length_m, self._headroom_m)
        along_m, across_m = (
            turn(2, angle)[:, :2] * (0.62, random.uniform(0.18, 0.27))
        ).T * length_m
        thick_m = length_m * random.uniform(0.012, 0.03)
        rises_m = np.linspace(0.25, 1, random.integers(2, 5))[:, None] * UP * high_m
        over_m = random.uniform(-0.7, 0.7, (random.integers(4), 1)) * across_m + UP * high_m
        lines_m = place_m + np.vstack((rises_m + across_m, rises_m - across_m, over_m))
        self._rails(lines_m - along_m, lines_m + along_m, thick_m, colour)
        hoops_m = (
            place_m + random.uniform(-1, 1, (random.integers(2, 7), 1)) * along_m + UP * high_m
        )
        self._rails(hoops_m - across_m, hoops_m + across_m, thick_m, colour)
        tops_m = np.vstack((hoops_m - across_m, hoops_m + across_m))
        self._rails(tops_m - UP * high_m, tops_m, thick_m, colour)

    def pipe(self, start_m: Floats, end_m: Floats, scale: float) -> None:
        """A pipe or cable that runs overhead, or comes down to the floor."""
        random = self._random
        high_m = min(random.uniform(0.7, 1.5) * scale, self._headroom_m)
        start_m, end_m = start_m + UP * high_m, end_m + UP * high_m
        if random.random() < 0.35:
            end_m = start_m * (1, 1, 0) + np.append(random.normal(0, 0.2 * scale, 2), 0)
        self._rails(start_m, end_m, between(random, 0.008, 0.1) * scale, self._colour())

    def furniture(self, place_m: Floats, scale: float) -> None:
        """A feeder, bucket, lamp, sack or toy: shapes in a stack, about `scale` metres across."""
        random, colour = self._random, self._colour()
        finish, kind = self._finishes.worn(), pick(random, (BLOCK, ROD, BALL), (3, 4, 1.5))
        wide_m = scale * between(random, 0.15, 0.75)
        long_m = wide_m * (1 if random.random() < 0.6 else between(random, 1, 3.5))
        low_m = scale * pick(random, (0, random.uniform(0.3, 0.8)), (4, 1))
        facing = turn(2, pick(random, (0, math.pi / 2, random.uniform(0, math.pi))))
        for _ in range(random.integers(1, 4)):
            high_m = wide_m * between(random, 0.5 if kind == BALL else 0.15, 1.3)
            if low_m + high_m > self._headroom_m:
                return
            layer = beams(UP * low_m, UP * (low_m + high_m), wide_m, long_m, colour)
            self._scene.add(kind, layer.mapped(facing, place_m), finish)
            low_m += high_m * (0.6 if kind == BALL else 1)
            if kind != BALL and random.random() < 0.5:  # what it holds
                inside = pick(random, (colour * random.uniform(0.2, 0.8), self._colour()))
                top = beams(UP * low_m, UP * (low_m + 0.004), 0.85 * wide_m, 0.85 * long_m, inside)
                self._scene.add(kind, top.mapped(facing, place_m), self._finishes.worn())
            wide_m, long_m = np.multiply((wide_m, long_m), between(random, 0.3, 1.25))

    def junk(self, place_m: Floats, scale: float) -> None:
        """Shapes in a heap, which stand for machines and whatever else a farm has."""
        random = self._random
        for kind in (BLOCK, ROD):
            for _ in range(random.integers(1, 4)):
                ends_m = random.normal(0, 0.3 * scale, (2, random.integers(1, 5), 3))
                ends_m[..., 2] = np.minimum(np.abs(ends_m[..., 2]), self._headroom_m)
                sides_m = (scale * between(random, 0.02, 0.25) for _ in range(2))
                shapes = beams(*(ends_m + place_m), *sides_m, self._colour())  # type: ignore[call-arg]
                self._scene.add(kind, shapes, self._finishes.worn())

    def oddment(self, place_m: Floats, scale: float) -> None:
        """Something flat that lies on the floor."""
        random = self._random
        sides_m = scale * between(random, 0.4, 1.8) * np.array((1, between(random, 0.3, 1)))
        place_m = place_m + UP * scale * random.uniform(0.01, 0.06)
        picture = clutter.oddment(random, self._colour())
        self.card(picture, place_m, random.uniform(0, 2 * math.pi), sides_m)

    def card(
        self, bgra: Image, place_m: Floats, angle: float, sides_m: Floats, owner: int = NOBODY
    ) -> None:
        """A level picture, of which only the opaque part is there."""
        axes = turn(2, angle) * np.append(sides_m / 2, 1)
        inverse = np.linalg.inv(2 * axes)
        frame = np.column_stack((inverse, 0.5 - inverse @ place_m))
        finish = Finish(self._scene.texture(bgra), self._finishes.smooth, frame)
        self._scene.add(
            CARD, Solid(place_m[None], axes[None], np.ones((1, 3))), finish, owner=owner
        )

    def stockperson(self, place_m: Floats) -> None:
        random = self._random
        tall_m = min(1.75, 1.2 * self._headroom_m)
        bare_skin = anatomy.human_skin(random) if random.random() < 0.5 else None
        figure = anatomy.person(random, bare_skin, stoop=max(random.uniform(-0.6, 1.3), 0))
        figure = figure.mapped(turn(2, random.uniform(0, 2 * math.pi)) * tall_m, place_m)
        self._scene.add(BALL, figure, self._finishes.worn()._replace(gloss=0.03), melt_m=0.03)

    def _railing(self, start_m: Floats, end_m: Floats, high_m: float) -> None:
        random, colour = self._random, self._rail_colour
        rises_m = np.linspace(high_m, 0.1, pick(random, (1, 2, 3, 5)))[:, None] * UP
        self._rails(start_m + rises_m, end_m + rises_m, random.uniform(0.02, 0.045), colour)
        count = 2 + int(math.dist(start_m, end_m) / pick(random, (0.08, 0.12, 0.18, 1.2)))
        feet_m = np.linspace(start_m, end_m, count)
        self._rails(feet_m, feet_m + UP * high_m, random.uniform(0.012, 0.028), colour)

    def _rails(self, starts_m: Floats, ends_m: Floats, thick_m: float, colour: Layer) -> None:
        rods = beams(starts_m, ends_m, thick_m, thick_m, colour)
        self._scene.add(ROD, rods, self._finishes.worn(), hides_pigs=thick_m > _THICKEST_RAIL_M)

    def _colour(self) -> Layer:
        random = self._random
        pale, steel = near_colour(random, pick(random, WHITES)), near_colour(random, _STEEL, 0.45)
        colours = (pale, steel, surfaces.wall_colour(random), any_colour(random))
        return np.asarray(pick(random, colours, (3, 4, 2, 1.5)))
