"""Whether the ids in a file of tracks are those of pigs."""

from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.gap import Gap, merged
from pigsim.counting.gate import Gate
from pigsim.counting.io.neighbours import across, frame_of, nearest
from pigsim.counting.tables import NO_ID, Floats, Ints, Tracks

_ROWS_SAMPLED = 20_000
_LEAST_TO_TELL = 50  # rows
_NEAR = 0.5  # lengths from one frame to the next
_SAME_PIG = 0.25  # lengths within a frame
_LONGEST_PASSAGE_S = 10
_AS_DETECTIONS = "To track the boxes afresh, put skip in the id's place in --columns."


def ids_never_last(tracks: Tracks) -> bool:
    """Whether no id is in two rows, as with row numbers. The rows are then detections."""
    ids = tracks.track_id[tracks.track_id != NO_ID]
    is_unique = all(len(np.unique(part)) == len(part) for part in (ids[:_ROWS_SAMPLED], ids))
    return bool(is_unique and np.count_nonzero(tracks.frames.sizes) > 1)


def check_ids(tracks: Tracks, path: Path) -> None:
    """Refuse ids that are classes, or places in the frame."""
    first_row, ids = tracks.frames.first_row, tracks.track_id
    start = frame_of(tracks, np.argmax(ids != NO_ID, keepdims=True)).item()
    sample = tracks.between(
        start, np.searchsorted(first_row, first_row[start] + _ROWS_SAMPLED).item()
    )
    sample = sample.keeping_rows(sample.track_id != NO_ID)
    if len(sample) < _LEAST_TO_TELL:
        return
    sightings = np.column_stack((sample.frames.position_of_rows(), sample.track_id))
    if len(np.unique(sightings, axis=0)) < 0.85 * len(sample):
        raise InputError(
            f"{path}: ids repeat within frames, as if they were classes, the frame column held "
            f"seconds or the file held several runs. Name the columns with --columns, or give each "
            f"run its own file. {_AS_DETECTIONS}"
        )
    if _ids_are_places(sample.keeping_frames(sample.frames.sizes > 0)):
        raise InputError(
            f"{path}: the ids only number the boxes of each frame, and pass from pig to pig. "
            f"{_AS_DETECTIONS}"
        )


def _ids_are_places(tracks: Tracks) -> bool:
    """Whether each frame's ids run from the first without a break, and leap between boxes."""
    ids, sizes = tracks.track_id, tracks.frames.sizes
    highest = np.maximum.reduceat(ids, tracks.frames.first_row[:-1])
    if (highest == ids.min() + sizes - 1).mean() < 0.9:
        return False
    rows = np.arange(len(ids) - sizes[-1])
    frame = frame_of(tracks, rows)
    (own, own_off), (closest, _) = nearest(tracks, rows, 1, ids), nearest(tracks, rows, 1)
    # A pig that comes in at the edge is a sliver, and may grow by its whole length in a frame.
    lengths_px = (tracks.xyxy_px[:, 2:] - tracks.xyxy_px[:, :2]).max(axis=1, initial=1)
    own_off *= (lengths_px[rows] / np.median(lengths_px)).clip(max=1)
    steps = np.diff(tracks.frames.index)
    leaps = (own_off < np.inf) & (steps[frame] <= 2 * np.median(steps))
    usual = np.median(own_off[leaps]) if leaps.any() else 0
    leaps &= own_off > _NEAR
    # Places shift when a pig enters or leaves, even if the boxes keep their order.
    shifts = leaps & (own_off > 3 * usual) & (np.diff(sizes)[frame] != 0)
    return bool(shifts.any() or (leaps & (own != closest)).mean() > 0.03)


def untracked_pigs(tracks: Tracks, gate: Gate, path: Path) -> list[Gap]:
    """When boxes with no id walked over the line. Refuse a file in which most pigs did so."""
    ids = tracks.track_id
    if not (is_loose := ids == NO_ID).any():
        return []
    past_px, extent_px = across(gate, tracks.xyxy_px)
    depth = past_px / extent_px.clip(1)
    rows = np.flatnonzero(is_loose & (abs(depth) < 0.5))
    after, off = nearest(tracks, rows, 1, ids)
    twin, twin_off = nearest(tracks, rows, 0)
    is_copy = (twin_off < _SAME_PIG) & ~is_loose[twin]
    rows = rows[(off < _NEAR) & ((depth[rows] < 0) != (depth[after] < 0)) & ~is_copy]
    start, end = (_followed(tracks, rows, way, depth, gate.fps) for way in (-1, 1))
    crossed = (np.minimum(abs(depth[start]), abs(depth[end])) >= 0.5) & (
        depth[start] * depth[end] < 0
    )
    passages = np.unique(np.column_stack((start, end))[crossed], axis=0)
    tracked = len(np.unique(ids[~is_loose & (abs(depth) < 0.5)]))
    if len(passages) > tracked or (is_loose.mean() > 0.95 and len(ids) >= _LEAST_TO_TELL):
        raise InputError(
            f"{path}: {is_loose.mean():.0%} of the rows have no id, and counters pass over those. "
            f"{_AS_DETECTIONS}"
        )
    times_s = tracks.frames.time_s[frame_of(tracks, passages)].tolist()
    return merged(Gap(first, last, "a box with no id crossed the line") for first, last in times_s)


def _followed(tracks: Tracks, rows: Ints, way: int, depth: Floats, fps: float) -> Ints:
    """Where each of these boxes with no id is clear of the line, or else is lost."""
    rows, going = rows.copy(), np.arange(len(rows))
    for _ in range(round(_LONGEST_PASSAGE_S * fps)):
        if len(going := going[abs(depth[rows[going]]) < 0.5]) == 0:
            break
        is_moved = np.zeros(len(going), bool)
        for step in (1, 2, 3):  # over a miss or two
            found, off = nearest(tracks, rows[going], way * step, tracks.track_id)
            is_found = ~is_moved & (off < _NEAR)
            rows[going[is_found]] = found[is_found]
            is_moved |= is_found
        going = going[is_moved]
    return rows
