"""Where a file of boxes has its rows, and what their columns mean.

They are MOTChallenge's, unless a header names them otherwise.
"""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pigsim.counting.errors import InputError

LAYOUT_ADVICE = (
    "Each row must begin frame,id,left,top,width,height, and then any score; "
    "or a header must name the columns."
)
MOST_TITLE_LINES = 50

_MOT_COLUMNS = ("frame", "id", "left", "top", "width", "height", "score")
# Corners come first, since a width and height beside them may be the picture's.
_BOX_FORMS = (
    ("left", "top", "right", "bottom"),
    ("left", "top", "width", "height"),
    ("centre_x", "centre_y", "width", "height"),
)
# What headers call each column, in letters and digits alone, the surest name first.
_HEADINGS = {
    "frame": (r"frame(no|nr|num|number|id|idx|index)?", r"frame.*"),
    "id": (r"track(er|ing)?id|track", r"(object|obj|pig|animal)id", r"id"),
    "left": (r"left|x1|xmin", r"x"),
    "top": (r"top|y1|ymin", r"y"),
    "width": (r"w", r"width"),
    "height": (r"h", r"height"),
    "right": (r"right|x2|xmax",),
    "bottom": (r"bottom|y2|ymax",),
    "centre_x": (r"cx|xc|xcent(er|re)|cent(er|re)x",),
    "centre_y": (r"cy|yc|ycent(er|re)|cent(er|re)y",),
    "score": (r"conf|confidence|score|prob|probability",),
    "kind": (r"classname", r"class(id)?|cls"),
}
_LEAST_HEADINGS = 3  # a line with fewer is a title
_DELIMITERS = (";", "\t", "|", ",", " ")
_COMMENT = re.compile(r"(?:^|\s)#(?!N/A|[A-Z/0]+[!?])")  # and not a spreadsheet's #REF!
_FRACTION = re.compile(r"[.,]\d*[1-9]\d*\s*$")  # a place, say, and no class
_FIRST_ROW = re.compile(r'\s*"?[-+]?\d[\d.,eE+]*?"?(?:\s*[;,|]\s*|\s+)"?[-+]?\d')


class Layout(NamedTuple):
    title_lines: int  # all the lines before the first row
    delimiter: str
    positions: dict[str, int]  # of the frame, one of `_BOX_FORMS`, and any id, score and kind
    is_labels: bool  # so that a score of 0 flags a row as not to be considered


class _Header(NamedTuple):
    place: str
    cells: list[str]
    positions: dict[str, int]


def find_layout(path: Path, head: Sequence[str]) -> Layout | None:
    """The layout that a file's first lines show, or None if it has no rows."""
    header = None
    for position, line in enumerate(head):
        place = f"{path}, line {position + 1}"
        if found := _as_header(place, line):
            header = found
            continue
        text, least = without_comment(line), 5 if header else 6
        delimiter, cells = _columns_of(text, least)
        # A row may begin with text: its picture's name under a header, or else a mistake.
        first = _empty_columns(head[position:], delimiter)
        numbers = sum(map(_is_number, cells if header else cells[first : first + least]))
        if cells and (_FIRST_ROW.match(line) or numbers >= least - 1):
            first = min(first, max(0, len(cells) - 6))
            positions = _positions(header, len(cells)) if header else _mot_order(first, len(cells))
            is_usual = positions == _mot_order(positions["frame"], len(cells))
            spare = len(cells) - 1 - max(positions.values()) if is_usual else 0
            # Labels add a class and a visibility. With more columns, the eighth is a place.
            is_labels = spare == 2 or path.name.lower() == "gt.txt"
            if header and header.positions.get("kind", len(cells)) < len(cells):
                positions["kind"] = header.positions["kind"]
            elif (
                not header and is_labels and spare in (1, 2) and not _FRACTION.search(cells[-spare])
            ):
                positions["kind"] = positions["score"] + 1
            return Layout(position, delimiter, positions, is_labels)
        if _FIRST_ROW.match(line) and not re.search(r"[^\W\d_eE]", text):
            raise InputError(f"{place}: too few columns. {LAYOUT_ADVICE}")
    if len(head) < MOST_TITLE_LINES and (header or not "".join(head).strip()):
        return None
    raise InputError(f"{path}: no MOTChallenge rows were found. {LAYOUT_ADVICE}")


def without_comment(line: str) -> str:
    return _COMMENT.split(line, maxsplit=1)[0]


def cells_of(line: str, delimiter: str) -> list[str]:
    """A line's cells, up to the last that holds anything."""
    line = line.strip(" \n").replace("\0", "?")  # Python 3.10's reader raises at a NUL
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _columns_of(line: str, least: int) -> tuple[str, list[str]]:
    """The first delimiter that gives enough cells, and those cells; or no cells."""
    for delimiter in _DELIMITERS:
        if len(cells := cells_of(line, delimiter)) >= least:
            return delimiter, cells
    return ",", []


def _empty_columns(lines: Sequence[str], delimiter: str) -> int:
    """How many columns a sheet leaves empty at its left."""
    rows = filter(None, (cells_of(without_comment(line), delimiter) for line in lines))
    return min((next(n for n, cell in enumerate(row) if cell.strip()) for row in rows), default=0)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell.strip()))


def _as_header(place: str, line: str) -> _Header | None:
    _, cells = _columns_of(line.lstrip("# "), least=5)
    # pandas numbers the columns that have no names, and may put its row index before them.
    first = int(cells[:1] == [""])
    if cells[first:] == [str(number) for number in range(max(6, len(cells) - first))]:
        return _Header(place, cells, _mot_order(first, len(cells)))
    names = [re.sub(r"^(bbox|bb|box)|px$", "", re.sub(r"[\W_]", "", c.lower())) for c in cells]
    positions: dict[str, int] = {}
    for column, patterns in _HEADINGS.items():
        matches = (n for p in patterns for n, name in enumerate(names) if re.fullmatch(p, name))
        if (found := next(matches, None)) is not None:
            positions[column] = found
    # A bare id is often a row number, but not in MOTChallenge's place: an ear tag may follow it.
    if names[1:2] == ["id"] and not names[positions["id"]].startswith("track"):
        positions["id"] = 1
    if len(positions) < _LEAST_HEADINGS or any(map(_is_number, cells)):
        return None
    return _Header(place, cells, positions)


def _positions(header: _Header, cell_count: int) -> dict[str, int]:
    """The columns to read. Where a header agrees with MOTChallenge, it need not name them all."""
    usual = _mot_order(0, max(6, cell_count))
    named = header.positions
    box = next((form for form in _BOX_FORMS if named.keys() >= set(form)), None)
    # Later names may mislead: MOTChallenge's own x, y and z are a place in the world.
    leading = {column: n for column, n in named.items() if n <= usual["height"]}
    is_box_usual = box is None or ("right" not in box and len(leading) >= _LEAST_HEADINGS)
    if leading.items() <= usual.items() and is_box_usual:
        if usual.get("score") in named.values():
            del usual["score"]
        return usual | {column: named[column] for column in ("id", "score") if column in named}
    if box is None or "frame" not in named or cell_count > len(header.cells):
        raise InputError(
            f"{header.place}: the header is not in MOTChallenge's order, so it must have a name "
            "for every column, among them frame, and either left,top,width,height or x1,y1,x2,y2."
        )
    return {column: named[column] for column in ("frame", "id", *box, "score") if column in named}


def _mot_order(first: int, cell_count: int) -> dict[str, int]:
    return dict(zip(_MOT_COLUMNS, range(first, cell_count), strict=False))
