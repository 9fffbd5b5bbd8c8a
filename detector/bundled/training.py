"""The bundled detector's training, on pictures that are rendered as it goes."""

import logging
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import torch

from pigsim.detector.bundled.completion import completed, partly_labelled
from pigsim.detector.bundled.pool import PicturePool, joined
from pigsim.detector.bundled.render_workers import RenderWorkers
from pigsim.detector.bundled.restyling import restyled
from pigsim.detector.training.augmentation import augmented
from pigsim.detector.training.batches import Batch
from pigsim.detector.training.checkpoint import LAST_FILE
from pigsim.detector.training.detector_run import BatchStream
from pigsim.detector.training.hardware import device_named
from pigsim.detector.training.history import Epoch
from pigsim.detector.training.recipe import Recipe
from pigsim.detector.training.run import Training
from pigsim.detector.training.train import train
from pigsim.detector.training.trained import load_detector

ARCHITECTURE = "yolo-pig-n:mobilenet=true"

_STEPS_AN_EPOCH = 500
_LABEL_EVERY = 4  # epochs
_RESTOCK_EVERY = 8  # steps; copying to a GPU waits for all that it has been given to do
_CORRIDOR_SHARE, _REAL_SHARE = 0.28, 0.04
_MOSAIC_SHARE = 0.35
_GPU_POOL_SHARE = 0.15  # of its free memory, for the pens
_CPU_POOL_BYTES = 1e9

log = logging.getLogger(__name__)


def train_bundled(
    workers: RenderWorkers,
    validation: Path,
    out: Path,
    recipe: Recipe,
    start_from: Path | None,
    photos: Path | None,
) -> Training[Epoch]:
    """Train a new network, or `start_from`. Now and then it completes the labels of `photos`."""
    device, side_px = device_named(), max(recipe.size_px)
    mixture = PictureMixture(workers, recipe, device)
    real = partly_labelled(photos, side_px) if photos else []

    def after_epoch(epoch: Epoch) -> None:
        if real and epoch.epoch % _LABEL_EVERY == 0:
            network = load_detector(out / LAST_FILE).network.to(device)
            mixture.real = PicturePool(recipe.size_px, len(real), device)
            for still in completed(real, network, side_px, device):
                mixture.real.add(still)
        pictures = mixture.pens.added, mixture.corridors.added, len(mixture.real)
        log.info("%s; %d steps, %d pens, %d corridors, %d real", epoch, epoch.steps, *pictures)

    stream = BatchStream(iter(mixture), _STEPS_AN_EPOCH)
    architecture = None if start_from else ARCHITECTURE
    return train(
        validation,
        out,
        architecture,
        recipe,
        start_from=start_from,
        on_epoch=after_epoch,
        stream=stream,
    )


class PictureMixture:
    """Endless augmented batches of the latest pens and corridors, and of real photos."""

    def __init__(self, workers: RenderWorkers, recipe: Recipe, device: torch.device) -> None:
        self._workers, self._recipe = workers, recipe
        room = _CPU_POOL_BYTES
        if device.type == "cuda":
            room = torch.cuda.mem_get_info()[0] * _GPU_POOL_SHARE
        capacity = int(room / (3 * recipe.size_px[0] * recipe.size_px[1]))
        self.pens = PicturePool(recipe.size_px, capacity, device)
        self.corridors = PicturePool(recipe.size_px, capacity // 2, device)
        self.real = PicturePool(recipe.size_px, 0, device)

    def __iter__(self) -> Iterator[Batch]:
        random, batch = np.random.default_rng(self._recipe.seed), self._recipe.batch
        while min(len(self.pens), len(self.corridors)) < batch:
            time.sleep(0.1)
            self._restock()
        for step in count(1):
            if step % _RESTOCK_EVERY == 0:
                self._restock()
            corridors = round(batch * _CORRIDOR_SHARE)
            real = round(batch * _REAL_SHARE) if len(self.real) else 0
            counts = {
                self.pens: batch - corridors - real,
                self.corridors: corridors,
                self.real: real,
            }
            pictures = joined([pool.sample(n, random) for pool, n in counts.items() if n])
            pictures = augmented(pictures, self._recipe, random.random() < _MOSAIC_SHARE, random)
            yield pictures._replace(rgb=restyled(pictures.rgb))

    def _restock(self) -> None:
        for is_pen, still in self._workers.finished():
            (self.pens if is_pen else self.corridors).add(still)
