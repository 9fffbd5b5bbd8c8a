"""Fine-tunes a detector on a farm's scenes, and exports it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import torch

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.detector.adapting.crowds import CrowdPainter, FarmScene
from pigsim.detector.adapting.training_set import still_of
from pigsim.detector.export.export import export
from pigsim.detector.synthetic.corridors import fitted
from pigsim.detector.synthetic.writing import write_still
from pigsim.detector.training.augmentation import augmented
from pigsim.detector.training.batches import Batch, Stack, whole_strides
from pigsim.detector.training.checkpoint import (
    BEST_FILE,
    LAST_FILE,
    load_checkpoint,
    save_checkpoint,
)
from pigsim.detector.training.detector_run import BatchStream
from pigsim.detector.training.hardware import device_named
from pigsim.detector.training.recipe import RECIPES, Recipe
from pigsim.detector.training.train import resume, saved_run, train
from pigsim.edge.model_info import ModelInfo
from pigsim.edge.picture import resized
from pigsim.sim.render.layers import size_of
from pigsim.sim.render.look import pick

# On a processor a step costs what its pictures do, and many small steps teach more than few large.
_RECIPE = msgspec.structs.replace(
    RECIPES["fine-tune"], batch=2, backbone_share=0.7, zoom=(0.55, 1.2), upright_share=0.7
)
_MOST_STEPS_AN_EPOCH = 100  # each ends by saving the run
_MOSAIC_SHARE = 0.5
_START_SHARE = 0.25


def fine_tuned(
    start_from: AnyPath,
    side_px: int,
    taught: Sequence[FarmScene],
    checked: Sequence[FarmScene],
    run: Path,
    steps: int,
    device: str,
    progress: Callable[[int, int], None],
) -> Path:
    """The best checkpoint of the run in that folder, which is begun or carried on."""
    sizes_px = [fitted(size_of(scene.bgr), side_px) for scene in taught]
    size_px = whole_strides(np.max([*sizes_px, (64, 64)], axis=0).tolist())
    epochs = math.ceil(steps / _MOST_STEPS_AN_EPOCH)
    recipe = msgspec.structs.replace(_RECIPE, size_px=size_px, epochs=epochs, patience=epochs)
    painter, hardware, data = CrowdPainter(taught), device_named(device), run / "held-back"

    def stream(first_step: int) -> BatchStream:
        def batches() -> Iterator[Batch]:
            for step in range(first_step, steps + epochs):  # epochs are rounded up
                progress(min(step, steps), steps)
                yield _batch(step, taught, painter, side_px, recipe, hardware)

        return BatchStream(batches(), math.ceil(steps / epochs))

    if (run / LAST_FILE).exists():
        done = saved_run(run)[0].history[-1].steps
        return resume(run, data, device=device, stream=stream(done)).checkpoint
    (run / BEST_FILE).unlink(missing_ok=True)  # if the first saving was cut short
    for number, scene in enumerate(checked):
        write_still(data, f"val/{number:06}", still_of(scene))
    return train(
        data, run, None, recipe, start_from=start_from, device=device, stream=stream(0)
    ).checkpoint


def _batch(
    step: int,
    taught: Sequence[FarmScene],
    painter: CrowdPainter,
    side_px: int,
    recipe: Recipe,
    device: torch.device,
) -> Batch:
    """A frame and a new crowd. They depend on the step alone, so a resumed run gets the same."""
    random = np.random.default_rng(step)
    stills = still_of(pick(random, taught)), painter.crowd(random)
    stack = Stack.empty(len(stills), recipe.size_px)
    for slot, (bgr, xyxy_px) in enumerate(stills):
        small = resized(bgr, fitted(size_of(bgr), side_px))
        stack.put(slot, small, xyxy_px * side_px / max(size_of(bgr)))
    batch = stack.batch(np.arange(len(stills)), device)
    return augmented(batch, recipe, random.random() < _MOSAIC_SHARE, random)


def blended(start_from: AnyPath, checkpoint: Path) -> Path:
    """The tuned weights, moved a little back toward their start (Wortsman et al., CVPR 2022).

    A few frames' labels lack the hardest pigs, which tuning on them alone would forget.
    """
    start, tuned = load_checkpoint(start_from).weights, load_checkpoint(checkpoint)
    weights = {
        name: own.lerp(start[name].to(own), _START_SHARE) if own.is_floating_point() else own
        for name, own in tuned.weights.items()
    }
    save_checkpoint(out := checkpoint.with_name("adapted.pt"), replace(tuned, weights=weights))
    return out


def exported_like(start: ModelInfo, checkpoint: Path, frames: Path) -> Path:
    """At the sizes of `start`, and named for its precision: the fastest that holds."""
    size_px, side_px = start.input_size_px, start.photo_side_px
    for precision in ("int8", "float32"):
        if not (out := checkpoint.with_name(f"{precision}.onnx")).exists():
            export(checkpoint, out, precision, data=frames, size_px=size_px, photo_side_px=side_px)
        if out.exists():
            return out
    raise InputError(f"{checkpoint} gives other boxes once it is exported. Delete its folder.")
