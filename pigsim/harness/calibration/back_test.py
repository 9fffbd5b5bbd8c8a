"""Tests a fit on what it never saw: the recording with all but every nth frame left out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pigsim.harness.calibration.fit import as_recorded
from pigsim.harness.ranking.comparison import Comparison
from pigsim.harness.ranking.experiment import Experiment
from pigsim.harness.trials.parallel import Workers
from pigsim.harness.trials.trial import ClipSource, Contender
from pigsim.sim.clip import Clip
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings

_LOW_FPS = (6, 4, 3, 2)
_LEAST_FPS = 1.5


class Prediction(NamedTuple):
    """One counter's accuracy at one frame rate."""

    counter: str
    fps: float
    predicted: float  # as `pigsim compare` gives it for the fitted variants
    interval: tuple[float, float]
    found: float  # on the thinned recording, over every choice of its first frame

    @property
    def holds(self) -> bool:
        return self.interval[0] <= self.found <= self.interval[1]


def back_test(
    recording: Clip,
    variants: Sequence[Scenario],
    contenders: Sequence[Contender],
    seeds: range,
    workers: Workers,
) -> Iterator[list[Prediction]]:
    """For each frame rate, from the full one down, each contender's prediction."""

    def compared(sources: Sequence[ClipSource]) -> Comparison:
        return Comparison(Experiment(sources, seeds, contenders, workers).run())

    for nth in thinnings(recording.gate.fps):
        fps = recording.gate.fps / nth
        filmed = [with_settings(each, {"camera.fps": fps}) for each in variants]
        simulated = compared([as_recorded(each, recording) for each in filmed])
        real = compared([thinned(recording, nth, first) for first in range(nth)])
        standings = {each.name: each for each in simulated.standings}
        yield [
            Prediction(each.name, fps, each.score.accuracy, each.accuracy_interval, found)
            for each in map(standings.__getitem__, simulated.names)
            if each.score.accuracy is not None
            and each.accuracy_interval is not None
            and (found := real.total(each.name).accuracy) is not None
        ]


def thinnings(fps: float) -> list[int]:
    """Every nth frame is kept, for these n: all, half, and down to about two a second."""
    steps = {2, *(round(fps / low) for low in _LOW_FPS)}
    return [1, *sorted(nth for nth in steps if 1 < nth <= fps / _LEAST_FPS)]


def thinned(recording: Clip, nth: int, first: int) -> Clip:
    """The recording as a slower camera would have given it. Its truth is the same."""
    is_kept = np.arange(len(recording.observed.frames)) % nth == first
    gate = replace(recording.gate, fps=recording.gate.fps / nth)
    boxes = recording.observed.keeping_frames(is_kept)
    return Clip(recording.name, first, gate, recording.truth, boxes)
