"""A recording of boxes, read for counting. Every command reads one through `read_recording`."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate, GateSpec
from pigsim.counting.io.box_files import DETECTIONS_FILE, TRUTH_FILE, FlaggedLabels, read_box_file
from pigsim.counting.io.box_fit import (
    are_shares,
    check_boxes_fit,
    check_can_be_tracked,
    check_columns_fit,
    other_size,
)
from pigsim.counting.io.frames_seen import holes
from pigsim.counting.io.id_checks import check_ids, ids_never_last, untracked_pigs
from pigsim.counting.io.layout import BoxLayout
from pigsim.counting.io.looks import Looks
from pigsim.counting.io.sequence_info import find_info, read_info
from pigsim.counting.io.text_blocks import frame_files
from pigsim.counting.io.times import times_file
from pigsim.counting.limits import MIN_FPS
from pigsim.counting.tables import Detections, Tracks


@dataclass(frozen=True)
class BoxRecording:
    name: str
    gate: Gate  # at the rate at which the boxes were seen
    source_fps: float  # of the frames that the file numbers
    looks: Looks
    gaps: tuple[Gap, ...]
    warnings: tuple[str, ...]  # any of which makes a count uncertain
    detector_scale: float
    damage: str | None  # what was wrong with the video of saved boxes
    has_line: bool  # False if the gate has the default line
    flagged: FlaggedLabels | None

    @cached_property
    def boxes(self) -> Detections | Tracks:
        return self.looks.whole()


def read_recording(
    source: AnyPath,
    spec: GateSpec | None = None,
    layout: BoxLayout | None = None,
    frame_count: int = 0,
) -> BoxRecording:
    """The boxes of a file or folder, in at least `frame_count` frames, if they make sense."""
    path, spec, layout = boxes_file(source), spec or GateSpec(), layout or BoxLayout()
    info = read_info(path)
    gate = info.gate(source, spec)
    info = replace(info, frame_count=max(info.frame_count, frame_count))
    looks, pace, gaps, columns, flagged = read_box_file(path, gate.fps, info, layout)
    if columns and columns.is_box_named and are_shares(looks.listed):
        xyxy_px = looks.listed.xyxy_px * np.tile(gate.frame_size_px, 2)
        looks = replace(looks, listed=replace(looks.listed, xyxy_px=xyxy_px))
    boxes = looks.brief()
    is_labels = columns is not None and columns.is_labels
    if not layout.columns:  # people may label frames that are far apart
        check_columns_fit(gate, boxes, 1 if is_labels else pace, path)
    check_boxes_fit(gate, boxes, path)
    source_fps, gate = gate.fps, replace(gate, fps=max(gate.fps / pace, MIN_FPS))
    if isinstance(boxes, Tracks) and not is_labels and ids_never_last(boxes):
        looks = replace(looks, listed=Detections(looks.listed.frames, boxes.xyxy_px, boxes.score))
    elif isinstance(boxes, Tracks):
        check_ids(boxes, path)
        gaps += untracked_pigs(boxes, gate, path)
    if isinstance(looks.listed, Detections):
        check_can_be_tracked(boxes, path)
    if len(boxes) and not (info.is_complete or is_labels or times_file(path).is_file()):
        lost = holes(boxes, gate)
        looks, gaps = looks.without(lost), gaps + lost
    size_warning = other_size(gate, boxes)
    return BoxRecording(
        os.fspath(source),
        gate,
        source_fps,
        looks,
        tuple(sorted((*info.gaps, *gaps))),
        (size_warning,) if size_warning else (),
        info.detector_scale,
        info.damage,
        spec.over(info.spec).line is not None,
        flagged,
    )


def holds_boxes(folder: Path) -> bool:
    """Whether a folder is MOTChallenge's, or one that Ultralytics' `save_txt` wrote."""
    return bool(_mot_files(folder) or frame_files(folder))


def boxes_file(source: AnyPath) -> Path:
    """What to read: a MOTChallenge folder's detections, or else its labels; or the source."""
    source = Path(source)
    if not source.is_dir() or holds_boxes(source):
        return next(iter(_mot_files(source)), source)
    holds_several = any(any(source.glob(f"*/{name}")) for name in (DETECTIONS_FILE, TRUTH_FILE))
    advice = f" Name the folders within it, as in {source / '*'}" if holds_several else ""
    raise InputError(
        f"{source}: a MOTChallenge folder needs {DETECTIONS_FILE} or {TRUTH_FILE}.{advice}"
    )


def files_of(source: AnyPath) -> tuple[Path, ...]:
    """The files that belong to a recording of boxes."""
    source = Path(source)
    tables = (_mot_files(source) or frame_files(source)) if source.is_dir() else [source]
    beside = [*map(times_file, tables[:2]), *map(find_info, [source, *tables[:2]])]
    return tuple(dict.fromkeys([*tables, *(file for file in beside if file and file.is_file())]))


def _mot_files(folder: Path) -> list[Path]:
    return [folder / name for name in (DETECTIONS_FILE, TRUTH_FILE) if (folder / name).is_file()]
