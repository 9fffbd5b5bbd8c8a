"""Rendered pens as the head learns from them: their features, and the pig at each pixel."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pigsim.counting.files import replacing
from pigsim.detector.teacher.features import PATCH_PX, FeatureModel
from pigsim.detector.training.restyling import restyled
from pigsim.sim.render.cutouts import RealPictures
from pigsim.sim.render.layers import as_image
from pigsim.sim.render.look import stream
from pigsim.sim.render.pen import pen_and_owners

_SIZE_PX = (28 * PATCH_PX, 21 * PATCH_PX)
_RESTYLED_SHARE = 0.5


class Lesson(NamedTuple):
    features: Tensor  # (channels, rows, columns), float16
    owners: Tensor  # (H, W) the number of the pig at each pixel, or 0
    xyxy_px: Tensor  # (N, 4) of the pigs that show enough of themselves


def lesson(seed: int, model: FeatureModel, photos: RealPictures, cache: Path) -> Lesson:
    """The pen of `seed`. Features are most of the work, so each is kept in `cache`."""
    if not (file := cache / f"{seed}.pt").exists():
        still, owners = pen_and_owners(seed, _SIZE_PX, photos)
        random, bgr = stream(seed, "lesson"), still.bgr
        if random.random() < _RESTYLED_SHARE:
            bgr = as_image(255 * restyled(random, bgr[..., ::-1] / np.float32(255))[..., ::-1])
        features = model(bgr).half().cpu()
        made = features, torch.from_numpy(owners.astype(np.uint8)), torch.tensor(still.xyxy_px)
        with replacing(file) as partial:
            torch.save(made, partial)
    return Lesson(*torch.load(file, weights_only=True))
