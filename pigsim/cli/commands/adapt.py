"""`pigsim adapt`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from pigsim.cli import options, video_options
from pigsim.cli.options import argument, option
from pigsim.cli.output import compile_notice, show, stage_bar

PANEL = options.DETECTOR_PANEL


def command(
    sources: Annotated[list[str], argument("Videos, or folders of videos or photos.", "SOURCE")],
    out: Annotated[Path, option("The model to write.", "MODEL.onnx")],
    start_from: Annotated[
        str, option("The checkpoint to start from.", "FILE", name="--from")
    ] = "bundled",
    frames: Annotated[int, option("How many to label. More take longer, and teach more.")] = 32,
    steps: Annotated[int | None, option("Of training. Default: 15 for each frame.")] = None,
    pretrained: options.PretrainedOption = None,
    aspect: video_options.Aspect = None,
    device: Annotated[str, option("auto, cpu, cuda or cuda:N.")] = "auto",
    json_path: options.JsonOption = None,
) -> None:
    """Teach the detector your camera, with no labels. Run it again to resume."""
    from pigsim.api.adapt import adapt
    from pigsim.report.adaptation import adaptation_report, outcome

    with compile_notice(), stage_bar("Loading") as progress:
        result = adapt(
            sources,
            out,
            start_from=start_from,
            frames=frames,
            steps=steps,
            pretrained=pretrained,
            aspect=video_options.parse_aspect(aspect),
            device=device,
            progress=progress,
        ).as_json()
    advice = f"Count with it: pigsim count VIDEO --model {shlex.quote(str(out))}"
    show(
        result,
        json_path,
        *adaptation_report(result),
        f"Before and after pictures: {result['page']}",
        outcome(result),
        advice if result["written"] else "Keep the starting model, or try more --steps.",
    )
    if not result["written"]:
        raise typer.Exit(1)
