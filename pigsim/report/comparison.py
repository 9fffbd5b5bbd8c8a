"""A comparison as terminal tables."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from pigsim.harness.ranking.comparison import Comparison
from pigsim.harness.scoring.score import Score
from pigsim.harness.trials.trial import label_of
from pigsim.report.blame import blame_tables
from pigsim.report.tables import counted, hints, label_heading, percent, plain_table, stacked

_PAPER_SUITE = [f"paper/{number}" for number in range(1, 10)]
_MOST_ROWS_OF_A_SUITE = 12


class _PaperRow(NamedTuple):
    tp: tuple[int, int]
    fp: tuple[int, int]
    fn: tuple[int, int]


# The first paper's Table 5, with its two misprints corrected from its own totals.
_TABLE_5 = {
    "line": _PaperRow(tp=(184, 42), fp=(3, 0), fn=(9, 19)),
    "region": _PaperRow(tp=(188, 44), fp=(4, 0), fn=(5, 17)),
    "hmtc": _PaperRow(tp=(191, 61), fp=(0, 0), fn=(2, 0)),
}


def comparison_tables(comparison: Comparison) -> Iterator[RenderableType]:
    """The ranking, its verdict, errors by scenario, and the first paper's table if it applies."""
    yield _ranking(comparison)
    yield _legend(comparison)
    yield from _notes(comparison)
    if comparison.miscounts is not None:
        yield from blame_tables(comparison.miscounts, comparison.labels)
    if comparison.tracking:
        yield _tracking(comparison)
    if len(comparison.scenarios) > 1:
        yield _errors_by_scenario(comparison)
    has_paper_suite = set(_PAPER_SUITE) <= set(comparison.scenarios)
    if has_paper_suite and any(name in _TABLE_5 for name in comparison.names):
        yield _beside_table_5(comparison.only(_PAPER_SUITE))
        yield Text(
            "Not like for like: the paper counted real video, by a rule that it does not fully "
            "state. Ours are simulated, and are means over seeds.",
            style="dim",
        )
    yield from hints(standing.hint for standing in comparison.standings)


def _tracking(comparison: Comparison) -> Table:
    table = plain_table("Tracking", "Tracker", "MOTA", "MOTP", "IDF1", "IDSW", "HOTA")
    for name, score in sorted(comparison.tracking.items(), key=lambda item: -item[1].hota):
        mota, motp, idf1, hota = (
            percent(share, 1) for share in (score.mota, score.motp, score.idf1, score.hota)
        )
        table.add_row(Text(name), mota, motp, idf1, str(score.idsw), hota)
    return table


def _ranking(comparison: Comparison) -> Table:
    truth = max((each.score for each in comparison.standings), key=lambda score: score.required)
    table = plain_table(
        f"{counted(truth.clips, 'trial')}: {truth.required_forward:,} forward and "
        f"{truth.required_backward:,} backward crossings",
        label_heading(comparison.labels.values()),
        *("ACC", "95% CI", "AE", "Exact", "Missed", "Extra", "Error F/B/net", "TP", "FP", "FN"),
    )
    for place, standing in enumerate(comparison.standings):
        score, interval = standing.score, standing.accuracy_interval
        table.add_row(
            Text(standing.label),
            percent(score.accuracy),
            "-" if interval is None else f"{100 * interval[0]:.1f}-{100 * interval[1]:.1f}",
            str(score.errors),
            percent(score.exact_share, 0),
            str(score.missed),
            str(score.extra),
            f"{score.forward_error}/{score.backward_error}/{score.net_error}",
            str(score.tp_forward + score.tp_backward),
            str(score.fp_forward + score.fp_backward),
            str(score.fn_forward + score.fn_backward),
            style="bold" if place == 0 else None,
        )
    return table


def _legend(comparison: Comparison) -> Text:
    optional = percent(comparison.standings[0].score.optional_share, 1)
    return Text(
        "AE is the error in the clips' totals, and ACC is 1 - AE / crossings. Exact is the share "
        "of clips with no error. Missed and extra are single events, which can cancel in a total. "
        f"{optional} of true events are optional.",
        style="dim",
    )


def verdict(comparison: Comparison) -> str | None:
    """Who leads, and whether the margin is real."""
    margin = comparison.margin
    if comparison.standings[0].score.required == 0:
        return "No pig crosses this line, so only false counts show. Try another --line."
    if margin is None:
        return None
    leader, rival = comparison.labels[margin.leader], comparison.labels[margin.rival]
    if margin.fewer_errors == 0:
        return f"{leader} and {rival} tie, so there is no real margin."
    judgement = "The margin is real" if margin.is_real else "The margin may be chance"
    return (
        f"{leader} leads, with {counted(margin.fewer_errors, 'fewer error')} than "
        f"{rival}. {judgement} (paired test over trials, p = {margin.p_value:.2g})."
    )


def declared_camera(fixed: Mapping[str, object]) -> Iterator[Text]:
    """A note, if the scenarios were not filmed as written."""
    if fixed:
        settings = ", ".join(f"{key}={value}" for key, value in fixed.items())
        yield Text(
            f"To suit what is declared, every counter's scenarios were filmed with {settings}.",
            style="yellow",
        )


def own_trackers(trackers: Mapping[str, str | None]) -> Iterator[Text]:
    """A note, if counters were given different tracks and the user did not ask for that."""
    unasked = {each for name, each in trackers.items() if label_of(name, each) != name}
    if len(unasked) > 1:
        yield Text(
            "Each counter ran behind the tracker that pigsim count gives it. "
            "To give all the same tracks, add --tracker.",
            style="dim",
        )


def _notes(comparison: Comparison) -> Iterator[Text]:
    if sentence := verdict(comparison):
        yield Text(sentence)
    yield from own_trackers(comparison.trackers)
    yield from declared_camera(comparison.fixed)
    for standing in comparison.standings:
        for trial in comparison.trials if standing.failures else ():
            if (outcome := trial.outcomes[standing.name]).failure:
                saved = f"\nIts input is saved as {outcome.saved_input}" * bool(outcome.saved_input)
                yield Text(
                    f"{standing.label} failed in {counted(standing.failures, 'trial')}, first on "
                    f"{trial.scenario} at seed {trial.seed}: {outcome.failure}{saved}",
                    style="red",
                )
                break


def _errors_by_scenario(comparison: Comparison) -> Table:
    names = [standing.name for standing in comparison.standings]
    headings = (stacked(standing.label) for standing in comparison.standings)
    table = plain_table("Errors (AE) by scenario", "Scenario", "Crossings", *headings)
    for label, scenarios in rows_of_scenarios(comparison.scenarios).items():
        part = comparison.only(scenarios)
        scores = [part.total(name) for name in names]
        fewest = min(score.errors for score in scores)
        cells = (Text(str(s.errors), style="bold" if s.errors == fewest else "") for s in scores)
        table.add_row(Text(label), str(scores[0].required), *cells)
    return table


def rows_of_scenarios(scenarios: list[str]) -> dict[str, list[str]]:
    """A row for each scenario, except that a long suite shares one."""
    suites: dict[str, list[str]] = {}
    for scenario in scenarios:
        suites.setdefault(scenario.rpartition("/")[0], []).append(scenario)
    rows = {}
    for suite, members in suites.items():
        if suite and len(members) > _MOST_ROWS_OF_A_SUITE and len(suites) > 1:
            rows[f"{suite} ({len(members)})"] = members
        else:
            rows |= {member: [member] for member in members}
    return rows


def _beside_table_5(paper_suite: Comparison) -> Table:
    table = plain_table(
        "The paper suite beside the first paper's Table 5",
        "Counter",
        *("Source", "TP F/B", "FP F/B", "FN F/B", "AE F/B", "AE", "ACC"),
    )
    for name, (tp, fp, fn) in _TABLE_5.items():
        if name in paper_suite.names:
            required = (tp[0] + fn[0], tp[1] + fn[1])
            published = Score(len(_PAPER_SUITE), 0, *required, 0, *tp, *fp, *fn)
            table.add_row(name, "paper", *_table_5_cells(published, 0))
            ours = _table_5_cells(paper_suite.total(name), 1)
            table.add_row(Text(paper_suite.labels[name]), "pigsim", *ours)
    return table


def _table_5_cells(score: Score, digits: int) -> list[str]:
    def mean(total: int) -> str:
        return f"{total * len(_PAPER_SUITE) / score.clips:.{digits}f}"

    pairs = [
        (score.tp_forward, score.tp_backward),
        (score.fp_forward, score.fp_backward),
        (score.fn_forward, score.fn_backward),
        (score.forward_error, score.backward_error),
    ]
    both_ways = (f"{mean(forward)}/{mean(backward)}" for forward, backward in pairs)
    return [*both_ways, mean(score.errors), percent(score.accuracy)]
