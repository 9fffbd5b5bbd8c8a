"""Makes a source's labels agree over time.

A thing that looks the same in several frames should be a pig in all of them or in none. So each
outline is looked for in the nearest frames, and takes the mean of its scores wherever it is seen,
with 0 for a frame that shows it and has no pig there. That drops a phantom which comes and goes.
Outlines that remain sure are then offered to every frame that shows the same thing, and the best
win. That fills misses, and gives a pig one box throughout: taught two, a detector gives both.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from pigsim.detector.teacher.pigs import Labelling, OutlinedPig, boxes_of, distinct
from pigsim.edge.photo_views import overlaps
from pigsim.edge.picture import Image

_NEAREST_FRAMES = 15
_COMPARED_SIDE_PX = 32
_SAME_LOOK = 0.85  # correlation
_FITS = (0.1, 0.7)  # the IoUs at which another frame's box gives no support, and full support
# How far a pig is looked for, in its own lengths. Later, a pig like it may have taken its place.
_REACH_IN_A_MOMENT, _REACH_AT_REST = 0.7, 0.1


class OutlinedFrame(NamedTuple):
    source: int
    moment: int
    bgr: Image
    labelling: Labelling


def agreed(
    frames: Sequence[OutlinedFrame], progress: Callable[[int, int], None] = lambda done, total: None
) -> list[OutlinedFrame]:
    """`frames`, which are in order of time, with their labels corrected by one another."""
    for passes_done, correct in enumerate((_rescored, _filled)):
        corrected = []
        for at, frame in enumerate(frames):
            progress(passes_done * len(frames) + at, 2 * len(frames))
            corrected.append(correct(frame, nearest(frames, at)))
        frames = corrected
    return corrected


def nearest(frames: Sequence[OutlinedFrame], at: int) -> list[OutlinedFrame]:
    """The other frames of the same source and size that are closest in order."""
    own = frames[at]
    others = (frames[n] for n in sorted(range(len(frames)), key=lambda n: abs(n - at))[1:])
    alike = [f for f in others if (f.source, f.bgr.shape) == (own.source, own.bgr.shape)]
    return alike[:_NEAREST_FRAMES]


def _rescored(frame: OutlinedFrame, others: Sequence[OutlinedFrame]) -> OutlinedFrame:
    own = frame.labelling.pigs
    scores = np.full((1 + len(others), len(own)), np.nan)
    scores[0] = boxes_of(own).score
    for row, other in zip(scores[1:], others, strict=True):
        seen = {at: there for at, pig in enumerate(own) if (there := _seen_in(other, pig, frame))}
        theirs, places = boxes_of(other.labelling.pigs), np.array([*seen], np.int64)
        fit = overlaps(boxes_of([*seen.values()]).xyxy_px, theirs.xyxy_px)
        # One to one, so that a pig which is now and then taken for two supports only one of them.
        ours, matches = linear_sum_assignment(fit, maximize=True)
        row[places] = 0
        row[places[ours]] = theirs.score[matches] * np.interp(fit[ours, matches], _FITS, (0, 1))
    means = np.nanmean(scores, axis=0).tolist()
    pigs = [pig._replace(score=mean) for pig, mean in zip(own, means, strict=True)]
    return frame._replace(labelling=frame.labelling._replace(pigs=pigs))


def _filled(frame: OutlinedFrame, others: Sequence[OutlinedFrame]) -> OutlinedFrame:
    copies = (_seen_in(frame, pig, other) for other in others for pig in other.labelling.sure)
    pigs = distinct([*frame.labelling.pigs, *filter(None, copies)], frame.bgr.shape)
    return frame._replace(labelling=frame.labelling._replace(pigs=pigs))


def _seen_in(frame: OutlinedFrame, pig: OutlinedPig, own: OutlinedFrame) -> OutlinedPig | None:
    """A pig of the frame `own`, moved to where `frame` shows the same thing, if it does."""
    length_px = max(pig.mask.shape)
    reach = _REACH_IN_A_MOMENT if frame.moment == own.moment else _REACH_AT_REST
    reach_px, step = round(reach * length_px), max(1, length_px // _COMPARED_SIDE_PX)
    left, top, right, bottom = pig.xyxy_px
    # The search starts whole steps from the pig, so that one at rest is matched exactly.
    x, y = (edge - min(edge, reach_px) // step * step for edge in (left, top))

    def sampled(bgr: Image) -> Image:
        return np.asarray(cv2.blur(bgr, (step, step))[::step, ::step])

    around = sampled(frame.bgr[y : bottom + reach_px, x : right + reach_px])
    # With a rim of floor, since a pig's own back may be featureless.
    mask = cv2.dilate(pig.mask[::step, ::step].astype(np.uint8), np.ones((3, 3), np.uint8))
    pattern = sampled(own.bgr[pig.window])
    likeness = cv2.matchTemplate(around, pattern, cv2.TM_CCOEFF_NORMED, mask=mask)
    _, best, _, (column, row) = cv2.minMaxLoc(np.nan_to_num(likeness, posinf=0, neginf=0))
    if best < _SAME_LOOK:
        return None
    room_y, room_x = np.subtract(frame.bgr.shape[:2], pig.mask.shape).tolist()
    return pig._replace(left_px=min(x + column * step, room_x), top_px=min(y + row * step, room_y))
