"""The values in a file of boxes, read a block at a time so that only its columns are kept."""

import re
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.io.columns import (
    MOST_TITLE_LINES,
    ROW_ADVICE,
    Columns,
    cells_of,
    find_columns,
    without_comment,
)
from pigsim.counting.io.layout import BoxLayout, class_name
from pigsim.counting.io.text_blocks import LONGEST_LINE, text_blocks
from pigsim.counting.kernel_stages import Records
from pigsim.counting.limits import MAX_COORDINATE_PX, MAX_FRAMES
from pigsim.counting.tables import NO_ID, Flags, Floats, Ints, first_bad_box, read_only

MOST_CLASSES = 100  # a column with no known heading and more values holds something else
PEOPLE = {"person", "human"}
_MICROSECONDS = {"time_s": 1e6, "time_ms": 1e3}
_THOUSANDS = re.compile(r"\s*-?[1-9]\d{0,2}[.,]\d{3}(?!\d)")
_MEASURE = re.compile(r"-?[\d.]*(\.|e[-+])\d+|-(?!1$)\d+")  # a place, say, and no class
_NO_IDS = ("", "none", "null", "nan", "na", "<na>", str(2**32 - 1), str(2**64 - 1))
# The types to try, fastest first. Many programs write 1.0, and numpy before 2.3 cuts 1.5 to 1.
_WHOLE_TYPES = ({"frame": "i8", "id": "i8"}, {"id": "f8"}, {"id": "O"})[
    np.lib.NumpyVersion(np.__version__) < "2.3.0" :
]
_FIRST_MADE_ID = 10**15  # for ids that are text or too large; JSON readers keep these whole


@dataclass(eq=False)
class ClassColumn:
    """A column that holds classes, or that has few enough values to."""

    position: int
    is_certain: bool
    names: dict[str, int] = field(default_factory=dict)  # each with its number
    blocks: list[Ints] = field(default_factory=list)

    @property
    def numbers(self) -> Ints:
        """(N,) each row's number among the names."""
        return np.concatenate(self.blocks)

    def is_of(self, names: Collection[str]) -> Flags:
        return np.isin(self.numbers, [self.names[name] for name in names if name in self.names])

    def present(self, among: Flags | slice = slice(None)) -> list[str]:
        names = list(self.names)
        return sorted(names[n] for n in np.flatnonzero(np.bincount(self.numbers[among])))

    def add(self, cells: list[str], repeats: int = 1) -> bool:
        """Take more rows, and say whether the column may still hold classes."""
        name_of = {cell: class_name(cell) for cell in dict.fromkeys(cells)}
        number_of = {c: self.names.setdefault(n, len(self.names)) for c, n in name_of.items()}
        numbers = np.fromiter(map(number_of.get, cells), np.int32, len(cells))
        self.blocks.append(np.broadcast_to(numbers, len(cells) * repeats))
        is_few = self.is_certain or len(self.names) <= MOST_CLASSES
        return is_few and not any(map(_MEASURE.fullmatch, name_of.values()))


class FileRows(NamedTuple):
    """A file's rows in its own order."""

    frame: Ints  # the file's own numbers; or microseconds, where it gives times in their place
    track_id: Ints  # NO_ID where the file has none
    xyxy_px: Floats
    score: Floats  # 1 where the file has none
    is_flagged: Flags  # a label that is not to be considered
    class_columns: list[ClassColumn]  # the surest first
    columns: Columns | None  # None if there are no rows

    @property
    def class_column(self) -> ClassColumn | None:
        return next((column for column in self.class_columns if column.is_certain), None)


class _Block(NamedTuple):
    path: Path
    columns: Columns
    first_line: int
    text: str
    lines: list[str]

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each row's place, for messages, and its cells. Tables that are joined repeat a header."""
        is_folder = self.path.is_dir()
        for number, line in enumerate(self.lines, self.first_line):
            cells = cells_of(without_comment(line[:LONGEST_LINE]), self.columns.delimiter)
            if cells and cells != self.columns.headings:
                place = f"frame {cells[0]}" if is_folder else f"line {number}"
                yield f"{self.path}, {place}", cells

    def refuse(self, row: int, problem: str) -> InputError:
        place, _ = next(islice(self.rows(), row, None))
        return InputError(f"{place}: {problem}")


def read_rows(path: Path, layout: BoxLayout | None = None) -> FileRows:
    """Read a file as trackers write it, or as a spreadsheet saves it."""
    # These grow in place, where joining arrays would hold every row twice.
    kept = frame, track_id, xyxy_px, score, flag = [bytearray() for _ in range(5)]
    sorters: list[ClassColumn] = []
    made_ids: dict[str, int] = {}
    layout = layout or BoxLayout()
    with closing(text_blocks(path, layout.columns)) as texts:
        lines = next(texts, "").split("\n")
        if columns := find_columns(
            path, [n[:LONGEST_LINE] for n in lines[:MOST_TITLE_LINES]], layout
        ):
            sorters = [ClassColumn(n, True) for n in columns.classes]
            sorters += [ClassColumn(n, False) for n in columns.unexplained]
            first_line = columns.title_lines + 1
            for text in chain(["\n".join(lines[columns.title_lines :])], texts):
                if columns.delimiter != "," and "." not in text:
                    text = text.replace(",", ".")
                block = _Block(path, columns, first_line, text, text.split("\n"))
                if len(block.lines[-1]) >= LONGEST_LINE:
                    line = first_line + len(block.lines) - 1
                    raise InputError(f"{path}, line {line}: too long for a row.")
                if not text.isspace():
                    values, sorters = _values_and_classes(block, sorters)
                    for column, more in zip(kept, _checked(block, values, made_ids), strict=True):
                        column.extend(more.tobytes())
                first_line += len(block.lines) - 1
    scores, is_flagged = np.frombuffer(score), np.frombuffer(flag, bool)
    if columns and columns.is_labels and scores.any() and np.isin(scores, (-1, 0, 1)).all():
        is_flagged = scores == 0
    frames, ids = np.frombuffer(frame, np.int64), np.frombuffer(track_id, np.int64)
    boxes = np.frombuffer(xyxy_px).reshape(-1, 4)
    return FileRows(frames, ids, boxes, scores, is_flagged, sorters, columns)


def _values_and_classes(
    block: _Block, sorters: list[ClassColumn]
) -> tuple[Records, list[ClassColumn]]:
    """The block's columns by name, and those of `sorters` that may still hold classes."""
    delimiter, positions = block.columns.delimiter, block.columns.positions
    # Most files end every row alike, as with -1,-1,-1, and text is slow to read.
    line, used = block.lines[0][:LONGEST_LINE], 1 + max(positions.values())
    cells = [*line.split(delimiter), *[""] * max((s.position for s in sorters), default=0)]
    ending = delimiter + "".join(line.split(delimiter, used)[used:]) + "\n"
    if (
        sorters
        and cells_of(line, delimiter) == line.split(delimiter)
        and all(sorter.position >= used for sorter in sorters)
        and block.text.count(ending) == len(block.lines) - 1
        and not block.lines[-1]
    ):
        values = _values(block, positions)
        return values, [s for s in sorters if s.add([cells[s.position]], len(values))]
    values = _values(block, positions | {f"#{s.position}": s.position for s in sorters})
    return values, [s for s in sorters if s.add(values[f"#{s.position}"].tolist())]


def _values(block: _Block, positions: dict[str, int]) -> Records:
    """The named columns. Those named by number are text, and the id may be."""
    lines, delimiter = block.lines, block.columns.delimiter
    for whole in _WHOLE_TYPES:
        fields = [(n, "O" if n[0] == "#" else whole.get(n, "f8")) for n in positions]
        with suppress(ValueError):
            values: Records = np.loadtxt(
                lines,
                fields,
                comments=None,
                delimiter=None if delimiter == " " else delimiter,
                usecols=list(positions.values()),
                ndmin=1,
                quotechar='"',
            )
            is_exact = (
                "id" not in positions
                or whole["id"] == "O"
                or _is_whole(values["id"], 2**32 - 1).all()
            )
            # A quote that is never closed would swallow the rows after it.
            has_every_row = len(values) == len(lines) - lines.count("")
            if is_exact and has_every_row and "#" not in block.text:
                return values
    # Slower, but it passes over comments and empty cells, and knows the line of a bad value.
    return np.array([_parsed(*row, positions) for row in block.rows()], fields)


def _is_whole(numbers: Floats, limit: float) -> Flags:
    return np.asarray((numbers == np.floor(numbers)) & (numbers > -limit) & (numbers < limit))


def _parsed(place: str, cells: list[str], positions: dict[str, int]) -> tuple[float | str, ...]:
    numeric = [name for name in positions if name != "id" and name[0] != "#"]
    if len(cells) < (needed := 1 + max(positions[name] for name in numeric)):
        raise InputError(
            f"{place}: {len(cells)} columns where {needed} or more are needed. {ROW_ADVICE}"
        )
    used: dict[str, Any] = {n: "".join(cells[at : at + 1]) for n, at in positions.items()}
    has_both_marks = all(mark in "".join(used[name] for name in numeric) for mark in ".,")
    for name in numeric:
        problem = f"{place}: {name} {used[name][:40]!r}"
        if has_both_marks and _THOUSANDS.match(used[name]):
            raise InputError(f"{problem} has a thousands separator. Save plain numbers.")
        try:
            used[name] = float(used[name].replace(",", "."))
        except ValueError:
            raise InputError(f"{problem} is not a number. Correct or remove the row.") from None
    return tuple(used.values())


def _checked(
    block: _Block, values: Records, made_ids: dict[str, int]
) -> tuple[Ints, Ints, Floats, Floats, Flags]:
    named, xyxy_px = block.columns.positions, _corners(values)
    clock = next(iter(named))
    with np.errstate(over="ignore"):
        frame = (
            values[clock] if clock == "frame" else (values[clock] * _MICROSECONDS[clock]).round()
        )
    limit = MAX_FRAMES + 1 if clock == "frame" else 2**62
    if len(bad := np.flatnonzero(~_is_whole(frame, limit) | (frame < 0))):
        raise block.refuse(
            bad[0],
            f"{clock} {values[clock][bad[0]]:.15g} is not a whole number from 0 to {MAX_FRAMES:,}. "
            "If that column holds times, name it time_s or time_ms in --columns."
            if clock == "frame"
            else f"{clock} {values[clock][bad[0]]:g} is not a time. Correct or remove the row.",
        )
    score = values["score"] if "score" in named else np.ones(len(values))
    row = first_bad_box(read_only(xyxy_px, np.float64), read_only(score, np.float64), len(score))
    if row >= 0:
        raise block.refuse(
            row,
            f"the box and score must be finite numbers within {MAX_COORDINATE_PX:g} pixels, with "
            "no negative width or height. Correct the row, or name the columns with --columns.",
        )
    track_id = _ids(block, values["id"], made_ids) if "id" in named else np.full(len(score), NO_ID)
    is_flagged = values["flag"] == 0 if "flag" in named else np.zeros(len(score), bool)
    return frame.astype(np.int64), track_id, xyxy_px, score, is_flagged


def _corners(values: Records) -> Floats:
    named = values.dtype.names or ()
    xyxy_px = np.empty((len(values), 4))
    axes = (("left", "right", "cx", "width"), ("top", "bottom", "cy", "height"))
    with np.errstate(invalid="ignore", over="ignore"):
        for axis, (low, high, centre, size) in enumerate(axes):
            start = values[low] if low in named else values[centre] - values[size] / 2
            xyxy_px[:, axis] = start
            xyxy_px[:, axis + 2] = values[high] if high in named else start + values[size]
    return xyxy_px


def _ids(block: _Block, column: Records, made_ids: dict[str, int]) -> Ints:
    if column.dtype != object:
        return column.astype(np.int64)
    cells = column.tolist()
    id_of = {cell: _id(cell, block.columns.is_named, made_ids) for cell in dict.fromkeys(cells)}
    for cell in (cell for cell, found in id_of.items() if found is None):
        raise block.refuse(
            cells.index(cell),
            f"id {cell[:40]!r} is not a number with all its digits and no fraction. Correct it, "
            "or name the columns with --columns.",
        )
    for cell in (cell for cell in id_of if PEOPLE.intersection(re.findall("[a-z]+", cell.lower()))):
        raise block.refuse(cells.index(cell), f"id {cell[:40]!r} is no pig's. Remove such rows.")
    return np.fromiter(map(id_of.get, cells), np.int64, len(cells))


def _id(cell: str, is_named: bool, made_ids: dict[str, int]) -> int | None:
    """The number that stands for an id, or None if the cell cannot be one."""
    text = re.sub(r"[.,]0*$", "", cell.strip())
    if text.lower() in _NO_IDS:
        return NO_ID
    if re.fullmatch(r"[-+]?\d{1,19}", text) and abs(int(text)) < 2**63:
        return int(text)
    if re.fullmatch(r"[-+]?\d*([.,]\d+|([.,]\d+|\d)[eE][-+]\d+)", text):
        number = float(text.replace(",", "."))
        if abs(number / 2**64 - 1) < 1e-5:  # the id for none, as a spreadsheet rounds it
            return NO_ID
        return int(number) if number.is_integer() and abs(number) < 2**53 else None
    # A bare word in a column with no name is more likely a class.
    if text.startswith("#") or not (is_named or re.search(r"\d", text)):
        return None
    return made_ids.setdefault(text, _FIRST_MADE_ID + len(made_ids))
