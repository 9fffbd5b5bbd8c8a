"""Fine-tunes a detector on a farm's scenes, and exports it."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.detector.adapting.crowds import FarmScene
from pigsim.detector.adapting.training_set import write_dataset
from pigsim.detector.datasets.folders import new_folder
from pigsim.detector.export.export import export
from pigsim.detector.synthetic.corridors import fitted
from pigsim.detector.training.batches import whole_strides
from pigsim.detector.training.checkpoint import LAST_FILE
from pigsim.detector.training.history import Epoch
from pigsim.detector.training.recipe import RECIPES
from pigsim.detector.training.train import resume, train
from pigsim.edge.model_info import ModelInfo
from pigsim.sim.render.layers import size_of

# On a processor a step costs what its pictures do, and many small steps teach more than few large.
_RECIPE = msgspec.structs.replace(
    RECIPES["fine-tune"], epochs=4, batch=2, learning_rate=0.002, zoom=(0.8, 1.3), upright_share=0.7
)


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

    def on_epoch(epoch: Epoch) -> None:
        progress(epoch.epoch, _RECIPE.epochs)

    progress(0, _RECIPE.epochs)
    if (run / LAST_FILE).exists():
        return resume(run, run / "data", device=device, on_epoch=on_epoch).checkpoint
    if not any((run / "data").glob("[!.]*")):
        with new_folder(run / "data") as folder:
            pictures = _RECIPE.batch * math.ceil(steps / _RECIPE.epochs)
            write_dataset(folder, taught, checked, pictures)
    sizes_px = [fitted(size_of(scene.bgr), side_px) for scene in taught]
    size_px = whole_strides(np.max([*sizes_px, (64, 64)], axis=0).tolist())
    recipe = msgspec.structs.replace(_RECIPE, size_px=size_px)
    return train(
        run / "data", run, None, recipe, start_from=start_from, device=device, on_epoch=on_epoch
    ).checkpoint


def exported_like(start: ModelInfo, checkpoint: Path, frames: Path) -> Path:
    """At the sizes of `start`, and named for its precision: the fastest that holds."""
    size_px, side_px = start.input_size_px, start.photo_side_px
    for precision in ("int8", "float32"):
        if not (out := checkpoint.with_name(f"{precision}.onnx")).exists():
            export(checkpoint, out, precision, data=frames, size_px=size_px, photo_side_px=side_px)
        if out.exists():
            return out
    raise InputError(f"{checkpoint} gives other boxes once it is exported. Delete its folder.")
