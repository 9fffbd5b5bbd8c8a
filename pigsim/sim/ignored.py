"""The labels of a MOTChallenge `gt.txt` that are flagged as not to be scored."""

from dataclasses import dataclass

import numpy as np

from pigsim.counting.io.recording import BoxRecording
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


def ignored_boxes(labelled: BoxRecording) -> IgnoredBoxes | None:
    if labelled.flagged is None:
        return None
    frame, xyxy_px, classes = labelled.flagged
    order = np.argsort(frame, kind="stable")
    return IgnoredBoxes(
        Frames.steady(labelled.source_fps, np.bincount(frame)),
        xyxy_px[order],
        np.zeros(len(frame)),
        np.isin(classes, _DISTRACTOR_CLASSES)[order],
    )
