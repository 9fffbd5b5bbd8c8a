"""The device that trains, and its fastest safe number format."""

from typing import Any

import torch
from torch import Tensor, nn

from pigsim.counting.errors import InputError


def device_named(name: str = "auto") -> torch.device:
    """`cpu`, `cuda` or `cuda:N`. `auto` is the first GPU if there is one."""
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if name == "auto":
        return torch.device("cuda" if gpus else "cpu")
    known = ["cpu", *(["cuda"] if gpus else []), *(f"cuda:{index}" for index in range(gpus))]
    if name not in known:
        raise InputError(f"no device {name!r} here. Choose from: auto, {', '.join(known)}.")
    if name.startswith("cuda:"):
        torch.cuda.set_device(name)  # where CUDA graphs are recorded
    return torch.device(name)


def training_dtype(device: torch.device) -> torch.dtype:
    """A 16-bit format where the device computes in it natively, and else float32."""
    if device.type == "cuda":
        native_bfloat16 = torch.cuda.get_device_capability(device) >= (8, 0)
        return torch.bfloat16 if native_bfloat16 else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def mixed_precision(device: torch.device) -> torch.autocast:
    """Within it, networks compute in `training_dtype`."""
    dtype = training_dtype(device)
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32, cache_enabled=False)


class TrainingPass:
    """A network's forward pass in the device's training format.

    These networks are thousands of small kernels, which a GPU runs faster than Python can launch
    them. So on a GPU both passes are recorded, once for each input shape, and then replayed.
    """

    def __init__(self, network: nn.Module) -> None:
        self._network = network
        self._recorded: dict[torch.Size, Any] = {}

    def __call__(self, pictures: Tensor) -> Any:
        pictures = pictures.contiguous(memory_format=torch.channels_last)
        with mixed_precision(pictures.device):
            if pictures.device.type != "cuda":
                return self._network(pictures)
            if pictures.shape not in self._recorded:
                # Recording runs on a stream of its own, which PyTorch would warn of.
                torch.autograd.graph.set_warn_on_accumulate_grad_stream_mismatch(False)
                # Recording replaces a module's `forward`, so it is given a wrapper.
                self._recorded[pictures.shape] = torch.cuda.make_graphed_callables(
                    nn.Sequential(self._network), (pictures.clone(),)
                )
            return self._recorded[pictures.shape](pictures)
