"""What the pages of `compare`, `check` and `stress` hold."""

import dataclasses
import statistics
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from pigsim.counting.files import AnyPath
from pigsim.harness.explain.blame import Explanation
from pigsim.harness.explain.disagreements import Disagreement
from pigsim.harness.ranking.comparison import Comparison, miscounts_in
from pigsim.harness.ranking.experiment import Experiment, Revisit
from pigsim.harness.regression.findings import BaselineCheck, Finding
from pigsim.harness.sweep.curves import Cell, Curve, Stress
from pigsim.harness.trials.trial import ClipSource, Trial
from pigsim.report import check as check_text
from pigsim.report import comparison as comparison_text
from pigsim.report import stress as stress_text
from pigsim.report.blame import untraced
from pigsim.report.charts import Chart, Point, Ranking
from pigsim.report.comparison import (
    comparison_tables,
    per_load,
    rows_of_scenarios,
    telling_interval,
)
from pigsim.report.disagreements import disagreement_tables
from pigsim.report.page import Headline, Tone, write_page
from pigsim.report.replay import Replay
from pigsim.report.tables import counted, marked, percent
from pigsim.sim.scenario import Herd, Scenario

_MOST_REPLAYS = 4
_MOST_RUNS_IN_A_REPLAY = 8
_MOST_SEEDS_PLOTTED = 100
_MOST_CHARTS = 12
_TONE_OF: dict[str, Tone] = {"failed": "bad", "stale": "warning"}


def write_comparison_page(path: AnyPath, comparison: Comparison, experiment: Experiment) -> None:
    best, headline = comparison.standings[0], comparison_text.headline(comparison)
    has_crash = any(standing.failures for standing in comparison.standings)
    facts = [
        (percent(best.score.exact_share, 1), "of loads exact"),
        (per_load(best.score), "net error a load"),
        (percent(best.score.accuracy), f"accuracy of {best.label}"),
    ] * (not has_crash)
    notes = [] if comparison.miscounts is not None else untraced(comparison)
    write_page(
        path,
        "pigsim compare",
        Headline(headline, "bad" if has_crash else "plain", [*facts, *_sizes(comparison)]),
        *_comparison_charts(comparison, experiment.sources),
        *(Replay.of(experiment.explain(revisit)) for revisit in _worth_replaying(comparison)),
        *notes,
        *(block for block in comparison_tables(comparison) if str(block) != headline),
    )


def write_check_page(path: AnyPath, check: BaselineCheck, experiment: Experiment) -> None:
    comparison, worst = check.comparison, check.worst("worse", "failed")[:_MOST_REPLAYS]
    replays = [_replay_of(finding, experiment) for finding in worst] or [
        Replay.of(experiment.explain(revisit)) for revisit in _worth_replaying(comparison)
    ]
    facts = [(str(len(check.having(status))), status) for status in ("worse", "better", "same")]
    tone, details = _TONE_OF.get(check.verdict, "good"), list(check_text.details(check))
    _, *tables = comparison_tables(comparison)  # the details have its headline
    write_page(
        path,
        "pigsim check",
        Headline(check_text.verdict(check), tone, [*facts, *_sizes(comparison)]),
        *details,
        *replays,
        *_comparison_charts(comparison, experiment.sources),
        *(block for block in tables if block not in details),
    )


def _replay_of(finding: Finding, experiment: Experiment) -> Replay:
    """A trial that got worse, without the miscounts that the baseline accepts."""
    run = finding.explained(experiment)
    new = tuple(each for each in run.miscounts if each.is_new is not False)
    if len(new) == len(run.miscounts):
        return Replay.of([run])
    title = f"{finding.scenario}, seed {run.clip.seed}: new miscounts only"
    return Replay.of([dataclasses.replace(run, miscounts=new)], title)


def write_stress_page(
    path: AnyPath, stress: Stress, explain_worst: Callable[[Cell], Explanation | None]
) -> None:
    first = stress.curves[0]
    crossings = sum(cell.score.required for cell in stress.cells if cell.counter == first.counter)
    facts = [(f"{stress.trials:,}", "trials"), (f"{crossings:,}", "true crossings")]
    replays = []
    for curve in stress.curves[:_MOST_REPLAYS]:
        cell = _telling_cell(curve, stress.accuracy)
        if (run := explain_worst(cell)) is not None:
            point = stress_text.at(dict(zip(stress.axes, cell.point, strict=True)))
            replays.append(Replay.of([run], f"{point}, seed {run.clip.seed}, {run.label}"))
    write_page(
        path,
        "pigsim stress",
        Headline(stress_text.headline(stress), "plain", facts),
        *_stress_charts(stress),
        stress_text.limits_table(stress),
        *stress_text.stress_notes(stress),
        *replays,
        stress_text.accuracy_table(stress),
    )


def write_disagreement_page(path: AnyPath, found: Sequence[Disagreement]) -> None:
    moments = counted(sum(len(each.moments) for each in found), "disagreement")
    share = statistics.fmean(each.runs[0].clip.is_simulated for each in found)
    most_first = sorted(found, key=lambda each: -len(each.moments))
    write_page(
        path,
        "pigsim compare",
        Headline(marked(f"{moments} in {counted(len(found), 'log')} with no truth.", share)),
        *map(Replay.of_disagreement, most_first[:_MOST_REPLAYS]),
        *disagreement_tables(found),
    )


def _sizes(comparison: Comparison) -> list[tuple[str, str]]:
    crossings = max(standing.score.required for standing in comparison.standings)
    numbers = (len(comparison.scenarios), len(comparison.trials), crossings)
    things = ("scenario", "trial", "true crossing")
    return [(f"{n:,}", thing + "s" * (n != 1)) for n, thing in zip(numbers, things, strict=True)]


def _comparison_charts(
    comparison: Comparison, sources: Sequence[ClipSource]
) -> Iterator[Ranking | Chart]:
    rows = [
        (standing.label, standing.score.accuracy, telling_interval(standing))
        for standing in comparison.standings
        if standing.score.accuracy is not None and not standing.failures
    ]
    if not rows:
        return
    note = "Bars are errors, so shorter is better. Whiskers are 95% intervals."
    yield Ranking(marked("Ranking", comparison.simulated_share), rows, note)
    series: dict[str, list[Point]] = {label: [] for label, _, _ in rows}
    labels = comparison.labels
    for about, part in _parts(comparison):
        density = round(statistics.fmean(trial.pigs_in_view for trial in part.trials), 1)
        for each in part.standings:
            if (accuracy := each.score.accuracy) is not None and labels[each.name] in series:
                point = Point(density, accuracy, telling_interval(each), about)
                series[labels[each.name]].append(point)
    # A line would suggest that density explains what differs between unlike scenarios.
    is_joined = len(sources) > 1 and len({_apart_from_density(each) for each in sources}) == 1
    note = "Point at a dot to see what it is. To vary density alone, use pigsim stress."
    title = marked("Accuracy against density", comparison.simulated_share)
    x_label = "mean pigs in view"
    yield Chart(title, x_label, series, note="" if is_joined else note, is_joined=is_joined)


def _parts(comparison: Comparison) -> Iterator[tuple[str, Comparison]]:
    """The comparison on each scenario, or on the first seeds of a lone one."""
    if len(comparison.scenarios) > 1:
        for label, scenarios in rows_of_scenarios(comparison.scenarios).items():
            yield label, comparison.only(scenarios)
    else:
        for trial in comparison.trials[:_MOST_SEEDS_PLOTTED]:
            yield f"{trial.scenario}, seed {trial.seed}", Comparison((trial,))


def _apart_from_density(source: ClipSource) -> ClipSource:
    if not isinstance(source, Scenario):
        return source
    herd = replace(source.herd, pigs_in_view=Herd().pigs_in_view)
    return replace(source, name="", description="", stream=0, herd=herd)


def _worth_replaying(comparison: Comparison) -> list[Revisit]:
    """The first contender's worst trial in each of its worst scenarios, or else the others'."""
    names = comparison.names[:_MOST_RUNS_IN_A_REPLAY]
    worst: dict[str, Trial] = {}
    for trial in sorted(comparison.trials, key=lambda t: [-miscounts_in(t, n) for n in names]):
        worst.setdefault(trial.scenario, trial)
    chosen = list(worst.values())[:_MOST_REPLAYS]
    return [Revisit(trial.scenario, trial.seed, names) for trial in chosen]


def _stress_charts(stress: Stress) -> Iterator[Chart]:
    swept, is_lone = next(iter(stress.axes)), len(stress.names) == 1
    panels: dict[str, dict[str, list[Point]]] = {}
    for curve in stress.curves:
        held = stress_text.at(curve.held)
        # A lone counter's curves share a chart.
        panel, line = (curve.label, held) if held and is_lone else (held, curve.label)
        panels.setdefault(panel, {})[line] = [
            Point(cell.point[0], cell.accuracy, cell.accuracy_interval)
            for cell in curve.cells
            if cell.accuracy is not None
        ]
    note = "Bands are 95% intervals, and the dashed line is the target. Click a name to hide it."
    for panel, series in list(panels.items())[:_MOST_CHARTS]:
        title = f"Accuracy against {swept}" + f", with {panel}" * bool(panel)
        if any(series.values()):
            yield Chart(marked(title, stress.simulated_share), swept, series, stress.accuracy, note)


def _telling_cell(curve: Curve, accuracy: float) -> Cell:
    """Where a curve first falls below the target, or else where it has the most errors."""
    below = (cell for cell in curve.cells if cell.is_below(accuracy) and cell.worst_trial)
    return next(below, max(curve.cells, key=lambda cell: cell.score.errors))
