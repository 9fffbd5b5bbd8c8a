"""Tables and lines about datasets and detectors. They are made from the results' JSON."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.console import RenderableType

from pigsim.report.tables import counted, plain_table

Result = Mapping[str, Any]

_LISTED = 20
_SIZE = ("Params (M)", "GFLOPs")
_ACCURACY = {"P": "precision", "R": "recall", "F1": "f1", "mAP50": "map50", "mAP50-95": "map50_95"}


def evaluation_report(result: Result) -> list[RenderableType]:
    pictures = counted(result["pictures"], f"{result['split']} picture")
    title = f"{counted(result['pigs'], 'pig')} in {pictures}"
    table = plain_table(title, "Model", *_ACCURACY, *_SIZE)
    table.add_row(*_own_cells(result))
    return [table, f"P, R and F1 are at score {result['score']:.2f}. GFLOPs are at 640x640."]


def ablation_report(result: Result) -> Iterator[RenderableType]:
    papers = [f"Paper's\n{heading}" for heading in ("mAP50", "mAP50-95", *_SIZE)]
    for title, rows in result["tables"].items():
        table = plain_table(title, "Model", *_ACCURACY, *_SIZE, "Epochs", *papers)
        for row in rows:
            paper = row["paper"]
            table.add_row(
                *_own_cells(row),
                str(row["epochs"]),
                _figure(paper["map50"], 3),
                _figure(paper["map50_95"], 3),
                _figure(paper["million_parameters"], 2),
                _figure(paper["gflops"], 1),
            )
        yield table
    yield "The paper's figures are from its own farm's data, which is not public."


def dataset_table(result: Result) -> RenderableType:
    table = plain_table("Dataset", "Split", "Pictures", "Pigs", "Videos")
    for name, split in result["splits"].items():
        table.add_row(name, str(split["pictures"]), str(split["pigs"]), str(len(split["videos"])))
    return table


def listed(heading: str, items: Sequence[str]) -> list[str]:
    """A heading with its count and first few items, or nothing if there are none."""
    more = [f"and {len(items) - _LISTED} more, which --json lists"] if len(items) > _LISTED else []
    lines = [f"  {item}" for item in (*items[:_LISTED], *more)]
    return [f"{heading} ({len(items)}):", *lines] if items else []


def _own_cells(result: Result) -> list[str]:
    parameters = result["parameters"]
    return [
        result["architecture"],
        *(_figure(result[key], 3) for key in _ACCURACY.values()),
        _figure(parameters and parameters / 1e6, 2),
        _figure(result["gflops"], 1),
    ]


def _figure(value: float | None, places: int) -> str:
    return "-" if value is None else f"{value:.{places}f}"
