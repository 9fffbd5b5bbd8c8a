"""Train a detector, from nothing or from a checkpoint, and resume any run that was stopped."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import torch

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.settings import validated
from pigsim.detector.evaluation.curves import plot_training
from pigsim.detector.networks.architecture import architecture_named
from pigsim.detector.networks.detectors import build_detector
from pigsim.detector.training.checkpoint import LAST_FILE, Checkpoint, load_checkpoint, refuse_used
from pigsim.detector.training.detector_run import BatchStream, DetectorRun
from pigsim.detector.training.hardware import device_named
from pigsim.detector.training.history import Epoch
from pigsim.detector.training.recipe import RECIPES, Recipe
from pigsim.detector.training.reid import ReidRun
from pigsim.detector.training.run import Training
from pigsim.detector.training.trained import detector_in, load_detector


def train(
    data: AnyPath,
    out: AnyPath,
    architecture: str | None = None,
    recipe: Recipe | None = None,
    *,
    start_from: AnyPath | None = None,
    device: str = "auto",
    on_epoch: Callable[[Epoch], None] | None = None,
    stream: BatchStream | None = None,
) -> Training[Epoch]:
    """Train on a dataset's `train` split, and keep the weights that do best on its `val` split.

    `out` gets `best.pt`, `last.pt`, `history.csv` and `training.png`. `start_from` is a checkpoint
    to fine-tune, which brings its own architecture. Otherwise the default is YOLO-pig-s on a GPU
    and YOLO-pig-n on a CPU. A `stream` stands in for the `train` split.
    """
    folder, hardware = Path(out), device_named(device)
    refuse_used(folder)
    recipe = recipe or default_recipe(device, start_from)
    recipe = validated(Recipe, msgspec.to_builtins(recipe), "recipe")
    torch.manual_seed(recipe.seed)
    if start_from is None:
        chosen = architecture_named(
            architecture or ("yolo-pig-s" if hardware.type == "cuda" else "yolo-pig-n")
        )
        if chosen.mobilenet:
            raise InputError("a mobilenet network is only fine-tuned. Give --from bundled.")
        network = build_detector(chosen)
    else:
        start = load_detector(start_from)
        chosen, network = start.architecture, start.network
        if architecture is not None and architecture_named(architecture) != chosen:
            raise InputError(f"{start_from} is a {chosen.name}, and cannot become {architecture}.")
    run = DetectorRun(network, chosen, recipe, hardware, stream)
    return _plotted(run.finish(data, folder, on_epoch, is_fine_tuning=start_from is not None))


def resume(
    out: AnyPath,
    data: AnyPath | None = None,
    *,
    device: str = "auto",
    on_epoch: Callable[[Any], None] | None = None,
    stream: BatchStream | None = None,
) -> Training[Any]:
    """Finish the run in `out` with its own recipe. Give `data` only if the dataset has moved."""
    folder, hardware = Path(out), device_named(device)
    last, recipe, own_data = saved_run(folder)
    data = data or own_data
    if last.kind == "reid":
        reid = ReidRun(last.architecture["name"], recipe, hardware, data)
        reid.restore(last)
        return reid.finish(data, folder, on_epoch)
    trained = detector_in(last)
    run = DetectorRun(trained.network, trained.architecture, recipe, hardware, stream)
    run.restore(last)
    return _plotted(run.finish(data, folder, on_epoch))


def saved_run(folder: Path) -> tuple[Checkpoint, Recipe, str]:
    """The last checkpoint of the run in `folder`, its recipe, and where its data was."""
    last = load_checkpoint(path := folder / LAST_FILE)
    if last.progress is None:
        raise InputError(f"{path}: holds weights alone. Fine-tune from it instead.")
    return last, validated(Recipe, last.progress["recipe"], str(path)), last.progress["data"]


def default_recipe(device: str = "auto", start_from: AnyPath | None = None) -> Recipe:
    """`fine-tune` at a checkpoint's own input size; else `paper` on a GPU and `quick` on a CPU."""
    if start_from is not None:
        size_px = load_checkpoint(start_from, "detector").size_px
        return msgspec.structs.replace(RECIPES["fine-tune"], size_px=size_px)
    return RECIPES["paper" if device_named(device).type == "cuda" else "quick"]


def _plotted(training: Training[Epoch]) -> Training[Epoch]:
    plot_training(training.history, training.checkpoint.with_name("training.png"))
    return training
