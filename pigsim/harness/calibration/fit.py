"""Fits a scenario to a recording by simulating many, and measuring both by the same code.

A measure's bias, such as a tracker's faults, therefore falls on both sides.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.stages import TrackerFactory
from pigsim.counting.tables import Detections, Floats
from pigsim.harness.calibration.box_samples import box_samples, label_samples
from pigsim.harness.calibration.dials import DETECTOR_CONTROLS, herd_controls, settings_at
from pigsim.harness.calibration.herd_samples import Ruler, Samples, herd_samples
from pigsim.harness.calibration.inference import Target, infer
from pigsim.harness.calibration.measures import DETECTOR_MEASURES, HERD_MEASURES, Measure
from pigsim.harness.calibration.paths import Paths
from pigsim.harness.tracking_score import where_labelled
from pigsim.harness.trials.parallel import Progress, Workers, run_all
from pigsim.harness.trials.trial import tracks_for
from pigsim.sim.catalogue import variants_of
from pigsim.sim.clip import Clip
from pigsim.sim.detector_settings import LOWEST_SCORE
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import prepare, simulate

DOUBTS = 12  # variants besides the best fit

_CHECKING_SEEDS = 3  # of each variant
_UNLIKE_LEEWAYS = 4  # a measure that is off by more than these, and than by chance, is unlike


class Sampled(NamedTuple):
    samples: Samples
    paths: Paths  # of one clip, to be drawn


class FittedMeasure(NamedTuple):
    """One measure of the recording and of the fitted scenario."""

    measure: str
    real: float
    simulated: float | None  # the median of its clips
    agrees: bool


class FittedSetting(NamedTuple):
    key: str
    best: float | str
    least: float | str  # among the variants
    most: float | str
    is_settled: bool


@dataclass(frozen=True)
class Fit:
    scenario: Scenario  # the best
    changes: dict[str, dict[str, Any]]  # each variant's settings by dotted key; the first is best
    settings: list[FittedSetting]
    agreements: list[FittedMeasure]
    real: Sampled
    simulated: Sampled  # of all variants, at seeds that the fit did not use

    @cached_property
    def variants(self) -> list[Scenario]:
        return variants_of(self.scenario, self.changes)


def sampled(clip: Clip, ruler: Ruler, make_tracker: TrackerFactory, labelled: bool) -> Sampled:
    """Everything that is measured of a clip. If it is `labelled`, its labels add two measures."""
    tracks = tracks_for(clip, make_tracker)
    paths = Paths.of(tracks, clip.gate.frame_size_px)
    samples = herd_samples(paths, ruler) | box_samples(tracks, paths, ruler)
    if labelled and clip.perfect is not None:
        boxes = where_labelled(clip.observed, clip.perfect.frames)
        samples |= label_samples(clip.perfect, boxes, clip.ignored)
    return Sampled(samples, paths.lasting)


def as_recorded(scenario: Scenario, recording: Clip) -> Scenario:
    """The scenario, giving perfect tracks if the recording holds tracks and not detections."""
    has_detector = isinstance(recording.observed, Detections)
    return scenario if has_detector else with_settings(scenario, {"faults": {}})


def fit(
    recording: Clip,
    guess: Scenario,
    ruler: Ruler,
    make_tracker: TrackerFactory,
    clips: int,
    first_seed: int,
    workers: Workers,
    progress: Progress | None = None,
) -> Fit:
    """Fit to a recording at its full frame rate, by simulating about so many `clips`."""
    has_detector = isinstance(recording.observed, Detections)
    labelled = has_detector and recording.perfect is not None
    real = sampled(recording, ruler, make_tracker, labelled)
    if has_detector:
        # Whoever saved the boxes may have left out the weak ones.
        lowest = np.clip(np.floor(20 * recording.observed.score.min()) / 20, LOWEST_SCORE, 0.5)
        guess = with_settings(guess, {"detector.lowest_score": lowest})
    controls = herd_controls(guess) + DETECTOR_CONTROLS * has_detector
    measures = HERD_MEASURES + DETECTOR_MEASURES * has_detector
    measures = tuple(each for each in measures if each.of(real.samples) is not None)
    job = partial(_try, as_recorded(guess, recording), ruler, make_tracker, labelled)
    seeds, total = itertools.count(first_seed), clips + _CHECKING_SEEDS * (1 + DOUBTS)

    def run(changes: Sequence[dict[str, Any]]) -> list[Sampled | None]:
        tasks = list(zip(changes, seeds, strict=False))
        found = list(run_all(job, tasks, workers, total=len(tasks)))
        if progress is not None:
            progress(tasks[-1][1] + 1 - first_seed, total)
        return found

    def outputs(inputs: Floats) -> Floats:
        changes = [settings_at(controls, row) for row in inputs]
        if not any(found := run(changes)):
            simulate(with_settings(guess, changes[0]), first_seed)  # raises the cause
        return np.array([_scaled(measures, each) for each in found])

    pigs = max(real.samples["share_of_view"].sum(), 1)
    leeway = np.array([each.leeway for each in measures])
    target = Target(_scaled(measures, real), leeway, (guess.herd.pigs or 1) / pigs)
    generator = np.random.default_rng(abs(first_seed))
    inferred = infer(outputs, target, len(controls), DOUBTS, clips, generator)

    best, *doubts = (settings_at(controls, row) for row in inferred.inputs)
    scenario = prepare(with_settings(guess, best))[0]
    changes = [best, *(each for each in doubts if _can_run(guess, each))]
    checks = [each for each in run(changes * _CHECKING_SEEDS) if each]
    return Fit(
        scenario,
        {f"doubt-{n}" if n else "best": each if n else {} for n, each in enumerate(changes)},
        [
            FittedSetting(key, best[key], *_ends([each[key] for each in changes]), bool(settled))
            for key, settled in zip(best, inferred.is_settled, strict=True)
        ],
        [_compared(each, real, checks, target.chance) for each in measures],
        real,
        _pooled(checks),
    )


def _try(
    base: Scenario,
    ruler: Ruler,
    make_tracker: TrackerFactory,
    labelled: bool,
    task: tuple[dict[str, Any], int],
) -> Sampled | None:
    settings, seed = task
    try:
        clip = simulate(with_settings(base, settings), seed)
    except InputError:  # such as pigs too wide for the corridor
        return None
    return sampled(clip, ruler, make_tracker, labelled)


def _can_run(base: Scenario, settings: dict[str, Any]) -> bool:
    try:
        prepare(with_settings(base, settings))
    except InputError:
        return False
    return True


def _scaled(measures: Sequence[Measure], clip: Sampled | None) -> Floats:
    return np.array([each.scaled(each.of(clip.samples) if clip else None) for each in measures])


def _ends(values: Sequence[Any]) -> tuple[Any, Any]:
    return min(values), max(values)


def _compared(
    measure: Measure, real: Sampled, clips: Sequence[Sampled], chance: float
) -> FittedMeasure:
    value = measure.of(real.samples)
    assert value is not None
    values = [found for clip in clips if (found := measure.of(clip.samples)) is not None]
    if not values:
        return FittedMeasure(measure.title, value, None, False)
    low, middle, high = np.quantile(values, [0.16, 0.5, 0.84]).tolist()
    deviation = (measure.scaled(high) - measure.scaled(low)) / 2 * math.sqrt(min(chance, 1))
    allowed = max(deviation, _UNLIKE_LEEWAYS * measure.leeway)
    agrees = abs(measure.scaled(value) - measure.scaled(middle)) <= allowed
    return FittedMeasure(measure.title, value, middle, agrees)


def _pooled(clips: Sequence[Sampled]) -> Sampled:
    samples = {name: np.concatenate([c.samples[name] for c in clips]) for name in clips[0].samples}
    return Sampled(samples, clips[0].paths)
