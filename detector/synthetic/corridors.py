"""Labelled frames of simulated corridors."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress

import cv2
import numpy as np

from pigsim.counting.errors import InputError
from pigsim.sim.clip import Clip
from pigsim.sim.render.corridor import Renderer
from pigsim.sim.render.cutouts import NO_PHOTOS, RealPictures
from pigsim.sim.render.layers import Size
from pigsim.sim.render.look import between, pick, stream
from pigsim.sim.render.optics import compressed
from pigsim.sim.render.pen import Still
from pigsim.sim.render.solids import Solid
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import prepare

_EMPTY_FRAME_WEIGHT = 0.1


def any_corridor(
    seed: int, most_lengths_in_view: float = 9, most_pigs_in_view: float = 70
) -> Scenario:
    """A corridor with weaners or finishers, sparse or jammed, under any camera."""
    random = stream(seed, "corridor")
    weight_kg = between(random, 5, 130)
    length_m = 0.25 * weight_kg ** (1 / 3)
    width_m = float(np.clip(length_m * random.uniform(0.9, 3.8), 0.6, 2.2))
    view_m = length_m * between(random, 2.2, most_lengths_in_view)
    room = width_m * view_m / length_m**2
    flow_deg = pick(random, (0, 90, 180, 270)) + pick(random, (0, random.uniform(-45, 45)), (3, 1))
    settings = {
        "name": "any",
        "duration_s": 8 + 2 * view_m,
        "corridor.width_m": width_m,
        "herd.weight_kg": weight_kg,
        "herd.pigs_in_view": min(room * random.uniform(0.2, 2.4), most_pigs_in_view),
        "herd.speed_m_s": between(random, 0.5, 1.8),
        "herd.oncoming_share": pick(random, (0, 0.2)),
        "behaviour.turn_back_share": random.uniform(0, 0.4),
        "behaviour.climbing": random.uniform(0, 0.5),
        "behaviour.holdups_per_min": pick(random, (0, 8)),
        "camera.view_m": view_m,
        "camera.flow_deg": flow_deg,
        "camera.fps": 10,
    }
    if random.random() < 0.25:
        settings |= {"handler": {}, "herd.pigs": math.ceil(settings["herd.pigs_in_view"]) + 2}
    if random.random() < 0.25:
        settings["corridor.funnels"] = [{"at_m": 0.5, "width_m": max(0.6 * width_m, 0.5)}]
    mount = {
        "camera.height_m": max(random.uniform(1.5, 3.5), 0.5 * view_m),
        "camera.tilt_deg": pick(random, (0, random.uniform(-45, 45))),
        "camera.side_tilt_deg": pick(random, (0, random.uniform(-30, 30)), (2, 1)),
        "camera.distortion": pick(random, (0, random.random())),
        "corridor.wall_height_m": random.uniform(0.45, 1.1),
        "gate.position": 0.5,
    }
    with suppress(InputError):  # seen aslant, the shortest views leave no room at the line
        return prepare(with_settings(Scenario(), settings | mount))[0]
    return with_settings(Scenario(), settings)


def corridor_stills(
    clip: Clip, count: int, seed: int, side_px: int, photos: RealPictures = NO_PHOTOS
) -> Iterator[Still]:
    """`count` frames in the look of `seed`, `side_px` on their longer side, mostly with pigs."""
    assert clip.perfect is not None
    random = stream(seed, "frames")
    weights = clip.perfect.frames.sizes + _EMPTY_FRAME_WEIGHT
    positions = random.choice(len(weights), count, count > len(weights), weights / weights.sum())
    return stills_at(clip, sorted(positions.tolist()), seed, side_px, random, photos)


def stills_at(
    clip: Clip,
    positions: Iterable[int],
    seed: int,
    side_px: int,
    random: np.random.Generator,
    photos: RealPictures = NO_PHOTOS,
    handler: Solid | None = None,
) -> Iterator[Still]:
    """The frames at `positions`, each compressed to a quality that `random` picks."""
    labels = clip.visible
    assert labels is not None
    size = fitted(clip.gate.frame_size_px, side_px)
    # Drawn larger and shrunk, as a video's frames are on their way to the network.
    drawn_size = fitted(clip.gate.frame_size_px, side_px * 3 // 2)
    renderer = Renderer(clip, seed=seed, size=drawn_size, photos=photos, handler=handler)
    scale = np.tile(np.divide(size, clip.gate.frame_size_px), 2)
    for position in positions:
        bgr = cv2.resize(renderer.frame(position), size, interpolation=cv2.INTER_AREA)
        boxes = labels.between(position, position + 1).xyxy_px * scale
        yield Still(compressed(bgr, int(random.integers(50, 100))), boxes)


def fitted(size: Size, side_px: int) -> Size:
    """`size` scaled so that its longer side is `side_px`."""
    return round(size[0] * side_px / max(size)), round(size[1] * side_px / max(size))
