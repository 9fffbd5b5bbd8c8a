"""YOLO text labels: a class number, then a box's centre and size or an outline, in shares."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pigsim.counting.files import read_text
from pigsim.detector.datasets.labels import Box, Labels, Malformed, within_limit

_ROUNDING = 0.01
_OUTLINE_REACH = 0.5  # turned boxes, written as outlines, have corners beyond the picture


def yolo_label_file(picture: Path) -> Path:
    """The same place under `labels` as the picture has under `images`, or else beside it."""
    parts = list(picture.with_suffix(".txt").parts)
    if "images" in parts:
        parts[len(parts) - 1 - parts[::-1].index("images")] = "labels"
    beside = picture.with_suffix(".txt")
    return beside if beside.is_file() and not Path(*parts).is_file() else Path(*parts)


def read_yolo(file: Path, picture: Path, names: Mapping[int, str], labels: Labels) -> None:
    """Add one file's boxes to `labels`. Without `names`, a class is named by its number."""

    def add(name: str, points: list[float]) -> None:
        if len(points) > 4:
            labels.add(picture, Box.around(name, points[0::2], points[1::2]))
        else:
            x, y, width, height = points
            labels.add(
                picture, Box(name, x - width / 2, y - height / 2, x + width / 2, y + height / 2)
            )

    labels.boxes.setdefault(picture, [])
    for_each_row(file, names, labels, add)


def for_each_row(
    file: Path, names: Mapping[int, str], labels: Labels, take: Callable[[str, list[float]], None]
) -> None:
    """Give `take` each row's class, and a box's four numbers or an outline's six or more."""
    with labels.reading(file):
        for line, text in enumerate(within_limit(read_text(file).rstrip().splitlines()), start=1):
            if fields := text.partition("#")[0].split():
                with labels.reading(file, line):
                    take(*_row(fields, names))


def yolo_text(xyxy: NDArray[np.floating], pig_class: int = 0) -> str:
    """A label file for pigs whose corners are in shares of the picture."""
    boxes = np.hstack(((xyxy[:, :2] + xyxy[:, 2:]) / 2, xyxy[:, 2:] - xyxy[:, :2]))
    return "".join("{} {:.6f} {:.6f} {:.6f} {:.6f}\n".format(pig_class, *box) for box in boxes)


def _row(fields: list[str], names: Mapping[int, str]) -> tuple[str, list[float]]:
    try:
        number, *values = map(float, fields)
    except ValueError:
        raise Malformed(
            f"expected numbers with decimal points, between spaces, not {' '.join(fields)[:60]!r}"
        ) from None
    if not number.is_integer() or number < 0 or (names and number not in names):
        raise Malformed(f"class {fields[0]} is not one of the dataset's class numbers")
    is_outline = len(values) >= 6 and len(values) % 2 == 0
    if not is_outline and len(values) not in (4, 5):
        raise Malformed(f"expected class, x, y, width and height, not {len(fields)} values")
    values = values if is_outline else values[:4]  # a fifth is a model's score, or CVAT's track id
    reach = _OUTLINE_REACH if is_outline else _ROUNDING
    if not all(-reach <= value <= 1 + reach for value in values):
        raise Malformed("coordinates must be shares of the picture from 0 to 1, not pixels")
    return names.get(int(number), str(int(number))), values
