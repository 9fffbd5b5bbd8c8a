"""Boxes of people among those of pigs, for the trackers and counters that ask for them."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from pigsim.counting.tables import BoxTable, Detections, Frames, Ints, Tracks, freeze_columns

PIG, PERSON = 0, 1

# A tracker gives a person a new id after so long out of sight.
_ABSENCE_S = 1.0


@dataclass(frozen=True, eq=False)
class ClassedDetections(Detections):
    class_id: Ints = ()  # type: ignore[assignment]  # (N,) PIG or PERSON

    def __post_init__(self) -> None:
        super().__post_init__()
        freeze_columns(self, len(self), class_id=np.int64)


@dataclass(frozen=True, eq=False)
class ClassedTracks(Tracks):
    class_id: Ints  # (N,) PIG or PERSON

    def __post_init__(self) -> None:
        super().__post_init__()
        freeze_columns(self, len(self), class_id=np.int64)


def classes_of(boxes: BoxTable) -> Ints:
    if isinstance(boxes, ClassedDetections | ClassedTracks):
        return boxes.class_id
    return np.full(len(boxes), PIG)


def pigs_among(tracks: Tracks) -> Tracks:
    if not isinstance(tracks, ClassedTracks):
        return tracks
    plain = Tracks(tracks.frames, tracks.xyxy_px, tracks.score, tracks.track_id)
    return plain.keeping_rows(tracks.class_id == PIG)


def detections_with(pigs: Detections, people: Detections) -> ClassedDetections:
    """Both, from the same frames. All people look alike."""
    width = pigs.appearance.shape[1]
    look = np.tile(np.eye(1, width, dtype=np.float32), (len(people), 1))
    return ClassedDetections(*_merged(pigs, replace(people, appearance=look)))


def tracks_with(pigs: Tracks, people: Detections) -> ClassedTracks:
    """Both, from the same frames. The nth person of a frame is the nth of the frame before."""
    frames, position = people.frames, people.frames.position_of_rows()
    stay = np.cumsum(np.diff(frames.time_s[position], prepend=-np.inf) > _ABSENCE_S) - 1
    place = np.arange(len(people)) - frames.first_row[position]
    first_id = pigs.track_id.max(initial=0) + 1
    track_id = first_id + stay * frames.sizes.max(initial=0) + place
    return ClassedTracks(*_merged(pigs, Tracks(frames, people.xyxy_px, people.score, track_id)))


def _merged(pigs: BoxTable, people: BoxTable) -> list[Any]:
    """The frames and columns of both, and then the classes."""
    own = pigs.frames
    position = np.concatenate([own.position_of_rows(), people.frames.position_of_rows()])
    order = np.argsort(position, kind="stable")
    names = [field.name for field in fields(pigs)[1:]]
    columns = [np.concatenate([getattr(pigs, name), getattr(people, name)]) for name in names]
    class_id = np.repeat([PIG, PERSON], [len(pigs), len(people)])
    frames = Frames.of_sizes(own.index, own.time_s, own.sizes + people.frames.sizes)
    return [frames, *(column[order] for column in (*columns, class_id))]
