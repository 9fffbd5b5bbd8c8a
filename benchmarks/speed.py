"""Tracking and counting, beside the `trackers` ByteTrack plus supervision's LineZone.

    python benchmarks/speed.py [--pair TRACKER COUNTER] [--whole-file-for-peers]

Both sides get the same simulated detections on one core, and take turns; the best of several
turns stands for each. The peers' input objects are built before their clock starts.
"""

import argparse
import os
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import supervision as sv
from processes import run_pigsim
from trackers import ByteTrackTracker

import pigsim
from pigsim.counting.io.box_files import append_boxes
from pigsim.counting.io.sequence_info import write_info
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.counting.tables import Detections, Frames
from pigsim.harness.trials.trial import run_trial
from pigsim.inputs.trials import make_contender
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings

SEED = 2026
TURNS = 3
FILE_FRAMES = 300_000
PEER_FILE_FRAMES = 20_000


def scenario_with(pigs, duration_s):
    """A corridor whose clip shows `pigs` pigs a frame on average, to within 2%."""
    settings = {"duration_s": duration_s, "herd.pigs_in_view": pigs}
    settings["camera.view_m"] = max(3, pigs / 9)  # the usual 3 m cannot hold 60 walking pigs
    for _ in range(20):
        scenario = with_settings(Scenario(), settings)
        perfect = pigsim.simulate(scenario, SEED).perfect
        shown = len(perfect) / len(perfect.frames)
        if abs(shown / pigs - 1) < 0.02:
            return scenario
        settings["herd.pigs_in_view"] *= (pigs / shown) ** 0.7
    raise RuntimeError(f"no density shows {pigs} pigs a frame")


def frames_of(detections):
    bounds = pairwise(detections.frames.first_row.tolist())
    return [(detections.xyxy_px[a:b].copy(), detections.score[a:b].copy()) for a, b in bounds]


def peers_on(gate, detections):
    frames = [
        sv.Detections(boxes, confidence=score, class_id=np.zeros(len(score), int))
        for boxes, score in frames_of(detections)
    ]

    def run():
        tracker = ByteTrackTracker(frame_rate=gate.fps)
        zone = sv.LineZone(sv.Point(*gate.start_px), sv.Point(*gate.end_px))
        for frame in frames:
            zone.trigger(tracker.update(frame))

    return run


def ours_on(scenario, clip, contender):
    frames = frames_of(clip.observed)

    def batch():
        tracks = contender.make_tracker(clip.gate).advance(clip.observed)
        contender.make_counter(clip.gate).count(tracks)

    def frame_by_frame():
        live = pigsim.live_count(
            clip.gate, counter=contender.counter_name, tracker=contender.tracker_name
        )
        for boxes, score in frames:
            live.update(boxes, score)
        live.finish()

    return {
        "batch": batch,
        "frame by frame": frame_by_frame,
        "whole trial": lambda: run_trial(scenario, SEED, [contender]),
    }


def seconds(run):
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def report(case, contender, ours_s, peers_s, frames, note=""):
    print(
        f"{case:26} {contender.name:20} {1e6 * ours_s / frames:7.2f} us "
        f"{1e6 * peers_s / frames:7.0f} us {peers_s / ours_s:6.0f}x {note}",
        flush=True,
    )


def in_memory(pigs, contenders):
    scenario = scenario_with(pigs, duration_s=100)
    clip = pigsim.simulate(scenario, SEED)
    peers = peers_on(clip.gate, clip.observed)
    ours = {(c, way): run for c in contenders for way, run in ours_on(scenario, clip, c).items()}
    peers_s, ours_s = np.inf, dict.fromkeys(ours, np.inf)
    for _ in range(TURNS):
        peers_s = min(peers_s, seconds(peers))
        for key, run in ours.items():
            ours_s[key] = min(ours_s[key], seconds(run), seconds(run), seconds(run))
    for (contender, way), taken_s in ours_s.items():
        report(f"{way}, {pigs} pigs", contender, taken_s, peers_s, len(clip.observed.frames))


def write_long_file(folder):
    """Ten clips end to end. Returns their gate, and their detections as one table."""
    scenario = scenario_with(15, duration_s=FILE_FRAMES / 10 / 30)
    clips = [pigsim.simulate(scenario, SEED + number) for number in range(10)]
    parts = [clip.observed for clip in clips]
    gate = clips[0].gate
    detections = Detections(
        Frames.steady(gate.fps, np.concatenate([part.frames.sizes for part in parts])),
        np.concatenate([part.xyxy_px for part in parts]),
        np.concatenate([part.score for part in parts]),
    )
    with (folder / "det.txt").open("w") as file:
        append_boxes(file, detections)
    write_info(folder, "long", gate, len(detections.frames))
    return gate, detections


def whole_file(contenders, peer_frames):
    with tempfile.TemporaryDirectory() as folder:
        gate, detections = write_long_file(Path(folder))
        frames = len(detections.frames)
        # The peers' cost for each frame is flat, and they are spared start-up and parsing.
        peers_s = seconds(peers_on(gate, detections.between(0, peer_frames))) * frames / peer_frames
        for contender in contenders:
            stages = ("--counter", contender.counter_name, "--tracker", contender.tracker_name)
            run = min(run_pigsim("count", f"{folder}/det.txt", *stages) for _ in range(3))
            note = f"({run.wall_s:.2f} s, {run.peak_mib:.0f} MiB, {len(detections):,} rows)"
            report(f"count, {frames:,} frames", contender, run.wall_s, peers_s, frames, note)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pair", nargs=2, action="append", metavar=("TRACKER", "COUNTER"))
    parser.add_argument("--whole-file-for-peers", action="store_true", help="about two minutes")
    arguments = parser.parse_args()
    pairs = arguments.pair or dict.fromkeys(
        [("bytetrack", "hmtc"), (DEFAULT_TRACKER, DEFAULT_COUNTER)]
    )
    contenders = [make_contender(c, t, f"{t} + {c}") for t, c in pairs]
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(f"{'Time for each frame':26} {'':20} {'pigsim':>10} {'peers':>10} {'ratio':>7}")
    for pigs in (15, 60):
        in_memory(pigs, contenders)
    whole_file(contenders, FILE_FRAMES if arguments.whole_file_for_peers else PEER_FILE_FRAMES)


if __name__ == "__main__":
    main()
