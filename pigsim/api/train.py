"""`pigsim.train`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.settings import suggestion, validated
from pigsim.detector.networks.reid import CROP_SIDE_PX
from pigsim.detector.training import ablation, reid
from pigsim.detector.training import train as detectors
from pigsim.detector.training.checkpoint import BEST_FILE, LAST_FILE
from pigsim.detector.training.recipe import RECIPES, Recipe
from pigsim.detector.training.run import Training
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs


def train(
    data: AnyPath | None,
    out: AnyPath,
    architecture: str | None = None,
    *,
    recipe: str | None = None,
    settings: Mapping[str, Any] | None = None,
    start_from: AnyPath | None = None,
    resume: bool = False,
    device: str = "auto",
    on_epoch: Callable[[Any], None] | None = None,
    force: bool = False,
) -> Training[Any]:
    """Train a detector on a dataset, or `resnet` or `densenet121` on crops, into `out`.

    Args:
        recipe: `paper`, `quick` or `fine-tune`. Default: `fine-tune` with `start_from`, and
            otherwise `paper` on a GPU and `quick` on a CPU.
        settings: changes to the recipe, such as `{"epochs": 100}`.
        start_from: a detector's checkpoint to fine-tune, or `bundled`.
        resume: finish the run in `out`, by its own recipe. `data` is then optional.
        force: let the run replace a `history.csv` that is not pigsim's.
    """
    checkpoints = (kinds.CHECKPOINT.at(Path(out, name)) for name in (BEST_FILE, LAST_FILE))
    history = kinds.HISTORY.at(Path(out, "history.csv"))
    check_outputs([data, start_from], *checkpoints, history, force=force)
    if resume:
        if architecture or recipe or settings or start_from:
            raise InputError(
                "a resumed run keeps its architecture and recipe. To change them, start a new run "
                "with --from its best.pt."
            )
        return detectors.resume(out, data, device=device, on_epoch=on_epoch)
    if data is None:
        raise InputError("name the dataset to train on, or add --resume.")
    if architecture in CROP_SIDE_PX:
        if recipe or start_from:
            raise InputError(f"--recipe and --from are for detectors, not for {architecture}.")
        chosen = _changed(reid.reid_recipe(architecture), settings)
        return reid.train_reid(data, out, architecture, chosen, device=device, on_epoch=on_epoch)
    chosen = _changed(_named(recipe, device, start_from), settings)
    return detectors.train(
        data, out, architecture, chosen, start_from=start_from, device=device, on_epoch=on_epoch
    )


def ablate(
    paper: str,
    data: AnyPath,
    out: AnyPath,
    *,
    recipe: str | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    workers: int = 1,
    on_run: Callable[[Any], None] | None = None,
) -> ablation.Ablation:
    """Train and measure each detector in the tables of `yolo-pig` or `yolov8n-egv`.

    Called again, it keeps finished runs and resumes the others. `workers` runs train at once.
    """
    check_outputs([data], kinds.FOLDER.at(out))
    chosen = _changed(_named(recipe, device, None), settings)
    return ablation.ablate(paper, data, out, chosen, device=device, workers=workers, on_run=on_run)


def _named(name: str | None, device: str, start_from: AnyPath | None) -> Recipe:
    if name is None or (name == "fine-tune" and start_from is not None):
        return detectors.default_recipe(device, start_from)
    if name not in RECIPES:
        raise InputError(f"unknown recipe {name!r}. {suggestion(name, RECIPES)}")
    # A new network's norms have no statistics to keep.
    return msgspec.structs.replace(RECIPES[name], freeze_norms=False)


def _changed(recipe: Recipe, settings: Mapping[str, Any] | None) -> Recipe:
    changes = {
        key: value.split(",") if key in ("zoom", "size_px") and isinstance(value, str) else value
        for key, value in (settings or {}).items()
    }
    return validated(Recipe, msgspec.to_builtins(recipe) | changes, "recipe")
