"""The labels of a MOTChallenge `gt.txt` that are flagged as not to be scored."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pigsim.counting.io.rows import read_rows
from pigsim.counting.tables import BoxTable, Flags, Frames, freeze_columns

# MOT16 and MOT17: a person on a vehicle, a static person, a likeness and a reflection.
_DISTRACTOR_CLASSES = ("2", "7", "8", "12")


@dataclass(frozen=True, eq=False)
class IgnoredBoxes(BoxTable):
    """Things that a tracker need not find. Following a distractor is no error either."""

    is_distractor: Flags  # (N,)

    def __post_init__(self) -> None:
        super().__post_init__()
        freeze_columns(self, len(self), is_distractor=np.bool_)


def read_ignored(path: Path, fps: float) -> IgnoredBoxes | None:
    """The unscored boxes of a file that `read_boxes` has accepted, if it has any."""
    rows = read_rows(path)
    is_flagged = rows.score == 0
    if not rows.classes or is_flagged.all() or not is_flagged.any():
        return None
    flagged = np.flatnonzero(is_flagged)[np.argsort(rows.frame[is_flagged], kind="stable")]
    return IgnoredBoxes(
        Frames.steady(fps, np.bincount(rows.frame[flagged] - min(1, rows.frame.min()))),
        rows.xyxy_px[flagged],
        rows.score[flagged],
        rows.is_of(_DISTRACTOR_CLASSES)[flagged],
    )
