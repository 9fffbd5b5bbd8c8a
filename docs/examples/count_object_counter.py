"""Counts with Ultralytics' ObjectCounter, for pigs that walk down the picture or to the right."""

import sys

import cv2
from ultralytics import solutions

x1, y1, x2, y2 = map(int, sys.argv[2].split(","))
counter = solutions.ObjectCounter(
    model="pigs.pt", region=[(x1, y1), (x2, y2)], classes=[0], tracker="bytetrack.yaml", show=True
)
capture = cv2.VideoCapture(sys.argv[1])
size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
codec = cv2.VideoWriter_fourcc(*"mp4v")
writer = cv2.VideoWriter("counted.mp4", codec, capture.get(cv2.CAP_PROP_FPS), size)
while capture.isOpened():
    is_read, frame = capture.read()
    if not is_read:
        break
    writer.write(counter(frame).plot_im)
writer.release()
cv2.destroyAllWindows()
print(f"IN: {counter.in_count} OUT: {counter.out_count}")
