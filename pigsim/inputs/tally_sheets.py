"""A tally sheet: a CSV file with the totals that people counted for each real log.

log,forward,backward,x1,y1,x2,y2,width,height,fps
monday.txt,212,3,0,360,1920,360,1920,1080,25

A row may give `net` in place of `forward` and `backward`.
"""

import re
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Gate, GateSpec
from pigsim.counting.io.layout import BoxLayout
from pigsim.counting.supports import Totals
from pigsim.counting.tables import Detections, Tracks
from pigsim.harness.scoring.totals import tallied
from pigsim.inputs.sources import NamedSource, resolve_source
from pigsim.reviewing.marks import Mark, refuse_late, truth_of
from pigsim.sheets import LINE_HEADINGS, SheetForm, SheetRow, decimal, start_of, whole
from pigsim.sim.clip import Clip

MAX_TALLY = 1_000_000
MAX_SHEET_BYTES = 2_000_000

_WAYS, _SIZE = ("forward", "backward"), ("width", "height")
_FORM = SheetForm(
    "a tally sheet",
    ("log",),
    (*_WAYS, "net", *LINE_HEADINGS, *_SIZE, "fps", "columns", "classes"),
    {"video": "log", "file": "log"},
    MAX_SHEET_BYTES,
    one_of=("forward", "net"),
)
# A heading may be the first thing after a byte order mark.
_HEADING = re.compile(rb'(^|[,;\t|\r\n\xbf\xfe])[ "]*(forward|backward|net)[ "]*([,;\t|\r\n]|$)')


@dataclass(frozen=True)
class Log:
    """A real recording that has no labels."""

    name: str  # as the user or the sheet names it
    source: NamedSource
    totals: Totals | None = None  # as a person counted
    spec: GateSpec = GateSpec()  # noqa: RUF009
    layout: BoxLayout = BoxLayout()  # noqa: RUF009
    marks: tuple[Mark, ...] = ()  # if a person timed the crossings

    def with_totals(self, totals: Totals) -> "Log":
        place = f"{self.name}: tally"
        if isinstance(totals, Integral):
            return replace(self, totals=_checked(int(totals), place, -MAX_TALLY))
        forward, backward = (_checked(total, place) for total in totals)  # type: ignore[union-attr]
        return replace(self, totals=(forward, backward))

    def clip(self, gate: Gate, boxes: Detections | Tracks) -> Clip:
        if self.marks:
            refuse_late(self.marks, boxes.frames, self.name)
            return Clip(self.name, 0, gate, truth_of(self.marks, boxes.frames), boxes)
        first_s, last_s = boxes.frames.time_s[[0, -1]]
        truth = tallied((0, 0) if self.totals is None else self.totals, first_s, last_s)
        return Clip(self.name, 0, gate, truth, boxes)


def log_at(path: AnyPath) -> Log:
    return Log(str(path), resolve_source(path))


def is_tally_sheet(path: AnyPath) -> bool:
    """Whether a file has the sheet's headings, which no file of boxes has."""
    return bool(_HEADING.search(start_of(path)))


def read_tallies(path: AnyPath) -> list[Log]:
    """The rows of a sheet. Logs are found from its folder, and other columns are passed over."""
    path = Path(path)
    tallies: dict[str, Log] = {}
    for row in _FORM.rows(path):
        tally = _tally(row, path)
        if tallies.setdefault(tally.name, tally) is not tally:
            raise InputError(f"{row.place}: {tally.name} is listed twice. Keep one row.")
    if not tallies:
        raise InputError(f"{path}: has no rows. Add one for each log.")
    return list(tallies.values())


def _checked(total: int, place: str, least: int = 0) -> int:
    if not least <= total <= MAX_TALLY:
        raise InputError(f"{place}: a total is from {least:,} to {MAX_TALLY:,}, not {total}.")
    return total


def _totals(row: SheetRow) -> Totals:
    if not any(map(row.cells.get, (*_WAYS, "net"))):
        raise InputError(f"{row.place}: has no total. Fill in forward and backward, or net.")
    net = None
    if row.cells.get("net"):
        (cell,) = row.filled("net")
        net = _checked(whole(*cell), cell[1], -MAX_TALLY)
        if not any(map(row.cells.get, _WAYS)):
            return net
    forward, backward = (_checked(whole(*cell), cell[1]) for cell in row.filled(*_WAYS))
    if net not in (None, forward - backward):
        raise InputError(f"{row.place}: net is {net}, but forward less backward is not. Mend one.")
    return forward, backward


def _tally(row: SheetRow, sheet: Path) -> Log:
    (cells, place), filled = row, row.filled
    name = filled("log")[0][0].replace("\\", "/")
    if not (sheet.parent / name).exists():
        raise InputError(f"{place}: there is no {name!r} in the sheet's folder. Correct the row.")
    totals, line, size = _totals(row), row.line(), None
    if any(map(cells.get, _SIZE)):
        width, height = (whole(*cell) for cell in filled(*_SIZE))
        size = width, height
    fps = decimal(*filled("fps")[0]) if cells.get("fps") else None
    try:
        layout = BoxLayout.of(cells.get("columns") or None, cells.get("classes") or None)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    source = resolve_source(sheet.parent / name)
    return Log(name, source, totals, GateSpec(line, size, fps), layout)
