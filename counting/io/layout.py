"""What a user says of a file of boxes, and the names that its columns go by."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pigsim.counting.errors import InputError

COLUMNS_HELP = (
    "What the columns of a box file hold, in order, such as frame,id,x1,y1,x2,y2,score,class. "
    "'skip' passes over one."
)
CLASSES_HELP = "The classes that are pigs, by name or number, such as pig,piglet."
COLUMNS_ADVICE = "Name them in order, as in --columns frame,id,left,top,width,height,score,class."

Names = str | int | Iterable[str | int] | None  # as a list, or as text with commas

CLOCKS = ("frame", "time_s", "time_ms")
# Corners come first, since a width and height beside them may be the picture's.
_BOX_FORMS = (
    ("left", "top", "right", "bottom"),
    ("left", "top", "width", "height"),
    ("cx", "cy", "width", "height"),
    ("x", "y", "right", "bottom"),
    ("x", "y", "width", "height"),
)
# What each column is called, in letters and digits alone, the surest name first.
_HEADINGS = {
    "frame": (r"frame(no|nr|num|number|id|idx|index|count)?",),
    "time_s": (r"(frame)?(times|time(stamp)?sec(ond)?s?)|seconds",),
    "time_ms": (r"(frame)?(time|timestamp|t)?(ms|msec|milliseconds)",),
    "id": (r"track(er|ing)?id|track", r"(object|obj|pig|animal)id", r"id"),
    "left": (r"left|x1|xmin|xtl",),
    "top": (r"top|y1|ymin|ytl",),
    "x": (r"x",),
    "y": (r"y",),
    "width": (r"w", r"width"),
    "height": (r"h", r"height"),
    "right": (r"right|x2|xmax|xbr",),
    "bottom": (r"bottom|y2|ymax|ybr",),
    "cx": (r"cx|xc|xcent(er|re)|cent(er|re)x",),
    "cy": (r"cy|yc|ycent(er|re)|cent(er|re)y",),
    "score": (r"conf|confidence|score|prob|probability", r".*(conf|confidence|score)"),
    "class": (r"(class|cls|category|label)name", r"(class|cls|category|label)(id)?|species"),
}
_SKIPS = ("skip", "-", "_", "")


@dataclass(frozen=True)
class BoxLayout:
    """The options `--columns` and `--classes`. What is empty is left to the file."""

    columns: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    is_shared: bool = False  # by labels and detections, only one of which need have the classes

    @classmethod
    def of(cls, columns: Names, classes: Names) -> "BoxLayout":
        layout = cls(_listed(columns), tuple(map(class_name, _listed(classes))))
        if layout.columns:
            layout.positions()
        if "" in layout.classes:
            raise InputError("--classes has an empty name. Give names or numbers, as in pig,sow.")
        return layout

    def __bool__(self) -> bool:
        return bool(self.columns or self.classes)

    def over(self, other: "BoxLayout") -> "BoxLayout":
        """This one, with `other`'s values where it has none."""
        return BoxLayout(self.columns or other.columns, self.classes or other.classes)

    def positions(self) -> dict[str, int]:
        """Where each named column is. `flag` is a label's seventh: 0 for a row to leave out."""
        positions: dict[str, int] = {}
        for position, name in enumerate(self.columns):
            if name.lower() in _SKIPS:
                continue
            column = "flag" if name.lower() == "flag" else next(iter(named_columns([name])), None)
            if column is None or column in positions:
                raise InputError(
                    f"--columns: {name!r} is {'given twice' if column else 'unknown'}. Give each "
                    f"column one of {', '.join(_HEADINGS)}, flag; or skip."
                )
            positions[column] = position
        if (used := usable(positions)) is None:
            raise InputError(
                "--columns needs frame, time_s or time_ms, and the box: left,top,width,height, "
                "x1,y1,x2,y2 or cx,cy,width,height."
            )
        return used


def plain_heading(cell: str) -> str:
    return re.sub(r"^(bbox|bb|box)|px$", "", re.sub(r"[\W_]", "", cell.lower()))


def named_columns(cells: Sequence[str]) -> dict[str, int]:
    """The position of each column that these headings name."""
    names, positions = list(map(plain_heading, cells)), {}
    for column, patterns in _HEADINGS.items():
        matches = (n for p in patterns for n, name in enumerate(names) if re.fullmatch(p, name))
        if (found := next(matches, None)) is not None:
            positions[column] = found
    return positions


def usable(named: dict[str, int]) -> dict[str, int] | None:
    """One clock, one form of the box and what goes with them; or None if either is missing."""
    clock = next((name for name in CLOCKS if name in named), None)
    box = next((form for form in _BOX_FORMS if named.keys() >= set(form)), None)
    if clock is None or box is None:
        return None
    used = (name for name in (clock, "id", *box, "score", "flag", "class") if name in named)
    return {{"x": "left", "y": "top"}.get(name, name): named[name] for name in used}


def class_name(cell: str) -> str:
    """One spelling for a class, so that `Pig` is `pig` and `1.0` is `1`."""
    try:
        return f"{float(cell.replace(',', '.')):.15g}"
    except ValueError:
        return unicodedata.normalize("NFKC", cell).strip().casefold()


def _listed(given: Names) -> tuple[str, ...]:
    if given is None:
        return ()
    names = str(given).split(",") if isinstance(given, str | int) else given
    return tuple(str(name).strip() for name in names)
