"""What a loaded network is to the pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.edge.model_info import ModelInfo
from pigsim.edge.picture import Size

Batch = NDArray[np.uint8]  # (N, height, width, 3): blue, green, red
Output = NDArray[np.float32]

_LIGHT_MODEL_BYTES = 12_000_000  # YOLO's n scale, even in float32


class Network(ABC):
    """A model on one back end. Up to `lanes` threads may call `run` at once."""

    metadata: Mapping[str, Any]  # all that the file states, of which `info` is a part
    info: ModelInfo
    description: str  # the back end, its version and its arithmetic
    lanes: int
    fixed_batch: int | None  # None where the graph leaves it free
    fixed_size_px: Size | None
    largest_batch: int = 32  # where it is free

    @abstractmethod
    def run(self, batch: Batch) -> Output:
        """The network's first output."""

    def expect(self, shape: tuple[int, ...]) -> None:  # noqa: B027
        """Get ready for many batches of this shape."""

    def _note_metadata(self, metadata: Mapping[str, Any], place: str) -> None:
        self.metadata, self.info = metadata, ModelInfo.from_metadata(metadata, place)

    def _note_input(self, shapes: Sequence[Sequence[object]], place: str) -> None:
        """Take the graph's input shapes. A free dimension is anything but a positive number."""
        if len(shapes) != 1 or len(shapes[0]) != 4 or shapes[0][1] != 3:
            raise InputError(f"{place}: the model must have one input, a batch of colour pictures.")
        batch, _, height, width = (n if isinstance(n, int) and n > 0 else None for n in shapes[0])
        self.fixed_batch = batch
        self.fixed_size_px = (width, height) if width and height else None


def fill_input(tensor: NDArray[np.floating], batch: Batch, info: ModelInfo) -> None:
    """Write `batch` into `tensor` as the graph wants it: (N, 3, height, width), RGB, scaled."""
    planes = batch.transpose(0, 3, 1, 2)[:, ::-1]
    np.multiply(planes, np.float32(1 / info.pixel_divisor), out=tensor)


def is_light(model: AnyPath) -> bool:
    """Whether a second compiled copy of a model is worth its memory, of some times its size."""
    return Path(model).stat().st_size <= _LIGHT_MODEL_BYTES


@contextmanager
def explained(
    place: str, backend: str, action: str = "load this as an ONNX model"
) -> Iterator[None]:
    """Turn a back end's errors, which share no narrower base, into an `InputError`."""
    try:
        yield
    except Exception as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise InputError(f"{place}: {backend} cannot {action}. {cause}") from None
