"""Pascal VOC labels, as labelImg saves them: one XML file a picture, in pixels."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from defusedxml import DefusedXmlException, ElementTree
from numpy.typing import NDArray

from pigsim.counting.files import read_text
from pigsim.detector.datasets.labels import Box, Labels, Malformed, within_limit
from pigsim.detector.datasets.pixel_labels import labelled_size, lines_of

_EDGES = ("xmin", "ymin", "xmax", "ymax")


def read_voc(file: Path, picture: Path, labels: Labels) -> None:
    """Add one file's boxes to `labels`, which has looked at the picture."""
    labels.boxes.setdefault(picture, [])
    with labels.reading(file):
        text = read_text(file)
        root = _parsed(text)
        stated = (_number(root, f"size/{side}", 0.0) for side in ("width", "height"))
        width, height = labelled_size(labels.thumbnails[picture].size_px, *stated)
        objects = within_limit(root.findall("object"))
        for labelled, line in zip(objects, lines_of(r"<object[\s>/]", text), strict=False):
            with labels.reading(file, line):
                left, top, right, bottom = (_number(labelled, f"bndbox/{edge}") for edge in _EDGES)
                name = labelled.findtext("name", "")
                box = Box(name, left / width, top / height, right / width, bottom / height)
                labels.add(picture, box)


def voc_text(picture: Path, size_px: tuple[int, int], xyxy_px: NDArray[np.floating]) -> str:
    root = Element("annotation")
    _fill(root, folder=picture.absolute().parent.name, filename=picture.name)
    _fill(SubElement(root, "size"), width=size_px[0], height=size_px[1], depth=3)
    for corners in np.hstack((np.floor(xyxy_px[:, :2]), np.ceil(xyxy_px[:, 2:]))).astype(int):
        labelled = SubElement(root, "object")
        _fill(labelled, name="pig", pose="Unspecified", truncated=0, difficult=0)
        _fill(SubElement(labelled, "bndbox"), **dict(zip(_EDGES, corners, strict=True)))
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


def _parsed(text: str) -> Element:
    try:
        root: Element = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise Malformed(f"not valid XML: {error}", error.position[0]) from None
    except DefusedXmlException:
        raise Malformed("declares XML entities, which labels have no use for") from None
    if root.tag != "annotation":
        raise Malformed(f"not Pascal VOC: it starts with <{root.tag}>, not <annotation>")
    return root


def _number(parent: Element, path: str, default: float | None = None) -> float:
    text = parent.findtext(path, "").strip()
    if not text and default is not None:
        return default
    try:
        return float(text)
    except ValueError:
        raise Malformed(f"{path} must be a number, not {text[:40]!r}") from None


def _fill(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = str(value)
