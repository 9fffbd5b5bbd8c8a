"""One round of the bundled detector's training, on pictures that are rendered as it goes."""

import logging
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import msgspec
import numpy as np
import torch

from pigsim.detector.bundled.completion import completed, partly_labelled
from pigsim.detector.bundled.pool import PicturePool, joined
from pigsim.detector.bundled.restyling import restyled
from pigsim.detector.bundled.studio import PHOTO_SIZE_PX, VIDEO_SIZE_PX, Studio
from pigsim.detector.training.augmentation import augmented
from pigsim.detector.training.batches import Batch
from pigsim.detector.training.checkpoint import LAST_FILE
from pigsim.detector.training.detector_run import Stream
from pigsim.detector.training.hardware import device_named
from pigsim.detector.training.history import Epoch
from pigsim.detector.training.recipe import Recipe
from pigsim.detector.training.run import Training
from pigsim.detector.training.train import train
from pigsim.detector.training.trained import load_detector

_STEPS_AN_EPOCH = 750
_VIDEO_STEP_EVERY = 3
_LABEL_EVERY = 3  # epochs
_REAL_SHARE = 0.06
_MOSAIC_SHARE = 0.4
_GPU_POOL_SHARE = 0.25  # of its free memory, for the larger pictures
_CPU_POOL_BYTES = 2e9

log = logging.getLogger(__name__)


def train_round(
    studio: Studio,
    validation: Path,
    out: Path,
    *,
    minutes: float,
    batch: int,
    learning_rate: float,
    start_from: Path | None,
    photos: Path | None,
) -> Training[Epoch]:
    """Train for `minutes`. Every few epochs, the network completes the labels of `photos`."""
    device = device_named()
    recipe = Recipe(
        size_px=PHOTO_SIZE_PX,
        epochs=1_000_000,
        patience=1_000_000,
        batch=batch,
        max_minutes=minutes,
        learning_rate=learning_rate,
        zoom=(0.65, 1.6),
    )
    feed = Feed(studio, recipe, device)
    real = partly_labelled(photos, PHOTO_SIZE_PX[0]) if photos else []

    def after_epoch(epoch: Epoch) -> None:
        if real and epoch.epoch % _LABEL_EVERY == 1:
            network = load_detector(out / LAST_FILE).network.to(device)
            feed.real = PicturePool(PHOTO_SIZE_PX, len(real), device)
            for still in completed(real, network, PHOTO_SIZE_PX[0], device):
                feed.real.add(still)
        rendered = feed.large.added + feed.small.added
        log.info("%s; %d steps, %d rendered, %d real", epoch, epoch.steps, rendered, len(feed.real))

    return train(
        validation,
        out,
        "yolo-pig-n",
        recipe,
        start_from=start_from,
        on_epoch=after_epoch,
        stream=Stream(iter(feed), _STEPS_AN_EPOCH),
    )


class Feed:
    """Batches at the size for photos, and now and then at the small size at which video is run."""

    def __init__(self, studio: Studio, recipe: Recipe, device: torch.device) -> None:
        self._studio, self._recipe = studio, recipe
        room = _CPU_POOL_BYTES
        if device.type == "cuda":
            room = torch.cuda.mem_get_info()[0] * _GPU_POOL_SHARE
        capacity = int(room / (3 * PHOTO_SIZE_PX[0] * PHOTO_SIZE_PX[1]))
        self.large = PicturePool(PHOTO_SIZE_PX, capacity, device)
        self.small = PicturePool(VIDEO_SIZE_PX, 2 * capacity, device)
        self.real = PicturePool(PHOTO_SIZE_PX, 0, device)

    def __iter__(self) -> Iterator[Batch]:
        random = np.random.default_rng(self._recipe.seed)
        batch = self._recipe.batch
        while min(len(self.large), len(self.small)) < batch:
            time.sleep(0.1)
            self._restock()
        for_video = msgspec.structs.replace(self._recipe, zoom=(0.78, 1.25))
        for step in count(1):
            self._restock()
            if step % _VIDEO_STEP_EVERY == 0:
                pictures = augmented(self.small.sample(3 * batch, random), for_video, False, random)
            else:
                real = round(batch * _REAL_SHARE) if len(self.real) else 0
                pictures = self.large.sample(batch - real, random)
                if real:
                    pictures = joined(pictures, self.real.sample(real, random))
                pictures = augmented(
                    pictures, self._recipe, random.random() < _MOSAIC_SHARE, random
                )
            yield pictures._replace(rgb=restyled(pictures.rgb))

    def _restock(self) -> None:
        for still in self._studio.finished():
            (self.small if still.bgr.shape[1] == VIDEO_SIZE_PX[0] else self.large).add(still)
