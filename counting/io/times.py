"""The timestamps that MOTChallenge lacks: in place of frame numbers, or in a file beside the boxes.

det.txt has det.times.csv, with the header `frame,time_s` and one row for each frame that was seen,
numbered from 1. It is written only where frames are missing or unevenly timed.
"""

import io
from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, read_text, write_csv
from pigsim.counting.gap import Gap
from pigsim.counting.io.neighbours import best_rows, nearest
from pigsim.counting.io.sequence_info import SequenceInfo
from pigsim.counting.limits import MAX_FRAMES
from pigsim.counting.tables import BoxTable, Floats, Frames, Ints

_HEADER = ("frame", "time_s")
_ONE_LOOK = 0.1  # of a frame's time
_ROWS_BEFORE = 200  # more than a frame holds
_ROUNDING_S = 0.0015  # some containers keep only milliseconds
_LEAST_JUMP_S, _LEAST_JUMP_STEPS = 0.5, 3.5  # a shorter pause is a varying frame rate


def times_file(boxes_path: AnyPath) -> Path:
    path = Path(boxes_path)
    return path.parent / f"{path.stem}.times.csv"  # `with_suffix` raises at the folder "."


def write_times(boxes_path: AnyPath, index: Ints, time_s: Floats) -> None:
    """Write the file if these frames need one, and otherwise remove any that is left over."""
    evenly_s = np.linspace(0, time_s.max(initial=0), len(index))
    if (index == np.arange(len(index))).all() and (abs(time_s - evenly_s) < _ROUNDING_S).all():
        times_file(boxes_path).unlink(missing_ok=True)
    elif Path(boxes_path).is_file():
        rows = zip((index + 1).tolist(), time_s.round(6).tolist(), strict=True)
        write_csv(times_file(boxes_path), _HEADER, rows)


def without_set_backs(clock: Ints, track_id: Ints, xyxy_px: Floats, per_s: float) -> Ints:
    """A column of frames or times, going on wherever it was set back while the pigs walked on.

    That is a clock step, a stray stamp or a counter that wraps. Rows that are in another order, or
    of two recordings, do not follow on like that, and are left as they are.
    """
    steps = np.diff(clock)
    back, changes = np.flatnonzero(steps < 0), np.count_nonzero(steps)
    if not 0 < len(back) < changes / 10 or steps[back].max() > -_LEAST_JUMP_S * per_s:
        return clock
    for row in back.tolist():
        before, box_px = slice(max(0, row - _ROWS_BEFORE), row + 1), xyxy_px[row + 1]
        is_near = abs(xyxy_px[before] - box_px).max(axis=1) <= 0.25 * max(box_px[2:] - box_px[:2])
        is_latest = abs(clock[before] - clock[row]) < _LEAST_JUMP_S * per_s / 2
        if not (is_near & is_latest & (track_id[before] == track_id[row + 1])).any():
            return clock
    usual = int(np.median(steps[steps > per_s / 1000] if steps.max() > per_s / 1000 else 1))
    # A stray stamp leaps as far the other way.
    ahead = np.flatnonzero(steps > _LEAST_JUMP_S * per_s)
    for row in back.tolist():
        beside = ahead[abs(ahead - row) <= _ROWS_BEFORE]
        steps[beside[abs(steps[beside] + steps[row]) < _LEAST_JUMP_S * per_s]] = usual
    steps[back] = usual
    going_on: Ints = np.append(0, steps.cumsum()) + clock[0]
    return going_on


def frames_of_times(path: Path, microseconds: Ints, fps: float) -> Ints:
    """Frame numbers from 0 for rows that have times. Rows of different looks never share one."""
    times, time_of_row = np.unique(microseconds, return_inverse=True)
    # A logger may read its clock anew for each row of a frame.
    is_new = np.diff(times, prepend=-np.inf) > _ONE_LOOK * 1e6 / fps
    times, frame_of_row = times[is_new], (is_new.cumsum() - 1)[time_of_row]
    order = np.arange(len(times))
    frames = np.maximum.accumulate(((times - times[:1]) * (fps / 1e6)).round() - order) + order
    if frames.max(initial=0) >= MAX_FRAMES:
        raise InputError(f"{path}: its times span over {MAX_FRAMES:,} frames. Check their unit.")
    return np.asarray(frames[frame_of_row], np.int64)


def read_times(
    boxes_path: AnyPath, boxes: BoxTable, fps: float, info: SequenceInfo
) -> tuple[Frames, list[Gap]]:
    """All the frames that were seen, given those with rows, and the gaps that the times show."""
    path = times_file(boxes_path)
    header, _, rows = read_text(path).strip().partition("\n")
    try:
        if tuple(header.strip().split(",")) != _HEADER or not rows:
            raise ValueError
        number, time_s = np.loadtxt(io.StringIO(rows), "i8,f8", delimiter=",", ndmin=1, unpack=True)
        if (np.diff(number) <= 0).any() or not np.isfinite(time_s).all():
            raise ValueError
    except ValueError:
        raise InputError(
            f"{path}: needs the header {','.join(_HEADER)}, then a time for each frame, in order."
        ) from None
    index, filled = number - 1, boxes.frames.index
    if len(unlisted := filled[~np.isin(filled, index)]):
        raise InputError(
            f"{path} gives no time for frame {unlisted[0] + 1}. "
            "Remove it if it belongs to an earlier file of boxes."
        )
    sizes = np.zeros(len(index), np.int64)
    sizes[np.searchsorted(index, filled)] = boxes.frames.sizes
    time_s, gaps = _steadied(index, time_s, boxes, fps, info) if len(index) > 1 else (time_s, [])
    return Frames.of_sizes(index, time_s, sizes), gaps


def _steadied(
    index: Ints, time_s: Floats, boxes: BoxTable, fps: float, info: SequenceInfo
) -> tuple[Floats, list[Gap]]:
    """Times without stray stamps or steps of the clock, and the gaps that remain.

    A time may jump where the frame numbers do not. If the pigs jump too, frames were lost;
    otherwise the clock was wrong.
    """
    steps, steps_s = np.diff(index), np.diff(time_s)
    period_s = float(np.median(steps_s / steps))
    due_s = steps * (period_s if period_s > 0 else 1 / fps)
    least_s = max(_LEAST_JUMP_S, _LEAST_JUMP_STEPS * float(np.median(due_s)))
    is_back, is_ahead = steps_s <= 0, steps_s - due_s > least_s
    is_stray = np.convolve(is_back, [1, 0, 1])[1:-1] > 0
    is_jump = np.zeros(len(steps), bool)
    if len(boxes):
        frame = np.searchsorted(boxes.frames.index, index).clip(max=len(boxes.frames) - 1)
        has_rows = boxes.frames.index[frame] == index
        asked = np.flatnonzero(is_ahead & ~is_stray & has_rows[:-1] & has_rows[1:])
        rows = best_rows(boxes, frame[asked])
        usual = np.minimum(nearest(boxes, rows, -1)[1], 0.5)
        is_jump[asked] = nearest(boxes, rows, 1)[1] > 0.15 + 3 * usual
    # The gaps that were saved with the boxes are in these times.
    is_wrong = is_back | (is_ahead & (is_stray | ~(is_jump | bool(info.gaps))))
    if is_wrong.any():
        start_s = time_s[1] - due_s[0] if is_back[0] else time_s[0]
        steps_s = np.where(is_wrong, due_s, steps_s)
        time_s = start_s + np.append(0, np.cumsum(steps_s))
    is_lost = (is_jump & (not info.gaps)) | ((steps_s > 2 * least_s) & (not info.is_complete))
    spans_s = np.column_stack((time_s[:-1], time_s[1:]))[is_lost].tolist()
    return time_s, [Gap(start_s, end_s, "frames are missing") for start_s, end_s in spans_s]
