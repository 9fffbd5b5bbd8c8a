"""Checkpoint files. They hold tensors and plain values only, so opening one runs no code."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, reading, replacing
from pigsim.counting.versions import refuse_newer
from pigsim.detector.training.history import Epoch, ReidEpoch

BUNDLED_CHECKPOINT = Path(__file__).parents[1] / "weights" / "yolo-pig.pt"
BEST_FILE = "best.pt"
LAST_FILE = "last.pt"
CHECKPOINT_VERSION = 2  # added the architecture's `mobilenet` and the recipe's `backbone_share`
_VERSION_KEY = "pigsim_checkpoint"

Kind = Literal["detector", "reid"]


@dataclass(frozen=True)
class Checkpoint:
    kind: Kind
    architecture: dict[str, Any]
    size_px: tuple[int, int]
    weights: dict[str, Tensor]
    history: tuple[Any, ...] = ()
    """Of `Epoch` for a detector, and of `ReidEpoch` otherwise."""
    progress: dict[str, Any] | None = None
    """What resuming needs. Only a run's `last.pt` has it."""


def refuse_used(folder: Path) -> None:
    if (folder / LAST_FILE).exists():
        raise InputError(f"{folder} already holds a run. Add --resume, or use another folder.")
    if (folder / BEST_FILE).exists():
        raise InputError(f"{folder} already holds a trained network. Use another folder.")


def compact_weights(network: nn.Module) -> dict[str, Tensor]:
    """Filters in float16, which halves a file. Norms and biases keep their wider range."""
    return {
        name: (tensor.half() if tensor.ndim > 1 else tensor).to("cpu", copy=True).contiguous()
        for name, tensor in network.state_dict().items()
    }


def save_checkpoint(path: AnyPath, checkpoint: Checkpoint) -> None:
    history = [epoch._asdict() for epoch in checkpoint.history]
    contents = {_VERSION_KEY: CHECKPOINT_VERSION, **vars(checkpoint), "history": history}
    with replacing(path) as partial, partial.open("wb") as file:
        torch.save(contents, file)


def load_checkpoint(path: AnyPath, kind: Kind | None = None) -> Checkpoint:
    """Read a checkpoint onto the CPU. `bundled` is the bundled detector's.

    With `kind`, a checkpoint of the other kind is refused.
    """
    path = BUNDLED_CHECKPOINT if path == "bundled" else path
    foreign = InputError(
        f"{path}: not a whole checkpoint from `pigsim train`. For a model trained with "
        "Ultralytics, use its own ONNX export."
    )
    with reading(path), Path(path).open("rb") as file:
        try:
            contents = torch.load(file, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, ValueError):
            raise foreign from None
    if not isinstance(contents, dict) or _VERSION_KEY not in contents:
        raise foreign
    refuse_newer(path, contents.pop(_VERSION_KEY), CHECKPOINT_VERSION)
    if kind not in (None, contents["kind"]):
        raise InputError(f"{path}: holds a {contents['kind']} network, and a {kind} is needed.")
    record = Epoch if contents["kind"] == "detector" else ReidEpoch
    history = tuple(record(**epoch) for epoch in contents.pop("history"))
    return Checkpoint(**contents, history=history)
