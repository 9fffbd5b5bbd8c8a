"""Chooses the frames of a video that are worth labelling or training on."""

from collections import deque
from typing import Annotated, NamedTuple

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from pigsim.counting.settings import Settings, Share, validated
from pigsim.edge.picture import Picture

_COMPARED_SIDE_PX = 320
_WINDOW_RADIUS_PX, _WINDOW_SIGMA_PX = 5, 1.5
_LUMINANCE_FLOOR, _CONTRAST_FLOOR = (0.01 * 255) ** 2, (0.03 * 255) ** 2

Plane = NDArray[np.float32]


class FrameChoice(Settings, frozen=True):
    every: Annotated[int, msgspec.Meta(ge=1)] = 1
    """Only every so many frames is a candidate. The second paper takes every tenth."""
    similarity: Share = 0.95
    """A candidate whose SSIM with a recent kept frame is above this is dropped. 1 drops none."""
    window: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 5
    """How many of the latest kept frames a candidate is compared with."""


PAPERS_FILTER = FrameChoice()


class FrameFilter:
    """The first paper's sliding-window SSIM filter, for one video's frames in order."""

    def __init__(self, choice: FrameChoice) -> None:
        self._choice = choice = validated(FrameChoice, msgspec.to_builtins(choice), "frames")
        self._kept: deque[Structure] = deque(maxlen=choice.window)
        self.seen = 0

    def keeps(self, picture: Picture) -> bool:
        self.seen += 1
        if (self.seen - 1) % self._choice.every:
            return False
        if self._choice.similarity == 1:
            return True
        candidate = structure_of(picture)
        if any(ssim(candidate, kept) > self._choice.similarity for kept in reversed(self._kept)):
            return False
        self._kept.append(candidate)
        return True


class Structure(NamedTuple):
    """A small grey picture, with the parts of SSIM that need no other picture."""

    grey: Plane
    mean: Plane
    power: Plane  # the squared local mean, and half of the floor that keeps a ratio stable
    variance: Plane  # with half of its floor too


def structure_of(picture: Picture) -> Structure:
    # Shrinking also averages away sensor noise, which would make every frame look new.
    scale = min(1.0, _COMPARED_SIDE_PX / max(picture.size_px))
    width, height = (max(2 * _WINDOW_RADIUS_PX + 1, round(px * scale)) for px in picture.size_px)
    grey = cv2.cvtColor(picture.scaled((width, height)), cv2.COLOR_BGR2GRAY).astype(np.float32)
    mean = _local_mean(grey)
    power = mean * mean
    variance = _local_mean(grey * grey) - power
    power += _LUMINANCE_FLOOR / 2
    variance += _CONTRAST_FLOOR / 2
    return Structure(grey, mean, power, variance)


def ssim(one: Structure, other: Structure) -> float:
    """Mean structural similarity (Wang et al., 2004), or 0 for pictures of different sizes."""
    if one.grey.shape != other.grey.shape:
        return 0.0
    means = one.mean * other.mean
    covariance = _local_mean(one.grey * other.grey) - means
    shared = (means + _LUMINANCE_FLOOR / 2) * (covariance + _CONTRAST_FLOOR / 2)
    whole = (one.power + other.power) * (one.variance + other.variance)
    return 4 * float((shared / whole).mean())


def _local_mean(plane: Plane) -> Plane:
    """Under each Gaussian window that lies wholly within the plane."""
    radius = _WINDOW_RADIUS_PX
    blurred = cv2.GaussianBlur(plane, (2 * radius + 1,) * 2, _WINDOW_SIGMA_PX)
    return np.ascontiguousarray(blurred[radius:-radius, radius:-radius], np.float32)
