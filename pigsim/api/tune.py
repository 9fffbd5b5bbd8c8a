"""`pigsim.tune`."""

from collections.abc import Mapping, Sequence
from typing import Any

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Line
from pigsim.counting.io.layout import Names
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.counting.settings import suggestion
from pigsim.harness.trials.parallel import Progress
from pigsim.harness.trials.trial import seed_range
from pigsim.harness.tuning.clips import split
from pigsim.harness.tuning.judging import OBJECTIVES
from pigsim.harness.tuning.pairs import tune_pairs
from pigsim.harness.tuning.results import Tuning
from pigsim.harness.tuning.search import Knob
from pigsim.inputs.scenarios import ScenarioNames, ScenarioOptions, resolve_scenarios
from pigsim.inputs.stages import StageNames
from pigsim.inputs.trials import refuse_idle_tracker, resolve_trials
from pigsim.inputs.tunables import ROLES, GivenRanges, parse_ranges, tunables
from pigsim.outputs.guard import check_outputs

DEFAULT_COUNTERS = ("hmtc", "twoway", "line", "region", "oneway")
MAX_BUDGET = 10_000


def tune(
    scenarios: ScenarioNames,
    counters: StageNames = DEFAULT_COUNTERS,
    trackers: StageNames = DEFAULT_TRACKER,
    *,
    ranges: GivenRanges | None = None,
    keep: str | None = None,
    budget: int = 200,
    objective: str = "errors",
    seeds: int = 10,
    first_seed: int = 0,
    report_seeds: int = 10,
    hold_out: ScenarioNames = (),
    settings: Mapping[str, Any] | None = None,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    columns: Names = None,
    classes: Names = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Tuning:
    """Search the settings of each tracker and counter together, and report on other clips.

    Each pair tries `budget` settings, on `seeds` seeds from `first_seed`, and is then judged as
    shipped and as tuned on the next `report_seeds`. A third of any recordings are kept for the
    report too. If `hold_out` names scenarios or recordings, the report is on those alone.

    Built-ins have ranges already. `ranges` gives others, as in `{"counter.band": (0.05, 0.4),
    "tracker.fuse_score": [True, False]}`, and `keep` names a role, "tracker" or "counter", to leave
    as it is. The result does not depend on `workers`.
    """
    given = parse_ranges(ranges or {})
    _check_options(budget, objective, keep, list(given))
    named = resolve_trials(scenarios, counters, trackers)
    options = ScenarioOptions.of(settings, (line, frame_size_px, fps), columns, classes)
    kept_back = resolve_scenarios(hold_out)
    check_outputs([*named.files, *kept_back.files])
    resolve_scenarios([named.scenarios, kept_back]).refuse_unused(options)
    experiment = named.experiment(options, seed_range(seeds, first_seed), workers)
    held_out = kept_back.load(options)
    refuse_idle_tracker(trackers, [*experiment.sources, *held_out], ranges or ())
    by_role = zip(ROLES, zip(*named.pairs, strict=True), strict=True)
    stages = [tunables(role, column, given) for role, column in by_role]
    later_seeds = seed_range(report_seeds, first_seed + seeds)
    plans = split(experiment.sources, held_out, experiment.seeds, later_seeds)
    return tune_pairs(experiment, stages, *plans, keep, budget, objective, progress)


def _check_options(budget: int, objective: str, keep: str | None, knobs: Sequence[Knob]) -> None:
    if not 1 <= budget <= MAX_BUDGET:
        raise InputError(f"budget: give 1 to {MAX_BUDGET:,} settings to try, not {budget}.")
    if objective not in OBJECTIVES:
        raise InputError(f"objective {objective!r}: {suggestion(objective, OBJECTIVES)}")
    if keep not in (None, *ROLES):
        raise InputError(f"--keep {keep}: {suggestion(str(keep), ROLES)}")
    if any(knob.role == keep for knob in knobs):
        raise InputError(f"--keep {keep} leaves it as it is, but it has a --range. Remove one.")
