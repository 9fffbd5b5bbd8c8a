"""Disagreements on logs with no truth, as terminal tables."""

from collections.abc import Iterator, Sequence

from rich.table import Table
from rich.text import Text

from pigsim.counting.tables import direction_name
from pigsim.harness.explain.disagreements import Disagreement
from pigsim.report.comparison import CRASHED, own_trackers, unseen
from pigsim.report.tables import (
    add_text_columns,
    clock,
    counted,
    label_heading,
    marked,
    plain_table,
)

_MOST_ROWS = 50


def disagreement_tables(found: Sequence[Disagreement]) -> Iterator[Table | Text]:
    for each in found:
        heading = label_heading(run.label for run in each.runs)
        clip = each.runs[0].clip
        title = marked(f"{each.log} has no truth", clip.is_simulated)
        totals = plain_table(title, heading, "Forward", "Backward", "Net")
        for run in each.runs:
            counts = (run.crossings.forward, run.crossings.backward, run.crossings.net)
            totals.add_row(Text(run.label), *(CRASHED if run.failure else str(n) for n in counts))
        yield totals
        yield from own_trackers({run.name: run.tracker for run in each.runs})
        yield from unseen({each.log: clip.gaps})
        yield from (Text(run.failure, style="red") for run in each.runs if run.failure)
        if each.moments:
            yield _moments(each)
        elif not any(run.failure for run in each.runs):
            yield Text("They agree on every crossing.")


def _moments(disagreement: Disagreement) -> Table:
    moments, labels = disagreement.moments, {run.name: run.label for run in disagreement.runs}
    more = f" (the first {_MOST_ROWS}; --json has all)" * (len(moments) > _MOST_ROWS)
    title = f"{counted(len(moments), 'disagreement')}{more}"
    table = plain_table(
        marked(title, disagreement.runs[0].clip.is_simulated), "Time", "Frame", "Track"
    )
    add_text_columns(table, "Direction", "Counted by", "Not by")
    for moment in moments[:_MOST_ROWS]:
        table.add_row(
            clock(moment.time_s),
            str(moment.frame),
            "-" if moment.track_id is None else str(moment.track_id),
            direction_name(moment.direction),
            *(Text(labels[name]) for name in (moment.counted_by, moment.not_by)),
        )
    return table
