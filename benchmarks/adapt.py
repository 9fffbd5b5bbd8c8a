"""`pigsim adapt` on other farms: python benchmarks/adapt.py DATA OUT [NAME...].

DATA holds other-farm-videos/ and other-farms/. A video is adapted to on its first half, and
OUT/NAME-last.png shows its last frame before and after, to be judged by eye. Photos are adapted to
without their labels, and then measured against them.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
from bundled_accuracy import boxed_photos

import pigsim
from pigsim.detector.adapting.comparison import boxed_jpeg, shown_boxes
from pigsim.detector.evaluation.metrics import accuracy, match
from pigsim.edge.detector import Detector
from pigsim.edge.outputs.video_writer import video_writer
from pigsim.edge.sources.photos import write_image
from pigsim.edge.sources.video_file import read_frames

NAMES = ("dark-trough", "backlit", "infrared", "sows-overhead", "crowded-pen")
TROUGH_LINE = (352, 576, 352, 0)


def write_first_half(video, out):
    pictures = list(read_frames(video))
    with video_writer(out, pictures[0].size_px, 25, crf=12) as add:
        for picture in pictures[: len(pictures) // 2]:
            add(picture.bgr, picture.time_s)


def adapted(source, model):
    started_s = time.process_time()
    result = pigsim.adapt(source, model)
    print(f"{model.stem}: {(time.process_time() - started_s) / 60:.1f} core-minutes")
    print(f"  held back, model-labelled: before {result.before}, after {result.after}")
    return Detector(model if result.written else None)


def on_video(video, out):
    if not (half := out / video.name).exists():
        write_first_half(video, half)
    detectors = Detector(), adapted(half, half.with_suffix(".onnx"))
    *_, last = read_frames(video)
    boxes = [shown_boxes(detector, last.bgr) for detector in detectors]
    print(f"  last frame: {len(boxes[0])} boxes before, {len(boxes[1])} after")
    jpegs = (np.frombuffer(boxed_jpeg(last.bgr, each), np.uint8) for each in boxes)
    pair = np.hstack([cv2.imdecode(jpeg, cv2.IMREAD_COLOR) for jpeg in jpegs])
    write_image(out / f"{video.stem}-last.png", pair)
    if video.stem == "dark-trough":
        count = pigsim.count(video, line=TROUGH_LINE, video=pigsim.VideoSettings(detectors[1].path))
        print(f"  counts {count.forward}/{count.backward} at {TROUGH_LINE}")


def on_photos(folder, out):
    detectors = Detector(), adapted(folder, out / f"{folder.name}.onnx")
    stills = list(boxed_photos(folder))
    for as_video in (True, False):
        before, after = (
            accuracy([match(*each.detect(bgr, as_video=as_video), true) for bgr, true in stills])
            for each in detectors
        )
        print(
            f"  as {'video' if as_video else 'photos'}: AP50 {before.map50:.3f} before and "
            f"{after.map50:.3f} after, {(after.map50 - before.map50) / (1 - before.map50):.0%} "
            "of what was lacking"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", default=NAMES)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.names:
        if (video := options.data / "other-farm-videos" / f"{name}.mp4").exists():
            on_video(video, options.out)
        else:
            on_photos(options.data / "other-farms" / "images" / name, options.out)


if __name__ == "__main__":
    main()
