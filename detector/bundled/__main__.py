"""Make the bundled detector. docs/model-card.md gives the command that made the shipped files."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from pigsim.counting.errors import InputError
from pigsim.counting.settings import validated
from pigsim.detector.bundled.render_workers import RenderWorkers
from pigsim.detector.datasets.folders import new_folder
from pigsim.detector.synthetic.photos import load_photos
from pigsim.detector.synthetic.writing import write_training_set
from pigsim.detector.training.recipe import Recipe

_VIDEO_SIZE_PX, _PHOTO_SIDE_PX = (512, 288), 640


def main(
    out: Annotated[Path, typer.Argument(help="A new folder for best.pt and yolo-pig.onnx.")],
    minutes: Annotated[float, typer.Option(help="How long to train.")] = 18,
    photos: Annotated[Path | None, typer.Option(help="Real photos with YOLO outlines.")] = None,
    start_from: Annotated[Path | None, typer.Option(help="Default: a new network.")] = None,
    batch: int = 80,
    side_px: Annotated[int, typer.Option("--side", help="A multiple of 128.")] = 512,
    zoom: tuple[float, float] = (0.82, 1.55),
    learning_rate: float = 0.01,
    freeze_norms: bool = False,
    validation_pictures: Annotated[int, typer.Option(help="They also calibrate int8.")] = 128,
) -> None:
    """Train on pens and corridors that are rendered meanwhile, and export the result as int8."""
    settings = {
        "size_px": (side_px, side_px * 3 // 4),
        "epochs": 1_000_000,
        "patience": 1_000_000,
        "batch": batch,
        "max_minutes": minutes,
        "learning_rate": learning_rate,
        "zoom": zoom,
        "upright_share": 0.6,
        "freeze_norms": freeze_norms,
    }
    recipe, validation = validated(Recipe, settings, "recipe"), out / "validation"
    with RenderWorkers(load_photos(photos), recipe.size_px) as workers:
        with new_folder(validation) as folder:
            write_training_set(
                [],
                folder,
                pictures=validation_pictures,
                pen_share=0.5,
                validation_share=0.99,
                side_px=side_px,
            )
        # Imported late, so that pictures are being rendered while torch loads.
        from pigsim.detector.bundled.training import train_bundled
        from pigsim.detector.export.export import export

        best = train_bundled(workers, validation, out, recipe, start_from, photos).checkpoint
    exported = export(
        best,
        out / "yolo-pig.onnx",
        "int8",
        data=validation,
        size_px=_VIDEO_SIZE_PX,
        photo_side_px=_PHOTO_SIDE_PX,
    )
    if not exported.agreement.holds:
        sys.exit(f"The int8 file strays from {best}: {exported.agreement.errors}.")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        typer.run(main)
    except InputError as error:
        logging.error("%s", error)
        sys.exit(2)
