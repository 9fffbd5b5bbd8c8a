"""The numbers in a MOTChallenge file, read a block at a time so that only its columns are kept."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import reading
from pigsim.counting.io.columns import (
    LAYOUT_ADVICE,
    MOST_TITLE_LINES,
    Layout,
    cells_of,
    find_layout,
    without_comment,
)
from pigsim.counting.kernel_stages import Records
from pigsim.counting.limits import MAX_COORDINATE_PX, MAX_FRAMES
from pigsim.counting.tables import NO_ID, Flags, Floats, Ints, first_bad_box, read_only

_LONGEST_LINE = 65_536
_BLOCK_CHARACTERS = 2**18
_WHOLE = ("frame", "id")
_MAY_BE_EMPTY = ("id", "kind")
_THOUSANDS = re.compile(r"\s*-?[1-9]\d{0,2}[.,]\d{3}(?!\d)")


class MotRows(NamedTuple):
    """A file's rows in its own order, with its own frame numbers."""

    frame: Ints
    track_id: Ints  # NO_ID where the file has none
    xyxy_px: Floats
    score: Floats  # 1 where the file has none
    class_number: Ints  # a position in `classes`; empty where the file has no class column
    classes: list[str]
    is_labels: bool  # see `Layout`

    def is_of(self, classes: Collection[str]) -> Flags:
        numbers = [number for number, name in enumerate(self.classes) if name in classes]
        return np.isin(self.class_number, numbers)


class _Block(NamedTuple):
    path: Path
    layout: Layout
    first_line: int
    lines: list[str]

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each row's place, for messages, and its cells."""
        for number, line in enumerate(self.lines, self.first_line):
            if cells := cells_of(without_comment(line[:_LONGEST_LINE]), self.layout.delimiter):
                yield f"{self.path}, line {number}", cells

    def refuse(self, row: int, problem: str) -> InputError:
        place, _ = next(islice(self.rows(), row, None))
        return InputError(f"{place}: {problem}")


def read_rows(path: Path) -> MotRows:
    """Read a file as trackers write it, or as a spreadsheet saves it."""
    # These grow in place, where joining arrays would hold every row twice.
    columns = frame, track_id, xyxy_px, score, class_number = [bytearray() for _ in range(5)]
    classes: dict[str, int] = {}
    with reading(path), path.open(encoding="utf-8-sig") as file:
        head = list(islice(iter(partial(file.readline, _LONGEST_LINE), ""), MOST_TITLE_LINES))
        if layout := find_layout(path, head):
            for block in _blocks(path, layout, head, file):
                values = _values(block)
                found = (*_checked_columns(block, values), _class_numbers(values, classes))
                for column, more in zip(columns, found, strict=True):
                    column.extend(more.tobytes())
    return MotRows(
        np.frombuffer(frame, np.int64),
        np.frombuffer(track_id, np.int64),
        np.frombuffer(xyxy_px).reshape(-1, 4),
        np.frombuffer(score),
        np.frombuffer(class_number, np.int64),
        list(classes),
        bool(layout and layout.is_labels),
    )


def _blocks(path: Path, layout: Layout, head: list[str], rest: TextIO) -> Iterator[_Block]:
    text, first_line = "".join(head[layout.title_lines :]), layout.title_lines + 1
    while text := text + rest.read(_BLOCK_CHARACTERS) + rest.readline(_LONGEST_LINE):
        if layout.delimiter != "," and "." not in text:
            text = text.replace(",", ".")
        lines = text.split("\n")
        if len(lines[-1]) >= _LONGEST_LINE:
            raise InputError(f"{path}, line {first_line + len(lines) - 1}: too long for a row.")
        if not text.isspace():
            yield _Block(path, layout, first_line, lines)
        text, first_line = "", first_line + len(lines) - 1


def _class_numbers(values: Records, classes: dict[str, int]) -> Ints:
    """Each row's number in `classes`, which gains any that are new."""
    cells = values["kind"].tolist() if "kind" in (values.dtype.names or ()) else []
    number_of = {
        cell: classes.setdefault(re.sub(r"\.0*$", "", cell.strip().lower()), len(classes))
        for cell in dict.fromkeys(cells)
    }
    return np.fromiter(map(number_of.get, cells), np.int64, len(cells))


def _checked_columns(block: _Block, values: Records) -> tuple[Ints, Ints, Floats, Floats]:
    named = block.layout.positions
    frame, xyxy_px = values["frame"].astype(np.int64), _corners(values)
    score = values["score"] if "score" in named else np.ones(len(values))
    if len(outside := np.flatnonzero((frame < 0) | (frame > MAX_FRAMES))):
        raise block.refuse(
            outside[0],
            f"frame {frame[outside[0]]} is not within 0 to {MAX_FRAMES:,}. "
            "That column must count frames, not time.",
        )
    row = first_bad_box(read_only(xyxy_px, np.float64), read_only(score, np.float64), len(score))
    if row >= 0:
        raise block.refuse(
            row,
            f"the box and score must be finite numbers within {MAX_COORDINATE_PX:g} pixels, with "
            "no negative width or height. Correct or remove the row.",
        )
    track_id = values["id"].astype(np.int64) if "id" in named else np.full(len(values), NO_ID)
    return frame, track_id, xyxy_px, score


def _corners(values: Records) -> Floats:
    named = values.dtype.names or ()
    xyxy_px = np.empty((len(values), 4))
    axes = (("left", "right", "centre_x", "width"), ("top", "bottom", "centre_y", "height"))
    with np.errstate(invalid="ignore", over="ignore"):
        for axis, (low, high, centre, size) in enumerate(axes):
            start = values[low] if low in named else values[centre] - values[size] / 2
            xyxy_px[:, axis] = start
            xyxy_px[:, axis + 2] = values[high] if high in named else start + values[size]
    return xyxy_px


def _values(block: _Block) -> Records:
    """The block's columns by name. Frames and ids are whole, though they may be held as floats."""
    delimiter, positions = block.layout.delimiter, block.layout.positions
    try:
        # Not as integers: many programs write 1.0, and numpy before 2.3 would cut 1.5 to 1.
        values: Records = np.loadtxt(
            block.lines,
            _fields(positions, whole="f8"),
            comments=None,
            delimiter=None if delimiter == " " else delimiter,
            usecols=list(positions.values()),
            ndmin=1,
            quotechar='"',
        )
        # A quote that is never closed would swallow the rows after it.
        has_every_row = len(values) == len(block.lines) - block.lines.count("")
        if has_every_row and all(_is_exactly_whole(values[n]) for n in _WHOLE if n in positions):
            return values
    except ValueError:
        pass
    # Slower, but it passes over comments and empty cells, and knows the line of a bad value.
    rows = (_parsed(*row, positions) for row in block.rows())
    return np.fromiter(rows, _fields(positions, whole="i8"))


def _fields(names: Iterable[str], whole: str) -> list[tuple[str, str]]:
    return [(n, "U24" if n == "kind" else whole if n in _WHOLE else "f8") for n in names]


def _is_exactly_whole(numbers: Floats) -> bool:
    return bool(((numbers == np.floor(numbers)) & (abs(numbers) < 2**53)).all())


def _parsed(place: str, cells: list[str], positions: dict[str, int]) -> tuple[float | str, ...]:
    needed = 1 + max(position for name, position in positions.items() if name not in _MAY_BE_EMPTY)
    if len(cells) < needed:
        raise InputError(
            f"{place}: {len(cells)} columns where {needed} or more are needed. {LAYOUT_ADVICE}"
        )
    used = {name: "".join(cells[position : position + 1]) for name, position in positions.items()}
    # Trackers leave the id empty where they have not confirmed a track.
    if used.get("id", "0").strip().lower() in ("", "none", "nan", "na"):
        used["id"] = str(NO_ID)
    has_both_marks = all(mark in "".join(used.values()) for mark in ".,")
    return tuple(
        cell if name == "kind" else _number(place, name, cell, has_both_marks)
        for name, cell in used.items()
    )


def _number(row_place: str, name: str, cell: str, has_both_marks: bool) -> float:
    place = f"{row_place}: {name} {cell[:40]!r}"
    if has_both_marks and _THOUSANDS.match(cell):
        raise InputError(f"{place} has a thousands separator. Save plain numbers.")
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        raise InputError(f"{place} is not a number. Correct or remove the row.") from None
    if name not in _WHOLE:
        return number
    if not (number.is_integer() and abs(number) < 2**63):
        raise InputError(f"{place} must be a whole number. {LAYOUT_ADVICE}")
    # Large ids would lose digits as floats.
    return int(cell) if cell.strip().lstrip("-").isdecimal() else int(number)
