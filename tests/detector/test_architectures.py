"""Every architecture learns for a few steps, is exported, runs, and builds under TensorRT."""

from itertools import repeat

import numpy as np
import onnx
import pytest
import torch
from stand_in_gpu import really_builds
from toy_pictures import toy_dataset, toy_picture

from pigsim.detector.datasets.dataset import load_dataset
from pigsim.detector.export.export import export
from pigsim.detector.networks.architecture import PRESETS
from pigsim.detector.training.detector_run import BatchStream
from pigsim.detector.training.picture_store import PictureStore
from pigsim.detector.training.recipe import Recipe
from pigsim.detector.training.reid import train_reid
from pigsim.detector.training.train import train
from pigsim.edge.backends.choice import load_network
from pigsim.edge.detector import Detector
from pigsim.edge.sources.photos import write_image


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return toy_dataset(tmp_path_factory.mktemp("toy"), train=4, val=1, size=(64, 64))


# YOLO11's larger scales are yolo11n's code with more channels; test_networks.py checks their sizes.
NAMES = [name for name in PRESETS if name not in ("yolo11s", "yolo11m", "yolo11l")]


@pytest.mark.parametrize("name", [*NAMES, "yolov8n:attention=se", "yolov8n:attention=cbam"])
def test_a_detector_learns_exports_and_runs(name, data, tmp_path):
    # One batch throughout, so that the loss changes only with what is learnt.
    pictures = load_dataset(data).splits["train"]
    batch = next(PictureStore(pictures, (64, 64), torch.device("cpu"), tmp_path).in_order(4))
    recipe = Recipe(size_px=(64, 64), epochs=20, validate_every=10, learning_rate=0.003)
    run = train(data, tmp_path, name, recipe, device="cpu", stream=BatchStream(repeat(batch), 1))
    first, last = run.history
    assert last.training_loss < first.training_loss

    exported = export(run.checkpoint, tmp_path / "model.onnx", data=data / "images" / "val")
    assert exported.agreement.holds
    assert onnx.load(exported.path).opset_import[0].version == 17
    detector = Detector(exported.path, "onnxruntime", input_size_px=(96, 64), min_score=1e-6)
    assert detector.info.name == name
    assert len(detector.detect(toy_picture(0)[0]).score) > 0
    assert really_builds(exported.path)


@pytest.mark.parametrize("name", ["resnet", "densenet121"])
def test_a_reid_network_learns_exports_and_runs(name, tmp_path):
    for pig in range(6):
        for crop in range(2):
            write_image(tmp_path / f"crops/{pig}/{crop}.jpg", toy_picture(pig)[0][:, 4 * crop :])
    recipe = Recipe(size_px=(64, 64), epochs=4, validate_every=2, batch=8, colour_jitter=0)
    run = train_reid(tmp_path / "crops", tmp_path / "run", name, recipe, device="cpu")
    assert run.history[-1].training_loss < run.history[0].training_loss

    exported = export(run.checkpoint, tmp_path / "reid.onnx", "float16", data=tmp_path / "crops")
    assert exported.agreement.holds
    crops = np.stack([toy_picture(pig, (64, 64))[0] for pig in range(3)])
    vectors = load_network(exported.path, "onnxruntime").run(crops)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 1], abs=1e-2)
    assert really_builds(exported.path)
