"""X-AnyLabeling's labels, which are LabelMe's too: one JSON file a picture, in pixels."""

import json
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from pigsim.counting.files import read_text
from pigsim.detector.datasets.labels import Box, Labels, Malformed, within_limit
from pigsim.detector.datasets.pixel_labels import labelled_size, lines_of

_AREAS = ("rectangle", "rotation", "polygon", "quadrilateral", "mask")
_MARKS = ("point", "line", "linestrip")  # keypoints and the like, which bound no pig


class _File(msgspec.Struct, rename="camel"):
    shapes: list[Any]
    image_width: float | None = None
    image_height: float | None = None


class _Shape(msgspec.Struct):
    label: str | int
    points: list[tuple[float, float]]
    shape_type: str | None = None


def read_anylabeling(file: Path, picture: Path, labels: Labels) -> None:
    """Add one file's boxes and outlines to `labels`, which has looked at the picture."""
    labels.boxes.setdefault(picture, [])
    with labels.reading(file):
        text = read_text(file)
        contents = _parsed(text)
        size_px = labels.thumbnails[picture].size_px
        width, height = labelled_size(size_px, contents.image_width, contents.image_height)
        lines = lines_of(r'"label"\s*:', text)
        for values, line in zip(within_limit(contents.shapes), lines, strict=False):
            with labels.reading(file, line):
                shape = _shape(values)
                if shape.shape_type not in _MARKS:
                    xs, ys = (np.array(shape.points) / (width, height)).T.tolist()
                    labels.add(picture, Box.around(str(shape.label), xs, ys))


def anylabeling_text(
    picture: Path,
    size_px: tuple[int, int],
    xyxy_px: NDArray[np.floating],
    score: NDArray[np.floating],
) -> str:
    shapes = [
        {
            "label": "pig",
            "score": round(confidence, 3),
            "points": [[left, top], [right, top], [right, bottom], [left, bottom]],
            "group_id": None,
            "description": "model-labelled",
            "difficult": False,
            "shape_type": "rectangle",
            "flags": {},
            "attributes": {},
        }
        for (left, top, right, bottom), confidence in zip(
            xyxy_px.round(1).tolist(), score.tolist(), strict=True
        )
    ]
    contents: dict[str, Any] = {
        "version": "2.4.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": picture.name,
        "imageData": None,
        "imageHeight": size_px[1],
        "imageWidth": size_px[0],
    }
    return json.dumps(contents, indent=2) + "\n"


def _parsed(text: str) -> _File:
    try:
        return msgspec.convert(json.loads(text), _File, strict=False)
    except json.JSONDecodeError as error:
        raise Malformed(f"not valid JSON: {error.msg}", error.lineno) from None
    except (msgspec.ValidationError, RecursionError) as error:
        raise Malformed(f"not an X-AnyLabeling file: {error}") from None


def _shape(values: Any) -> _Shape:
    try:
        shape = msgspec.convert(values, _Shape, strict=False)
    except msgspec.ValidationError as error:
        raise Malformed(f"not a shape: {error}") from None
    if shape.shape_type not in (None, *_AREAS, *_MARKS):
        raise Malformed(f"a {shape.shape_type} is no box or outline. Redraw it as a rectangle")
    if shape.shape_type not in _MARKS and len(shape.points) < 2:
        raise Malformed("a box or outline needs two points or more")
    return shape
