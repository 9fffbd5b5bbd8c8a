"""A sweep's grid: which clips and which contender each point and counter stand for."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pigsim.api.stages import Stage
from pigsim.api.trials import make_contenders, refuse_fixed
from pigsim.counting.errors import InputError
from pigsim.harness.explain.blame import Explanation, explain
from pigsim.harness.ranking.statistics import accuracy_interval
from pigsim.harness.sweep.curves import Cell, Value
from pigsim.harness.sweep.totals import Setup, SweepTotals
from pigsim.harness.trials.fitting import fitted
from pigsim.harness.trials.trial import Contender, Source, clip_of, declarations_of
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import most_pigs_in_view, prepare

MAX_SCENARIO_VARIANTS = 20_000
_DENSEST = 50

Axes = Mapping[str, tuple[Value, ...]]


class _Place(NamedTuple):
    setup: int
    contender: int
    tracker: str | None  # without the settings that are swept


@dataclass(frozen=True)
class Grid:
    """Points that differ only in a counter's or tracker's settings share their clips."""

    setups: list[Setup]
    scene_axes: Axes
    places: dict[tuple[tuple[Value, ...], str], _Place]  # by point and counter

    @classmethod
    def of(
        cls,
        axes: Axes,
        sources: Sequence[Source],
        counters: Sequence[Stage],
        trackers: Sequence[Stage],
    ) -> "Grid":
        stage_axes = {key: axes[key] for key in axes if key.startswith(("counter.", "tracker."))}
        scene_axes = {key: axes[key] for key in axes if key not in stage_axes}
        if math.prod(map(len, scene_axes.values())) * len(sources) > MAX_SCENARIO_VARIANTS:
            raise InputError(
                f"a sweep has at most {MAX_SCENARIO_VARIANTS:,} pairs of a scenario and a point. "
                "Give fewer of either."
            )
        plain = make_contenders(counters, trackers)
        is_mixed = len({each.tracker_name for each in plain}) > len(trackers)
        if is_mixed and any(key.startswith("tracker.") for key in axes):
            raise InputError(
                "--vary tracker.KEY: these counters have different trackers. "
                "Add --tracker, to say whose setting it is."
            )
        contenders: list[Contender] = []
        first_contender = {}
        for choice in _choices(stage_axes):
            first_contender[tuple(choice.values())] = len(contenders)
            varied = make_contenders(counters, trackers, *_stage_settings(choice))
            contenders += (replace(each, name=f"{each.name}{_label(choice)}") for each in varied)
        refuse_fixed(scene_axes, contenders)
        setups = {
            tuple(choice.values()): Setup(
                [_varied(s, choice, contenders) for s in sources], contenders
            )
            for choice in _choices(scene_axes)
        }
        position = {values: number for number, values in enumerate(setups)}
        places = {}
        for choice in _choices(axes):
            scene = tuple(choice[key] for key in scene_axes)
            first = first_contender[tuple(choice[key] for key in stage_axes)]
            for offset, each in enumerate(plain):
                tracker = next(filter(None, map(each.tracker_on, setups[scene].sources)), None)
                place = _Place(position[scene], first + offset, tracker)
                places[tuple(choice.values()), each.name] = place
        return cls(list(setups.values()), scene_axes, places)

    def cells(self, totals: SweepTotals) -> Iterator[Cell]:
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
            )

    def idle_axes(self, totals: SweepTotals) -> Iterator[str]:
        """The scenario settings whose values all gave the same clips."""
        sizes = [len(values) for values in self.scene_axes.values()]
        inputs = np.array([setup.first_inputs for setup in totals.setups]).reshape(sizes)
        for axis, key in enumerate(self.scene_axes):
            if sizes[axis] > 1 and (inputs == inputs.take([0], axis)).all():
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


def densities_that_fit(sources: Sequence[Source], contenders: Sequence[Contender]) -> list[int]:
    """Up to ten even steps to 50 pigs in view, or to as many as the tightest corridor holds."""
    endless = (each for each in sources if isinstance(each, Scenario) and each.is_endless)
    declared = declarations_of(contenders)
    room = min((most_pigs_in_view(fitted(each, declared)) for each in endless), default=math.inf)
    densest = int(min(room, _DENSEST))
    return sorted({max(round(densest * step / 10), 1) for step in range(1, 11)})


def _choices(axes: Axes) -> Iterator[dict[str, Value]]:
    return (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))


def _stage_settings(choice: Mapping[str, Value]) -> Iterator[dict[str, Value]]:
    for prefix in ("counter.", "tracker."):
        yield {key.removeprefix(prefix): choice[key] for key in choice if key.startswith(prefix)}


def _label(choice: Mapping[str, Value]) -> str:
    return "".join(f" {key}={value}" for key, value in choice.items())


def _varied(source: Source, choice: Mapping[str, Value], contenders: Sequence[Contender]) -> Source:
    """A source at one point. A point that cannot be run is refused before any is."""
    if isinstance(source, Scenario):
        varied = with_settings(source, choice)
        prepare(fitted(varied, declarations_of(contenders)))
        return varied
    if choice:
        raise InputError(
            f"{source.name}: is a recording, which has no {min(choice)}. "
            "On recordings, vary counter.KEY or tracker.KEY."
        )
    return source
