"""Measure a checkpoint or an exported model on labelled pictures."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pigsim.counting.files import AnyPath
from pigsim.detector.datasets.dataset import load_dataset
from pigsim.detector.datasets.labels import LabelledPicture
from pigsim.detector.evaluation.metrics import LEAST_SCORE, Accuracy, Matched, accuracy, match
from pigsim.detector.evaluation.worst_frames import Mistakes, draw_mistakes, worst_frames
from pigsim.detector.networks.complexity import COMPLEXITY_KEY, Complexity
from pigsim.detector.training.history import Epoch
from pigsim.edge.detector import Detector
from pigsim.edge.picture import Size
from pigsim.edge.sources.photos import read_image
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs

_WORST_FRAMES = 12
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
        from pigsim.detector.evaluation.checkpoints import MeasuredCheckpoint

        checkpoint = MeasuredCheckpoint(Path(model), size_px, device)
        name, size, history = checkpoint.name, checkpoint.complexity, checkpoint.history
        results = checkpoint.run(pictures)
    else:
        detector = Detector(model, classes=classes, input_size_px=size_px, min_score=LEAST_SCORE)
        name = detector.info.name or Path(detector.path).stem
        recorded = detector.network.metadata.get(COMPLEXITY_KEY)
        size = Complexity(**json.loads(recorded)) if recorded else None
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


def _run_export(detector: Detector, pictures: Sequence[LabelledPicture]) -> Iterator[Matched]:
    def judge(picture: LabelledPicture) -> Matched:
        bgr = read_image(picture.path)
        xyxy_px, score = detector.detect(bgr)
        return match(xyxy_px / np.tile(bgr.shape[1::-1], 2), score, picture.xyxy)

    with ThreadPoolExecutor(detector.network.lanes) as lanes:
        yield from lanes.map(judge, pictures)


def _write_pictures(
    out: Path, found: Accuracy, history: Sequence[Epoch], worst: Sequence[Mistakes]
) -> None:
    from pigsim.detector.evaluation.curves import plot_precision_recall, plot_training

    plot_precision_recall(found, out / _CURVE_FILE)
    if history:
        plot_training(history, out / _HISTORY_FILE)
    for rank, name in enumerate(_WORST_FILES):
        if rank < len(worst):
            draw_mistakes(worst[rank], out / name)
        else:
            (out / name).unlink(missing_ok=True)  # an earlier evaluation's
