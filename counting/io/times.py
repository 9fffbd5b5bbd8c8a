"""The timestamps that MOTChallenge lacks, in a file beside the boxes: det.txt has det.times.csv.

It has the header `frame,time_s` and one row for each frame that was seen, numbered from 1. It is
written only where frames are missing or unevenly timed.
"""

import io
from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, read_text, write_csv
from pigsim.counting.tables import Floats, Frames, Ints

_HEADER = ("frame", "time_s")
_ROUNDING_S = 0.0015  # some containers keep only milliseconds


def times_file(boxes_path: AnyPath) -> Path:
    return Path(boxes_path).with_suffix(".times.csv")


def write_times(boxes_path: AnyPath, index: Ints, time_s: Floats) -> None:
    """Write the file if these frames need one, and otherwise remove any that is left over."""
    evenly_s = np.linspace(0, time_s.max(initial=0), len(index))
    if (index == np.arange(len(index))).all() and (abs(time_s - evenly_s) < _ROUNDING_S).all():
        times_file(boxes_path).unlink(missing_ok=True)
    elif Path(boxes_path).is_file():
        rows = zip((index + 1).tolist(), time_s.round(6).tolist(), strict=True)
        write_csv(times_file(boxes_path), _HEADER, rows)


def read_times(boxes_path: AnyPath, frame_of_row: Ints) -> Frames:
    """The frames of a file of boxes whose rows lie in these frames, numbered from 0."""
    path = times_file(boxes_path)
    header, _, rows = read_text(path).strip().partition("\n")
    try:
        if tuple(header.strip().split(",")) != _HEADER or not rows:
            raise ValueError
        number, time_s = np.loadtxt(io.StringIO(rows), "i8,f8", delimiter=",", ndmin=1, unpack=True)
        if (np.diff(number) <= 0).any() or not (np.diff(time_s) > 0).all():
            raise ValueError
    except ValueError:
        raise InputError(
            f"{path}: needs the header {','.join(_HEADER)}, then rows in which both rise."
        ) from None
    position = np.searchsorted(number, frame_of_row + 1).clip(max=len(number) - 1)
    if len(unlisted := frame_of_row[number[position] != frame_of_row + 1]):
        raise InputError(
            f"{path} gives no time for frame {unlisted[0] + 1}. "
            "Remove it if it belongs to an earlier file of boxes."
        )
    return Frames.of_sizes(number - 1, time_s, np.bincount(position, minlength=len(number)))
