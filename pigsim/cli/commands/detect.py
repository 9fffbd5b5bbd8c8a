"""`pigsim detect`."""

from typing import Annotated

from pigsim.cli import options, video_options
from pigsim.cli.options import argument, option
from pigsim.cli.output import progress_bar, show
from pigsim.cli.stopping import stop_on_signal
from pigsim.counting.errors import InputError
from pigsim.edge.settings import VideoSettings

PANEL = options.DETECTOR_PANEL


def command(
    *,
    source: Annotated[str, argument(video_options.SOURCE_HELP, "SOURCE")],
    out: Annotated[
        str, option("The MOTChallenge file to write. A name with no suffix is a folder.", "FILE")
    ],
    gate: options.GateOptions,
    video: Annotated[VideoSettings, video_options.without("reid")],
    json_path: options.JsonOption = None,
) -> None:
    """Find the pigs in a video or in photos, and save their boxes."""
    from pigsim.api.detect import detect

    with stop_on_signal() as should_stop, progress_bar("Detecting") as progress:
        result = detect(source, out, video, **gate, progress=progress, should_stop=should_stop)
        ending = ", stopped early" if should_stop() else ""
    summary = f"{result.boxes} boxes in {result.frames} frames{ending}, written to {out}"
    show(result.as_json(), json_path, summary, result.backend)
    if result.damage:
        raise InputError(f"the source is damaged: {result.damage}. The rest was written.")
