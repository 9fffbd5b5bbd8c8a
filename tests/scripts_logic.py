"""The logic of the scripts in docs/examples, given a clip's boxes with no video or model."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np

from pigsim import ultralytics_offline  # noqa: F401

# isort: split
import supervision as sv
import torch
from trackers import ByteTrackTracker
from ultralytics.engine.results import Boxes
from ultralytics.trackers import BYTETracker
from ultralytics.utils import YAML

from pigsim.adapters.peer_ultralytics import UltralyticsLineCounter

TRACKER = Path(__file__).parents[1] / "docs" / "examples" / "tracker.yaml"


def pigs_by_frame(clip, least_score):
    """Each frame's rows as a model gives them: in single precision, the best first."""
    seen, bounds = clip.observed, clip.observed.frames.first_row
    boxes = seen.xyxy_px.clip(0, clip.gate.frame_size_px * 2)
    table = np.column_stack([boxes, seen.score, np.zeros(len(seen))])
    for rows in np.split(table, bounds[1:-1]):
        rows = rows[np.argsort(-rows[:, 4], kind="stable")].astype(np.float32)
        yield rows[rows[:, 4] > least_score]


def tracked(clip, least_score):
    """Each frame's ids and boxes, and the ids that the tracker has given up."""
    tracker, shape = (
        BYTETracker(SimpleNamespace(**YAML.load(TRACKER))),
        clip.gate.frame_size_px[::-1],
    )
    for rows in pigs_by_frame(clip, least_score):
        found = tracker.update(Boxes(rows, shape)).reshape(-1, 8)
        gone = [track.track_id for track in tracker.removed_stracks_frame]
        yield found[:, 4].tolist(), found[:, :4].clip(0, shape[::-1] * 2).astype(np.float32), gone


def line_of(clip):
    return [round(value) for value in clip.gate.line_px]


def zones(clip):
    x1, y1, x2, y2 = line_of(clip)
    gap, length = 0.03 * clip.gate.frame_size_px[1], np.hypot(x2 - x1, y2 - y1)
    is_past, net = {}, 0
    for ids, boxes, _ in tracked(clip, 0.1):
        for pig, (x, y) in zip(ids, ((boxes[:, :2] + boxes[:, 2:]) / 2).tolist(), strict=True):
            past = ((y - y1) * (x2 - x1) - (x - x1) * (y2 - y1)) / length
            if abs(past) > gap:
                net += int(past > 0) - int(is_past.get(pig, past > 0))
                is_past[pig] = past > 0
    return net


def object_counter(clip):
    counter = UltralyticsLineCounter(clip.gate)._counter
    counter.region = np.reshape(line_of(clip), (2, 2)).tolist()
    counter.initialize_region()
    for ids, boxes, gone in tracked(clip, 0.25):
        counter.forget_tracks(gone)
        for pig, box in zip(ids, torch.from_numpy(boxes), strict=True):
            counter.store_tracking_history(pig, box)
            path = counter.track_history[pig]
            counter.count_objects(path[-1], pig, path[-2] if len(path) > 1 else None, 0)
    return counter.in_count, counter.out_count


def line_zone(clip):
    line, tracker = line_of(clip), ByteTrackTracker(frame_rate=clip.gate.fps)
    zone = sv.LineZone(sv.Point(*line[:2]), sv.Point(*line[2:]), [sv.Position.CENTER], 3)
    for rows in pigs_by_frame(clip, 0.1):
        found = sv.Detections(rows[:, :4], confidence=rows[:, 4], class_id=rows[:, 5].astype(int))
        found = tracker.update(found)
        zone.trigger(found[found.tracker_id != -1])
    return zone.out_count, zone.in_count


LOGIC = {
    "count_zones.py": zones,
    "count_object_counter.py": object_counter,
    "count_supervision.py": line_zone,
}
