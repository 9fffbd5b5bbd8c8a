"""`pigsim compare`."""

from typing import Annotated, Any

import typer

from pigsim.cli import options, trial_options, video_options
from pigsim.cli.options import argument, option
from pigsim.cli.output import compile_notice, progress_bar, show
from pigsim.cli.video_options import video_option

PANEL = options.COUNTING_PANEL


def command(
    *,
    context: typer.Context,
    scenarios: Annotated[
        list[str] | None,
        argument(
            f"{trial_options.SCENARIOS_HELP} On logs with no truth, it lists the moments at "
            "which counters disagree. Default: paper, herded, hard, truckload and random.",
            "SCENARIO",
        ),
    ] = None,
    counters: trial_options.CountersOption = None,
    scripts: trial_options.ScriptsOption = None,
    trackers: trial_options.TrackersOption = None,
    tracking: Annotated[
        bool | None,
        option(
            "Add MOTA, MOTP, IDF1, IDSW and HOTA. Default: if --tracker is given.",
            show_default=False,
        ),
    ] = None,
    why: Annotated[
        bool, option("Trace each miscount to the detector, tracker or counter.", name="--why")
    ] = False,
    seeds: Annotated[
        int | None, option("Seeds for each scenario. Default: 5, or 1 with --video.")
    ] = None,
    first_seed: options.FirstSeedOption = 0,
    settings: options.SetOption = None,
    recording: options.RecordingOptions,
    tally: trial_options.TallyOption = None,
    workers: options.WorkersOption = None,
    report: options.ReportOption = None,
    json_path: options.JsonOption = None,
    video: Annotated[
        bool, video_option("Render the scenarios, and run the real detector.", name="--video")
    ] = False,
    commands: video_options.Commands = None,
    model: video_options.Model = None,
    reid: video_options.Reid = None,
    look: options.LookOption = None,
    keep: Annotated[
        str | None, video_option("Keep the videos and their detections here.", "DIR")
    ] = None,
) -> None:
    """Compare counters head to head, on the same clips and against the truth."""
    from pigsim.api.compare import DEFAULT_SUITES, compare
    from pigsim.inputs.scenarios import LabelledFolder
    from pigsim.inputs.tally_sheets import Log
    from pigsim.report.comparison import NEXT_STEPS, comparison_tables

    stages = {"counters": options.with_scripts(counters, scripts), "trackers": trackers}
    shared: dict[str, Any] = {key: value for key, value in stages.items() if value}
    shared |= recording
    is_video = video or any((commands, model, reid, look, keep))
    default = "paper" if is_video else DEFAULT_SUITES
    named = trial_options.named_scenarios(context, scenarios or default, "--seeds", "--seed")
    if all(isinstance(each, Log) for each in named.items):
        unused = ["--tracking"] if named.holds_marks else ["--why", "--tracking"]
        options.refuse_given(context, "a log with no labels, which cannot be traced", *unused)
    if not is_video and scenarios and tally is None and len(named.untallied) == len(named.items):
        options.refuse_given(context, "a log with no truth", "--set", "--workers")
        return _show_disagreements(scenarios, shared, report, json_path)

    shared |= {
        "first_seed": first_seed,
        "settings": options.parse_assignments(settings),
        "tracking": bool(trackers) if tracking is None else tracking,
        **({} if seeds is None else {"seeds": seeds}),
    }
    with compile_notice(), progress_bar("Trials") as progress:
        if is_video:
            from pigsim.api.compare_video import compare_video

            later = "--video. Add --keep DIR, and then compare the folders in it"
            options.refuse_given(context, later, "--why", "--report", "--tally")
            options.refuse_given(context, "--video", "--columns", "--classes")
            if not named.holds(LabelledFolder):
                options.refuse_given(context, "a video, which has its own", "--size")
            comparison = compare_video(
                named,
                commands=commands or (),
                video=video_options.video_settings(model, reid=reid, workers=workers),
                look=options.parse_assignments(look, "--look"),
                keep=keep,
                progress=progress,
                **shared,
            )
        else:
            comparison = compare(
                named,
                tally=trial_options.parse_tally(tally),
                why=why,
                report=report,
                workers=workers,
                progress=progress,
                **shared,
            )
    result = comparison.as_json() if json_path else {}
    is_first_try = not (scenarios or counters or scripts or trackers or is_video or why or report)
    show(result, json_path, *comparison_tables(comparison), *[NEXT_STEPS] * is_first_try)
    if any(standing.failures for standing in comparison.standings):
        raise typer.Exit(1)


def _show_disagreements(
    logs: list[str], shared: dict[str, Any], report: str | None, json_path: str | None
) -> None:
    from pigsim.api.compare import disagreements
    from pigsim.report.disagreements import disagreement_tables

    with compile_notice():
        found = disagreements(logs, report=report, **shared)
    show({"logs": [each.as_json() for each in found]}, json_path, *disagreement_tables(found))
    if any(run.failure for each in found for run in each.runs):
        raise typer.Exit(1)
