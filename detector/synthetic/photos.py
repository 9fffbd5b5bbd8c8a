"""Reads a user's own pictures: pigs cut from outlined photos, and views of the empty corridor."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, read_text
from pigsim.counting.tables import Floats
from pigsim.detector.datasets.folders import files_under
from pigsim.detector.datasets.yolo_labels import yolo_label_file
from pigsim.edge.sources.photos import IMAGE_SUFFIXES, read_image
from pigsim.sim.render.cutouts import Cutout, Photos, cut_out
from pigsim.sim.render.layers import Image, size_of


def load_photos(cutouts: AnyPath | None = None, backgrounds: AnyPath | None = None) -> Photos:
    """Read a folder of photos with YOLO outlines, and a picture or folder of empty corridors."""
    pigs: list[Cutout] = []
    if cutouts is not None:
        for image, outlines in outlined_photos(cutouts):
            pigs += filter(None, (cut_out(image, outline) for outline in outlines))
        if not pigs:
            raise InputError(
                f"{cutouts}: no outline shows a whole pig. Give photos in images/, with YOLO "
                "polygons (not boxes) in labels/, of pigs that are clear of the photo's edges."
            )
    empty = [] if backgrounds is None else picture_files(backgrounds)
    return Photos(tuple(pigs), tuple(map(read_image, empty)))


def outlined_photos(folder: AnyPath) -> Iterator[tuple[Image, list[Floats]]]:
    """Each photo that has a label file, with its outlines as (K, 2) pixels."""
    for path in picture_files(folder):
        if (labels := yolo_label_file(path.absolute())).is_file():
            image = read_image(path)
            yield image, [outline * size_of(image) for outline in _read_outlines(labels)]


def picture_files(place: AnyPath) -> list[Path]:
    """A picture, or all those in and under a folder, in name order."""
    root = Path(place)
    if root.is_file():
        return [root]
    if not root.is_dir():
        raise InputError(f"{place}: no such file or folder. Check the path.")
    found = files_under(root, IMAGE_SUFFIXES)
    if not found:
        raise InputError(f"{place}: holds no pictures ({', '.join(IMAGE_SUFFIXES)}).")
    return found


def _read_outlines(path: Path) -> Iterator[Floats]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if len(line.split()) in (0, 5):  # labelling tools write boxes among the outlines
            continue
        try:
            outline = np.array(line.split()[1:], np.float64).reshape(-1, 2)
        except ValueError:
            outline = np.empty((0, 2))
        if len(outline) < 3 or not (np.abs(outline - 0.5) <= 0.55).all():
            raise InputError(
                f"{path}, line {number}: not an outline. Write a class, then x and y from 0 to 1 "
                "for three or more points."
            )
        yield outline
