"""Contenders on sources at some seeds: the trials that `compare` and `check` run and revisit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pigsim.harness.explain.blame import Explanation, Tracer
from pigsim.harness.explain.miscounts import Miscount
from pigsim.harness.trials.crashes import run_trials
from pigsim.harness.trials.parallel import Progress, Workers, run_all
from pigsim.harness.trials.trial import (
    ClipSource,
    Contender,
    Trial,
    clip_of,
    plan_trials,
)


class Revisit(NamedTuple):
    """A trial to look into, and the names of the contenders to look at."""

    scenario: str
    seed: int
    names: Sequence[str]


class Traced(NamedTuple):
    scenario: str
    seed: int
    counter: str
    miscount: Miscount

    def as_json(self) -> dict[str, Any]:
        trial = {"scenario": self.scenario, "seed": self.seed, "counter": self.counter}
        return trial | self.miscount.as_json()


@dataclass(frozen=True)
class Experiment:
    sources: Sequence[ClipSource]
    seeds: range
    contenders: Sequence[Contender]
    workers: Workers

    def run(self, progress: Progress | None = None, *, tracking: bool = False) -> tuple[Trial, ...]:
        plan = plan_trials(self.sources, self.seeds)
        return run_trials(plan, self._marked, self.workers, progress, tracking=tracking)

    def explain(self, revisit: Revisit) -> list[Explanation]:
        """Run a trial again, keeping its boxes and tracing its miscounts."""
        return _explained(self.source_of(revisit), revisit, self._marked)

    def trace(
        self, revisits: Iterable[Revisit], progress: Progress | None = None
    ) -> tuple[Traced, ...]:
        """Every miscount of some trials, each with the stage at fault."""
        tasks = [(self.source_of(each), each) for each in revisits]
        contenders = self._marked  # so that the job does not carry every source to a worker

        def job(task: tuple[ClipSource, Revisit]) -> list[Traced]:
            return [each for run in _explained(*task, contenders) for each in _traced_in(run)]

        found = run_all(job, tasks, self.workers, total=len(tasks), progress=progress)
        return tuple(traced for trial in found for traced in trial)

    def source_of(self, revisit: Revisit) -> ClipSource:
        return self._by_name[revisit.scenario]

    @cached_property
    def _marked(self) -> list[Contender]:
        """With any crash that a run has met, so that a replay does not let it end this process."""
        return list(self.contenders)

    @cached_property
    def _by_name(self) -> dict[str, ClipSource]:
        return {source.name: source for source in self.sources}


def _traced_in(run: Explanation) -> list[Traced]:
    return [Traced(run.clip.name, run.clip.seed, run.name, each) for each in run.miscounts]


def _explained(
    source: ClipSource, revisit: Revisit, contenders: Sequence[Contender]
) -> list[Explanation]:
    tracer = Tracer(clip_of(source, revisit.seed, contenders))
    by_name = {contender.name: contender for contender in contenders}
    return [tracer.explain(by_name[name]) for name in revisit.names if name in by_name]
