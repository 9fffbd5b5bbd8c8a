"""Still pictures of pens, from above or aslant, with a box for each pig that can be seen."""

import math
from typing import NamedTuple, get_args

import cv2
import numpy as np
from scipy.ndimage import find_objects

from pigsim.counting.tables import Floats
from pigsim.sim.render import anatomy, clutter, fittings, optics, surfaces
from pigsim.sim.render.coats import WHITES, dressed, herd_skin
from pigsim.sim.render.cutouts import NO_PHOTOS, RealPictures, cutout_relief
from pigsim.sim.render.huddles import Spot, settle
from pigsim.sim.render.layers import Image, Layer, Size, any_colour, near_colour, shaded
from pigsim.sim.render.look import Floor, Look, between, choose_look, pick, stream
from pigsim.sim.render.solids import relief, turn
from pigsim.sim.render.stage import Stage, Viewpoint

_LEAST_VISIBLE = 0.13  # share of a pig that earns it a box
_MOST_PIGS = 70
_SQUEEZED_SHARE = 0.2
_FLOOR_SIDE_PX = 640


class Still(NamedTuple):
    bgr: Image
    xyxy_px: Floats  # (N, 4) around what can be seen of each pig


def pen_picture(seed: int, size: Size = (640, 640), photos: RealPictures = NO_PHOTOS) -> Still:
    """A pen in which pigs are from a sixteenth to two thirds as long as the picture is wide."""
    random = stream(seed, "squeeze")
    if random.random() > _SQUEEZED_SHARE:
        return _pen(seed, size, photos)
    # Recorders and labelling tools often squeeze a wide picture into a squarer one.
    squeeze = math.sqrt(random.uniform(1.15, 1.8))
    wide_size = (round(size[0] * squeeze), round(size[1] / squeeze))
    bgr, xyxy_px = _pen(seed, wide_size, photos)
    return Still(cv2.resize(bgr, size), xyxy_px * np.tile(np.divide(size, wide_size), 2))


def _pen(seed: int, size: Size, photos: RealPictures) -> Still:
    random = stream(seed, "pen")
    look = choose_look(seed)
    length_m = between(random, 0.45, 1.55)
    pig_px = math.sqrt(size[0] * size[1]) * float(
        np.clip(math.exp(random.normal(-1.55, 0.42)), 1 / 16, 2 / 3)
    )
    on_photo = bool(photos.backgrounds) and random.random() < 0.12
    viewpoint = _viewpoint(random, size, pig_px / length_m, length_m, may_tilt=not on_photo)
    seen_m = viewpoint.floor_under(random.uniform(-0.06, 1.06, (200, 2)) * size, 0.25 * length_m)
    extent_m = np.stack((seen_m.min(0), seen_m.max(0)))
    light = turn(2, random.uniform(0, 2 * math.pi)) @ turn(0, random.uniform(0, 1))[2]

    if on_photo:
        stage, pens_m = Stage(viewpoint, _photo_floor(random, photos, size)), [extent_m * 2]
    else:
        stage = Stage(viewpoint, _floor(random, look, viewpoint, extent_m))
        pens_m = _fence_off(random, stage, extent_m, length_m)
    _furnish(random, stage, seen_m, length_m, light)

    real_share = pick(random, (0, 0.35, 1), (5, 4, 1.2)) if photos.cutouts else 0
    skin = herd_skin(random)
    if random.random() < 0.3:  # pigs that have taken on the colour of their floor
        floor_colour = stage.picture[::16, ::16].mean((0, 1)) * random.uniform(1, 1.3)
        skin = skin + (floor_colour - skin) * random.uniform(0.3, 0.9)
    areas_px: list[float] = []
    for spot in _herd(random, seen_m, pens_m, length_m, size[0] * size[1] / pig_px**2):
        facing = turn(2, spot.angle)
        view, px_per_m = viewpoint.seen_from(spot.place_m)
        if random.random() < real_share:
            figure = cutout_relief(random, pick(random, photos.cutouts))
            stoutness = random.uniform(0.9, 1.1 + 0.25 * length_m) / math.sqrt(view[2])
            frame = facing @ np.diag((1.05, stoutness, 1.5 if spot.pose == "standing" else 1))
        else:
            shape = anatomy.pig(random, spot.pose, min(spot.length_m - 0.4, 1.0))
            detail = float(np.clip(1.2 * px_per_m * spot.length_m, 64, 280))
            figure, frame = relief(random, shape, detail, view @ facing, light @ facing), facing
        sprite = dressed(random, figure, look, skin)
        owner = len(areas_px) + 1
        areas_px.append(stage.put_figure(sprite, spot.place_m, frame * spot.length_m, owner))

    picture = optics.lit(random, stage.picture, stage.height_m / length_m, pig_px, look)
    owners: Layer = stage.owner
    if random.random() < 0.35:
        maps = optics.barrel(random, picture)
        picture = cv2.remap(picture, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        owners = cv2.remap(owners, *maps, cv2.INTER_NEAREST)
    if random.random() < 0.12:
        is_shown = optics.field_of_view(random, size)
        picture, owners = shaded(picture, is_shown), owners * is_shown
    return Still(optics.recorded(random, picture, look), visible_boxes(owners, areas_px))


def visible_boxes(owners: Image, whole_areas_px: list[float]) -> Floats:
    """Boxes around the pixels of each pig, numbered from 1, that shows enough of itself."""
    boxes = []
    for owner, window in enumerate(find_objects(owners), 1):
        if window is None:
            continue
        # Opening drops stray specks, such as a hoof that shows beyond a neighbour.
        mask = (owners[window] == owner).astype(np.uint8)
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        if cv2.countNonZero(mask) >= max(_LEAST_VISIBLE * whole_areas_px[owner - 1], 1):
            left, top, width, height = cv2.boundingRect(mask)
            left, top = left + window[1].start, top + window[0].start
            boxes.append((left, top, left + width, top + height))
    return np.array(boxes, np.float64).reshape(-1, 4)


def _viewpoint(
    random: np.random.Generator, size: Size, px_per_m: float, length_m: float, may_tilt: bool
) -> Viewpoint:
    half_diagonal_m = math.hypot(*size) / 2 / px_per_m
    distance_m = max(half_diagonal_m / math.tan(random.uniform(0.45, 0.85)), 2.2 * length_m)
    # Further over than this, a corner of the picture would look along the floor.
    steepest = 1.3 - math.atan(half_diagonal_m / distance_m)
    tilt = steepest * random.uniform(0.15, 1.1) if may_tilt and random.random() < 0.6 else 0.0
    yaw = pick(random, (random.normal(0, 0.04), random.uniform(0, math.pi)), (2, 1))
    return Viewpoint.aimed(size, px_per_m, distance_m, tilt, yaw)


def _floor(
    random: np.random.Generator, look: Look, viewpoint: Viewpoint, extent_m: Floats
) -> Layer:
    px_per_m = max(viewpoint.seen_from(np.zeros(3))[1] * 0.9, 60)
    size = (_FLOOR_SIDE_PX, _FLOOR_SIDE_PX)
    texture = surfaces.floor(random, look.floor, size, px_per_m)
    if random.random() < 0.4:  # a lying area or a mat
        rows = int(random.integers(100, 400))
        other = pick(random, get_args(Floor), (1, 4, 1, 1, 1, 1))
        texture[:rows] = surfaces.floor(random, other, (size[0], rows), px_per_m)
    texture = surfaces.soiled(random, texture, look.dirt)
    corner_m = np.append(extent_m.mean(0) - _FLOOR_SIDE_PX / 2 / px_per_m, 0)
    homography = viewpoint.plane(corner_m, (1 / px_per_m, 0, 0), (0, 1 / px_per_m, 0))
    return cv2.warpPerspective(texture, homography, viewpoint.size, borderMode=cv2.BORDER_REFLECT)


def _photo_floor(random: np.random.Generator, photos: RealPictures, size: Size) -> Layer:
    photo = pick(random, photos.backgrounds)
    height, width = photo.shape[:2]
    angle, zoom = pick(random, (0, 90, 180, 270)) + random.normal(0, 8), between(random, 0.9, 1.6)
    placing: Layer = cv2.getRotationMatrix2D((width / 2, height / 2), angle, zoom * size[0] / width)
    placing[:, 2] += (np.subtract(size, (width, height))) / 2 + random.normal(0, 0.08 * size[0], 2)
    return cv2.warpAffine(photo, placing, size, borderMode=cv2.BORDER_REFLECT).astype(np.float32)


def _fence_off(
    random: np.random.Generator, stage: Stage, extent_m: Floats, length_m: float
) -> list[Floats]:
    """Put up fences, and return the middle pen's corners and then those of its neighbours."""
    far_m = extent_m * 1.3
    pen_m = np.where(
        random.random((2, 2)) < 0.55, extent_m * random.uniform(0.4, 0.85, (2, 2)), far_m
    )
    pen_m = np.sign(pen_m) * np.maximum(np.abs(pen_m), 0.5 * length_m)
    neighbours_m = []
    for end, axis in zip(*np.nonzero(np.abs(pen_m) < np.abs(far_m)), strict=True):
        line_m = (extent_m if axis else pen_m).copy()
        line_m[:, axis] = pen_m[end, axis]
        fittings.fence(random, stage, line_m[0], line_m[1])
        beyond_m = (far_m if axis else pen_m).copy()
        beyond_m[1 - end, axis], beyond_m[end, axis] = pen_m[end, axis], far_m[end, axis]
        if random.random() < 0.4:
            neighbours_m.append(beyond_m)
    return [pen_m, *neighbours_m]


def _furnish(
    random: np.random.Generator, stage: Stage, seen_m: Floats, length_m: float, light: Floats
) -> None:
    for _ in range(random.integers(5)):
        fittings.furniture(random, stage, pick(random, seen_m), length_m)
    for _ in range(pick(random, (0, 1, 2, 5), (4, 3, 2, 1))):
        colour = pick(random, (near_colour(random, pick(random, WHITES)), any_colour(random, 0.4)))
        height_m = min(random.uniform(0.7, 1.3) * length_m, 0.5 * stage.viewpoint.position_m[2])
        start_m, end_m = pick(random, seen_m), pick(random, seen_m)
        along_m = np.append(end_m - start_m, 0) + 0.01
        thick_m = between(random, 0.01, 0.12) * length_m
        fittings.pipe(stage, colour, np.append(start_m, height_m), along_m, thick_m)
    for _ in range(pick(random, (0, 3, 7, 14), (2, 3, 3, 1))):
        pale = near_colour(random, pick(random, WHITES), 0.25)
        colour = pick(random, (pale, surfaces.wall_colour(random), any_colour(random, 0.5)))
        clutter.oddment(random, stage, pick(random, seen_m), length_m, colour)
    if random.random() < 0.15:
        fittings.stockperson(random, stage, pick(random, seen_m), light)


def _herd(
    random: np.random.Generator,
    seen_m: Floats,
    pens_m: list[Floats],
    length_m: float,
    area_in_square_lengths: float,
) -> list[Spot]:
    if random.random() < 0.03:
        return []
    wanted = min(random.uniform(0.2, 3.2) * area_in_square_lengths, _MOST_PIGS)
    spots: list[Spot] = []
    for pen_m in pens_m:
        within_m = seen_m[((seen_m > pen_m[0]) & (seen_m < pen_m[1])).all(1)]
        count = math.ceil(wanted * len(within_m) / len(seen_m))
        spots += settle(random, within_m, pen_m, length_m, count)
    return spots
