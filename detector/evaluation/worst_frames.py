"""The pictures in which a detector makes the most mistakes, with the mistakes drawn."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pigsim.detector.datasets.labels import LabelledPicture
from pigsim.detector.evaluation.metrics import Matched
from pigsim.edge.picture import Image, Picture
from pigsim.edge.sources.photos import read_image, write_image
from pigsim.outputs.kinds import WORST_FRAME

_DRAWN_SIDE_PX = 960
_LEGEND_HEIGHT_PX = 32
_FOUND, _PHANTOM, _MISSED = (90, 220, 60), (40, 40, 255), (255, 160, 0)  # BGR


class Mistakes(NamedTuple):
    picture: Path
    found: NDArray[np.floating]
    phantoms: NDArray[np.floating]
    missed: NDArray[np.floating]

    @property
    def total(self) -> int:
        return len(self.phantoms) + len(self.missed)


def worst_frames(
    pictures: Sequence[LabelledPicture], matched: Sequence[Matched], score: float, most: int
) -> list[Mistakes]:
    """Pictures with a missed pig or a phantom, at IoU 0.5 and `score`, the worst first."""
    judged = []
    for picture, (xyxy, scores, label, true_xyxy) in zip(pictures, matched, strict=True):
        kept, claimed = xyxy[scores >= score], label[scores >= score, 0]
        missed = np.delete(true_xyxy, claimed[claimed >= 0], axis=0)
        judged.append(Mistakes(picture.path, kept[claimed >= 0], kept[claimed < 0], missed))
    flawed = [mistakes for mistakes in judged if mistakes.total]
    return sorted(flawed, key=lambda mistakes: -mistakes.total)[:most]


def draw_mistakes(mistakes: Mistakes, path: Path) -> None:
    picture = Picture(0, 0.0, read_image(mistakes.picture))
    scale = _DRAWN_SIDE_PX / max(picture.size_px)
    width, height = (max(1, round(side * scale)) for side in picture.size_px)
    canvas: Image = np.zeros((height + _LEGEND_HEIGHT_PX, max(width, 500), 3), np.uint8)
    canvas[:height, :width] = picture.scaled((width, height))
    kinds = (
        ("found", mistakes.found, _FOUND, 1),
        ("phantom", mistakes.phantoms, _PHANTOM, 3),
        ("missed", mistakes.missed, _MISSED, 3),
    )
    for column, (name, boxes, colour, thickness) in enumerate(kinds):
        for left, top, right, bottom in (boxes * (width, height, width, height)).astype(int):
            cv2.rectangle(canvas, (left, top), (right, bottom), colour, thickness)
        origin = (10 + 160 * column, height + 22)
        text = f"{len(boxes)} {name}"
        cv2.putText(canvas, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.65, colour, 1, cv2.LINE_AA)
    write_image(path, canvas, comment=WORST_FRAME.mark)
