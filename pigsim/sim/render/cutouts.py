"""Real pigs, cut from photos and made ready to stand in for drawn ones."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from pigsim.counting.tables import Floats
from pigsim.sim.render.layers import Image, Layer, blurred, shaded, size_of
from pigsim.sim.render.solids import Relief

_LONGEST_PX = 320
_SHORTEST_PX = 24
_MARGIN_PX = 4
_RIM = 0.014  # of a pig's length: outlines take in up to this much floor


class Cutout(NamedTuple):
    """A pig that faces right. Its paint marks are removed, unless they were asked for."""

    bgr: Image
    mask: Image  # (H, W) 1 on the pig
    is_straight: bool  # narrow and even enough to fill the simulator's capsule


@dataclass(frozen=True, eq=False)
class RealPictures:
    """Real material for the renderer. What is missing is drawn."""

    cutouts: tuple[Cutout, ...] = ()
    backgrounds: tuple[Image, ...] = ()


NO_PHOTOS = RealPictures()


def cut_out(photo: Image, outline_px: Floats, *, with_paint: bool = False) -> Cutout | None:
    """The pig in an outline, or None if it is tiny, cut by the photo's edge or mostly hidden."""
    if outline_px.min() < 2 or (outline_px > np.subtract(size_of(photo), 3)).any():
        return None
    moments = cv2.moments(outline_px.astype(np.float32))
    angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    length_px, width_px = np.ptp(outline_px @ rotation.T, axis=0)
    if length_px < _SHORTEST_PX or length_px < 1.5 * width_px:
        return None
    if moments["m00"] < max(0.45 * length_px * width_px, 0.16 * length_px**2):
        return None
    scale = min(1.0, _LONGEST_PX / length_px)
    points = outline_px @ rotation.T * scale
    shift = _MARGIN_PX - points.min(0)
    width, height = np.ceil(np.ptp(points, axis=0)).astype(int) + 2 * _MARGIN_PX
    bgr = cv2.warpAffine(photo, np.column_stack((rotation * scale, shift)), (width, height))
    mask = np.zeros((height, width), np.uint8)
    cv2.fillPoly(mask, [(points + shift).round().astype(np.int32)], (1,))
    # Blurring rounds the outline's corners, and the high threshold takes the rim off.
    mask = (blurred(mask.astype(np.float32), _RIM * width) > 0.66).astype(np.uint8)
    if not mask.any():
        return None
    bgr = bgr if with_paint else _without_paint(bgr, mask)
    # The hams are fuller than the neck, which lies as far from the other end.
    girth = mask.sum(0)[width // 7 : width - width // 7]
    if girth[: width // 6].sum() < girth[-(width // 6) :].sum():
        bgr, mask = cv2.flip(bgr, -1), cv2.flip(mask, -1)
    is_straight = length_px > 2.7 * width_px and moments["m00"] > 0.66 * length_px * width_px
    return Cutout(bgr, mask, bool(is_straight))


def cutout_relief(random: np.random.Generator, cutout: Cutout) -> Relief:
    """A cut-out as a figure to be given a coat: its colours over their median are its shading."""
    bgr, mask = cutout.bgr, cutout.mask
    if random.random() < 0.5:
        bgr, mask = cv2.flip(bgr, 0), cv2.flip(mask, 0)
    width, height = size_of(mask)
    length_px = float(width - 2 * _MARGIN_PX)
    typical = np.median(bgr[::3, ::3][mask[::3, ::3] > 0], axis=0) * 1.12 + 1
    shade: Layer = cv2.pow(bgr / typical.astype(np.float32), random.uniform(0.7, 1.4))
    shade = (shade + cv2.transform(shade, np.full((3, 3), 1 / 3))) / 2  # less of its own light
    inside = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    dome = np.sqrt(1 - (1 - inside / inside.max()) ** 2)
    shade = shaded(shade, 1 - random.uniform(0, 0.35) * (1 - dome))
    heights = 0.08 + 0.18 * blurred(dome, 2)
    return Relief(shade, mask.astype(np.float32), heights, (width / 2, height / 2), length_px)


def _without_paint(bgr: Image, mask: Image) -> Image:
    """Fill in whatever on the back is far more colourful than the skin around it."""
    chroma = cv2.cvtColor(bgr, cv2.COLOR_BGR2LAB)[..., 1:].astype(np.float32)
    oddness = np.linalg.norm(chroma - np.median(chroma[mask > 0], axis=0), axis=2)
    inside = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    paint = ((oddness > 7) & (inside > 0.3 * inside.max())).astype(np.uint8)
    paint = cv2.dilate(paint, np.ones((5, 5), np.uint8)) & mask
    if paint.sum() > 0.45 * mask.sum():  # coloured light, not paint
        return bgr
    skin = (mask - paint).astype(np.float32)
    sigma_px = 0.03 * mask.shape[1]
    around = shaded(
        cv2.GaussianBlur(shaded(bgr.astype(np.float32), skin), (0, 0), sigma_px),
        1 / (cv2.GaussianBlur(skin, (0, 0), sigma_px) + 1e-6),
    )
    blend = blurred(paint.astype(np.float32), 1.2)
    return cv2.convertScaleAbs(bgr + shaded(around - bgr, blend))
