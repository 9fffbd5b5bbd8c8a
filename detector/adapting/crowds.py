"""Crowds of a farm's own pigs on its own floor, with handlers among them. Their boxes are exact."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pigsim.counting.tables import Floats
from pigsim.detector.teacher.pigs import OutlinedPig, boxes_of, owners_of
from pigsim.sim.render import anatomy
from pigsim.sim.render.cutouts import Cutout, cut_out
from pigsim.sim.render.huddles import Spot, settle
from pigsim.sim.render.layers import Image, Layer, as_image, blurred, covered, shaded, size_of
from pigsim.sim.render.look import pick
from pigsim.sim.render.pen import Still, visible_boxes
from pigsim.sim.render.solids import coloured, relief, turn

_BARE_SHARE = 0.5  # of crowds start from the empty floor, and the rest from a real frame
_HANDLER_SHARE = 0.3
_MOST_PIGS = 50
_MOST_COVERED = 0.45  # of the picture
_MOST_HIDDEN = 0.8  # of a real pig, by a handler
_MOST_BEND = 0.12  # how far a pig's ends move sideways, in lengths
_HUDDLE = 7  # pigs
_NEARBY_CUTOUTS = 12  # they were lit and seen much as a pig at that place would be


class FarmScene(NamedTuple):
    """One frame's material."""

    source: int
    bgr: Image
    pigs: list[OutlinedPig]  # best first
    floor: Image


class _Figure(NamedTuple):
    """Something to paste, and where in the picture it was found or is to go."""

    bgr: Image
    cover: Layer
    place_px: Floats


class CrowdPainter:
    def __init__(self, scenes: Sequence[FarmScene]) -> None:
        self._scenes = [each for each in scenes if each.pigs]
        self._figures: dict[int, list[_Figure]] = {}
        for scene in self._scenes:
            figures = self._figures.setdefault(scene.source, [])
            # The weaker half are mostly pigs that are partly hidden.
            for pig in scene.pigs[: math.ceil(len(scene.pigs) / 2)]:
                if cutout := _cut_from(scene.bgr, pig):
                    figures.append(_Figure(cutout.bgr, cutout.mask.astype(np.float32), _place(pig)))

    def crowd(self, random: np.random.Generator) -> Still:
        scene: FarmScene = pick(random, self._scenes)
        real = [] if random.random() < _BARE_SHARE else scene.pigs
        canvas = (scene.bgr if real else scene.floor).astype(np.float32)
        owners, areas_px = np.zeros(canvas.shape[:2], np.uint16), []
        for figure, angle, length_px in self._huddles(random, scene, real):
            scale = length_px / figure.bgr.shape[1]
            areas_px.append(float(figure.cover.sum()) * scale**2)
            _paste(random, canvas, owners, _bent(random, figure), angle, scale, len(areas_px))
        # The real pigs lie on top, so that they keep the boxes that they have in the real frames.
        is_real = owners_of(real, canvas.shape) > 0
        canvas, owners[is_real] = (
            covered(canvas, scene.bgr, blurred(is_real.astype(np.float32), 0.7)),
            0,
        )
        handler = np.zeros_like(owners)
        if random.random() < _HANDLER_SHARE:
            _paste(random, canvas, handler, _handler(random, scene), 0.0, 1.0, 1)
        in_view = [pig for pig in real if handler[pig.window][pig.mask].mean() < _MOST_HIDDEN]
        pasted_px = visible_boxes(owners * (1 - handler), np.ones(owners.shape, bool), areas_px)
        return Still(as_image(canvas), np.vstack((boxes_of(in_view).xyxy_px, pasted_px)))

    def _huddles(
        self, random: np.random.Generator, scene: FarmScene, real: list[OutlinedPig]
    ) -> Iterator[tuple[_Figure, float, float]]:
        """Pigs with their angles and lengths. Huddles form near real pigs, and take their size."""
        figures, size_px = self._figures[scene.source], np.array(size_of(scene.bgr))
        if not figures:
            return
        usual_px = np.median([figure.cover.sum() for figure in figures])
        most = min(_MOST_COVERED * size_px.prod() / usual_px, 2 * len(scene.pigs) + 4, _MOST_PIGS)
        wanted = math.ceil(most * random.uniform(0.1, 0.3 if real else 1))
        places_px = np.array([figure.place_px for figure in figures])
        spots = [_spot(pig) for pig in real]
        for _ in range(math.ceil(wanted / _HUDDLE)):
            middle_px = pick(random, places_px)
            nearby = np.linalg.norm(places_px - middle_px, axis=1).argsort()[:_NEARBY_CUTOUTS]
            length_px = float(np.median([figures[index].bgr.shape[1] for index in nearby]))
            open_px = (middle_px + random.normal(0, 0.5 * length_px, (16, 2))).clip(0, size_px)
            pen_px = np.array(((0, 0), size_px)) + np.array(((-0.5,), (0.5,))) * length_px
            huddle = settle(random, open_px, pen_px, length_px, min(wanted, _HUDDLE), spots)
            spots += huddle
            for spot in huddle:
                figure = figures[pick(random, nearby)]
                yield figure._replace(place_px=spot.place_m[:2]), spot.angle, spot.length_m


def _place(pig: OutlinedPig) -> Floats:
    return np.asarray(np.reshape(pig.xyxy_px, (2, 2)).mean(0))


def _spot(pig: OutlinedPig) -> Spot:
    """Where a real pig lies, so that pasted ones make room for it."""
    _, (along_px, across_px), degrees = cv2.minAreaRect(np.argwhere(pig.mask)[:, ::-1])
    angle = math.radians(degrees + 90 * (across_px > along_px))
    return Spot(np.append(_place(pig), 0), angle, max(along_px, across_px), "on side")


def _cut_from(bgr: Image, pig: OutlinedPig) -> Cutout | None:
    mask, corner = pig.mask.astype(np.uint8), (pig.left_px, pig.top_px)
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=corner)
    outline_px = max(outlines, key=cv2.contourArea)[:, 0].astype(np.float64)
    return cut_out(bgr, outline_px, with_paint=True)  # or a stripe would seem to part two pigs


def _bent(random: np.random.Generator, figure: _Figure) -> _Figure:
    """The same pig with its back curved, since a few frames show few postures."""
    length_px, width_px = size_of(figure.cover)
    margin_px = math.ceil(_MOST_BEND * length_px)
    y, x = np.mgrid[-margin_px : width_px + margin_px, :length_px].astype(np.float32)
    y += random.uniform(-margin_px, margin_px) * (2 * x / length_px - 1) ** 2
    bgr = cv2.remap(figure.bgr, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return _Figure(bgr, cv2.remap(figure.cover, x, y, cv2.INTER_LINEAR), figure.place_px)


def _handler(random: np.random.Generator, scene: FarmScene) -> _Figure:
    pig = pick(random, scene.pigs)
    bare_skin = anatomy.human_skin(random) if random.random() < 0.6 else None
    person = anatomy.person(random, bare_skin, stoop=max(random.uniform(-0.6, 1.3), 0))
    view = np.append(random.normal(0, 0.5, 2), 1)
    tall_px = min(max(pig.mask.shape) * random.uniform(1.2, 2.5), max(scene.bgr.shape) / 2)
    turned = person.mapped(turn(2, random.uniform(0, 2 * math.pi)))
    figure = relief(random, turned, tall_px, view / np.linalg.norm(view))
    # The pigs show how bright the light is there, and of what colour.
    light = scene.bgr[pig.window][pig.mask].mean(0) * 1.3
    bgr = coloured(figure, np.full_like(figure.shade, light)).bgra[..., :3]
    return _Figure(bgr, figure.cover, _place(pig) + random.normal(0, 0.5 * tall_px, 2))


def _paste(
    random: np.random.Generator,
    canvas: Layer,
    owners: Image,
    figure: _Figure,
    angle: float,
    scale: float,
    owner: int,
) -> None:
    """Lay a figure and its shadow over `canvas`, and mark its pixels in `owners`."""
    matrix = turn(2, angle)[:2, :2] * scale * (1, pick(random, (-1, 1)))
    reach_px = 0.7 * scale * math.hypot(*figure.cover.shape)
    low = np.maximum(figure.place_px - reach_px, 0).astype(int)
    high = np.minimum(figure.place_px + reach_px, size_of(canvas)).astype(int)
    if (high <= low).any():
        return
    shift = figure.place_px - low - matrix @ size_of(figure.cover) / 2
    warp, size = np.column_stack((matrix, shift)), (high - low).tolist()
    window = slice(low[1], high[1]), slice(low[0], high[0])
    cover = blurred(cv2.warpAffine(figure.cover, warp, size), random.uniform(0.5, 1.2))
    paint = cv2.warpAffine(figure.bgr, warp, size) * np.float32(random.uniform(0.85, 1.1))
    shadow = 1 - random.uniform(0.2, 0.8) * blurred(cover, 0.05 * reach_px)
    canvas[window] = covered(shaded(canvas[window], shadow), paint, cover)
    owners[window][cover > 0.5] = owner
