"""Things in three dimensions, and what a viewpoint sees of them before they are lit."""

from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from pigsim.counting.tables import Floats, Ints
from pigsim.sim.render import rays
from pigsim.sim.render.layers import Image, Layer, as_image, grid
from pigsim.sim.render.solids import Solid
from pigsim.sim.render.viewpoint import Viewpoint

NOBODY = 0
TEXTURE_WIDTH_PX = 512  # the most that a texture may have
FAR_M = 200.0

_BOUNDING_RADII = np.sqrt((1, 3, 2, 2))  # of the ball around each kind of shape

Texture = tuple[int, int, int]  # its top row, width and height in the atlas


class Finish(NamedTuple):
    """What a surface is made of."""

    colour: Texture  # multiplies the shapes' tints
    bumps: Texture  # three channels turn the normal, about 128, and the fourth scales the gloss
    frame: Floats  # (3, 4) from a place to shares of the textures
    gloss: float = 0.0
    glow: float = 0.0  # the light that it gives out, as a window does
    is_wrapped: bool = False


class Sight(NamedTuple):
    """A value for each pixel."""

    depth_m: Layer
    place_m: Layer  # (H, W, 3)
    normal: Layer  # (H, W, 3)
    toward_eye: Layer  # (H, W, 3)
    colour: Layer  # (H, W, 3) from 0 to 1
    gloss: Layer
    glow: Layer
    owner: Image  # the pig, or `NOBODY`. It keeps the pixel behind a rail, as for a labeller


class _Entry(NamedTuple):
    kind: int
    solid: Solid
    finish: Finish
    owner: int
    melt_m: float
    hides_pigs: bool
    casts_shadow: bool


class Scene:
    """Add everything first, beginning with the floor, and then look."""

    def __init__(self) -> None:
        self._textures: list[Image] = []
        self._entries: list[_Entry] = []

    def texture(self, picture: Layer) -> Texture:
        """Take in a picture, with a fourth channel or without."""
        image = as_image(picture)
        if image.shape[2] == 3:
            image = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)
        top = sum(map(len, self._textures))
        self._textures.append(image)
        return top, image.shape[1], image.shape[0]

    def add(
        self,
        kind: int,
        solid: Solid,
        finish: Finish,
        *,
        owner: int = NOBODY,
        melt_m: float = 0.0,
        hides_pigs: bool = True,
        casts_shadow: bool = True,
    ) -> None:
        """Add one thing, made of shapes of one `kind` that stand in place of `solid`'s balls."""
        self._entries.append(_Entry(kind, solid, finish, owner, melt_m, hides_pigs, casts_shadow))

    def shadow_depths(self, lamp: Viewpoint) -> Layer:
        """How far the light of a lamp gets through each of its pixels."""
        depth_m, nearest = _nothing_seen(lamp)
        casting = self._shapes_with([entry.casts_shadow for entry in self._entries])
        rays.trace(self._shapes(lamp), casting, self._things, self._atlas, depth_m, nearest)
        return depth_m

    def seen_from(self, viewpoint: Viewpoint) -> Sight:
        shapes, things = self._shapes(viewpoint), self._things
        depth_m, nearest = _nothing_seen(viewpoint)
        hides = np.array([entry.hides_pigs for entry in self._entries])
        rays.trace(shapes, self._shapes_with(hides), things, self._atlas, depth_m, nearest)
        owner = np.array([entry.owner for entry in self._entries], np.uint8)[shapes.thing][nearest]
        rays.trace(shapes, self._shapes_with(~hides), things, self._atlas, depth_m, nearest)

        normal, tint = (np.zeros((*depth_m.shape, channels), np.float32) for channels in (3, 4))
        melting = self._shapes(viewpoint, rays.MELTING_RADIUS)
        rays.add_surfaces(melting, things, depth_m, nearest, normal, tint)
        normal = _unit(normal)
        ray = cv2.transform(np.dstack(np.broadcast_arrays(*grid(viewpoint.size))), viewpoint.to_ray)
        place_m = cv2.add(ray * _thrice(depth_m), (*viewpoint.position_m, 0))

        thing_seen, texels = shapes.thing[nearest], np.empty((2, *depth_m.shape, 2), np.float32)
        rays.find_texels(things, thing_seen, place_m, normal, texels)
        colour, bumps = (
            cv2.remap(self._atlas, where, None, cv2.INTER_LINEAR).astype(np.float32)
            for where in texels
        )
        normal += cv2.transform(bumps, np.column_stack((np.eye(3, 4) / 128, -np.ones(3))))
        albedo = cv2.cvtColor(colour * tint, cv2.COLOR_BGRA2BGR) / _thrice(
            255 * tint[..., 3] + 1e-3
        )
        finishes = [entry.finish for entry in self._entries]
        gloss, glow = np.array([(each.gloss / 255, each.glow) for each in finishes], np.float32).T
        gloss, glow = gloss[thing_seen] * bumps[..., 3], glow[thing_seen]
        return Sight(depth_m, place_m, _unit(normal), _unit(-ray), albedo, gloss, glow, owner)

    def _shapes_with(self, is_chosen: Any) -> Ints:
        return np.flatnonzero(np.asarray(is_chosen)[self._geometry[1]])

    def _shapes(self, viewpoint: Viewpoint, ball_radius: float = 1.0) -> rays.Shapes:
        solid, thing, inverse = self._geometry
        kind = np.array([entry.kind for entry in self._entries])[thing]
        eye = np.einsum("nij,nj->ni", inverse, viewpoint.position_m - solid.centre)
        to_ray = (inverse.reshape(-1, 3) @ viewpoint.to_ray).reshape(-1, 3, 3)
        # A ray d from e meets a ball of radius r if (e . d)^2 > (d . d) (e . e - r^2).
        outside = (eye**2).sum(1) - np.maximum(_BOUNDING_RADII[kind], ball_radius) ** 2
        along = np.einsum("ni,nij->nj", eye, to_ray)
        outline = along[:, :, None] * along[:, None]
        outline -= to_ray.transpose(0, 2, 1) @ to_ray * outside[:, None, None]
        return rays.Shapes(kind, thing, solid.tint, inverse, eye, to_ray, outline)

    @cached_property
    def _geometry(self) -> tuple[Solid, Ints, Floats]:
        """Every shape, the thing that it belongs to, and the inverse of its axes."""
        solids = [entry.solid for entry in self._entries]
        thing = np.repeat(np.arange(len(solids)), [len(solid.centre) for solid in solids])
        whole = Solid.joined(*solids)
        return whole, thing.astype(np.int64), np.linalg.inv(whole.axes).astype(np.float64)

    @cached_property
    def _things(self) -> rays.Things:
        rows = [
            (*entry.finish[:3], float(entry.melt_m), int(entry.finish.is_wrapped))
            for entry in self._entries
        ]
        return rays.Things(*map(np.array, zip(*rows, strict=True)))

    @cached_property
    def _atlas(self) -> Image:
        return np.vstack(
            [
                cv2.copyMakeBorder(each, 0, 0, 0, TEXTURE_WIDTH_PX - each.shape[1], 0)
                for each in self._textures
            ]
        )


def _nothing_seen(viewpoint: Viewpoint) -> tuple[Layer, Layer]:
    shape = viewpoint.size[::-1]
    return np.full(shape, FAR_M, np.float32), np.zeros(shape, np.int64)


def _thrice(layer: Layer) -> Layer:
    return cv2.cvtColor(layer, cv2.COLOR_GRAY2BGR)


def dot(first: Layer, second: Layer) -> Layer:
    """The dot product of two vectors (H, W, 3) at each pixel."""
    return np.asarray((first * second) @ np.ones(3, np.float32))


def _unit(vectors: Layer) -> Layer:
    return vectors / _thrice(np.sqrt(dot(vectors, vectors) + 1e-12))
