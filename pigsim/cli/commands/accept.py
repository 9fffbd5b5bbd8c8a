"""`pigsim accept`."""

import sys
from typing import Annotated

import typer

from pigsim.cli import options, video_options
from pigsim.cli.output import compile_notice, show

PANEL = options.DETECTOR_PANEL


def command(
    source: Annotated[
        str | None,
        typer.Argument(metavar="VIDEO", help="A video of your own. Default: a rendered clip."),
    ] = None,
    engine: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Where the engine goes. Default: here, named for the model."
        ),
    ] = None,
    line: options.LineOption = None,
    model: Annotated[
        str | None, typer.Option(metavar="FILE", help="An ONNX file. Default: the bundled one.")
    ] = None,
    backend: video_options.Backend = "auto",
    classes: video_options.Classes = None,
    input_size: video_options.InputSize = None,
    aspect: video_options.Aspect = None,
    json_path: options.JsonOption = None,
) -> None:
    """Test this device: build the engine, compare it with ONNX Runtime, and profile it."""
    from pigsim.api.accept import accept
    from pigsim.report.profile import acceptance_report

    def say(step: str) -> None:
        if sys.stderr.isatty():
            print(step, file=sys.stderr)

    video = video_options.video_settings(model, backend, classes, input_size, aspect)
    with compile_notice():
        result = accept(
            video, source=source, line=options.parse_line(line), engine=engine, on_step=say
        )
    show(result.as_json(), json_path, *acceptance_report(result.as_json()))
    if not result.passed:
        raise typer.Exit(1)
