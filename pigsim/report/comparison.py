"""A comparison as terminal tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from pigsim.counting.gap import Gap
from pigsim.harness.ranking.comparison import Comparison, Standing
from pigsim.harness.scoring.score import Score
from pigsim.harness.scoring.totals import NetTally
from pigsim.harness.trials.trial import label_of
from pigsim.report.blame import blame_tables
from pigsim.report.tables import (
    clock,
    counted,
    hints,
    label_heading,
    marked,
    percent,
    plain_table,
    stacked,
)

_PAPER_SUITE = [f"paper/{number}" for number in range(1, 10)]
_MOST_ROWS_OF_A_SUITE = 12
CRASHED = "crashed"
NEXT_STEPS = """
Try next:
  pigsim compare hard --why --report hard.html   replay each miscount, and see its cause
  pigsim compare --script 'count.py {video} {line}'   score your own script, unchanged
  pigsim verify mine.py:MyCounter   find where your own counter breaks
  pigsim check --counter mine.py:MyCounter --update   guard it in CI
  pigsim count VIDEO   count real pigs"""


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
    """The result, the ranking, errors by scenario, and the first paper's table if it applies."""
    yield Text(headline(comparison), style="bold")
    yield _ranking(comparison)
    yield _legend(comparison)
    yield from _notes(comparison)
    if comparison.miscounts is not None:
        yield from blame_tables(comparison, comparison.miscounts)
    if comparison.tracking:
        yield _tracking(comparison)
    if len(comparison.scenarios) > 1:
        yield _errors_by_scenario(comparison)
    has_paper_suite = set(_PAPER_SUITE) <= set(comparison.scenarios)
    published = [s.name for s in comparison.standings if s.name in _TABLE_5 and not s.failures]
    if has_paper_suite and published:
        yield _beside_table_5(comparison.only(_PAPER_SUITE), published)
        yield Text(
            "Not like for like: the paper counted real video, by a rule that it does not fully "
            "state. Ours are simulated, and are means over seeds.",
            style="dim",
        )
    yield from hints(standing.hint for standing in comparison.standings)


def _tracking(comparison: Comparison) -> Table:
    title = marked("Tracking", comparison.simulated_share)
    table = plain_table(title, "Tracker", "MOTA", "MOTP", "IDF1", "IDSW", "HOTA")
    for name, score in sorted(comparison.tracking.items(), key=lambda item: -item[1].hota):
        mota, motp, idf1, hota = (
            percent(share, 1) for share in (score.mota, score.motp, score.idf1, score.hota)
        )
        table.add_row(Text(name), mota, motp, idf1, str(score.idsw), hota)
    return table


def headline(comparison: Comparison) -> str:
    """How the best did, and who crashed."""
    best, *others = comparison.standings
    told = [best, *(each for each in others if each.failures)]
    return marked(" ".join(map(result_of, told)), comparison.simulated_share)


def result_of(standing: Standing) -> str:
    score = standing.score
    if standing.failures:
        trials = counted(score.clips, "trial")
        return f"{standing.label} {CRASHED} in {standing.failures:,} of {trials}."
    return (
        f"{standing.label} counted {score.exact_clips:,} of {counted(score.clips, 'load')} "
        f"exactly, with a net error of {per_load(score)} pigs a load."
    )


def per_load(score: Score) -> str:
    """The mean size of the error in a load's net total."""
    mean = score.net_error / score.clips
    return f"{mean:.2f}" if mean >= 0.01 or not mean else f"{mean:.1g}"


def telling_interval(standing: Standing) -> tuple[float, float] | None:
    """Its interval for ACC, unless too few pigs crossed for that to rule anything out."""
    interval = standing.accuracy_interval
    return interval if interval and interval[1] - interval[0] <= 1 else None


def _ranking(comparison: Comparison) -> Table:
    truth = max((each.score for each in comparison.standings), key=lambda score: score.required)
    crossings = (
        f"{truth.required_forward:,} forward and {truth.required_backward:,} backward crossings"
    )
    if any(isinstance(trial.truth, NetTally) for trial in comparison.trials):
        crossings = f"a net total of {truth.required_forward - truth.required_backward:,}"
    rows = [_figures(standing) for standing in comparison.standings]
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    if not any(map(telling_interval, comparison.standings)):
        headings = [heading for heading in headings if heading != "95% CI"]
    table = plain_table(
        marked(f"{counted(truth.clips, 'trial')}: {crossings}", comparison.simulated_share),
        *(label_heading(comparison.labels.values()), *headings),
    )
    for place, (standing, row) in enumerate(zip(comparison.standings, rows, strict=True)):
        style = "red" if standing.failures else "bold" if place == 0 else None
        table.add_row(Text(standing.label), *(row.get(each, "-") for each in headings), style=style)
    return table


def _figures(standing: Standing) -> dict[str, str]:
    """By heading, the figures that mean something for a contender."""
    score, interval = standing.score, telling_interval(standing)
    if standing.failures:
        return {"Exact loads": CRASHED}
    figures = {
        "Exact loads": percent(score.exact_share, 1),
        "Net error/load": per_load(score),
        "ACC": percent(score.accuracy),
        "95% CI": "-"
        if interval is None
        else f"{100 * interval[0]:.1f} to {100 * interval[1]:.1f}",
        "AE": str(score.errors),
    }
    if score.net_only_clips:
        return figures
    return figures | {
        "Missed": str(score.missed),
        "Extra": str(score.extra),
        "Error F/B/net": f"{score.forward_error}/{score.backward_error}/{score.net_error}",
        "TP": str(score.tp_forward + score.tp_backward),
        "FP": str(score.fp_forward + score.fp_backward),
        "FN": str(score.fn_forward + score.fn_backward),
    }


def _legend(comparison: Comparison) -> Text:
    scores = [each.score for each in comparison.standings if not each.failures]
    if not scores:
        return Text()
    sentences = [
        "Each trial is one load, and is exact if its totals have no error. AE is the error in "
        "the totals, and ACC is 1 - AE / crossings."
    ]
    if not all(score.net_only_clips for score in scores):
        sentences.append("Missed and extra are single events, which can cancel in a total.")
    if any(score.net_only_clips for score in scores):
        sentences.append("Where only a net total is known, it alone is judged.")
    if scores[0].optional:
        sentences.append(f"{percent(scores[0].optional_share, 1)} of true events are optional.")
    return Text(" ".join(sentences), style="dim")


def verdict(comparison: Comparison) -> str | None:
    """Who leads, and whether the margin is real."""
    margin = comparison.margin
    is_net = any(isinstance(trial.truth, NetTally) for trial in comparison.trials)
    if comparison.standings[0].score.required == 0 and not is_net:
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


def unseen(gaps_of_logs: Mapping[str, Sequence[Gap]]) -> Iterator[Text]:
    """A note on each log that has gaps."""
    for log, gaps in gaps_of_logs.items():
        if gaps:
            first = min(gaps)
            yield Text(
                f"{log} has {counted(len(gaps), 'gap')}, from {clock(first.start_s)}: "
                f"{first.reason}. Gaps are ignored here, so a pig that crossed in one may "
                "be missed by every counter. pigsim count lists them.",
                style="yellow",
            )


def _notes(comparison: Comparison) -> Iterator[Text]:
    if sentence := verdict(comparison):
        yield Text(sentence)
    yield from own_trackers(comparison.trackers)
    yield from declared_camera(comparison.fixed)
    yield from unseen({trial.scenario: trial.gaps for trial in comparison.trials})
    for standing in comparison.standings:
        for trial in comparison.trials if standing.failures else ():
            if (outcome := trial.outcomes[standing.name]).failure:
                saved = f"\nIts input is saved as {outcome.saved_input}" * bool(outcome.saved_input)
                yield Text(
                    f"{standing.label} {CRASHED} first on "
                    f"{trial.scenario} at seed {trial.seed}: {outcome.failure}{saved}",
                    style="red",
                )
                break


def _errors_by_scenario(comparison: Comparison) -> Table:
    names = [standing.name for standing in comparison.standings]
    headings = (stacked(standing.label) for standing in comparison.standings)
    title = marked("Errors (AE) by scenario", comparison.simulated_share)
    table = plain_table(title, "Scenario", "Crossings", *headings)
    for label, scenarios in rows_of_scenarios(comparison.scenarios).items():
        part = comparison.only(scenarios)
        errors = {each.name: each.score.errors for each in part.standings if not each.failures}
        fewest = min(errors.values(), default=0)
        cells = (
            Text(str(errors.get(name, CRASHED)), style="bold" * (errors.get(name) == fewest))
            for name in names
        )
        table.add_row(Text(label), str(part.total(names[0]).required), *cells)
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


def _beside_table_5(paper_suite: Comparison, names: Sequence[str]) -> Table:
    table = plain_table(
        "The simulated paper suite beside the first paper's Table 5",
        "Counter",
        *("Source", "TP F/B", "FP F/B", "FN F/B", "AE F/B", "AE", "ACC"),
    )
    for name, (tp, fp, fn) in _TABLE_5.items():
        if name in names:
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
