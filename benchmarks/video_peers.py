"""Ultralytics on our weights, as its documentation uses it."""

from pathlib import Path

import torch

import pigsim.edge.backends.open_vino  # noqa: F401 (keeps OpenVINO from reporting its use)
from pigsim.detector.networks.detectors import fused
from pigsim.detector.training.trained import load_detector

# pigsim.detector has switched Ultralytics' network use off by now.
from ultralytics import YOLO  # isort: skip
from ultralytics.solutions import ObjectCounter  # isort: skip


def as_ultralytics(network, path):
    network.names, network.task = {0: "pig"}, "detect"
    torch.save({"model": network, "train_args": {}}, path)
    return path


def bundled_weights(folder):
    return as_ultralytics(fused(load_detector("bundled").network), folder / "same.pt")


def on_openvino(weights, size):
    """The folder of an export for inputs of (height, width)."""
    exported = Path(YOLO(weights).export(format="openvino", imgsz=size))
    return exported.rename(weights.with_name(f"{weights.stem}{size[1]}_openvino_model"))


def object_counter(model, gate, **options):
    region = [tuple(map(round, point)) for point in (gate.start_px, gate.end_px)]
    return ObjectCounter(model=str(model), region=region, verbose=False, **options)


def predictor(model):
    return YOLO(model, task="detect")
