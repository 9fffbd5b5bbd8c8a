"""The pigs of a clip as sprites, each made when it comes into view and dropped when it leaves."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.tables import Floats
from pigsim.sim.projection import Projection
from pigsim.sim.render import anatomy
from pigsim.sim.render.brushes import Stamp, Words, as_words, stamp_of
from pigsim.sim.render.coats import dressed, herd_skin
from pigsim.sim.render.cutouts import RealPictures, cutout_relief
from pigsim.sim.render.layers import Image, Layer, as_image, grid
from pigsim.sim.render.limbs import Stride, draw_pig
from pigsim.sim.render.look import Look, pick, stream
from pigsim.sim.render.solids import relief
from pigsim.sim.scenery import Scenery

_BLUR_STEP = 0.015  # motion blur is drawn in steps of this share of a pig's length
_MOST_BLUR_STEPS = 12
_MOST_HALVINGS = 3  # of a sprite, for a pig that is far off


@dataclass
class _Sprites:
    """One pig's."""

    bgra: Image
    size_px: tuple[float, float]  # at the line
    leg: Stamp
    bodies: dict[tuple[int, int], Stamp] = field(default_factory=dict)  # by halvings and blur


class DrawnHerd:
    """`px_per_m` is the scale at the line, and `cast` (3, 4) is the light on the pigs."""

    def __init__(
        self,
        scenery: Scenery,
        look: Look,
        seed: int,
        photos: RealPictures,
        px_per_m: float,
        cast: Floats,
    ) -> None:
        self._herd, self._look, self._seed = scenery.herd, look, seed
        self._px_per_m, self._cast = px_per_m, cast
        self._cutouts = [cutout for cutout in photos.cutouts if cutout.is_straight]
        if photos.cutouts and not self._cutouts:
            raise InputError("no cut-out shows a pig standing straight. Outline some that do.")
        self._skin = herd_skin(stream(seed, "skin"))
        self._lengths_per_s, self._stride = _gaits(scenery)
        ids, first_rows = np.unique(self._herd.poses["id"], return_index=True)
        self._first_row = dict(zip(ids.tolist(), first_rows.tolist(), strict=True))
        self._sprites: dict[int, _Sprites] = {}

    def poses(self, frame: int) -> np.ndarray:
        return self._herd.poses[slice(*self._herd.first_row[frame : frame + 2])]

    def draw(
        self, canvas: Words, frame: int, projection: Projection, light: Layer, steps_per_m: float
    ) -> None:
        """`light` (H, W) is the brightness at each pixel, up to 1."""
        poses, first = self.poses(frame), int(self._herd.first_row[frame])
        ids = poses["id"].tolist()
        self._sprites = {pig: self._sprites.get(pig) or self._new_sprites(pig) for pig in ids}
        places_m = np.column_stack((poses["x"], poses["y"]))
        centres_px = np.nan_to_num(projection.in_pixels(places_m, projection.level_m))
        x, y = np.clip(centres_px, 0, np.subtract(light.shape[::-1], 1)).astype(int).T
        distances_m = _distances_m(projection, places_m)
        at_line_m = float(_distances_m(projection, np.zeros((1, 2)))[0])
        # Heights decide what hides what. Far pigs go first so that soft edges blend rightly.
        for number in np.lexsort((-distances_m, poses["lift"])).tolist():
            sprites, row = self._sprites[ids[number]], first + number
            halvings = min(max(int(math.log2(distances_m[number] / at_line_m)), 0), _MOST_HALVINGS)
            smear = self._lengths_per_s[row] * self._look.exposure_s
            sharp = self._body(sprites, halvings, 0)
            body = self._body(sprites, halvings, min(int(smear / _BLUR_STEP), _MOST_BLUR_STEPS))
            stretch = (body.words.shape[1] - 2) / (sharp.words.shape[1] - 2)
            gait, brightness = (
                Stride(math.sin(self._stride[row]), stretch),
                light[y[number], x[number]],
            )
            draw_pig(
                canvas, projection, poses[number], body, sprites.leg, gait, brightness, steps_per_m
            )

    def _body(self, sprites: _Sprites, halvings: int, blur_steps: int) -> Stamp:
        if (halvings, blur_steps) not in sprites.bodies:
            length_px, width_px = (side / 2**halvings for side in sprites.size_px)
            sprites.bodies[halvings, blur_steps] = (
                _smeared(self._body(sprites, halvings, 0), blur_steps * _BLUR_STEP)
                if blur_steps
                else stamp_of(sprites.bgra, length_px, width_px, self._cast)
            )
        return sprites.bodies[halvings, blur_steps]

    def _new_sprites(self, pig_id: int) -> _Sprites:
        random = stream(self._seed, "pig", pig_id)
        # Its size on first sight, so that a frame does not depend on those drawn before it.
        pose = self._herd.poses[self._first_row[pig_id]]
        length_px, width_px = (float(pose[key]) * self._px_per_m for key in ("length_m", "width_m"))
        if self._cutouts:
            figure = cutout_relief(random, pick(random, self._cutouts))
        else:
            shape = anatomy.pig(random, "walking", min(float(pose["length_m"]), 1.0))
            figure = relief(random, shape, min(max(length_px, 96), 400))
        bgra = dressed(random, figure, self._look, self._skin).bgra
        leg = _leg(cv2.mean(bgra, (bgra[..., 3] > 250).astype(np.uint8))[:3])
        return _Sprites(bgra, (length_px, width_px), stamp_of(leg, 48, 16, self._cast))


def _distances_m(projection: Projection, places_m: Floats) -> Floats:
    x_m, y_m, height_m = projection.position_m
    flat_m = np.linalg.norm(places_m - (x_m, y_m), axis=1)
    return np.asarray(np.hypot(flat_m, height_m - projection.level_m))


def _leg(colour: tuple[float, ...]) -> Image:
    """From the thigh, which is in the belly's shade, to the hoof."""
    x, y = grid((48, 16))
    along, across = x / 48, np.abs(y / 8 - 1)
    girth = np.interp(along, (0, 0.1, 0.3, 0.6, 0.9, 1), (0.5, 1, 1, 0.5, 0.45, 0.3))
    cover = np.clip((girth - across) * 8 + 0.5, 0, 1)
    shade = np.interp(along, (0, 0.6, 0.85, 0.9), (0.7, 0.85, 0.8, 0.55))
    shade = shade * (1 - 0.3 * np.minimum(across / girth, 1) ** 2)
    return as_image(np.dstack((np.multiply.outer(shade * cover, colour), 255 * cover)))


def _smeared(sharp: Stamp, share: float) -> Stamp:
    """A sprite blurred along its length, which is the way that a pig nearly always moves."""
    reach = round(share * sharp.words.shape[1] / 2)
    bgra, rise = (
        cv2.copyMakeBorder(layer, 0, 0, reach, reach, cv2.BORDER_CONSTANT)
        for layer in (sharp.words[..., None].view(np.uint8), sharp.rise)
    )
    return Stamp(as_words(cv2.blur(bgra, (2 * reach + 1, 1))), np.asarray(rise, np.float32))


def _gaits(scenery: Scenery) -> tuple[Floats, Floats]:
    """For each pose: its speed in body lengths a second, and the phase of its stride."""
    poses = scenery.herd.poses
    order = np.argsort(poses["id"], kind="stable")
    time_s = np.repeat(scenery.frame_index / scenery.site.gate.fps, np.diff(scenery.herd.first_row))
    later, earlier = order[1:], order[:-1]
    is_step = poses["id"][later] == poses["id"][earlier]
    later, earlier = later[is_step], earlier[is_step]
    step_m = np.hypot(*(poses[axis][later] - poses[axis][earlier] for axis in "xy"))
    step_lengths = step_m / poses["length_m"][later]
    lengths_per_s, stride = np.zeros((2, len(order)))
    lengths_per_s[later] = step_lengths / (time_s[later] - time_s[earlier])
    stride[later] = np.cumsum(2 * np.pi * step_lengths / 0.8)
    return lengths_per_s, stride
