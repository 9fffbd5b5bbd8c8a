"""Trains the bundled detector on crops of its pictures."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn
from ultralytics.nn.tasks import DetectionModel

from pigsim.detector.bundled.pictures import PICTURE_SIZE_PX
from pigsim.detector.datasets.dataset import load_dataset
from pigsim.detector.networks.architecture import Architecture
from pigsim.detector.networks.detectors import build_detector
from pigsim.detector.networks.mobilenet import (
    IMAGENET_MODEL,
    backbone_layers,
    load_imagenet,
    stages_of,
)
from pigsim.detector.teacher.pretrained import model_folder
from pigsim.detector.training.augmentation import augmented
from pigsim.detector.training.batches import Batch
from pigsim.detector.training.checkpoint import (
    LAST_FILE,
    Checkpoint,
    compact_weights,
    load_checkpoint,
)
from pigsim.detector.training.detector_run import BatchStream, DetectorRun
from pigsim.detector.training.hardware import device_named
from pigsim.detector.training.picture_store import PictureStore
from pigsim.detector.training.recipe import Recipe
from pigsim.detector.training.restyling import restyled
from pigsim.detector.training.trained import detector_in

STEPS_AN_EPOCH = 500

_MOSAIC_SHARE = 0.25
_FROZEN_STAGES = 3  # with the stem

log = logging.getLogger(__name__)


def trained(start: Checkpoint, pictures: Path, out: Path, recipes: Sequence[Recipe]) -> Checkpoint:
    """The last weights of the run in `out`, which is begun or carried on.

    The steps take their crops from each recipe in turn. The first settles the schedule.
    """
    device, recipe = device_named(), recipes[0]
    torch.manual_seed(recipe.seed)
    network, architecture = _with_imagenet_stages(start)
    # Rendered pictures would wear away what the norms and early stages know of real ones.
    for module in stages_of(network).requires_grad_(False)[_FROZEN_STAGES:].modules():
        if isinstance(module, nn.Conv2d) and module.groups == 1:
            module.requires_grad_(True)
    last = load_checkpoint(out / LAST_FILE) if (out / LAST_FILE).exists() else None
    random = np.random.default_rng((recipe.seed, len(last.history) if last else 0))
    crops = _crops(pictures, out, recipes, device, random)
    run = DetectorRun(network, architecture, recipe, device, BatchStream(crops, STEPS_AN_EPOCH))
    if last:
        run.restore(last)
    run.finish(pictures, out, partial(log.info, "%s"))
    # Not the best epoch: validation has no bars or restyling, so it cannot tell what they teach.
    weights = compact_weights(run.kept)
    return replace(load_checkpoint(out / LAST_FILE), weights=weights, progress=None)


def _with_imagenet_stages(start: Checkpoint) -> tuple[DetectionModel, Architecture]:
    """A network with the neck and head of `start`, or all of it if it has those stages already."""
    if (first := detector_in(start)).architecture.mobilenet:
        return first.network, first.architecture
    architecture = msgspec.structs.replace(first.architecture, mobilenet=True)
    network, replaced = build_detector(architecture), backbone_layers()
    kept = {name: own for name, own in start.weights.items() if _layer_of(name) not in replaced}
    network.load_state_dict(kept, strict=False)
    load_imagenet(network, load_file(model_folder(IMAGENET_MODEL, None) / "model.safetensors"))
    return network, architecture


def _layer_of(weight_name: str) -> int:
    return int(weight_name.split(".")[1])


def _crops(
    data: Path,
    scratch: Path,
    recipes: Sequence[Recipe],
    device: torch.device,
    random: np.random.Generator,
) -> Iterator[Batch]:
    training = load_dataset(data).split_with_pigs("train")
    store = PictureStore(training, PICTURE_SIZE_PX, device, scratch)
    for recipe in itertools.cycle(recipes):
        batch = store.batch(random.integers(len(store), size=recipe.batch))
        crops = augmented(batch, recipe, random.random() < _MOSAIC_SHARE, random, recipe.size_px)
        pictures = crops.rgb.permute(0, 2, 3, 1).contiguous().cpu().numpy()
        rgb = torch.from_numpy(np.stack([restyled(random, picture) for picture in pictures]))
        yield crops._replace(rgb=rgb.to(crops.rgb.device).permute(0, 3, 1, 2))
