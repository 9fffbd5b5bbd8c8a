"""The accuracy figures of docs/results.md, with the bundled detector and the defaults.

python benchmarks/video_accuracy.py paper [--seeds N]    the rendered paper suite
python benchmarks/video_accuracy.py densest [--seeds N]  paper/7 alone
python benchmarks/video_accuracy.py equal                both CPU back ends, at 1080p and 4K
python benchmarks/video_accuracy.py pens --real DATA     DATA holds pen-videos/
"""

import argparse
import itertools
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import pigsim
from pigsim.api.write_video import write_video
from pigsim.counting.io.box_files import read_boxes
from pigsim.harness.scoring.matching import match_events
from pigsim.harness.scoring.score import Score, score_events
from pigsim.sim.catalogue import load_scenarios
from pigsim.sim.truth import REQUIRED, true_crossings

PEN_LINE = (320, 480, 320, 0)
PEN_LINES = [
    *((x, 480, x, 0) for x in range(160, 481, 20)),
    *((0, y, 640, y) for y in range(140, 341, 20)),
]


def rendered(suite, arguments):
    scores, settings = [], pigsim.VideoSettings()
    seeds = range(arguments.seed, arguments.seed + arguments.seeds)
    with tempfile.TemporaryDirectory() as scratch:
        for scenario, seed in itertools.product(load_scenarios(suite), seeds):
            folder = Path(arguments.keep or scratch, f"{scenario.name.replace('/', '-')}-{seed}")
            if not (folder / "video.mp4").is_file():
                pigsim.simulate(scenario, seed, out=folder, video=True)
            events = pigsim.count(folder / "video.mp4", video=settings).events
            scores.append(score := score_events(pigsim.simulate(scenario, seed).truth, events))
            print(
                f"{scenario.name}, seed {seed}: {score.errors} errors in {score.required}",
                flush=True,
            )
    total = Score.total(scores)
    print(f"ACC {total.accuracy:.2%} of {total.required}; {total.exact_clips}/{total.clips} exact")
    print(f"events missed {total.missed}, extra {total.extra}")


def equal(arguments):
    clip = pigsim.simulate("paper/2", arguments.seed)
    print(f"truth: {clip.truth.forward}/{clip.truth.backward}")
    with tempfile.TemporaryDirectory() as folder:
        for size in ((1920, 1080), (3840, 2160)):
            write_video(clip, video := Path(folder, "clip.mp4"), size=size)
            for backend in ("openvino", "onnxruntime"):
                result = pigsim.count(video, video=pigsim.VideoSettings(backend=backend))
                print(f"{size[1]}p on {backend}: {result.forward}/{result.backward}")


def pens(arguments):
    """Only five pigs in the pen are labelled, so missed crossings show and false ones do not."""
    found, required = Counter(), Counter()

    def tally(name, result, labels):
        truth = true_crossings(result.gate, labels)
        missed, _ = match_events(truth, result.events, 0.0)
        for row in np.flatnonzero(truth.kind == REQUIRED):
            for key in (name, f"{name}, {whereabouts(labels, truth, row)}"):
                required[key] += 1
                found[key] += row not in missed

    for folder in sorted((arguments.real / "pen-videos").iterdir()):
        drawn = arguments.keep and arguments.keep / f"{folder.name}.mp4"
        result = pigsim.count(folder / "video.mp4", PEN_LINE, outputs=pigsim.Outputs(drawn))
        labels = read_boxes(folder / "gt" / "gt.txt", result.gate.fps)
        tally("x=320, labels as they are", result, labels)
        labels = without_repeats(labels)
        tally("x=320", result, labels)
        with tempfile.TemporaryDirectory() as scratch:
            boxes = Path(scratch, "boxes.txt")
            pigsim.detect(folder / "video.mp4", boxes, pigsim.VideoSettings(crop=False))
            for line in PEN_LINES:
                tally(f"{len(PEN_LINES)} lines", pigsim.count(boxes, line), labels)
    for name in sorted(required):
        print(f"{name}: found {found[name]} of {required[name]} crossings")


def whereabouts(labels, truth, row):
    """Whether a pig has a label in the frames just before and just after it passes the line."""
    frames = labels.frames.position_of_rows()[labels.track_id == truth.pig_id[row]]
    after = np.searchsorted(labels.frames.time_s, truth.time_s[row])
    return "in view" if np.isin([after - 1, after], frames).all() else "out of view"


def without_repeats(labels):
    """A few frames give one id to two pigs, which reads as a crossing there and back."""
    rows = np.column_stack((labels.frames.position_of_rows(), labels.track_id))
    _, group, sizes = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    return labels.keeping_rows(sizes[group] == 1)


if __name__ == "__main__":
    parts = {
        "paper": lambda arguments: rendered("paper", arguments),
        "densest": lambda arguments: rendered("paper/7", arguments),
        "equal": equal,
        "pens": pens,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1000, help="the first of them")
    parser.add_argument("--real", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which videos are kept and reused")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
