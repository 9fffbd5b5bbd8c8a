"""Which rows of a file of boxes are pigs."""

from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.io.columns import Columns
from pigsim.counting.io.layout import COLUMNS_ADVICE, BoxLayout
from pigsim.counting.io.rows import MOST_CLASSES, PEOPLE, ClassColumn, FileRows
from pigsim.counting.tables import NO_ID, Flags, Ints

_NOT_GIVEN = {"", "-1", "nan"}
_SURE_CLASSES = {"pig", "piglet", *PEOPLE}  # under any heading
_SHARE_OF_TRACK = 0.7  # a detector may waver about a track's class
_MOST_SINGLE_CLASSES = 3  # more values that each belong to one track or one stretch are names
_MOST_SHOWN = 5
_LEAST_PERCENT = 25


def pig_rows(path: Path, rows: FileRows, columns: Columns, layout: BoxLayout) -> Flags:
    """The rows of the classes wanted; or all, if nothing in the file may be a second class."""
    is_kept, wanted = ~rows.is_flagged, layout.classes
    _refuse_classes_as_scores(path, rows, columns)
    sorting = [column for column in rows.class_columns if _sorts(column, rows)]
    if not wanted or (layout.is_shared and not sorting):
        for column in sorting:
            names, title = column.present(is_kept), columns.title(column.position)
            choice = "Name the pigs' with --classes."
            raise InputError(
                f"{path}: {title} has several classes: {_shown(names)}. {choice}"
                if column.is_certain
                else f"{path}: {title} sorts the rows into {_shown(names)}, which may be several "
                f"classes or recordings. {choice} Give each recording its own file. If they are "
                "neither, pass over the column with skip in --columns."
            )
        for column in rows.class_columns if not wanted else ():
            if people := PEOPLE.intersection(column.present(is_kept)):
                raise InputError(
                    f"{path}: every row has the class {_shown(people)}. If the detector calls pigs "
                    "that, name it with --classes."
                )
        return is_kept
    holding = [column for column in rows.class_columns if column.names.keys() & set(wanted)]
    # An unnamed column of one value is no match while another column sorts the rows.
    holding = [c for c in holding if c.is_certain][:1] or [
        column for column in holding if column in sorting or not sorting
    ]
    if not holding:
        names = [name for column in sorting or rows.class_columns for name in column.present()]
        found = f"It has {_shown(names)}." if set(names) - _NOT_GIVEN else "It has no classes."
        raise InputError(f"{path}: no row has the class {_shown(wanted)} of --classes. {found}")
    if len(holding) > 1 and sorting:
        titles = " or ".join(columns.title(column.position) for column in holding)
        raise InputError(f"{path}: the classes may be in {titles}. {COLUMNS_ADVICE}")
    left_out = sorted(holding[0].names.keys() - set(wanted))
    for name in set(wanted) - holding[0].names.keys():
        for close in get_close_matches(name, left_out, 1, 0.75):
            raise InputError(f"{path}: no row has the class {name!r}. Did you mean {close!r}?")
    return is_kept & holding[0].is_of(wanted)


def _shown(names: Collection[str]) -> str:
    shown = [repr(name[:40]) for name in list(names)[:_MOST_SHOWN]]
    return ", ".join(shown + ["..."] * (len(names) > _MOST_SHOWN))


def _sorts(column: ClassColumn, rows: FileRows) -> bool:
    """Whether a column may tell pigs from something else."""
    if len(column.names) < 2:
        return False
    is_kept = ~rows.is_flagged
    present = column.present(is_kept)
    given = set(present) - _NOT_GIVEN
    # A word beside blanks may mark the exceptions.
    marks_others = len(present) > 1 and any(n[0].isalpha() and "pig" not in n for n in given)
    if len(given) < 2 and not marks_others:
        return False
    is_certain = column.is_certain or bool(given & _SURE_CLASSES)
    return is_certain or _behaves_as_classes(
        column.numbers[is_kept], rows.track_id[is_kept], rows.frame[is_kept]
    )


def _behaves_as_classes(numbers: Ints, track_id: Ints, frame: Ints) -> bool:
    """Whether values stay with tracks, unlike a zone, and recur, unlike a tag or a time."""
    in_time = numbers[np.argsort(frame, kind="stable")]
    value_count = np.count_nonzero(np.bincount(numbers))
    if _MOST_SINGLE_CLASSES < value_count == 1 + np.count_nonzero(np.diff(in_time)):
        return False
    if not (is_tracked := track_id != NO_ID).any():
        return True
    _, track, lengths = np.unique(track_id[is_tracked], return_inverse=True, return_counts=True)
    base = int(numbers.max()) + 1
    pairs, counts = np.unique(track * base + numbers[is_tracked], return_counts=True)
    of_tracks = pairs[counts >= _SHARE_OF_TRACK * lengths[pairs // base]] % base
    distinct = len(np.unique(of_tracks))
    return distinct > 1 and not _MOST_SINGLE_CLASSES < distinct == len(lengths)


def _refuse_classes_as_scores(path: Path, rows: FileRows, columns: Columns) -> None:
    """The seventh of unnamed columns is the score, unless it holds a few small whole numbers."""
    score = rows.score
    if columns.is_named or columns.is_labels or score.min() > _LEAST_PERCENT:
        return
    if score.min() == score.max() or (score != score.round()).any():
        return
    values, numbers = np.unique(score, return_inverse=True)
    most = MOST_CLASSES if values[-1] <= _LEAST_PERCENT else _MOST_SHOWN
    if 1 < (values >= 0).sum() <= most and _behaves_as_classes(numbers, rows.track_id, rows.frame):
        raise InputError(
            f"{path}: the seventh column holds only {_shown([f'{v:g}' for v in values])}. Say with "
            "--columns whether it is the score, the class, or the flag that is 0 for a label to "
            "leave out, as in --columns frame,id,left,top,width,height,class."
        )
