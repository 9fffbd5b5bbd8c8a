"""The frames of a simulated clip."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from pigsim.counting.errors import InputError
from pigsim.sim.clip import Clip
from pigsim.sim.figures import BOARD_HEIGHT_M
from pigsim.sim.render import surfaces
from pigsim.sim.render.backdrop import empty_corridor, walls_of
from pigsim.sim.render.brushes import HIGHEST, Heights, Placement, Stamp, as_words, paste, stamp_of
from pigsim.sim.render.cutouts import NO_PHOTOS, RealPictures
from pigsim.sim.render.handler import DrawnHandler
from pigsim.sim.render.herd import DrawnHerd
from pigsim.sim.render.layers import Image, Size, as_image, filled, shaded
from pigsim.sim.render.lighting import colour_cast, illumination
from pigsim.sim.render.limbs import draw_shadows
from pigsim.sim.render.look import Look, choose_look, pick, stream
from pigsim.sim.render.sheets import TOP
from pigsim.sim.render.solids import Solid

MAX_SIDE_PX = 8192
_NOISE_SHIFTS = 64
_CLIMBING_WIDTHS = 3.0  # the height of a pig that is up on another
_ABOVE_ALL = Heights(1e3, 0.0, 0.0, 0.0, 0.0)


class Renderer:
    """Draws any frame of a clip. The camera is the clip's own, so `clip.visible` labels the frames.

    `seed` (by default the clip's) picks the coats and textures, and the look unless one is given.
    `size` is the picture's width and height; the same scene is drawn at any size of the same shape.
    `handler` replaces the person whom the seed would put behind the board.
    """

    def __init__(
        self,
        clip: Clip,
        *,
        look: Look | None = None,
        seed: int | None = None,
        size: Size | None = None,
        photos: RealPictures = NO_PHOTOS,
        handler: Solid | None = None,
    ) -> None:
        if clip.bodies is None or clip.scenery is None:
            raise InputError(f"{clip.name} is a recording; only a scenario can be rendered.")
        self._scenery = scenery = clip.scenery
        self._filmed = np.searchsorted(scenery.frame_index, clip.bodies.frames.index)
        self._seed = clip.seed if seed is None else seed
        self.look = look or choose_look(self._seed)
        width, height = clip.gate.frame_size_px
        self.size = size or (int(width), int(height))
        self.scale = self.size[0] / width  # multiplies the clip's boxes
        if not 16 <= min(self.size) <= max(self.size) <= MAX_SIDE_PX:
            raise InputError(f"a rendered frame's sides must be 16 to {MAX_SIDE_PX} pixels.")
        if abs(height * self.scale - self.size[1]) > 2:
            raise InputError(
                f"{self.size[0]}x{self.size[1]} is not the shape of the scenario's camera, "
                f"{width}x{height}. Use {self.size[0]}x{round(height * self.scale)}."
            )
        self._projection = scenery.site.projection.scaled(self.scale)
        self._shift_px = (scenery.shift_px * self.scale).round().astype(int)
        self._margin_px = int(abs(self._shift_px).max(initial=0))
        widest_m = float(scenery.herd.poses["width_m"].max(initial=0))
        tallest_m = max(scenery.site.wall_m, BOARD_HEIGHT_M, _CLIMBING_WIDTHS * widest_m)
        self._steps_per_m = 0.95 * HIGHEST / tallest_m

        random = stream(self._seed, "light")
        cast = colour_cast(random, self.look)
        self._light = illumination(random, self.look, self.size)
        self._cast = cast * self._light.max()  # at the brightest place
        self._light /= self._light.max()
        self._shadow_shift = tuple(random.normal(0, 0.25, 2).tolist())  # in widths of the pig
        px_per_m = self._projection.px_per_m
        self._herd = DrawnHerd(scenery, self.look, self._seed, photos, px_per_m, self._cast)
        self._handler = DrawnHandler(scenery, self._seed, handler, self._cast)
        self._backdrop = self._lit_backdrop(photos)
        self._rails = [self._rail(number) for number in range(self.look.rails)]
        self._brighter, self._darker = self._sensor_noise()
        self._canvas = np.empty((*self.size[::-1], 4), np.uint8)

    def __len__(self) -> int:
        return len(self._filmed)

    def __iter__(self) -> Iterator[Image]:
        return map(self.frame, range(len(self)))

    def frame(self, position: int) -> Image:
        """The (H, W, 3) BGR picture of the frame at `position` in `clip.perfect.frames`."""
        position = range(len(self))[position]
        frame = int(self._filmed[position])
        x, y = self._shift_px[frame].tolist()
        left, top = self._margin_px - x, self._margin_px - y
        self._canvas[:] = self._backdrop[top : top + self.size[1], left : left + self.size[0]]
        canvas, projection = as_words(self._canvas), self._projection.shifted(x, y)
        darkness = 0.75 * self.look.shadows
        draw_shadows(canvas, projection, self._herd.poses(frame), self._shadow_shift, darkness)
        self._herd.draw(canvas, frame, projection, self._light, self._steps_per_m)
        self._handler.draw(canvas, frame, projection, self._steps_per_m)
        for sprite, place in self._rails:
            moved = place._replace(x_px=place.x_px + x, y_px=place.y_px + y)
            paste(canvas, sprite, moved, _ABOVE_ALL, 0.9, self._steps_per_m)
        picture = cv2.cvtColor(self._canvas, cv2.COLOR_BGRA2BGR)
        top, left = stream(self._seed, "grain", position).integers(_NOISE_SHIFTS, size=2)
        window = np.s_[top : top + self.size[1], left : left + self.size[0]]
        cv2.add(picture, self._brighter[window], picture)
        return cv2.subtract(picture, self._darker[window], picture)

    def _lit_backdrop(self, photos: RealPictures) -> Image:
        """With the walls' heights, and a margin for the picture to sway into."""
        random, site, margin_px = (
            stream(self._seed, "backdrop"),
            self._scenery.site,
            self._margin_px,
        )
        size = self.size[0] + 2 * margin_px, self.size[1] + 2 * margin_px
        margins = margin_px, margin_px, margin_px, margin_px
        projection = self._projection.shifted(margin_px, margin_px)
        walls = walls_of(random, site, projection, size)
        if photos.backgrounds:
            photo = pick(random, photos.backgrounds)
            photo = cv2.resize(photo, self.size, interpolation=cv2.INTER_AREA).astype(np.float32)
            picture = cv2.copyMakeBorder(photo, *margins, cv2.BORDER_REFLECT)
        else:
            picture = empty_corridor(random, self.look, site, projection, walls)
        light = cv2.copyMakeBorder(self._light, *margins, cv2.BORDER_REFLECT)
        lit = as_image(shaded(cv2.transform(picture, self._cast), light))
        heights = cv2.convertScaleAbs(walls, alpha=site.wall_m * self._steps_per_m / TOP)
        return cv2.merge((lit, heights))

    def _rail(self, number: int) -> tuple[Stamp, Placement]:
        random = stream(self._seed, "rail", number)
        x, y = (random.uniform(0.05, 0.95, 2) * self.size).tolist()
        angle = pick(random, (0, math.pi / 2)) + random.normal(0, 0.03)
        width_px = random.uniform(0.02, 0.045) * self._projection.px_per_m
        roundness = 0.55 + 0.55 * np.sin(np.linspace(0.1, 3.0, 16))[:, None].repeat(2, 1)
        bar = as_image(shaded(filled((2, 16), surfaces.wall_colour(random)), roundness))
        sprite = stamp_of(cv2.cvtColor(bar, cv2.COLOR_BGR2BGRA), 256, width_px, self._cast)
        sides_px = 2.0 * max(self.size), width_px + 2
        return sprite, Placement(x, y, math.cos(angle), math.sin(angle), *sides_px)

    def _sensor_noise(self) -> tuple[Image, Image]:
        """What to add and what to subtract. Each frame takes them at another offset."""
        width, height = (side + _NOISE_SHIFTS for side in self.size)
        grain_px = max(1.0, self.size[0] / 960)
        shape = (int(height / grain_px), int(width / grain_px))
        draws = stream(self._seed, "noise").standard_normal(shape, np.float32)
        grain = cv2.resize(draws * (7 * self.look.noise), (width, height))
        brighter, darker = (cv2.cvtColor(as_image(g), cv2.COLOR_GRAY2BGR) for g in (grain, -grain))
        return brighter, darker
