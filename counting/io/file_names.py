"""The order of numbered files, such as a video's frames or a recorder's segments."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from os.path import commonprefix, splitext
from pathlib import Path
from string import digits

from pigsim.counting.files import reading

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm")

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_DATE = re.compile(r"(?<!\d)(20\d\d)" + r"\D?(\d\d)" * 5)
_LEAST_CARRY = 41  # a number may be a time, in which 1100 follows 1059


def images_in(folder: Path) -> list[Path]:
    with reading(folder):
        names = [
            path.name
            for path in folder.iterdir()
            if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
        ]
    return [folder / name for name in in_name_order(names)]


def form_of(name: str) -> str:
    """What the names of one numbered series share."""
    return _NUMBER.sub("0", splitext(name)[0].lower())  # noqa: PTH122


def files_between(name: str, later: str, duration_s: float) -> float | None:
    """How many files of that duration fit between two of a series, if their names tell.

    They do if they hold a date and time to the second, or differ in one number alone.
    """
    if form_of(name) != form_of(later):
        return None
    with suppress(ValueError, IndexError):
        stamps = ("".join(_DATE.findall(each)[-1]) for each in (name, later))
        start, end = (datetime.strptime(stamp, "%Y%m%d%H%M%S") for stamp in stamps)
        return (end - start).total_seconds() / duration_s - 1
    numbers = zip(*(re.findall(r"\d+", each) for each in (name, later)), strict=False)
    steps = [int(second) - int(first) for first, second in numbers if first != second]
    return steps[0] - 1 if len(steps) == 1 and steps[0] < _LEAST_CARRY else None


def in_name_order(names: Iterable[str]) -> list[str]:
    """Names that differ only in their numbers go by those: 9, then 10."""
    forms = {name: form_of(name) for name in sorted(names)}
    of_form = defaultdict(list)
    for name, form in forms.items():
        of_form[form].append(name)
    in_order = {form: iter(_by_numbers(each)) for form, each in of_form.items()}
    return [next(in_order[form]) for form in forms.values()]


def _by_numbers(names: list[str]) -> list[str]:
    # A point that all the names share is no decimal point: cam1.9 comes before cam1.10.
    start = len(commonprefix(names).rstrip(digits))  # noqa: RUF071
    return sorted(names, key=lambda name: list(map(Decimal, _NUMBER.findall(name, start))))
