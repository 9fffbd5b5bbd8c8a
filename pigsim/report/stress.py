"""A sweep as terminal tables."""

import itertools
from collections.abc import Iterator, Mapping

from rich.table import Table
from rich.text import Text

from pigsim.harness.sweep.curves import Cell, Curve, Stress, Value
from pigsim.report.comparison import CRASHED, declared_camera, own_trackers
from pigsim.report.tables import (
    add_text_columns,
    counted,
    label_heading,
    marked,
    percent,
    plain_table,
    stacked,
)

_MOST_ROWS = 60
_MOST_NAMED = 6


def stress_tables(stress: Stress) -> Iterator[Table | Text]:
    """Accuracy at each point, and then where each counter falls below the target."""
    yield accuracy_table(stress)
    yield limits_table(stress)
    yield from stress_notes(stress)


def target(stress: Stress) -> str:
    return f"{100 * stress.accuracy:g}%"


def at(point: Mapping[str, Value]) -> str:
    return ", ".join(f"{key}={value}" for key, value in point.items())


def headline(stress: Stress) -> str:
    """A sentence on each counter, at the first values of any other axes."""
    first: dict[str, Curve] = {}
    for curve in stress.curves:
        first.setdefault(curve.counter, curve)
    sentences = (_limit_sentence(stress, curve) for curve in first.values())
    return marked(" ".join(sentences), stress.simulated_share)


def _limit_sentence(stress: Stress, curve: Curve) -> str:
    swept, below = next(iter(stress.axes)), curve.below(stress.accuracy)
    if crashes := sum(cell.failures for cell in stress.cells if cell.counter == curve.counter):
        return f"{curve.label} {CRASHED} in {counted(crashes, 'trial')}."
    who = curve.label + f", with {at(curve.held)}," * bool(curve.held)
    if not below or len(below) == len(curve.cells):
        verb = "is below" if below else "holds"
        return f"{who} {verb} {target(stress)} at every {swept} that was tried."
    return f"{who} falls below {target(stress)} with {swept} {_stretches(curve, below)}."


def accuracy_table(stress: Stress) -> Table:
    points = [list(cells) for _, cells in itertools.groupby(stress.cells, lambda cell: cell.point)]
    more = f", at {_MOST_ROWS} of {len(points)} points" * (len(points) > _MOST_ROWS)
    first, *others = (key.replace(".", ".\n", 1) for key in stress.axes)
    is_moved = stress.cells[0].view_m is not None
    sight = ("View", "Optional") * is_moved
    title = f"Accuracy over {counted(stress.trials, 'trial')}{more}, with * below {target(stress)}"
    table = plain_table(
        marked(title, stress.simulated_share),
        *(first, *others, *sight, "Crossings", *map(stacked, stress.labels.values())),
    )
    table.key_columns = len(stress.axes)
    for cells in points[:_MOST_ROWS]:
        table.add_row(
            *(Text(str(value)) for value in cells[0].point),
            *(f"{cells[0].view_m or 0:.1f} m", percent(cells[0].score.optional_share)) * is_moved,
            f"{max(cell.score.required for cell in cells):,}",
            *(_accuracy(cell, stress.accuracy) for cell in cells),
        )
    return table


def limits_table(stress: Stress) -> Table:
    swept, *held = stress.axes
    heading = label_heading(stress.labels.values())
    title = marked(f"Where each falls below {target(stress)}", stress.simulated_share)
    table = plain_table(title, heading)
    add_text_columns(table, *held, swept, "Too close to call")
    for curve in stress.curves[:_MOST_ROWS]:
        unsure = [cell.point[0] for cell in curve.cells if not cell.is_sure(stress.accuracy)]
        where = [_stretches(curve, values) for values in (curve.below(stress.accuracy), unsure)]
        if any(cell.failures for cell in curve.cells):
            where = [CRASHED, "-"]
        table.add_row(*(Text(str(text)) for text in (curve.label, *curve.held.values(), *where)))
    return table


def stress_notes(stress: Stress) -> Iterator[Text]:
    if not all(cell.is_sure(stress.accuracy) for cell in stress.cells):
        yield Text("Too close to call: the 95% interval spans the target. Add --seeds.", "dim")
    if len(stress.curves) > _MOST_ROWS or len(stress.cells) > _MOST_ROWS * len(stress.names):
        yield Text("--csv and --json have every point.", "dim")
    yield from own_trackers({cell.counter: cell.tracker for cell in stress.cells})
    yield from declared_camera(stress.fixed)
    for reason in dict.fromkeys(reason for _, reason in stress.ruled_out):
        points = [at(point) for point, why in stress.ruled_out if why == reason]
        more = f"; and {len(points) - _MOST_NAMED} more" * (len(points) > _MOST_NAMED)
        yield Text(f"Ruled out, as {reason}: {'; '.join(points[:_MOST_NAMED])}{more}.", "yellow")
    for key in stress.idle_axes:
        yield Text(f"{key} changed no clip: these scenarios do not use it.", "yellow")
    for name in stress.names:
        if failed := [cell for cell in stress.cells if cell.counter == name and cell.failures]:
            trials = counted(sum(cell.failures for cell in failed), "trial")
            where = at(dict(zip(stress.axes, failed[0].point, strict=True)))
            yield Text(
                f"{name} {CRASHED} in {trials}, first at {where} on {failed[0].first_failure}",
                "red",
            )


def _stretches(curve: Curve, chosen: list[Value]) -> str:
    """Some of a curve's values in words, such as "at 10, from 30 up"."""
    values = [cell.point[0] for cell in curve.cells]
    if len(chosen) in (0, len(values)):
        return "everywhere" if chosen else "nowhere"
    if any(isinstance(value, str | bool) for value in values):
        return f"at {', '.join(map(str, chosen))}"
    words = []
    for is_chosen, (first, *rest) in itertools.groupby(values, chosen.__contains__):
        last = rest[-1] if rest else first
        if is_chosen and last == values[-1]:
            words.append(f"from {first} up")
        elif is_chosen and first == values[0]:
            words.append(f"up to {last}")
        elif is_chosen:
            words.append(f"from {first} to {last}" if rest else f"at {first}")
    return ", ".join(words)


def _accuracy(cell: Cell, accuracy: float) -> Text:
    text = CRASHED if cell.failures else percent(cell.score.accuracy)
    return Text(f"*{text}", style="red") if cell.is_below(accuracy) else Text(text)
