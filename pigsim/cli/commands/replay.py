"""`pigsim replay`."""

from typing import Annotated, Any

import typer

from pigsim.cli import options
from pigsim.cli.options import argument, option
from pigsim.cli.output import compile_notice, show

PANEL = options.TESTING_PANEL


def command(
    cases: Annotated[list[str], argument("Saved cases, or folders of them.", "CASE")],
    counter: Annotated[
        str | None,
        option(f"{options.STAGE_HELP} Default: the built-in one that the case was found with."),
    ] = None,
    tracker: Annotated[
        str | None, option("For cases that hold detections. Default: the one it was found with.")
    ] = None,
    report: options.OwnReportOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Count saved cases again, from their own boxes."""
    from pigsim.api.replay import replay
    from pigsim.report.cases import case_lines, write_cases_page
    from pigsim.report.page import Headline
    from pigsim.report.tables import counted, marked

    with compile_notice():
        result = replay(cases, counter, tracker)
    shown: list[Any] = []
    for each in result.cases:
        story = [each.case.description] * bool(each.case.description)
        shown += case_lines(str(each.path), story, each.verdict, each.explanation)
    right = sum(each.verdict.is_right for each in result.cases)
    simulated = sum(each.case.clip.is_simulated for each in result.cases) / len(result.cases)
    summary = marked(f"{right} of {counted(len(result.cases), 'case')} right.", simulated)
    if report is not None:
        headline = Headline(summary, "good" if result.passed else "bad")
        runs = {str(each.path): each.explanation for each in result.cases}
        write_cases_page(report, "Saved cases", headline, shown, runs)
    show(result.as_json(), json_path, *shown, f"\n{summary}")
    if not result.passed:
        raise typer.Exit(1)
