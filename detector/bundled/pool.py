"""The most recent pictures of one size, held on the training device."""

import numpy as np
import torch

from pigsim.detector.training.batches import Batch, Stack
from pigsim.sim.render.layers import Size
from pigsim.sim.render.pen import Still


class PicturePool:
    """Once it is full, each new picture replaces the oldest."""

    def __init__(self, size_px: Size, capacity: int, device: torch.device) -> None:
        self.added = 0
        self.stack = Stack.empty(capacity, size_px, device)

    def __len__(self) -> int:
        return min(self.added, len(self.stack.pixels))

    def add(self, still: Still) -> None:
        self.stack.put(self.added % len(self.stack.pixels), *still)
        self.added += 1

    def sample(self, count: int, random: np.random.Generator) -> Batch:
        return self.stack.batch(random.integers(len(self), size=count))


def joined(batches: list[Batch]) -> Batch:
    return Batch(
        torch.cat([batch.rgb for batch in batches]),
        np.concatenate([batch.sizes_px for batch in batches]),
        [boxes for batch in batches for boxes in batch.xyxy_px],
    )
