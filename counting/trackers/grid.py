"""Which of a frame's centres lie in or just beside a rectangle, found without trying each one.

Each axis of the picture is cut into cells. A word for each cell has a bit for every centre in an
earlier one, so two words give the centres between two cells.
"""

from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import inline_kernel
from pigsim.counting.kernel_stages import Box
from pigsim.counting.tables import Ints
from pigsim.counting.trackers.touching import list_bits

_CELLS = 64
_BITS = 63  # of a word, less its sign


class CentreGrid(NamedTuple):
    """Working memory. Call `empty`, `put` centres numbered from 0, `close`, and then find."""

    cells_a_px_x: float
    cells_a_px_y: float
    earlier: Ints  # (words, _CELLS + 1, 2)
    found: Ints

    @staticmethod
    def allocate(capacity: int, size_px: tuple[int, int]) -> "CentreGrid":
        earlier = np.zeros((capacity // _BITS + 1, _CELLS + 1, 2), np.int64)
        return CentreGrid(
            _CELLS / size_px[0], _CELLS / size_px[1], earlier, np.zeros(capacity, np.int64)
        )


@inline_kernel
def empty(grid: CentreGrid, count: int) -> None:
    earlier = grid.earlier
    for word in range(_words(count)):
        for cell in range(_CELLS + 1):
            earlier[word, cell, 0] = earlier[word, cell, 1] = 0


@inline_kernel
def put(grid: CentreGrid, number: int, x: float, y: float) -> None:
    (column, row), word, bit = _cell(grid, x, y), number // _BITS, 1 << number % _BITS
    grid.earlier[word, column + 1, 0] |= bit
    grid.earlier[word, row + 1, 1] |= bit


@inline_kernel
def close(grid: CentreGrid, count: int) -> None:
    earlier = grid.earlier
    for word in range(_words(count)):
        columns = rows = 0
        for cell in range(_CELLS + 1):
            columns, rows = columns | earlier[word, cell, 0], rows | earlier[word, cell, 1]
            earlier[word, cell, 0], earlier[word, cell, 1] = columns, rows


@inline_kernel
def find_within(grid: CentreGrid, count: int, area: Box) -> int:
    """List in `found`, in order, the centres in the cells that `area` touches; return how many."""
    (left, top), (right, bottom) = _cell(grid, area[0], area[1]), _cell(grid, area[2], area[3])
    found, earlier = 0, grid.earlier
    for word in range(_words(count)):
        bits = earlier[word, right + 1, 0] & ~earlier[word, left, 0]
        bits &= earlier[word, bottom + 1, 1] & ~earlier[word, top, 1]
        found = list_bits(int(bits), word * _BITS, grid.found, found)
    return found


@inline_kernel
def _words(count: int) -> int:
    return (count + _BITS - 1) // _BITS


@inline_kernel
def _cell(grid: CentreGrid, x: float, y: float) -> tuple[int, int]:
    """The outermost cells reach beyond the picture."""
    return _within(x * grid.cells_a_px_x), _within(y * grid.cells_a_px_y)


@inline_kernel
def _within(cells: float) -> int:
    return int(min(cells, _CELLS - 1.0) if cells > 0 else 0.0)
