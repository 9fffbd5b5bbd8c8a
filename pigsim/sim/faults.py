"""A tracker's faults, put straight on perfect tracks.

Each fault on each pig has its own random stream, so that removing one leaves the others alone.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.tables import NO_ID, Floats, Frames, Ints, Tracks, read_only
from pigsim.sim.fault_settings import Fault, FaultKind, Faults
from pigsim.sim.randomness import stream_of, uniform

_RATES: dict[FaultKind, str] = {
    "switch": "switches",
    "swap": "swaps",
    "fragment": "fragments",
    "gap": "gaps",
    "duplicate": "duplicates",
    "jump": "jumps",
    "unconfirmed": "unconfirmed",
    "drop": "drops",
}
_DUPLICATE_SHIFT = 0.08  # of the box's size
_DUPLICATE_SCORE = 0.7  # of the box's score


class Faulty(NamedTuple):
    tracks: Tracks
    pig_id: Ints  # (N,) the id that each row had in the perfect tracks


def apply_faults(perfect: Tracks, gate: Gate, faults: Faults, seed: int) -> Faulty:
    """Any tracks, with `faults` on them. A fault at a place that its pig never reaches is void."""
    edit = _Edit(perfect, gate)
    struck = [
        (edit.row_of(fault), fault) for fault in (*faults.placed, *_drawn(edit, faults, seed))
    ]
    for row, fault in sorted((each for each in struck if each[0] >= 0), key=lambda each: each[0]):
        edit.strike(fault, row)
    return edit.result()


def _drawn(edit: "_Edit", faults: Faults, seed: int) -> Iterator[Fault]:
    for kind, name in _RATES.items():
        if not (rate := getattr(faults, name)):
            continue
        chances = 4 * math.ceil(rate)
        for pig, rows in edit.rows_of.items():
            stream = stream_of(seed, "faults", kind, pig)
            for counter in range(0, 4 * chances, 4):
                if uniform(stream, counter) * chances < rate:
                    where, place, length = (uniform(stream, counter + n) for n in (1, 2, 3))
                    for_s = 0.0 if kind == "jump" else faults.for_s * (0.3 + 1.4 * length)
                    if where < faults.at_line_share:
                        yield Fault(kind, pig, at_lengths=place - 0.5, for_s=for_s)
                    else:
                        at_s = float(edit.time_s[rows[int(place * len(rows))]])
                        yield Fault(kind, pig, at_s=at_s, for_s=for_s)


class _Edit:
    """Tracks that are being spoiled. Rows keep their places until `result`."""

    def __init__(self, perfect: Tracks, gate: Gate) -> None:
        self.perfect, self.gate = perfect, gate
        self.frame = perfect.frames.position_of_rows()
        self.time_s = perfect.frames.time_s[self.frame]
        order = np.argsort(perfect.track_id, kind="stable")
        ids = perfect.track_id[order]
        starts = np.flatnonzero(np.r_[True, ids[1:] != ids[:-1]][: len(ids)])
        self.rows_of = dict(zip(ids[starts].tolist(), np.split(order, starts[1:]), strict=False))
        self.rows_of.pop(NO_ID, None)
        unused = itertools.count(len(self.rows_of) + 1)
        self.new_ids = (number for number in unused if number not in self.rows_of)

        self.track_id, self.xyxy_px = perfect.track_id.copy(), perfect.xyxy_px.copy()
        self.is_shown = np.ones(len(perfect), bool)
        self.is_confirmed = np.ones(len(perfect), bool)
        self.is_recorded = np.ones(len(perfect.frames), bool)
        self.duplicates: list[tuple[Ints, int]] = []

    def row_of(self, fault: Fault) -> int:
        """The row at which a fault strikes, or -1."""
        rows = self.rows_of.get(fault.pig)
        if rows is None:
            return -1
        if fault.at_s is not None:
            is_due = self.time_s[rows] >= fault.at_s - 1e-9
        else:
            past_px, length_px = self._from_line(rows)
            beyond_px = past_px - fault.at_lengths * length_px
            is_due = beyond_px * beyond_px[0] <= 0
        return int(rows[is_due.argmax()]) if is_due.any() else -1

    def strike(self, fault: Fault, row: int) -> None:
        rest = self._from_frame(fault.pig, self.frame[row])
        ends_s = self.time_s[row] + max(fault.for_s - 1e-9, 1e-9)
        during = rest[self.time_s[rest] < ends_s]
        if fault.kind in ("gap", "fragment"):
            self.is_shown[during] = False
        match fault.kind:
            case "switch" | "fragment":
                self.track_id[rest] = next(self.new_ids)
            case "swap":
                other = self._nearest_pig(row) if fault.other is None else fault.other
                if len(others := self._from_frame(other, self.frame[row])):
                    own_id, other_id = self.track_id[row], self.track_id[others[0]]
                    self.track_id[rest], self.track_id[others] = other_id, own_id
            case "duplicate":
                self.duplicates.append((during, next(self.new_ids)))
            case "jump":
                past_px, length_px = self._from_line(during[:1])
                shift_px = fault.shift_lengths * (-length_px[0] if past_px[0] > 0 else length_px[0])
                self.xyxy_px[during] += shift_px * np.tile(self.gate.normal, 2)
            case "unconfirmed":
                self.is_confirmed[during] = False
            case "drop":
                stop = np.searchsorted(self.perfect.frames.time_s, ends_s)
                self.is_recorded[self.frame[row] : stop] = False

    def result(self) -> Faulty:
        own_rows = np.flatnonzero(self.is_shown)
        rows = np.concatenate([own_rows, *(rows for rows, _ in self.duplicates)])
        own_ids = np.where(self.is_confirmed, self.track_id, NO_ID)[own_rows]
        ids = np.concatenate([own_ids, *(np.full(len(rows), new) for rows, new in self.duplicates)])
        xyxy_px, score = self.xyxy_px[rows], self.perfect.score[rows]
        copies = xyxy_px[len(own_rows) :]
        copies += _DUPLICATE_SHIFT * np.tile(copies[:, 2:] - copies[:, :2], 2)
        score[len(own_rows) :] *= _DUPLICATE_SCORE

        order = np.argsort(self.frame[rows], kind="stable")
        order = order[self.is_recorded[self.frame[rows[order]]]]
        old, kept = self.perfect.frames, self.is_recorded
        sizes = np.bincount(self.frame[rows], minlength=len(old))
        frames = Frames.of_sizes(old.index[kept], old.time_s[kept], sizes[kept])
        tracks = Tracks(frames, xyxy_px[order], score[order], ids[order])
        return Faulty(tracks, read_only(self.perfect.track_id[rows[order]], np.int64))

    def _from_frame(self, pig: int, frame: int) -> Ints:
        rows = self.rows_of.get(pig, np.empty(0, np.int64))
        return rows[self.frame[rows] >= frame]

    def _from_line(self, rows: Ints) -> tuple[Floats, Floats]:
        """How far the boxes' centres are past the line, and their longer sides."""
        left, top, right, bottom = self.perfect.xyxy_px[rows].T
        (x, y), (normal_x, normal_y) = self.gate.start_px, self.gate.normal
        past_px = ((left + right) / 2 - x) * normal_x + ((top + bottom) / 2 - y) * normal_y
        return past_px, np.maximum(right - left, bottom - top)

    def _nearest_pig(self, row: int) -> int:
        first, stop = self.perfect.frames.first_row[self.frame[row] : self.frame[row] + 2]
        offset = self.perfect.xyxy_px[first:stop] - self.perfect.xyxy_px[row]
        x, y = (offset[:, :2] + offset[:, 2:]).T
        distance = x * x + y * y
        distance[row - first] = np.inf
        return int(self.perfect.track_id[first + distance.argmin()])
