from itertools import islice

import numpy as np
import pytest
import torch

import pigsim
from pigsim.detector.bundled import rounds, training
from pigsim.detector.bundled.__main__ import main
from pigsim.detector.bundled.completion import completed, with_found
from pigsim.detector.bundled.hard_looks import hard_stills, is_hard
from pigsim.detector.bundled.pictures import Scenes
from pigsim.detector.evaluation.metrics import accuracy, match
from pigsim.detector.synthetic.corridors import corridor_stills
from pigsim.detector.synthetic.photos import outlined_photos
from pigsim.detector.training.checkpoint import BUNDLED_CHECKPOINT, load_checkpoint
from pigsim.detector.training.recipe import Recipe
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


def test_the_recipe_changes_the_weights_in_each_round_and_exports_them(tmp_path, monkeypatch):
    recipes = [Recipe(size_px=size_px, epochs=1, batch=2) for size_px in ((96, 64), (64, 96))]
    scenes = Scenes(pens=3, corridors=0, handlers=0)
    monkeypatch.setattr(training, "STEPS_AN_EPOCH", 2)
    monkeypatch.setattr(rounds, "ROUNDS", [rounds.Round(scenes, recipes)] * 2)
    main(BUNDLED_CHECKPOINT, tmp_path, workers=1)
    files = "bundled", *sorted(tmp_path.glob("round-*/yolo-pig.pt"))
    start, first, second = map(load_checkpoint, files)
    frozen, taught = "model.0.conv.weight", "model.5.0.pw_exp.conv.weight"
    assert torch.equal(second.weights[frozen], start.weights[frozen])
    assert not torch.equal(first.weights[taught], start.weights[taught])
    assert not torch.equal(second.weights[taught], first.weights[taught])
    assert (second.size_px, second.history[-1].steps) == (start.size_px, 2)
    model = tmp_path / "round-2/yolo-pig.onnx"
    assert read_info(model) == read_info(BUNDLED_DETECTOR)

    made_ns = model.stat().st_mtime_ns
    main(BUNDLED_CHECKPOINT, tmp_path, workers=1)
    assert model.stat().st_mtime_ns == made_ns


def test_a_picture_is_hard_if_its_pigs_score_poorly_or_something_else_has_a_box(detector, frames):
    clear = [still for still in frames if not is_hard(still, detector)]
    assert len(clear) > len(frames) / 2
    bgr, true = max(clear, key=lambda still: len(still.xyxy_px))
    assert is_hard(Still(bgr // 64, true), detector)
    assert is_hard(Still(bgr, true[:0]), detector)


def test_a_blind_detector_finds_every_look_hard():
    blind = Detector(backend="onnxruntime", threads=1, min_score=0.999)
    stills = list(hard_stills(simulate(load_scenario("herded/1"), 0), (0, 1), 128, blind))
    assert len(stills) == 12
    assert all(len(still.xyxy_px) for still in stills)


def read_info(model):
    return Detector(model, backend="onnxruntime", threads=1).info
