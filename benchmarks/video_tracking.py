"""The second paper's Tables 6 to 8, on rendered `herded` video.

python benchmarks/video_tracking.py MODELS [--every N]

MODELS holds egv.onnx, yolov8n.onnx, resnet.onnx and densenet121.onnx, from `pigsim train` and
`pigsim export`. `--every 10` takes every tenth of the 63 clips.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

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


def main(models, every, keep):
    def path(name):
        return None if name in ("bundled", None) else models / f"{name}.onnx"

    detectors = {
        (detector, reid): ClipDetector(
            pigsim.VideoSettings(path(detector), reid_model=path(reid)), bool(reid)
        )
        for detector, reid in ROWS
    }
    counts, tracks = defaultdict(list), defaultdict(list)
    # A seed also picks the floor, the light and the handler, so each clip has its own.
    for seed, scenario in enumerate(load_scenarios("herded")[::every], FIRST_SEED):
        folder = keep / "".join(c if c.isalnum() else "-" for c in scenario.name)
        is_new = not (folder / "video.mp4").is_file()
        clip = pigsim.simulate(scenario, seed, out=folder if is_new else None, video=is_new)
        for networks, trackers in ROWS.items():
            seen = detectors[networks].labelled(clip, folder / "video.mp4")
            for tracker in trackers:
                contender = make_contender("ledger" if tracker == "corridor" else "oneway", tracker)
                trial = run_trial(seen, seed, [contender], tracking=True)
                counts[networks, tracker].append(trial.outcomes[contender.name].score)
                tracks[networks, tracker] += trial.tracking.values()
    print("| Detector | Appearance | Tracker | MOTA | MOTP | IDF1 | IDSW | Exact clips | ACC |")
    for ((detector, reid), tracker), scores in counts.items():
        count, tracked = Score.total(scores), TrackingScore.total(tracks[(detector, reid), tracker])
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
    parser.add_argument("--keep", type=Path, help="a folder in which videos are kept and reused")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.models, arguments.every, arguments.keep or Path(scratch))
