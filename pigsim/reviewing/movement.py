"""Where and when a video's pixels change. No detector is asked, so a blind one hides nothing."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pigsim.counting.gate import Gate
from pigsim.counting.tables import Flags
from pigsim.edge.picture import Image, resized

BEAT_S = 0.5  # movement is kept for each of these
_TILES = 24  # along each side of the picture
_CELLS_IN_TILE = 4  # a cell averages away sensor noise, and is still far smaller than a pig
# A cell may change by so many grey levels and be still. In dim light a pig shows less.
_CHANGE, _CHANGE_OF_CONTRAST = (2.0, 6.0), 0.3


class Movement(NamedTuple):
    tiles: NDArray[np.uint8]  # (beats, bytes) a bit for each tile that changed

    def near(self, gate: Gate, within_share: float) -> Flags:
        """For each beat, whether anything changed within a share of the picture from the line."""
        tile_px = np.array(gate.frame_size_px) / _TILES
        rows, columns = np.divmod(np.arange(_TILES**2), _TILES)
        from_start_px = (np.column_stack((columns, rows)) + 0.5) * tile_px - gate.start_px
        along_px = (from_start_px @ gate.tangent).clip(0, gate.length_px)
        apart_px = np.hypot(*(from_start_px - np.outer(along_px, gate.tangent)).T)
        is_near = apart_px <= within_share * gate.frame_depth_px + np.hypot(*tile_px) / 2
        return np.asarray((self.tiles & np.packbits(is_near)).any(axis=1))


class MovementMeter:
    """Compares each cell with how it looked when it last changed, so slow change adds up."""

    def __init__(self) -> None:
        self._seen: Image | None = None
        self._beats: list[NDArray[np.uint8]] = []

    def look(self, image: Image, time_s: float) -> None:
        side = _TILES * _CELLS_IN_TILE
        cells = resized(np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)), (side, side))
        seen = cells if self._seen is None else self._seen
        allowed = np.clip(_CHANGE_OF_CONTRAST * cells.std(), *_CHANGE)
        is_changed = cv2.absdiff(cells, seen) > allowed
        self._seen = np.where(is_changed, cells, seen)
        tiles = np.packbits(is_changed.reshape((_TILES, _CELLS_IN_TILE) * 2).any(axis=(1, 3)))
        self._beats += [np.zeros_like(tiles)] * (int(time_s / BEAT_S) + 1 - len(self._beats))
        self._beats[-1] = self._beats[-1] | tiles

    @property
    def movement(self) -> Movement:
        return Movement(np.array(self._beats))
