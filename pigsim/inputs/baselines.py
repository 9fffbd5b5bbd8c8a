"""What a check runs: what the user names, and for the rest what the baseline names."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import msgspec

from pigsim.counting.errors import InputError
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.counting.settings import as_list
from pigsim.harness.ranking.experiment import Experiment
from pigsim.harness.regression.baseline import Baseline, Plan, load_baseline
from pigsim.harness.trials.trial import seed_range
from pigsim.inputs.scenarios import ScenarioName, ScenarioNames, ScenarioOptions, is_path
from pigsim.inputs.stages import StageName, StageNames, is_built_in, stage_name
from pigsim.inputs.trials import refuse_idle_tracker, resolve_trials
from pigsim.outputs.kinds import BASELINE
from pigsim.sim.clip import Clip
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import plain_values

# A fault that strikes once in hundreds of crossings needs a clip that has as many.
CHECKED_SUITES = ("paper", "herded", "hard", "long")

_DEFAULT_PLAN = Plan(CHECKED_SUITES, (DEFAULT_COUNTER,), (DEFAULT_TRACKER,), 5, 0)


def accepted_baseline(path: Path, *, update: bool) -> Baseline | None:
    """None for one that is yet to be written."""
    if not (update or path.exists()):
        raise InputError(f"{path}: there is no baseline yet. Add --update to write one.")
    return None if update and not BASELINE.wrote(path) else load_baseline(path)


class NamedCheck:
    def __init__(
        self,
        path: Path,
        accepted: Baseline | None,
        scenarios: ScenarioNames | None,
        counters: StageNames | None,
        trackers: StageNames | None,
    ) -> None:
        self._path, self._has_scenarios, self._trackers = path, bool(scenarios), trackers
        self._stored = stored = _DEFAULT_PLAN if accepted is None else accepted.plan
        self._names = as_list(scenarios or list(map(self._found, stored.scenarios)))
        counters = counters or self._trusted(stored.counters, "counter")
        trackers = trackers or self._trusted(stored.trackers, "tracker")
        self.trials = resolve_trials(self._names, counters, trackers)

    def plan(
        self, options: ScenarioOptions, seeds: int | None, first_seed: int | None, *, update: bool
    ) -> Plan:
        """The stored plan with what was given. Its own options may suit scenarios left out now."""
        stored, named = self._stored, self.trials
        named.scenarios.refuse_unused(options)
        if (seeds not in (None, 1) or first_seed) and not named.scenarios.holds(Scenario):
            raise InputError("--seeds and --seed do not apply to recordings, which run once.")
        given = {
            "scenarios": tuple(map(self._stored_name, self._names)),
            "counters": tuple(map(stage_name, named.counters)),
            "trackers": tuple(map(stage_name, named.trackers)),
            "settings": plain_values(options.settings or None),
            "columns": options.layout.columns or None,
            "classes": options.layout.classes or None,
        } | dict(asdict(options.spec), seeds=seeds, first_seed=first_seed, tally=options.tally)
        if update and self._has_scenarios:  # what described the old ones need not suit the new
            stored = Plan(*msgspec.structs.astuple(stored)[:5])
        plan = msgspec.structs.replace(stored, **{k: v for k, v in given.items() if v is not None})
        if not update and (plan.seeds, plan.first_seed) != (stored.seeds, stored.first_seed):
            raise InputError(
                f"{self._path}: has {stored.seeds} seeds from {stored.first_seed}, and only the "
                "same seeds can be compared. Leave out --seeds and --seed, or add --update."
            )
        return plan

    def experiment(self, plan: Plan, workers: int | None) -> Experiment:
        """Its recordings are named as the baseline names their paths."""
        gate = plan.line, plan.frame_size_px, plan.fps
        options = ScenarioOptions.of(plan.settings, gate, plan.columns, plan.classes, plan.tally)
        planned = self.trials.experiment(options, seed_range(plan.seeds, plan.first_seed), workers)
        refuse_idle_tracker(self._trackers, planned.sources)
        paths = (name for name in self._names if isinstance(name, str | os.PathLike))
        stored = {Path(path): self._stored_name(path).removeprefix("./") for path in paths}
        sources = [
            replace(s, name=stored.get(Path(s.name), s.name)) if isinstance(s, Clip) else s
            for s in planned.sources
        ]
        return replace(planned, sources=sources)

    def _trusted(self, stored: Sequence[str], role: str) -> Sequence[StageName]:
        if not all(map(is_built_in, stored)):
            options = " ".join(f"--{role} {shlex.quote(name)}" for name in stored)
            raise InputError(
                f"{self._path}: was made with a {role} that is not built in, and a baseline never "
                f"runs code. Name it yourself, if you trust it: {options}"
            )
        return stored

    def _stored_name(self, name: ScenarioName) -> str:
        """A name that means the same from any working folder and on any machine."""
        if not isinstance(name, str | os.PathLike):
            return str(getattr(name, "name", name))
        if not is_path(name):
            return os.fspath(name)
        relative = Path(os.path.relpath(name, self._path.parent)).as_posix()
        return relative if relative.startswith("../") else f"./{relative}"

    def _found(self, stored: str) -> str:
        is_relative = stored.startswith(("./", "../"))
        return os.path.join(self._path.parent, stored) if is_relative else stored  # noqa: PTH118
