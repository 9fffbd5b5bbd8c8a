"""Where boxes lie: from the boxes of other frames, and from the line."""

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.tables import BoxTable, Floats, Ints


def frame_of(boxes: BoxTable, rows: Ints) -> Ints:
    """The position of each row's frame."""
    return np.searchsorted(boxes.frames.first_row, rows, "right") - 1


def nearest(boxes: BoxTable, rows: Ints, step: int, key: Ints | None = None) -> tuple[Ints, Floats]:
    """For each row, the other row `step` frames on that is most like it, and how far off it is.

    That is the most by which an edge differs, in the box's lengths; infinite if there is no such
    row. Given a `key` (N,), only rows with the same key are looked at.
    """
    bounds, frame = boxes.frames.first_row, frame_of(boxes, rows) + step
    first, stop = bounds.take(frame, mode="clip"), bounds.take(frame + 1, mode="clip")
    own = boxes.xyxy_px[rows]
    found, off_px = rows.copy(), np.full(len(rows), np.inf)
    asking = np.arange(len(rows))
    for place in range((stop - first).max(initial=0)):
        asking = asking[first[asking] + place < stop[asking]]
        other = first[asking] + place
        apart_px = abs(boxes.xyxy_px[other] - own[asking]).max(axis=1)
        is_better = (apart_px < off_px[asking]) & (other != rows[asking])
        if key is not None:
            is_better &= key[other] == key[rows[asking]]
        found[asking[is_better]], off_px[asking[is_better]] = other[is_better], apart_px[is_better]
    return found, off_px / (own[:, 2:] - own[:, :2]).max(axis=1, initial=1)


def best_rows(boxes: BoxTable, frames: Ints) -> Ints:
    """The row with the highest score in each of these frames, none of which is empty."""
    first_row, sizes = boxes.frames.first_row[:-1], boxes.frames.sizes
    highest = np.maximum.reduceat(boxes.score, first_row[sizes > 0])
    best = np.flatnonzero(boxes.score == np.repeat(highest, sizes[sizes > 0]))
    return best[np.searchsorted(best, first_row[frames])]


def across(gate: Gate, xyxy_px: Floats) -> tuple[Floats, Floats]:
    """How far past the line the centres of boxes are, and their extents across it, in pixels."""
    low, high = xyxy_px[:, :2], xyxy_px[:, 2:]
    return ((low + high) / 2 - gate.start_px) @ gate.normal, (high - low) @ np.abs(gate.normal)
