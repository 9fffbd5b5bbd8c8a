"""How video is looked at. This module loads no video library until a model is needed."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.limits import MAX_FPS, MIN_FPS

if TYPE_CHECKING:
    from pigsim.edge.appearance import Reidentifier
    from pigsim.edge.detector import Detector

_OPTIONS = {
    "input_size_px": "--input-size",
    "reid_model": "--reid",
    "crop": "--no-crop",
    "rest": "--no-rest",
    "hardware_decoding": "--no-hardware-decoding",
}


@dataclass(frozen=True)
class VideoSettings:
    """The models and how they run. They load on first use, so reuse one object for many videos.

    Attributes:
        model: an ONNX file or TensorRT engine, ours or Ultralytics'. Default: the bundled one.
        backend: auto, openvino, onnxruntime or tensorrt.
        classes: the model's classes that count as pigs, by name or number.
        input_size_px: (width, height) to fit pictures into. Larger finds smaller pigs, slowly.
        min_score: weaker boxes are left out. Default: 0.1 for video and 0.01 for photos.
        reid_model: the re-identification model, for trackers that use appearance.
        max_fps: faster video is sampled down to this rate.
        crop: look only at the part of the picture that the line spans, and that moves.
        rest: skip the network while the picture does not change.
        hardware_decoding: use the GPU's video decoder where there is one.
        threads: the cores to use. Default: all.
        aspect: the picture's true width over its height, such as 16 / 9, for a source that is
            squashed and does not say so.
    """

    model: AnyPath | None = None
    backend: str = "auto"
    classes: Sequence[str | int] = ()
    input_size_px: tuple[int, int] | None = None
    min_score: float | None = None
    reid_model: AnyPath | None = None
    max_fps: float = 30.0
    crop: bool = True
    rest: bool = True
    hardware_decoding: bool = True
    threads: int | None = None
    aspect: float | None = None

    def __post_init__(self) -> None:
        if not MIN_FPS <= self.max_fps <= MAX_FPS:
            raise InputError(f"--max-fps {self.max_fps:g}: must be {MIN_FPS:g} to {MAX_FPS:g}.")
        if self.threads is not None and self.threads < 1:
            raise InputError(f"threads: give 1 or more, not {self.threads}.")
        if self.aspect is not None and not 0.1 <= self.aspect <= 10:
            raise InputError(f"aspect {self.aspect:g}: width over height must be 0.1 to 10.")

    def options_given(self) -> list[str]:
        """The options that differ from the defaults, as they are typed."""
        given = (each.name for each in fields(self) if getattr(self, each.name) != each.default)
        return [
            _OPTIONS.get(name, f"--{name}".replace("_", "-")) for name in given if name != "threads"
        ]

    @cached_property
    def detector(self) -> "Detector":
        from pigsim.edge.detector import Detector

        return Detector(
            self.model,
            self.backend,
            classes=self.classes,
            input_size_px=self.input_size_px,
            min_score=self.min_score,
            threads=self.threads,
        )

    @cached_property
    def reidentifier(self) -> "Reidentifier":
        from pigsim.edge.appearance import Reidentifier
        from pigsim.edge.model_info import BUNDLED_REID

        # An engine and an ONNX file may be mixed, so TensorRT is chosen by the file alone.
        backend = "auto" if self.backend == "tensorrt" else self.backend
        return Reidentifier(self.reid_model or BUNDLED_REID, backend, self.threads)
