"""Reads a user's own pictures: pigs cut from outlined photos, and views of the empty corridor."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.io.file_names import IMAGE_SUFFIXES
from pigsim.counting.tables import Floats
from pigsim.detector.datasets.description import names_near, numbers_called_pig
from pigsim.detector.datasets.folders import files_under
from pigsim.detector.datasets.labels import Labels, refuse_bad_labels
from pigsim.detector.datasets.yolo_labels import for_each_row, yolo_label_file
from pigsim.edge.sources.photos import read_image
from pigsim.sim.render.cutouts import Cutout, RealPictures, cut_out
from pigsim.sim.render.layers import Image, size_of


def load_photos(cutouts: AnyPath | None = None, backgrounds: AnyPath | None = None) -> RealPictures:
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
    return RealPictures(tuple(pigs), tuple(map(read_image, empty)))


def outlined_photos(folder: AnyPath) -> Iterator[tuple[Image, list[Floats]]]:
    """Each photo that has a label file, with its outlines as (K, 2) pixels."""
    paths = picture_files(folder)
    names_of = names_near(Path(folder) if Path(folder).is_dir() else Path(folder).parent)
    for path in paths:
        if (labels := yolo_label_file(path.absolute())).is_file():
            image, outlines = read_image(path), _pig_outlines(labels, names_of(path.parent))
            yield image, [outline * size_of(image) for outline in outlines]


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


def _pig_outlines(file: Path, names: dict[int, str]) -> list[Floats]:
    """Those of the class called pig, or all if none is. Tools write boxes among the outlines."""
    pigs, outlines = [names[number] for number in numbers_called_pig(names)], []

    def take(name: str, points: list[float]) -> None:
        if len(points) > 4 and (name in pigs or not pigs):
            outlines.append(np.reshape(points, (-1, 2)))

    for_each_row(file, names, labels := Labels(), take)
    refuse_bad_labels(labels.bad)
    return outlines
