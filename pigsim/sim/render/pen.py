"""Still pictures of pens, from above or aslant, with a box for each pig that can be seen."""

import math
from typing import NamedTuple, get_args

import cv2
import numpy as np
from scipy.ndimage import find_objects

from pigsim.counting.tables import Floats
from pigsim.sim.render import optics
from pigsim.sim.render.coats import herd_skin
from pigsim.sim.render.cutouts import NO_PHOTOS, RealPictures
from pigsim.sim.render.finishes import Finishes
from pigsim.sim.render.fittings import Fitter, beams
from pigsim.sim.render.huddles import Spot, settle
from pigsim.sim.render.lamps import radiance
from pigsim.sim.render.layers import Image, Layer, Size, shaded
from pigsim.sim.render.look import Floor, Look, between, choose_look, pick, stream
from pigsim.sim.render.pen_pigs import add_cutouts, add_pigs, whole_area_px
from pigsim.sim.render.rays import BLOCK
from pigsim.sim.render.scene import FAR_M, TEXTURE_WIDTH_PX, Scene
from pigsim.sim.render.viewpoint import Viewpoint

_LEAST_VISIBLE = 0.13  # share of a pig that earns it a box
_LEAST_GREY = 7  # a darker pixel shows nothing of a pig
_MOST_PIGS = 70
_FINER = 1.3  # pictures are drawn this much larger and then shrunk, which smooths their edges
_STEEPEST_FOR_CUTOUTS = 0.6  # they are flat, and were seen from above
_WHITE = (255, 255, 255)


class Still(NamedTuple):
    bgr: Image
    xyxy_px: Floats  # (N, 4) around what can be seen of each pig


class Staging(NamedTuple):
    """What kind of pen is shown, and from where."""

    # A steep range and a shallow one, in radians from straight down.
    tilts: tuple[tuple[float, float], tuple[float, float]] = ((0, 0.25), (0.25, 1.15))
    sow_share: float = 0.1  # of pens
    roused_share: float = 0.0  # of the pigs that would be lying, which stand instead


ANY_PEN = Staging()
# A camera on a wall shows legs and flanks, and one pig in front of another.
FROM_THE_SIDE = Staging(((0.65, 0.95), (0.85, 1.2)), sow_share=0, roused_share=0.35)


def pen_picture(
    seed: int, size: Size = (640, 640), photos: RealPictures = NO_PHOTOS, staging: Staging = ANY_PEN
) -> Still:
    """A pen in which pigs are from a sixteenth to two thirds as long as the picture is wide."""
    return pen_and_owners(seed, size, photos, staging)[0]


def pen_and_owners(
    seed: int, size: Size, photos: RealPictures, staging: Staging = ANY_PEN
) -> tuple[Still, Image]:
    """`pen_picture`, and the number of the pig at each pixel, or 0."""
    random = stream(seed, "squeeze")
    # Recorders and labelling tools often squeeze a wide picture into a squarer one.
    squeeze = math.sqrt(random.uniform(1.15, 1.8)) if random.random() < 0.25 else 1
    drawn_size = (round(_FINER * size[0] * squeeze), round(_FINER * size[1] / squeeze))
    look = choose_look(seed)
    light, owners, areas_px = _lit_pen(stream(seed, "pen"), look, drawn_size, photos, staging)
    if random.random() < 0.4:
        maps = optics.barrel(random, light)
        light = cv2.remap(light, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        owners = cv2.remap(owners, *maps, cv2.INTER_NEAREST)
    picture = optics.exposed(random, light, look, size)
    owners = cv2.resize(owners, size, interpolation=cv2.INTER_NEAREST_EXACT)
    if random.random() < 0.1:
        is_shown = optics.field_of_view(random, size)
        picture, owners = shaded(picture, is_shown), owners * is_shown
    is_lit = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) > _LEAST_GREY
    boxes = visible_boxes(owners, is_lit, [area_px / _FINER**2 for area_px in areas_px])
    return Still(optics.recorded(random, picture, look), boxes), owners


def visible_boxes(owners: Image, is_lit: Layer, whole_areas_px: list[float]) -> Floats:
    """Boxes around the pixels of each pig, numbered from 1, that shows enough of itself."""
    boxes = []
    for owner, window in enumerate(find_objects(owners), 1):
        if window is None:
            continue
        # Opening drops stray specks, such as a hoof that shows beyond a neighbour.
        mask = (owners[window] == owner).astype(np.uint8)
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        if (mask & is_lit[window]).sum() >= max(_LEAST_VISIBLE * whole_areas_px[owner - 1], 12):
            left, top, width, height = cv2.boundingRect(mask)
            left, top = left + window[1].start, top + window[0].start
            boxes.append((left, top, left + width, top + height))
    return np.array(boxes, np.float64).reshape(-1, 4)


def _lit_pen(
    random: np.random.Generator, look: Look, size: Size, photos: RealPictures, staging: Staging
) -> tuple[Layer, Image, list[float]]:
    """The light at each pixel, the pig there, and each pig's whole area."""
    has_sow = random.random() < staging.sow_share
    length_m = between(random, 0.35, 0.65) if has_sow else between(random, 0.5, 1.8)
    share = float(np.clip(math.exp(random.normal(-1.45 - 0.2 * has_sow, 0.42)), 1 / 16, 2 / 3))
    px_per_m = share * math.sqrt(size[0] * size[1]) / length_m
    tilt = pick(random, [random.uniform(*each) for each in staging.tilts], (2 + 5 * has_sow, 3))
    viewpoint = _viewpoint(random, size, px_per_m, tilt, max(1.4 * length_m, 1.5))
    points_px = random.uniform(-0.06, 1.06, (200, 2)) * size
    seen_m = viewpoint.floor_under(points_px, 0.2 * length_m, 2.6 * viewpoint.depth_of(np.zeros(3)))

    scene = Scene()
    finishes = Finishes(random, scene, look)
    fitter = Fitter(random, scene, finishes, headroom_m=0.6 * viewpoint.position_m[2])
    _lay_floor(random, scene, finishes, look, photos, px_per_m, seen_m)
    pens_m = _fence_off(random, fitter, viewpoint, seen_m, length_m)
    _furnish(random, fitter, seen_m, length_m)
    sows = [_sow(random, seen_m)] if has_sow else []
    spots = _herd(random, seen_m, pens_m, length_m, 1 / share**2, sows)
    for at in range(round(staging.roused_share * len(spots))):
        if not spots[at].place_m[2]:  # or it would stand on another pig
            spots[at] = spots[at]._replace(pose="standing")
    for spot in spots[: 1 if has_sow else 3] if random.random() < 0.06 + 0.6 * has_sow else ():
        fitter.crate(spot.place_m, spot.angle, spot.length_m)

    real_share = pick(random, (0, 0.35, 1), (5, 3, 1.5))
    real_share *= bool(photos.cutouts) and tilt < _STEEPEST_FOR_CUTOUTS
    drawn, skin = dict(enumerate(spots, 1)), herd_skin(random)
    if random.random() < 0.3:  # pigs that have taken on the colour of their floor
        skin = skin + (np.array((95, 110, 120), np.float32) - skin) * random.uniform(0.3, 0.9)
    real = {owner: drawn.pop(owner) for owner in list(drawn) if random.random() < real_share}
    add_pigs(random, scene, finishes, drawn, look, skin)
    add_cutouts(random, fitter, real, photos.cutouts, look, skin)

    sight = scene.seen_from(viewpoint)
    light = radiance(random, scene, viewpoint, sight, length_m, look)
    return light, sight.owner, [whole_area_px(spot, viewpoint) for spot in spots]


def _viewpoint(
    random: np.random.Generator, size: Size, px_per_m: float, tilt: float, lowest_m: float
) -> Viewpoint:
    half_diagonal_m = math.hypot(*size) / 2 / px_per_m
    distance_m = half_diagonal_m / math.tan(random.uniform(0.5, 0.95))
    distance_m = max(distance_m, lowest_m / math.cos(tilt))
    square = pick(random, (0, 1, 2, 3)) * math.pi / 2 + random.normal(0, 0.05)
    yaw = pick(random, (square, random.uniform(0, 2 * math.pi)), (2, 1 + 2 * tilt))
    return Viewpoint.aimed(size, px_per_m, distance_m, tilt, yaw, random.normal(0, 0.1 * tilt))


def _lay_floor(
    random: np.random.Generator,
    scene: Scene,
    finishes: Finishes,
    look: Look,
    photos: RealPictures,
    px_per_m: float,
    seen_m: Floats,
) -> None:
    px_per_m = max(0.8 * px_per_m, 60)
    finish = finishes.floor(look.floor, px_per_m)
    if photos.backgrounds and random.random() < 0.12:
        photo = cv2.resize(pick(random, photos.backgrounds), (TEXTURE_WIDTH_PX, TEXTURE_WIDTH_PX))
        finish = finish._replace(colour=scene.texture(photo))
    scene.add(BLOCK, beams((-FAR_M, 0, -1), (FAR_M, 0, -1), 2 * FAR_M, 2, _WHITE), finish)
    if random.random() < 0.35:  # a lying area or a mat
        other = finishes.floor(pick(random, get_args(Floor), (1, 4, 1, 1, 1, 1)), px_per_m)
        middle_m, (long_m, wide_m) = _on_floor(random, seen_m), np.ptp(seen_m, axis=0)
        half_m = (long_m * between(random, 0.1, 1), 0, 0)
        wide_m *= between(random, 0.15, 0.6)
        scene.add(BLOCK, beams(middle_m - half_m, middle_m + half_m, wide_m, 0.01, _WHITE), other)


def _fence_off(
    random: np.random.Generator,
    fitter: Fitter,
    viewpoint: Viewpoint,
    seen_m: Floats,
    length_m: float,
) -> list[Floats]:
    """Put up walls, and return the middle pen's corners and then those of its neighbours."""
    near_m, eye_m = np.array(((-0.7, -0.7), (0.7, 0.7))) * length_m, viewpoint.position_m[:2]
    extent_m = np.stack(
        (np.minimum(seen_m.min(0), near_m[0]), np.maximum(seen_m.max(0), near_m[1]))
    )
    hall_m = extent_m * np.where(random.random((2, 2)) < 0.25, random.uniform(0.4, 1, (2, 2)), 1.3)
    hall_m = np.stack((np.minimum(hall_m[0], eye_m - 0.3), np.maximum(hall_m[1], eye_m + 0.3)))
    hall_m = np.sign(near_m) * np.maximum(np.abs(hall_m), np.abs(near_m))
    is_fenced = random.random((2, 2)) < 0.55
    pen_m = hall_m * np.where(is_fenced, random.uniform(0.3, 0.7, (2, 2)), 1)
    pen_m = np.sign(near_m) * np.maximum(np.abs(pen_m), np.abs(near_m))

    def line(corners_m: Floats, axis: int, at_m: float) -> Floats:
        ends_m = np.column_stack((corners_m, (0, 0)))
        ends_m[:, axis] = at_m
        return ends_m

    neighbours_m = []
    for end, axis in np.ndindex(2, 2):
        fitter.outer_wall(*line(hall_m, axis, hall_m[end, axis]))
        if random.random() < 0.13:
            inside_m = pen_m[end, axis] - 0.3 * near_m[end, axis]
            fitter.trough(*line(pen_m * random.uniform(0.3, 1), axis, inside_m), length_m)  # type: ignore[call-arg]
        if is_fenced[end, axis]:
            fitter.fence(*line(hall_m if axis else pen_m, axis, pen_m[end, axis]))
            beyond_m = (hall_m if axis else pen_m).copy()
            beyond_m[1 - end, axis], beyond_m[end, axis] = pen_m[end, axis], hall_m[end, axis]
            if random.random() < 0.4:
                neighbours_m.append(beyond_m)
            elif random.random() < 0.5:
                fitter.fence(*line(hall_m, axis, float(beyond_m[:, axis].mean())))
    return [pen_m, *neighbours_m]


def _furnish(random: np.random.Generator, fitter: Fitter, seen_m: Floats, length_m: float) -> None:
    for _ in range(random.integers(7)):
        fitter.furniture(_on_floor(random, seen_m), length_m)
    for _ in range(pick(random, (0, 1, 2, 5), (4, 3, 2, 1))):
        fitter.pipe(_on_floor(random, seen_m), _on_floor(random, seen_m), length_m)
    for _ in range(pick(random, (0, 1, 3), (5, 2, 1))):
        fitter.junk(_on_floor(random, seen_m), length_m)
    for _ in range(pick(random, (0, 2, 6), (4, 3, 1))):
        fitter.oddment(_on_floor(random, seen_m), length_m)
    for _ in range(pick(random, (0, 1, 2), (7, 2, 1))):
        fitter.stockperson(_on_floor(random, seen_m))


def _on_floor(random: np.random.Generator, seen_m: Floats) -> Floats:
    return np.append(pick(random, seen_m), 0)


def _sow(random: np.random.Generator, seen_m: Floats) -> Spot:
    angle = pick(random, (0, 1, 2, 3, random.uniform(0, 4))) * math.pi / 2
    pose = pick(random, ("standing", "sitting", "on belly", "on side"), (3, 1, 2, 4))
    return Spot(0.5 * _on_floor(random, seen_m), angle, random.uniform(1.5, 2), pose)


def _herd(
    random: np.random.Generator,
    seen_m: Floats,
    pens_m: list[Floats],
    length_m: float,
    area_in_square_lengths: float,
    sows: list[Spot],
) -> list[Spot]:
    if random.random() < 0.03:
        return []
    density = random.uniform(0.15, 1) if sows else pick(random, random.uniform(0.2, (1.2, 4.5)))
    wanted = min(density * area_in_square_lengths, _MOST_PIGS)
    spots = sows
    for pen_m in pens_m:
        within_m = seen_m[((seen_m > pen_m[0]) & (seen_m < pen_m[1])).all(1)]
        count = math.ceil(wanted * len(within_m) / len(seen_m))
        spots = spots + settle(random, within_m, pen_m, length_m, count, sows)
    return spots
