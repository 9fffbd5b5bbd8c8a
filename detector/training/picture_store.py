"""Training pictures, decoded once and kept at the network's input size."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pigsim.counting.errors import InputError
from pigsim.detector.datasets.labels import LabelledPicture
from pigsim.detector.training.batches import Batch, Stack, decoded


class PictureStore:
    """Held in the GPU's memory if half of what is free is enough, and else in a mapped file."""

    def __init__(
        self,
        pictures: Sequence[LabelledPicture],
        size_px: tuple[int, int],
        device: torch.device,
        scratch: Path,
        stretch: bool = False,
    ) -> None:
        self._device = device
        self._stack = Stack.over(_allocate((len(pictures), *size_px[::-1], 3), device, scratch))
        for slot, picture in enumerate(decoded(pictures, size_px, stretch)):
            self._stack.put(slot, *picture)

    def __len__(self) -> int:
        return len(self._stack.pixels)

    def shuffled(self, size: int, random: np.random.Generator) -> NDArray[np.int64]:
        """The indices (steps, size) of an epoch's batches. A GPU needs them all of one size."""
        steps = max(1, len(self) // size)
        return random.permutation(len(self))[: steps * size].reshape(steps, -1)

    def in_order(self, size: int) -> Iterator[Batch]:
        for start in range(0, len(self), size):
            yield self.batch(np.arange(start, min(start + size, len(self))))

    def batch(self, indices: NDArray[np.integer]) -> Batch:
        return self._stack.batch(indices, self._device)


def _allocate(shape: tuple[int, ...], device: torch.device, scratch: Path) -> Tensor:
    needed = int(np.prod(shape))
    if device.type == "cuda" and needed < torch.cuda.mem_get_info(device)[0] / 2:
        return torch.empty(shape, dtype=torch.uint8, device=device)
    scratch.mkdir(parents=True, exist_ok=True)
    if needed > shutil.disk_usage(scratch).free:
        raise InputError(
            f"{scratch}: the decoded pictures need {needed / 1e9:.1f} GB while training runs, and "
            "the disk has less. Free some space, or train at a smaller size."
        )
    with tempfile.TemporaryFile(dir=scratch) as file:  # the mapping outlives the file's name
        return torch.from_numpy(np.memmap(file, np.uint8, "w+", shape=shape))
