"""The surfaces of one pen. A few textures serve all its things, each in a tint of its own."""

from typing import get_args

import cv2
import numpy as np

from pigsim.counting.tables import Floats
from pigsim.sim.render import surfaces
from pigsim.sim.render.layers import Layer, Size, clouds, filled, grid, patches, shaded
from pigsim.sim.render.look import Floor, Look, between, pick
from pigsim.sim.render.scene import TEXTURE_WIDTH_PX, Finish, Scene, Texture

_SMALL = (128, 128)
_PALE = (235, 235, 235)
_WALL_TEXTURE_M = 2.6


class Finishes:
    def __init__(self, random: np.random.Generator, scene: Scene, look: Look) -> None:
        self._random, self._scene, self._look = random, scene, look
        self._plain = scene.texture(filled((2, 2), 3 * [255]))
        self.smooth = scene.texture(filled((2, 2), (128, 128, 128, 255)))
        self._rough = self._bumps(_SMALL, self._noise(_SMALL, 6, 4, 0.8) * random.uniform(0, 0.12))
        self._worn = [scene.texture(self._worn_picture()) for _ in range(4)]
        self._wall = scene.texture(self._wall_picture())
        self._skins = [self._skin() for _ in range(3)]

    def floor(self, kind: Floor, px_per_m: float) -> Finish:
        random, size = self._random, (TEXTURE_WIDTH_PX, TEXTURE_WIDTH_PX)
        picture = surfaces.floor(random, kind, size, px_per_m) * between(random, 0.4, 1.15)
        picture = surfaces.soiled(random, picture, self._look.dirt)
        grit = self._noise(size, between(random, 40, 130), 2, 0.9) * between(random, 0.03, 0.3)
        # Slots mirror nothing.
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        wet = patches(clouds(random, size, between(random, 2, 8), 5, 0.7), random.normal(-0.4), 1)
        wet *= patches(grey / float(grey.mean()), 0.55, 0.3)
        gloss = between(random, 0.15, 2.5) if kind != "straw" and random.random() < 0.55 else 0.02
        frame = np.column_stack((np.eye(3) * px_per_m / size[0], (0.5, 0.5, 0)))
        return Finish(self._scene.texture(picture), self._bumps(size, grit, wet), frame, gloss)

    def wall(self) -> Finish:
        """Stained, and darkest at the foot."""
        frame = np.column_stack((np.eye(3) / _WALL_TEXTURE_M, (*self._random.random(2), 0)))
        return Finish(self._wall, self._rough, frame, between(self._random, 0.01, 0.2))

    def worn(self) -> Finish:
        """Steel, plastic, wood or cloth."""
        random = self._random
        frame = np.column_stack((np.eye(3) / between(random, 0.5, 2.5), random.random(3)))
        bumps = pick(random, (self._rough, self.smooth))
        return Finish(pick(random, self._worn), bumps, frame, between(random, 0.02, 0.7))

    def glowing(self) -> Finish:
        return Finish(self._plain, self.smooth, np.eye(3, 4), glow=between(self._random, 0.5, 6))

    def skin(self, coat: Texture, frame: Floats) -> Finish:
        gloss = between(self._random, 0.02, 0.25)
        return Finish(coat, pick(self._random, self._skins), frame, gloss, is_wrapped=True)

    def _noise(self, size: Size, cells: float, octaves: int, roughness: float) -> Layer:
        return cv2.merge([clouds(self._random, size, cells, octaves, roughness) for _ in range(3)])

    def _bumps(self, size: Size, turns: Layer, gloss: Layer | float = 1.0) -> Texture:
        return self._scene.texture(np.dstack((128 + 128 * turns, np.full(size[::-1], 255 * gloss))))

    def _skin(self) -> Texture:
        """Muscle, with ribs and folds that run round the body in places."""
        random, size = self._random, (160, 128)
        muscle = self._noise(size, between(random, 5, 11), 3, 0.5) * random.uniform(0.04, 0.2)
        draws = random.standard_normal((random.integers(4, 12), random.integers(30, 70), 3))
        folds = cv2.resize(draws.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
        where = patches(clouds(random, size, 4, 2), 0.4, 1.5) * random.uniform(0.02, 0.25)
        return self._bumps(size, muscle + shaded(folds, where))

    def _worn_picture(self) -> Layer:
        random = self._random
        if random.random() < 0.25:  # ribbed, perforated or woven
            pattern = surfaces.floor(random, pick(random, get_args(Floor)), _SMALL, 100)
            return pattern * np.float32(200 / pattern.mean())
        picture = surfaces.panel(random, np.array(_PALE), _SMALL, 60)
        return (
            surfaces.soiled(random, picture, random.random()) if random.random() < 0.6 else picture
        )

    def _wall_picture(self) -> Layer:
        random, size = self._random, (320, 320)
        picture = surfaces.panel(random, np.array(_PALE), size, 60)
        if random.random() < 0.7:
            picture = surfaces.soiled(random, picture, random.uniform(0, 0.7))
        x_m, up_m = (axis * (_WALL_TEXTURE_M / size[0]) for axis in grid(size))
        runs = cv2.resize(clouds(random, (size[0], 40), 24, 4, 0.8), size)
        clean = patches(up_m + 0.1 * runs, random.uniform(0.1, 0.6), 0.6)
        joints = patches(np.cos(pick(random, (x_m, up_m)) * between(random, 5, 60)), 0.97, 0.05)
        gain = (1 - random.uniform(0, 0.6) * (1 - clean)) * (1 + random.uniform(0, 0.08) * runs)
        return shaded(picture, gain * (1 - max(random.uniform(-0.5, 0.5), 0) * joints))
