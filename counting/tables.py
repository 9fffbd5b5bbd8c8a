"""Tables of read-only columns: frames, detections, tracks and crossings.

Building a table checks it, so a kernel never meets a NaN, an inverted box or time that runs
backwards. A table takes over the arrays that it is given: do not change them afterwards.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from pigsim.counting.compiled import kernel
from pigsim.counting.errors import InputError
from pigsim.counting.limits import MAX_BOXES_PER_FRAME, MAX_COORDINATE_PX

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Vectors = NDArray[np.float32]

FORWARD = 1
BACKWARD = -1
NO_ID = -1  # a row that belongs to no track; counters pass over it

Table = TypeVar("Table", bound="BoxTable")


def read_only(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """A contiguous read-only view of `values`, which is copied only if it must be."""
    view = np.ascontiguousarray(values, dtype).view()
    view.setflags(write=False)
    return view


def freeze_columns(table: object, rows: int, **dtypes: DTypeLike) -> None:
    """Make the named fields of a frozen dataclass read-only columns of `rows` rows."""
    for name, dtype in dtypes.items():
        column = read_only(getattr(table, name), dtype)
        if len(column) != rows:
            raise InputError(f"{name} has {len(column)} rows where {rows} are needed.")
        object.__setattr__(table, name, column)


@kernel
def first_bad_box(xyxy_px: Floats, score: Floats, rows: int) -> int:
    """The first of `rows` rows that is inverted, far out of any picture or not a number; or -1."""
    for row in range(rows):
        x1, y1, x2, y2 = xyxy_px[row, 0], xyxy_px[row, 1], xyxy_px[row, 2], xyxy_px[row, 3]
        if not (
            -MAX_COORDINATE_PX <= x1 <= x2 <= MAX_COORDINATE_PX
            and -MAX_COORDINATE_PX <= y1 <= y2 <= MAX_COORDINATE_PX
            and abs(score[row]) < np.inf
        ):
            return row
    return -1


def bad_box(frame_index: int, xyxy_px: Floats, score: float) -> InputError:
    return InputError(
        f"frame {frame_index + 1}: box {xyxy_px.tolist()} with score {score:g} is unusable. A box "
        f"needs x1 <= x2 and y1 <= y2, within {MAX_COORDINATE_PX:g} pixels, and a finite score."
    )


@dataclass(frozen=True, eq=False)
class Frames:
    """The frames of a table. An empty frame is listed with no rows; a dropped one is not listed."""

    index: Ints  # (F,) the source's frame numbers, from 0
    time_s: Floats  # (F,) strictly rising
    first_row: Ints  # (F + 1,) frame f owns rows first_row[f]:first_row[f + 1]

    def __post_init__(self) -> None:
        freeze_columns(self, len(self.index), index=np.int64, time_s=np.float64)
        freeze_columns(self, len(self.index) + 1, first_row=np.int64)
        if not (np.isfinite(self.time_s).all() and (self.time_s[1:] > self.time_s[:-1]).all()):
            raise InputError("frame times must be finite and rise from each frame to the next.")
        sizes = self.sizes
        if self.first_row[0] != 0 or sizes.min(initial=0) < 0:
            raise InputError("first_row must start at 0 and never fall.")
        if sizes.max(initial=0) > MAX_BOXES_PER_FRAME:
            raise InputError(
                f"frame {self.index[sizes.argmax()] + 1} has {sizes.max()} boxes; the limit is "
                f"{MAX_BOXES_PER_FRAME}. Drop the lowest scores or apply non-maximum suppression."
            )

    @classmethod
    def of_sizes(cls, index: ArrayLike, time_s: ArrayLike, sizes: ArrayLike) -> "Frames":
        """Frames that hold `sizes` rows each."""
        first_row = np.concatenate(([0], np.cumsum(sizes, dtype=np.int64)))
        return cls(np.asarray(index), np.asarray(time_s), first_row)

    @classmethod
    def steady(cls, fps: float, sizes: Sequence[int] | Ints) -> "Frames":
        """Evenly timed frames from time 0 that hold `sizes` rows each."""
        index = np.arange(len(sizes))
        return cls.of_sizes(index, index / fps, sizes)

    def __len__(self) -> int:
        return len(self.index)

    @property
    def sizes(self) -> Ints:
        """(F,) the number of rows in each frame."""
        return self.first_row[1:] - self.first_row[:-1]

    @property
    def row_count(self) -> int:
        return int(self.first_row[-1])

    def position_of_rows(self) -> Ints:
        """(N,) for each row, the position of its frame in this table."""
        return np.repeat(np.arange(len(self)), self.sizes)


class Frame(NamedTuple):
    """One frame of tracks, as a user's counter sees it."""

    index: int  # type: ignore[assignment]
    time_s: float
    track_id: Ints  # (N,)
    xyxy_px: Floats  # (N, 4)
    score: Floats  # (N,)


@dataclass(frozen=True, eq=False)
class BoxTable:
    """Boxes grouped by frame: what detections and tracks share."""

    frames: Frames
    xyxy_px: Floats  # (N, 4) left, top, right, bottom
    score: Floats  # (N,)

    def __post_init__(self) -> None:
        if np.size(self.xyxy_px) == 0:
            object.__setattr__(self, "xyxy_px", np.empty((0, 4)))
        freeze_columns(self, len(self), xyxy_px=np.float64, score=np.float64)
        if self.xyxy_px.shape[1:] != (4,) or self.score.ndim != 1:
            raise InputError("xyxy_px must have the shape (N, 4), and score the shape (N,).")
        if (row := first_bad_box(self.xyxy_px, self.score, len(self))) >= 0:
            frame = self.frames.index[self.frames.position_of_rows()[row]]
            raise bad_box(frame, self.xyxy_px[row], self.score[row])

    def __len__(self) -> int:
        return self.frames.row_count

    def between(self: Table, start: int, stop: int) -> Table:
        """The frames at positions start:stop."""
        start, stop, _ = slice(start, stop).indices(len(self.frames))
        first_row = self.frames.first_row[start : max(start, stop) + 1]
        frames = Frames(
            self.frames.index[start:stop], self.frames.time_s[start:stop], first_row - first_row[0]
        )
        return self._with(frames, slice(first_row[0], first_row[-1]))

    def shifted(self: Table, later_by_s: float, later_by_frames: int = 0) -> Table:
        old = self.frames
        frames = Frames(old.index + later_by_frames, old.time_s + later_by_s, old.first_row)
        return self._with(frames, slice(None))

    def keeping_rows(self: Table, keep: Flags) -> Table:
        """The same frames, with only the rows where `keep` (N,) is true."""
        first_row = np.concatenate(([0], np.cumsum(keep)))[self.frames.first_row]
        return self._with(Frames(self.frames.index, self.frames.time_s, first_row), keep)

    def keeping_frames(self: Table, keep: Flags) -> Table:
        """The table with the frames where `keep` (F,) is false dropped."""
        old = self.frames
        frames = Frames.of_sizes(old.index[keep], old.time_s[keep], old.sizes[keep])
        return self._with(frames, np.repeat(keep, old.sizes))

    @classmethod
    def joined(cls: type[Table], parts: Sequence[Table]) -> Table:
        """One table of one or more that follow each other in time."""
        frames = Frames.of_sizes(
            *(_stacked([part.frames for part in parts], n) for n in ("index", "time_s", "sizes"))
        )
        filled = [part for part in parts if len(part)] or parts[:1]
        return cls(frames, *(_stacked(filled, field.name) for field in fields(cls)[1:]))

    def _with(self: Table, frames: Frames, rows: slice | Flags) -> Table:
        return type(self)(frames, *(getattr(self, field.name)[rows] for field in fields(self)[1:]))


@dataclass(frozen=True, eq=False)
class Detections(BoxTable):
    """A detector's boxes."""

    appearance: Vectors = ()  # type: ignore[assignment]  # (N, D) unit vectors; D is 0 if none

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.shape(self.appearance) == (0,):
            object.__setattr__(self, "appearance", np.empty((len(self), 0)))
        freeze_columns(self, len(self), appearance=np.float32)
        if self.appearance.ndim != 2 or not np.isfinite(self.appearance).all():
            raise InputError("appearance must be finite numbers in the shape (N, D).")


@dataclass(frozen=True, eq=False)
class Tracks(BoxTable):
    """Boxes with identities. Any integer is an id, except `NO_ID`."""

    track_id: Ints  # (N,)

    def __post_init__(self) -> None:
        super().__post_init__()
        freeze_columns(self, len(self), track_id=np.int64)
        if self.track_id.ndim != 1:
            raise InputError("track_id must have the shape (N,).")

    def __iter__(self) -> Iterator[Frame]:
        bounds = self.frames.first_row.tolist()
        times_s = self.frames.time_s.tolist()
        for position, index in enumerate(self.frames.index.tolist()):
            rows = slice(bounds[position], bounds[position + 1])
            yield Frame(
                index, times_s[position], self.track_id[rows], self.xyxy_px[rows], self.score[rows]
            )

    def as_detections(self) -> Detections:
        """The same boxes without their ids."""
        return Detections(self.frames, self.xyxy_px, self.score)


@dataclass(frozen=True, eq=False)
class Crossings:
    """A counter's events, in the order in which it settled them."""

    time_s: Floats  # (N,) when the pig crossed
    settled_s: Floats  # (N,) when the counter reported it
    direction: Ints  # (N,) FORWARD or BACKWARD
    track_id: Ints  # (N,) NO_ID where the counter does not say

    def __post_init__(self) -> None:
        freeze_columns(self, len(self), time_s="f8", settled_s="f8", direction="i8", track_id="i8")

    def __len__(self) -> int:
        return len(self.time_s)

    @property
    def forward(self) -> int:
        return int(np.count_nonzero(self.direction == FORWARD))

    @property
    def backward(self) -> int:
        return len(self) - self.forward

    @property
    def net(self) -> int:
        return self.forward - self.backward

    @classmethod
    def joined(cls, parts: Sequence["Crossings"]) -> "Crossings":
        """One table of any number of them."""
        return cls(*(_stacked([NO_CROSSINGS, *parts], field.name) for field in fields(cls)))

    def keeping(self, keep: Flags) -> "Crossings":
        return Crossings(*(getattr(self, field.name)[keep] for field in fields(self)))

    def shifted(self, later_by_s: float) -> "Crossings":
        times_s = self.time_s + later_by_s, self.settled_s + later_by_s
        return Crossings(*times_s, self.direction, self.track_id)

    def as_records(self) -> list[dict[str, Any]]:
        """The events as plain values, as JSON and CSV output gives them."""
        columns = (getattr(self, field.name).tolist() for field in fields(self))
        return [
            {
                "time_s": round(time_s, 6),
                "settled_s": round(settled_s, 6),
                "direction": direction_name(direction),
                "track_id": track_id,
            }
            for time_s, settled_s, direction, track_id in zip(*columns, strict=True)
        ]


NO_CROSSINGS = Crossings(np.empty(0), np.empty(0), np.empty(0, np.int64), np.empty(0, np.int64))


def direction_name(direction: int) -> str:
    return "forward" if direction == FORWARD else "backward"


def _stacked(parts: Sequence[object], column: str) -> NDArray[Any]:
    return np.concatenate([getattr(part, column) for part in parts])
