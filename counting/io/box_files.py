"""Files of boxes as tables, and tables as MOTChallenge files."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, replacing
from pigsim.counting.gap import Gap
from pigsim.counting.io.classes import pig_rows
from pigsim.counting.io.columns import Columns
from pigsim.counting.io.frames_seen import frames_looked_at
from pigsim.counting.io.layout import BoxLayout
from pigsim.counting.io.looks import Looks
from pigsim.counting.io.neighbours import nearest
from pigsim.counting.io.rows import FileRows, read_rows
from pigsim.counting.io.sequence_info import SequenceInfo, info_file
from pigsim.counting.io.times import (
    frames_of_times,
    read_times,
    times_file,
    without_set_backs,
    write_times,
)
from pigsim.counting.tables import NO_ID, Detections, Flags, Floats, Frames, Ints, Tracks

DETECTIONS_FILE = "det/det.txt"
TRUTH_FILE = "gt/gt.txt"

ClassChoice = Callable[[list[str]], Collection[str]]

# Above the scores of detectors that give no probability, and the class of any animal in COCO.
_LEAST_BEST_PERCENT = 25
_LEAST_CLIP_ROWS = 10
_ROWS_PER_WRITE = 65_536


class FlaggedLabels(NamedTuple):
    """The labels that are not to be considered, in the file's order."""

    frame: Ints  # from 0
    xyxy_px: Floats
    classes: list[str]


class BoxFile(NamedTuple):
    looks: Looks
    pace: float  # frames from one look to the next
    gaps: list[Gap]  # that a file of times shows
    columns: Columns | None
    flagged: FlaggedLabels | None


def read_boxes(
    path: AnyPath,
    fps: float,
    frame_count: int = 0,
    pigs_among: ClassChoice | None = None,
) -> Detections | Tracks:
    """Detections if no row has an id, and otherwise tracks, in at least `frame_count` frames.

    In a file of labels, the rows that are flagged as not to be considered are left out. A file
    with several classes is refused, unless `pigs_among` chooses from them.
    """
    info = SequenceInfo(frame_count=frame_count, is_complete=True)
    return read_box_file(Path(path), fps, info, BoxLayout(), pigs_among).looks.whole()


def read_box_file(
    path: Path,
    fps: float,
    info: SequenceInfo,
    layout: BoxLayout,
    pigs_among: ClassChoice | None = None,
) -> BoxFile:
    """A file's boxes in the frames that were looked at, with what else the reading showed."""
    rows = read_rows(path, layout)
    frame, track_id, xyxy_px, score, *_, columns = rows
    is_kept = _kept_rows(path, rows, layout, pigs_among)
    has_times = columns is not None and "frame" not in columns.positions
    frame = without_set_backs(frame, track_id, xyxy_px, 1e6 if has_times else fps)
    if has_times:
        frame = frames_of_times(path, frame, fps)
    else:  # frames are numbered from 1, unless the file itself starts at 0
        frame -= min(1, frame.min(initial=1))
    flagged = None
    if (column := rows.class_column) and (is_flagged := rows.is_flagged).any():
        classes = np.array(list(column.names))[column.numbers[is_flagged]].tolist()
        flagged = FlaggedLabels(frame[is_flagged], xyxy_px[is_flagged], classes)
    del rows, column  # so that sorting can free each column in turn
    frame_count = max(info.frame_count, frame.max(initial=-1) + 1)
    holds_detections = bool((track_id == NO_ID).all())
    if not is_kept.all():
        frame, track_id = frame[is_kept], track_id[is_kept]
        xyxy_px, score = xyxy_px[is_kept], score[is_kept]
    _mend_scores(score, holds_detections)
    restart = _restart(frame)
    if (frame[1:] < frame[:-1]).any():
        order = np.argsort(frame, kind="stable")
        frame, track_id = frame[order], track_id[order]
        xyxy_px, score = xyxy_px[order], score[order]
    first_row = np.flatnonzero(np.diff(frame, prepend=-1, append=-1))
    index = frame[first_row[:-1]]
    try:
        frames = Frames(index, index / fps, first_row if len(frame) else np.zeros(1, np.int64))
        filled: Detections | Tracks = Tracks(frames, xyxy_px, score, track_id)
        if holds_detections:
            filled = Detections(frames, xyxy_px, score)
        if restart is not None and (restart.is_crowded or _has_twins(filled)):
            raise InputError(
                f"the frame numbers go back from {restart.after + 1} and are used again, as with "
                "two recordings in one table. Give each its own file, or if it is one recording, "
                "sort the rows by frame."
            )
        if times_file(path).is_file():
            frames, gaps = read_times(path, filled, fps, info)
            looks = Looks(replace(filled, frames=frames), np.ones(len(frames), np.int64), 1, fps)
            return BoxFile(looks, 1, gaps, columns, flagged)
        looks, pace = frames_looked_at(filled, frame_count, fps, is_complete=info.is_complete)
        return BoxFile(looks, pace, [], columns, flagged)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _kept_rows(
    path: Path, rows: FileRows, layout: BoxLayout, pigs_among: ClassChoice | None
) -> Flags:
    if rows.columns and len(rows.frame) and not pigs_among:
        return pig_rows(path, rows, rows.columns, layout)
    is_kept = ~rows.is_flagged
    if pigs_among and (column := rows.class_column):
        is_kept &= column.is_of(pigs_among(column.present(is_kept)))
    return is_kept


def _mend_scores(score: Floats, holds_detections: bool) -> None:
    """Give the usual score to boxes that have none, and turn percentages into shares.

    One value at or under 0, well below all others, stands for none: MOTChallenge's -1, or the -0.1
    of a tracker on frames that its detector skipped. A detector's own low scores vary.
    """
    if (is_low := score <= 0).any() and (mark := score[is_low].min()) == score[is_low].max():
        if not is_low.all():
            if mark < 0 or score[~is_low].min() > 0.02 * score.max():
                score[is_low] = np.median(score[~is_low])
        elif mark < 0 or not holds_detections:
            score[:] = 1
    if score.min(initial=0) == 0 and _LEAST_BEST_PERCENT < score.max(initial=0) <= 100:
        score /= 100


class _Restart(NamedTuple):
    after: int  # the frame
    is_crowded: bool  # with several boxes in a frame, so that the rows are not listed pig by pig


def _restart(frame: Ints) -> _Restart | None:
    """Where a long run of rising frames follows another and covers the same frames."""
    starts = np.flatnonzero(frame[1:] < frame[:-1]) + 1
    if len(starts) == 0:
        return None
    first, last = np.append(0, starts), np.append(starts, len(frame)) - 1
    risen = np.append(0, np.cumsum(frame[1:] > frame[:-1]))
    frame_counts = risen[last] - risen[first] + 1
    # Shuffled frames make short runs, and rows that were written late make thin ones.
    is_long = frame_counts >= _LEAST_CLIP_ROWS
    is_crowded = last + 1 - first > 1.2 * frame_counts
    overlap = np.minimum(frame[last[1:]], frame[last[:-1]])
    overlap -= np.maximum(frame[first[1:]], frame[first[:-1]])
    restarts = is_long[1:] & is_long[:-1] & (overlap >= _LEAST_CLIP_ROWS)
    if not restarts.any():
        return None
    crowded = restarts & (is_crowded[1:] | is_crowded[:-1])
    return _Restart(frame[last[np.argmax(restarts.astype(int) + crowded)]], crowded.any())


def _has_twins(boxes: Detections | Tracks) -> bool:
    """Whether many rows share their frame with another of the same id, or with none, place."""
    rows = np.arange(0, len(boxes), 1 + len(boxes) // 10_000)
    if isinstance(boxes, Detections):
        return bool((nearest(boxes, rows, 0)[1] < 0.25).mean() > 0.1)
    rows = rows[boxes.track_id[rows] != NO_ID]
    return bool((nearest(boxes, rows, 0, boxes.track_id)[1] < np.inf).sum() > 0.05 * len(rows))


def write_boxes(path: AnyPath, table: Detections | Tracks, *, as_labels: bool = False) -> None:
    """Write a table whole or not at all; `as_labels` gives it the layout of `gt.txt`."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        append_boxes(file, table, as_labels=as_labels)
    write_times(path, table.frames.index, table.frames.time_s)
    if Path(path).is_file():
        info_file(path).unlink(missing_ok=True)  # it described the boxes that were here before


def append_boxes(file: TextIO, table: Detections | Tracks, *, as_labels: bool = False) -> None:
    """Add a table's rows to an open file."""
    frame = np.repeat(table.frames.index + 1, table.frames.sizes)
    track_id = table.track_id if isinstance(table, Tracks) else np.full(len(table), NO_ID)
    low, high = table.xyxy_px[:, :2], table.xyxy_px[:, 2:]
    columns = [frame, track_id, *low.T, *(high - low).T, *([] if as_labels else [table.score])]
    layout = "%d,%d,%.2f,%.2f,%.2f,%.2f," + ("1,1,1\n" if as_labels else "%.4f,-1,-1,-1\n")
    for first in range(0, len(table), _ROWS_PER_WRITE):
        chunk = (column[first : first + _ROWS_PER_WRITE].tolist() for column in columns)
        file.writelines(layout % row for row in zip(*chunk, strict=True))
