"""Corridors in the looks that a detector finds hard, which are rare among looks at random."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from pigsim.detector.synthetic.corridors import stills_at
from pigsim.edge.detector import Detector
from pigsim.edge.photo_views import overlaps
from pigsim.sim.clip import Clip
from pigsim.sim.render.look import stream
from pigsim.sim.render.pen import Still

_FRAMES, _BUSY_SHARE = 6, 0.7
_GREY_SHARE = 0.3  # a pig may differ from its floor in colour alone
_FOUND_IOU, _STRAY_IOU = 0.5, 0.1
_EASY_SCORE, _STRAY_SCORE = 0.66, 0.35


def hard_stills(
    clip: Clip, look_seeds: Iterable[int], side_px: int, detector: Detector
) -> Iterator[Still]:
    """Frames in each of the looks whose first frame is hard."""
    assert clip.perfect is not None
    pigs = clip.perfect.frames.sizes
    # In others the pigs are mostly coming or going, and those are hard in any look.
    busy = np.flatnonzero(pigs >= _BUSY_SHARE * pigs.max())
    for seed in look_seeds:
        random = stream(seed, "hard frames")
        stills = stills_at(clip, random.choice(busy, _FRAMES).tolist(), seed, side_px, random)
        if random.random() < _GREY_SHARE:
            stills = map(_in_grey, stills)
        if is_hard(first := next(stills), detector):
            yield first
            yield from stills


def is_hard(still: Still, detector: Detector) -> bool:
    """Whether the usual pig scores poorly, or something far from any pig has a box."""
    xyxy_px, score = detector.detect(still.bgr, as_video=True)
    fit = overlaps(still.xyxy_px, xyxy_px)
    of_pigs = (score * (fit >= _FOUND_IOU)).max(axis=1, initial=0)
    of_strays = score[fit.max(axis=0, initial=0) < _STRAY_IOU]
    is_weak = len(of_pigs) and np.median(of_pigs) < _EASY_SCORE
    return bool(is_weak or of_strays.max(initial=0) > _STRAY_SCORE)


def _in_grey(still: Still) -> Still:
    grey = cv2.cvtColor(still.bgr, cv2.COLOR_BGR2GRAY)
    return still._replace(bgr=np.dstack([grey] * 3))
