"""`pigsim.stress`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pigsim.api.compare import DEFAULT_COUNTERS
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, write_csv
from pigsim.counting.gate import Line
from pigsim.counting.io.layout import Names
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.harness.sweep.axes import axes_of
from pigsim.harness.sweep.curves import Stress, Value
from pigsim.harness.sweep.grid import Grid, densities_that_fit
from pigsim.harness.sweep.progress import SweepProgress
from pigsim.harness.trials.parallel import Progress
from pigsim.harness.trials.trial import seed_range
from pigsim.inputs.scenarios import ScenarioNames, ScenarioOptions
from pigsim.inputs.stages import StageNames, stage_files
from pigsim.inputs.trials import refuse_idle_tracker, resolve_trials
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.sim.scenario import Scenario

DEFAULT_SCENARIO = Scenario(name="corridor")


def stress(
    scenarios: ScenarioNames = DEFAULT_SCENARIO,
    counters: StageNames = DEFAULT_COUNTERS,
    trackers: StageNames = DEFAULT_TRACKER,
    *,
    vary: Mapping[str, str | Iterable[Value]] | None = None,
    accuracy: float = 0.99,
    seeds: int = 20,
    first_seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    columns: Names = None,
    classes: Names = None,
    csv: AnyPath | None = None,
    report: AnyPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    on_resume: Callable[[int, int], None] | None = None,
    force: bool = False,
) -> Stress:
    """Sweep settings, and find where each counter falls below `accuracy`.

    `vary` gives values for a scenario's dotted keys, `counter.KEY` or `tracker.KEY`, and every
    combination is run; without it, density is swept. `scheduler` is a Dask scheduler's address.
    `csv` and `report` are files to write. The other arguments are those of `compare`.

    A sweep that was stopped goes on from where it was, and tells `on_resume` how many of its
    trials were done. One with a class in place of a name starts again.
    """
    if not 0 < accuracy <= 1:
        raise InputError(f"accuracy {accuracy:g}: give a share, such as 0.99, or 99%.")
    named = resolve_trials(scenarios, counters, trackers)
    options = ScenarioOptions.of(settings, (line, frame_size_px, fps), columns, classes)
    check_outputs(named.files, kinds.SWEEP_TABLE.at(csv), kinds.PAGE.at(report), force=force)
    named.scenarios.refuse_unused(options)
    experiment = named.experiment(options, seed_range(seeds, first_seed), workers, scheduler)
    axes = axes_of({"density": densities_that_fit(experiment)} if vary is None else vary)
    for key in axes.keys() & (settings or {}).keys():
        raise InputError(f"{key}: is both set and varied. Keep one.")
    is_mixed = len({each.tracker_name for each in experiment.contenders}) > len(named.trackers)
    if is_mixed and any(key.startswith("tracker.") for key in axes):
        raise InputError(
            "--vary tracker.KEY: these counters have different trackers. "
            "Add --tracker, to say whose setting it is."
        )
    grid = Grid.of(axes, experiment, named.contenders)
    sources = [source for setup in grid.setups for source in setup.sources]
    refuse_idle_tracker(trackers, sources, axes)
    # Nothing tells whether a class that was given in Python has changed since the last run.
    can_resume = all(isinstance(stage, str) for stage in named.stages)
    files = stage_files(*named.stages)
    saved = SweepProgress(grid.setups, experiment.seeds, files, csv) if can_resume else None
    result = grid.run(accuracy, saved, progress, on_resume)
    if csv is not None:
        rows = list(result.rows())
        write_csv(csv, list(rows[0]), (list(row.values()) for row in rows))
    if report is not None:
        from pigsim.report.pages import write_stress_page

        write_stress_page(report, result, grid.explain_worst)
    if saved is not None:
        saved.remove()
    return result
