"""`pigsim export`."""

from pathlib import Path
from typing import Annotated

import typer

from pigsim.cli import options, video_options
from pigsim.cli.options import argument, option
from pigsim.cli.output import show

PANEL = options.DETECTOR_PANEL


def command(
    model: Annotated[
        str | None,
        argument(
            "A checkpoint; for an engine, an ONNX file. Default: the bundled detector.", "MODEL"
        ),
    ] = None,
    out: Annotated[Path | None, option("Default: beside the model.", "FILE")] = None,
    file_format: Annotated[
        str | None,
        option("onnx (the default), or engine for TensorRT on this device.", name="--format"),
    ] = None,
    precision: Annotated[
        str | None, option("For ONNX: float32 (the default), float16 or int8.")
    ] = None,
    data: Annotated[
        Path | None, option("Pictures to calibrate int8 on, and to check the file on.", "DIR")
    ] = None,
    input_size: video_options.InputSize = None,
    photo_side: Annotated[
        int | None, option("The longer side at which it sees photos.", "PX")
    ] = None,
    size: Annotated[
        str | None, option("For an engine: the video's size. Default: 1920x1080.", "WxH")
    ] = None,
    json_path: options.JsonOption = None,
) -> None:
    """Write a checkpoint as ONNX and check it against PyTorch, or build a TensorRT engine."""
    from pigsim.api.export import export

    result = export(
        model,
        out,
        file_format=file_format,
        precision=precision,
        data=data,
        input_size_px=options.parse_size(input_size, "--input-size"),
        photo_side_px=photo_side,
        frame_size_px=options.parse_size(size),
    ).as_json()
    lines = [
        f"Wrote {result['path']} ({result['precision']})."
        if result["written"]
        else f"{result['path']} was not written: in {result['precision']} it strays from PyTorch."
    ]
    if "errors" in result:
        errors = ", ".join(f"{name} {error:.2g}" for name, error in result["errors"].items())
        lines.append(f"Mean error against PyTorch: {errors}. The limit is {result['error_limit']}.")
    show(result, json_path, *lines)
    if not result["written"]:
        raise typer.Exit(1)
