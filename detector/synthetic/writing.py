"""Rendered training sets, written into an empty folder."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, write_text
from pigsim.detector.datasets.yolo_labels import yolo_text
from pigsim.detector.synthetic.corridors import any_corridor, corridor_stills
from pigsim.edge.sources.photos import write_image
from pigsim.sim.render.corridor import Renderer
from pigsim.sim.render.cutouts import NO_PHOTOS, RealPictures
from pigsim.sim.render.layers import size_of
from pigsim.sim.render.look import stream
from pigsim.sim.render.pen import Still, pen_picture
from pigsim.sim.scenario import Scenario
from pigsim.sim.simulate import simulate

Progress = Callable[[int, int], None]

_PICTURES_PER_GROUP = 8
_SHORTEST_CROP_PX = 8


def write_training_set(
    scenarios: Sequence[Scenario],
    out: AnyPath,
    *,
    pictures: int = 2000,
    pen_share: float = 0.0,
    validation_share: float = 0.1,
    side_px: int = 640,
    seed: int = 0,
    photos: RealPictures = NO_PHOTOS,
    progress: Progress | None = None,
) -> dict[str, int]:
    """Write `images/` and `labels/` in YOLO's layout, and return the pictures in each split.

    Corridor frames come from `scenarios` in turn, or from corridors of every kind if there are
    none. `pen_share` of the pictures show pens. No clip or look is in both splits.
    """
    if pictures < 2 or not 0 <= pen_share <= 1 or not 0 < validation_share < 1:
        raise InputError("a training set needs 2 or more pictures, and shares between 0 and 1.")
    if not 64 <= side_px <= 4096:
        raise InputError(f"a picture's longer side must be 64 to 4096 pixels, not {side_px}.")
    held_out = min(math.ceil(pictures * validation_share), pictures - 1)
    counts = {"train": pictures - held_out, "val": held_out}
    done = 0
    for split, count in counts.items():
        seeds = stream(seed, split)
        pens = round(count * pen_share)
        for name, still in _stills(scenarios, count - pens, pens, seeds, side_px, photos):
            write_still(out, f"{split}/{name}", still)
            done += 1
            if progress is not None:
                progress(done, pictures)
    return counts


def write_still(out: AnyPath, name: str, still: Still) -> None:
    """Write a picture as `images/NAME.jpg` and its boxes as `labels/NAME.txt`."""
    write_image(Path(out, "images", f"{name}.jpg"), still.bgr)
    shares = still.xyxy_px / np.tile(size_of(still.bgr), 2)
    write_text(Path(out, "labels", f"{name}.txt"), yolo_text(shares))


def write_identity_crops(
    scenarios: Sequence[Scenario],
    out: AnyPath,
    *,
    identities: int = 200,
    crops_each: int = 12,
    seed: int = 0,
    photos: RealPictures = NO_PHOTOS,
    progress: Progress | None = None,
) -> int:
    """Write a folder of crops for each of `identities` pigs, and return the number of crops.

    A pig's crops are spread over its time in view. Pigs of one clip share its floor and light, so
    that a network must tell them apart by their coats.
    """
    if identities < 1 or crops_each < 2:
        raise InputError("re-identification needs 1 or more pigs, with 2 or more crops each.")
    seeds = stream(seed, "identities")
    pigs = crops = number = barren = 0
    while pigs < identities:
        clip_seed = int(seeds.integers(2**31))
        clip = simulate(_scenario(scenarios, number, clip_seed), clip_seed)
        number += 1
        assert clip.perfect is not None
        boxes = clip.perfect.xyxy_px.round().astype(int)
        is_usable = (boxes[:, 2:] - boxes[:, :2]).min(1) >= _SHORTEST_CROP_PX
        ids, sightings = np.unique(clip.perfect.track_id[is_usable], return_counts=True)
        ids = ids[sightings >= crops_each][: min(identities - pigs, 24)]
        barren = 0 if len(ids) else barren + 1
        if barren > len(scenarios) + 5:
            raise InputError(f"no pig is in view for {crops_each} frames. Ask for fewer crops.")
        rows = []
        for pig in ids:
            own = np.flatnonzero(is_usable & (clip.perfect.track_id == pig))
            rows += own[
                ((np.arange(crops_each) + 0.5) * len(own) / crops_each).astype(int)
            ].tolist()
        renderer = Renderer(clip, photos=photos)
        positions = clip.perfect.frames.position_of_rows().tolist()
        for position, in_frame in groupby(sorted(rows), positions.__getitem__):
            bgr = renderer.frame(position)
            for row in in_frame:
                left, top, right, bottom = boxes[row]
                identity = f"{number:04}-{clip.perfect.track_id[row]:04}"
                write_image(Path(out, identity, f"{position:06}.jpg"), bgr[top:bottom, left:right])
        pigs, crops = pigs + len(ids), crops + len(rows)
        if progress is not None:
            progress(pigs, identities)
    return crops


def _scenario(scenarios: Sequence[Scenario], number: int, seed: int) -> Scenario:
    return scenarios[number % len(scenarios)] if scenarios else any_corridor(seed)


def _stills(
    scenarios: Sequence[Scenario],
    frames: int,
    pens: int,
    seeds: np.random.Generator,
    side_px: int,
    photos: RealPictures,
) -> Iterator[tuple[str, Still]]:
    for number, first in enumerate(range(0, frames, _PICTURES_PER_GROUP)):
        seed = int(seeds.integers(2**31))
        clip = simulate(_scenario(scenarios, number, seed), seed)
        count = min(_PICTURES_PER_GROUP, frames - first)
        for index, still in enumerate(corridor_stills(clip, count, seed, side_px, photos)):
            yield f"corridor-{seed}/{first + index:06}", still
    for index in range(pens):
        seed = int(seeds.integers(2**31))
        yield f"pen-{seed}/{index:06}", pen_picture(seed, (side_px, side_px * 3 // 4), photos)
