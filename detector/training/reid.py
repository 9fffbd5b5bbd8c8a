"""Train a re-identification network on crops of tracked pigs, one folder for each pig."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.detector.datasets.crops import read_identities
from pigsim.detector.datasets.labels import LabelledPicture
from pigsim.detector.evaluation.retrieval import retrieval
from pigsim.detector.networks.reid import CROP_SIDE_PX, ReidName, ReidNetwork
from pigsim.detector.training.augmentation import jitter_colours
from pigsim.detector.training.checkpoint import Checkpoint, refuse_used
from pigsim.detector.training.hardware import TrainingPass, device_named
from pigsim.detector.training.history import ReidEpoch
from pigsim.detector.training.picture_store import PictureStore
from pigsim.detector.training.recipe import Recipe
from pigsim.detector.training.run import Run, Training

_HELD_OUT_SHARE = 0.15
_LOGIT_SCALE = 16.0
_LABEL_SMOOTHING = 0.1
_BOX_ERROR = 0.08  # how far a detector's box may stray, as a share of its side


def reid_recipe(architecture: str) -> Recipe:
    """The default recipe of `resnet` or `densenet121`."""
    side = CROP_SIDE_PX[architecture]
    return Recipe(size_px=(side, side), epochs=40, batch=64, colour_jitter=0.3)


def train_reid(
    crops: AnyPath,
    out: AnyPath,
    architecture: str,
    recipe: Recipe,
    *,
    device: str = "auto",
    on_epoch: Callable[[ReidEpoch], None] | None = None,
) -> Training[ReidEpoch]:
    """Teach a network to name each crop's pig with a cosine softmax, as Deep SORT's is taught.

    Some pigs are held out, and `out/best.pt` is the network that retrieves those best.
    """
    refuse_used(Path(out))
    torch.manual_seed(recipe.seed)
    run = ReidRun(architecture, recipe, device_named(device), crops)
    return run.finish(crops, Path(out), on_epoch)


class ReidRun(Run[ReidEpoch]):
    kind = "reid"

    def __init__(self, name: str, recipe: Recipe, device: torch.device, crops: AnyPath) -> None:
        self._crops, self._device = _split(read_identities(Path(crops))), device
        self._pigs = torch.from_numpy(_pigs(self._crops[0])).to(device)
        network = ReidNetwork(cast(ReidName, name))
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._prototypes = nn.Embedding(int(self._pigs.max()) + 1, network.length, device=device)
        nn.init.normal_(self._prototypes.weight, std=0.01)
        self._forward = TrainingPass(network)
        super().__init__(name, {"name": name}, nn.ModuleList((network, self._prototypes)), recipe)
        self.kept = network

    def restore(self, last: Checkpoint) -> None:
        try:
            super().restore(last)
        except RuntimeError:  # the prototypes, one for each pig, do not fit
            raise InputError("the crops are of other pigs than this run began with.") from None

    def _load(self, data: AnyPath, scratch: Path) -> None:
        self._training, self._held_out = (
            PictureStore(crops, self.recipe.size_px, self._device, scratch, stretch=True)
            for crops in self._crops
        )

    def _losses(self, random: np.random.Generator) -> tuple[int, Iterator[Tensor]]:
        def loss_of(indices: NDArray[np.int64]) -> Tensor:
            crops = _shaken(self._training.batch(indices).rgb, random)
            vectors = self._forward(jitter_colours(crops, self.recipe.colour_jitter, random))
            logits = _LOGIT_SCALE * vectors @ functional.normalize(self._prototypes.weight).T
            pigs = self._pigs[torch.from_numpy(indices)]
            return functional.cross_entropy(logits, pigs, label_smoothing=_LABEL_SMOOTHING)

        order = self._training.shuffled(max(self.recipe.batch, 2), random)  # batch norm needs two
        return len(order), map(loss_of, order)

    def _validate(self, training_loss: float | None) -> ReidEpoch:
        self.kept.eval()
        parts = [self.kept(batch.rgb) for batch in self._held_out.in_order(self.recipe.batch)]
        found = retrieval(torch.cat(parts).cpu().numpy(), _pigs(self._crops[1]))
        return ReidEpoch(self._epochs, self._seconds(), training_loss, *found)


def _split(
    identities: list[list[LabelledPicture]],
) -> tuple[list[LabelledPicture], list[LabelledPicture]]:
    """Hold out the last pigs by name. They share videos, so the floor cannot tell them apart."""
    held = max(2, round(_HELD_OUT_SHARE * len(identities)))
    taught, held_out = identities[:-held], identities[-held:]
    return [crop for pig in taught for crop in pig], [crop for pig in held_out for crop in pig]


def _pigs(crops: list[LabelledPicture]) -> NDArray[np.int64]:
    return np.unique([str(crop.path.parent) for crop in crops], return_inverse=True)[1]


def _shaken(crops: Tensor, random: np.random.Generator) -> Tensor:
    """Move each crop's edges a little. Half are turned about, as a pig that walks back is."""
    affine = np.eye(2, 3) + random.uniform(-_BOX_ERROR, _BOX_ERROR, (len(crops), 2, 3))
    affine *= random.choice((-1, 1), (len(crops), 1, 1))
    grid = functional.affine_grid(
        torch.from_numpy(affine).to(crops), list(crops.shape), align_corners=False
    )
    return functional.grid_sample(crops, grid, padding_mode="border", align_corners=False)
