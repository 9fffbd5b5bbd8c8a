"""`pigsim evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from pigsim.cli import options, video_options
from pigsim.cli.options import option
from pigsim.cli.output import progress_bar, show

PANEL = options.DETECTOR_PANEL


def command(
    context: typer.Context,
    data: options.DataArgument,
    model: Annotated[
        Path | None,
        option("A checkpoint, ONNX file or engine. Default: the bundled detector.", "FILE"),
    ] = None,
    split: Annotated[
        str | None, option("train, val or test. Default: test if there is one, or val.")
    ] = None,
    out: Annotated[Path | None, option("Where to draw curves and the worst frames.", "DIR")] = None,
    input_size: video_options.InputSize = None,
    classes: video_options.Classes = None,
    device: Annotated[str, option("For checkpoints: auto, cpu or cuda:N.")] = "auto",
    json_path: options.JsonOption = None,
) -> None:
    """Measure a detector on labelled pictures."""
    options.refuse_missing(data)
    if model is not None and model.suffix.lower() == ".pt":
        options.refuse_given(context, "a checkpoint, which finds only pigs", "--classes")
    else:
        options.refuse_given(context, "an ONNX file or engine", "--device")
    from pigsim.detector.evaluation.evaluate import evaluate
    from pigsim.report.detectors import evaluation_report

    with progress_bar("Pictures") as progress:
        result = evaluate(
            data,
            model,
            split=split,
            size_px=options.parse_size(input_size, "--input-size"),
            classes=classes.split(",") if classes else (),
            out=out,
            device=device,
            progress=progress,
        ).as_json()
    drawn = (
        []
        if out is None
        else [f"Curves and the worst frames ({len(result['worst'])}) are in {out}."]
    )
    show(result, json_path, *evaluation_report(result), *drawn)
