"""The handler and the board, drawn afresh in each frame, since they are tall and near."""

import math

import cv2
import numpy as np

from pigsim.counting.tables import Floats
from pigsim.sim.figures import BOARD_HEIGHT_M, handler_height_m
from pigsim.sim.projection import Projection
from pigsim.sim.render import anatomy
from pigsim.sim.render.brushes import Heights, Placement, Stamp, Words, lit_words, paste
from pigsim.sim.render.layers import Image, Layer, any_colour, as_image
from pigsim.sim.render.look import stream
from pigsim.sim.render.sheets import TOP, raise_slabs
from pigsim.sim.render.solids import Solid, coloured, relief
from pigsim.sim.scenery import Scenery

_GIRTH_M = 1.7  # the height of a person as broad as the handler, however far they stoop
_STRAIGHTENING_M = 0.18  # takes the head back over the upright figure that hides pigs
_BOARD_THICK_M = 0.035
_PERSON_PX = 220  # the longer side at which each is drawn, before it is stretched
_BOARD_PX = 480
_STEP_M = 0.01


class DrawnHandler:
    """`shape` replaces the person whom the seed would choose; `cast` (3, 4) is the light."""

    def __init__(self, scenery: Scenery, seed: int, shape: Solid | None, cast: Floats) -> None:
        random = stream(seed, "handler")
        self._shape, self._seed, self._cast = shape or anatomy.person(random), seed, cast
        shade = np.append(0.6 + 0.3 * np.arange(TOP) / TOP, 1.1)
        board = np.column_stack((np.outer(shade, any_colour(random)), np.full(TOP + 1, 255)))
        self._board_colours = as_image(board * (np.arange(TOP + 1) > 0)[:, None])
        self._stands_m, self._board_ends_m = scenery.handler_m, scenery.board_ends_m

    def draw(self, canvas: Words, frame: int, projection: Projection, steps_per_m: float) -> None:
        stands_m, ends_m = self._stands_m[frame], self._board_ends_m[frame]
        if np.isnan(stands_m).any():
            return
        facing = ends_m.mean(0) - stands_m
        facing /= np.linalg.norm(facing)
        for drawn in (
            self._board(projection, ends_m, facing),
            self._person(projection, stands_m, facing),
        ):
            if drawn is not None:
                bgra, heights_m, corner_px, scale = drawn
                size_px = np.divide(bgra.shape[1::-1], scale)
                x, y = (corner_px + size_px / 2).tolist()
                sprite = Stamp(lit_words(bgra, self._cast), heights_m.astype(np.float32))
                place = Placement(x, y, 1.0, 0.0, *size_px.tolist())
                paste(canvas, sprite, place, Heights(0.0, 0.0, 0.0, 0.0, 1.0), 0.9, steps_per_m)

    def _board(
        self, projection: Projection, ends_m: Floats, facing: Floats
    ) -> tuple[Image, Layer, Floats, float] | None:
        """A picture, its heights, its corner in the frame, and its scale against the frame."""
        face_m = np.linspace(ends_m[0], ends_m[1], 9)
        slab_m = np.stack((face_m, face_m - _BOARD_THICK_M * facing))
        z_m = np.reshape((0, BOARD_HEIGHT_M), (2, 1, 1))
        bounds = _bounds_px(projection, projection.in_pixels(slab_m, z_m))
        if bounds is None:
            return None
        low, high = np.maximum(bounds[0], 0) - 4, np.minimum(bounds[1], _size_px(projection)) + 4
        scale = min(_BOARD_PX / float((high - low).max()), 1.0)
        rise = np.zeros(np.ceil((high - low) * scale).astype(int)[::-1] + 1, np.uint8)
        raise_slabs(rise, projection.shifted(*-low).scaled(scale), [slab_m], BOARD_HEIGHT_M)
        heights_m = cv2.dilate(rise, np.ones((3, 3), np.uint8)) * (BOARD_HEIGHT_M / TOP)
        return cv2.blur(self._board_colours[rise], (2, 2)), heights_m, low, scale

    def _person(
        self, projection: Projection, stands_m: Floats, facing: Floats
    ) -> tuple[Image, Layer, Floats, float] | None:
        (x, y), tall_m = _GIRTH_M * facing, handler_height_m(projection)
        back_x, back_y = -_STRAIGHTENING_M * facing
        to_world = np.array([[x, -y, back_x], [y, x, back_y], [0, 0, tall_m]])
        body = self._shape.mapped(to_world, (*stands_m, 0))
        # Each part is small, so that near it the projection is linear.
        near_m = body.centre[:, None] + _STEP_M * np.vstack((np.zeros(3), np.eye(3)))
        near_px = projection.in_pixels(near_m[..., :2], near_m[..., 2])
        is_ahead = ~np.isnan(near_px).any(axis=(1, 2))
        near_px = near_px[is_ahead]
        slopes = (near_px[:, 1:] - near_px[:, :1]).transpose(0, 2, 1) / _STEP_M
        axes_px = slopes @ body.axes[is_ahead]
        reach_px = np.linalg.norm(axes_px, axis=2)
        low, high = near_px[:, 0] - reach_px, near_px[:, 0] + reach_px
        shows = ((high > 0) & (low < _size_px(projection))).all(axis=1)
        if not shows.any():
            return None
        parts = np.flatnonzero(is_ahead)[shows]
        px_per_tall = tall_m * math.sqrt(abs(np.linalg.det(slopes[shows, :, :2])).mean())
        seen = Solid(
            np.column_stack((near_px[shows, 0] / px_per_tall, body.centre[parts, 2] / tall_m)),
            np.concatenate((axes_px[shows] / px_per_tall, body.axes[parts, 2:] / tall_m), axis=1),
            body.tint[parts],
        )
        # `relief` leans a figure itself, and needs that lean to light it.
        upright = np.eye(3)
        upright[:2, 2] = -slopes[shows, :, 2].mean(0) * tall_m / px_per_tall
        view = upright[:, 2] / np.linalg.norm(upright[:, 2])
        scale = min(_PERSON_PX / float((high[shows].max(0) - low[shows].min(0)).max()), 1.0)
        random = stream(self._seed, "handler's light")
        figure = relief(random, seen.mapped(upright), px_per_tall * scale, view)
        person = coloured(figure, np.full_like(figure.shade, 255))
        return person.bgra, person.height * tall_m, -np.divide(person.origin_px, scale), scale


def _size_px(projection: Projection) -> Floats:
    return np.array((projection.width_px, projection.height_px))


def _bounds_px(projection: Projection, points_px: Floats) -> tuple[Floats, Floats] | None:
    """The corners of the box round some points, if it meets the frame."""
    points_px = points_px[~np.isnan(points_px).any(axis=-1)]
    low, high = points_px.min(0, initial=np.inf), points_px.max(0, initial=-np.inf)
    return (low, high) if ((high > 0) & (low < _size_px(projection))).all() else None
