"""Record types for the kernels' state, and room for their output."""

import numpy as np

from pigsim.counting.tables import Floats


def reals(names: str) -> list[tuple[str, str]]:
    """Fields for `np.dtype`, one for each word of `names`."""
    return [(name, "f8") for name in names.split()]


def integers(names: str) -> list[tuple[str, str]]:
    return [(name, "i8") for name in names.split()]


def empty_columns(rows: int, *widths: int) -> list[Floats]:
    """Columns of (rows,) or (rows, width) in one block, which the system maps in far faster."""
    block, ends = np.empty(rows * sum(widths)), np.cumsum(widths).tolist()
    parts = (
        block[rows * (end - width) : rows * end] for end, width in zip(ends, widths, strict=True)
    )
    return [
        part.reshape(rows, width) if width > 1 else part
        for part, width in zip(parts, widths, strict=True)
    ]
