"""Picks the moments of a farm's recordings that differ most, in one pass and bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from pigsim.counting.feed import never
from pigsim.counting.gap import Gap
from pigsim.edge.picture import Picture, Size
from pigsim.edge.sources.source import Source

_STEP_S = 0.2
_GLANCE_PX = (48, 36)
_LIGHT_SIGMA_PX = 6
_BLACK_LEVEL = 16  # keeps the noise of a dark picture from counting as variety


class PickedMoment(NamedTuple):
    source: int  # its place among the sources
    pictures: tuple[Picture, ...]  # a photo, or two frames that can be checked against each other
    shown_px: Size
    glance: NDArray[np.float32]


def varied_moments(
    sources: Iterable[Source], most_frames: int, progress: Callable[[int, int], None]
) -> list[PickedMoment]:
    """In order of time. Whenever there are too many, the later of the two most alike goes."""
    kept: list[PickedMoment] = []
    for number, source in enumerate(sources):
        frames = round((source.duration_s or 0) * source.fps)
        for pictures in _candidates(source):
            first = pictures[0]
            kept.append(PickedMoment(number, pictures, source.shown_size_px(first), _glance(first)))
            while sum(len(moment.pictures) for moment in kept) > most_frames:
                closest = pdist([moment.glance for moment in kept]).argmin()
                del kept[np.triu_indices(len(kept), 1)[1][closest]]
            progress(first.index, max(frames, first.index))
    return kept


def _candidates(source: Source) -> Iterator[tuple[Picture, ...]]:
    waiting: list[Picture] = []
    due_s = 0.0
    for item in source.read(never):
        if source.is_photos:
            yield from [] if isinstance(item, Gap) else [(item,)]
        elif isinstance(item, Gap):  # the frames around one may be damaged
            waiting, due_s = [], item.end_s + _STEP_S
        elif item.time_s >= due_s:
            waiting, due_s = [*waiting, item], item.time_s + 0.95 * _STEP_S
            if len(waiting) == 2:
                yield tuple(waiting)
                waiting = []


def _glance(picture: Picture) -> NDArray[np.float32]:
    """What is in view, whatever the light: an empty corridor is much the same all day."""
    grey = cv2.cvtColor(picture.scaled(_GLANCE_PX), cv2.COLOR_BGR2GRAY).astype(np.float32)
    brightness = np.log(grey + _BLACK_LEVEL)
    return np.ravel(brightness - cv2.GaussianBlur(brightness, (0, 0), _LIGHT_SIGMA_PX))
