"""The rounds of training that make the bundled detector. Each starts from the last one's model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from pigsim.counting.errors import InputError
from pigsim.detector.bundled.completion import write_photos
from pigsim.detector.bundled.pictures import Scenes, render_pictures
from pigsim.detector.bundled.training import trained
from pigsim.detector.datasets.folders import new_folder
from pigsim.detector.export.export import export
from pigsim.detector.synthetic.photos import load_photos
from pigsim.detector.training.checkpoint import load_checkpoint, save_checkpoint
from pigsim.detector.training.recipe import Recipe

_VIDEO_SIZE_PX, _PHOTO_SIDE_PX = (512, 288), 640


class Round(NamedTuple):
    scenes: Scenes
    recipes: Sequence[Recipe]  # for the steps in turn


def _small_crops(epochs: int, learning_rate: float) -> list[Recipe]:
    recipe = Recipe(
        size_px=(352, 256),
        epochs=epochs,
        patience=epochs,
        batch=10,
        learning_rate=learning_rate,
        backbone_share=0.04,
        zoom=(0.6, 1.6),
        upright_share=0.6,
    )
    return [recipe]


def _all_crops(epochs: int, learning_rate: float) -> list[Recipe]:
    """Large crops can hold a sow. A step has too few of them to learn the norms from."""
    small = structs.replace(_small_crops(epochs, learning_rate)[0], freeze_norms=True)
    wide = structs.replace(small, size_px=(512, 448), batch=4, zoom=(0.7, 2.0))
    return [wide, structs.replace(wide, size_px=(448, 512)), small]


ROUNDS = (
    Round(Scenes(pens=4000, corridors=160, handlers=40), _small_crops(27, 0.004)),
    Round(Scenes(pens=7000, corridors=560, handlers=70), _small_crops(32, 0.003)),
    Round(Scenes(8200, corridors=560, handlers=70, hard_corridors=360), _small_crops(26, 0.002)),
    Round(Scenes(5000, corridors=160, handlers=40, hard_corridors=60), _all_crops(12, 0.001)),
    Round(
        Scenes(pens=3000, corridors=160, handlers=40, hard_corridors=60, side_pens=3000),
        _all_crops(13, 0.001),
    ),
)


def run_rounds(start: Path, out: Path, photos: Path | None, workers: int | None) -> None:
    """Each round writes `yolo-pig.pt` and `yolo-pig.onnx` in a folder of its own in `out`."""
    for number, each in enumerate(ROUNDS, 1):
        checkpoint = out / f"round-{number}" / "yolo-pig.pt"
        if not checkpoint.with_suffix(".onnx").exists():
            _run_round(each, start, checkpoint, photos, workers)
        start = checkpoint


def _run_round(
    this: Round, start: Path, checkpoint: Path, photos: Path | None, workers: int | None
) -> None:
    first, pictures = load_checkpoint(start, "detector"), checkpoint.with_name("pictures")
    if not (pictures / "labels").exists():
        with new_folder(pictures) as folder:
            model = start.with_suffix(".onnx") if this.scenes.hard_corridors else None
            render_pictures(folder, this.scenes, load_photos(photos), model, workers)
            if photos:
                write_photos(photos, first, folder)
    last = trained(first, pictures, checkpoint.parent, this.recipes)
    # Fine-tuning and evaluating take their size from here, and a crop's would be too small.
    save_checkpoint(checkpoint, replace(last, size_px=(max(_VIDEO_SIZE_PX),) * 2))
    exported = export(
        checkpoint,
        checkpoint.with_suffix(".onnx"),
        "int8",
        data=pictures,
        size_px=_VIDEO_SIZE_PX,
        photo_side_px=_PHOTO_SIDE_PX,
    )
    if not exported.agreement.holds:
        raise InputError(f"the int8 file strays from {checkpoint}: {exported.agreement.errors}.")
