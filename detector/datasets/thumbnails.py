"""All that checking a dataset needs of a picture, so that each is decoded only once."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pigsim.edge.picture import Size
from pigsim.edge.sources.photos import read_image

_THUMBNAIL_SIDE_PX = 32


class Thumbnail(NamedTuple):
    size_px: Size
    """Of the whole picture."""
    cells: NDArray[np.float32]
    """Flat and grey, of mean 0 and deviation 1, which brightness and size leave alone."""


def read_thumbnail(path: Path) -> Thumbnail:
    grey = cv2.cvtColor(read_image(path), cv2.COLOR_BGR2GRAY).astype(np.float32)
    cells = cv2.resize(grey, (_THUMBNAIL_SIDE_PX,) * 2, interpolation=cv2.INTER_AREA).ravel()
    scaled = np.asarray((cells - cells.mean()) / (cells.std() + 1e-3), np.float32)
    return Thumbnail((grey.shape[1], grey.shape[0]), scaled)
