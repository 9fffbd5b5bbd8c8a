"""Labels pictures with a model, for a person to correct in a labelling tool."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, write_text
from pigsim.detector.datasets.anylabeling_labels import anylabeling_text
from pigsim.detector.datasets.description import names_near, numbers_called_pig
from pigsim.detector.datasets.loose_labels import SUFFIX_OF_FORMAT, label_files, suffix_of
from pigsim.detector.datasets.voc_labels import voc_text
from pigsim.detector.datasets.yolo_labels import yolo_label_file, yolo_text
from pigsim.edge.detector import Boxes, Detector
from pigsim.edge.picture import Image
from pigsim.edge.sources.photos import read_image


class Prelabelled(NamedTuple):
    pictures: int
    pigs: int
    already_labelled: int


def prelabel(
    folder: AnyPath,
    model: AnyPath | None = None,
    *,
    label_format: str = "x-anylabeling",
    min_score: float = 0.3,
    classes: Sequence[str] = (),
    teacher: bool = False,
    pretrained: AnyPath | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Prelabelled:
    """Write a label file beside each picture in `folder` that has none in any format.

    With `teacher`, the slow labeller of `pigsim.adapt` helps the model. Its pretrained models are
    downloaded, or read from the folder `pretrained`.
    """
    if pretrained is not None and not teacher:
        raise InputError("--pretrained holds the teacher's models. Add --teacher.")
    suffix = suffix_of(label_format)
    files_of = label_files(Path(folder), SUFFIX_OF_FORMAT.values())
    if not files_of:
        raise InputError(f"{folder}: not a folder with pictures in it.")
    waiting = [
        picture
        for picture, files in files_of.items()
        if not files and not yolo_label_file(picture.absolute()).exists()
    ]
    names_of = names_near(Path(folder))
    detect: Callable[[Image], Boxes] = Detector(model, classes=classes, min_score=min_score).detect
    if teacher:
        from pigsim.detector.teacher.teacher import Teacher  # needs the train extra

        helper = Teacher(Detector(model, classes=classes), pretrained)
        detect = partial(helper.detect, min_score=min_score)
    pigs = 0
    for done, picture in enumerate(waiting, start=1):
        bgr = read_image(picture)
        size_px = bgr.shape[1], bgr.shape[0]
        xyxy_px, score = detect(bgr)
        if label_format == "x-anylabeling":
            text = anylabeling_text(picture, size_px, xyxy_px, score)
        elif label_format == "voc":
            text = voc_text(picture, size_px, xyxy_px)
        else:
            names = names_of(picture.parent)
            text = yolo_text(xyxy_px / np.tile(size_px, 2), _pig_class(names, picture.parent))
            # labelImg cannot open YOLO labels without this file.
            if not (listing := picture.with_name("classes.txt")).exists():
                write_text(listing, "\n".join([names[n] for n in sorted(names)] or ["pig"]) + "\n")
        write_text(picture.with_suffix(suffix), text)
        pigs += len(score)
        if progress is not None:
            progress(done, len(waiting))
    return Prelabelled(len(waiting), pigs, len(files_of) - len(waiting))


def _pig_class(names: dict[int, str], folder: Path) -> int:
    """The number of pigs among the classes that a folder's YOLO labels already use."""
    pigs = numbers_called_pig(names)
    if not pigs and len(names) > 1:
        raise InputError(
            f"{folder}: no YOLO class is called pig. Rename one, or use another --format."
        )
    return min(pigs or names, default=0)
