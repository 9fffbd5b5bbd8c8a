"""Make the bundled detector. docs/model-card.md gives the command."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from pigsim.counting.errors import InputError


def main(
    start: Annotated[Path, typer.Argument(help="The checkpoint whose neck and head to keep.")],
    out: Annotated[
        Path,
        typer.Argument(help="For the models. Run again, it carries on from there."),
    ],
    photos: Annotated[Path | None, typer.Option(help="Real photos with YOLO outlines.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes that render.")] = None,
) -> None:
    """Train a detector on rendered pens and corridors, and export it as int8."""
    # Imported here, since each process that renders imports this module and needs no torch.
    from pigsim.detector.bundled.rounds import run_rounds

    run_rounds(start, out, photos, workers)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("pigsim").setLevel(logging.INFO)
    try:
        typer.run(main)
    except InputError as error:
        logging.error("%s", error)
        sys.exit(2)
