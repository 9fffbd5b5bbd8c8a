"""The second paper's Tables 6 to 8, on rendered `herded` video.

python benchmarks/video_tracking.py MODELS [--every N]

MODELS is the folder that train_second_paper.py wrote. `--every 10` takes every tenth of the 63
clips. Try changes with another `--seed`, so that the reported clips stay unseen.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from loky import cpu_count, get_reusable_executor

import pigsim
from pigsim.counting.trackers.deepsort import DeepSortSettings
from pigsim.harness.scoring.score import Score
from pigsim.harness.tracking_score import TrackingScore
from pigsim.harness.trials.trial import run_trial
from pigsim.inputs.filmed_clips import ClipDetector
from pigsim.inputs.sources import SEQUENCE_VIDEO
from pigsim.inputs.trials import make_contender
from pigsim.sim.catalogue import load_scenarios

# The trackers behind each detector and re-identification network. Table 8 needs the first two.
TRACKERS = {
    "egv+densenet121": ("deepsort-p", "deepsort"),
    "yolov8n+resnet": ("deepsort",),
    "egv+resnet": ("deepsort:ciou=true", "deepsort", "bytetrack", "sort"),
}


def clip_and_video(scenario, seed, keep):
    folder = keep / scenario.name / str(seed)
    is_new = not (folder / SEQUENCE_VIDEO).is_file()
    clip = pigsim.simulate(scenario, seed, out=folder if is_new else None, video=is_new)
    return clip, folder / SEQUENCE_VIDEO


def scored(clips, networks, models, keep):
    """For each of some clips, the count and the tracking score behind each tracker."""
    detector, reid = (models / f"{name}.onnx" for name in networks.split("+"))
    # Vectors take most of the time, and only ByteTrack uses boxes that are too weak for Deep SORT.
    min_score = None if "bytetrack" in TRACKERS[networks] else DeepSortSettings().min_score
    settings = pigsim.VideoSettings(detector, reid_model=reid, min_score=min_score, threads=1)
    finder = ClipDetector(settings, appearance=True)
    scores = []
    for seed, scenario in clips:
        seen = finder.labelled(*clip_and_video(scenario, seed, keep))
        scores.append({tracker: scores_behind(tracker, seen) for tracker in TRACKERS[networks]})
    return scores


def scores_behind(tracker, clip):
    contender = make_contender("oneway", tracker)
    trial = run_trial(clip, clip.seed, [contender], tracking=True)
    (tracking,) = trial.tracking.values()
    return trial.outcomes[contender.name].score, tracking


def print_row(networks, tracker, scores):
    counts, tracks = zip(*scores, strict=True)
    count, tracked = Score.total(counts), TrackingScore.total(tracks)
    detector, reid = networks.split("+")
    shares = " | ".join(f"{share:.1%}" for share in (tracked.mota, tracked.motp, tracked.idf1))
    print(
        f"| {detector} | {reid if 'deep' in tracker else '-'} | {tracker} | {shares} | "
        f"{tracked.idsw} | {count.exact_clips} of {count.clips} | {count.accuracy:.1%} |",
        flush=True,
    )


def main(options, keep):
    # A seed also picks the floor, the light and the handler, so each clip has its own.
    clips = list(enumerate(load_scenarios("herded"), options.seed))[:: options.every]
    shares = [clips[first :: options.workers] for first in range(options.workers)]
    pool = get_reusable_executor(options.workers)
    print("| Detector | Appearance | Tracker | MOTA | MOTP | IDF1 | IDSW | Exact clips | ACC |")
    for networks in options.networks:
        score_share = partial(scored, networks=networks, models=options.models, keep=keep)
        scores = [clip for share in pool.map(score_share, shares) for clip in share]
        for tracker in TRACKERS[networks]:
            print_row(networks, tracker, [clip[tracker] for clip in scores])
    pool.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("models", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1000, help="of the first clip")
    parser.add_argument("--networks", nargs="+", choices=TRACKERS, default=list(TRACKERS))
    parser.add_argument("--keep", type=Path, help="a folder in which videos are kept and reused")
    parser.add_argument("--workers", type=int, default=cpu_count())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments, arguments.keep or Path(scratch))
