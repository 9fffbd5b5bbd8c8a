"""`pigsim detect`."""

from typing import Annotated

import typer

from pigsim.cli import options, video_options
from pigsim.cli.output import progress_bar, show
from pigsim.cli.stopping import stop_on_signal
from pigsim.counting.errors import InputError

PANEL = options.DETECTOR_PANEL


def command(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=video_options.SOURCE_HELP)],
    out: Annotated[
        str,
        typer.Option(
            metavar="FILE",
            help="The MOTChallenge file to write. A name with no suffix is a folder.",
        ),
    ],
    line: options.LineOption = None,
    size: options.SizeOption = None,
    fps: options.FpsOption = None,
    model: video_options.Model = None,
    backend: video_options.Backend = "auto",
    classes: video_options.Classes = None,
    input_size: video_options.InputSize = None,
    aspect: video_options.Aspect = None,
    min_score: video_options.MinScore = None,
    max_fps: video_options.MaxFps = 30.0,
    crop: video_options.Crop = True,
    rest: video_options.Rest = True,
    hardware_decoding: video_options.HardwareDecoding = True,
    workers: options.WorkersOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Find the pigs in a video or in photos, and save their boxes."""
    from pigsim.api.detect import detect

    video = video_options.video_settings(
        model,
        backend,
        classes,
        input_size,
        aspect,
        min_score=min_score,
        max_fps=max_fps,
        crop=crop,
        rest=rest,
        hardware_decoding=hardware_decoding,
        threads=workers,
    )
    with stop_on_signal() as should_stop, progress_bar("Detecting") as progress:
        result = detect(
            source,
            out,
            video,
            line=options.parse_line(line),
            frame_size_px=options.parse_size(size),
            fps=fps,
            progress=progress,
            should_stop=should_stop,
        )
        ending = ", stopped early" if should_stop() else ""
    summary = f"{result.boxes} boxes in {result.frames} frames{ending}, written to {out}"
    show(result.as_json(), json_path, summary, result.backend)
    if result.damage:
        raise InputError(f"the source is damaged: {result.damage}. The rest was written.")
