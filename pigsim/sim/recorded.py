"""Clips to and from MOTChallenge folders."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, write_csv
from pigsim.counting.gate import GateSpec
from pigsim.counting.io.box_files import DETECTIONS_FILE, TRUTH_FILE, write_boxes
from pigsim.counting.io.layout import BoxLayout
from pigsim.counting.io.recording import BoxRecording, read_recording
from pigsim.counting.io.sequence_info import read_info, write_info
from pigsim.counting.tables import NO_ID, Tracks, direction_name
from pigsim.sim.clip import Clip
from pigsim.sim.ignored import ignored_boxes
from pigsim.sim.truth import KIND_NAMES, require_room, true_crossings

CROSSINGS_FILE = "crossings.csv"
_CROSSINGS_HEADER = ("time_s", "direction", "pig_id", "kind", "start_s", "end_s")


def read_clip(
    folder: AnyPath, spec: GateSpec | None = None, layout: BoxLayout | None = None
) -> Clip:
    """A folder's detections, or else its labels, to be judged by the crossings of its labels."""
    folder = Path(folder)
    if not (folder / TRUTH_FILE).is_file():
        raise InputError(f"{folder}: has no {TRUTH_FILE} to score against. Try `pigsim count`.")
    has_detections = (folder / DETECTIONS_FILE).is_file()
    labelled = read_labels(folder, spec, layout)
    gate, labels = labelled.gate, labelled.boxes
    if not isinstance(labels, Tracks):
        raise InputError(f"{folder / TRUTH_FILE}: has no ids. Truth needs an id for each pig.")
    perfect = labels.keeping_rows(labels.track_id != NO_ID)
    _refuse_shared_ids(perfect, folder / TRUTH_FILE)
    if (
        len(np.unique(perfect.track_id)) == len(perfect)
        and np.count_nonzero(perfect.frames.sizes) > 1
    ):
        raise InputError(
            f"{folder / TRUTH_FILE}: no id lasts beyond one frame, so no pig could be seen to "
            "cross. Truth needs each pig to keep its id."
        )
    sizes_px = perfect.xyxy_px[:, 2:] - perfect.xyxy_px[:, :2]
    length_px = float(np.median(sizes_px.max(axis=1)))
    require_room(gate, length_px, str(folder), "Move --line toward the middle.")
    truth, ignored = true_crossings(gate, perfect), ignored_boxes(labelled)
    observed = read_detections(folder, labelled, layout) if has_detections else labelled
    clip = Clip(str(folder), 0, observed.gate, truth, observed.boxes, perfect, ignored=ignored)
    return replace(clip, gaps=observed.gaps, is_simulated=read_info(folder).is_simulated)


def read_labels(folder: Path, spec: GateSpec | None, layout: BoxLayout | None) -> BoxRecording:
    """A folder's labels. Where it has detections too, the columns of `layout` are theirs."""
    if layout and (folder / DETECTIONS_FILE).is_file():
        layout = BoxLayout(classes=layout.classes, is_shared=True)
    return read_recording(folder / TRUTH_FILE, spec, layout)


def read_detections(folder: Path, labelled: BoxRecording, layout: BoxLayout | None) -> BoxRecording:
    """The detections that go with a folder's labels."""
    spec = GateSpec(labelled.gate.line_px, labelled.gate.frame_size_px, labelled.source_fps)
    layout = replace(layout or BoxLayout(), is_shared=True)
    return read_recording(folder, spec, layout, labelled.boxes.frames.index[-1] + 1)


def _refuse_shared_ids(labels: Tracks, path: Path) -> None:
    """Two pigs under one id would be taken for one that leaps to and fro over the line."""
    frame = np.repeat(labels.frames.index, labels.frames.sizes)
    pig_id = labels.track_id[np.lexsort((labels.track_id, frame))]
    if len(repeats := np.flatnonzero((frame[1:] == frame[:-1]) & (pig_id[1:] == pig_id[:-1]))):
        raise InputError(
            f"{path}: frame {frame[repeats[0]] + 1} has id {pig_id[repeats[0]]} twice. "
            "Give each pig its own id, and one box in a frame."
        )


def write_clip(clip: Clip, folder: AnyPath) -> None:
    """Write a simulated clip as a MOTChallenge folder, with its true crossings."""
    folder, truth = Path(folder), clip.truth
    write_csv(
        folder / CROSSINGS_FILE,
        _CROSSINGS_HEADER,
        (
            (
                round(truth.time_s[row], 4),
                direction_name(truth.direction[row]),
                truth.pig_id[row],
                KIND_NAMES[truth.kind[row]],
                round(truth.start_s[row], 4),
                round(truth.end_s[row], 4),
            )
            for row in np.argsort(truth.time_s, kind="stable")
        ),
    )
    # A fault may have dropped the last frames of what was observed.
    frames = (clip.observed if clip.perfect is None else clip.perfect).frames
    frame_count = int(frames.index.max(initial=-1)) + 1
    write_info(folder, clip.name, clip.gate, frame_count, is_simulated=clip.is_simulated)
    write_boxes(folder / DETECTIONS_FILE, clip.observed)
    if clip.perfect is not None:
        write_boxes(folder / TRUTH_FILE, clip.perfect, as_labels=True)
