"""Fit the simulator's detector model to real output, and print the numbers that it ships with.

    python benchmarks/fit_detector_model.py [--log DATA/piglet-corridor/output.csv]

1. The bundled network watches rendered random worlds. The model's law and settings are fitted so
   that its boxes of the same pigs show the same errors. Every third world is held out.
2. Those settings are scaled to the first paper's precision, recall and mAP: the defaults.
3. With --log, the settings are fitted to a real detector's boxes, against their own tracks.

No count is looked at.
"""

import argparse
from typing import NamedTuple

import cv2
import numpy as np
from detector_errors_seen import Sample, errors_seen, measures_of
from scipy.optimize import least_squares

from pigsim.counting.gate import GateSpec
from pigsim.counting.io.recording import read_recording
from pigsim.counting.tables import Detections, Frames, Tracks
from pigsim.counting.trackers.corridor import CorridorTracker
from pigsim.detector.evaluation import metrics
from pigsim.edge.detector import Detector
from pigsim.sim.catalogue import load_scenarios
from pigsim.sim.detector_law import DetectorLaw
from pigsim.sim.detector_model import detect, judged_from_boxes
from pigsim.sim.detector_settings import DetectorModel
from pigsim.sim.random_worlds import random_world
from pigsim.sim.render.corridor import Renderer
from pigsim.sim.render.look import choose_look
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

WORLDS = range(200_001, 200_061)
FRAMES, FPS = 36, 15
INPUTS_PX = (512, 384, 512, 256, 192)  # in turn, so that pigs come in all sizes
PAPER = {"recall at a precision of 0.970": 0.943, "mAP50-95": 0.820}
PAPER_SEEDS = range(500, 508)
LOG = GateSpec((640, 720, 640, 0), (1280, 720), 12)

# Where each search starts. A value that the output says little about stays near it.
LAW_START = DetectorLaw(7, 8, 8, 0.1, 0.4, 0.4, 0.5, 1, 0.5, 8)._asdict()
START = {
    **{"miss_share": 0.02, "miss_s": 0.15, "weak_share": 0.02, "drift": 0.06, "drift_s": 0.2},
    **{"merge_share": 0.01, "double_share": 0.15, "double_s": 0.15, "phantoms_in_view": 0.2},
    **{"completion": 0.5, "score": 0.85, "score_spread": 0.4},
}
LOG_START = {
    **{"miss_share": 0.005, "miss_s": 0.1, "weak_share": 0.005, "double_share": 0.01},
    **{"phantoms_in_view": 0.01, "score": 0.95, "score_spread": 0.3},
    **{"crowd_effect": 1, "edge_effect": 1},
}
RATES = ("miss_share", "weak_share", "merge_share", "double_share", "phantoms_in_view")
BELOW_ONE = ("share", "completion", "score")  # the endings of keys that move by their odds


class Watched(NamedTuple):
    sample: Sample
    found: Detections
    settings: dict


def watch(number):
    """What the bundled network makes of a busy stretch of a random world."""
    steady = {"camera.fps": FPS, "camera.drops_per_min": 0}
    clip = simulate(with_settings(random_world(number), steady), number)
    busy = np.convolve(clip.perfect.frames.sizes, np.ones(FRAMES), "valid")
    starts = np.flatnonzero(busy >= 0.6 * busy.max())
    start = int(starts[len(starts) // 2])
    (width, height), input_px = clip.gate.frame_size_px, INPUTS_PX[number % len(INPUTS_PX)]
    look = choose_look(number, {"rails": 0})
    renderer = Renderer(clip, look=look, size=(640, round(640 * height / width)))
    network = Detector(input_size_px=(input_px, input_px), threads=1)
    boxes = [network.detect(renderer.frame(start + n), as_video=True) for n in range(FRAMES)]
    perfect, first_row = clip.perfect.between(start, start + FRAMES), clip.perfect.frames.first_row
    sizes = [len(each.score) for each in boxes]
    xyxy_px, score = map(np.concatenate, zip(*boxes, strict=True))
    frames = Frames.of_sizes(perfect.frames.index, perfect.frames.time_s, sizes)
    visibility = clip.visibility.of_rows(slice(first_row[start], first_row[start + FRAMES]))
    sample = Sample(clip.gate, perfect, visibility, input_px / width, is_exact=True)
    found = Detections(frames, xyxy_px / renderer.scale, score)
    return Watched(sample, found, {"input_px": input_px})


def read_log(path):
    """A log, with its lasting tracks as the truth. Their gaps are filled in."""
    recording = read_recording(path, LOG)
    gate, found = recording.gate, recording.boxes
    tracks = CorridorTracker(gate).advance(found)
    position, rows = tracks.frames.position_of_rows(), []
    for track in np.unique(tracks.track_id[tracks.track_id >= 0]):
        own = np.flatnonzero(tracks.track_id == track)
        if len(own) >= LOG.fps / 2:
            at = np.arange(position[own[0]], position[own[-1]] + 1)
            sides = [np.interp(at, position[own], side) for side in tracks.xyxy_px[own].T]
            rows.append(np.column_stack((at, np.full(len(at), track), *sides)))
    rows = np.concatenate(rows)
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    sizes = np.bincount(rows[:, 0].astype(int), minlength=len(found.frames))
    frames = Frames.of_sizes(found.frames.index, found.frames.time_s, sizes)
    perfect = Tracks(frames, rows[:, 2:], np.ones(len(rows)), rows[:, 1].astype(int))
    sample = Sample(gate, perfect, judged_from_boxes(perfect, gate), 1.0, is_exact=False)
    fixed = {"lowest_score": float(found.score.min()), "drift": 0.01, "merge_share": 0}
    return Watched(sample, found, fixed)


def model_of(values):
    known = DetectorModel.__struct_fields__
    return DetectorModel(**{key: value for key, value in values.items() if key in known})


def modelled(watched, values, draws):
    law, seen = DetectorLaw(*(float(values[key]) for key in DetectorLaw._fields)), []
    for seed, (sample, _, settings) in enumerate(watched * draws):
        visibility = sample.visibility if sample.is_exact else None
        model = model_of(values | settings)
        found = detect(sample.perfect, sample.gate, model, seed, visibility, law=law)
        seen.append(errors_seen(sample, found.detections))
    return measures_of(seen)


def observed(watched):
    return measures_of([errors_seen(each.sample, each.found) for each in watched])


def search(start, misfit, pull):
    """The values near `start` with the least misfit. Each moves by ratios, or by its odds."""

    def values_at(steps):
        values = {}
        for (key, value), ratio in zip(start.items(), np.exp(steps).tolist(), strict=True):
            moved = value * ratio
            values[key] = moved / (moved + 1 - value) if key.endswith(BELOW_ONE) else moved
        return values

    def residuals(steps):
        return np.append(misfit(values_at(steps)), pull * steps)

    def slopes(steps):  # over long steps, since the model is random
        here = residuals(steps)
        return np.column_stack(
            [(residuals(steps + 0.2 * e) - here) / 0.2 for e in np.eye(len(steps))]
        )

    best = least_squares(residuals, np.zeros(len(start)), slopes, loss="soft_l1", max_nfev=9)
    return {key: float(f"{value:.3g}") for key, value in values_at(best.x).items()}


def fitted(watched, start, fixed, draws):
    wanted = observed(watched)

    def misfit(values):
        got = modelled(watched, fixed | values, draws)
        return np.nan_to_num([(got[k].value - m.value) / m.doubt for k, m in wanted.items()])

    return search(start, misfit, pull=1.0)


def show(title, values, watched, fixed, draws):
    print(f"\n{title}\n  " + ", ".join(f"{key} = {value}" for key, value in values.items()))
    got = modelled(watched, fixed | values, draws)
    print(f"  {'':44}{'real':>8}{'model':>8}")
    for name, measure in observed(watched).items():
        print(f"  {name:44}{measure.value:8.3f}{got[name].value:8.3f}")


def paper_accuracy(clips, values):
    law, pictures = DetectorLaw(*(float(values[key]) for key in DetectorLaw._fields)), []
    for seed, clip in enumerate(clips):
        found = detect(clip.perfect, clip.gate, model_of(values), seed, clip.visibility, law=law)
        for boxes, labels in zip(_frames(found.detections), _frames(clip.visible), strict=True):
            pictures.append(metrics.match(boxes.xyxy_px, boxes.score, labels.xyxy_px))
    return metrics.accuracy(pictures)


def _frames(table):
    return (table.between(position, position + 1) for position in range(0, len(table.frames), 37))


def scaled_to_paper(values):
    clips = [simulate(each, seed) for each in load_scenarios("paper") for seed in PAPER_SEEDS]

    def scaled(by):
        rates = {key: float(f"{values[key] * by['rates']:.2g}") for key in RATES}
        return rates | {"drift": by["drift"]}

    def misfit(by):
        accuracy = paper_accuracy(clips, values | scaled(by))
        recall = np.mean(accuracy.precision_by_recall >= 0.970)
        return (np.array([recall, accuracy.map50_95]) - list(PAPER.values())) / 0.002

    defaults = scaled(search({"rates": 0.5, "drift": 0.03}, misfit, pull=0.1))
    accuracy = paper_accuracy(clips, values | defaults)
    print("\nThe defaults\n  " + ", ".join(f"{key} = {value}" for key, value in defaults.items()))
    print(
        f"  recall at a precision of 0.970: {np.mean(accuracy.precision_by_recall >= 0.970):.3f}; "
        f"at the best F1: precision {accuracy.precision:.3f}, recall {accuracy.recall:.3f}; "
        f"mAP50 {accuracy.map50:.3f}; mAP50-95 {accuracy.map50_95:.3f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--log", help="the piglet corridor's output.csv")
    log = parser.parse_args().log
    cv2.setNumThreads(1)
    watched = [watch(number) for number in WORLDS]
    held_out = watched[::3]
    del watched[::3]
    values = fitted(watched, LAW_START | START, {}, draws=1)
    show("The law and the bundled network, on the held-out worlds", values, held_out, {}, draws=3)
    scaled_to_paper(values)
    if log:
        watched = [read_log(log)]
        show("The log", fitted(watched, LOG_START, values, draws=6), watched, values, draws=12)


if __name__ == "__main__":
    main()
