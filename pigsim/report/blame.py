"""Miscounts and their causes, in words and tables."""

import collections
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from rich.table import Table
from rich.text import Text

from pigsim.counting.tables import direction_name
from pigsim.harness.explain.miscounts import Miscount, StageAtFault
from pigsim.harness.ranking.experiment import Traced
from pigsim.report.tables import add_text_columns, clock, label_heading, plain_table

_MOST_LISTED = 12
_AT_FAULT = {"detector": "detector", "tracker": "tracker", "counter": "counting rule", None: "-"}
_CAUSES = {
    "detector": "right with perfect boxes",
    "tracker": "wrong with perfect boxes, right with perfect tracks",
    "counter": "wrong even on perfect tracks",
    None: "",
}


def what_happened(miscount: Miscount) -> str:
    """Such as "pig 7 missed, going backward"."""
    direction = direction_name(miscount.direction)
    if miscount.kind == "missed":
        pig = "a pig" if miscount.pig_id is None else f"pig {miscount.pig_id}"
        return f"{pig} missed, going {direction}"
    if miscount.pig_id is None and miscount.track_id is not None:
        return f"extra {direction} count of track {miscount.track_id}, which is no pig"
    whose = "" if miscount.pig_id is None else f" of pig {miscount.pig_id}"
    return f"extra {direction} count{whose}"


def cause(miscount: Miscount) -> str:
    """The evidence against the stage at fault."""
    return _CAUSES[miscount.stage] + " or perfect ids" * miscount.tracker_could_cure


def blame_tables(traced: Sequence[Traced], labels: Mapping[str, str]) -> Iterator[Table | Text]:
    """How many miscounts each stage caused, and a few of the first contender's."""
    table = plain_table(
        "Why it was wrong: missed and extra events, by the stage at fault",
        *(label_heading(labels.values()), "Detector", "Tracker", "Counting rule"),
    )
    counts = collections.Counter((each.counter, each.miscount.stage) for each in traced)
    for name, label in labels.items():
        table.add_row(Text(label), *(str(counts[name, stage]) for stage in get_args(StageAtFault)))
    yield table
    first = next(iter(labels))
    if listed := [each for each in traced if each.counter == first]:
        yield traced_table(listed, f"Miscounts of {labels[first]}")


def traced_table(traced: Sequence[Traced], title: str) -> Table:
    """Some miscounts of several trials, taken evenly from all of them."""
    more = f" ({_MOST_LISTED} of {len(traced):,}; --json has all)" * (len(traced) > _MOST_LISTED)
    table = plain_table(title + more, "Scenario", "Seed", "Time")
    add_text_columns(table, "What happened", "At fault")
    shown = min(len(traced), _MOST_LISTED)
    for scenario, seed, _, each in (traced[n * len(traced) // shown] for n in range(shown)):
        cells = (str(seed), clock(each.time_s), what_happened(each), _AT_FAULT[each.stage])
        table.add_row(Text(scenario), *cells)
    return table
