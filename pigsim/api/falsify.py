"""`pigsim.falsify`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from pigsim.api.outputs import inputs_of
from pigsim.api.stages import Stage, stage_name, started_ahead
from pigsim.api.trials import make_contender, seed_range
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.counting.settings import suggestion
from pigsim.harness.checks.check import Subject
from pigsim.harness.checks.conduct_checks import hint_for
from pigsim.harness.explain.blame import Explanation, explain
from pigsim.harness.falsifying.attempt import Way
from pigsim.harness.falsifying.scripts import TrackQuality
from pigsim.harness.falsifying.search import Found, search
from pigsim.harness.falsifying.story import story
from pigsim.harness.trials.case import Case, save_case
from pigsim.harness.trials.failed_inputs import case_path
from pigsim.harness.trials.trial import Contender
from pigsim.harness.trials.verdict import Verdict
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.sim.scenario import FORMAT_VERSION, Scenario
from pigsim.sim.scenario_values import changed_values

DEFAULT_SCENES = 300
MAX_SCENES = 1_000_000


@dataclass(frozen=True, eq=False)
class Counterexample:
    """A shrunk scene that the counter gets wrong."""

    way: Way
    scenario: Scenario
    case: Case
    verdict: Verdict
    explanation: Explanation
    path: Path | None = None  # where the case was saved

    @property
    def pigs(self) -> int:
        return len(self.scenario.pigs)

    @property
    def faults(self) -> int:
        return len(self.scenario.faults.placed) if self.scenario.faults else 0

    @property
    def seconds(self) -> float:
        return len(self.case.clip.observed.frames) / self.case.clip.gate.fps

    def as_json(self) -> dict[str, Any]:
        return {
            "way": self.way,
            "tracker": self.explanation.tracker,
            "pigs": self.pigs,
            "faults": self.faults,
            "seconds": round(self.seconds, 2),
            "story": story(self.scenario),
            **self.verdict.as_json(),
            "miscounts": self.explanation.as_json()["miscounts"],
            "path": self.path and str(self.path),
        }


@dataclass(frozen=True)
class Falsification:
    """What a search found: at most one scene for each way of going wrong."""

    counter: str
    seed: int
    scenes: int  # counted before the shrinking began
    counterexamples: tuple[Counterexample, ...]
    hint: str | None = None  # a slip that would explain them

    def as_json(self) -> dict[str, Any]:
        return {
            "counter": self.counter,
            "seed": self.seed,
            "scenes": self.scenes,
            "found": bool(self.counterexamples),
            "hint": self.hint,
            "cases": [each.as_json() for each in self.counterexamples],
        }


def falsify(
    counter: Stage,
    tracks: str | None = None,
    *,
    tracker: Stage | None = None,
    scenes: int = DEFAULT_SCENES,
    seed: int = 0,
    out: AnyPath | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Falsification:
    """Search simulated scenes for one that a counter gets wrong, and shrink it.

    `tracks` is "perfect", "faulty", or "detected" for a detector's errors through `tracker`. By
    default `scenes` scenes of perfect tracks are tried, and then as many of faulty ones. Cases are
    saved in the folder `out`. The result depends only on the arguments.
    """
    if not 1 <= scenes <= MAX_SCENES:
        raise InputError(f"scenes: give 1 to {MAX_SCENES:,}, not {scenes}.")
    qualities = _qualities(tracks, tracker)
    check_outputs(inputs_of((), [counter, tracker]), kinds.FOLDER.at(out))
    contender = make_contender(counter, tracker or DEFAULT_TRACKER)
    contender = replace(
        contender,
        make_counter=started_ahead(contender.make_counter),
        make_tracker=started_ahead(contender.make_tracker),
    )
    finds, counted = search(contender, qualities, scenes, seed_range(1, seed)[0], progress)
    if not counted:
        raise InputError(
            f"{contender.name}: no scene could be built with the camera that it declares. "
            "Check supports.frame_size_px, or raise --scenes."
        )
    found = [_counterexample(each, contender) for each in finds]
    if out is not None:
        found = [_saved(each, contender.name, out) for each in found]
    hint = hint_for(Subject(contender.name, contender.make_counter)) if found else None
    return Falsification(stage_name(counter), seed, counted, tuple(found), hint)


def _qualities(tracks: Any, tracker: Stage | None) -> tuple[TrackQuality, ...]:
    if tracks is None:
        return ("perfect", "faulty") if tracker is None else ("detected",)
    if tracks not in get_args(TrackQuality):
        raise InputError(f"tracks {tracks!r}: {suggestion(tracks, get_args(TrackQuality))}")
    if tracker is not None and tracks != "detected":
        raise InputError(f"no tracker runs on {tracks} tracks. Remove --tracker or --tracks.")
    return (tracks,)


def _counterexample(found: Found, contender: Contender) -> Counterexample:
    scenario, verdict = found.shrunk.scenario, found.shrunk.verdict
    origin: dict[str, Any] = {"counter": contender.counter_name}
    if scenario.faults is None:
        origin["tracker"] = contender.tracker_name
    script = {"version": FORMAT_VERSION, **changed_values(scenario)}
    clip = replace(verdict.clip, name=f"{contender.name}, {found.way}")
    description = " ".join(story(scenario))
    about = {"result": str(verdict), "seed": found.shrunk.seed, "scenario": script}
    case = Case(clip, description, origin | about)
    return Counterexample(found.way, scenario, case, verdict, explain(clip, contender))


def _saved(found: Counterexample, name: str, out: AnyPath) -> Counterexample:
    path = case_path(out, found.case.clip, name, found.way)
    return replace(found, path=save_case(found.case, path))
