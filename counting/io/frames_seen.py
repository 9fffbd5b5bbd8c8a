"""What a frame without rows was: empty, never looked at, or lost while pigs were in view."""

from dataclasses import replace

import numpy as np

from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate
from pigsim.counting.io.looks import Looks
from pigsim.counting.io.neighbours import across, best_rows, frame_of, nearest
from pigsim.counting.tables import BoxTable, Detections, Flags, Floats, Frames, Ints, Tracks

_LEAST_TO_TELL_STRIDE = 16  # frames with rows
_LEAST_TO_TELL_PACE = 4  # steps between them
_WINDOW = 9  # steps
_FULL_RUN = 15  # steps of one frame in a row, which a slow device cannot take
_MOST_PACES = 4  # a longer step is not the device's own
_FARTHEST = 1.5  # lengths that a pig goes from one look to the next
_LEAST_HOLE_S = 1.0
_LONGEST_HIDDEN_S = 3.0  # for a lone pig that is then seen again
_WATCHED_S = 0.4  # a phantom does not last this long
_LEAST_MOVE = 0.1  # lengths, in that time


def frames_looked_at(
    boxes: Detections | Tracks, frame_count: int, fps: float, *, is_complete: bool
) -> tuple[Looks, float]:
    """All frames; or every nth; or, of a slow device, those with rows and an idle corridor's.

    Also gives the usual step between them. `boxes` lists only the frames that have rows. The writer
    of a file that `is_complete` would have listed its frames had it skipped any, so that is doubted
    only if it is plainly thinned.
    """
    filled = boxes.frames.index
    steps = np.diff(filled)
    stride = int(np.gcd.reduce(steps)) if len(filled) >= _LEAST_TO_TELL_STRIDE else 1
    is_long, is_skip = steps > stride, np.zeros(len(steps), bool)
    if is_long.sum() >= _LEAST_TO_TELL_PACE and not (is_complete and is_long.mean() < 0.9):
        is_skip = _skips(boxes, steps // stride)
    pace = float(steps[is_skip].mean()) if is_skip.sum() > (~is_long).sum() else stride
    step = round(pace / stride) * stride
    first, last = (filled[0], filled[-1]) if len(filled) else (0, 0)
    ends = [first % step, frame_count - 1 - (frame_count - 1 - last) % step][: 2 * frame_count]
    index = np.union1d(filled, np.array(ends, np.int64))
    is_filled = np.isin(index, filled)
    sizes, runs = np.zeros(len(index), np.int64), np.ones(len(index), np.int64)
    sizes[is_filled], runs[:-1] = boxes.frames.sizes, -(-np.diff(index) // step)
    runs[np.flatnonzero(is_filled)[:-1][is_skip]] = 1
    listed = replace(boxes, frames=Frames.of_sizes(index, index / fps, sizes))
    return Looks(listed, runs, step, fps), pace


def _skips(boxes: BoxTable, steps: Ints) -> Flags:
    """The steps among others of their size, over which pigs stay in view."""
    if np.convolve(steps > 1, np.ones(_WINDOW, np.int8)).max() < _LEAST_TO_TELL_PACE:
        return np.zeros(len(steps), bool)
    from scipy import ndimage  # slow to load, and most files never need it

    usual = ndimage.median_filter(steps, _WINDOW, mode="mirror")
    is_slow = (usual > 1) & (steps <= _MOST_PACES * usual)
    rows = best_rows(boxes, np.flatnonzero(is_slow))
    ids = boxes.track_id if isinstance(boxes, Tracks) else None
    _, off = nearest(boxes, rows, 1, ids)
    is_followed = np.zeros(len(steps), bool)
    is_followed[is_slow] = _is_strong(boxes, rows) & (off < (_FARTHEST if ids is None else np.inf))
    least_share = 0.5
    # In a file that has every frame elsewhere, scattered rows are more likely phantoms.
    if ndimage.maximum_filter1d(steps, _FULL_RUN).min() == 1:
        is_followed &= (2 * steps > usual) & (steps < 2 * usual) & (usual > 2)
        least_share = 0.85
    is_shown = ndimage.uniform_filter1d(is_followed.astype(float), 2 * _WINDOW) > least_share
    return np.asarray(is_slow & (steps > 1) & ndimage.maximum_filter1d(is_shown, 3 * _WINDOW))


def holes(boxes: BoxTable, gate: Gate) -> list[Gap]:
    """The stretches without rows that begin or end with pigs in full view.

    `gate` has the rate at which frames were looked at.
    """
    is_filled = boxes.frames.sizes > 0
    time_s = np.append(boxes.frames.time_s[is_filled], boxes.frames.time_s[-1])
    before = np.flatnonzero(np.diff(time_s) > max(_LEAST_HOLE_S, _MOST_PACES / gate.fps))
    if len(before) == 0:
        return []
    frames = boxes.frames.index[is_filled], time_s[:-1], boxes.frames.sizes[is_filled]
    boxes = BoxTable(Frames.of_sizes(*frames), boxes.xyxy_px, boxes.score)
    depth = across(gate, boxes.xyxy_px)
    lost, lost_early = _pigs_in_view(boxes, gate, depth, before, -1)
    found, found_late = _pigs_in_view(boxes, gate, depth, before + 1, 1)
    was_hidden = (lost == 1) & (found == 1) & (np.diff(time_s)[before] <= _LONGEST_HIDDEN_S)
    is_gap = (lost > 1) | (found > 1) | ((lost_early + found_late > 0) & ~was_hidden)
    reason = "the rows break off while pigs are in view"
    return [Gap(float(time_s[n]), float(time_s[n + 1]), reason) for n in before[is_gap]]


def _pigs_in_view(
    boxes: BoxTable, gate: Gate, depth: tuple[Floats, Floats], frames: Ints, way: int
) -> tuple[Ints, Ints]:
    """How many pigs each frame beside a hole has, and how many of them pass the line in the hole.

    `way` leads away from the hole. A pig at either end of the ground that the boxes cover is
    entering or leaving, and is not counted.
    """
    (past_px, extent_px), count = depth, len(boxes.frames) + 1
    is_beside = np.isin(np.arange(count - 1), frames)
    rows = np.flatnonzero(np.repeat(is_beside, boxes.frames.sizes))
    looks = max(2, round(_WATCHED_S * gate.fps))
    earlier, off = nearest(boxes, rows, way * looks)
    frame, time_s = frame_of(boxes, rows), boxes.frames.time_s
    took_s = abs(time_s[frame_of(boxes, earlier)] - time_s[frame])
    is_steady = (off < _FARTHEST) & (took_s < 1.5 * looks / gate.fps) & _is_strong(boxes, rows)
    reach_px = extent_px[rows] + 2 * abs(past_px[rows] - past_px[earlier]) / looks
    is_pig = is_steady & (past_px[rows] - reach_px > (past_px - extent_px / 2).min())
    is_pig &= past_px[rows] + reach_px < (past_px + extent_px / 2).max()
    nears_line = abs(past_px[rows]) < np.maximum(abs(past_px[earlier]), extent_px[rows] / 2)
    is_passing = is_pig & nears_line & (off > _LEAST_MOVE)
    pigs, passing = (np.bincount(frame[each], minlength=count) for each in (is_pig, is_passing))
    return pigs[frames], passing[frames]


def _is_strong(boxes: BoxTable, rows: Ints) -> Flags:
    sample = boxes.score[:: 1 + len(boxes) // 10_000]
    return np.asarray(boxes.score[rows] >= 0.6 * np.quantile(sample, 0.95))
