"""Write a checkpoint as a fused ONNX file that describes itself, and check it against PyTorch."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, replacing
from pigsim.counting.io.file_names import IMAGE_SUFFIXES
from pigsim.counting.settings import suggestion, validated
from pigsim.detector.datasets.dataset import load_dataset
from pigsim.detector.datasets.folders import files_under
from pigsim.detector.export.agreement import ExportErrors, agreement
from pigsim.detector.export.graph import detector_graph, reid_graph
from pigsim.detector.export.quantisation import to_int8
from pigsim.detector.networks.complexity import COMPLEXITY_KEY
from pigsim.detector.networks.detectors import complexity
from pigsim.detector.training.checkpoint import load_checkpoint
from pigsim.detector.training.recipe import NETWORK_STRIDE_PX, Recipe
from pigsim.detector.training.trained import detector_in, reid_in
from pigsim.edge.backends.choice import load_network
from pigsim.edge.backends.half_precision import to_half_precision
from pigsim.edge.framing import WHOLE, Framing
from pigsim.edge.model_info import ModelInfo
from pigsim.edge.picture import Image, Picture, Size
from pigsim.edge.sources.photos import read_image
from pigsim.sim.render.pen import pen_picture

PRECISIONS = ("float32", "float16", "int8")
_CALIBRATION_PICTURES = 64
_CHECKED_PICTURES = 8


@dataclass(frozen=True)
class Export:
    """If `agreement` does not hold, nothing was written."""

    path: Path
    info: ModelInfo
    precision: str
    megabytes: float
    agreement: ExportErrors

    def as_json(self) -> dict[str, Any]:
        return {
            "path": str(self.path),
            "written": self.agreement.holds,
            "kind": self.info.kind,
            "architecture": self.info.name,
            "input_size_px": self.info.input_size_px,
            "precision": self.precision,
            "megabytes": self.megabytes,
            "errors": self.agreement.errors,
            "error_limit": self.agreement.limit,
        }


def export(
    checkpoint: AnyPath,
    out: AnyPath,
    precision: str = "float32",
    *,
    data: AnyPath | None = None,
    size_px: Size | None = None,
    photo_side_px: int | None = None,
) -> Export:
    """Export a detector or a re-identification network.

    Args:
        precision: float32, float16 or int8.
        data: a dataset or a folder of pictures, which int8 is calibrated on and the file is checked
            on. Without it, the check uses rendered pictures.
        size_px: the input size at which a detector sees video. Default: the size it was trained at.
        photo_side_px: the longer side at which it sees photos. Default: the trained one.
    """
    if precision not in PRECISIONS:
        raise InputError(f"unknown precision {precision!r}. {suggestion(precision, PRECISIONS)}")
    if Path(out).suffix.lower() != ".onnx":
        raise InputError(f"{out}: an ONNX file's name must end in .onnx.")
    if precision == "int8" and data is None:
        raise InputError("int8 is calibrated on pictures like those it will see. Give --data.")
    paths = [] if data is None else _picture_paths(Path(data))
    stored = load_checkpoint(checkpoint)
    if stored.kind == "detector":
        trained = detector_in(stored)
        network, name = trained.network, trained.architecture.name
        size_px = validated(Recipe, {"size_px": size_px or stored.size_px}, "size").size_px
        extras = {COMPLEXITY_KEY: json.dumps(complexity(network)._asdict())}
    elif size_px or photo_side_px:
        raise InputError(f"{checkpoint}: a re-identification network keeps its trained size.")
    else:
        network, name = reid_in(stored), stored.architecture["name"]
        size_px, extras = stored.size_px, {}
    described = {"kind": stored.kind, "input_size_px": size_px, "name": name}
    photo_side = {"photo_side_px": photo_side_px or max(stored.size_px)}
    info = validated(ModelInfo, described | photo_side, str(out))

    model = detector_graph(network) if info.kind == "detector" else reid_graph(network, size_px)
    if precision == "float16":
        model = to_half_precision(model)
    elif precision == "int8":
        calibration = _spread(paths, _CALIBRATION_PICTURES)
        model = to_int8(model, [_fitted(read_image(path), size_px, info) for path in calibration])
    onnx.helper.set_model_props(model, info.as_metadata() | extras)

    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(model, candidate := Path(scratch, "model.onnx"))
        exported = load_network(candidate, "onnxruntime")
        checked = agreement(network, exported, _check_batches(paths, info), precision)
    if checked.holds:
        with replacing(out) as partial:
            onnx.save(model, partial)
    return Export(Path(out), info, precision, model.ByteSize() / 1e6, checked)


def _picture_paths(data: Path) -> list[Path]:
    if data.is_dir():
        paths = files_under(data, IMAGE_SUFFIXES)
    else:
        paths = [picture.path for picture in load_dataset(data).splits["train"]]
    if not paths:
        raise InputError(f"{data}: holds no pictures.")
    return paths


def _spread(paths: Sequence[Path], most: int) -> list[Path]:
    count = min(most, len(paths))
    return [paths[(2 * index + 1) * len(paths) // (2 * count)] for index in range(count)]


def _check_batches(paths: Sequence[Path], info: ModelInfo) -> list[Image]:
    """Pictures at the input's size and, to prove that the graph's shape is free, at another."""
    pictures = [read_image(path) for path in _spread(paths, _CHECKED_PICTURES)] or [
        pen_picture(seed, (480, 360)).bgr for seed in range(2)
    ]
    width, height = info.input_size_px
    fitted = np.stack([_fitted(bgr, (width, height), info) for bgr in pictures])
    if info.kind == "reid":
        return [fitted, fitted[:1]]
    other = _fitted(pictures[0], (height + NETWORK_STRIDE_PX, width + NETWORK_STRIDE_PX), info)
    return [*fitted[:, None], other[None]]


def _fitted(bgr: Image, size_px: Size, info: ModelInfo) -> Image:
    picture = Picture(0, 0.0, bgr)
    if info.kind == "reid":
        return picture.scaled(size_px)
    return Framing.filling(picture.size_px, size_px, WHOLE).input_of(picture, info.padding_grey)
