"""`pigsim profile`."""

from typing import Annotated

import typer

from pigsim.cli import options, video_options
from pigsim.cli.output import compile_notice, show

PANEL = options.DETECTOR_PANEL


def command(
    source: Annotated[str, typer.Argument(metavar="VIDEO", help="A video or a folder of images.")],
    line: options.LineOption = None,
    counter: Annotated[str | None, typer.Option(help=options.STAGE_HELP)] = None,
    tracker: Annotated[str | None, typer.Option(help="Named like a counter.")] = None,
    frames: Annotated[int, typer.Option(min=1, help="The most frames to time in a run.")] = 300,
    runs: Annotated[int, typer.Option(min=1, max=100, help="The runs to average.")] = 3,
    model: video_options.Model = None,
    backend: video_options.Backend = "auto",
    classes: video_options.Classes = None,
    input_size: video_options.InputSize = None,
    aspect: video_options.Aspect = None,
    reid: video_options.Reid = None,
    max_fps: video_options.MaxFps = 30.0,
    hardware_decoding: video_options.HardwareDecoding = True,
    workers: options.WorkersOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Time each stage of counting a video, with the frame rate and memory."""
    from pigsim.api.profile import profile
    from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
    from pigsim.report.profile import profile_tables

    video = video_options.video_settings(
        model,
        backend,
        classes,
        input_size,
        aspect,
        reid_model=reid,
        max_fps=max_fps,
        hardware_decoding=hardware_decoding,
        threads=workers,
    )
    with compile_notice():
        result = profile(
            source,
            options.parse_line(line),
            counter=counter or DEFAULT_COUNTER,
            tracker=tracker or DEFAULT_TRACKER,
            video=video,
            frames=frames,
            runs=runs,
        ).as_json()
    show(result, json_path, *profile_tables(result))
