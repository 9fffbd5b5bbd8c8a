"""`pigsim profile`."""

from typing import Annotated

from pigsim.cli import options, video_options
from pigsim.cli.options import argument, option
from pigsim.cli.output import compile_notice, show
from pigsim.edge.settings import VideoSettings

PANEL = options.DETECTOR_PANEL


def command(
    *,
    source: Annotated[str, argument("A video or a folder of images.", "VIDEO")],
    line: options.LineOption = None,
    counter: Annotated[str | None, option(options.STAGE_HELP)] = None,
    tracker: Annotated[str | None, option("Named like a counter.")] = None,
    frames: Annotated[int, option("The most frames to time in a run.", min=1)] = 300,
    runs: Annotated[int, option("The runs to average.", min=1, max=100)] = 3,
    video: Annotated[VideoSettings, video_options.without("min_score", "crop", "rest")],
    json_path: options.JsonOption = None,
) -> None:
    """Time each stage of counting a video, with the frame rate and memory."""
    from pigsim.api.profile import profile
    from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
    from pigsim.report.profile import profile_tables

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
