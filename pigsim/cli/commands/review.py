"""`pigsim review`."""

import sys
from typing import Annotated

from pigsim.cli import options, video_options, web_options
from pigsim.cli.options import argument, option
from pigsim.cli.output import compile_notice, progress_bar, show
from pigsim.cli.stopping import stop_on_signal
from pigsim.counting.errors import InputError
from pigsim.edge.settings import VideoSettings

PANEL = options.COUNTING_PANEL


def command(
    *,
    videos: Annotated[list[str], argument("Video files.", "VIDEO...")],
    line: options.LineOption = None,
    counter: Annotated[str, option(options.STAGE_HELP)] = "ledger",
    tracker: Annotated[str, option("As for --counter; auto suits the counter.")] = "auto",
    fps: options.FpsOption = None,
    video: Annotated[VideoSettings, video_options.without("crop")],
    host: web_options.Host = "127.0.0.1",
    port: web_options.Port = 0,
    json_path: options.JsonOption = None,
) -> None:
    """Place the line, decide doubtful moments and mark the true crossings, in a browser."""
    from pigsim.api.review import review
    from pigsim.report.review import review_lines

    def announce(url: str) -> None:
        print(f"Open {url} to review. Ctrl-C ends it.", file=sys.stderr, flush=True)

    with stop_on_signal() as should_stop, compile_notice(), progress_bar("Preparing") as progress:
        result = review(
            videos,
            options.parse_line(line),
            counter=counter,
            tracker=tracker,
            fps=fps,
            video=video,
            host=host,
            port=port,
            on_serving=announce,
            progress=progress,
            should_stop=should_stop,
        )
    show(result.as_json(), json_path, *review_lines(result))
    if result.failures:
        raise InputError("\n".join(result.failures.values()))
