"""Files as each format version wrote them must open for good. Add to `stored/`; never edit it."""

import json
import shutil
from pathlib import Path

import pytest

import pigsim
from pigsim.edge.model_info import ModelInfo
from pigsim.harness.regression.baseline import load_baseline
from pigsim.harness.trials.case import load_case


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).parent / "stored/version-1", tmp_path / "stored")


def test_scenario(stored):
    scenario = pigsim.load_scenario(stored / "scenario.toml")
    assert (scenario.camera.fps, scenario.pigs[0].actions[1].to_m) == (5, 1)
    assert scenario.faults.placed[0].kind == "drop"


def test_case(stored):
    case = load_case(stored / "walk.case.json")
    assert (case.description, case.clip.truth.forward) == ("One pig walks across.", 1)
    assert (len(case.clip.observed), len(case.clip.observed.frames)) == (11, 13)


def test_baseline(stored):
    baseline = load_baseline(stored / "baseline.json")
    assert (baseline.plan.counters, baseline.plan.seeds) == (("twoway",), 2)
    assert baseline.scenarios["scenario"].counters["twoway"].errors == (0, 0)


def test_an_update_takes_a_baseline_to_version_2_with_its_plan(stored):
    path = stored / "baseline.json"
    before = json.loads(path.read_text())
    assert pigsim.check(baseline=path, update=True, workers=1).passed
    after = json.loads(path.read_text())
    assert (after["version"], after["plan"]) == (2, before["plan"])


def test_baseline_of_version_2():
    baseline = load_baseline(Path(__file__).parent / "stored/version-2/baseline.json")
    assert (baseline.plan.video, baseline.plan.model) == (True, "./pigs.onnx")
    assert baseline.scenarios["scenario"].counters["twoway"].moments == ("-F1.3", "")


def test_folder(stored):
    count = pigsim.count(stored / "folder", counter="twoway")
    assert (count.forward, count.backward, count.frames) == (1, 0, 13)


def test_event_log(stored):
    (batch,) = pigsim.read_log(stored / "log.sqlite").batches
    assert (batch.name, batch.forward, batch.backward) == ("truck 1", 2, 1)


def test_model_metadata(stored):
    info = ModelInfo.from_metadata(json.loads((stored / "model-metadata.json").read_text()), "")
    assert (info.kind, info.input_size_px, info.classes) == ("detector", (512, 288), ("pig",))


def test_checkpoint(stored):
    pytest.importorskip("torch")
    from pigsim.detector.training.checkpoint import load_checkpoint

    checkpoint = load_checkpoint(stored / "checkpoint.pt", "detector")
    assert list(checkpoint.weights) == ["model.0.conv.weight"]


def test_saved_detections_of_version_2():
    count = pigsim.count(Path(__file__).parent / "stored/version-2/detections", counter="twoway")
    assert count.forward == 1
    assert [gap[:2] for gap in count.gaps] == [(0.2, 0.8), (2.4, 2.8)]


def test_marks_and_their_boxes():
    marks = Path(__file__).parent / "stored/review-1/walk.mp4.marks.csv"
    (trial,) = pigsim.compare(marks, "twoway").trials
    score = trial.outcomes["twoway"].score
    assert (score.required, score.errors, len(trial.gaps)) == (1, 0, 1)
