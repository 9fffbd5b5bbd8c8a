"""`pigsim accept`."""

from typing import Annotated

import typer

from pigsim.cli import options, video_options
from pigsim.cli.options import argument, option
from pigsim.cli.output import compile_notice, say, show
from pigsim.edge.settings import VideoSettings

PANEL = options.DETECTOR_PANEL

_FIXED = ("min_score", "reid", "max_fps", "crop", "rest", "hardware_decoding", "workers")


def command(
    *,
    source: Annotated[
        str | None, argument("A video of your own. Default: a rendered clip.", "VIDEO")
    ] = None,
    engine: Annotated[
        str | None, option("Where the engine goes. Default: here, named for the model.", "FILE")
    ] = None,
    line: options.LineOption = None,
    video: Annotated[VideoSettings, video_options.without(*_FIXED)],
    json_path: options.JsonOption = None,
) -> None:
    """Test this device: build the engine, compare it with ONNX Runtime, and profile it.

    --model names the ONNX file that the engine is built from.
    """
    from pigsim.api.accept import accept
    from pigsim.report.profile import acceptance_report

    with compile_notice():
        result = accept(
            video, source=source, line=options.parse_line(line), engine=engine, on_step=say
        )
    show(result.as_json(), json_path, *acceptance_report(result.as_json()))
    if not result.passed:
        raise typer.Exit(1)
