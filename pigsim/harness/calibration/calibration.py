"""From a recording to a fitted scenario and its back-test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from pigsim.counting.gate import Gate
from pigsim.counting.stages import TrackerFactory
from pigsim.counting.supports import Totals
from pigsim.counting.tables import Detections, Tracks
from pigsim.harness.calibration.back_test import Prediction, back_test, thinnings
from pigsim.harness.calibration.first_guess import first_guess
from pigsim.harness.calibration.fit import Fit, FittedMeasure, fit
from pigsim.harness.calibration.herd_samples import Ruler
from pigsim.harness.calibration.paths import Paths
from pigsim.harness.scoring.totals import tallied
from pigsim.harness.trials.parallel import Progress, Workers
from pigsim.harness.trials.trial import Contender, tracks_for
from pigsim.sim.clip import Clip
from pigsim.sim.ignored import IgnoredBoxes
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import changed_values
from pigsim.sim.truth import Truth, true_crossings

BACK_TEST_SEEDS = range(5)  # those of `pigsim compare`

TruthSource = Literal["marks", "tally", "labels", "count"]


class CorridorLog(NamedTuple):
    """The boxes of a real corridor, and what else is known of it."""

    name: str
    gate: Gate
    has_line: bool  # if not, the gate gives only the frame's size and rate
    boxes: Detections | Tracks
    labels: Tracks | None = None
    ignored: IgnoredBoxes | None = None
    tally: Totals | None = None
    marked: Truth | None = None


class Method(NamedTuple):
    make_tracker: TrackerFactory  # follows detections, real and simulated, to measure them
    reference: Contender  # its count at the full rate is the truth of a log that has none
    contenders: Sequence[Contender]  # to back-test
    clips: int
    first_seed: int
    workers: Workers


@dataclass(frozen=True)
class Calibration:
    """The result of `pigsim.calibrate`."""

    fit: Fit
    ruler: Ruler
    predictions: list[Prediction]
    truth: Truth  # that the thinned recording was scored against
    truth_source: TruthSource

    @property
    def scenario(self) -> Scenario:
        """The best fit."""
        return self.fit.scenario

    @property
    def variants(self) -> list[Scenario]:
        """The best fit, and others that the recording allows too."""
        return self.fit.variants

    @property
    def agreements(self) -> list[FittedMeasure]:
        return self.fit.agreements

    @property
    def pigs(self) -> int:
        """How many real tracks went anywhere."""
        return len(self.fit.real.samples["turns_back"])

    @property
    def mean_miss(self) -> float | None:
        """How far the predicted accuracies lie from those found."""
        misses = [abs(each.predicted - each.found) for each in self.predictions]
        return sum(misses) / len(misses) if misses else None

    def as_json(self) -> dict[str, Any]:
        truth = {"forward": self.truth.forward, "backward": self.truth.backward}
        return {
            "scenario": changed_values(self.scenario),
            "variants": self.fit.changes,
            "pigs": self.pigs,
            "measures": [each._asdict() for each in self.agreements],
            "settings": [each._asdict() for each in self.fit.settings],
            "truth": {"source": self.truth_source, **truth},
            "back_test": [each._asdict() | {"holds": each.holds} for each in self.predictions],
            "mean_miss": self.mean_miss,
        }


def calibrated(
    log: CorridorLog, base: Scenario, method: Method, progress: Progress | None = None
) -> Calibration:
    """Fit `base`, which sets the pigs' weight, to the log. Only then is the log thinned."""
    frames = log.boxes.frames
    nothing = Truth.of_tally(0, 0, 0, 0)
    clip = Clip(log.name, 0, log.gate, nothing, log.boxes, log.labels, ignored=log.ignored)
    paths = Paths.of(tracks_for(clip, method.make_tracker), log.gate.frame_size_px)
    guess, ruler = first_guess(base, paths, frames, log.gate, keeps_line=log.has_line)
    clip = replace(clip, gate=replace(ruler.gate, fps=log.gate.fps))

    # Counting a clip with every contender takes about as long as measuring one.
    rates = len(thinnings(clip.gate.fps))
    report, rate_share = progress or (lambda done, total: None), 6 / 100

    def fitting(done: int, total: int) -> None:
        report(round(100 * (1 - rates * rate_share) * done / total), 100)

    found = fit(
        clip,
        guess,
        ruler,
        method.make_tracker,
        method.clips,
        method.first_seed,
        method.workers,
        fitting,
    )
    truth, source = _truth(log, clip, method.reference)
    predictions: list[Prediction] = []
    if truth.forward + truth.backward and method.contenders:
        clip = replace(clip, truth=truth)
        rows = back_test(clip, found.variants, method.contenders, BACK_TEST_SEEDS, method.workers)
        for done, row in enumerate(rows, start=1):
            predictions += row
            report(round(100 * (1 - (rates - done) * rate_share)), 100)
    return Calibration(found, ruler, predictions, truth, source)


def _truth(log: CorridorLog, clip: Clip, reference: Contender) -> tuple[Truth, TruthSource]:
    start_s, end_s = clip.observed.frames.time_s[[0, -1]]
    if log.marked is not None:
        return log.marked, "marks"
    if log.tally is not None:
        return tallied(log.tally, start_s, end_s), "tally"
    if log.labels is not None:
        return true_crossings(clip.gate, log.labels), "labels"
    counted = reference.make_counter(clip.gate).count(tracks_for(clip, reference.make_tracker))
    return Truth.of_tally(counted.forward, counted.backward, start_s, end_s), "count"
