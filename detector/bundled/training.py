"""Trains the bundled detector on small crops of its pictures."""

import logging
from collections.abc import Iterator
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
from pigsim.detector.training.checkpoint import LAST_FILE, Checkpoint, load_checkpoint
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


def trained(start: Checkpoint, pictures: Path, out: Path, recipe: Recipe) -> Path:
    """The best checkpoint of the run in `out`, which is begun or carried on.

    The recipe's size is that of the crops.
    """
    device = device_named()
    torch.manual_seed(recipe.seed)
    network, architecture = _with_imagenet_stages(start)
    # Rendered pictures would wear away what the norms and early stages know of real ones.
    for module in stages_of(network).requires_grad_(False)[_FROZEN_STAGES:].modules():
        if isinstance(module, nn.Conv2d) and module.groups == 1:
            module.requires_grad_(True)
    last = load_checkpoint(out / LAST_FILE) if (out / LAST_FILE).exists() else None
    crops = _crops(pictures, out, recipe, device, len(last.history) if last else 0)
    run = DetectorRun(network, architecture, recipe, device, BatchStream(crops, STEPS_AN_EPOCH))
    if last:
        run.restore(last)
    return run.finish(pictures, out, partial(log.info, "%s")).checkpoint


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
    data: Path, scratch: Path, recipe: Recipe, device: torch.device, first_epoch: int
) -> Iterator[Batch]:
    training = load_dataset(data).split_with_pigs("train")
    store = PictureStore(training, PICTURE_SIZE_PX, device, scratch)
    random = np.random.default_rng((recipe.seed, first_epoch))
    while True:
        for indices in store.shuffled(recipe.batch, random):
            is_mosaic = random.random() < _MOSAIC_SHARE
            crops = augmented(store.batch(indices), recipe, is_mosaic, random, recipe.size_px)
            pictures = crops.rgb.permute(0, 2, 3, 1).contiguous().cpu().numpy()
            rgb = torch.from_numpy(np.stack([restyled(random, picture) for picture in pictures]))
            yield crops._replace(rgb=rgb.to(crops.rgb.device).permute(0, 3, 1, 2))
