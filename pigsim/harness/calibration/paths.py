"""Tracks regrouped pig by pig, with velocities that a box's jitter does not swamp."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from pigsim.counting.tables import NO_ID, Flags, Floats, Ints, Tracks

STRIDE_S = 0.25  # velocities are taken over this long, or over one frame if that is longer
LASTING_S = 0.4  # a shorter track is more likely a false box than a pig

_EDGE_SHARE = 0.02  # of the frame: detectors end a cut box this far short of the edge


@dataclass(frozen=True, eq=False)
class Paths:
    """Boxes in order of track and then of time."""

    track: Ints  # (N,) never falling
    row: Ints  # (N,) in the table that they came from
    frame: Ints  # (N,) positions in that table
    time_s: Floats  # (N,)
    xyxy_px: Floats  # (N, 4)
    is_cut: Flags  # (N, 4) whether each side lies at the frame's edge

    @staticmethod
    def of(tracks: Tracks, frame_size_px: tuple[int, int]) -> "Paths":
        rows = np.argsort(tracks.track_id, kind="stable")
        rows = rows[tracks.track_id[rows] != NO_ID]
        frame, xyxy_px = tracks.frames.position_of_rows()[rows], tracks.xyxy_px[rows]
        is_cut = abs(xyxy_px / np.tile(frame_size_px, 2) - 0.5) > 0.5 - _EDGE_SHARE
        time_s = tracks.frames.time_s[frame]
        return Paths(tracks.track_id[rows], rows, frame, time_s, xyxy_px, is_cut)

    def __len__(self) -> int:
        return len(self.row)

    @cached_property
    def first_row(self) -> Ints:
        """(tracks + 1,) the nth track owns rows first_row[n]:first_row[n + 1]."""
        return np.append(np.unique(self.track, return_index=True)[1], len(self))

    @cached_property
    def number(self) -> Ints:
        """(N,) each row's track, counted from 0."""
        return np.repeat(np.arange(len(self.first_row) - 1), np.diff(self.first_row))

    @cached_property
    def durations_s(self) -> Floats:
        """(tracks,)"""
        return self.time_s[self.first_row[1:] - 1] - self.time_s[self.first_row[:-1]]

    @cached_property
    def is_lasting(self) -> Flags:
        return (self.durations_s >= LASTING_S)[self.number]

    @cached_property
    def lasting(self) -> "Paths":
        """Without the short tracks."""
        return Paths(*(getattr(self, field.name)[self.is_lasting] for field in fields(self)))

    @cached_property
    def is_whole(self) -> Flags:
        return np.asarray(~self.is_cut.any(axis=1))

    @cached_property
    def centre_px(self) -> Floats:
        return (self.xyxy_px[:, :2] + self.xyxy_px[:, 2:]) / 2

    @cached_property
    def sides_px(self) -> Floats:
        return self.xyxy_px[:, 2:] - self.xyxy_px[:, :2]

    @cached_property
    def length_px(self) -> Floats:
        """(N,) each box's longer side."""
        return np.maximum(*self.sides_px.T)  # type: ignore[no-any-return]

    @cached_property
    def strides(self) -> tuple[Ints, Ints, Floats]:
        """The rows that begin and end each stride, and its velocity in px/s."""
        number = self.number
        # A clock on which tracks come one after another lets one search serve them all.
        clock_s = self.time_s + number * (self.time_s.max(initial=0) + 1)
        end = np.searchsorted(clock_s, clock_s + 0.9 * STRIDE_S)
        start = np.flatnonzero(end < self.first_row[number + 1])
        end = end[start]
        # A side that the frame cuts stands still while the pig moves.
        is_free = ~(self.is_cut[start] | self.is_cut[end])
        moved_px = (self.xyxy_px[end] - self.xyxy_px[start]) * is_free
        sides = np.maximum(is_free[:, :2].astype(int) + is_free[:, 2:], 1)
        took_s = (self.time_s[end] - self.time_s[start])[:, None]
        return start, end, (moved_px[:, :2] + moved_px[:, 2:]) / sides / took_s
