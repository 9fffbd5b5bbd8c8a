"""How a detector is taught and validated."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.torch_utils import ModelEMA

from pigsim.counting.files import AnyPath
from pigsim.detector.datasets.dataset import load_dataset
from pigsim.detector.evaluation.metrics import accuracy
from pigsim.detector.networks.architecture import Architecture
from pigsim.detector.networks.mobilenet import stages_of
from pigsim.detector.training.augmentation import augmented
from pigsim.detector.training.batches import Batch
from pigsim.detector.training.checkpoint import Checkpoint
from pigsim.detector.training.detection_loss import DetectionLoss
from pigsim.detector.training.hardware import TrainingPass
from pigsim.detector.training.history import Epoch
from pigsim.detector.training.optimiser import Backbone
from pigsim.detector.training.picture_store import PictureStore
from pigsim.detector.training.recipe import Recipe
from pigsim.detector.training.run import Run
from pigsim.detector.training.trained import matched


class BatchStream(NamedTuple):
    """Batches that are already augmented and on the device. Each epoch takes the next ones."""

    batches: Iterator[Batch]
    steps_an_epoch: int


class DetectorRun(Run[Epoch]):
    """What is kept is a moving average of the weights. A `stream` stands in for `train`."""

    kind = "detector"

    def __init__(
        self,
        network: DetectionModel,
        architecture: Architecture,
        recipe: Recipe,
        device: torch.device,
        stream: BatchStream | None = None,
    ) -> None:
        network = network.to(device, memory_format=torch.channels_last).train()
        self._average = ModelEMA(network)
        self._forward = TrainingPass(network)
        self._loss = DetectionLoss(network, architecture)
        self._device, self._stream = device, stream
        description = msgspec.to_builtins(architecture)
        pretrained = stages_of(network).parameters() if architecture.mobilenet else ()
        backbone = Backbone(pretrained, recipe.backbone_share)
        super().__init__(architecture.name, description, network, recipe, backbone)
        self.kept = self._average.ema

    def restore(self, last: Checkpoint) -> None:
        super().restore(last)
        self._average.updates = last.history[-1].steps

    def _load(self, data: AnyPath, scratch: Path) -> None:
        dataset = load_dataset(data)

        def stored(split: str) -> PictureStore:
            pictures = dataset.split_with_pigs(split)
            return PictureStore(pictures, self.recipe.size_px, self._device, scratch)

        self._validation, self._training = stored("val"), self._stream or stored("train")

    def _losses(self, random: np.random.Generator) -> tuple[int, Iterator[Tensor]]:
        source = self._training
        batches, steps = (
            source if isinstance(source, BatchStream) else self._augmented(source, random)
        )
        return steps, (
            self._loss(self._forward(batch.rgb), batch.xyxy_px, batch.size_px) for batch in batches
        )

    def _augmented(self, store: PictureStore, random: np.random.Generator) -> BatchStream:
        order = store.shuffled(self.recipe.batch, random)

        def batches() -> Iterator[Batch]:
            for step, indices in enumerate(order):
                mosaic = self._progress(step / len(order)) < 1 - self.recipe.plain_share
                yield augmented(store.batch(indices), self.recipe, mosaic, random)

        return BatchStream(batches(), len(order))

    def _after_step(self) -> None:
        self._average.update(self._taught)

    def _validate(self, training_loss: float | None) -> Epoch:
        total_loss, pictures = 0.0, []
        for batch in map(Batch.trimmed, self._validation.in_order(self.recipe.batch)):
            decoded, raw = self.kept(batch.rgb)
            total_loss += float(self._loss(raw, batch.xyxy_px, batch.size_px)) * len(decoded)
            pictures += matched(decoded, batch)
        found = accuracy(pictures)
        return Epoch(
            self._epochs,
            self._average.updates,
            self._seconds(),
            training_loss,
            total_loss / len(pictures),
            found.precision,
            found.recall,
            found.map50,
            found.map50_95,
        )
