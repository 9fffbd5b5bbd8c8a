"""The light in a pen: the sky, lamps and windows with their shadows, or the camera's own lamp."""

import math

import cv2
import numpy as np

from pigsim.counting.tables import Floats
from pigsim.sim.render.layers import Layer, blurred, clouds, patches, shaded
from pigsim.sim.render.look import Look, between, pick
from pigsim.sim.render.scene import Scene, Sight, dot
from pigsim.sim.render.viewpoint import Viewpoint

_SHADOW_SIZE = (192, 192)
_WHITE = np.ones(3)
_LAMP_COLOURS = (_WHITE, (1.25, 1, 0.85), (0.6, 0.95, 1.2), (0.88, 1.06, 0.98))
_HEAT_LAMP = np.array((0.12, 0.55, 2))


def radiance(
    random: np.random.Generator,
    scene: Scene,
    viewpoint: Viewpoint,
    sight: Sight,
    length_m: float,
    look: Look,
) -> Layer:
    """The light (H, W, 3) that reaches each pixel, in no particular unit."""
    lights = _Lights(random, scene, viewpoint, sight, length_m)
    # Bright halls have light from every side, and dark ones from one.
    fill = 0.5 * 0.03 ** (look.shadows * random.uniform(0.2, 1.2))
    lights.diffuse += fill * random.uniform(0.1, 0.6)
    lights.sky(fill)
    if look.light == "infrared":
        lights.from_camera()
    else:
        for _ in range(pick(random, (1, 2), (3, 2))):
            lights.lamp(
                np.multiply(pick(random, _LAMP_COLOURS, (5, 2, 2, 1)), random.uniform(0.4, 1))
            )
        if random.random() < 0.12:
            lights.lamp(_HEAT_LAMP, is_spot=True)

    depth = np.minimum(sight.depth_m, 4 * viewpoint.depth_of(np.zeros(3))) / np.float32(length_m)
    pig_px = length_m * viewpoint.focal_px / viewpoint.depth_of(np.zeros(3))
    creases = np.clip(depth - blurred(depth, between(random, 0.015, 0.05) * pig_px), 0, 0.12)
    diffuse = shaded(lights.diffuse, 1 / (1 + random.uniform(2, 14) * creases))
    diffuse += cv2.cvtColor(sight.glow, cv2.COLOR_GRAY2BGR)
    return np.asarray(sight.colour**2 * diffuse + lights.mirrored)


class _Lights:
    """Sums the light that each pixel's surface scatters, and that which it mirrors."""

    def __init__(
        self,
        random: np.random.Generator,
        scene: Scene,
        viewpoint: Viewpoint,
        sight: Sight,
        length_m: float,
    ) -> None:
        self._random, self._scene, self._viewpoint, self._sight = random, scene, viewpoint, sight
        self._length_m = length_m
        self.diffuse, self.mirrored = np.zeros((2, *sight.colour.shape), np.float32)
        self._facing = np.clip(dot(sight.normal, sight.toward_eye), 0, 1)
        self._reflected = shaded(sight.normal, 2 * self._facing) - sight.toward_eye
        self._gloss = sight.gloss * (0.3 + 2.5 * (1 - self._facing) ** 2)
        floor_m = sight.place_m[::16, ::16, :2].reshape(-1, 2)
        self._middle_m = np.append(np.median(floor_m, 0), 0)
        spread_m = np.linalg.norm(floor_m - self._middle_m[:2], axis=1)
        self._radius_m = float(np.clip(1.3 * np.quantile(spread_m, 0.85), length_m, 9 * length_m))

    def sky(self, strength: float) -> None:
        lit = self._lit_from(0, 0, self._random.uniform(0.08, 0.2), np.ones(_SHADOW_SIZE))[0]
        upward = np.maximum(0.35 + 0.65 * self._sight.normal[..., 2], 0)
        self.diffuse += _tinted(lit * upward, 2 * strength * _WHITE)

    def lamp(self, colour: Floats, is_spot: bool = False) -> None:
        random = self._random
        tilt, yaw = random.uniform(0.1, 0.5 if is_spot else 1.3), random.uniform(0, 2 * math.pi)
        if random.random() < 0.35:  # against the camera, which sees it mirrored in a wet floor
            x, y, z = self._viewpoint.position_m
            tilt = min(abs(math.atan2(math.hypot(x, y), z) + random.normal(0.1, 0.2)), 1.3)
            yaw = math.atan2(-x, -y) + random.normal(0, 0.4)
        beam = np.exp(
            random.uniform(0.1, 0.9) * clouds(random, _SHADOW_SIZE, between(random, 1, 5), 2)
        )
        if is_spot:
            beam = patches(clouds(random, _SHADOW_SIZE, 4, 2), 1, 1.5)
        elif random.random() < 0.15:  # sun through windows
            panes = cv2.resize(
                1.0 * (random.random(random.integers(5, 30, 2)) < 0.12),
                _SHADOW_SIZE,
                interpolation=cv2.INTER_NEAREST,
            )
            beam *= 1 + between(random, 1, 5) * panes
        lit, toward = self._lit_from(tilt, yaw, between(random, 0.015, 0.15), beam)
        facing, aligned = (
            cv2.transform(each, toward[None]) for each in (self._sight.normal, self._reflected)
        )
        wrap = random.uniform(0.05, 0.5)  # a wide lamp reaches round a body
        self._add(lit, np.maximum(facing + wrap, 0) / (1 + wrap), aligned, colour)

    def from_camera(self) -> None:
        middle_m = self._viewpoint.depth_of(np.zeros(3))
        lit = np.minimum((middle_m / self._sight.depth_m) ** self._random.uniform(1, 2.5), 6)
        facing = self._facing ** self._random.uniform(0.4, 1.2)
        self._add(lit, facing, 2 * self._facing**2 - 1, _WHITE)

    def _add(self, lit: Layer, facing: Layer, aligned: Layer, colour: Floats) -> None:
        self.diffuse += _tinted(lit * facing, colour)
        sheen = np.exp((aligned - 1) * between(self._random, 5, 30))
        self.mirrored += _tinted(lit * sheen * self._gloss, colour)

    def _lit_from(self, tilt: float, yaw: float, blur: float, beam: Layer) -> tuple[Layer, Floats]:
        """How much of a distant lamp's `beam` reaches each pixel, and the way to the lamp.

        Shadows are blurred over `blur` lengths of a pig, as variance shadow maps (Donnelly and
        Lauritzen, 2006).
        """
        px_per_m, distance_m = _SHADOW_SIZE[0] / 2 / self._radius_m, 4 * self._radius_m
        lamp = Viewpoint.aimed(_SHADOW_SIZE, px_per_m, distance_m, tilt, yaw, 0, self._middle_m)
        reach_m = np.minimum(self._scene.shadow_depths(lamp) - distance_m, distance_m)
        blur_px = max(blur * self._length_m * px_per_m, 0.6)
        moments = blurred(np.dstack((reach_m, reach_m**2, beam)).astype(np.float32), blur_px)
        moments[[0, -1], :, 0] = moments[:, [0, -1], 0] = 1e3  # no shadows beyond its picture
        x, y, depth_m = cv2.split(cv2.transform(self._sight.place_m, lamp.projection))
        depth_m = np.maximum(depth_m, 0.1)
        mean_m, square, lit = cv2.split(
            cv2.remap(
                moments,
                np.asarray(x / depth_m - 0.5, np.float32),
                np.asarray(y / depth_m - 0.5, np.float32),
                cv2.INTER_LINEAR,
                None,
                cv2.BORDER_REPLICATE,
            )
        )
        variance = np.maximum(square - mean_m**2, (0.02 * self._length_m) ** 2)
        behind_m = np.maximum(depth_m - mean_m - (distance_m + 0.02 * self._length_m), 0)
        lit *= (variance / (variance + behind_m**2)) ** 2
        return lit, (lamp.position_m - self._middle_m) / distance_m


def _tinted(light: Layer, colour: Floats) -> Layer:
    return cv2.merge([light * float(channel) for channel in colour])
