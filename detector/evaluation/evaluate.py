"""Measure a checkpoint or an exported model on labelled pictures."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.settings import validated
from pigsim.detector.datasets.dataset import load_dataset
from pigsim.detector.datasets.labels import LabelledPicture
from pigsim.detector.evaluation.curves import plot_precision_recall, plot_training
from pigsim.detector.evaluation.metrics import Accuracy, Matched, accuracy, match
from pigsim.detector.evaluation.worst_frames import Mistakes, draw_mistakes, worst_frames
from pigsim.detector.networks.detectors import COMPLEXITY_KEY, Complexity, complexity, fused
from pigsim.detector.training.batches import read_batches
from pigsim.detector.training.checkpoint import LAST_FILE, load_checkpoint
from pigsim.detector.training.hardware import device_named
from pigsim.detector.training.history import Epoch
from pigsim.detector.training.recipe import Recipe
from pigsim.detector.training.trained import LEAST_SCORE, TrainedDetector, load_detector, matched
from pigsim.edge.detector import Detector
from pigsim.edge.picture import Size
from pigsim.edge.sources.photos import read_image
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs

_WORST_FRAMES = 12
_GPU_BATCH, _CPU_BATCH = 16, 4  # a processor is fastest on what fits its cache
_CURVE_FILE = "precision-recall.png"
_HISTORY_FILE = "training.png"
_WORST_FILES = [f"worst-{rank + 1:02}.jpg" for rank in range(_WORST_FRAMES)]
_PICTURES = {_CURVE_FILE: kinds.PLOT, _HISTORY_FILE: kinds.PLOT}
_PICTURES |= dict.fromkeys(_WORST_FILES, kinds.WORST_FRAME)


@dataclass(frozen=True)
class Evaluation:
    architecture: str
    split: str
    pictures: int
    pigs: int
    accuracy: Accuracy
    complexity: Complexity | None
    """At 640x640. Unknown for an engine, and for a model that pigsim did not export."""
    worst: list[Mistakes]

    def as_json(self) -> dict[str, Any]:
        figures = {
            name: getattr(self.accuracy, name)
            for name in ("precision", "recall", "f1", "score", "map50", "map50_95")
        }
        return {
            "architecture": self.architecture,
            "split": self.split,
            "pictures": self.pictures,
            "pigs": self.pigs,
            **figures,
            **(self.complexity._asdict() if self.complexity else dict.fromkeys(Complexity._fields)),
            "worst": [
                {
                    "picture": str(row.picture),
                    "missed": len(row.missed),
                    "phantoms": len(row.phantoms),
                }
                for row in self.worst
            ],
        }


def evaluate(
    data: AnyPath,
    model: AnyPath | None = None,
    *,
    split: str | None = None,
    size_px: Size | None = None,
    classes: Sequence[str] = (),
    out: AnyPath | None = None,
    device: str = "auto",
    progress: Callable[[int, int], None] | None = None,
    force: bool = False,
) -> Evaluation:
    """Measure `model`: a checkpoint, an ONNX file, an engine, or by default the bundled detector.

    Args:
        split: default: `test` if the dataset has one, and else `val`.
        size_px: the input size. Default: a checkpoint's trained size, or an export's for photos.
        classes: which classes of another's export are pigs.
        out: a folder for the curves and the worst frames.
        force: let those replace pictures that pigsim did not draw.
    """
    dataset = load_dataset(data)
    drawn = [] if out is None else [kind.at(Path(out, name)) for name, kind in _PICTURES.items()]
    read = (picture.path for each in dataset.splits.values() for picture in each)
    check_outputs([data, model, *read], *drawn, force=force)
    split = split or ("test" if dataset.splits["test"] else "val")
    pictures = dataset.split_with_pigs(split)
    history: Sequence[Epoch] = ()
    size: Complexity | None
    if model is not None and Path(model).suffix.lower() == ".pt":
        trained = load_detector(model)
        name, size = trained.architecture.name, complexity(trained.network)
        history = _whole_history(Path(model), trained.checkpoint.history)
        results = _run_checkpoint(trained, pictures, size_px, device_named(device))
    else:
        detector = Detector(model, classes=classes, input_size_px=size_px, min_score=LEAST_SCORE)
        name = detector.info.name or Path(detector.path).stem
        size = _recorded_complexity(Path(detector.path))
        results = _run_export(detector, pictures)
    judged = []
    for result in results:
        judged.append(result)
        if progress is not None:
            progress(len(judged), len(pictures))
    found = accuracy(judged)
    worst = worst_frames(pictures, judged, found.score, _WORST_FRAMES)
    if out is not None:
        _write_pictures(Path(out), found, history, worst)
    pigs = sum(len(picture.xyxy) for picture in pictures)
    return Evaluation(name, split, len(pictures), pigs, found, size, worst)


def _run_checkpoint(
    trained: TrainedDetector,
    pictures: Sequence[LabelledPicture],
    size_px: Size | None,
    device: torch.device,
) -> Iterator[Matched]:
    size_px = validated(Recipe, {"size_px": size_px or trained.checkpoint.size_px}, "size").size_px
    network = fused(trained.network).to(device, memory_format=torch.channels_last)
    count = _GPU_BATCH if device.type == "cuda" else _CPU_BATCH
    for batch in read_batches(pictures, size_px, count, device):
        yield from matched(network(batch.rgb)[0], batch)


def _run_export(detector: Detector, pictures: Sequence[LabelledPicture]) -> Iterator[Matched]:
    for picture in pictures:
        bgr = read_image(picture.path)
        xyxy_px, score = detector.detect(bgr)
        yield match(xyxy_px / np.tile(bgr.shape[1::-1], 2), score, picture.xyxy)


def _whole_history(path: Path, own: tuple[Epoch, ...]) -> tuple[Epoch, ...]:
    """`best.pt` knows the run up to its own epoch, and the `last.pt` beside it knows the rest."""
    with suppress(InputError):
        whole = load_checkpoint(path.with_name(LAST_FILE)).history
        if whole[: len(own)] == own:
            return whole
    return own


def _recorded_complexity(path: Path) -> Complexity | None:
    entries = onnx.load(path).metadata_props if path.suffix.lower() == ".onnx" else ()
    recorded = (entry.value for entry in entries if entry.key == COMPLEXITY_KEY)
    return next((Complexity(**json.loads(text)) for text in recorded), None)


def _write_pictures(
    out: Path, found: Accuracy, history: Sequence[Epoch], worst: Sequence[Mistakes]
) -> None:
    plot_precision_recall(found, out / _CURVE_FILE)
    if history:
        plot_training(history, out / _HISTORY_FILE)
    for rank, name in enumerate(_WORST_FILES):
        if rank < len(worst):
            draw_mistakes(worst[rank], out / name)
        else:
            (out / name).unlink(missing_ok=True)  # an earlier evaluation's
