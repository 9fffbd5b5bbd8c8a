"""`pigsim tune`."""

from typing import Annotated

import typer

from pigsim.cli import options, trial_options
from pigsim.cli.options import argument, option
from pigsim.cli.output import compile_notice, progress_bar, show

PANEL = options.TESTING_PANEL


def command(
    *,
    context: typer.Context,
    scenarios: Annotated[
        list[str],
        argument("TOML files, built-in names, suites, or recordings with truth.", "SCENARIO"),
    ],
    counters: Annotated[
        list[str] | None,
        option(
            f"{options.STAGE_HELP} Repeat it. Default: the published counters.", name="--counter"
        ),
    ] = None,
    trackers: trial_options.TrackersOption = None,
    ranges: Annotated[
        list[str] | None,
        option(
            "A setting to search, as band=0.05..0.4 or tracker.fuse_score=true,false. "
            "Repeat it. Built-ins have ranges already.",
            "KEY=RANGE",
            name="--range",
        ),
    ] = None,
    keep: Annotated[str | None, option("Leave this one as it is.", "tracker|counter")] = None,
    budget: Annotated[int, option("How many settings each pair tries.")] = 200,
    objective: Annotated[
        str,
        option("Lower the errors in the totals, or the missed and extra events.", "errors|events"),
    ] = "errors",
    seeds: Annotated[int, option("How many seeds of each scenario are searched.")] = 10,
    first_seed: options.FirstSeedOption = 0,
    report_seeds: Annotated[
        int, option("How many seeds, after those searched, the report is on.")
    ] = 10,
    hold_out: Annotated[
        list[str] | None,
        option(
            "Report on this alone. Repeat it. Default: other seeds, and a third of the recordings.",
            "SCENARIO",
        ),
    ] = None,
    settings: options.SetOption = None,
    recording: options.RecordingOptions,
    workers: options.WorkersOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Search trackers' and counters' settings, and report on clips that were not searched."""
    from pigsim.api.tune import DEFAULT_COUNTERS, tune
    from pigsim.counting.registry import DEFAULT_TRACKER
    from pigsim.report.tuning import tuning_tables

    named = trial_options.named_scenarios(context, scenarios, "--seeds")
    reported = trial_options.named_scenarios(context, hold_out or named, "--report-seeds")
    with compile_notice(), progress_bar("Settings") as progress:
        tuning = tune(
            named,
            counters or DEFAULT_COUNTERS,
            trackers or DEFAULT_TRACKER,
            ranges=options.parse_assignments(ranges, "--range"),
            keep=keep,
            budget=budget,
            objective=objective,
            seeds=seeds,
            first_seed=first_seed,
            report_seeds=report_seeds,
            hold_out=reported if hold_out else (),
            settings=options.parse_assignments(settings),
            **recording,
            workers=workers,
            progress=progress,
        )
    show(tuning.as_json(), json_path, *tuning_tables(tuning))
    if any(standing.failures for standing in tuning.held_out.standings):
        raise typer.Exit(1)
