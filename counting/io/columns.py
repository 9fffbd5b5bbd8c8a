"""Where a file of boxes has its rows, and what their columns mean.

They are what `--columns` or a header says, and in a file with neither, MOTChallenge's.
"""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pigsim.counting.errors import InputError
from pigsim.counting.io.layout import (
    COLUMNS_ADVICE,
    BoxLayout,
    named_columns,
    plain_heading,
    usable,
)

ROW_ADVICE = (
    "Each row must begin frame,id,left,top,width,height, unless a header or --columns names the "
    "columns."
)
MOST_TITLE_LINES = 50

_MOT_COLUMNS = ("frame", "id", "left", "top", "width", "height", "score")
_LEAST_HEADINGS = 3  # a line with fewer is a title
_DELIMITERS = (";", "\t", "|", ",", " ")
_COMMENT = re.compile(r"(?:^|\s)#(?!N/A|[A-Z/0]+[!?])")  # and not a spreadsheet's #REF!
_FIRST_ROW = re.compile(r'\s*"?[-+]?\d[\d.,eE+]*?"?(?:\s*[;,|]\s*|\s+)"?[-+]?\d')
_SHARE = re.compile(r"\s*0?[.,]0*[1-9]\d*\s*")
_NO_CLASS = re.compile(r".*(time|date|stamp).*|vis.*|occluded|truncated")


class Columns(NamedTuple):
    title_lines: int  # all the lines before the first row
    delimiter: str
    headings: list[str]  # empty if there is no header
    positions: dict[str, int]  # of the clock, the box, and any id, score and flag
    classes: list[int]  # the positions of those that are known to hold classes
    unexplained: list[int]  # and of those that might
    is_named: bool  # and not taken to be in MOTChallenge's order
    is_box_named: bool  # as x,y is not, since it may be a corner or the centre
    is_labels: bool  # so that scores of just 0 and 1 are flags

    def title(self, position: int) -> str:
        heading = "".join(self.headings[position : position + 1]).strip()
        return f"column {position + 1}" + (f" ({heading[:40]})" if heading else "")


def find_columns(path: Path, head: Sequence[str], layout: BoxLayout) -> Columns | None:
    """The columns that a file's first lines show, or None if it has no rows."""
    given = layout.positions() if layout.columns else {}
    header: list[str] = []
    above = place = ""
    for number, line in enumerate(head):
        if found := _as_header(line):
            header, place = found, f"{path}, line {number + 1}"
            continue
        text, least = without_comment(line), 5 if header or given else 6
        delimiter, cells = _separated(text, least)
        rows = [row for n in head[number:] if (row := cells_of(without_comment(n), delimiter))]
        # A sheet may leave columns empty at its left.
        first = min((next(n for n, c in enumerate(row) if c.strip()) for row in rows), default=0)
        # A row may begin with text: its picture's name under a header, or else a mistake.
        expected = given.values() or (range(len(cells)) if header else range(first, first + least))
        numbers = sum(_is_number(cells[n]) for n in expected if n < len(cells))
        if cells and (_FIRST_ROW.match(line) or numbers >= least - 1):
            words = cells_of(above.lstrip("# "), delimiter)
            if not header and len(words) >= len(cells) and not any(map(_is_number, words)):
                header, place = words, str(path)
            first, width = min(first, max(0, len(cells) - 6)), max(map(len, [header, *rows]))
            found_at = Columns(number, delimiter, header, {}, [], [], True, True, False)
            if given:
                classes = [given.pop("class")] if "class" in given else []
                return found_at._replace(positions=given, classes=classes)
            if header[:1] == [""] and header[1:2] == ["0"]:  # pandas' row index
                first = 1
            if not header or _is_number(header[-1]):
                return _in_usual_order(path, found_at, first, width)
            return _under_header(path, place, found_at, cells, width)
        if _FIRST_ROW.match(line) and not re.search(r"[^\W\d_eE]", text):
            raise InputError(f"{path}, line {number + 1}: too few columns. {ROW_ADVICE}")
        above = line if re.search(r"\w", line) else above
    if len(head) < MOST_TITLE_LINES and (header or not "".join(head).strip()):
        return None
    raise InputError(f"{path}: no MOTChallenge rows were found. {ROW_ADVICE}")


def without_comment(line: str) -> str:
    return _COMMENT.split(line, maxsplit=1)[0]


def cells_of(line: str, delimiter: str) -> list[str]:
    """A line's cells, up to the last that holds anything."""
    line = line.strip(" \n").replace("\0", "?")  # Python 3.10's reader raises at a NUL
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _separated(line: str, least: int) -> tuple[str, list[str]]:
    """The first delimiter that gives enough cells, and those cells; or no cells.

    `csv.Sniffer` would split decimal commas, and needs a sample that is free of titles.
    """
    for delimiter in _DELIMITERS:
        if len(cells := cells_of(line, delimiter)) >= least:
            return delimiter, cells
    return ",", []


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell.strip()))


def _as_header(line: str) -> list[str]:
    _, cells = _separated(line.lstrip("# "), least=5)
    # pandas numbers the columns that have no names, and may put its row index before them.
    first = int(cells[:1] == [""])
    if cells[first:] == [str(number) for number in range(max(6, len(cells) - first))]:
        return cells
    is_words = not any(map(_is_number, cells))
    return cells if is_words and len(named_columns(cells)) >= _LEAST_HEADINGS else []


def _in_usual_order(path: Path, columns: Columns, first: int, width: int) -> Columns:
    later, is_labels = list(range(first + len(_MOT_COLUMNS), width)), _is_truth(path)
    # Labels add a class and a visibility. With more columns, the eighth is a place.
    has_class = len(later) == 2 or (is_labels and len(later) == 1)
    return columns._replace(
        positions=dict(zip(_MOT_COLUMNS, range(first, width), strict=False)),
        classes=later[:has_class],
        unexplained=[] if is_labels else later[has_class:],
        is_named=False,
        is_box_named=False,
        is_labels=is_labels,
    )


def _under_header(path: Path, place: str, columns: Columns, row: list[str], width: int) -> Columns:
    names, named = list(map(plain_heading, columns.headings)), named_columns(columns.headings)
    # A bare id is often a row number, but not in MOTChallenge's place: an ear tag may follow it.
    if names[1:2] == ["id"] and not names[named["id"]].startswith("track"):
        named["id"] = 1
    positions = usable(named) or {}
    is_usual = list(positions.values())[:6] == list(range(6)) and "right" not in positions
    if not positions or (len(row) > len(names) and not is_usual):
        raise InputError(
            f"{place}: the header must have a name for every column, among them frame, and either "
            f"left,top,width,height or x1,y1,x2,y2. Otherwise: {COLUMNS_ADVICE}"
        )
    is_labels = _is_truth(path) or (is_usual and "".join(names[8:9]).startswith("vis"))
    meanings = [named_columns(columns.headings[n : n + 1]) for n in range(width)]
    unknown = [n for n in range(width) if not meanings[n]]
    unknown = [n for n in unknown if not _NO_CLASS.fullmatch("".join(names[n : n + 1]))]
    if "score" not in positions and is_usual and 6 in unknown and (is_labels or len(names) == 6):
        positions["score"] = unknown.pop(0)
    shares = [n for n in unknown if _SHARE.fullmatch("".join(row[n : n + 1]))]
    if shares and "score" not in positions:
        raise InputError(
            f"{place}: {columns.title(shares[0])} may or may not be the score. {COLUMNS_ADVICE}"
        )
    surest = positions.pop("class", None)
    classes = sorted((n for n in range(width) if "class" in meanings[n]), key=lambda n: n != surest)
    return columns._replace(
        positions=positions,
        classes=classes,
        unexplained=unknown,
        is_box_named=bool(named.keys() & {"left", "cx"}),
        is_labels=is_labels,
    )


def _is_truth(path: Path) -> bool:
    return path.name.lower() == "gt.txt"
