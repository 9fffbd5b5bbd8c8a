"""Miscounts and their causes, in words and tables."""

import collections
from collections.abc import Iterator, Sequence
from typing import get_args

from rich.table import Table
from rich.text import Text

from pigsim.counting.tables import direction_name
from pigsim.harness.explain.miscounts import Miscount, StageAtFault
from pigsim.harness.ranking.comparison import Comparison
from pigsim.harness.ranking.experiment import Traced
from pigsim.report.tables import (
    add_text_columns,
    clock,
    counted,
    label_heading,
    marked,
    plain_table,
)

_MOST_LISTED = 12
_AT_FAULT = {"detector": "detector", "tracker": "tracker", "counter": "counting rule", None: "-"}
_CAUSES = {
    "detector": "caused by faulty boxes, since it goes away with perfect ones",
    "tracker": "caused by faulty tracks, since perfect boxes do not cure it and perfect tracks do",
    "counter": "it happens even on perfect tracks",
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
    if miscount.is_new:
        return "new since the baseline"
    cure = ". A perfect tracker would also cure it" * miscount.tracker_could_cure
    return _CAUSES[miscount.stage] + cure


def blame_tables(comparison: Comparison, traced: Sequence[Traced]) -> Iterator[Table | Text]:
    """How many miscounts each stage caused, and a few of the first contender's."""
    trials, share = comparison.trials, comparison.simulated_share
    labels = {
        name: label
        for name, label in comparison.labels.items()
        if any(trial.can_trace(name) for trial in trials)
    }
    if labels:
        table = plain_table(
            marked("Why it was wrong: missed and extra events, by the stage at fault", share),
            *(label_heading(labels.values()), "Detector", "Tracker", "Counting rule"),
        )
        counts = collections.Counter((each.counter, each.miscount.stage) for each in traced)
        for name, label in labels.items():
            cells = (str(counts[name, stage]) for stage in get_args(StageAtFault))
            table.add_row(Text(label), *cells)
        yield table
    first = next(iter(labels or comparison.labels))
    if listed := [each for each in traced if each.counter == first]:
        yield traced_table(listed, f"Miscounts of {comparison.labels[first]}", share)
    yield from untraced(comparison)


def untraced(comparison: Comparison) -> Iterator[Text]:
    """Why some errors have no pig or cause."""
    trials = comparison.trials
    if logs := [trial.scenario for trial in trials if not trial.is_traceable]:
        which = logs[0] if len(logs) == 1 else counted(len(logs), "log")
        yield Text(
            f"The errors on {which} cannot be traced pig by pig: that needs the pigs' true boxes.",
            style="yellow",
        )
    for name, label in comparison.labels.items():
        ran = [trial for trial in trials if trial.is_traceable and not trial.outcomes[name].failure]
        if not all(trial.can_trace(name) for trial in ran):
            yield Text(
                f"The errors of {label} cannot be traced, since it gives only final totals.",
                style="yellow",
            )


def traced_table(traced: Sequence[Traced], title: str, simulated_share: float) -> Table:
    """Some miscounts of several trials, taken evenly from all of them."""
    more = f": {_MOST_LISTED} of the {len(traced):,} in --json" * (len(traced) > _MOST_LISTED)
    table = plain_table(marked(title + more, simulated_share), "Scenario", "Seed", "Time")
    add_text_columns(table, "What happened", "At fault")
    shown = min(len(traced), _MOST_LISTED)
    for scenario, seed, _, each in (traced[n * len(traced) // shown] for n in range(shown)):
        cells = (str(seed), clock(each.time_s), what_happened(each), _AT_FAULT[each.stage])
        table.add_row(Text(scenario), *cells)
    return table
