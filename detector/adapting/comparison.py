"""Two exported detectors on the frames that were held back, as `count` would run them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pigsim.counting.tables import Floats
from pigsim.detector.evaluation.metrics import accuracy, match
from pigsim.edge.detector import Detector
from pigsim.edge.picture import Image
from pigsim.sim.render.pen import Still

SHOWN_SCORE = 0.25

_BOX_BGR = (60, 230, 60)


@dataclass(frozen=True)
class Showing:
    """How a detector does against the model-labelled pigs. The counts are at `SHOWN_SCORE`."""

    ap50: float
    found: int
    missed: int
    extra: int


def showing(detector: Detector, stills: Sequence[Still]) -> Showing:
    pictures = [match(*detector.detect(bgr, as_video=True), true) for bgr, true in stills]
    claims = np.concatenate([each.label[each.score >= SHOWN_SCORE, 0] for each in pictures])
    found, pigs = int((claims >= 0).sum()), sum(len(still.xyxy_px) for still in stills)
    return Showing(accuracy(pictures).map50, found, pigs - found, len(claims) - found)


def shown_boxes(detector: Detector, bgr: Image) -> Floats:
    xyxy_px, score = detector.detect(bgr, as_video=True)
    return xyxy_px[score >= SHOWN_SCORE]


def boxed_jpeg(bgr: Image, xyxy_px: Floats) -> bytes:
    canvas = bgr.copy()
    for left, top, right, bottom in xyxy_px.round().astype(int).tolist():
        cv2.rectangle(canvas, (left, top), (right, bottom), _BOX_BGR, 2)
    return cv2.imencode(".jpg", canvas, (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes()
