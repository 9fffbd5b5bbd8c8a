"""`pigsim.stress`."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pigsim import counting, harness, sim
from pigsim.api.compare import DEFAULT_COUNTERS
from pigsim.api.outputs import inputs_of
from pigsim.api.stages import Stage, as_list, code_fingerprint, stage_files
from pigsim.api.sweep_axes import axes_of
from pigsim.api.sweep_grid import Grid, densities_that_fit
from pigsim.api.trials import (
    Named,
    load_sources,
    make_contenders,
    refuse_fixed,
    seed_range,
    workers_for,
)
from pigsim.counting.cache_folder import cache_folder
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, write_csv
from pigsim.counting.gate import Line
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.harness.sweep.checkpoint import Checkpoint
from pigsim.harness.sweep.curves import Stress, Value
from pigsim.harness.sweep.totals import SweepTotals, run_sweep, trial_count
from pigsim.harness.trials.parallel import Progress
from pigsim.harness.trials.trial import fixed_for
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.sim.scenario import Scenario

DEFAULT_SCENARIO = Scenario(name="corridor")
MAX_TRIALS = 100_000_000


def stress(
    scenarios: Named | Sequence[Named] = DEFAULT_SCENARIO,
    counters: Stage | Sequence[Stage] = DEFAULT_COUNTERS,
    trackers: Stage | Sequence[Stage] = DEFAULT_TRACKER,
    *,
    vary: Mapping[str, str | Iterable[Value]] | None = None,
    accuracy: float = 0.99,
    seeds: int = 20,
    first_seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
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
    counters, trackers = as_list(counters), as_list(trackers)
    check_outputs(
        inputs_of(scenarios, [*counters, *trackers]),
        kinds.SWEEP_TABLE.at(csv),
        kinds.PAGE.at(report),
        force=force,
    )
    sources = load_sources(scenarios, settings, line, frame_size_px, fps)
    if vary is None:
        vary = {"density": densities_that_fit(sources, make_contenders(counters, trackers))}
    axes = axes_of(vary)
    for key in axes.keys() & (settings or {}).keys():
        raise InputError(f"{key}: is both set and varied. Keep one.")
    grid, seed_list = Grid.of(axes, sources, counters, trackers), seed_range(seeds, first_seed)
    refuse_fixed(settings or {}, grid.setups[0].contenders)
    if (trials := trial_count(grid.setups, seed_list)) > MAX_TRIALS:
        raise InputError(f"a sweep has at most {MAX_TRIALS:,} trials, and this has {trials:,}.")
    stages = [*counters, *trackers]
    pool = workers_for(stages, workers, scheduler)

    names = [stage for stage in stages if isinstance(stage, str)]
    fingerprint = _fingerprint(grid, seed_list, stage_files(*names))
    checkpoint = Checkpoint(_progress_file(csv, fingerprint), fingerprint)
    # Nothing tells whether a class that was given in Python has changed since the last run.
    can_resume = len(names) == len(stages)
    totals = (checkpoint.load() if can_resume else None) or SweepTotals.empty(grid.setups)
    if totals.trials and on_resume is not None:
        on_resume(totals.trials, trials)
    after_trial = checkpoint.save_if_due if can_resume else None
    run_sweep(grid.setups, seed_list, pool, totals, after_trial, progress)

    cells, idle_axes = tuple(grid.cells(totals)), tuple(grid.idle_axes(totals))
    fixed = fixed_for(sources, grid.setups[0].contenders)
    result = Stress(axes, accuracy, cells, trials, idle_axes, fixed)
    if csv is not None:
        rows = list(result.rows())
        write_csv(csv, list(rows[0]), (list(row.values()) for row in rows))
    if report is not None:
        from pigsim.report.pages import write_stress_page

        write_stress_page(report, result, grid.explain_worst)
    checkpoint.remove()
    return result


def _progress_file(csv: AnyPath | None, fingerprint: str) -> Path:
    """Beside the CSV file, unless that is a device or a file of the user's has the name."""
    if csv is not None and not (Path(csv).is_char_device() or Path(csv).is_fifo()):
        beside = Path(f"{os.fspath(csv)}.progress")
        if not beside.exists() or kinds.SWEEP_PROGRESS.wrote(beside):
            return beside
    return cache_folder("sweeps") / fingerprint


def _fingerprint(grid: Grid, seeds: range, users_files: Sequence[str]) -> str:
    """A hash of all that decides a sweep's results: its plan, the user's code and pigsim's."""
    digest = hashlib.sha256(repr(seeds).encode())
    for source in (source for setup in grid.setups for source in setup.sources):
        if isinstance(source, Scenario):
            digest.update(repr(source).encode())
        else:
            digest.update(repr([source.name, source.gate, source.input_hash()]).encode())
            digest.update(b"".join(column.tobytes() for column in vars(source.truth).values()))
    for each in grid.setups[0].contenders:
        code = [code_fingerprint(factory) for factory in (each.make_counter, each.make_tracker)]
        digest.update(repr([each.name, each.tracker_name, *code]).encode())
    folders = [Path(package.__path__[0]) for package in (counting, harness, sim)]
    our_files = sorted(file for folder in folders for file in folder.rglob("*.py"))
    for file in [*map(Path, filter(os.path.isfile, users_files)), *our_files]:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:32]
