"""Running a checkpoint on labelled pictures: the only part of evaluation that needs torch."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import torch

from pigsim.counting.errors import InputError
from pigsim.counting.settings import validated
from pigsim.detector.datasets.labels import LabelledPicture
from pigsim.detector.evaluation.metrics import Matched
from pigsim.detector.networks.detectors import complexity, fused
from pigsim.detector.training.batches import read_batches
from pigsim.detector.training.checkpoint import LAST_FILE, load_checkpoint
from pigsim.detector.training.hardware import device_named
from pigsim.detector.training.recipe import Recipe
from pigsim.detector.training.trained import load_detector, matched
from pigsim.edge.picture import Size

_GPU_BATCH, _CPU_BATCH = 16, 4  # a processor is fastest on what fits its cache


class MeasuredCheckpoint:
    def __init__(self, path: Path, size_px: Size | None, device: str) -> None:
        trained = load_detector(path)
        self.name, self.complexity = trained.architecture.name, complexity(trained.network)
        self.history = own = trained.checkpoint.history
        # `best.pt` knows the run up to its own epoch, and the `last.pt` beside it knows the rest.
        with suppress(InputError):
            if (whole := load_checkpoint(path.with_name(LAST_FILE)).history)[: len(own)] == own:
                self.history = whole
        size = {"size_px": size_px or trained.checkpoint.size_px}
        self._size_px, self._device = validated(Recipe, size, "size").size_px, device_named(device)
        self._network = fused(trained.network).to(self._device, memory_format=torch.channels_last)

    def run(self, pictures: Sequence[LabelledPicture]) -> Iterator[Matched]:
        count = _GPU_BATCH if self._device.type == "cuda" else _CPU_BATCH
        for batch in read_batches(pictures, self._size_px, count, self._device):
            yield from matched(self._network(batch.rgb)[0], batch)
