"""`pigsim.check`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Line
from pigsim.counting.io.layout import Names
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.counting.settings import as_list
from pigsim.harness.regression.baseline import Plan, load_baseline
from pigsim.harness.regression.findings import Allowance, BaselineCheck, checked
from pigsim.harness.trials.parallel import Progress
from pigsim.harness.trials.trial import seed_range
from pigsim.inputs.baselines import found_name, named_as_stored, stored_name, trusted_stages
from pigsim.inputs.scenarios import ScenarioNames, ScenarioOptions
from pigsim.inputs.stages import StageNames, stage_name
from pigsim.inputs.trials import refuse_idle_tracker, resolve_trials
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import plain_values

DEFAULT_BASELINE = "pigsim-baseline.json"
# A fault that strikes once in hundreds of crossings needs a clip that has as many.
CHECKED_SUITES = ("paper", "herded", "hard", "long")

_DEFAULT_PLAN = Plan(CHECKED_SUITES, (DEFAULT_COUNTER,), (DEFAULT_TRACKER,), 5, 0)


def check(
    scenarios: ScenarioNames | None = None,
    counters: StageNames | None = None,
    trackers: StageNames | None = None,
    *,
    baseline: AnyPath = DEFAULT_BASELINE,
    update: bool = False,
    allow: int | str = 0,
    seeds: int | None = None,
    first_seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    columns: Names = None,
    classes: Names = None,
    tally: tuple[int, int] | None = None,
    report: AnyPath | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    force: bool = False,
) -> BaselineCheck:
    """Run a baseline's trials again, and find the scenarios that got worse.

    A scenario may have `allow` more errors: a number, or a share of its crossings such as "0.5%".
    With `update`, the results become the baseline. The other arguments are those of `compare`,
    and what is left out is taken from the baseline, except that it never names code to run.
    """
    allowance, folder = Allowance.parse(allow), Path(baseline).parent
    if not (update or Path(baseline).exists()):
        raise InputError(f"{baseline}: there is no baseline yet. Add --update to write one.")
    is_new = update and not kinds.BASELINE.wrote(Path(baseline))
    accepted = None if is_new else load_baseline(baseline)
    stored = _DEFAULT_PLAN if accepted is None else accepted.plan
    names = (
        as_list(scenarios) if scenarios else [found_name(name, folder) for name in stored.scenarios]
    )
    named = resolve_trials(
        names,
        trusted_stages(counters, stored.counters, "counter", baseline),
        trusted_stages(trackers, stored.trackers, "tracker", baseline),
    )
    options = ScenarioOptions.of(settings, (line, frame_size_px, fps), columns, classes, tally)
    given = {
        "scenarios": tuple(stored_name(each, folder) for each in names),
        "counters": tuple(map(stage_name, named.counters)),
        "trackers": tuple(map(stage_name, named.trackers)),
        **{"seeds": seeds, "first_seed": first_seed, "settings": plain_values(settings or None)},
        **{"line": line, "frame_size_px": frame_size_px, "fps": fps, "tally": tally},
        **{"columns": options.layout.columns or None, "classes": options.layout.classes or None},
    }
    if update and scenarios:  # what described the old scenarios need not suit the new
        stored = Plan(*msgspec.structs.astuple(stored)[:5])
    plan = msgspec.structs.replace(stored, **{k: v for k, v in given.items() if v is not None})
    if not update and (plan.seeds, plan.first_seed) != (stored.seeds, stored.first_seed):
        raise InputError(
            f"{baseline}: has {stored.seeds} seeds from {stored.first_seed}, and only the same "
            "seeds can be compared. Leave out --seeds and --seed, or add --update."
        )
    check_outputs(
        [*named.files, None if update else baseline],
        kinds.BASELINE.at(baseline if update else None),
        kinds.PAGE.at(report),
        force=force,
    )
    # The baseline's own options may describe scenarios that this run leaves out.
    named.scenarios.refuse_unused(options)
    if (seeds not in (None, 1) or first_seed) and not named.scenarios.holds(Scenario):
        raise InputError("--seeds and --seed do not apply to recordings, which are counted once.")
    gate = plan.line, plan.frame_size_px, plan.fps
    options = ScenarioOptions.of(plan.settings, gate, plan.columns, plan.classes, plan.tally)
    experiment = named.experiment(options, seed_range(plan.seeds, plan.first_seed), workers)
    experiment = replace(experiment, sources=named_as_stored(experiment.sources, names, folder))
    refuse_idle_tracker(trackers, experiment.sources)
    trials = experiment.run(progress)
    result = checked(experiment, trials, plan, accepted, allowance, baseline, update=update)
    if report is not None:
        from pigsim.report.pages import write_check_page

        write_check_page(report, result, trials, experiment)
    return result
