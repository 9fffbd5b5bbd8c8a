"""`pigsim.check`."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from pigsim.api.outputs import inputs_of
from pigsim.api.stages import Stage, as_list, is_built_in, stage_name
from pigsim.api.trials import (
    Named,
    find_sources,
    is_path,
    load_sources,
    make_contenders,
    refuse_fixed,
    seed_range,
    workers_for,
)
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Line
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.harness.ranking.comparison import Comparison
from pigsim.harness.ranking.experiment import Experiment
from pigsim.harness.regression.baseline import Baseline, Plan, load_baseline, save_baseline
from pigsim.harness.regression.findings import Allowance, Check, findings_of, scenarios_gone
from pigsim.harness.trials.parallel import Progress
from pigsim.harness.trials.trial import Source
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.sim.clip import Clip
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import plain_values

DEFAULT_BASELINE = "pigsim-baseline.json"
# A fault that strikes once in hundreds of crossings needs a clip that has as many.
CHECKED_SUITES = ("paper", "herded", "hard", "long")

_DEFAULT_PLAN = Plan(CHECKED_SUITES, (DEFAULT_COUNTER,), (DEFAULT_TRACKER,), 5, 0)
_TRIALS_TRACED = 3


def check(
    scenarios: Named | Sequence[Named] | None = None,
    counters: Stage | Sequence[Stage] | None = None,
    trackers: Stage | Sequence[Stage] | None = None,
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
    tally: tuple[int, int] | None = None,
    report: AnyPath | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    force: bool = False,
) -> Check:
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
    named = as_list(scenarios) if scenarios else [_found(name, folder) for name in stored.scenarios]
    counters = _stages(counters, stored.counters, "counter", baseline)
    trackers = _stages(trackers, stored.trackers, "tracker", baseline)
    given = {
        "scenarios": tuple(_stored_name(each, folder) for each in named),
        "counters": tuple(map(stage_name, counters)),
        "trackers": tuple(map(stage_name, trackers)),
        **{"seeds": seeds, "first_seed": first_seed, "settings": plain_values(settings or None)},
        **{"line": line, "frame_size_px": frame_size_px, "fps": fps, "tally": tally},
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
        [*inputs_of(named, [*counters, *trackers]), None if update else baseline],
        kinds.BASELINE.at(baseline if update else None),
        kinds.PAGE.at(report),
        force=force,
    )
    contenders = make_contenders(counters, trackers)
    refuse_fixed(plan.settings, contenders)
    # The baseline's own options may describe scenarios that this run leaves out.
    has_options = any((settings, line, frame_size_px, fps, tally))
    experiment = Experiment(
        _sources(named, plan, load_sources if has_options else find_sources),
        seed_range(plan.seeds, plan.first_seed),
        contenders,
        workers_for([*counters, *trackers], workers),
    )
    trials = experiment.run(progress)
    current = Baseline.of(plan, trials)
    simulated = {source.name for source in experiment.sources if isinstance(source, Scenario)}
    findings = list(findings_of(trials, accepted or current, simulated, allowance))
    if accepted is not None and plan.scenarios == accepted.plan.scenarios:
        findings += scenarios_gone(trials, accepted)
    result = Check(os.fspath(baseline), tuple(findings), Comparison(trials).standings)
    if update and not result.having("failed"):
        save_baseline(current, baseline)
        result = replace(result, updated=True)
    else:
        worst = result.worst_trials("worse")[:_TRIALS_TRACED]
        result = replace(result, miscounts=experiment.trace(worst))
    if report is not None:
        from pigsim.report.pages import write_check_page

        write_check_page(report, result, trials, experiment)
    return result


def _stages(
    given: Stage | Sequence[Stage] | None, stored: Sequence[str], role: str, baseline: AnyPath
) -> list[Stage]:
    if given:
        return as_list(given)
    if not all(map(is_built_in, stored)):
        options = " ".join(f"--{role} {shlex.quote(name)}" for name in stored)
        raise InputError(
            f"{baseline}: was made with a {role} that is not built in, and a baseline never runs "
            f"code. Name it yourself, if you trust it: {options}"
        )
    return list(stored)


def _stored_name(named: Named, folder: Path) -> str:
    """A name that means the same from any working folder and on any machine."""
    if isinstance(named, Scenario | Clip):
        return named.name
    if not is_path(named):
        return os.fspath(named)
    relative = Path(os.path.relpath(named, folder)).as_posix()
    return relative if relative.startswith("../") else f"./{relative}"


def _found(stored_name: str, folder: Path) -> str:
    is_relative = stored_name.startswith(("./", "../"))
    return os.path.join(folder, stored_name) if is_relative else stored_name  # noqa: PTH118


def _sources(named: Sequence[Named], plan: Plan, load: Callable[..., list[Source]]) -> list[Source]:
    """The sources, with each recording named as the baseline names its path."""
    stored_name_of = {
        Path(each): stored_name.removeprefix("./")
        for each, stored_name in zip(named, plan.scenarios, strict=True)
        if not isinstance(each, Scenario | Clip)
    }
    sources = load(named, plan.settings, plan.line, plan.frame_size_px, plan.fps, plan.tally)
    return [
        replace(each, name=stored_name_of.get(Path(each.name), each.name))
        if isinstance(each, Clip)
        else each
        for each in sources
    ]
