"""Small CSV tables, as people type them and spreadsheets save them."""

import csv
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, read_text, reading
from pigsim.counting.gate import Line

LINE_HEADINGS = ("x1", "y1", "x2", "y2")

_TITLE_LINES = 10
_START_BYTES = 4_096


class SheetRow(NamedTuple):
    cells: dict[str, str]  # by heading
    place: str  # the file and line, for messages

    def filled(self, *headings: str) -> list[tuple[str, str]]:
        """The cells under some headings, with their places, of which none may be empty."""
        for heading in headings:
            if not self.cells.get(heading):
                raise InputError(f"{self.place}: {heading} is empty. Fill it in.")
        return [(self.cells[heading], f"{self.place}: {heading}") for heading in headings]

    def line(self) -> Line | None:
        if not any(map(self.cells.get, LINE_HEADINGS)):
            return None
        x1, y1, x2, y2 = (plain_number(*cell) for cell in self.filled(*LINE_HEADINGS))
        return x1, y1, x2, y2


class SheetForm(NamedTuple):
    """One kind of table. Title rows, blank rows and other columns are passed over."""

    name: str  # such as "a tally sheet"
    required: Sequence[str]
    optional: Sequence[str]
    other_names: Mapping[str, str]  # headings that stand in for one that is absent
    max_bytes: int
    one_of: Sequence[str] = ()  # optional headings, of which at least one is needed

    def rows(self, path: Path) -> Iterator[SheetRow]:
        lines = read_text(path, self.max_bytes).splitlines(keepends=True)
        try:
            first, separator, headings = self._header(lines, path)
            rows = csv.reader(lines[first + 1 :], delimiter=separator, skipinitialspace=True)
            for row in rows:
                place = f"{path}, line {first + 1 + rows.line_num}"
                if any(cell.strip() for cell in row[len(headings) :]):
                    raise InputError(f"{place}: has more cells than there are headings.")
                if any(cell.strip() for cell in row):
                    yield SheetRow(dict(zip(headings, map(str.strip, row), strict=False)), place)
        except csv.Error as error:
            raise InputError(f"{path}: not a CSV file: {error}") from None

    def _header(self, lines: list[str], path: Path) -> tuple[int, str, list[str]]:
        """The position of the line of headings, its separator, and the headings."""
        for (at, line), separator in itertools.product(enumerate(lines[:_TITLE_LINES]), ",;\t|"):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            typed = ["_".join(cell.lower().split()) for cell in cells]
            renamed = {old: new for old, new in self.other_names.items() if new not in typed}
            headings = [renamed.get(each, each) for each in typed]
            has_one = not self.one_of or set(self.one_of) & set(headings)
            if has_one and set(self.required) <= set(headings):
                for heading in (*self.required, *self.optional):
                    if headings.count(heading) > 1:
                        raise InputError(f"{path}: has two columns headed {heading}. Keep one.")
                return at, separator, headings
        needed = ",".join(self.required) + f" and {' or '.join(self.one_of)}" * bool(self.one_of)
        raise InputError(f"{path}: {self.name} needs a row with the headings {needed}.")


def start_of(path: AnyPath) -> bytes:
    """A file's first lines in lower case, even from UTF-16, to tell its kind by its headings."""
    with reading(path), Path(path).open("rb") as file:
        return file.read(_START_BYTES).lower().replace(b"\0", b"")


def decimal(text: str, place: str) -> float:
    if not re.fullmatch(r"[+-]?\d{1,9}([.,]\d*)?([eE][+-]?0?\d)?", text):
        raise InputError(f"{place}: {text!r} is not a number. Write digits alone.")
    return float(text.replace(",", "."))


def plain_number(text: str, place: str) -> float:
    """As `decimal`, for a value that may be large enough to be written with thousands."""
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", text):
        raise InputError(f"{place}: {text} may or may not be thousands. Write no separator.")
    return decimal(text, place)


def whole(text: str, place: str) -> int:
    if not (number := plain_number(text, place)).is_integer():
        raise InputError(f"{place}: {text} is not a whole number.")
    return int(number)
