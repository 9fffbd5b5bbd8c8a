"""The results of checks as a table."""

from collections import Counter
from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from pigsim.harness.checks.catalogue import CheckResult, Status
from pigsim.report.tables import add_text_columns, marked, plain_table

_SHOWN: dict[Status, tuple[str, str, str]] = {
    "passed": ("ok", "green", "passed"),
    "failed": ("FAILED", "bold red", "failed"),
    "skipped": ("skipped", "dim", "skipped"),
    "expected": ("expected", "yellow", "failed as expected"),
    "unexpected-pass": ("FIXED", "bold red", "passed though expected to fail"),
}


def checks_table(title: str, results: Sequence[CheckResult]) -> Table:
    """Every check with what it found."""
    table = plain_table(marked(title), "Check")
    add_text_columns(table, "Result", "What it checks, and what it found (forward/backward)")
    for column in table.columns[:2]:
        column.no_wrap = True
    for result in results:
        label, style, _ = _SHOWN[result.status]
        table.add_row(result.name, Text(label, style=style), _details(result))
    return table


def totals(results: Sequence[CheckResult]) -> str:
    tally = Counter(result.status for result in results)
    return ", ".join(f"{tally[key]} {_SHOWN[key][2]}" for key in _SHOWN if tally[key]) + "."


def _details(result: CheckResult) -> Text:
    if result.status == "skipped":
        return Text(f"Not checked: {result.message}.", style="dim")
    details = Text(result.summary, style="dim" if result.status == "passed" else "")
    if result.message:
        details.append(f"\n{result.message}", style=_SHOWN[result.status][1].removeprefix("bold "))
    if result.expected_because is not None:
        stale = " It now passes: remove the expectation." * (result.status == "unexpected-pass")
        details.append(f"\nExpected to fail: {result.expected_because.rstrip('.')}.{stale}")
    if result.saved_input:
        details.append(f"\nSaved as {result.saved_input}")
    return details
