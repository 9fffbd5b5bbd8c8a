"""`pigsim batch`."""

from typing import Annotated

import typer

from pigsim.cli import options
from pigsim.cli.output import show
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs

PANEL = options.COUNTING_PANEL

app = typer.Typer(help="Start, end and list named batches of a live count.", no_args_is_help=True)

_EVENT_COLUMNS = ("id", "crossed_at", "direction", "batch", "track_id", "run")

_Log = Annotated[
    str | None,
    typer.Option(
        "--log", metavar="FILE", help="The counter's log. Default: the one in this folder."
    ),
]


@app.command()
def start(name: str, log: _Log = None, json_path: options.JsonOption = None) -> None:
    """Start a batch now, and end the one that is open."""
    from pigsim.api.batches import start_batch

    _protect_log(log)
    batch = start_batch(name, log).as_json()
    show(batch, json_path, f"batch {batch['name']} is open since {batch['started_at']}")


@app.command()
def end(
    log: _Log = None,
    wait: Annotated[
        bool, typer.Option(help="Give the counter ten seconds to settle the last pigs.")
    ] = True,
    json_path: options.JsonOption = None,
) -> None:
    """End the open batch, and show its totals."""
    from pigsim.api.batches import end_batch
    from pigsim.report.counts import totals_text

    _protect_log(log)
    batch = end_batch(log, wait=wait)
    show(batch.as_json(), json_path, f"batch {batch.name}: {totals_text(batch)}")


@app.command("list")
def list_batches(
    log: _Log = None,
    events: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Write every logged crossing as CSV.",
            callback=options.writes(kinds.LOGGED_CROSSINGS),
        ),
    ] = None,
    json_path: options.JsonOption = None,
) -> None:
    """Show the totals of each batch, and of the whole log."""
    from pigsim.api.batches import read_log
    from pigsim.counting.files import write_csv
    from pigsim.report.counts import log_lines

    _protect_log(log)
    result = read_log(log, events=bool(events or json_path))
    show(result.as_json(), json_path, *log_lines(result.totals, result.batches))
    if events is not None:
        rows = ([event[column] for column in _EVENT_COLUMNS] for event in result.events)
        write_csv(events, _EVENT_COLUMNS, rows)


def _protect_log(log: str | None) -> None:
    from pigsim.api.batches import log_path

    check_outputs([log_path(log)])
