"""The result of a sweep: accuracy at each point, and where each counter falls below a target."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pigsim.harness.scoring.score import Score
from pigsim.harness.trials.trial import label_of, reported

Value = bool | int | float | str


@dataclass(frozen=True)
class Cell:
    """One contender at one point of the grid."""

    point: tuple[Value, ...]  # a value for each axis
    counter: str
    tracker: str | None  # None if none ran
    score: Score
    accuracy_interval: tuple[float, float] | None
    pigs_in_view: float  # as measured
    failures: int = 0
    first_failure: str | None = None
    worst_trial: tuple[str, int] | None = None  # the scenario and seed with the most miscounts
    view_m: float | None = None  # the mean over the scenarios, where the camera was moved

    @property
    def label(self) -> str:
        return label_of(self.counter, self.tracker)

    @property
    def accuracy(self) -> float | None:
        """None if it crashed, or no pig crossed."""
        return None if self.failures else self.score.accuracy

    def is_below(self, accuracy: float) -> bool:
        """With no crossing to count, any false count is below every target."""
        score = self.score
        return self.failures > 0 or score.errors > (1 - accuracy) * score.required + 1e-9

    def is_sure(self, accuracy: float) -> bool:
        """Whether the whole confidence interval is on one side of `accuracy`."""
        interval = self.accuracy_interval
        return self.failures > 0 or not (interval is None or interval[0] < accuracy < interval[1])


@dataclass(frozen=True)
class Curve:
    """One contender along the first axis, with the other axes held."""

    counter: str
    held: dict[str, Value]
    cells: tuple[Cell, ...]

    @property
    def label(self) -> str:
        return self.cells[0].label

    def below(self, accuracy: float) -> list[Value]:
        return [cell.point[0] for cell in self.cells if cell.is_below(accuracy)]


@dataclass(frozen=True)
class Stress:
    axes: dict[str, tuple[Value, ...]]
    accuracy: float  # the target
    cells: tuple[Cell, ...]
    trials: int
    idle_axes: tuple[str, ...] = ()  # those that changed no clip
    fixed: dict[str, Any] = field(default_factory=dict)  # settings that declarations changed
    # Points that were not run, because the camera could not count there, and why.
    ruled_out: tuple[tuple[dict[str, Value], str], ...] = ()
    simulated_share: float = 1.0  # of the sources

    @property
    def names(self) -> list[str]:
        return list(self.labels)

    @property
    def labels(self) -> dict[str, str]:
        return {cell.counter: cell.label for cell in self.cells}

    @property
    def curves(self) -> list[Curve]:
        groups: dict[tuple[str, tuple[Value, ...]], list[Cell]] = {}
        for cell in self.cells:
            groups.setdefault((cell.counter, cell.point[1:]), []).append(cell)
        return [
            Curve(counter, dict(zip(list(self.axes)[1:], held, strict=True)), tuple(cells))
            for (counter, held), cells in groups.items()
        ]

    def rows(self) -> Iterator[dict[str, Any]]:
        """A flat record for each cell, as the CSV file has them."""
        for cell in self.cells:
            low, high = (not cell.failures and cell.accuracy_interval) or (None, None)
            yield {
                **dict(zip(self.axes, cell.point, strict=True)),
                "counter": cell.counter,
                "accuracy": cell.accuracy,
                "accuracy_low": low,
                "accuracy_high": high,
                "below_target": cell.is_below(self.accuracy),
                "mean_pigs_in_view": round(cell.pigs_in_view, 2),
                **({} if cell.view_m is None else {"view_m": cell.view_m}),
                "failures": cell.failures,
                **reported(cell.score, has_crashed=cell.failures > 0),
                "tracker": cell.tracker,
            }

    def as_json(self) -> dict[str, Any]:
        return {
            "axes": self.axes,
            "target_accuracy": self.accuracy,
            "trials": self.trials,
            "idle_axes": self.idle_axes,
            "ruled_out": [{"point": point, "reason": why} for point, why in self.ruled_out],
            "limits": [
                {
                    "counter": each.counter,
                    "tracker": each.cells[0].tracker,
                    "held": each.held,
                    "below_at": each.below(self.accuracy),
                }
                for each in self.curves
            ],
            "points": list(self.rows()),
        }
