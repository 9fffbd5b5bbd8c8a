"""A tally sheet: a CSV file with the totals that people counted for each real log.

log,forward,backward,x1,y1,x2,y2,width,height,fps
monday.txt,212,3,0,360,1920,360,1920,1080,25
"""

import csv
import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, read_text, reading
from pigsim.counting.gate import Gate, GateSpec
from pigsim.counting.io.layout import BoxLayout
from pigsim.counting.tables import Detections, Tracks
from pigsim.inputs.sources import NamedSource, resolve_source
from pigsim.sim.clip import Clip
from pigsim.sim.truth import Truth

MAX_TALLY = 1_000_000
MAX_SHEET_BYTES = 2_000_000

_REQUIRED = ("log", "forward", "backward")
_NAMES_FOR_LOG = ("video", "file")
_LINE, _SIZE = ("x1", "y1", "x2", "y2"), ("width", "height")
_TITLE_LINES = 10
_START_BYTES = 4_096
_HEADING = re.compile(rb'[,;\t|][ "]*(for|back)ward[ "]*([,;\t|\r\n]|$)')


@dataclass(frozen=True)
class Log:
    """A real recording that has no labels."""

    name: str  # as the user or the sheet names it
    source: NamedSource
    totals: tuple[int, int] | None = None  # forward and backward, as a person counted
    spec: GateSpec = GateSpec()  # noqa: RUF009
    layout: BoxLayout = BoxLayout()  # noqa: RUF009

    def with_totals(self, *totals: int) -> "Log":
        forward, backward = (_checked(total, f"{self.name}: tally") for total in totals)
        return replace(self, totals=(forward, backward))

    def clip(self, gate: Gate, boxes: Detections | Tracks) -> Clip:
        first_s, last_s = boxes.frames.time_s[[0, -1]]
        truth = Truth.of_tally(*self.totals or (0, 0), first_s, last_s)
        return Clip(self.name, 0, gate, truth, boxes)


def log_at(path: AnyPath) -> Log:
    return Log(str(path), resolve_source(path))


def is_tally_sheet(path: AnyPath) -> bool:
    """Whether a file has the sheet's headings, which no file of boxes has."""
    with reading(path), Path(path).open("rb") as file:
        start = file.read(_START_BYTES).lower().replace(b"\0", b"")
    return bool(_HEADING.search(start))


def read_tallies(path: AnyPath) -> list[Log]:
    """The rows of a sheet. Logs are found from its folder, and other columns are passed over."""
    path = Path(path)
    lines = read_text(path, MAX_SHEET_BYTES).splitlines(keepends=True)
    tallies: dict[str, Log] = {}
    try:
        first, separator, headings = _header(lines, path)
        rows = csv.reader(lines[first + 1 :], delimiter=separator, skipinitialspace=True)
        for row in rows:
            place = f"{path}, line {first + 1 + rows.line_num}"
            if any(cell.strip() for cell in row[len(headings) :]):
                raise InputError(f"{place}: has more cells than there are headings.")
            if any(cell.strip() for cell in row):
                tally = _tally(dict(zip(headings, map(str.strip, row), strict=False)), path, place)
                if tallies.setdefault(tally.name, tally) is not tally:
                    raise InputError(f"{place}: {tally.name} is listed twice. Keep one row.")
    except csv.Error as error:
        raise InputError(f"{path}: not a CSV file: {error}") from None
    if not tallies:
        raise InputError(f"{path}: has no rows. Add one for each log.")
    return list(tallies.values())


def _checked(total: int, place: str) -> int:
    if not 0 <= total <= MAX_TALLY:
        raise InputError(f"{place}: a total is from 0 to {MAX_TALLY:,}, not {total}.")
    return total


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The position of the line of headings, its separator, and the headings."""
    for (position, line), separator in itertools.product(enumerate(lines[:_TITLE_LINES]), ",;\t|"):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        headings = [cell.strip().lower() for cell in cells]
        if "log" not in headings:
            headings = ["log" if each in _NAMES_FOR_LOG else each for each in headings]
        if set(_REQUIRED) <= set(headings):
            for heading in (*_REQUIRED, *_LINE, *_SIZE, "fps", "columns", "classes"):
                if headings.count(heading) > 1:
                    raise InputError(f"{path}: has two columns headed {heading}. Keep one.")
            return position, separator, headings
    raise InputError(f"{path}: a tally sheet needs a row with the headings {','.join(_REQUIRED)}.")


def _tally(cells: dict[str, str], sheet: Path, place: str) -> Log:
    def filled(*headings: str) -> list[tuple[str, str]]:
        """The cells under some headings, with their places, of which none may be empty."""
        for heading in headings:
            if not cells.get(heading):
                raise InputError(f"{place}: {heading} is empty. Fill it in.")
        return [(cells[heading], f"{place}: {heading}") for heading in headings]

    name = filled("log")[0][0].replace("\\", "/")
    if not (sheet.parent / name).exists():
        raise InputError(f"{place}: there is no {name!r} in the sheet's folder. Correct the row.")
    totals = [_checked(_whole(*cell), cell[1]) for cell in filled("forward", "backward")]
    line = size = None
    if any(map(cells.get, _LINE)):
        x1, y1, x2, y2 = (_number(*cell) for cell in filled(*_LINE))
        line = x1, y1, x2, y2
    if any(map(cells.get, _SIZE)):
        width, height = (_whole(*cell) for cell in filled(*_SIZE))
        size = width, height
    fps = _decimal(*filled("fps")[0]) if cells.get("fps") else None
    try:
        layout = BoxLayout.of(cells.get("columns") or None, cells.get("classes") or None)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    source = resolve_source(sheet.parent / name)
    return Log(name, source, (totals[0], totals[1]), GateSpec(line, size, fps), layout)


def _decimal(text: str, place: str) -> float:
    if not re.fullmatch(r"[+-]?\d{1,9}([.,]\d*)?([eE][+-]?0?\d)?", text):
        raise InputError(f"{place}: {text!r} is not a number. Write digits alone.")
    return float(text.replace(",", "."))


def _number(text: str, place: str) -> float:
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", text):
        raise InputError(f"{place}: {text} may or may not be thousands. Write no separator.")
    return _decimal(text, place)


def _whole(text: str, place: str) -> int:
    if not (number := _number(text, place)).is_integer():
        raise InputError(f"{place}: {text} is not a whole number.")
    return int(number)
