"""Each miscount of a clip, with its time and pig."""

from typing import Any, Literal, NamedTuple

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.stages import CounterFactory
from pigsim.counting.tables import NO_ID, Crossings, Floats, Ints, Tracks, direction_name
from pigsim.harness.explain.closest_matching import closest_mismatches
from pigsim.harness.explain.event_tracks import rows_of, tracks_behind
from pigsim.harness.scoring.matching import Mismatches
from pigsim.harness.scoring.overlaps import overlapping
from pigsim.harness.tracking_score import in_frames
from pigsim.sim.truth import Truth

StageAtFault = Literal["detector", "tracker", "counter"]

_LEAST_OVERLAP = 0.2
_NEARBY_S = 2.5


class Miscount(NamedTuple):
    """A crossing with no event, or an event with no crossing."""

    time_s: float
    kind: Literal["missed", "extra"]
    direction: int
    pig_id: int | None  # None for an event that no pig is behind, or none that can be named
    track_id: int | None = None  # of an extra event
    stage: StageAtFault | None = None  # the stage at fault, once it has been traced
    tracker_could_cure: bool = False  # the detector's fault, but a perfect tracker survives it
    is_new: bool | None = None  # since a baseline, where one tells

    def as_json(self) -> dict[str, Any]:
        rounded = round(self.time_s, 3)
        return self._asdict() | {"time_s": rounded, "direction": direction_name(self.direction)}


def find_miscounts(
    truth: Truth,
    perfect: Tracks,
    gate: Gate,
    tracks: Tracks,
    crossings: Crossings,
    make_counter: CounterFactory,
    delay_s: float,
) -> list[Miscount]:
    """The miscounts among the `crossings` that a counter made of `tracks`, in order of time."""
    track_id = crossings.track_id
    event_pig = _pigs_behind(crossings.time_s, track_id, tracks, perfect)
    missed, extra = closest_mismatches(truth, crossings, event_pig, delay_s)
    if len(missed) + len(extra) and (track_id == NO_ID).all():
        moments_s = np.concatenate([truth.time_s[missed], crossings.time_s[extra]])
        suspects = _tracks_at_the_line(gate, tracks, moments_s, _NEARBY_S + delay_s)
        track_id = tracks_behind(crossings, suspects, tracks, make_counter, gate, delay_s)
        event_pig = _pigs_behind(crossings.time_s, track_id, tracks, perfect)
        missed, extra = closest_mismatches(truth, crossings, event_pig, delay_s)
    return _listed(truth, crossings, Mismatches(missed, extra), event_pig, track_id)


def marked_miscounts(truth: Truth, crossings: Crossings, delay_s: float) -> list[Miscount]:
    """Marks say when, and not which pig."""
    unknown = np.full(len(crossings), NO_ID)
    mismatches = closest_mismatches(truth, crossings, unknown, delay_s)
    return _listed(truth, crossings, mismatches, unknown, unknown)


def _listed(
    truth: Truth, crossings: Crossings, mismatches: Mismatches, event_pig: Ints, track_id: Ints
) -> list[Miscount]:
    missed, extra = mismatches
    found = [
        Miscount(float(truth.time_s[r]), "missed", int(truth.direction[r]), _id(truth.pig_id[r]))
        for r in missed
    ] + [
        Miscount(
            float(crossings.time_s[event]),
            "extra",
            int(crossings.direction[event]),
            _id(event_pig[event]),
            _id(track_id[event]),
        )
        for event in extra
    ]
    return sorted(found, key=lambda miscount: miscount.time_s)


def _id(number: int) -> int | None:
    return None if number == NO_ID else int(number)


def _pigs_behind(time_s: Floats, track_id: Ints, tracks: Tracks, perfect: Tracks) -> Ints:
    """For each event, the pig that its track's box covered best at the time."""
    pigs = np.full(len(time_s), NO_ID)
    events = np.flatnonzero((track_id != NO_ID) & np.isin(track_id, tracks.track_id))
    if len(events) == 0:
        return pigs
    rows, row_of_event = np.unique(
        _nearest_rows(time_s[events], track_id[events], tracks), return_inverse=True
    )
    boxes = tracks.keeping_rows(np.bincount(rows, minlength=len(tracks)) > 0)
    boxes = boxes.keeping_frames(boxes.frames.sizes > 0)
    in_view = in_frames(perfect, boxes.frames)
    pairs, overlap = overlapping(boxes, in_view)
    best_first = np.argsort(-overlap, kind="stable")[: np.count_nonzero(overlap >= _LEAST_OVERLAP)]
    covering, best = np.unique(pairs.true_row[best_first], return_index=True)
    pig_of_row = np.full(len(rows), NO_ID)
    pig_of_row[covering] = in_view.track_id[pairs.tracked_row[best_first[best]]]
    pigs[events] = pig_of_row[row_of_event]
    return pigs


def _nearest_rows(time_s: Floats, track_id: Ints, tracks: Tracks) -> Ints:
    """Each track's row that is nearest to a time."""
    row_time_s = np.repeat(tracks.frames.time_s, tracks.frames.sizes)
    timed = zip(rows_of(track_id, tracks), time_s, strict=True)
    return np.array([rows[abs(row_time_s[rows] - at_s).argmin()] for rows, at_s in timed])


def _tracks_at_the_line(gate: Gate, tracks: Tracks, moments_s: Floats, within_s: float) -> Ints:
    """The tracks that come within their own size of the line near one of the moments."""
    low, high = tracks.xyxy_px[:, :2], tracks.xyxy_px[:, 2:]
    is_close = abs(((low + high) / 2 - gate.start_px) @ gate.normal) <= (high - low).max(axis=1)
    ordered_s, time_s = np.sort(moments_s), tracks.frames.time_s
    before, after = (np.searchsorted(ordered_s, time_s + shift) for shift in (-within_s, within_s))
    is_timely = np.repeat(after > before, tracks.frames.sizes)
    return np.unique(tracks.track_id[is_close & is_timely & (tracks.track_id != NO_ID)])
