"""`pigsim calibrate`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from pigsim.cli import options
from pigsim.cli.output import compile_notice, progress_bar, show
from pigsim.counting.errors import InputError
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs

PANEL = options.TESTING_PANEL


def command(
    source: Annotated[
        Path,
        typer.Argument(help="A MOTChallenge file or folder: tracks, detections, or labels too."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.toml", help="The scenario to write.")],
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Real against simulated. Default: beside it, as NAME.fit.png."
        ),
    ] = None,
    weight: Annotated[
        float | None,
        typer.Option(
            metavar="KG", help="The pigs' mean weight, which sets the scale. Default: 7.5."
        ),
    ] = None,
    tracker: Annotated[
        str | None, typer.Option(help="Follows detections that have no labels. Default: a SORT.")
    ] = None,
    line: Annotated[
        str | None,
        typer.Option(
            metavar="X1,Y1,X2,Y2",
            help="Your counting line, in pixels. Default: square across the flow, in the middle.",
        ),
    ] = None,
    size: options.SizeOption = None,
    fps: options.FpsOption = None,
    columns: options.ColumnsOption = None,
    classes: options.ClassesOption = None,
    seed: options.FirstSeedOption = 0,
    workers: options.WorkersOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Fit a scenario to your own tracks, and plot real against simulated."""
    from pigsim.api.calibrate import DEFAULT_TRACKER, DEFAULT_WEIGHT_KG, calibrate
    from pigsim.inputs.sources import resolve_source
    from pigsim.inputs.stages import stage_files
    from pigsim.report.calibration import calibration_tables
    from pigsim.report.calibration_plot import check_plot_path, write_plot
    from pigsim.sim.catalogue import save_scenario

    if out.suffix.lower() != ".toml":
        raise InputError(f"--out {out}: a scenario is a TOML file. End its name with .toml.")
    plot = plot or out.with_suffix(".fit.png")
    check_plot_path(plot)
    check_outputs(
        [*resolve_source(source).files, *stage_files(tracker)],
        kinds.SCENARIO.at(out),
        kinds.PLOT.at(plot),
    )
    with compile_notice(), progress_bar("Rounds") as progress:
        calibration = calibrate(
            source,
            options.parse_line(line),
            weight_kg=DEFAULT_WEIGHT_KG if weight is None else weight,
            tracker=tracker or DEFAULT_TRACKER,
            frame_size_px=options.parse_size(size),
            fps=fps,
            columns=columns,
            classes=classes,
            seed=seed,
            workers=workers,
            progress=progress,
        )
    save_scenario(calibration.scenario, out)
    write_plot(calibration, plot)
    written = f"\nWrote {out} and {plot}. Next: {shlex.join(['pigsim', 'compare', str(out)])}"
    show(calibration.as_json(), json_path, *calibration_tables(calibration), written)
