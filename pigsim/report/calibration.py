"""A calibration as terminal tables."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from pigsim.harness.calibration.back_test import Prediction
from pigsim.harness.calibration.calibration import Calibration
from pigsim.harness.scoring.totals import NetTally
from pigsim.report.tables import counted, plain_table
from pigsim.sim.truth import Truth

_ENOUGH_PIGS = 50
_TRUSTED_MISS = 0.1
_TRUTHS = {
    "marks": "the marks",
    "tally": "the tally",
    "labels": "the labels",
    "count": "the default counter's count of the whole log, since there is no --tally",
}


def _totals(truth: Truth) -> str:
    if isinstance(truth, NetTally):
        return f"net {truth.forward - truth.backward}"
    return f"{truth.forward} forward and {truth.backward} backward"


def calibration_tables(calibration: Calibration) -> Iterator[RenderableType]:
    """Each measure, real and simulated; the settings; the back-test; and what to beware of."""
    yield from _measures(calibration)
    yield from _settings(calibration)
    yield from _back_test(calibration)


def _measures(calibration: Calibration) -> Iterator[RenderableType]:
    agreements, name = calibration.agreements, calibration.scenario.name
    title = f"{name}: {counted(calibration.pigs, 'moving track')} against the fitted scenario"
    table = plain_table(title, "Measure", "Real", "Simulated", "Alike")
    for each in agreements:
        cells = _shown(each.real), _shown(each.simulated), "yes" if each.agrees else "NO"
        table.add_row(each.measure, *cells, style=None if each.agrees else "yellow")
    yield table
    if unlike := sum(not each.agrees for each in agreements):
        yield Text(
            f"The simulator could not match {unlike} of {len(agreements)} measures. "
            "Look at the plot and the back-test before you rely on this scenario.",
            style="yellow",
        )


def _settings(calibration: Calibration) -> Iterator[RenderableType]:
    settings = calibration.fit.settings
    title = f"\nSettings, in {counted(len(calibration.variants), 'variant')}"
    table = plain_table(title, "Setting", "Best", "Least", "Most", "Settled by the log")
    for each in settings:
        values = map(_shown, (each.best, each.least, each.most))
        table.add_row(each.key, *values, "yes" if each.is_settled else "no")
    yield table
    notes = [f"Metres follow from a mean weight of {calibration.scenario.herd.weight_kg:g} kg."]
    if not any(each.key.startswith("detector.") for each in settings):
        notes.append("The detector model is the default: fitting it needs detections.")
    if calibration.pigs < _ENOUGH_PIGS:
        notes.append(f"With under {_ENOUGH_PIGS} pigs, the fit is rough.")
    yield Text(" ".join(notes), style="dim")


def _back_test(calibration: Calibration) -> Iterator[RenderableType]:
    predictions, truth, miss = calibration.predictions, calibration.truth, calibration.mean_miss
    if miss is None:
        yield Text("\nThere is no back-test: it needs a counter, and pigs that cross the line.")
        return
    title = "\nBack-test: ACC in % with frames left out of the log, which the fit never saw"
    table = plain_table(title, "Counter", "fps", "Predicted", "95% interval", "Found", "Within")
    names = list(dict.fromkeys(each.counter for each in predictions))
    for each in sorted(predictions, key=lambda each: names.index(each.counter)):
        table.add_row(*_cells(each), style=None if each.holds else "yellow")
    yield table
    yield Text(
        f"The true totals, {_totals(truth)}, are {_TRUTHS[calibration.truth_source]}.",
        style="dim",
    )
    holding = sum(each.holds for each in predictions)
    verdict = (
        f"The predictions miss by {100 * miss:.1f} points on average, and {holding} of "
        f"{len(predictions)} intervals hold what was found."
    )
    if miss > _TRUSTED_MISS:
        yield Text(f"{verdict} Do not rely on this scenario.", style="yellow")
    else:
        yield Text(verdict)


def _cells(each: Prediction) -> tuple[str, ...]:
    low, high, predicted, found = (
        f"{100 * value:.1f}" for value in (*each.interval, each.predicted, each.found)
    )
    within = "yes" if each.holds else "NO"
    return each.counter, f"{each.fps:.3g}", predicted, f"{low} to {high}", found, within


def _shown(value: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return value or "-"
    return f"{value:.0f}" if abs(value) >= 100 else f"{round(value, 4) + 0.0:.3g}"
