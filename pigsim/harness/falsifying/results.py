"""What a search for a miscounted scene found, as cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.harness.checks.check import Subject
from pigsim.harness.checks.conduct_checks import hint_for
from pigsim.harness.explain.blame import Explanation, explain
from pigsim.harness.falsifying.attempt import Attempt, Way
from pigsim.harness.falsifying.scripts import TrackQuality
from pigsim.harness.falsifying.search import search
from pigsim.harness.falsifying.story import story
from pigsim.harness.trials.case import Case, save_case
from pigsim.harness.trials.failed_inputs import case_path
from pigsim.harness.trials.parallel import Progress
from pigsim.harness.trials.trial import Contender
from pigsim.harness.trials.verdict import Verdict
from pigsim.sim.scenario import FORMAT_VERSION, Scenario
from pigsim.sim.scenario_values import changed_values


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
            "miscounts": [miscount.as_json() for miscount in self.explanation.miscounts],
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


def falsification(
    contender: Contender,
    qualities: Sequence[TrackQuality],
    scenes: int,
    seed: int,
    out: AnyPath | None,
    progress: Progress | None,
) -> Falsification:
    finds, counted = search(contender, qualities, scenes, seed, progress)
    if not counted:
        raise InputError(
            f"{contender.name}: no scene could be built with the camera that it declares. "
            "Check supports.frame_size_px, or raise --scenes."
        )
    found = [_counterexample(way, shrunk, contender, out) for way, shrunk in finds.items()]
    hint = hint_for(Subject(contender.name, contender.make_counter)) if found else None
    return Falsification(contender.name, seed, counted, tuple(found), hint)


def _counterexample(
    way: Way, shrunk: Attempt, contender: Contender, out: AnyPath | None
) -> Counterexample:
    scenario, verdict = shrunk.scenario, shrunk.verdict
    origin: dict[str, Any] = {"counter": contender.counter_name}
    if scenario.faults is None:
        origin["tracker"] = contender.tracker_name
    script = {"version": FORMAT_VERSION, **changed_values(scenario)}
    clip = replace(verdict.clip, name=f"{contender.name}, {way}")
    description = " ".join(story(scenario))
    about = {"result": str(verdict), "seed": shrunk.seed, "scenario": script}
    case = Case(clip, description, origin | about)
    path = None if out is None else save_case(case, case_path(out, clip, contender.name, way))
    return Counterexample(way, scenario, case, verdict, explain(clip, contender), path)
