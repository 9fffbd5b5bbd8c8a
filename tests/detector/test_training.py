import dataclasses
import json
import os
import shutil
import subprocess
import sys

import msgspec
import pytest
import torch
from toy_pictures import toy_dataset, toy_picture

import pigsim
from pigsim.counting.errors import InputError
from pigsim.detector.training import ablation_tables, detector_run, hardware, optimiser
from pigsim.detector.training.ablation_tables import PaperRow
from pigsim.detector.training.checkpoint import load_checkpoint
from pigsim.detector.training.recipe import RECIPES, Recipe
from pigsim.detector.training.train import default_recipe, resume, train
from pigsim.edge.sources.photos import write_image

TINY = Recipe(size_px=(96, 64), epochs=3, batch=4)
TINY_OPTIONS = ("--input-size", "96x64", "--epochs", 1, "--batch", 4, "--device", "cpu")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return toy_dataset(tmp_path_factory.mktemp("toy"), train=4, val=2)


def score_epochs(monkeypatch, *scores):
    remaining, measure = iter(scores), detector_run.accuracy
    monkeypatch.setattr(
        detector_run,
        "accuracy",
        lambda pictures: dataclasses.replace(measure(pictures), map50_95=next(remaining)),
    )


def interrupt(epoch):
    raise KeyboardInterrupt


def test_a_resumed_reid_run_ends_where_an_unbroken_one_does(cli, tmp_path):
    crops, settings = tmp_path / "crops", {"epochs": 3, "batch": 4}
    for pig in range(6):
        for crop in range(2):
            write_image(crops / f"{pig}/{crop}.jpg", toy_picture(pig)[0][:, 4 * crop :])
    options = {"settings": settings, "device": "cpu"}
    pigsim.train(crops, tmp_path / "whole", "resnet", **options)
    with pytest.raises(KeyboardInterrupt):
        pigsim.train(crops, tmp_path / "broken", "resnet", **options, on_epoch=interrupt)
    command = ("train", "--resume", "--out", tmp_path / "broken", "--device", "cpu")
    fewer = shutil.copytree(crops, tmp_path / "fewer", ignore=shutil.ignore_patterns("0"))
    assert "other pigs" in cli(*command, fewer).err
    resumed = json.loads(cli(*command, "--json", "-").out)

    assert [epoch["epoch"] for epoch in resumed["history"]] == [1, 2, 3]
    whole, broken = (load_checkpoint(tmp_path / run / "last.pt") for run in ("whole", "broken"))
    torch.testing.assert_close(broken.weights, whole.weights)


def test_a_resumed_run_ends_where_an_unbroken_one_does(data, tmp_path):
    train(data, tmp_path / "whole", "yolo-pig-n", TINY, device="cpu")
    with pytest.raises(KeyboardInterrupt):
        train(data, tmp_path / "broken", "yolo-pig-n", TINY, device="cpu", on_epoch=interrupt)
    with pytest.raises(InputError, match="--resume"):
        train(data, tmp_path / "broken", "yolo-pig-n", TINY, device="cpu")
    resumed = resume(tmp_path / "broken", device="cpu")

    assert [epoch.epoch for epoch in resumed.history] == [1, 2, 3]
    whole, broken = (load_checkpoint(tmp_path / run / "last.pt") for run in ("whole", "broken"))
    torch.testing.assert_close(broken.weights, whole.weights)
    assert len((tmp_path / "broken/history.csv").read_text().splitlines()) == 4


@pytest.mark.parametrize("limit", [{"max_minutes": 1e-6}, {"patience": 1, "learning_rate": 1e-9}])
def test_time_and_patience_end_a_run(limit, data, tmp_path, monkeypatch):
    score_epochs(monkeypatch, 0.5, 0.4, 0.3)
    recipe = msgspec.structs.replace(TINY, epochs=500, **limit)
    run = train(data, tmp_path, "yolov5n", recipe, device="cpu")
    assert len(run.history) == (1 if "max_minutes" in limit else 2)
    assert load_checkpoint(run.checkpoint).history[-1].epoch == run.best.epoch == 1


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_devices_without_bfloat16_descend_too(dtype, monkeypatch):
    for module in (hardware, optimiser):
        monkeypatch.setattr(module, "training_dtype", lambda device: dtype)
    torch.manual_seed(0)
    network, pictures = torch.nn.Conv2d(3, 4, 3), torch.rand(2, 3, 8, 8)
    forward, descent = hardware.TrainingPass(network), optimiser.Optimiser(network, 0.01)
    losses = []
    for _ in range(30):
        losses.append((forward(pictures).float() - 3).square().mean())
        descent.step(losses[-1], progress=0.1)
    assert forward(pictures).dtype == dtype
    assert losses[-1] < losses[0] / 4


def test_the_papers_recipe_is_the_default_on_a_gpu(monkeypatch):
    assert default_recipe("cpu") == RECIPES["quick"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    paper = default_recipe()
    assert (paper.epochs, paper.batch, paper.size_px, paper.patience) == (500, 16, (640, 640), 50)
    assert paper.plain_share * paper.epochs == pytest.approx(30)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_trains_a_checkpoint_that_a_cpu_opens(data, tmp_path):
    run = train(data, tmp_path, "yolo-pig-n", msgspec.structs.replace(TINY, epochs=20))
    assert run.history[-1].training_loss < run.history[0].training_loss
    assert all(weight.is_cpu for weight in load_checkpoint(run.checkpoint).weights.values())


def test_fine_tuning_starts_from_the_bundled_weights(cli, data, tmp_path):
    done = cli("train", data, "--out", tmp_path, "--from", "bundled", *TINY_OPTIONS, "--json", "-")
    result = json.loads(done.out)
    assert result["recipe"]["learning_rate"] == RECIPES["fine-tune"].learning_rate
    start, end = (load_checkpoint(path).weights for path in ("bundled", tmp_path / "last.pt"))
    torch.testing.assert_close(*(each["model.1.0.bn.running_mean"] for each in (start, end)))
    before, after = (each["model.1.0.conv.weight"].flatten().float() for each in (start, end))
    assert torch.cosine_similarity(before, after, dim=0) > 0.99
    assert not torch.equal(before, after)


def test_a_new_network_learns_its_norms_under_any_recipe(cli, data, tmp_path):
    cli("train", data, "--out", tmp_path, "--recipe", "fine-tune", *TINY_OPTIONS)
    assert load_checkpoint(tmp_path / "best.pt").weights["model.1.bn.running_mean"].any()


def test_a_fine_tuning_that_does_worse_keeps_its_start_and_still_runs_its_course(
    cli, data, tmp_path, monkeypatch
):
    score_epochs(monkeypatch, 0.9, 0.5, 0.6, 0.7)
    options = (*TINY_OPTIONS[:2], "--epochs", 3, *TINY_OPTIONS[4:], "--set", "patience=1")
    done = cli("train", data, "--out", tmp_path, "--from", "bundled", *options)
    assert "No epoch beat" in done.out
    assert "The last: epoch 3" in done.out
    start, kept = (load_checkpoint(path).weights for path in ("bundled", tmp_path / "best.pt"))
    torch.testing.assert_close(kept, start, atol=0, rtol=0)


def test_an_ablation_trains_each_row_once(cli, data, tmp_path, monkeypatch):
    base, changed = PaperRow("yolov5n", 0.936), PaperRow("yolov5n:box_loss=giou", 0.9)
    monkeypatch.setitem(ablation_tables.ABLATIONS, "tiny", {"A": (base,), "B": (base, changed)})
    command = ("train", data, "--out", tmp_path, "--ablation", "tiny", *TINY_OPTIONS)
    assert "0.936" in cli(*command, "--json", tmp_path / "tables.json").out
    tables = json.loads((tmp_path / "tables.json").read_text())["tables"]
    assert [row["architecture"] for row in tables["B"]] == [base.architecture, changed.architecture]
    assert len(list(tmp_path.glob("*/best.pt"))) == 2
    assert json.loads(cli(*command, "--json", "-").out)["tables"] == tables
    assert "another recipe" in cli(*command, "--seed", 1).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--input-size", "100x100"), "multiples of 32"),
        (("--epochs", 0), "epochs"),
        (("--set", "patiense=3"), "Did you mean 'patience'"),
        (("--set", "zoom=2,1"), "least magnification first"),
        (("--device", "tpu"), "no device 'tpu'"),
        (("--resume",), "last.pt"),
        (("--json", "."), "is a folder"),
        (("--from", "bundled", "--arch", "yolov8n"), "cannot become"),
        (("--arch", "resnet"), "one folder of crops"),
    ],
)
def test_bad_options_are_refused_before_training(arguments, message, cli, data, tmp_path):
    done = cli("train", data, "--out", tmp_path / "run", *arguments)
    assert (done.status, list(tmp_path.iterdir())) == (2, [])
    assert message in done.err


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_checkpoint_runs_no_code_and_a_newer_one_is_refused(tmp_path):
    torch.save({"pigsim_checkpoint": 1, "weights": Payload(tmp_path / "ran")}, tmp_path / "a.pt")
    torch.save({"pigsim_checkpoint": 3}, tmp_path / "b.pt")
    (tmp_path / "c.pt").write_bytes((tmp_path / "b.pt").read_bytes()[:300])
    (tmp_path / "d.pt").write_text("hello")
    for name, message in zip("abcd", ("not a whole", "newer", *["not a whole"] * 2), strict=True):
        with pytest.raises(InputError, match=message):
            load_checkpoint(tmp_path / f"{name}.pt")
    assert not (tmp_path / "ran").exists()


def test_a_first_run_opens_no_socket_and_prints_only_its_result(data, tmp_path):
    script = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        os._exit(9)
sys.addaudithook(refuse)
from pigsim.cli.main import main
main(sys.argv[1:])
"""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("YOLO")}
    folders = {"XDG_CONFIG_HOME": tmp_path / "config", "PIGSIM_CACHE_DIR": tmp_path / "cache"}
    arguments = ("train", data, "--out", tmp_path / "run", *TINY_OPTIONS, "--json", "-")
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)],
        env=environment | folders,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["architecture"] == "yolo-pig-n"
    assert not [path for path in (tmp_path / "config").rglob("*") if path.is_file()]
