"""The second paper's Tables 6 to 8, on rendered `herded` video.

python benchmarks/video_tracking.py MODELS [--every N]

MODELS is the folder that train_second_paper.py wrote. `--every 10` takes every tenth of the 63
clips.
"""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from loky import cpu_count

import pigsim
from pigsim.harness.scoring.score import Score
from pigsim.harness.tracking_score import TrackingScore
from pigsim.harness.trials.trial import run_trial
from pigsim.inputs.filmed_clips import ClipDetector
from pigsim.inputs.trials import make_contender
from pigsim.sim.catalogue import load_scenarios

FIRST_SEED = 1000
# The paper counts one way, by a line. The last row is pigsim as it ships.
ROWS = {
    ("egv", "resnet"): ("sort", "bytetrack", "deepsort", "deepsort:ciou=true"),
    ("egv", "densenet121"): ("deepsort", "deepsort-p"),
    ("yolov8n", "resnet"): ("deepsort",),
    ("bundled", None): ("corridor",),
}


def counted(numbered, models, keep, detectors):
    """One clip's count and tracking score for each row."""

    def path(name):
        return None if name in ("bundled", None) else models / f"{name}.onnx"

    # A seed also picks the floor, the light and the handler, so each clip has its own.
    seed, scenario = numbered
    folder = keep / str(seed)
    is_new = not (folder / "video.mp4").is_file()
    clip = pigsim.simulate(scenario, seed, out=folder if is_new else None, video=is_new)
    scores = {}
    for (detector, reid), trackers in ROWS.items():
        if detector not in detectors:
            continue
        settings = pigsim.VideoSettings(path(detector), reid_model=path(reid), threads=1)
        seen = ClipDetector(settings, bool(reid)).labelled(clip, folder / "video.mp4")
        for tracker in trackers:
            contender = make_contender("ledger" if tracker == "corridor" else "oneway", tracker)
            trial = run_trial(seen, seed, [contender], tracking=True)
            (tracking,) = trial.tracking.values()
            scores[detector, reid, tracker] = trial.outcomes[contender.name].score, tracking
    return scores


def main(models, every, keep, detectors):
    numbered = list(enumerate(load_scenarios("herded"), FIRST_SEED))[::every]
    with ProcessPoolExecutor(cpu_count(), multiprocessing.get_context("spawn")) as pool:
        # The longest clips come last in the suite, and go first here.
        count_clip = partial(counted, models=models, keep=keep, detectors=detectors)
        clips = list(pool.map(count_clip, numbered[::-1]))
    print("| Detector | Appearance | Tracker | MOTA | MOTP | IDF1 | IDSW | Exact clips | ACC |")
    for detector, reid, tracker in clips[0]:
        counts, tracks = zip(*(clip[detector, reid, tracker] for clip in clips), strict=True)
        count, tracked = Score.total(counts), TrackingScore.total(tracks)
        shares = " | ".join(f"{share:.1%}" for share in (tracked.mota, tracked.motp, tracked.idf1))
        print(
            f"| {detector} | {reid if 'deep' in tracker else '-'} | {tracker} | {shares} | "
            f"{tracked.idsw} | {count.exact_clips} of {count.clips} | {count.accuracy:.1%} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("models", type=Path)
    parser.add_argument("--every", type=int, default=1)
    detectors = list(dict(ROWS.keys()))
    parser.add_argument("--detectors", nargs="+", choices=detectors, default=detectors)
    parser.add_argument("--keep", type=Path, help="a folder in which videos are kept and reused")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(
            arguments.models, arguments.every, arguments.keep or Path(scratch), arguments.detectors
        )
