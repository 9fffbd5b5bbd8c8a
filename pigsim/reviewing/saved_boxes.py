"""A video's detections, kept beside it. An hour of them loads in a moment, which text would not."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Detections, Frames
from pigsim.reviewing.stored_arrays import load_arrays, review_folder, save_arrays

_FRAME_COLUMNS, _BOX_COLUMNS = ("index", "time_s", "first_row"), ("xyxy_px", "score", "appearance")


class BoxFacts(msgspec.Struct, frozen=True):
    video: str  # its fingerprint
    gate: Gate
    gaps: tuple[Gap, ...] = ()
    damage: str | None = None
    detector_scale: float = 1.0
    options: str = ""  # those of the detector that were not the defaults
    given_fps: float | None = None
    aspect: float | None = None
    has_appearance: bool = False


class SavedBoxes(NamedTuple):
    facts: BoxFacts
    boxes: Detections


def boxes_path(video: Path) -> Path:
    return review_folder(video) / "boxes.npz"


def save_boxes(video: Path, facts: BoxFacts, boxes: Detections) -> None:
    columns = {name: getattr(boxes, name).astype(np.float32) for name in _BOX_COLUMNS}
    save_arrays(boxes_path(video), facts, vars(boxes.frames) | columns)


def load_box_facts(video: Path) -> BoxFacts:
    return load_arrays(boxes_path(video), BoxFacts)[0]


def load_boxes(video: Path) -> SavedBoxes:
    facts, arrays = load_arrays(boxes_path(video), BoxFacts, *_FRAME_COLUMNS, *_BOX_COLUMNS)
    frames = Frames(*map(arrays.__getitem__, _FRAME_COLUMNS))
    return SavedBoxes(facts, Detections(frames, *map(arrays.__getitem__, _BOX_COLUMNS)))
