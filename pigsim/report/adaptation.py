"""What `adapt` prints, and its page of pictures. They are made from the result's JSON."""

import shlex
from collections.abc import Iterable

from rich.console import RenderableType

from pigsim.counting.files import AnyPath
from pigsim.report.detectors import Result
from pigsim.report.page import Headline, Pictures, write_page
from pigsim.report.tables import counted, plain_table


def adaptation_report(result: Result) -> list[RenderableType]:
    frames = counted(result["held_back_frames"], "held-back frame")
    headings = "AP50", "Found", "Missed", "Extra"
    table = plain_table(f"Against the model-labelled pigs of {frames}", "Model", *headings)
    for name in ("before", "after"):
        ap50, *counts = result[name].values()
        table.add_row(name, f"{ap50:.3f}", *map(str, counts))
    labels = shlex.quote(result["labels"])
    return [
        table,
        "A model made those labels, and may be wrong too. Judge by the pictures.",
        f"To correct them, open {labels} in X-AnyLabeling.",
    ]


def outcome(result: Result) -> str:
    if result["written"]:
        return f"Wrote {result['model']}."
    return f"The new model did worse than the starting one, so {result['model']} was not written."


def write_adaptation_page(
    path: AnyPath, result: Result, shown: Iterable[tuple[str, bytes, bytes, bytes]]
) -> None:
    facts = [
        (str(result["frames"]), "frames picked"),
        (str(result["model_labelled_pigs"]), "model-labelled pigs"),
    ]
    write_page(
        path,
        "pigsim adapt",
        Headline(outcome(result), "good" if result["written"] else "bad", facts),
        *adaptation_report(result),
        *(
            Pictures(name, {"Before": before, "After": after, "Model-labelled": labelled})
            for name, before, after, labelled in shown
        ),
    )
