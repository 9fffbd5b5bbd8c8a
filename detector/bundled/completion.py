"""Real photos in which only some pigs are labelled, with the rest labelled by a model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torchvision.ops import box_iou

from pigsim.counting.files import AnyPath
from pigsim.counting.tables import Floats
from pigsim.detector.bundled.pictures import PICTURE_SIZE_PX
from pigsim.detector.synthetic.corridors import fitted
from pigsim.detector.synthetic.photos import outlined_photos
from pigsim.detector.synthetic.writing import write_still
from pigsim.detector.training.batches import Stack
from pigsim.detector.training.checkpoint import Checkpoint
from pigsim.detector.training.hardware import device_named
from pigsim.detector.training.trained import detector_in, matched
from pigsim.sim.render.layers import size_of
from pigsim.sim.render.pen import Still

_BATCH = 64
_SURE = 0.55
_DOUBTFUL = 0.25
_SAME_PIG_IOU = 0.5


def write_photos(photos: Path, labeller: Checkpoint, out: Path) -> None:
    """Add `photos` to the training split in `out`, with labels completed by `labeller`."""
    side_px, device = max(PICTURE_SIZE_PX), device_named()
    network = detector_in(labeller).network.to(device)
    stills = completed(partly_labelled(photos, side_px), network, side_px, device)
    for number, still in enumerate(stills):
        write_still(out, f"train/photo/{number:06}", still)


def partly_labelled(folder: AnyPath, side_px: int) -> list[Still]:
    """The outlined photos in `folder`, `side_px` on their longer side, with outlines as boxes."""
    stills = []
    for bgr, outlines in outlined_photos(folder):
        size = fitted(size_of(bgr), side_px)
        boxes = np.array([(*outline.min(0), *outline.max(0)) for outline in outlines])
        small = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)
        stills.append(Still(small, boxes.reshape(-1, 4) * size[0] / bgr.shape[1]))
    return stills


@torch.no_grad()
def completed(
    photos: Sequence[Still], network: nn.Module, side_px: int, device: torch.device
) -> Iterator[Still]:
    """Each photo with the network's sure boxes added. One that leaves it in doubt is left out."""
    stack = Stack.empty(_BATCH, (side_px, side_px), device)
    for start in range(0, len(photos), _BATCH):
        part = photos[start : start + _BATCH]
        for slot, photo in enumerate(part):
            stack.put(slot, *photo)
        batch = stack.batch(np.arange(len(part)))
        for photo, found in zip(part, matched(network(batch.rgb)[0], batch), strict=True):
            found_px = found.xyxy * np.tile(size_of(photo.bgr), 2)
            if (boxes := with_found(photo.xyxy_px, found_px, found.score)) is not None:
                yield Still(photo.bgr, boxes)


def with_found(labelled: Floats, found: Floats, scores: NDArray[np.floating]) -> Floats | None:
    """`labelled` and the other pigs among `found` (best first), or None if one is doubtful."""
    for box, score in zip(found[scores > _DOUBTFUL], scores, strict=False):
        overlaps = box_iou(torch.from_numpy(box[None]), torch.from_numpy(labelled))
        if not (overlaps > _SAME_PIG_IOU).any():
            if score < _SURE:
                return None
            labelled = np.vstack((labelled, box))
    return labelled
