"""Telling from the pictures alone whether one run of frames follows on from another."""

from collections.abc import Sequence
from enum import Enum
from itertools import pairwise
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from pigsim.edge.picture import Picture

FRAMES_EACH_SIDE = 8  # enough to see movement in video that shows each picture three times

_SAMPLE_PX = (160, 90)
_NOISE, _CLEAR_CHANGE = 4, 28  # grey levels
_STILL_SHARE = 0.001  # of the picture: the digits of a camera's clock, and far less than a pig
_UNEVEN_PACE = 1.5  # the most that one frame's change exceeds that of its neighbours
_MOST_OF_TRAVEL = 0.7  # one frame's change is well under that of a whole side
_NEAR_FRAMES, _MOST_OF_NEAR = 4, 1.1  # and hardly over that of three, even if two are repeats
_LEAST_SHARED = 0.35  # of the picture, between two views of one crowded corridor


class Continuity(Enum):
    FOLLOWS = "things move on across the join by one frame's worth"
    STILL = "little changes across the join, but too little moves to tell how long it took"
    LEAPS = "the picture changes across the join as it would over many frames"


def continuity(
    before: Sequence[Picture], after: Sequence[Picture], *, is_expected: bool = False
) -> Continuity:
    """How the first of `after` goes on from the last of `before`. Each side has no gap in it.

    Where one frame changes as much as several, as at a very low rate, a leap would not show. It is
    then taken for one, unless following on `is_expected`.
    """
    sides = _samples(list(before)[-FRAMES_EACH_SIDE:]), _samples(list(after)[:FRAMES_EACH_SIDE])
    across = _change(sides[0][-1], sides[1][0])
    # The second largest, since a key frame or a flash changes more than the pigs do.
    step = sorted([0.0, 0.0, *(_change(*pair) for side in sides for pair in pairwise(side))])[-2]
    # A side of a frame or two, at an end of the video, shows no travel either way.
    travels = [_change(side[0], side[-1]) for side in sides if len(side) > 2] or [0.0]
    # Pigs move in fits, so the frames next to the join show its pace best.
    ends = sides[0][-_NEAR_FRAMES:], sides[1][:_NEAR_FRAMES]
    near = [_change(end[0], end[-1]) for end in ends if len(end) > 2] or [0.0]
    most = min(_MOST_OF_TRAVEL * max(travels), _MOST_OF_NEAR * fmean(near) + _STILL_SHARE / 2)
    is_one_step = across <= _UNEVEN_PACE * step + _STILL_SHARE / 2 and (
        is_expected or across <= most
    )
    # A recorder that waits for movement stops and starts on the same picture, so both must move.
    if is_one_step and min(travels) > 2 * _STILL_SHARE:
        return Continuity.FOLLOWS
    return Continuity.STILL if is_one_step or across <= _STILL_SHARE else Continuity.LEAPS


def is_moving(pictures: Sequence[Picture]) -> bool:
    return _change(*_samples([pictures[0], pictures[-1]])) > 2 * _STILL_SHARE


def is_one_scene(one: Picture, other: Picture) -> bool:
    """Whether the floor and walls are the same, whatever the pigs have done."""
    first, second = _samples([one, other])
    return bool((np.abs(first - second) <= _NOISE).mean() > _LEAST_SHARED)


def _samples(pictures: Sequence[Picture]) -> list[NDArray[np.float64]]:
    return [picture.scaled(_SAMPLE_PX).mean(axis=2) for picture in pictures]


def _change(one: NDArray[np.float64], other: NDArray[np.float64]) -> float:
    """The share of the picture that differs."""
    levels = np.clip(np.abs(one - other), _NOISE, _CLEAR_CHANGE) - _NOISE
    return float(levels.mean()) / (_CLEAR_CHANGE - _NOISE)
