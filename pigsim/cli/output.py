"""Where commands write: results to standard output or JSON, progress to a terminal."""

import gc
import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from pigsim.cli.stray_output import end_diversion
from pigsim.counting.files import write_text
from pigsim.outputs.kinds import RESULT_END

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderableType, RenderResult

# Enough for the widest table in one part.
_PIPE_COLUMNS = 160
# Sweeping numba's objects for garbage, mostly at exit, is a seventh of a short command.
_stop_collecting_imports = cache(gc.freeze)
_CONTROL_CODE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def without_controls(text: str) -> str:
    """Text that a terminal shows and does not obey. A name in someone's file may hold escapes."""
    return _CONTROL_CODE.sub("", text)


@dataclass(frozen=True)
class _WithoutControls:
    """Cleans the text before styles become codes themselves."""

    item: "RenderableType"

    def __rich_console__(self, console: "Console", options: "ConsoleOptions") -> "RenderResult":
        for segment in console.render(self.item, options):
            yield segment._replace(text=without_controls(segment.text))


def show(result: Mapping[str, Any], json_path: str | None, *shown: "RenderableType") -> None:
    """Print `shown` and write `result` to `json_path`. With `-`, print the JSON alone.

    Strings are printed as they are, never as markup, since they may hold users' text. No line
    break is put in them, so a command can be copied.
    """
    from rich.console import Console

    if json_path == "-":
        end_diversion()
        print(_json_text(result), end="")
        return
    width = shutil.get_terminal_size((_PIPE_COLUMNS, 0)).columns
    console = Console(markup=False, highlight=False, emoji=False, width=width)
    try:
        with console.capture() as capture:
            for item in shown:
                console.print(_WithoutControls(item), soft_wrap=isinstance(item, str))
        print(*(line.rstrip(" ") for line in capture.get().split("\n")), sep="\n", end="")
    finally:  # such as after `| head` has closed the pipe
        if json_path is not None:
            write_text(json_path, _json_text(result))


def _json_text(result: Mapping[str, Any]) -> str:
    return json.dumps(result, indent=2, allow_nan=False) + RESULT_END


def say(step: object) -> None:
    """Report progress on standard error, if that is a terminal."""
    if sys.stderr.isatty():
        print(step, file=sys.stderr)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Give a `report(done, total)` that draws a bar on standard error, if that is a terminal."""
    with stage_bar(description) as report:
        yield partial(report, description)


@contextmanager
def stage_bar(first_stage: str) -> Iterator[Callable[[str, int, int], None]]:
    """As `progress_bar`, for work in stages: `report(stage, done, total)`."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(first_stage), total=None)
        yield lambda stage, done, total: bar.update(
            task, description=escape(stage), completed=done, total=total
        )


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say once on standard error that kernels are being compiled, if any is within the block."""
    from numba.core import event

    _stop_collecting_imports()

    class Notice(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                self.said = True
                print("Compiling kernels; later runs start at once.", file=sys.stderr)

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
