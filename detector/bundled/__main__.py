"""Make the bundled detector. docs/model-card.md gives the commands that made the shipped files."""

import logging
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from pigsim.counting.errors import InputError
from pigsim.counting.settings import validated
from pigsim.detector.bundled.pictures import render_pictures
from pigsim.detector.datasets.folders import new_folder
from pigsim.detector.synthetic.photos import load_photos
from pigsim.detector.training.recipe import Recipe

_VIDEO_SIZE_PX, _PHOTO_SIDE_PX = (512, 288), 640


def main(
    start: Annotated[Path, typer.Argument(help="The checkpoint whose neck and head to keep.")],
    out: Annotated[
        Path,
        typer.Argument(help="For the models. Run again, it carries on from there."),
    ],
    photos: Annotated[Path | None, typer.Option(help="Real photos with YOLO outlines.")] = None,
    pens: Annotated[int, typer.Option(min=2, help="Pictures of pens to render.")] = 7000,
    clips: Annotated[int, typer.Option(min=0, help="Corridors, of about 15 frames each.")] = 560,
    handlers: Annotated[int, typer.Option(min=0, help="Clips of 12 frames of handlers.")] = 70,
    epochs: Annotated[int, typer.Option(help="Each is 500 steps.")] = 32,
    minutes: Annotated[float | None, typer.Option(help="Shorten the training to this.")] = None,
    batch: int = 10,
    crop: Annotated[tuple[int, int], typer.Option(help="Width and height.")] = (352, 256),
    learning_rate: float = 0.004,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes that render.")] = None,
) -> None:
    """Train a detector on rendered pens and corridors, and export it as int8."""
    # Imported here, since each process that renders imports this module and needs no torch.
    from pigsim.detector.bundled.completion import write_photos
    from pigsim.detector.bundled.training import trained
    from pigsim.detector.export.export import export
    from pigsim.detector.training.checkpoint import load_checkpoint, save_checkpoint

    settings = {
        "size_px": crop,
        "epochs": epochs,
        "max_minutes": minutes,
        "patience": epochs,
        "batch": batch,
        "learning_rate": learning_rate,
        "backbone_share": 0.04,
        "zoom": (0.6, 1.6),
        "upright_share": 0.6,
    }
    recipe, first = validated(Recipe, settings, "recipe"), load_checkpoint(start, "detector")
    pictures, checkpoint = out / "pictures", out / "yolo-pig.pt"
    if not (pictures / "labels").exists():
        with new_folder(pictures) as folder:
            render_pictures(folder, pens, clips, handlers, load_photos(photos), workers)
            if photos:
                write_photos(photos, first, folder)
    best = load_checkpoint(trained(first, pictures, out, recipe))
    # Fine-tuning and evaluating take their size from here, and a crop's would be too small.
    save_checkpoint(checkpoint, replace(best, size_px=(max(_VIDEO_SIZE_PX),) * 2))
    exported = export(
        checkpoint,
        checkpoint.with_suffix(".onnx"),
        "int8",
        data=pictures,
        size_px=_VIDEO_SIZE_PX,
        photo_side_px=_PHOTO_SIDE_PX,
    )
    if not exported.agreement.holds:
        sys.exit(f"The int8 file strays from {checkpoint}: {exported.agreement.errors}.")


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("pigsim").setLevel(logging.INFO)
    try:
        typer.run(main)
    except InputError as error:
        logging.error("%s", error)
        sys.exit(2)
