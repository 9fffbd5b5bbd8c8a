"""The CSV file of a video's marks, which the review page writes and a person may type.

mark,time_s,end_s,track_id,x1,y1,x2,y2,video,version
line,,,,0,360,1920,360,monday.mp4,1
watched,0,95.2
forward,12.43
"""

import re
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import cast, get_args

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, replacing, write_csv
from pigsim.counting.gate import Line
from pigsim.counting.settings import suggestion
from pigsim.counting.versions import refuse_newer
from pigsim.reviewing.marks import CROSSING_KINDS, SPAN_KINDS, Mark, MarkKind, Marks, rounded_line
from pigsim.sheets import LINE_HEADINGS, SheetForm, SheetRow, decimal, start_of, whole

FORMAT_VERSION = 1
SUFFIX = ".marks.csv"
MAX_FILE_BYTES = 20_000_000

_HEADINGS = ("mark", "time_s", "end_s", "track_id", *LINE_HEADINGS, "video", "version")
_FORM = SheetForm(
    "a file of marks",
    _HEADINGS[:2],
    _HEADINGS[2:],
    {f"{word}{unit}": f"{word}_s" for word in ("time", "end") for unit in ("", "_(s)")},
    MAX_FILE_BYTES,
)
_MARK_HEADING = re.compile(rb'(?m)(^|\xbf|\xfe|[,;\t|])[ "]*mark[ "]*([,;\t|\r]|$)')
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]\d(?:[.,]\d*)?)")
_KINDS = ("line", *get_args(MarkKind))


def marks_path(video: Path) -> Path:
    return video.with_name(video.name + SUFFIX)


def is_marks_file(path: AnyPath) -> bool:
    return Path(path).name.endswith(SUFFIX) or bool(_MARK_HEADING.search(start_of(path)))


def read_marks(path: Path) -> tuple[Marks, str | None]:
    """The marks, and the video that the file names. Rows with no line belong to the one in use."""
    rows = list(_FORM.rows(path))
    for row in rows:
        if row.cells.get("version"):
            refuse_newer(path, whole(*row.filled("version")[0]), FORMAT_VERSION)
    videos = {row.cells["video"].removeprefix("'") for row in rows if row.cells.get("video")}
    in_use = {_line(row) for row in rows if _kind(row) == "line"}
    for what, found in (("video", videos), ("row marked line", in_use)):
        if len(found) > 1:
            raise InputError(f"{path}: has more than one {what}. Keep one.")
    line = next(filter(None, [*in_use, *map(_line, rows)]), None)
    by_line: dict[Line | None, list[Mark]] = {}
    for row in rows:
        if (kind := _kind(row)) != "line":
            by_line.setdefault(_line(row) or line, []).append(_mark(cast(MarkKind, kind), row))
    return Marks(line, {k: tuple(v) for k, v in by_line.items()}), min(videos, default=None)


def write_marks(path: Path, marks: Marks, video: Path) -> None:
    write_csv(path, _HEADINGS, _rows(marks, video))


def keep_if_typed(path: Path, marks: Marks, video: Path) -> None:
    """Copy a file that holds more than `write_marks` would put back, such as a person's notes."""
    cells = [[cell.removeprefix("'") for cell in row.cells.values()] for row in _FORM.rows(path)]
    is_ours = start_of(path).startswith(",".join(_HEADINGS).encode() + b"\r\n")
    if not is_ours or cells != [list(map(str, row)) for row in _rows(marks, video)]:
        names = (path.with_suffix(f".typed-{number}.csv") for number in count(1))
        with replacing(next(name for name in names if not name.exists())) as partial:
            shutil.copyfile(path, partial)


def _rows(marks: Marks, video: Path) -> Iterator[list[object]]:
    no_line = ("",) * 4
    yield [*map(_cell, ("line", "", "", "", *(marks.line or no_line), video.name, FORMAT_VERSION))]
    for line, each in marks.by_line.items():
        for mark in each:
            is_whole = mark.kind in SPAN_KINDS and mark.end_s is None
            cells = (mark.kind, "", "", "") if is_whole else mark
            yield [*map(_cell, (*cells, *(line or no_line), "", ""))]


def _cell(value: object) -> object:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return "" if value is None else value


def _kind(row: SheetRow) -> str:
    typed, place = row.filled("mark")[0]
    if (kind := " ".join(typed.lower().split())) not in _KINDS:
        raise InputError(f"{place} {typed!r}: {suggestion(kind, _KINDS)}")
    return kind


def _line(row: SheetRow) -> Line | None:
    return (line := row.line()) and rounded_line(line)


def _mark(kind: MarkKind, row: SheetRow) -> Mark:
    if kind in SPAN_KINDS and not (row.cells.get("time_s") or row.cells.get("end_s")):
        return Mark(kind, 0.0)
    time_s, end_s = _seconds(*row.filled("time_s")[0]), None
    if kind not in CROSSING_KINDS:
        if (end_s := _seconds(*row.filled("end_s")[0])) < time_s:
            raise InputError(f"{row.place}: the span ends before it starts. Correct its times.")
    elif row.cells.get("end_s"):  # as a decimal comma would leave it
        raise InputError(f"{row.place}: a crossing has one time. Leave end_s empty.")
    if not re.fullmatch(r"(-?[0-9]{1,19}(\.0*)?)?", track := row.cells.get("track_id", "")):
        raise InputError(f"{row.place}: track_id {track!r} is not a whole number.")
    return Mark(kind, time_s, end_s, int(track.partition(".")[0]) if track else None)


def _seconds(text: str, place: str) -> float:
    if clock := _CLOCK.fullmatch(text):
        return round(3600 * int(clock[1] or 0) + 60 * int(clock[2]) + decimal(clock[3], place), 6)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{place}: {text} may or may not be thousands. Write it with a point.")
    if not text[0].isdigit() or ":" in text:
        raise InputError(f"{place}: {text!r} is no time. Write seconds, or a clock such as 1:05.2.")
    return decimal(text, place)
