"""A farm's frames with pigs painted out: all of them, or only those that could not be labelled."""

from collections.abc import Sequence

import cv2
import numpy as np

from pigsim.detector.adapting.agreement import OutlinedFrame
from pigsim.detector.teacher.pigs import Mask, owners_of
from pigsim.edge.picture import Image, resized
from pigsim.sim.render.layers import as_image, blurred, covered, size_of

_DOUBTFUL_SCORE = 0.15
# As shares of the picture's longer side.
_RIM, _LEAST_PIG_WIDTH = 0.008, 0.02
_SAME_VIEW_GREYS = 12  # the median difference between two floors that may be patched together
_GUESSED_SHRINK = 4


def bare_floor(frame: OutlinedFrame, others: Sequence[OutlinedFrame]) -> Image:
    """What pigs hide is taken from other frames of the same view, and failing that is guessed."""
    floor, is_hidden = frame.bgr.copy(), _grown(_maybe_pig(frame), _RIM)
    for other in others:
        is_clear = ~_grown(_maybe_pig(other), _RIM)
        differences = cv2.absdiff(floor, other.bgr)[is_clear & ~is_hidden]
        if differences.size and np.median(differences) < _SAME_VIEW_GREYS:
            floor = _patched(floor, other.bgr, is_hidden & is_clear)
            is_hidden &= ~is_clear
    every = slice(None, None, _GUESSED_SHRINK)
    unknown = _grown(is_hidden, _RIM)[every, every].astype(np.uint8)
    guess = cv2.inpaint(floor[every, every], unknown, 3, cv2.INPAINT_TELEA)
    return _patched(floor, resized(np.asarray(guess), size_of(floor)), is_hidden)


def without_doubts(frame: OutlinedFrame, floor: Image) -> Image:
    """A pig that is left in with no label would teach the detector to miss pigs."""
    is_sure = owners_of(frame.labelling.sure, floor.shape) > 0
    unexplained = (_maybe_pig(frame) & ~_grown(is_sure, _RIM)).astype(np.uint8)
    is_doubt = cv2.morphologyEx(unexplained, cv2.MORPH_OPEN, _disc(floor, _LEAST_PIG_WIDTH / 2)) > 0
    return _patched(frame.bgr, floor, _grown(is_doubt, 2 * _RIM) & ~is_sure)


def _maybe_pig(frame: OutlinedFrame) -> Mask:
    pigs = [pig for pig in frame.labelling.pigs if pig.score >= _DOUBTFUL_SCORE]
    return np.asarray(frame.labelling.is_pig | (owners_of(pigs, frame.bgr.shape) > 0))


def _disc(picture: Image | Mask, radius: float) -> Image:
    side_px = 2 * round(radius * max(picture.shape)) + 1
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side_px, side_px)))


def _grown(mask: Mask, radius: float) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), _disc(mask, radius)) > 0


def _patched(bgr: Image, patch: Image, where: Mask) -> Image:
    return as_image(covered(bgr.astype(np.float32), patch, blurred(where.astype(np.float32), 1)))
