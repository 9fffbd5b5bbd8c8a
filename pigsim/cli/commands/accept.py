"""`pigsim accept`."""

from typing import Annotated

import typer

from pigsim.cli import options, video_options
from pigsim.cli.options import argument, option
from pigsim.cli.output import compile_notice, say, show

PANEL = options.DETECTOR_PANEL


def command(
    source: Annotated[
        str | None, argument("A video of your own. Default: a rendered clip.", "VIDEO")
    ] = None,
    engine: Annotated[
        str | None, option("Where the engine goes. Default: here, named for the model.", "FILE")
    ] = None,
    line: options.LineOption = None,
    model: Annotated[str | None, option("An ONNX file. Default: the bundled one.", "FILE")] = None,
    backend: video_options.Backend = "auto",
    classes: video_options.Classes = None,
    input_size: video_options.InputSize = None,
    aspect: video_options.Aspect = None,
    json_path: options.JsonOption = None,
) -> None:
    """Test this device: build the engine, compare it with ONNX Runtime, and profile it."""
    from pigsim.api.accept import accept
    from pigsim.report.profile import acceptance_report

    video = video_options.video_settings(model, backend, classes, input_size, aspect)
    with compile_notice():
        result = accept(
            video, source=source, line=options.parse_line(line), engine=engine, on_step=say
        )
    show(result.as_json(), json_path, *acceptance_report(result.as_json()))
    if not result.passed:
        raise typer.Exit(1)
