import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
import torch

from pigsim.api.render_dataset import render_dataset
from pigsim.counting.errors import InputError
from pigsim.detector.datasets.dataset import load_dataset
from pigsim.detector.datasets.labels import LabelledPicture
from pigsim.detector.evaluation.evaluate import evaluate
from pigsim.detector.evaluation.metrics import accuracy, match
from pigsim.detector.evaluation.retrieval import retrieval
from pigsim.detector.evaluation.worst_frames import worst_frames
from pigsim.detector.export import export as exporting
from pigsim.detector.training.batches import read_batches
from pigsim.detector.training.checkpoint import BUNDLED_CHECKPOINT

SIZE = (320, 192)
PIGS = np.array([[0, 0, 10, 10], [20, 0, 30, 10]], float)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendered")
    render_dataset(["paper/8"], folder, pictures=16, val_share=0.5, side_px=320, seed=5)
    return folder


@pytest.fixture(scope="module")
def many_pigs(tmp_path_factory):
    """In `data`, one pig moves average precision by 0.03, which hides what an export loses."""
    folder = tmp_path_factory.mktemp("many")
    render_dataset(["paper/8"], folder, pictures=80, val_share=0.8, side_px=320, seed=5)
    return folder


def test_each_pig_is_claimed_once_in_order_of_score():
    boxes = np.array([[0, 0, 10, 10], [0, 0, 10, 7.2], [50, 0, 60, 10]], float)
    matched = match(boxes, np.array([0.5, 0.9, 0.7]), PIGS)
    assert matched.score.tolist() == [0.9, 0.7, 0.5]
    # The best-scored box has an IoU of 0.72. At stricter thresholds the exact one gets the pig.
    assert matched.label.tolist() == [[0] * 5 + [-1] * 5, [-1] * 10, [-1] * 5 + [0] * 5]


def test_average_precision_by_hand():
    boxes = np.array([PIGS[0], [50, 0, 60, 10], PIGS[1]])
    found = accuracy([match(boxes, np.array([0.9, 0.6, 0.3]), PIGS)])
    # Precision is 1 up to a recall of 1/2, and 2/3 from there on.
    assert found.map50 == pytest.approx(5 / 6, abs=0.01)
    assert found.map50_95 == pytest.approx(found.map50)
    assert (found.precision, found.recall, found.f1) == pytest.approx((2 / 3, 1, 0.8), abs=0.01)
    assert found.score <= 0.3
    assert accuracy([match(np.empty((0, 4)), np.empty(0), PIGS)]).map50 == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_figures_equal_those_of_ultralytics(seed):
    from ultralytics.utils.metrics import ap_per_class

    random, pictures = np.random.default_rng(seed), []
    for pigs in random.integers(0, 12, 20):
        true = np.tile(random.uniform(0, 300, (pigs, 2)), 2) + np.array([0, 0, 60, 40])
        boxes = np.repeat(true, random.integers(0, 3, pigs), axis=0)
        boxes += random.normal(0, 2 + 2 * seed, boxes.shape)
        pictures.append(match(boxes, random.uniform(0, 1, len(boxes)), true))
    score = np.concatenate([each.score for each in pictures])
    correct = np.concatenate([each.label >= 0 for each in pictures])
    pigs = sum(len(each.true_xyxy) for each in pictures)
    theirs = ap_per_class(correct, score, np.zeros(len(score)), np.zeros(pigs))
    ours = accuracy(pictures)
    expected = [*np.concatenate(theirs[2:5]), theirs[5][0, 0], theirs[5].mean()]
    assert [ours.precision, ours.recall, ours.f1, ours.map50, ours.map50_95] == pytest.approx(
        expected
    )
    assert ours.precision_by_recall == pytest.approx(theirs[-1][0])


def test_the_worst_frames_come_first():
    boxes = {"right": PIGS, "one": PIGS[:1], "three": PIGS[:1] + 40}
    pictures = [LabelledPicture(Path(name), "", PIGS) for name in boxes]
    matched = [match(own, np.ones(len(own)), PIGS) for own in boxes.values()]
    worst = worst_frames(pictures, matched, score=0.5, most=5)
    assert [(row.picture.name, len(row.missed), len(row.phantoms)) for row in worst] == [
        ("three", 2, 1),
        ("one", 1, 0),
    ]


def test_retrieval_by_hand():
    angles = np.radians([0, 10, 25, 90])
    found = retrieval(np.column_stack((np.cos(angles), np.sin(angles))), np.array([0, 0, 1, 1]))
    assert (found.rank1, found.mean_ap) == pytest.approx((3 / 4, (3 + 1 / 3) / 4))


def test_wide_pictures_are_not_padded_to_a_square(data):
    pictures = load_dataset(data).splits["val"]
    batches = list(read_batches(pictures, (256, 256), 3, torch.device("cpu")))
    assert [batch.rgb.shape for batch in batches] == [(n, 3, 160, 256) for n in (3, 3, 2)]
    boxes = [xyxy_px for batch in batches for xyxy_px in batch.xyxy_px]
    for xyxy_px, picture in zip(boxes, pictures, strict=True):
        assert xyxy_px == pytest.approx(picture.xyxy * (256, 144, 256, 144), abs=1e-3)


def test_anothers_last_checkpoint_beside_a_model_is_passed_over(data, tmp_path):
    (tmp_path / "last.pt").write_text("not ours")
    model = shutil.copy(BUNDLED_CHECKPOINT, tmp_path / "best.pt")
    assert evaluate(data, model, size_px=SIZE).accuracy.map50 > 0.7


def test_evaluate_reports_figures_and_draws(cli, data, tmp_path):
    data = shutil.copytree(data, tmp_path / "data")
    with next((data / "labels" / "val").rglob("*.txt")).open("a") as labels:
        labels.write("0 0.5 0.5 0.9 0.9\n")  # no detector finds this one
    done = cli(
        *("evaluate", data, "--model", BUNDLED_CHECKPOINT, "--input-size", "320x192"),
        *("--out", tmp_path, "--json", tmp_path / "result.json"),
    )
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["split"] == "val"
    assert "val pictures" in done.out
    assert f"{result['map50_95']:.3f}" in done.out
    assert 0 < result["map50_95"] < result["map50"] < 1
    assert result["parameters"] == pytest.approx(2.69e6, rel=0.01)
    assert len(list(tmp_path.glob("worst-*.jpg"))) == len(result["worst"]) > 0
    for name in ("precision-recall.png", "training.png", "worst-01.jpg"):
        assert cv2.imread(str(tmp_path / name)).std() > 5


def test_evaluate_replaces_only_its_own_pictures(data, tmp_path):
    for name in ("worst-12.jpg", "precision-recall.png"):
        cv2.imwrite(str(tmp_path / name), np.zeros((8, 8, 3), np.uint8))
        with pytest.raises(InputError, match=f"{name} exists"):
            evaluate(data, out=tmp_path, size_px=(64, 64))
        evaluate(data, out=tmp_path, size_px=(64, 64), force=True)
    evaluate(data, out=tmp_path, size_px=(64, 64))
    assert (tmp_path / "worst-01.jpg").is_file()


@pytest.mark.parametrize(("precision", "megabytes"), [("float16", 6), ("int8", 3.5)])
def test_smaller_exports_find_the_same_pigs(precision, megabytes, cli, many_pigs, tmp_path):
    out = tmp_path / "model.onnx"
    done = cli(
        *("export", "--out", out, "--precision", precision),
        *("--data", many_pigs / "images" / "train", "--input-size", "320x192"),
    )
    assert done.status == 0
    assert out.stat().st_size < megabytes * 1e6
    reference, found = (
        evaluate(many_pigs, model, size_px=SIZE) for model in (BUNDLED_CHECKPOINT, out)
    )
    assert found.accuracy.map50 == pytest.approx(reference.accuracy.map50, abs=0.04)
    assert found.accuracy.map50 > 0.7
    assert found.complexity == reference.complexity


def test_an_export_that_strays_is_not_written(cli, data, tmp_path, monkeypatch):
    def with_nearest_sampling(model):
        """What TensorRT makes of DySample from opset 20."""
        for node in (node for node in model.graph.node if node.op_type == "GridSample"):
            del node.attribute[:]
            node.attribute.append(onnx.helper.make_attribute("mode", "nearest"))
        return model

    graph = exporting.detector_graph
    monkeypatch.setattr(
        exporting, "detector_graph", lambda *arguments: with_nearest_sampling(graph(*arguments))
    )
    out = tmp_path / "model.onnx"
    out.write_text("an earlier model")
    done = cli("export", "--out", out, "--data", data, "--input-size", "320x192", "--force")
    assert (done.status, out.read_text()) == (1, "an earlier model")
    assert "strays from PyTorch" in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--precision", "int8"), "--data"),
        (("--precision", "fp16"), "unknown precision"),
        (("--format", "tflite"), "unknown format"),
        (("--input-size", "300x200"), "multiples of 32"),
        (("missing.pt",), "missing.pt"),
        (("model.onnx",), "ONNX already"),
        (("--format", "engine", "--precision", "int8"), "an engine is float16"),
    ],
)
def test_bad_export_options_are_refused(arguments, message, cli, tmp_path):
    done = cli("export", "--out", tmp_path / "out.onnx", *arguments)
    assert done.status == 2
    assert message in done.err


def test_engines_datasets_and_evaluating_an_onnx_file_need_no_torch(data, tmp_path):
    script = """
import sys, types
sys.modules["torch"] = sys.modules["onnx"] = None
builder = types.SimpleNamespace(build_engine=lambda *arguments: print(*arguments[1:]))
sys.modules["pigsim.edge.backends.engine_building"] = builder
from pigsim.cli.main import build_app
build_app()(["export", "--format", "engine", "--size", "1280x720"], standalone_mode=False)
build_app()(["dataset", "check", sys.argv[1]], standalone_mode=False)
build_app()(["evaluate", sys.argv[1], "--out", "curves"], standalone_mode=False)
"""
    command = [sys.executable, "-c", script, str(data)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("yolo-pig.engine (1280, 720) None")
    assert (tmp_path / "curves" / "precision-recall.png").is_file()
