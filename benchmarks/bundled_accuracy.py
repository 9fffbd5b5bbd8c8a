"""The accuracy of the bundled detector: python benchmarks/bundled_accuracy.py [--real DATA].

DATA holds other-farms/, pen-photos/ and pen-videos/. Neither the farms nor the recordings in
pen-videos/ were trained on.
"""

import argparse
from pathlib import Path

import numpy as np

from pigsim.counting.io.box_files import read_boxes
from pigsim.detector.datasets.yolo_labels import yolo_label_file
from pigsim.detector.evaluation.metrics import accuracy, match
from pigsim.detector.synthetic.corridors import any_corridor, corridor_stills
from pigsim.detector.synthetic.handlers import handler_stills
from pigsim.detector.synthetic.photos import outlined_photos, picture_files
from pigsim.edge.detector import Detector
from pigsim.edge.sources.photos import read_image
from pigsim.edge.sources.video_file import read_frames
from pigsim.sim.catalogue import load_scenarios
from pigsim.sim.render.pen import Still, pen_picture
from pigsim.sim.simulate import simulate

TRACK_START_SCORE = 0.25


def corridor_frames(scenarios, seed):
    for number, scenario in enumerate(scenarios):
        yield from corridor_stills(simulate(scenario, seed + number), 4, seed + number, 1280)


def report_precision(detector, name, stills):
    stills = list(stills)
    pigs = sum(len(still.xyxy_px) for still in stills)
    for as_video in (False, True):
        found = accuracy(
            [match(*detector.detect(bgr, as_video=as_video), true) for bgr, true in stills]
        )
        print(
            f"{name}, {len(stills)} pictures, {pigs} pigs, as {'video' if as_video else 'photos'}: "
            f"mAP50 {found.map50:.3f}, mAP50-95 {found.map50_95:.3f}"
        )


def handler_frames(scenarios, seed, bare_arms):
    for number, scenario in enumerate(scenarios, seed):
        yield from handler_stills(simulate(scenario, number), 4, number, 1280, bare_arms=bare_arms)


def report_handlers(detector, name, pictures):
    best = []
    for picture in pictures:
        xyxy, score = detector.detect(picture.still.bgr, as_video=True)
        best.append(score[picture.is_on_handler(xyxy)].max(initial=0))
    print(
        f"{name}, {len(best)} frames: {np.count_nonzero(best)} have a box on the handler, "
        f"{np.count_nonzero(np.array(best) >= TRACK_START_SCORE)} one that starts a track"
    )


def report_recall(detector, name, labelled, as_video):
    found = pigs = 0
    for bgr, true in labelled:
        xyxy, score = detector.detect(bgr, as_video=as_video)
        strong = score >= TRACK_START_SCORE
        found += np.count_nonzero(match(xyxy[strong], score[strong], true).label[:, 0] >= 0)
        pigs += len(true)
    print(f"{name}: found {found} of {pigs} labelled pigs, {found / pigs:.1%}")


def video_frames(folder):
    truth = read_boxes(folder / "gt" / "gt.txt", 30)
    boxes = {frame.index: frame.xyxy_px for frame in truth}
    for picture in read_frames(folder / "video.mp4"):
        yield picture.bgr, boxes.get(picture.index, np.empty((0, 4)))


def photos(folder):
    for bgr, outlines in outlined_photos(folder):
        yield bgr, np.array([(*each.min(0), *each.max(0)) for each in outlines]).reshape(-1, 4)


def boxed_photos(folder):
    for path in picture_files(folder):
        bgr, rows = read_image(path), np.loadtxt(yolo_label_file(path.absolute()), ndmin=2)
        corners = np.hstack((rows[:, 1:3] - rows[:, 3:5] / 2, rows[:, 1:3] + rows[:, 3:5] / 2))
        yield Still(bgr, corners * np.tile(bgr.shape[1::-1], 2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="an ONNX file; default: the bundled detector")
    parser.add_argument("--real", type=Path, metavar="DATA")
    parser.add_argument("--seed", type=int, default=500_000)
    parser.add_argument("--clips", type=int, default=90, help="of each kind; 0 for none")
    options = parser.parse_args()
    detector, seed, clips = Detector(options.model), options.seed, options.clips
    if clips:
        for suite in ("paper", "herded"):
            scenarios = (load_scenarios(suite) * clips)[:clips]
            report_precision(detector, suite, corridor_frames(scenarios, seed))
        varied = [any_corridor(seed + number) for number in range(clips)]
        report_precision(detector, "varied corridors", corridor_frames(varied, seed))
        report_precision(detector, "pens", (pen_picture(seed + n) for n in range(clips)))
        herded = (load_scenarios("herded") * clips)[:clips]
        for name, bare_arms in (("handlers as rendered", False), ("bare-armed handlers", True)):
            report_handlers(detector, name, handler_frames(herded, seed, bare_arms))
    if options.real:
        for farm in sorted((options.real / "other-farms" / "images").iterdir()):
            report_precision(detector, farm.name, boxed_photos(farm))
        held_out = sorted((options.real / "pen-videos").iterdir())
        stills = options.real / "pen-photos" / "images"
        held_photos = (photo for each in held_out for photo in photos(stills / each.name))
        report_recall(detector, "real photos", held_photos, as_video=False)
        held_frames = (frame for each in held_out for frame in video_frames(each))
        report_recall(detector, "real video", held_frames, as_video=True)


if __name__ == "__main__":
    main()
