"""Bodies as the camera sees them, in the picture's pixels."""

from dataclasses import dataclass

import numpy as np

from pigsim.counting.tables import Flags, Floats, Frames, Ints, freeze_columns

LEAST_SEEN_SHARE = 0.15  # of a pig: with less of it showing, nobody would label it


@dataclass(frozen=True, eq=False)
class Bodies:
    """Every pig in view in every frame, row for row with the clip's perfect tracks.

    A body is a capsule that may bend at its centre. Seen aslant, its box takes in its legs too.

         .-------------.
        (    centre     ) --> heading        width_px across
         '-------------'
        |<- length_px ->|
    """

    frames: Frames
    pig_id: Ints  # (N,) from 1
    centre_px: Floats  # (N, 2)
    heading: Floats  # (N, 2) unit vector from tail to snout
    length_px: Floats  # (N,) snout to tail
    width_px: Floats  # (N,)
    lift: Floats  # (N,) 0 on the floor, up to 1 on another pig's back
    bend_px: Floats  # (N,) how far both ends lie to the right of the centre

    def __post_init__(self) -> None:
        rows = self.frames.row_count
        freeze_columns(self, rows, pig_id=np.int64, centre_px=np.float64, heading=np.float64)
        freeze_columns(self, rows, length_px=np.float64, width_px=np.float64, lift=np.float64)
        freeze_columns(self, rows, bend_px=np.float64)


@dataclass(frozen=True, eq=False)
class Visibility:
    """How much of each pig the camera sees, row for row with the clip's perfect tracks."""

    xyxy_px: Floats  # (N, 4) round what is in the frame and not hidden
    hidden: Floats  # (N,) the share that is behind something, of what is in the frame
    in_frame: Floats  # (N,) the share of its whole box

    def __post_init__(self) -> None:
        columns = dict.fromkeys(("xyxy_px", "hidden", "in_frame"), np.float64)
        freeze_columns(self, len(self.hidden), **columns)

    @property
    def is_seen(self) -> Flags:
        """(N,) whether enough shows for anyone to label it."""
        return (1 - self.hidden) * self.in_frame >= LEAST_SEEN_SHARE

    def of_rows(self, rows: slice) -> "Visibility":
        return Visibility(self.xyxy_px[rows], self.hidden[rows], self.in_frame[rows])


def numbered(pig_id: Ints) -> tuple[Ints, Ints]:
    """Ids, and each row's place among them. Simulated ids are small, and need no sorting."""
    if len(pig_id) and pig_id.min() >= 0 and pig_id.max() <= len(pig_id):
        return np.arange(pig_id.max() + 1), pig_id
    return np.unique(pig_id, return_inverse=True)
