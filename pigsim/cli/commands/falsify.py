"""`pigsim falsify`."""

import shlex
from typing import Annotated, Any

import typer

from pigsim.cli import options
from pigsim.cli.options import option
from pigsim.cli.output import compile_notice, progress_bar, show

PANEL = options.TESTING_PANEL

_HEADINGS = {"missed": "A missed crossing", "extra": "An extra count", "failure": "A failure"}


def command(
    counter: options.CounterArgument = None,
    script: options.ScriptOption = None,
    tracks: Annotated[
        str | None,
        option(
            "What the counter is given. Default: perfect tracks, and then faulty ones.",
            "perfect|faulty|detected",
        ),
    ] = None,
    tracker: Annotated[
        str | None, option("Test the counter behind this tracker, on detections.")
    ] = None,
    scenes: Annotated[int, option("How many scenes of each kind of tracks to try.")] = 300,
    seed: Annotated[int, option("Draws other scenes.")] = 0,
    out: Annotated[str, option("Where cases are saved.", "DIR")] = "pigsim-cases",
    report: options.OwnReportOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Find a plausible scene that a counter gets wrong, shrink it, and save it as a case."""
    from pigsim.api.falsify import falsify
    from pigsim.harness.falsifying.story import story
    from pigsim.report.cases import case_lines, write_cases_page
    from pigsim.report.page import Headline
    from pigsim.report.tables import counted, hints

    counter = options.counter_or_script(counter, script)
    with compile_notice(), progress_bar("Scenes") as progress:
        result = falsify(
            counter, tracks, tracker=tracker, scenes=scenes, seed=seed, out=out, progress=progress
        )
    shown: list[Any] = []
    for found in result.counterexamples:
        size = f"{counted(found.pigs, 'pig')}, {counted(found.faults, 'fault')}"
        heading = f"{_HEADINGS[found.way]}: {size}, {found.seconds:.1f} s"
        shown += case_lines(heading, story(found.scenario), found.verdict, found.explanation)
        again = ["pigsim", "replay", str(found.path), "--counter", counter]
        shown.append(f"  {shlex.join(again + ['--tracker', str(tracker)] * bool(tracker))}")
    shown += hints([result.hint])
    scenes_tried = counted(result.scenes, "simulated scene")
    headline = Headline(f"{counter} went wrong within {scenes_tried}.", "bad")
    if not result.counterexamples:
        headline = Headline(f"{counter} counted all {scenes_tried} right.", "good")
        harder = ", or a detector's errors with --tracks detected" * (
            not tracker and tracks != "detected"
        )
        shown = [f"Try more with --scenes{harder}."]
    if report is not None:
        runs = {_HEADINGS[found.way]: found.explanation for found in result.counterexamples}
        write_cases_page(report, f"Falsifying {counter}", headline, shown, runs)
    show(result.as_json(), json_path, headline.text, *shown)
    if result.counterexamples:
        raise typer.Exit(1)
