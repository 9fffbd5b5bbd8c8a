"""`pigsim check`."""

from typing import Annotated

import typer

from pigsim.cli import options, trial_options, video_options
from pigsim.cli.options import argument, option
from pigsim.cli.output import compile_notice, progress_bar, show
from pigsim.cli.video_options import video_option
from pigsim.outputs import kinds

PANEL = options.TESTING_PANEL

_STATUS_OF = {"failed": 1, "stale": 2}


def command(
    *,
    scenarios: Annotated[
        list[str] | None,
        argument(
            f"{trial_options.SCENARIOS_HELP} Default: the baseline's, or for a new one the "
            "suites paper, herded, hard and long.",
            "SCENARIO",
        ),
    ] = None,
    counters: trial_options.CountersOption = None,
    scripts: trial_options.ScriptsOption = None,
    trackers: Annotated[
        list[str] | None,
        option(
            f"{trial_options.TRACKERS_HELP} Default: the baseline's, or for a new one "
            f"{trial_options.AUTO_HELP}",
            name="--tracker",
        ),
    ] = None,
    baseline: Annotated[
        str, option("The accepted results. Commit this file.", "FILE")
    ] = "pigsim-baseline.json",
    update: Annotated[
        bool, option("Accept the results as the new baseline.", name="--update")
    ] = False,
    allow: Annotated[
        str,
        option(
            "More errors that a scenario may have: a number, or a share of its crossings.", "N|P%"
        ),
    ] = "0",
    seeds: Annotated[
        int | None, option("Seeds for each scenario. Default: the baseline's, or 5.")
    ] = None,
    first_seed: Annotated[int | None, option("The first of them.", name="--seed")] = None,
    settings: options.SetOption = None,
    recording: options.RecordingOptions,
    tally: trial_options.TallyOption = None,
    workers: options.WorkersOption = None,
    junit: Annotated[
        str | None, option("Write JUnit XML.", "FILE", callback=options.writes(kinds.JUNIT))
    ] = None,
    markdown: Annotated[
        str | None,
        option("Write a summary in Markdown.", "FILE", callback=options.writes(kinds.SUMMARY)),
    ] = None,
    report: options.ReportOption = None,
    json_path: options.JsonOption = None,
    video: Annotated[
        bool | None,
        video_option(
            "Count rendered or real video, with the real model. Default: as the baseline did. "
            "A new one then takes the suite paper, at one seed.",
            show_default=False,
        ),
    ] = None,
    commands: video_options.Commands = None,
    model: video_options.Model = None,
    reid: video_options.Reid = None,
    look: options.LookOption = None,
) -> None:
    """Fail if a counter makes more errors than in a committed baseline: the gate for CI.

    Exit status: 0 passed, 1 a regression, 2 bad input or a baseline that is out of date.
    """
    from pigsim.api.check import check
    from pigsim.counting.files import write_text
    from pigsim.report.check import check_markdown, check_tables
    from pigsim.report.junit import check_junit

    with compile_notice(), progress_bar("Trials") as progress:
        result = check(
            scenarios,
            options.with_scripts(counters, scripts),
            trackers,
            baseline=baseline,
            update=update,
            allow=allow,
            seeds=seeds,
            first_seed=first_seed,
            settings=options.parse_assignments(settings),
            **recording,
            tally=trial_options.parse_tally(tally),
            video=video,
            commands=commands or (),
            model=model,
            reid=reid,
            look=options.parse_assignments(look, "--look"),
            report=report,
            workers=workers,
            progress=progress,
        )
    for path, render in ((junit, check_junit), (markdown, check_markdown)):
        if path is not None:
            write_text(path, render(result))
    show(result.as_json() if json_path else {}, json_path, *check_tables(result))
    raise typer.Exit(_STATUS_OF.get(result.verdict, 0))
