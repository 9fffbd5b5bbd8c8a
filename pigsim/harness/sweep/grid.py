"""A sweep's grid: which clips and which contender each point and counter stand for."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.harness.explain.blame import Explanation, explain
from pigsim.harness.ranking.experiment import Experiment
from pigsim.harness.ranking.statistics import accuracy_interval
from pigsim.harness.sweep.curves import Cell, Stress, Value
from pigsim.harness.sweep.progress import SweepProgress
from pigsim.harness.sweep.totals import Setup, SweepTotals, run_sweep
from pigsim.harness.trials.fitting import fitted
from pigsim.harness.trials.parallel import Progress
from pigsim.harness.trials.trial import (
    ClipSource,
    Contender,
    clip_of,
    declarations_of,
    fixed_for,
    refuse_fixed,
    trial_count,
)
from pigsim.sim.installing import MOUNT_KEYS, mount_in, remounted
from pigsim.sim.mounting import UnusableCamera
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import most_pigs_in_view, prepare

MAX_SCENARIO_VARIANTS = 20_000
MAX_TRIALS = 100_000_000
_DENSEST = 50

Axes = Mapping[str, tuple[Value, ...]]


class _Place(NamedTuple):
    setup: int
    contender: int
    tracker: str | None  # without the settings that are swept


@dataclass(frozen=True)
class Grid:
    """Points that differ only in a counter's or tracker's settings share their clips."""

    experiment: Experiment
    axes: dict[str, tuple[Value, ...]]
    setups: list[Setup]
    scene_axes: Axes
    places: dict[tuple[tuple[Value, ...], str], _Place]  # by point and counter
    ruled_out: dict[tuple[Value, ...], str]  # why, by the values of `scene_axes`

    @classmethod
    def of(
        cls, axes: Axes, experiment: Experiment, contenders_with: Callable[..., list[Contender]]
    ) -> "Grid":
        """`contenders_with` takes settings for the counters, and then for the trackers."""
        sources = experiment.sources
        stage_axes = {key: axes[key] for key in axes if key.startswith(("counter.", "tracker."))}
        scene_axes = {key: axes[key] for key in axes if key not in stage_axes}
        if math.prod(map(len, scene_axes.values())) * len(sources) > MAX_SCENARIO_VARIANTS:
            raise InputError(
                f"a sweep has at most {MAX_SCENARIO_VARIANTS:,} pairs of a scenario and a point. "
                "Give fewer of either."
            )
        contenders: list[Contender] = []
        first_contender = {}
        for choice in _choices(stage_axes):
            first_contender[tuple(choice.values())] = len(contenders)
            varied = contenders_with(*_stage_settings(choice))
            contenders += (replace(each, name=f"{each.name}{_label(choice)}") for each in varied)
        refuse_fixed(scene_axes, contenders)
        setups, ruled_out = _setups(sources, scene_axes, contenders)
        position = {values: number for number, values in enumerate(setups)}
        places = {}
        for choice in _choices(axes):
            scene = tuple(choice[key] for key in scene_axes)
            if scene not in setups:
                continue
            first = first_contender[tuple(choice[key] for key in stage_axes)]
            for offset, each in enumerate(experiment.contenders):
                tracker = next(filter(None, map(each.tracker_on, setups[scene].sources)), None)
                place = _Place(position[scene], first + offset, tracker)
                places[tuple(choice.values()), each.name] = place
        return cls(experiment, dict(axes), list(setups.values()), scene_axes, places, ruled_out)

    def run(
        self,
        accuracy: float,
        saved: SweepProgress | None,
        progress: Progress | None,
        on_resume: Progress | None,
    ) -> Stress:
        """Run the trials that `saved` lacks, and judge each point against `accuracy`."""
        base, setups = self.experiment, self.setups
        if (trials := len(setups) * trial_count(base.sources, base.seeds)) > MAX_TRIALS:
            raise InputError(f"a sweep has at most {MAX_TRIALS:,} trials, and this has {trials:,}.")
        totals = (saved and saved.load()) or SweepTotals.empty(setups)
        if totals.trials and on_resume is not None:
            on_resume(totals.trials, trials)
        for done in run_sweep(setups, base.seeds, base.workers, totals, trials):
            if saved is not None:
                saved.save_if_due(totals)
            if progress is not None:
                progress(done, trials)
        cells, idle_axes = tuple(self._cells(totals)), tuple(self._idle_axes(totals))
        fixed = fixed_for(base.sources, setups[0].contenders)
        ruled_out = tuple(
            (dict(zip(self.scene_axes, values, strict=True)), reason)
            for values, reason in self.ruled_out.items()
        )
        simulated = [isinstance(each, Scenario) or each.is_simulated for each in base.sources]
        share = sum(simulated) / len(simulated)
        return Stress(self.axes, accuracy, cells, trials, idle_axes, fixed, ruled_out, share)

    def _cells(self, totals: SweepTotals) -> Iterator[Cell]:
        for (point, counter), place in self.places.items():
            setup = totals.setups[place.setup]
            running = setup.contenders[place.contender]
            yield Cell(
                point,
                counter,
                place.tracker,
                running.score,
                accuracy_interval(np.array(running.errors), np.array(running.required)),
                setup.pigs_in_view / setup.trials,
                running.failures,
                running.first_failure,
                running.worst_trial,
                self._view_m(self.setups[place.setup]),
            )

    def _view_m(self, setup: Setup) -> float | None:
        if not MOUNT_KEYS.intersection(self.scene_axes):
            return None
        views_m = [mount_in(each).view_m for each in setup.sources if isinstance(each, Scenario)]
        return round(sum(views_m) / len(views_m), 2)

    def _idle_axes(self, totals: SweepTotals) -> Iterator[str]:
        """The scenario settings whose values all gave the same clips."""
        points = itertools.product(*self.scene_axes.values())
        run = (point for point in points if point not in self.ruled_out)
        inputs = dict(zip(run, (setup.first_inputs for setup in totals.setups), strict=True))
        for axis, key in enumerate(self.scene_axes):
            held = {point: (*point[:axis], *point[axis + 1 :]) for point in inputs}
            clips = {(held[point], inputs[point]) for point in inputs}
            if len(clips) == len(set(held.values())) < len(inputs):
                yield key

    def explain_worst(self, cell: Cell) -> Explanation | None:
        """The trial of a cell that had the most miscounts, run again."""
        if cell.worst_trial is None:
            return None
        place, (scenario, seed) = self.places[cell.point, cell.counter], cell.worst_trial
        setup = self.setups[place.setup]
        source = next(source for source in setup.sources if source.name == scenario)
        run = explain(clip_of(source, seed, setup.contenders), setup.contenders[place.contender])
        return replace(run, name=cell.counter, tracker=run.tracker and cell.tracker)


def densities_that_fit(experiment: Experiment) -> list[int]:
    """Up to ten even steps to 50 pigs in view, or to as many as the tightest corridor holds."""
    scenarios = (each for each in experiment.sources if isinstance(each, Scenario))
    flows = (each for each in scenarios if each.is_endless or each.fitted)
    declared = declarations_of(experiment.contenders)
    room = min((most_pigs_in_view(fitted(each, declared)) for each in flows), default=math.inf)
    densest = int(min(room, _DENSEST))
    return sorted({max(round(densest * step / 10), 1) for step in range(1, 11)})


def _choices(axes: Axes) -> Iterator[dict[str, Value]]:
    return (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))


def _stage_settings(choice: Mapping[str, Value]) -> Iterator[dict[str, Value]]:
    for prefix in ("counter.", "tracker."):
        yield {key.removeprefix(prefix): choice[key] for key in choice if key.startswith(prefix)}


def _label(choice: Mapping[str, Value]) -> str:
    return "".join(f" {key}={value}" for key, value in choice.items())


def _setups(
    sources: Sequence[ClipSource], axes: Axes, contenders: list[Contender]
) -> tuple[dict[tuple[Value, ...], Setup], dict[tuple[Value, ...], str]]:
    """The points that can be run; and where the camera or line is moved, why others cannot."""
    setups, refusals = {}, {}
    for choice in _choices(axes):
        try:
            varied = [_varied(source, choice, contenders) for source in sources]
            setups[tuple(choice.values())] = Setup(varied, contenders)
        except UnusableCamera as error:
            if not axes.keys() & {*MOUNT_KEYS, "gate.position"}:
                raise
            refusals[tuple(choice.values())] = error
    if not setups:
        raise next(iter(refusals.values()))
    return setups, {values: error.reason for values, error in refusals.items()}


def _varied(
    source: ClipSource, choice: Mapping[str, Value], contenders: Sequence[Contender]
) -> ClipSource:
    """A source at one point. A point that cannot be run is refused before any is."""
    if isinstance(source, Scenario):
        varied = (remounted if MOUNT_KEYS.intersection(choice) else with_settings)(source, choice)
        prepare(fitted(varied, declarations_of(contenders)))
        return varied
    if choice:
        raise InputError(
            f"{source.name}: is a recording, which has no {min(choice)}. "
            "On recordings, vary counter.KEY or tracker.KEY."
        )
    return source
