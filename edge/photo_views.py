"""Looking at a photo at several sizes, since nothing says how large its pigs are."""

from typing import cast

import cv2
import numpy as np

from pigsim.counting.io.sequence_info import Region
from pigsim.counting.tables import Floats
from pigsim.edge.detector import Boxes, Detector
from pigsim.edge.merging import LEFT_OUT, merged
from pigsim.edge.picture import Image, Picture, Size

_SMALL_ZOOM, _LARGE_ZOOM = 0.7, 1.4
# The large view costs more than both others, and helps only with pigs shorter than this.
_SMALL_PIG_PX, _SURE_SCORE = 56, 0.4


def usual_zooms(detector: Detector) -> tuple[float, ...]:
    """Those at which every photo is looked at."""
    return (_SMALL_ZOOM, 1.0) if detector.chooses_size else (1.0,)


def boxes_in_views(
    detector: Detector, picture: Picture, shown_px: Size, region: Region, size_px: Size
) -> Boxes:
    """The views' boxes, merged, in the pixels of a picture of `size_px`."""

    def view(zoom: float) -> Boxes:
        is_mirrored = zoom != 1  # so that the views' mistakes differ more
        part = (1 - region[2], region[1], 1 - region[0], region[3]) if is_mirrored else region
        framing = detector.framing(shown_px, part, as_video=False, zoom=zoom)
        shown = picture
        if is_mirrored:
            shown = Picture(0, 0.0, cast(Image, cv2.flip(picture.scaled(framing.scaled_px), 1)))
        output = detector.infer(framing.input_of(shown, detector.info.padding_grey))
        xyxy_px, score = detector.boxes(output, framing, size_px, as_video=False)
        if is_mirrored:
            xyxy_px[:, [0, 2]] = size_px[0] - xyxy_px[:, [2, 0]]
        return Boxes(xyxy_px, score)

    views = [view(zoom) for zoom in usual_zooms(detector)]
    if len(views) == 1:
        return views[0]
    sure_px = views[-1].xyxy_px[views[-1].score >= _SURE_SCORE]
    lengths = (sure_px[:, 2:] - sure_px[:, :2]).max(axis=1) / max(size_px)
    if not len(lengths) or np.median(lengths) * detector.info.photo_side_px < _SMALL_PIG_PX:
        views.append(view(_LARGE_ZOOM))
    xyxy_px, score = merged_views(views)
    kept = score >= detector.min_score(as_video=False)
    return Boxes(xyxy_px[kept], score[kept])


def merged_views(views: list[Boxes]) -> Boxes:
    """Boxes that overlap become their weighted mean, with the mean of each view's best score."""
    xyxy_px = np.concatenate([view.xyxy_px for view in views])
    score = np.concatenate([view.score for view in views])
    view_of = np.repeat(np.arange(len(views)), [len(view.score) for view in views])
    pigs = merged(xyxy_px, score)
    rows, best = pigs.pig_of_row != LEFT_OUT, np.zeros((len(pigs.xyxy_px), len(views)))
    np.maximum.at(best, (pigs.pig_of_row[rows], view_of[rows]), score[rows])
    mean_score = best.mean(axis=1)
    best_first = np.argsort(-mean_score, kind="stable")
    return Boxes(pigs.xyxy_px[best_first], mean_score[best_first])


def overlaps(some: Floats, others: Floats) -> Floats:
    """(N, M): the intersection over union of each of N boxes with each of M."""
    a, b = some[:, None], others[None]
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(min=0).prod(axis=2)
    areas = sum((boxes[..., 2:] - boxes[..., :2]).prod(axis=2) for boxes in (a, b))
    return np.asarray(shared / np.maximum(areas - shared, 1e-16))
