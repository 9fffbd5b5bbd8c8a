"""`pigsim verify`."""

from typing import Annotated

import typer

from pigsim.cli import options
from pigsim.cli.options import option
from pigsim.cli.output import compile_notice, progress_bar, show
from pigsim.counting.errors import InputError

PANEL = options.TESTING_PANEL


def command(
    counter: options.CounterArgument = None,
    script: options.ScriptOption = None,
    tracks: Annotated[
        str,
        option(
            "Any right counter passes on perfect tracks. faulty adds a tracker's faults.",
            "perfect|faulty",
        ),
    ] = "perfect",
    checks: Annotated[
        list[str] | None, option("Run only this check. May be repeated.", "NAME", name="--check")
    ] = None,
    expected: Annotated[
        list[str] | None,
        option("A check that is known to fail. May be repeated.", "NAME=REASON", name="--expect"),
    ] = None,
    seed: Annotated[int, option("Draws other random scenes.")] = 0,
    save: Annotated[str | None, option("Save each failed check's scene as a case.", "DIR")] = None,
    report: options.OwnReportOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Run the named checks on a counter, and say where it breaks."""
    from pigsim.api.verify import explain_failed, verify
    from pigsim.harness.checks.catalogue import checks_for
    from pigsim.report.cases import write_cases_page
    from pigsim.report.page import Headline
    from pigsim.report.tables import hints, marked
    from pigsim.report.verification import checks_table, totals

    counter = options.counter_or_script(counter, script)
    reasons = options.parse_assignments(expected, "--expect")
    checks_for(tracks, reasons)  # refuses a misspelt name
    for name in reasons.keys() - {check.name for check in checks_for(tracks, checks or ())}:
        raise InputError(f"--expect {name} does not apply, since that check is not run.")
    with compile_notice(), progress_bar("Checks") as progress:
        verification = verify(
            counter,
            tracks,
            checks=checks or (),
            expected_failures=reasons,
            seed=seed,
            save=save,
            progress=progress,
        )
    # Failures go where the eye does: next to the prompt, and at the top of a page.
    title, results = f"{counter} on {tracks} tracks", verification.results
    hint = hints([verification.hint])
    if report is not None:
        headline = Headline(marked(totals(results)), "good" if verification.passed else "bad")
        runs = explain_failed(verification, counter)
        table = checks_table(title, sorted(results, key=lambda result: result.is_fine))
        write_cases_page(report, f"Checks of {counter}", headline, [*hint, table], runs)
    table = checks_table(title, sorted(results, key=lambda result: not result.is_fine))
    show(verification.as_json(), json_path, table, f"\n{totals(results)}", *hint)
    if not verification.passed:
        raise typer.Exit(1)
