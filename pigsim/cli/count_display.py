"""What `pigsim count` shows while it runs."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pigsim.cli.stray_output import sole_output
from pigsim.counting.errors import InputError

if TYPE_CHECKING:
    from pigsim.counting.events import Status
    from pigsim.edge.outputs.monitor import Monitor


@contextmanager
def announced_page(host: str, port: int) -> "Iterator[Monitor]":
    from pigsim.api.live_page import live_page

    with live_page(host, port) as page:
        print(f"The live page is at {page.url}", file=sys.stderr, flush=True)
        yield page


@contextmanager
def running_totals(wanted: bool) -> "Iterator[Callable[[Status], None] | None]":
    """Give a `show(status)` that draws a bar and the totals, if standard error is a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    columns = BarColumn(), TaskProgressColumn(), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)

        def show(status: "Status") -> None:
            clock, net = timedelta(seconds=int(status.time_s)), status.forward - status.backward
            text = f"{clock}  forward {status.forward}, backward {status.backward}, net {net}"
            bar.update(task, completed=status.time_s, total=status.duration_s, description=text)

        yield show


@contextmanager
def json_lines(path: str | None) -> Iterator[Callable[[dict[str, Any]], None] | None]:
    """Give a `write(record)` that appends one line to `path` at once; - is standard output."""
    if path is None:
        yield None
        return
    with ExitStack() as stack:
        # A file is opened for its first event, by when it is known to be no file of the user's.
        opened = [stack.enter_context(sole_output())] if path == "-" else []

        def write(record: dict[str, Any]) -> None:
            with _writing(path):
                if not opened:
                    Path(path).parent.mkdir(parents=True, exist_ok=True)
                    opened.append(stack.enter_context(Path(path).open("a", encoding="utf-8")))
                opened[0].write(json.dumps(record) + "\n")
                opened[0].flush()

        yield write


@contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"--jsonl {path}: cannot be written: {error.strerror}.") from None
