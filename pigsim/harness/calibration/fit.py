"""Fits a scenario by simulating it: each round turns every setting toward its real measure.

Real and simulated tracks are measured by the same code, so a measure's bias falls on both.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pigsim.counting.stages import TrackerFactory
from pigsim.counting.tables import Detections
from pigsim.harness.calibration.detector_samples import detector_samples
from pigsim.harness.calibration.herd_samples import Ruler, Samples, herd_samples
from pigsim.harness.calibration.measures import MEASURES, Dial, Measure, Switch
from pigsim.harness.calibration.paths import Paths
from pigsim.harness.trials.parallel import Progress, Workers, run_all
from pigsim.harness.trials.trial import tracks_for
from pigsim.sim.casting import floor_cover, longest_pig_m, mean_time_in_view_s
from pigsim.sim.scenario import LENGTH_PER_WIDTH, Behaviour, Scenario
from pigsim.sim.scenario_values import changed_values, with_settings
from pigsim.sim.simulate import simulate
from pigsim.sim.site import site_of

_ROUNDS = 24
_AVERAGED_ROUNDS = 10  # the last ones, which differ only by their seeds
_SWITCHING_ROUNDS = (5, 11)
_FOOTAGE_S = 120  # simulated in each round
_LONGEST_FILLING_S = 120
_CHECKING_ROUNDS = 4  # of footage, at seeds that the fit did not use
_MOST_COVER = 0.75  # of the floor
_LEAST_WIDTHS = 1.3  # of the widest pig, for the corridor


class Sampled(NamedTuple):
    samples: Samples
    paths: Paths  # of one clip, to be drawn


class Agreement(NamedTuple):
    """One measure of the real tracks and of the fitted scenario."""

    measure: str
    real: float
    simulated: float | None
    agrees: bool
    key: str | None  # the setting that was fitted to it
    setting: float | str | None


@dataclass(frozen=True)
class Calibration:
    """The result of `pigsim.calibrate`."""

    scenario: Scenario
    ruler: Ruler
    real: Sampled
    simulated: Sampled  # at seeds that the fit did not use

    @property
    def pigs(self) -> int:
        """How many real tracks went anywhere."""
        return len(self.real.samples["turns_back"])

    @property
    def agreements(self) -> list[Agreement]:
        found = []
        for measure, real in _targets(self.real.samples):
            simulated = measure.of(self.simulated.samples)
            agrees = simulated is not None and measure.agrees(real, simulated)
            key = measure.control.key if measure.control else None
            setting = _value(self.scenario, key) if key else None
            found.append(Agreement(measure.title, real, simulated, agrees, key, setting))
        return found

    @property
    def unfitted(self) -> list[str]:
        """The settings that keep their defaults, since the tracks gave too little to measure."""
        return [
            measure.control.key
            for measure in MEASURES
            if measure.control and measure.of(self.real.samples) is None
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "scenario": changed_values(self.scenario),
            "pigs": self.pigs,
            "unfitted": self.unfitted,
            "measures": [agreement._asdict() for agreement in self.agreements],
        }


def fit(
    guess: Scenario,
    ruler: Ruler,
    real: Sampled,
    make_tracker: TrackerFactory | None,
    first_seed: int,
    workers: Workers,
    progress: Progress | None = None,
) -> Calibration:
    """Fit to the real samples. If a tracker made the real tracks, it makes the simulated too."""
    targets = _targets(real.samples)
    dials = [(m, m.control, value) for m, value in targets if isinstance(m.control, Dial)]
    clips = math.ceil(_FOOTAGE_S / guess.duration_s)
    job = partial(_sample, ruler, make_tracker, "is_missed" in real.samples, guess.duration_s)

    def sampled(scenario: Scenario, first_round: int, rounds: int = 1) -> Sampled:
        seeds = range(first_seed + first_round * clips, first_seed + (first_round + rounds) * clips)
        return _pooled(list(run_all(partial(job, scenario), seeds, workers, total=len(seeds))))

    scenario, history = _runnable(guess, {}), []
    for number in range(_ROUNDS):
        if number in _SWITCHING_ROUNDS:
            scenario = _switched(scenario, targets, partial(sampled, first_round=number))
        samples = sampled(scenario, number).samples
        settings = {}
        for measure, dial, target in dials:
            if (found := measure.of(samples)) is not None:
                value = _value(scenario, dial.key)
                settings[dial.key] = dial.turned(value, target, found, measure.noise)
        scenario = _runnable(scenario, settings)
        history.append([_value(scenario, dial.key) for _, dial, _ in dials])
        if progress is not None:
            progress(number + 1, _ROUNDS)
    means = np.mean(history[-_AVERAGED_ROUNDS:], axis=0)
    keys = [dial.key for _, dial, _ in dials]
    scenario = _runnable(scenario, dict(zip(keys, map(_rounded, means), strict=True)))
    duration_s = max(guess.duration_s, math.ceil(4 * _filling_s(scenario)))
    scenario = with_settings(scenario, {"duration_s": duration_s})
    return Calibration(scenario, ruler, real, sampled(scenario, _ROUNDS, _CHECKING_ROUNDS))


def _targets(samples: Samples) -> list[tuple[Measure, float]]:
    return [(measure, real) for measure in MEASURES if (real := measure.of(samples)) is not None]


def _sample(
    ruler: Ruler,
    make_tracker: TrackerFactory | None,
    of_detector: bool,
    duration_s: float,
    scenario: Scenario,
    seed: int,
) -> Sampled:
    # The corridor starts empty, and a recording need not, so the time that it fills is left out.
    filling_s = _filling_s(scenario)
    clip = simulate(with_settings(scenario, {"duration_s": filling_s + duration_s}), seed)
    assert clip.perfect is not None
    assert isinstance(clip.observed, Detections)
    tracks = clip.perfect if make_tracker is None else tracks_for(clip, make_tracker)
    kept = int(np.searchsorted(tracks.frames.time_s, filling_s)), len(tracks.frames)
    paths = Paths.of(tracks.between(*kept), clip.gate.frame_size_px)
    errors = detector_samples(clip.perfect, clip.observed.between(*kept)) if of_detector else {}
    return Sampled(herd_samples(paths, ruler) | errors, paths)


def _filling_s(scenario: Scenario) -> float:
    return min(1.5 * mean_time_in_view_s(scenario, site_of(scenario)), _LONGEST_FILLING_S)


def _pooled(clips: Sequence[Sampled]) -> Sampled:
    samples = {name: np.concatenate([c.samples[name] for c in clips]) for name in clips[0].samples}
    return Sampled(samples, clips[0].paths)


def _switched(
    scenario: Scenario,
    targets: Sequence[tuple[Measure, float]],
    sampled: Callable[[Scenario], Sampled],
) -> Scenario:
    """The scenario with each choice at the form that comes nearest its measure."""
    for measure, target in targets:
        if isinstance(switch := measure.control, Switch):
            forms = [with_settings(scenario, {switch.key: form}) for form in switch.forms]
            gaps = [abs((measure.of(sampled(form).samples) or 0) - target) for form in forms]
            scenario = forms[int(np.argmin(gaps))]
    return scenario


def _runnable(scenario: Scenario, settings: dict[str, float]) -> Scenario:
    """The scenario with these settings, as far as its pigs fit in its corridor."""
    scenario = with_settings(scenario, settings)
    behaviour, usual = scenario.behaviour, Behaviour()
    # Baulks and sways have no measure of their own, so they fade with their kind of stop.
    pausing = min(behaviour.pauses_per_min / usual.pauses_per_min, 1)
    lingering = min(behaviour.linger_share / usual.linger_share, 1)
    least_width_m = _LEAST_WIDTHS * longest_pig_m(scenario) / LENGTH_PER_WIDTH
    scenario = with_settings(
        scenario,
        {
            "behaviour.baulk_share": _rounded(usual.baulk_share * pausing),
            "behaviour.oscillate_share": _rounded(usual.oscillate_share * lingering),
            "corridor.width_m": max(scenario.corridor.width_m, _rounded(least_width_m)),
        },
    )
    cover = floor_cover(scenario, site_of(scenario))
    fewer = _rounded(scenario.herd.pigs_in_view * min(_MOST_COVER / cover, 1))
    return with_settings(scenario, {"herd.pigs_in_view": fewer})


def _value(scenario: Scenario, key: str) -> Any:
    section, name = key.split(".")
    return getattr(getattr(scenario, section), name)


def _rounded(value: float) -> float:
    return round(float(f"{value:.3g}"), 4) + 0.0
