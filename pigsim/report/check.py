"""A check against a baseline, for the terminal and as Markdown."""

import re
from collections.abc import Iterator, Sequence

from rich.table import Table
from rich.text import Text

from pigsim.harness.regression.findings import BaselineCheck, Change, Finding
from pigsim.report.blame import traced_table, untraced
from pigsim.report.comparison import result_of, unseen
from pigsim.report.tables import (
    add_text_columns,
    counted,
    hints,
    label_heading,
    marked,
    percent,
    plain_table,
)

_MOST_OTHER_ROWS = 25  # besides those that got worse
_MOST_SEEDS = 8
_STYLE_OF = {"failed": "red", "worse": "red", "stale": "yellow", "allowed": "", "better": "green"}
_STYLE_OF_VERDICT = {"failed": "red", "stale": "yellow", "passed": "green", "updated": "green"}
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|~&!#$@]|:(?=//|[\w+-]+:)|(?<=www)\.")


def check_tables(check: BaselineCheck) -> Iterator[Table | Text]:
    """What changed, why, and last the verdict."""
    yield from details(check)
    yield Text(f"\n{verdict(check)}", style=f"bold {_STYLE_OF_VERDICT[check.verdict]}")
    if next_step := advice(check):
        yield Text(next_step)


def details(check: BaselineCheck) -> Iterator[Table | Text]:
    for standing in check.standings:
        score = standing.score
        errors = (
            f" That is {counted(score.errors, 'error')} in {counted(score.required, 'crossing')}, "
            f"ACC {percent(score.accuracy)}."
        )
        result = marked(result_of(standing), check.comparison.simulated_share)
        yield Text(result + errors * (not standing.failures))
    if worse := check.having("worse"):
        yield from _miscounts(check)
        yield from untraced(check.comparison.only(finding.scenario for finding in worse))
    if check.having("worse", "allowed", "better"):
        yield _changes(check)
    first_failures = {finding.counter: finding for finding in reversed(check.having("failed"))}
    for finding in first_failures.values():
        yield Text(f"{finding.scenario}: {description(finding)}", style="red")
    stale: dict[str, dict[str, None]] = {}
    for finding in () if check.updated else check.having("stale"):
        stale.setdefault(finding.reason, {})[finding.scenario] = None
    for reason, scenarios in stale.items():
        yield Text(f"Not compared, since {reason}: {_listed(list(scenarios))}.", style="yellow")
    yield from unseen({trial.scenario: trial.gaps for trial in check.comparison.trials})
    yield from hints(standing.hint for standing in check.standings)


def _miscounts(check: BaselineCheck) -> Iterator[Table | Text]:
    """Those of the trials that got worse by the most: the new ones, and then the others."""
    new, unknown, old = (
        [each for each in check.miscounts if each.miscount.is_new is state]
        for state in (True, None, False)
    )
    where, share = "in the trials that got worse by the most", check.comparison.simulated_share
    if new:
        yield traced_table(new, f"New miscounts, {where}", share)
    if unknown:
        yield traced_table(unknown, f"Miscounts that may be new or old, {where}", share)
        yield Text("This baseline does not say when its miscounts were. Its next --update will.")
    if old:
        yield Text(
            f"Those trials also have {counted(len(old), 'old miscount')}, which the baseline "
            "accepts. --json lists old and new.",
            style="dim",
        )


def verdict(check: BaselineCheck) -> str:
    return marked(_verdict(check), check.comparison.simulated_share)


def _verdict(check: BaselineCheck) -> str:
    scenarios = len({finding.scenario for finding in check.findings})
    worse, failed, stale = (
        len({finding.scenario for finding in check.having(status)})
        for status in ("worse", "failed", "stale")
    )
    of_all = f"of {counted(scenarios, 'scenario')}"
    if check.updated:
        return f"Updated: {check.baseline} now holds these results."
    if failed:
        return f"Failed: the code crashed in {failed} {of_all}."
    if worse:
        return f"Failed: {worse} {of_all} got worse."
    if stale:
        return f"The baseline is out of date for {stale} {of_all}. This is not a regression."
    beyond = " beyond the allowance" * bool(check.having("allowed"))
    return f"Passed: none {of_all} got worse{beyond}."


def advice(check: BaselineCheck) -> str:
    if check.updated:
        return "Commit it."
    if check.having("failed"):
        return "A baseline cannot be updated until the code runs on every trial."
    if check.having("worse"):
        return "The --report page shows why. To accept these results, add --update."
    if check.having("stale"):
        return "Run with --update on code that you trust, and commit the baseline."
    return "Some got better. To keep the gain, run with --update." * bool(check.having("better"))


def description(finding: Finding) -> str:
    """One finding in a sentence."""
    seeds = f"seed{'s' * (len(finding.seeds) != 1)} {_listed(sorted(finding.seeds))}"
    if finding.status == "failed":
        return f"crashed at {seeds}: {finding.reason}"
    if finding.status == "stale":
        return f"not compared, since {finding.reason}"
    changes = f"errors {_change(finding.errors)}, miscounts {_change(finding.miscounts)}"
    return f"{changes}; worse at {seeds}" if finding.seeds else changes


def check_markdown(check: BaselineCheck) -> str:
    """The same as the terminal shows, for a CI job's summary or a comment."""
    parts = [f"## pigsim check\n\n**{_escaped(verdict(check))}** {_escaped(advice(check))}".strip()]
    for block in details(check):
        parts.append(_markdown_table(block) if isinstance(block, Table) else _escaped(block))
    return "\n\n".join(parts) + "\n"


def _changes(check: BaselineCheck) -> Table:
    labels, others = check.labels, check.worst("allowed", "better")
    names_counters, left_out = len(labels) > 1, len(others) - _MOST_OTHER_ROWS
    more = f", less {left_out} that passed and are in --json" * (left_out > 0)
    title = marked(f"Changes from the baseline{more}", check.comparison.simulated_share)
    table = plain_table(title, "Scenario")
    add_text_columns(table, *[label_heading(labels.values())] * names_counters, "Result")
    for heading in ("Crossings", "Errors", "Miscounts"):
        table.add_column(Text(heading), justify="right", no_wrap=True)
    add_text_columns(table, "Worse at seeds")
    for finding in check.worst("worse") + others[:_MOST_OTHER_ROWS]:
        table.add_row(
            *map(Text, [finding.scenario, *[labels[finding.counter]] * names_counters]),
            Text(finding.status, style=_STYLE_OF[finding.status]),
            str(finding.crossings),
            _change(finding.errors),
            _change(finding.miscounts),
            _listed(sorted(finding.seeds)),
        )
    return table


def _change(change: Change) -> str:
    return str(change.now) if change.before == change.now else f"{change.before} to {change.now}"


def _listed(items: Sequence[object]) -> str:
    more = f" and {len(items) - _MOST_SEEDS} more" * (len(items) > _MOST_SEEDS)
    return ", ".join(map(str, items[:_MOST_SEEDS])) + more


def _markdown_table(table: Table) -> str:
    columns = table.columns
    rules = ["---:" if column.justify == "right" else "---" for column in columns]
    rows = zip(*([column.header, *column.cells] for column in columns), strict=True)
    heading, *body = ([_escaped(cell) for cell in row] for row in rows)
    lines = (f"| {' | '.join(cells)} |" for cells in (heading, rules, *body))
    return "\n".join([f"### {_escaped(getattr(table, 'heading', ''))}", "", *lines])


def _escaped(text: object) -> str:
    """Text on one line, in which nothing is markup."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(str(text).split()))
