"""`pigsim batch`."""

from typing import Annotated

import typer

from pigsim.cli import options
from pigsim.cli.output import show
from pigsim.counting.errors import InputError
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs

PANEL = options.COUNTING_PANEL

app = typer.Typer(
    help="Start, end, correct and list a live count's batches, and write receipts.",
    no_args_is_help=True,
)

_EVENT_COLUMNS = ("id", "crossed_at", "direction", "batch", "track_id", "run")

_Log = Annotated[
    str | None,
    typer.Option(
        "--log", metavar="FILE", help="The counter's log. Default: the one in this folder."
    ),
]
_Name = Annotated[
    str | None, options.argument("The latest batch of this name. Default: the latest.", "[NAME]")
]
_Id = Annotated[int | None, options.option("The batch with this number.", "N", name="--id")]


@app.command()
def start(
    name: str,
    expected: Annotated[int | None, options.option("The expected head count.", "N")] = None,
    log: _Log = None,
    json_path: options.JsonOption = None,
) -> None:
    """Start a batch now, and end the one that is open."""
    from pigsim.api.batches import start_batch

    _protect_log(log)
    batch = start_batch(name, log, expected=expected).as_json()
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
    from pigsim.report.counts import batch_text

    _protect_log(log)
    batch = end_batch(log, wait=wait)
    show(batch.as_json(), json_path, f"batch {batch.name}: {batch_text(batch)}")


@app.command()
def correct(
    name: _Name = None,
    *,
    by: Annotated[int, options.option("The pigs to add, such as 2 or -1.", "N")],
    reason: Annotated[str, options.option("Why. It is logged, and is on the receipt.", "TEXT")],
    batch_id: _Id = None,
    log: _Log = None,
    json_path: options.JsonOption = None,
) -> None:
    """Add a correction to a batch. What was counted stays in the log."""
    from pigsim.api.batches import correct_batch
    from pigsim.report.counts import batch_text

    _protect_log(log)
    batch = correct_batch(by, reason, log, batch=_chosen(name, batch_id))
    show(batch.as_json(), json_path, f"batch {batch.name}: {batch_text(batch)}")


@app.command()
def receipt(
    name: _Name = None,
    batch_id: _Id = None,
    out: Annotated[
        str | None, options.option("Default: a new file in this folder.", "FILE.html")
    ] = None,
    log: _Log = None,
    json_path: options.JsonOption = None,
) -> None:
    """Write a batch's receipt: one page with its totals, corrections and video."""
    from pigsim.api.batches import write_receipt
    from pigsim.report.counts import batch_text

    path, batch = write_receipt(out, log, batch=_chosen(name, batch_id))
    lines = f"batch {batch.name}: {batch_text(batch)}", f"Wrote {path}."
    show({**batch.as_json(), "receipt": str(path)}, json_path, *lines)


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


def _chosen(name: str | None, batch_id: int | None) -> int | str | None:
    if name is not None and batch_id is not None:
        raise InputError("give a batch's name or its --id, but not both.")
    return name if batch_id is None else batch_id


def _protect_log(log: str | None) -> None:
    from pigsim.api.batches import log_path

    check_outputs([log_path(log)])
