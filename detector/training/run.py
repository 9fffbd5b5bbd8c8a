"""The training loop of every network: its schedule, when it stops, and how it is resumed."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, write_csv
from pigsim.detector.training.checkpoint import (
    BEST_FILE,
    LAST_FILE,
    Checkpoint,
    Kind,
    compact_weights,
    save_checkpoint,
)
from pigsim.detector.training.history import Record
from pigsim.detector.training.optimiser import NO_BACKBONE, Backbone, Optimiser
from pigsim.detector.training.recipe import Recipe


@dataclass(frozen=True)
class Training(Generic[Record]):
    """A finished run."""

    checkpoint: Path
    architecture: str
    recipe: Recipe
    best: Record
    history: tuple[Record, ...]

    def as_json(self) -> dict[str, Any]:
        return {
            "checkpoint": str(self.checkpoint),
            "architecture": self.architecture,
            "recipe": msgspec.to_builtins(self.recipe),
            "best": self.best._asdict(),
            "history": [epoch._asdict() for epoch in self.history],
        }


class Run(ABC, Generic[Record]):
    """A training in progress. `taught` takes the steps, and `kept` is validated and saved."""

    kind: Kind

    def __init__(
        self,
        name: str,
        description: dict[str, Any],
        taught: nn.Module,
        recipe: Recipe,
        backbone: Backbone = NO_BACKBONE,
    ) -> None:
        self.recipe = recipe
        self.kept: nn.Module
        self._name, self._description, self._taught = name, description, taught
        self._optimiser = Optimiser(taught, recipe.learning_rate, backbone)
        self._history: list[Record] = []
        self._started = time.monotonic()
        self._epochs = 0
        self._finished = False

    @abstractmethod
    def _load(self, data: AnyPath, scratch: Path) -> None:
        """Read the pictures."""

    @abstractmethod
    def _losses(self, random: np.random.Generator) -> tuple[int, Iterator[Tensor]]:
        """The number of steps in an epoch, and their losses. Each is descended before the next."""

    @abstractmethod
    def _validate(self, training_loss: float | None) -> Record: ...

    def _after_step(self) -> None:
        return

    def restore(self, last: Checkpoint) -> None:
        assert last.progress is not None
        self._taught.load_state_dict(last.progress["live_weights"])
        self.kept.load_state_dict(last.weights)
        self._optimiser.restore(last.progress["optimiser"])
        self._history, self._finished = list(last.history), last.progress["finished"]
        self._epochs = self._history[-1].epoch
        self._started -= self._history[-1].seconds

    def finish(
        self,
        data: AnyPath,
        folder: Path,
        on_epoch: Callable[[Record], None] | None,
        *,
        is_fine_tuning: bool = False,
    ) -> Training[Record]:
        """Train to the end, saving the run in `folder` at each validation.

        A fine-tuning validates its first weights too, and keeps them unless an epoch does better.
        """
        if not self._finished:
            self._load(data, folder)
        while not self._finished:
            try:
                self._advance(is_fine_tuning and not self._history)
            except torch.OutOfMemoryError:
                raise InputError(
                    "the GPU is out of memory. Lower --batch or --input-size."
                ) from None
            self._save(folder, str(Path(data).resolve()))
            if on_epoch is not None:
                on_epoch(self._history[-1])
        history = tuple(self._history)
        return Training(folder / BEST_FILE, self._name, self.recipe, self._best(), history)

    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def _progress(self, share_of_epoch: float = 0.0) -> float:
        return self.recipe.progress(self._epochs + share_of_epoch, self._seconds())

    def _best(self, first_epoch: int = 0) -> Record:
        epochs = (epoch for epoch in reversed(self._history) if epoch.epoch >= first_epoch)
        return max(epochs, key=lambda epoch: epoch.merit)

    def _advance(self, is_validation_due: bool) -> None:
        training_loss = None if is_validation_due else self._train_until_validation()
        with torch.no_grad():
            self._history.append(self._validate(training_loss))
        # A fine-tuning often dips below its start at first, which is no reason to give up.
        if self._epochs:
            self._finished |= self._epochs - self._best(1).epoch >= self.recipe.patience

    def _train_until_validation(self) -> float:
        losses = []
        for _ in range(self.recipe.validate_every):
            losses += self._train_epoch()
            self._epochs += 1
            if self._progress() >= 1:
                self._finished = True
                break
        training_loss = float(torch.stack(losses).mean())
        if not math.isfinite(training_loss):
            raise InputError(
                f"the loss is no longer finite at epoch {self._epochs}. Lower the learning rate."
            )
        return training_loss

    def _train_epoch(self) -> list[Tensor]:
        for module in self._taught.modules():
            module.training = not isinstance(module, nn.BatchNorm2d) or (
                module.weight.requires_grad and not self.recipe.freeze_norms
            )
        # A generator for each epoch, so that a resumed run draws what an unbroken one would.
        steps, losses = self._losses(np.random.default_rng((self.recipe.seed, self._epochs)))
        descended = []
        for step, loss in zip(range(steps), losses, strict=False):
            progress = self._progress(step / steps)
            self._optimiser.step(loss, progress)
            self._after_step()
            descended.append(loss.detach())
            if progress >= 1:
                break
        return descended

    def _save(self, folder: Path, data: str) -> None:
        """Write what resuming needs, and the weights alone if they are the best so far."""
        progress = {
            "data": data,
            "recipe": msgspec.to_builtins(self.recipe),
            "finished": self._finished,
            "live_weights": self._taught.state_dict(),
            "optimiser": self._optimiser.state(),
        }
        history, weights = tuple(self._history), self.kept.state_dict()
        last = Checkpoint(
            self.kind, self._description, self.recipe.size_px, weights, history, progress
        )
        if self._best() is history[-1]:
            best = replace(last, weights=compact_weights(self.kept), progress=None)
            save_checkpoint(folder / BEST_FILE, best)
        save_checkpoint(folder / LAST_FILE, last)
        write_csv(folder / "history.csv", history[-1]._fields, history)
