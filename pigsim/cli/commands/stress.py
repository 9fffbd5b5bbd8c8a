"""`pigsim stress`."""

import sys
from typing import Annotated

import typer

from pigsim.cli import options, trial_options
from pigsim.cli.options import argument, option
from pigsim.cli.output import compile_notice, progress_bar, show
from pigsim.counting.errors import InputError

PANEL = options.TESTING_PANEL


def command(
    *,
    context: typer.Context,
    scenarios: Annotated[
        list[str] | None,
        argument(
            f"{trial_options.SCENARIOS_HELP} Their trials are pooled. Default: a plain "
            "corridor of weaners.",
            "SCENARIO",
        ),
    ] = None,
    counters: trial_options.CountersOption = None,
    scripts: trial_options.ScriptsOption = None,
    trackers: trial_options.TrackersOption = None,
    vary: Annotated[
        list[str] | None,
        option(
            "KEY is density, speed, miss_rate, fps, height, lens, tilt, line, any key of a "
            "scenario, counter.KEY or tracker.KEY. "
            "VALUES is a list (5,10,20) or a range (5:50:5). Repeat it for a grid. "
            "Default: density up to 50, or as many as fit.",
            "KEY=VALUES",
        ),
    ] = None,
    accuracy: Annotated[str, option("The target.", "SHARE")] = "99%",
    seeds: options.SeedsOption = 20,
    first_seed: options.FirstSeedOption = 0,
    settings: options.SetOption = None,
    recording: options.RecordingOptions,
    workers: options.WorkersOption = None,
    scheduler: Annotated[
        str | None, option("Run on this Dask scheduler's workers.", "ADDRESS")
    ] = None,
    csv: Annotated[str | None, option("Write a row for each point and counter.", "FILE")] = None,
    report: options.ReportOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Sweep density, speed or any setting, and find where each counter falls below a target.

    If it is stopped, the same command goes on from where it was.
    """
    from pigsim.api.compare import DEFAULT_COUNTERS
    from pigsim.api.stress import DEFAULT_SCENARIO, stress
    from pigsim.counting.registry import DEFAULT_TRACKER
    from pigsim.report.stress import stress_tables

    counters = options.with_scripts(counters, scripts)
    axes = options.parse_assignments(vary, "--vary")
    if not counters and any(key.startswith("counter.") for key in axes):
        raise InputError("--vary counter.KEY: add --counter, to say whose setting it is.")
    named = trial_options.named_scenarios(
        context, scenarios or DEFAULT_SCENARIO, "--seeds", "--seed"
    )
    with compile_notice(), progress_bar("Trials") as progress:
        result = stress(
            named,
            counters or DEFAULT_COUNTERS,
            trackers or DEFAULT_TRACKER,
            vary=axes or None,
            accuracy=_parse_share(accuracy),
            seeds=seeds,
            first_seed=first_seed,
            settings=options.parse_assignments(settings),
            **recording,
            csv=csv,
            report=report,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            on_resume=_say_resuming,
        )
    show(result.as_json(), json_path, *stress_tables(result))
    if any(cell.failures for cell in result.cells):
        raise typer.Exit(1)


def _say_resuming(done: int, total: int) -> None:
    print(f"Resuming: {done:,} of {total:,} trials were done.", file=sys.stderr)


def _parse_share(text: str) -> float:
    """0.99, 99% or 99, which can only be a percentage."""
    try:
        number = float(text.strip().removesuffix("%").replace(",", "."))
    except ValueError:
        raise InputError(f"--accuracy {text!r}: give a share, such as 0.99, or 99%.") from None
    return round(number / 100, 12) if "%" in text or 1 < number <= 100 else number
