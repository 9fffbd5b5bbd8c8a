"""`pigsim.compare` and `pigsim.disagreements`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pigsim.api.field_logs import tallied_log
from pigsim.api.outputs import inputs_of
from pigsim.api.stages import Stage, as_list
from pigsim.api.trials import (
    Named,
    load_sources,
    make_contenders,
    refuse_fixed,
    seed_range,
    workers_for,
)
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Line
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.harness.explain.disagreements import Disagreement, disagreement_on
from pigsim.harness.ranking.comparison import Comparison
from pigsim.harness.ranking.experiment import Experiment
from pigsim.harness.trials.parallel import Progress
from pigsim.harness.trials.trial import fixed_for
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs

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
    scenarios: Named | Sequence[Named] = DEFAULT_SUITES,
    counters: Stage | Sequence[Stage] = DEFAULT_COUNTERS,
    trackers: Stage | Sequence[Stage] = DEFAULT_TRACKER,
    *,
    seeds: int = 5,
    first_seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    tally: tuple[int, int] | None = None,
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
    truth, tally sheets, or one log whose forward and backward totals are `tally`. Each scenario
    runs at `seeds` seeds from `first_seed`, changed by the dotted keys of `settings`. `line`,
    `frame_size_px` and `fps` apply to recordings. The result does not depend on `workers`.

    With `tracking`, it also holds each tracker's MOTA, MOTP, IDF1, IDSW and HOTA, and with `why`,
    every miscount and the stage at fault. `report` is an HTML file to write, and `force` lets it
    replace a file that is no such report.
    """
    counters, trackers = as_list(counters), as_list(trackers)
    check_outputs(inputs_of(scenarios, [*counters, *trackers]), kinds.PAGE.at(report), force=force)
    contenders = make_contenders(counters, trackers)
    refuse_fixed(settings or {}, contenders)
    experiment = Experiment(
        load_sources(scenarios, settings, line, frame_size_px, fps, tally),
        seed_range(seeds, first_seed),
        contenders,
        workers_for([*counters, *trackers], workers),
    )
    fixed = fixed_for(experiment.sources, contenders)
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
    counters: Stage | Sequence[Stage] = DEFAULT_COUNTERS[:2],
    trackers: Stage | Sequence[Stage] = DEFAULT_TRACKER,
    *,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    report: AnyPath | None = None,
    force: bool = False,
) -> list[Disagreement]:
    """For each MOTChallenge file or folder, the moments at which a counter differs from the first.

    No truth is needed. `report` is an HTML file to write, with a replay of each moment.
    """
    counters, trackers = as_list(counters), as_list(trackers)
    check_outputs(inputs_of(logs, [*counters, *trackers]), kinds.PAGE.at(report), force=force)
    contenders = make_contenders(counters, trackers)
    found = []
    for log in as_list(logs):
        clip = tallied_log(log, 0, 0, line=line, frame_size_px=frame_size_px, fps=fps)
        if len(contenders) < 2:
            raise InputError(
                "a log with no truth needs two counters to disagree. Give --counter twice, "
                "or add --tally FORWARD,BACKWARD."
            )
        found.append(disagreement_on(clip, contenders))
    if report is not None:
        from pigsim.report.pages import write_disagreement_page

        write_disagreement_page(report, found)
    return found
