"""The tracking and counting of the scripts in docs/examples, with no video, model or drawing."""

from types import SimpleNamespace

import numpy as np

from pigsim import ultralytics_offline  # noqa: F401

# isort: split
import supervision as sv
import torch
from trackers import ByteTrackTracker
from ultralytics.engine.results import Results
from ultralytics.trackers import BYTETracker
from ultralytics.trackers.track import on_predict_postprocess_end
from ultralytics.utils import ROOT, YAML

from pigsim.adapters.peer_ultralytics import UltralyticsLineCounter


def results_of(clip):
    """By the least score, each frame's pigs as a model gives them: the best first."""
    seen, (width, height) = clip.observed, clip.gate.frame_size_px
    boxes, picture = seen.xyxy_px.clip(0, (width, height) * 2), np.empty((height, width, 3), "u1")
    table = np.column_stack([boxes, seen.score, np.zeros(len(seen))])
    frames = np.split(table, seen.frames.first_row[1:-1])
    frames = [torch.tensor(rows[np.argsort(-rows[:, 4], kind="stable")]).float() for rows in frames]
    return {
        least: [Results(picture, "", {0: "pig"}, rows[rows[:, 4] > least]) for rows in frames]
        for least in (0.1, 0.25)
    }


def tracked(results):
    """What `model.track` does once it has boxes. Also gives the tracks that were given up."""
    tracker = BYTETracker(SimpleNamespace(**YAML.load(ROOT / "cfg/trackers/bytetrack.yaml")))
    about = SimpleNamespace(mode="track", task="detect")
    predictor = SimpleNamespace(args=about, dataset=about, trackers=[tracker])
    for result in results:
        predictor.results = [result]
        on_predict_postprocess_end(predictor, persist=True)
        yield predictor.results[0].boxes, tracker.removed_stracks_frame


def line_of(gate):
    return [round(value) for value in gate.line_px]


def zones(gate, results):
    x1, y1, x2, y2 = line_of(gate)
    gap, length = 0.03 * gate.frame_size_px[1], float(np.hypot(x2 - x1, y2 - y1))
    is_past, net = {}, 0
    for boxes, _ in tracked(results[0.1]):
        pigs = zip(boxes.id.tolist(), boxes.xywh.tolist(), strict=True) if boxes.is_track else ()
        for pig, (x, y, _, _) in pigs:
            past = ((y - y1) * (x2 - x1) - (x - x1) * (y2 - y1)) / length
            if abs(past) > gap:
                net += (past > 0) - is_past.get(pig, past > 0)
                is_past[pig] = past > 0
    return net


def object_counter(gate, results):
    counter = UltralyticsLineCounter(gate)._counter
    counter.region = np.reshape(line_of(gate), (2, 2)).tolist()
    counter.initialize_region()
    for boxes, gone in tracked(results[0.25]):
        counter.forget_tracks([track.track_id for track in gone])
        pigs = zip(boxes.id.int().tolist(), boxes.xyxy, strict=True) if boxes.is_track else ()
        for pig, box in pigs:
            counter.store_tracking_history(pig, box)
            path = counter.track_history[pig]
            counter.count_objects(path[-1], pig, path[-2] if len(path) > 1 else None, 0)
    return counter.in_count, counter.out_count


def line_zone(gate, results):
    line, tracker = line_of(gate), ByteTrackTracker(frame_rate=gate.fps)
    zone = sv.LineZone(sv.Point(*line[:2]), sv.Point(*line[2:]), [sv.Position.CENTER], 3)
    for result in results[0.1]:
        found = sv.Detections.from_ultralytics(result)
        found = tracker.update(found[found["class_name"] == "pig"])
        zone.trigger(found[found.tracker_id != -1])
    return zone.out_count, zone.in_count


LOGIC = {
    "count_zones.py": zones,
    "count_object_counter.py": object_counter,
    "count_supervision.py": line_zone,
}
