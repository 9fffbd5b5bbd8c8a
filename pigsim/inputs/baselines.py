"""What a check runs: what the user names, and for the rest what the baseline names."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.counting.settings import as_list
from pigsim.harness.ranking.experiment import Experiment
from pigsim.harness.regression.baseline import Baseline, Plan, load_baseline
from pigsim.harness.trials.trial import seed_range
from pigsim.inputs.scenarios import ScenarioName, ScenarioNames, ScenarioOptions, is_path
from pigsim.inputs.stages import (
    SCRIPT_PREFIX,
    StageName,
    StageNames,
    is_built_in,
    is_script,
    stage_name,
)
from pigsim.inputs.trials import refuse_idle_tracker, resolve_trials
from pigsim.outputs.kinds import BASELINE
from pigsim.sim.clip import Clip
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import plain_values

# A fault that strikes once in hundreds of crossings needs a clip that has as many.
CHECKED_SUITES = ("paper", "herded", "hard", "long")

_DEFAULT_PLAN = Plan(CHECKED_SUITES, (DEFAULT_COUNTER,), (DEFAULT_TRACKER,), 5, 0)
_DEFAULT_VIDEO_PLAN = Plan(("paper",), (DEFAULT_COUNTER,), (DEFAULT_TRACKER,), 1, 0)


class VideoChoices(NamedTuple):
    """What the user says of counting pictures. None leaves it to the baseline."""

    video: bool | None = None
    commands: Sequence[str] = ()
    model: AnyPath | None = None
    reid: AnyPath | None = None
    look: Mapping[str, Any] | None = None


def accepted_baseline(path: Path, *, update: bool) -> Baseline | None:
    """None for one that is yet to be written."""
    if not (update or path.exists()):
        raise InputError(f"{path}: there is no baseline yet. Add --update to write one.")
    return None if update and not BASELINE.wrote(path) else load_baseline(path)


def _option(role: str, name: str) -> str:
    role, name = ("script", name.removeprefix(SCRIPT_PREFIX)) if is_script(name) else (role, name)
    return f"--{role} {shlex.quote(name)}"


class NamedCheck:
    def __init__(
        self,
        path: Path,
        accepted: Baseline | None,
        scenarios: ScenarioNames | None,
        counters: StageNames | None,
        trackers: StageNames | None,
        choices: VideoChoices,
    ) -> None:
        if any(choices[1:]) and choices.video is False:
            raise InputError("--command, --model, --reid and --look need video. Remove --no-video.")
        self._choices = choices._replace(video=True) if any(choices) else choices
        default = _DEFAULT_VIDEO_PLAN if self._choices.video else _DEFAULT_PLAN
        self._path, self._has_scenarios, self._trackers = path, bool(scenarios), trackers
        self._stored = stored = default if accepted is None else accepted.plan
        self._names = as_list(scenarios or list(map(self._found, stored.scenarios)))
        if not (counters or choices.commands):
            counters = self._trusted(stored.counters, "counter", stored.commands)
        counters = counters or ()
        if not trackers and all(map(is_script, as_list(counters))):
            trackers = DEFAULT_TRACKER
        trackers = trackers or self._trusted(stored.trackers, "tracker")
        self.trials = resolve_trials(self._names, counters, trackers, choices.commands)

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
            "video": self._choices.video,
            "commands": tuple(named.commands),
            "model": self._choices.model and self._relative(self._choices.model),
            "reid": self._choices.reid and self._relative(self._choices.reid),
            "look": plain_values(self._choices.look or None),
        } | dict(asdict(options.spec), seeds=seeds, first_seed=first_seed, tally=options.tally)
        if update and self._has_scenarios:  # what described the old ones need not suit the new
            stored = Plan(*msgspec.structs.astuple(stored)[:5])
        if self._choices.video is False:
            stored = msgspec.structs.replace(stored, model=None, reid=None, look={})
        if all(map(is_script, named.counters)):  # which bring their own models
            stored = msgspec.structs.replace(stored, model=None, reid=None)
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
        seeds = seed_range(plan.seeds, plan.first_seed)
        paths = (name for name in self._names if isinstance(name, str | os.PathLike))
        stored = {Path(path): self._stored_name(path).removeprefix("./") for path in paths}
        if plan.video:
            return self._on_video(plan, options, seeds, workers, stored)
        planned = self.trials.experiment(options, seeds, workers)
        refuse_idle_tracker(self._trackers, planned.sources)
        sources = [
            replace(s, name=stored.get(Path(s.name), s.name)) if isinstance(s, Clip) else s
            for s in planned.sources
        ]
        # Code that ends its process must not be able to end the check, which might then pass.
        return replace(planned, sources=sources, workers=replace(planned.workers, is_isolated=True))

    def models(self, plan: Plan) -> list[str | None]:
        return [name and self._found(name) for name in (plan.model, plan.reid)]

    def _on_video(
        self,
        plan: Plan,
        options: ScenarioOptions,
        seeds: range,
        workers: int | None,
        names: Mapping[Path, str],
    ) -> Experiment:
        from pigsim.edge.settings import VideoSettings
        from pigsim.inputs.video_trials import Filming, VideoExperiment

        if options.layout or options.tally is not None:
            raise InputError("--columns, --classes and --tally do not apply to --video.")
        model, reid = self.models(plan)
        filming = Filming(VideoSettings(model, reid_model=reid, threads=workers), plan.look)
        return replace(VideoExperiment.of(self.trials, options, seeds, filming), names=names)

    def _trusted(
        self, stored: Sequence[str], role: str, commands: Sequence[str] = ()
    ) -> Sequence[StageName]:
        if commands or not all(map(is_built_in, stored)):
            named = [*((role, name) for name in stored), *(("command", each) for each in commands)]
            options = " ".join(_option(*each) for each in named)
            raise InputError(
                f"{self._path}: was made with a {role} that is not built in, and a baseline never "
                f"runs code. Name it yourself, if you trust it: {options}"
            )
        return stored

    def _stored_name(self, name: ScenarioName) -> str:
        """A name that means the same from any working folder and on any machine."""
        if not isinstance(name, str | os.PathLike):
            return str(getattr(name, "name", name))
        return self._relative(name) if is_path(name) else os.fspath(name)

    def _relative(self, path: AnyPath) -> str:
        relative = Path(os.path.relpath(path, self._path.parent)).as_posix()
        return relative if relative.startswith("../") else f"./{relative}"

    def _found(self, stored: str) -> str:
        is_relative = stored.startswith(("./", "../"))
        return os.path.join(self._path.parent, stored) if is_relative else stored  # noqa: PTH118
