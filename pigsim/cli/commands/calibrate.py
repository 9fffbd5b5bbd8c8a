"""`pigsim calibrate`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from pigsim.cli import options, trial_options, video_options
from pigsim.cli.output import compile_notice, progress_bar, show
from pigsim.counting.errors import InputError
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs

PANEL = options.TESTING_PANEL


def command(
    *,
    source: Annotated[
        str,
        typer.Argument(help="A video, its marks, or a file or folder of boxes or labels."),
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
        str | None, typer.Option(help="Follows detections, to measure them. Default: corridor.")
    ] = None,
    counters: Annotated[
        list[str] | None,
        typer.Option(
            "--counter", help="Back-test this one; repeat it. Default: ledger, hmtc, line, twoway."
        ),
    ] = None,
    tally: trial_options.TallyOption = None,
    budget: Annotated[
        int | None, typer.Option(help="How many clips the fit simulates. Default: 1000.")
    ] = None,
    line: Annotated[
        str | None,
        typer.Option(
            metavar="X1,Y1,X2,Y2",
            help="Your counting line, in pixels. Default: square across the flow, in the middle.",
        ),
    ] = None,
    recording: options.RecordingOptionsButLine,
    model: video_options.Model = None,
    seed: options.FirstSeedOption = 0,
    workers: options.WorkersOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Fit a scenario to your own corridor, and test what it predicts."""
    from pigsim.api.calibrate import BACK_TESTED, DEFAULT_BUDGET, DEFAULT_WEIGHT_KG, calibrate
    from pigsim.inputs.sources import resolve_source
    from pigsim.inputs.stages import stage_files
    from pigsim.report.calibration import calibration_tables
    from pigsim.report.calibration_plot import check_plot_path, write_plot
    from pigsim.sim.catalogue import save_scenario

    if out.suffix.lower() != ".toml":
        raise InputError(f"--out {out}: a scenario is a TOML file. End its name with .toml.")
    plot = plot or out.with_suffix(".fit.png")
    check_plot_path(plot)
    read = [*resolve_source(source).files, *stage_files(tracker, *(counters or ())), model]
    check_outputs(read, kinds.SCENARIO.at(out), kinds.PLOT.at(plot))
    with compile_notice(), progress_bar("Calibrating") as progress:
        calibration = calibrate(
            source,
            options.parse_line(line),
            weight_kg=DEFAULT_WEIGHT_KG if weight is None else weight,
            tracker=tracker,
            counters=counters or BACK_TESTED,
            tally=trial_options.parse_tally(tally),
            **recording,
            video=video_options.video_settings(model) if model else None,
            budget=DEFAULT_BUDGET if budget is None else budget,
            seed=seed,
            workers=workers,
            progress=progress,
        )
    save_scenario(calibration.scenario, out, calibration.fit.changes)
    write_plot(calibration, plot)
    written = f"\nWrote {out} and {plot}. Next: {shlex.join(['pigsim', 'compare', str(out)])}"
    show(calibration.as_json(), json_path, *calibration_tables(calibration), written)
