"""Labelled pictures, and what every label format shares."""

import math
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pigsim.counting.errors import InputError
from pigsim.counting.limits import MAX_BOXES_PER_FRAME
from pigsim.counting.settings import suggestion
from pigsim.detector.datasets.thumbnails import Thumbnail, read_thumbnail

_PROBLEMS_SHOWN = 20

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class LabelledPicture:
    path: Path
    video: str
    """The recording that the picture comes from. A split keeps each recording whole."""
    xyxy: NDArray[np.float64]
    """(N, 4) corners of its pigs, as shares of its width and height."""


class Box(NamedTuple):
    """One label of any class, in shares of the picture's width and height."""

    name: str
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, name: str, xs: Sequence[float], ys: Sequence[float]) -> "Box":
        if any(map(math.isnan, (*xs, *ys))):
            raise Malformed("a coordinate is not a number")
        return cls(name, min(xs), min(ys), max(xs), max(ys))


class Malformed(Exception):
    """A label, or a whole label file, that cannot be used."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


class BadLabel(NamedTuple):
    file: Path
    line: int | None
    problem: str

    def __str__(self) -> str:
        return f"{self.file}{'' if self.line is None else f':{self.line}'}: {self.problem}"


@dataclass
class Labels:
    """What a reader has found so far. It goes on past a bad label, to report them all at once."""

    boxes: dict[Path, list[Box]] = field(default_factory=dict)
    """By picture. One with no label file is absent; one with no pigs has an empty list."""
    bad: list[BadLabel] = field(default_factory=list)
    thumbnails: dict[Path, Thumbnail] = field(default_factory=dict)
    """Of the pictures that were looked at, less those that cannot be read."""

    def look_at(self, pictures: Iterable[Path]) -> None:
        """Decode the pictures that have no thumbnail yet, and record those that are damaged."""
        with ThreadPoolExecutor() as pool:
            jobs = {
                path: pool.submit(read_thumbnail, path)
                for path in pictures
                if path not in self.thumbnails
            }
            try:
                for path, job in jobs.items():
                    with self.reading(path):
                        self.thumbnails[path] = job.result()
            finally:
                pool.shutdown(cancel_futures=True)  # or Ctrl+C would wait for them all

    @contextmanager
    def reading(self, file: Path, line: int | None = None) -> Iterator[None]:
        """Record a problem within the block as a bad label, and carry on after the block."""
        try:
            yield
        except Malformed as problem:
            self.bad.append(BadLabel(file, problem.line or line, str(problem)))
        except InputError as error:
            self.bad.append(BadLabel(file, line, str(error).removeprefix(f"{file}: ")))

    def add(self, picture: Path, box: Box) -> None:
        """Keep `box`, cut to the picture."""
        boxes = self.boxes.setdefault(picture, [])
        cut = Box(class_key(box.name), *(min(max(edge, 0.0), 1.0) for edge in box[1:]))
        if not all(map(math.isfinite, box[1:])):
            raise Malformed("a coordinate is not a finite number")
        if box.right <= box.left or box.bottom <= box.top:
            raise Malformed("the box has no width or no height")
        if cut.right <= cut.left or cut.bottom <= cut.top:
            raise Malformed("the box lies outside the picture")
        if cut not in boxes:  # a label written twice is still one pig
            boxes.append(cut)

    def pig_classes(self, wanted: Collection[str] = ()) -> set[str]:
        return pig_classes({box.name for boxes in self.boxes.values() for box in boxes}, wanted)

    def pigs_in(self, picture: Path, classes: Collection[str]) -> NDArray[np.float64]:
        boxes = self.boxes.get(picture, ())
        corners = [box[1:] for box in boxes if box.name in classes]
        return np.array(corners, np.float64).reshape(-1, 4)


def pig_classes(present: Collection[str], wanted: Collection[str]) -> set[str]:
    """The classes that are pigs, as `class_key` spells them: those `wanted`, or the only one."""
    wanted, present = [wanted] if isinstance(wanted, str) else wanted, sorted(present)
    for name in wanted if present else ():
        if class_key(name) not in present:
            raise InputError(f"no label has the class {name!r}. {suggestion(name, present)}")
    if not wanted and len(present) > 1:
        raise InputError(
            f"the labels have several classes: {', '.join(map(repr, present))}. "
            "Name those that are pigs with --class NAME, in `pigsim dataset import` or `crops`."
        )
    return {class_key(name) for name in wanted or present}


def class_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def within_limit(labels: Sequence[Item]) -> Sequence[Item]:
    if len(labels) > MAX_BOXES_PER_FRAME:
        raise Malformed(f"more than {MAX_BOXES_PER_FRAME} labels for one picture")
    return labels


def refuse_bad_labels(bad: Sequence[BadLabel]) -> None:
    if bad:
        more = [f"and {len(bad) - _PROBLEMS_SHOWN} more"] if len(bad) > _PROBLEMS_SHOWN else []
        lines = "\n  ".join([*map(str, bad[:_PROBLEMS_SHOWN]), *more])
        raise InputError(f"{len(bad)} bad label{'s' * (len(bad) > 1)}:\n  {lines}")
