"""Fine-tunes a detector on small crops of the bundled detector's pictures."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from pigsim.detector.bundled.pictures import PICTURE_SIZE_PX
from pigsim.detector.bundled.restyling import restyled
from pigsim.detector.datasets.dataset import load_dataset
from pigsim.detector.training.augmentation import augmented
from pigsim.detector.training.batches import Batch
from pigsim.detector.training.checkpoint import Checkpoint, compact_weights
from pigsim.detector.training.detector_run import BatchStream, DetectorRun
from pigsim.detector.training.hardware import device_named
from pigsim.detector.training.picture_store import PictureStore
from pigsim.detector.training.recipe import Recipe
from pigsim.detector.training.trained import detector_in

STEPS_AN_EPOCH = 200

_MOSAIC_SHARE = 0.25
_FROZEN_LAYERS = 2  # they work on the most pixels, so teaching them would cost the most

log = logging.getLogger(__name__)


def fine_tuned(start: Checkpoint, pictures: Path, out: Path, recipe: Recipe) -> Checkpoint:
    """`start` after `recipe`, whose size is that of the crops. The run is saved in `out`."""
    device, detector = device_named(), detector_in(start)
    torch.manual_seed(recipe.seed)
    detector.network.model[:_FROZEN_LAYERS].requires_grad_(False)
    training = load_dataset(pictures).split_with_pigs("train")
    store = PictureStore(training, PICTURE_SIZE_PX, device, out)
    stream = BatchStream(_crops(store, recipe), STEPS_AN_EPOCH)
    run = DetectorRun(detector.network, detector.architecture, recipe, device, stream)
    history = run.finish(pictures, out, partial(log.info, "%s"), is_fine_tuning=True).history
    return replace(start, weights=compact_weights(run.kept), history=history)


def blended(tuned: Checkpoint, start: Checkpoint, tuned_share: float) -> Checkpoint:
    """Weights between the two (Wortsman et al., 2022), which keep more of what `start` knew."""
    weights = {
        name: (tuned_share * own.float() + (1 - tuned_share) * start.weights[name].float()).to(
            own.dtype
        )
        for name, own in tuned.weights.items()
    }
    return replace(tuned, weights=weights)


def _crops(store: PictureStore, recipe: Recipe) -> Iterator[Batch]:
    random = np.random.default_rng(recipe.seed)
    while True:
        for indices in store.shuffled(recipe.batch, random):
            is_mosaic = random.random() < _MOSAIC_SHARE
            crops = augmented(store.batch(indices), recipe, is_mosaic, random, recipe.size_px)
            pictures = crops.rgb.permute(0, 2, 3, 1).contiguous().cpu().numpy()
            rgb = torch.from_numpy(np.stack([restyled(random, picture) for picture in pictures]))
            yield crops._replace(rgb=rgb.to(crops.rgb.device).permute(0, 3, 1, 2))
