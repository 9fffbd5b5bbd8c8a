"""Make the teacher's head. docs/adapt.md gives the command that made the shipped file."""

from pathlib import Path
from typing import Annotated

import torch
import typer

from pigsim.detector.bundled.pictures import FIRST_TRAINING_SEED
from pigsim.detector.synthetic.photos import load_photos
from pigsim.detector.teacher.features import FeatureModel
from pigsim.detector.teacher.head_training import trained_head
from pigsim.detector.teacher.lessons import lesson
from pigsim.detector.teacher.pretrained import FEATURE_MODEL, model_folder
from pigsim.detector.training.checkpoint import compact_weights
from pigsim.detector.training.hardware import device_named


def main(
    out: Annotated[Path, typer.Argument(help="A folder for head.pt and the cached features.")],
    photos: Annotated[Path | None, typer.Option(help="Real photos with YOLO outlines.")] = None,
    pictures: int = 3000,
    steps: int = 3500,
    pretrained: Path | None = None,
) -> None:
    """Train the head on rendered pens, some of whose pigs are cut from `photos`."""
    model = FeatureModel(model_folder(FEATURE_MODEL, pretrained), device_named())
    real = load_photos(photos)
    lessons = [lesson(FIRST_TRAINING_SEED + n, model, real, out) for n in range(pictures)]
    torch.save(compact_weights(trained_head(lessons, steps)), out / "head.pt")


if __name__ == "__main__":
    typer.run(main)
