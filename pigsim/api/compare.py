"""`pigsim.compare`, `pigsim.disagreements` and `pigsim.tallied_log`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Line
from pigsim.counting.io.layout import Names
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.counting.settings import as_list
from pigsim.counting.supports import Totals
from pigsim.harness.explain.disagreements import Disagreement, disagreement_on
from pigsim.harness.ranking.comparison import Comparison
from pigsim.harness.trials.parallel import Progress
from pigsim.harness.trials.trial import fixed_for, seed_range
from pigsim.inputs.scenarios import ScenarioNames, ScenarioOptions, read_log
from pigsim.inputs.stages import StageNames
from pigsim.inputs.tally_sheets import log_at
from pigsim.inputs.trials import refuse_idle_tracker, resolve_trials
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.sim.clip import Clip

DEFAULT_SUITES = ("paper", "herded", "hard", "truckload", "random")
DEFAULT_COUNTERS = (
    "ledger",
    "hmtc",
    "twoway:anchor=center:threshold=5",
    "twoway",
    "line",
    "region",
    "oneway",
)


def compare(
    scenarios: ScenarioNames = DEFAULT_SUITES,
    counters: StageNames = DEFAULT_COUNTERS,
    trackers: StageNames = DEFAULT_TRACKER,
    *,
    seeds: int = 5,
    first_seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    columns: Names = None,
    classes: Names = None,
    tally: Totals | None = None,
    tracking: bool = False,
    why: bool = False,
    report: AnyPath | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    force: bool = False,
) -> Comparison:
    """Give every counter the same clips, and rank them against the truth.

    Each runs behind the tracker that `count` gives it. Name `trackers` to give all the same tracks.

    `scenarios` are TOML files, built-in names, suites, saved cases, MOTChallenge folders with
    truth, tally sheets, or one log whose `tally` is its forward and backward totals, or its net
    total. Each scenario runs at `seeds` seeds from `first_seed`, changed by the dotted keys of
    `settings`. `line`, `frame_size_px` and `fps` apply to recordings, as do the `columns` of their
    files and the `classes` that are pigs.
    The result does not depend on `workers`.

    With `tracking`, it also holds each tracker's MOTA, MOTP, IDF1, IDSW and HOTA, and with `why`,
    every miscount and the stage at fault. `report` is an HTML file to write, and `force` lets it
    replace a file that is no such report.
    """
    named = resolve_trials(scenarios, counters, trackers)
    options = ScenarioOptions.of(settings, (line, frame_size_px, fps), columns, classes, tally)
    check_outputs(named.files, kinds.PAGE.at(report), force=force)
    named.scenarios.refuse_unused(options)
    experiment = named.experiment(options, seed_range(seeds, first_seed), workers)
    refuse_idle_tracker(trackers, experiment.sources)
    fixed = fixed_for(experiment.sources, experiment.contenders)
    comparison = Comparison(experiment.run(progress, tracking=tracking), fixed=fixed)
    if why:
        comparison = replace(
            comparison, miscounts=experiment.trace(comparison.miscounted, progress)
        )
    if report is not None:
        from pigsim.report.pages import write_comparison_page

        write_comparison_page(report, comparison, experiment)
    return comparison


def disagreements(
    logs: AnyPath | Sequence[AnyPath],
    counters: StageNames = DEFAULT_COUNTERS[:2],
    trackers: StageNames = DEFAULT_TRACKER,
    *,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    columns: Names = None,
    classes: Names = None,
    report: AnyPath | None = None,
    force: bool = False,
) -> list[Disagreement]:
    """For each MOTChallenge file or folder, the moments at which a counter differs from the first.

    No truth is needed. `report` is an HTML file to write, with a replay of each moment.
    """
    named, found_logs = resolve_trials((), counters, trackers), list(map(log_at, as_list(logs)))
    options = ScenarioOptions.of(None, (line, frame_size_px, fps), columns, classes)
    files = (file for log in found_logs for file in log.source.files)
    check_outputs([*named.files, *files], kinds.PAGE.at(report), force=force)
    if len(contenders := named.contenders()) < 2:
        raise InputError(
            "a log with no truth needs two counters to disagree. Give --counter twice, "
            "or add --tally FORWARD,BACKWARD."
        )
    for each in contenders:
        if each.declarations[1].totals_only:
            raise InputError(f"{each.name} gives only totals, so it needs a tally. Add --tally.")
    clips = [read_log(log, options) for log in found_logs]
    refuse_idle_tracker(trackers, clips)
    found = [disagreement_on(clip, contenders) for clip in clips]
    if report is not None:
        from pigsim.report.pages import write_disagreement_page

        write_disagreement_page(report, found)
    return found


def tallied_log(
    log: AnyPath,
    forward: int | None = None,
    backward: int | None = None,
    *,
    net: int | None = None,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    columns: Names = None,
    classes: Names = None,
) -> Clip:
    """A MOTChallenge file or folder with the totals that a person counted, as a scenario.

    Give `forward` and `backward`, or `net` alone.
    """
    if net is None and forward is not None and backward is not None:
        totals: Totals = forward, backward
    elif net is not None and forward is None and backward is None:
        totals = net
    else:
        raise InputError(f"{log}: give its forward and backward totals, or its net total alone.")
    options = ScenarioOptions.of(None, (line, frame_size_px, fps), columns, classes)
    return read_log(log_at(log).with_totals(totals), options)
