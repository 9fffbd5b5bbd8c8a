"""MOTChallenge files and folders, as tables.

The format has no timestamps, so every frame up to the last is present, empty or not, unless a
file of times beside it says otherwise, or only every nth frame has rows.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, replacing
from pigsim.counting.gate import Gate
from pigsim.counting.io.box_fit import check_boxes_fit
from pigsim.counting.io.rows import read_rows
from pigsim.counting.io.sequence_info import info_file
from pigsim.counting.io.times import read_times, times_file, write_times
from pigsim.counting.limits import MIN_FPS
from pigsim.counting.tables import NO_ID, Detections, Frames, Ints, Tracks

DETECTIONS_FILE = "det/det.txt"
TRUTH_FILE = "gt/gt.txt"

# Above the scores of detectors that give no probability, and the class of any animal in COCO.
_LEAST_BEST_PERCENT = 25
_LEAST_TO_TELL_STEP = 16  # frames with rows
_ROWS_PER_WRITE = 65_536


def boxes_file(source: AnyPath) -> Path:
    """The file to count: the source itself, or a folder's detections, or else its labels."""
    source = Path(source)
    if not source.is_dir():
        return source
    for name in (DETECTIONS_FILE, TRUTH_FILE):
        if (source / name).is_file():
            return source / name
    holds_several = any(any(source.glob(f"*/{name}")) for name in (DETECTIONS_FILE, TRUTH_FILE))
    advice = f" Name the folders within it, as in {source / '*'}" if holds_several else ""
    raise InputError(
        f"{source}: a MOTChallenge folder needs {DETECTIONS_FILE} or {TRUTH_FILE}.{advice}"
    )


def read_boxes(
    path: AnyPath,
    fps: float,
    frame_count: int = 0,
    pigs_among: Callable[[list[str]], Collection[str]] | None = None,
) -> Detections | Tracks:
    """Detections if every id is -1, and otherwise tracks, in at least `frame_count` frames.

    In a file of labels, the rows that are flagged as not to be considered are left out. A file
    with several classes is refused, unless `pigs_among` chooses from them.
    """
    path = Path(path)
    rows = read_rows(path)
    frame, track_id, xyxy_px, score = rows[:4]
    # Frames are numbered from 1, unless the file itself starts at 0.
    frame -= min(1, frame.min(initial=1))
    frame_count = max(frame_count, frame.max(initial=-1) + 1)
    holds_detections = bool((track_id == NO_ID).all())
    is_kept = np.ones(len(score), bool)
    if (score == -1).all():  # the format's "not given"
        score[:] = 1
    elif rows.is_labels and not holds_detections and score.any():
        is_kept = score != 0
    if rows.classes:
        classes = [rows.classes[number] for number in np.unique(rows.class_number[is_kept])]
        is_kept &= rows.is_of(pigs_among(classes) if pigs_among else _only_class(path, classes))
    if not is_kept.all():
        frame, track_id = frame[is_kept], track_id[is_kept]
        xyxy_px, score = xyxy_px[is_kept], score[is_kept]
    del rows  # so that sorting can free each column in turn
    if score.min(initial=0) == 0 and _LEAST_BEST_PERCENT < score.max(initial=0) <= 100:
        score /= 100
    if (frame[1:] < frame[:-1]).any():
        order = np.argsort(frame, kind="stable")
        track_id, xyxy_px, score = track_id[order], xyxy_px[order], score[order]
    try:
        if times_file(path).is_file():
            frames = read_times(path, frame)
        else:
            frames = _frames_seen(np.bincount(frame, minlength=frame_count), fps)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if holds_detections:
        return Detections(frames, xyxy_px, score)
    return Tracks(frames, xyxy_px, score, track_id)


def _only_class(path: Path, classes: list[str]) -> list[str]:
    if len(given := sorted(set(classes) - {"", "-1"})) > 1:
        raise InputError(
            f"{path}: has several classes, such as {given[0]!r} and {given[1]!r}. "
            "Keep only the pigs' rows, or remove the class column if all are pigs."
        )
    return classes


def read_to_count(path: Path, gate: Gate, frame_count: int) -> tuple[Gate, Detections | Tracks]:
    """Boxes that make sense at `gate`, and the gate at the rate at which they were seen."""
    boxes = read_boxes(path, gate.fps, frame_count)
    check_boxes_fit(gate, boxes, path)
    index = boxes.frames.index
    if len(index) > 1 and not times_file(path).is_file():
        gate = replace(gate, fps=max(gate.fps / int(index[1] - index[0]), MIN_FPS))
    return gate, boxes


def _frames_seen(sizes: Ints, fps: float) -> Frames:
    """All the frames, or every nth where only those have rows: the rest were never looked at."""
    filled = np.flatnonzero(sizes)
    step = int(np.gcd.reduce(np.diff(filled))) if len(filled) >= _LEAST_TO_TELL_STEP else 1
    index = np.arange(filled[0] % step if step > 1 else 0, len(sizes), step)
    return Frames.of_sizes(index, index / fps, sizes[index])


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
