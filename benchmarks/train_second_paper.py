"""Train the four networks that video_tracking.py compares, on rendered `herded` pictures.

python benchmarks/train_second_paper.py MODELS

Both detectors take the same steps, and so do both re-identification networks. The inputs are small,
so that a CPU will do. Run again, it keeps what is finished and carries on.
"""

import argparse
import time
from pathlib import Path

import pigsim
from pigsim.detector.datasets.description import write_description
from pigsim.detector.datasets.folders import new_folder
from pigsim.detector.synthetic.writing import write_identity_crops, write_training_set
from pigsim.detector.training.checkpoint import LAST_FILE
from pigsim.sim.catalogue import load_scenarios
from pigsim.sim.scenario_values import with_settings

# Large pictures are slower to draw, but once shrunk they are as sharp as a video's frames.
PICTURE_SETS = {
    "coarse": {"pictures": 4000, "side_px": 224, "seed": 0},
    "fine": {"pictures": 4800, "side_px": 448, "seed": 1},
    "more": {"pictures": 9600, "side_px": 448, "seed": 2},
    "crowds": {"pictures": 6400, "side_px": 448, "seed": 3},
}
# A second box on a pig in a crowd causes most miscounts, so the last round has large herds only.
LEAST_PIGS = {"crowds": 12}
# Every clip has the same camera, so mosaics, turns and strong zoom would only slow the learning.
DETECTOR = {
    "size_px": (224, 128),
    "batch": 16,
    "plain_share": 1,
    "upright_share": 1,
    "zoom": (0.9, 1.15),
    "colour_jitter": 0.5,
}
# A network's rounds, by the folder that each learns from. Each goes on from the one before.
DETECTOR_ROUNDS = {
    "coarse": {**DETECTOR, "epochs": 5},
    "fine": {**DETECTOR, "epochs": 4, "learning_rate": 0.006, "freeze_norms": False},
    "more": {**DETECTOR, "epochs": 6, "learning_rate": 0.005, "freeze_norms": False},
    "crowds": {
        **DETECTOR,
        "size_px": (320, 192),
        "epochs": 5,
        "learning_rate": 0.004,
        "freeze_norms": False,
    },
}
REID_ROUNDS = {"crops": {"size_px": (64, 64), "epochs": 2, "batch": 32}}
NETWORKS = {
    "egv": ("yolov8n-egv", DETECTOR_ROUNDS),
    "densenet121": ("densenet121", REID_ROUNDS),
    "yolov8n": ("yolov8n", DETECTOR_ROUNDS),
    "resnet": ("resnet", REID_ROUNDS),
}


def is_empty(folder):
    return not any(folder.glob("[!.]*"))  # a killed run leaves a hidden folder


def render(models):
    """Each clip's seed is drawn from 2**31, and none is that of a clip that is counted."""
    scenarios = load_scenarios("herded")
    for name, settings in PICTURE_SETS.items():
        if is_empty(models / name):
            with new_folder(models / name) as folder:
                herds = [each for each in scenarios if each.herd.pigs >= LEAST_PIGS.get(name, 0)]
                write_training_set(herds, folder, validation_share=0.03, **settings)
                write_description(folder)
    if is_empty(models / "crops"):
        # Crops are shrunk anyway, so a quarter of the pixels will do.
        smaller = {"camera.width_px": 640, "camera.height_px": 360}
        scenarios = [with_settings(scenario, smaller) for scenario in scenarios]
        with new_folder(models / "crops") as folder:
            write_identity_crops(scenarios, folder, identities=600, crops_each=8)


def train(name, models):
    architecture, rounds = NETWORKS[name]
    checkpoint = None
    for data, settings in rounds.items():
        out = models / f"{name}-{data}"
        new_run = {"architecture": architecture, "settings": settings, "start_from": checkpoint}
        checkpoint = pigsim.train(
            models / data,
            out,
            **({"resume": True} if (out / LAST_FILE).exists() else new_run),
            on_epoch=lambda epoch: print(f"{name}: {epoch}", flush=True),
        ).checkpoint
    exported = pigsim.export(checkpoint, models / f"{name}.onnx")
    assert exported.agreement.holds, exported


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("models", type=Path)
    models = parser.parse_args().models
    render(models)
    for name in NETWORKS:
        if not (models / f"{name}.onnx").exists():
            train(name, models)
        print(f"{name}: done after {time.process_time() / 60:.1f} core-minutes", flush=True)
