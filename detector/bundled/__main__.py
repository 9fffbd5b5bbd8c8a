"""Train one round of the bundled detector. docs/model-card.md gives the rounds that made it."""

from pathlib import Path
from typing import Annotated

import typer

from pigsim.detector.bundled.command import run_round
from pigsim.detector.bundled.studio import Studio
from pigsim.detector.datasets.folders import new_folder
from pigsim.detector.synthetic.photos import load_photos
from pigsim.detector.synthetic.writing import write_training_set


def main(
    out: Annotated[Path, typer.Argument(help="A new folder for the checkpoints.")],
    minutes: Annotated[float, typer.Option(help="How long to train.")] = 10,
    photos: Annotated[Path | None, typer.Option(help="Real photos with YOLO outlines.")] = None,
    start_from: Annotated[Path | None, typer.Option(help="The last round's best.pt.")] = None,
    learning_rate: float = 0.01,
    batch: int = 64,
    seed: Annotated[int, typer.Option(min=0, help="Give each round another.")] = 0,
) -> None:
    """Train YOLO-pig-n on pens and corridors that are rendered while it trains."""
    with Studio(load_photos(photos), seed) as studio:
        validation = out.parent / "validation"
        if not (validation / "images").exists():
            with new_folder(validation) as folder:
                write_training_set(
                    [], folder, pictures=129, pen_share=0.5, validation_share=0.99, side_px=512
                )
        # Imported late, so that pictures are being rendered while torch loads.
        from pigsim.detector.bundled.recipe import train_round

        train_round(
            studio,
            validation,
            out,
            minutes=minutes,
            batch=batch,
            learning_rate=learning_rate,
            start_from=start_from,
            photos=photos,
        )


if __name__ == "__main__":
    run_round(main)
