"""The text of a table of boxes, in blocks of whole lines.

Ultralytics has two forms that are not plain tables, and they are given as such here:

- `save_txt` writes a file for each frame with boxes, named NAME_12.txt. Its rows are the class,
  the centre and size as shares of the frame, then the score if asked for, then any id.
- `to_csv` writes a table for one frame, whose `box` cell is a Python dict of the corners.
"""

import re
from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import read_text, reading
from pigsim.counting.io.layout import CLOCKS, named_columns

LONGEST_LINE = 65_536
_BLOCK_CHARACTERS = 2**18
_ROWS_PER_BLOCK = 4_096
_FRAME_FILE = re.compile(r"(.*?)(\d+)\.txt")
_FRAME_ROW = re.compile(rb"\d+( -?[01](\.\d+)?(e-\d+)?| \d(\.\d+)?e-\d+){4}\s")
_BOX_HEADING = re.compile(r'(?<![^,;\t|]) *"?box *"? *(?![^,;\t|])', re.IGNORECASE)
_BOX_CELL = re.compile(r"""\"?\{['"]+x1['"]+:[^{}]*\}"?""")
_CORNER = re.compile(r": *([^,} ]+)")


def text_blocks(path: Path, columns: Sequence[str]) -> Generator[str, None, None]:
    """A file's text, or that of a `save_txt` folder with each frame's number before its rows."""
    if path.is_dir():
        yield from _folder_blocks(path, columns)
        return
    blocks = _file_blocks(path)
    first = next(blocks, "")
    blocks = chain([first], blocks)
    yield from _flattened(path, blocks) if _BOX_CELL.search(first) else blocks


def frame_files(folder: Path) -> list[Path]:
    """The files that `save_txt` wrote in a folder or in its `labels`; none if it holds others."""
    for place in (folder, folder / "labels"):
        files = [file for file in place.glob("*.txt") if _FRAME_FILE.fullmatch(file.name)]
        for file in files:
            with reading(file), file.open("rb") as opened:
                if start := opened.read(200).strip():
                    return files if _FRAME_ROW.match(start + b"\n") else []
    return []


def _file_blocks(path: Path) -> Iterator[str]:
    with reading(path), path.open(encoding="utf-8-sig") as file:
        while text := file.read(_BLOCK_CHARACTERS) + file.readline(LONGEST_LINE):
            yield text


def _folder_blocks(folder: Path, columns: Sequence[str]) -> Iterator[str]:
    files = sorted(
        (parts[1], int(parts[2]), file)
        for file in frame_files(folder)
        if (parts := _FRAME_FILE.fullmatch(file.name))
    )
    if files[0][0] != files[-1][0]:
        raise InputError(
            f"{folder}: {files[0][2].name} and {files[-1][2].name} are of different recordings. "
            "Give each its own folder."
        )
    rows = [
        f"{frame} {line.strip()}"
        for _, frame, file in files
        for line in read_text(file).splitlines()
        if line.strip()
    ]
    extras = [row.split()[6:] for row in rows]
    if not columns and max(map(len, extras)) > 2:
        raise InputError(
            f"{folder}: its rows hold outlines or keypoints. Save boxes alone, or give "
            "--columns frame,class,cx,cy,width,height if the rows begin with boxes."
        )
    has_scores = any(len(cells) == 2 or "." in "".join(cells) for cells in extras)
    rows.insert(0, f"frame class cx cy w h {'score ' * has_scores}id")
    for first in range(0, len(rows), _ROWS_PER_BLOCK):
        yield "\n".join([*rows[first : first + _ROWS_PER_BLOCK], ""])


def _flattened(path: Path, blocks: Iterator[str]) -> Iterator[str]:
    """`to_csv` tables with the box in four columns. With no frames, each header starts one."""

    def corners(cell: re.Match[str]) -> str:
        try:  # an oriented box has four corners
            numbers = [float(number) for number in _CORNER.findall(cell[0])]
            xs, ys = numbers[::2], numbers[1::2]
            return delimiter.join(map(str, (min(xs), min(ys), max(xs), max(ys))))
        except ValueError:
            return cell[0]

    headers, has_clock, delimiter = 0, False, ","
    for text in blocks:
        lines = text.split("\n")
        for number, line in enumerate(lines):
            if "{" in line:
                lines[number] = line = _BOX_CELL.sub(corners, line)
            elif _BOX_HEADING.search(line):
                headers, delimiter = headers + 1, max(",;\t|", key=line.count)
                named = named_columns(line.split(delimiter))
                has_clock = bool(named.keys() & CLOCKS)
                header = _BOX_HEADING.sub(delimiter.join(("x1", "y1", "x2", "y2")), line)
                # A frame in which nothing is tracked has no column of ids.
                header += f"{delimiter}track_id" * ("id" not in named)
                lines[number] = (f"frame{delimiter}" * (not has_clock) + header) * (headers == 1)
                continue
            if headers and not has_clock and line.strip(f" {delimiter}"):
                lines[number] = f"{headers}{delimiter}{line}"
        yield "\n".join(lines)
    if headers == 1 and not has_clock:
        raise InputError(
            f"{path}: nothing says which frame each row is of. Add a column headed frame, or "
            "write each frame's table, with its header, after the last."
        )
