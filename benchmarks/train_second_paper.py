"""Train the four networks that video_tracking.py compares, on rendered `herded` pictures.

python benchmarks/train_second_paper.py MODELS

Both detectors take the same steps, and so do both re-identification networks. It wants a GPU.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from loky import cpu_count

import pigsim
from pigsim.detector.datasets.description import write_description
from pigsim.detector.synthetic.writing import write_identity_crops, write_training_set
from pigsim.sim.catalogue import load_scenarios

PARTS = 12  # of each set, rendered side by side
SIZE_PX = (384, 224)
DETECTOR = {"size_px": SIZE_PX, "batch": 32, "zoom": (0.75, 1.35), "plain_share": 0.3}
REID = {"size_px": (64, 64), "batch": 128}
NETWORKS = {
    "egv": ("yolov8n-egv", "pictures", DETECTOR),
    "yolov8n": ("yolov8n", "pictures", DETECTOR),
    "densenet121": ("densenet121", "crops", REID),
    "resnet": ("resnet", "crops", REID),
}


def render(part, options):
    """Each part has seeds of its own, which are drawn at random from 2**31."""
    scenarios, folder = load_scenarios("herded")[part::PARTS], options.models / "parts" / str(part)
    write_training_set(
        scenarios,
        folder / "pictures",
        pictures=options.pictures // PARTS,
        validation_share=0.04,
        side_px=SIZE_PX[0],
        seed=part,
    )
    write_identity_crops(scenarios, folder / "crops", identities=options.pigs // PARTS, seed=part)
    for source in (*folder.glob("pictures/*/*/*"), *folder.glob("crops/*")):
        place = options.models / source.relative_to(folder).with_name(f"{part:02}-{source.name}")
        place.parent.mkdir(parents=True, exist_ok=True)
        source.rename(place)


def train(name, options):
    architecture, data, settings = NETWORKS[name]
    run = pigsim.train(
        options.models / data,
        options.models / name,
        architecture,
        settings={**settings, "epochs": options.epochs, "validate_every": 5},
        on_epoch=lambda epoch: print(f"{name}: {epoch}", flush=True),
    )
    exported = pigsim.export(run.checkpoint, options.models / f"{name}.onnx")
    assert exported.agreement.holds, exported


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("models", type=Path)
    parser.add_argument("--pictures", type=int, default=4800)
    parser.add_argument("--pigs", type=int, default=600, help="with 12 crops each")
    parser.add_argument("--epochs", type=int, default=20)
    options = parser.parse_args()
    with ProcessPoolExecutor(cpu_count(), multiprocessing.get_context("spawn")) as pool:
        list(pool.map(render, range(PARTS), [options] * PARTS))
        write_description(options.models / "pictures")
        list(pool.map(train, NETWORKS, [options] * len(NETWORKS)))
