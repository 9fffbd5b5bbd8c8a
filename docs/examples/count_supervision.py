"""Counts with supervision's LineZone, behind a tracker from the trackers package."""

import json
import sys

import supervision as sv
from trackers import ByteTrackTracker
from ultralytics import YOLO


def count(video, line):
    model = YOLO("pigs.pt")
    tracker = ByteTrackTracker(frame_rate=sv.VideoInfo.from_video_path(video).fps)
    zone = sv.LineZone(
        sv.Point(*line[:2]),
        sv.Point(*line[2:]),
        triggering_anchors=[sv.Position.CENTER],
        minimum_crossing_threshold=3,
    )
    for frame in sv.get_video_frames_generator(video):
        found = sv.Detections.from_ultralytics(model(frame, conf=0.1)[0])
        tracked = tracker.update(found[found["class_name"] == "pig"])
        zone.trigger(tracked[tracked.tracker_id != -1])
    return {"forward": zone.out_count, "backward": zone.in_count}


if __name__ == "__main__":
    print(json.dumps(count(sys.argv[1], [int(value) for value in sys.argv[2].split(",")])))
