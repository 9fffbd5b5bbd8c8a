from itertools import islice

import numpy as np
import pytest
import torch

import pigsim
from pigsim.detector.bundled import training
from pigsim.detector.bundled.__main__ import main
from pigsim.detector.bundled.completion import completed, with_found
from pigsim.detector.evaluation.metrics import accuracy, match
from pigsim.detector.synthetic.corridors import corridor_stills
from pigsim.detector.synthetic.photos import outlined_photos
from pigsim.detector.training.checkpoint import BUNDLED_CHECKPOINT, load_checkpoint
from pigsim.detector.training.trained import load_detector
from pigsim.edge.detector import Detector
from pigsim.edge.model_info import BUNDLED_DETECTOR
from pigsim.sim.catalogue import load_scenario
from pigsim.sim.render.pen import Still, pen_picture
from pigsim.sim.simulate import simulate

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def detector():
    return Detector(backend="onnxruntime", threads=1)


@pytest.fixture(scope="module")
def frames():
    clip = simulate(load_scenario("paper/9"), 0)
    return [still for seed in range(6) for still in corridor_stills(clip, 2, seed, 512)]


def test_the_model_and_its_checkpoint_are_each_under_8_mb():
    assert max(BUNDLED_DETECTOR.stat().st_size, BUNDLED_CHECKPOINT.stat().st_size) < 8e6


def test_it_finds_the_pigs_in_rendered_corridors(detector, frames):
    found = accuracy([match(*detector.detect(bgr), true) for bgr, true in frames])
    assert found.map50 > 0.97


def test_it_finds_most_pigs_in_rendered_pens(detector):
    pens = (pen_picture(seed, (512, 384)) for seed in range(8))
    assert accuracy([match(*detector.detect(bgr), true) for bgr, true in pens]).map50 > 0.75


def test_a_bare_armed_handler_is_not_counted(tmp_path):
    """The handler of seed 1000 has bare arms."""
    pigsim.simulate("herded/1", 1000, out=tmp_path / "clip", video=True)
    settings = pigsim.VideoSettings(backend="onnxruntime", threads=1)
    result = pigsim.count(tmp_path / "clip" / "video.mp4", video=settings)
    assert (result.forward, result.backward) == (3, 0)


def test_it_finds_real_pigs_in_a_recording_that_it_never_saw(detector, real_data):
    is_found = []
    for bgr, outlines in islice(outlined_photos(real_data / "pen-photos/images/num_a"), 0, None, 4):
        true = np.array([(*outline.min(0), *outline.max(0)) for outline in outlines])
        xyxy, score = detector.detect(bgr)
        claimed = match(xyxy[score >= 0.25], score[score >= 0.25], true).label[:, 0]
        is_found += [pig in claimed for pig in range(len(true))]
    assert len(is_found) > 30
    assert np.mean(is_found) >= 0.95


def test_the_checkpoint_fills_in_labels_that_were_left_out(frames):
    photos = [Still(bgr, true[:1]) for bgr, true in frames]
    truth = {id(bgr): true for bgr, true in frames}
    filled = list(completed(photos, load_detector("bundled").network, 512, CPU))
    assert filled
    for bgr, boxes in filled:
        true = truth[id(bgr)]
        assert np.array_equal(boxes[0], true[0])
        assert (match(boxes, np.ones(len(boxes)), true).label[:, 0] >= 0).sum() >= 0.9 * len(true)


def test_a_doubtful_box_rules_a_photo_out_unless_that_pig_is_labelled():
    labelled = np.array([[0.0, 0, 10, 10]])
    found = np.array([[20.0, 0, 30, 10], [1, 0, 10, 10], [40, 0, 50, 10]])
    assert with_found(labelled, found, np.array([0.9, 0.4, 0.1])).tolist() == [
        [0, 0, 10, 10],
        [20, 0, 30, 10],
    ]
    assert with_found(labelled, found, np.array([0.9, 0.4, 0.4])) is None


def test_the_recipe_changes_the_weights_and_exports_them(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "STEPS_AN_EPOCH", 2)
    small = {"pens": 3, "clips": 0, "handlers": 0, "epochs": 1, "batch": 2, "crop": (96, 64)}
    main(BUNDLED_CHECKPOINT, tmp_path, workers=1, **small)
    start, tuned = load_checkpoint("bundled"), load_checkpoint(tmp_path / "yolo-pig.pt")
    frozen, taught = "model.0.conv.weight", "model.5.0.pw_exp.conv.weight"
    assert torch.equal(tuned.weights[frozen], start.weights[frozen])
    assert not torch.equal(tuned.weights[taught], start.weights[taught])
    assert (tuned.size_px, tuned.history[-1].steps) == (start.size_px, 2)
    assert read_info(tmp_path / "yolo-pig.onnx") == read_info(BUNDLED_DETECTOR)


def read_info(model):
    return Detector(model, backend="onnxruntime", threads=1).info
