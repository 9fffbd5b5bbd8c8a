"""Finds pictures that are in two splits at once, or nearly so."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pigsim.detector.datasets.labels import LabelledPicture
from pigsim.detector.datasets.thumbnails import Thumbnail

_LEAST_CORRELATION = 0.98
# In standard deviations of a thumbnail. A fixed camera's frames correlate well whatever the pigs
# do, but a pig that has moved changes its own cells by more than this.
_GREATEST_LOCAL_CHANGE = 0.35
_CANDIDATES = 8
_ROWS_AT_ONCE = 256


class Duplicate(NamedTuple):
    picture: Path
    split: str
    original: Path
    original_split: str


def near_duplicates(
    splits: Mapping[str, Sequence[LabelledPicture]], thumbnails: Mapping[Path, Thumbnail]
) -> list[Duplicate]:
    """Pictures of pigs that repeat one in an earlier split. An empty corridor may recur."""
    places = [(each.path, split) for split, own in splits.items() for each in own if len(each.xyxy)]
    cells = np.array([thumbnails[path].cells for path, _ in places])
    found, start = [], 0
    for split in splits:
        end = start + sum(own == split for _, own in places)
        if start:
            found += [
                Duplicate(*places[start + row], *places[original])
                for row, original in _repeats(cells[start:end], cells[:start])
            ]
        start = end
    return found


def _repeats(new: NDArray[np.float32], known: NDArray[np.float32]) -> Iterator[tuple[int, int]]:
    # Every pair is compared: a k-d tree of so many cells is slower than this product.
    most = min(_CANDIDATES, len(known))
    for start in range(0, len(new), _ROWS_AT_ONCE):
        for row, sums in enumerate(new[start : start + _ROWS_AT_ONCE] @ known.T, start):
            alike = np.argpartition(sums, -most)[-most:]
            alike = alike[sums[alike] > _LEAST_CORRELATION * known.shape[1]]
            same = alike[np.abs(known[alike] - new[row]).max(axis=1) < _GREATEST_LOCAL_CHANGE]
            if len(same):
                yield row, same[sums[same].argmax()]
