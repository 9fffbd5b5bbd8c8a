"""Make the bundled detector. docs/model-card.md gives the command that made the shipped files."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from pigsim.counting.errors import InputError
from pigsim.detector.bundled.render_workers import PICTURE_SIZE_PX, RenderWorkers
from pigsim.detector.datasets.folders import new_folder
from pigsim.detector.synthetic.photos import load_photos
from pigsim.detector.synthetic.writing import write_training_set

_VIDEO_SIZE_PX, _PHOTO_SIDE_PX = (512, 288), 640


def main(
    out: Annotated[Path, typer.Argument(help="A new folder for best.pt and yolo-pig.onnx.")],
    minutes: Annotated[float, typer.Option(help="How long to train.")] = 18,
    photos: Annotated[Path | None, typer.Option(help="Real photos with YOLO outlines.")] = None,
    batch: int = 80,
    validation_pictures: Annotated[int, typer.Option(help="They also calibrate int8.")] = 128,
) -> None:
    """Train on pens and corridors that are rendered meanwhile, and export the result as int8."""
    validation, side_px = out / "validation", max(PICTURE_SIZE_PX)
    with RenderWorkers(load_photos(photos)) as workers:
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

        best = train_bundled(workers, validation, out, minutes, batch, photos).checkpoint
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
