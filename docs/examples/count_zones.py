"""Counts a pig when it goes from zone A to zone B, and takes it off when it goes back."""

import argparse
from pathlib import Path

import cv2
from ultralytics import YOLO

CONFIDENCE = 0.1
GAP = 0.03  # between each zone and the line, as a share of the frame's height
TRACKER = Path(__file__).with_name("tracker.yaml")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("video")
    parser.add_argument("line", help="X1,Y1,X2,Y2")
    arguments = parser.parse_args()
    x1, y1, x2, y2 = map(int, arguments.line.split(","))

    model, capture = YOLO("pigs.pt"), cv2.VideoCapture(arguments.video)
    gap = GAP * capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    length = ((x2 - x1) ** 2 + (y2 - y1) ** 2) ** 0.5
    last_zone, net = {}, 0
    while True:
        is_read, frame = capture.read()
        if not is_read:
            break
        (result,) = model.track(frame, persist=True, tracker=TRACKER, conf=CONFIDENCE, classes=[0])
        if result.boxes.id is None:
            continue
        for pig, (x, y, _, _) in zip(
            result.boxes.id.tolist(), result.boxes.xywh.tolist(), strict=True
        ):
            past = ((y - y1) * (x2 - x1) - (x - x1) * (y2 - y1)) / length
            if abs(past) > gap:
                zone = "B" if past > 0 else "A"
                if last_zone.get(pig, zone) != zone:
                    net += 1 if zone == "B" else -1
                last_zone[pig] = zone
    capture.release()
    print(f"net {net}")


if __name__ == "__main__":
    main()
