"""The style of table that every command uses, on a terminal of any width."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.table import Column, Table
from rich.text import Text

_GAP = 2
_UNBOUNDED = 10_000


class PlainTable(Table):
    """Where its numbers do not fit side by side, it goes on below, and no number is broken."""

    heading = ""
    key_columns = 1  # these name a row, and are repeated in each part

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(f"\n{self.heading}", style="bold")
        for position, columns in enumerate(self._parts(console, options)):
            part = _styled(Table)
            part.columns = [replace(column, _index=at) for at, column in enumerate(columns)]
            part.rows = self.rows
            if position:
                yield Text()
            yield part

    def _parts(self, console: Console, options: ConsoleOptions) -> Iterator[list[Column]]:
        def width(columns: list[Column]) -> int:
            roomy = options.update_width(_UNBOUNDED)
            cells = ([column.header, *column.cells] for column in columns)
            widths = (
                max(Measurement.get(console, roomy, c).maximum for c in each) for each in cells
            )
            return sum(widths) + _GAP * (len(columns) - 1)

        keys, rest = self.columns[: self.key_columns], self.columns[self.key_columns :]
        for column in keys:
            column.no_wrap = width(keys) <= options.max_width // 2
        if any(column.justify != "right" for column in rest):  # prose wraps instead
            yield self.columns
            return
        room = options.max_width - min(width(keys), options.max_width // 2) - _GAP
        part: list[Column] = []
        for column in rest:
            if part and width([*part, column]) > room:
                yield keys + part
                part = []
            column.no_wrap = True
            part.append(column)
        yield keys + part


def plain_table(title: str, first: str, *numeric: str) -> PlainTable:
    """A table of names and then numbers."""
    table = _styled(PlainTable)
    assert isinstance(table, PlainTable)
    table.heading = title
    table.add_column(Text(first), overflow="fold")
    for heading in numeric:
        table.add_column(Text(heading), justify="right", overflow="fold")
    return table


def add_text_columns(table: Table, *headings: str) -> None:
    for heading in headings:
        table.add_column(Text(heading), overflow="fold")


def marked(headline: str, simulated_share: float = 1.0) -> str:
    """A title or sentence that says whether its results are simulated."""
    if not simulated_share:
        return headline
    words = headline.removesuffix(".")
    return f"{words} ({'partly ' * (simulated_share < 1)}simulated){headline[len(words) :]}"


def hints(sentences: Iterable[str | None]) -> list[Text]:
    return [Text(sentence, style="bold yellow") for sentence in sentences if sentence]


def label_heading(labels: Iterable[str]) -> str:
    """The heading over contenders, of which some may have run behind no tracker."""
    return "Tracker + counter" if any(" + " in label for label in labels) else "Counter"


def stacked(name: str) -> str:
    """A contender's name on several lines, as the heading of a narrow column."""
    return re.sub(r"(:|=(?=\D)| \+) ?", "\\1\n", name)


def percent(share: float | None, digits: int = 2) -> str:
    return "-" if share is None else f"{share:.{digits}%}"


def counted(number: int, thing: str) -> str:
    """Such as "1 trial" or "2,000 trials"."""
    return f"{number:,} {thing}{'s' * (number != 1)}"


def clock(time_s: float) -> str:
    """A time as a video player shows it: 1:02.5, or 1:01:02.5."""
    minutes, tenths = divmod(round(10 * max(time_s, 0)), 600)
    lead = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{lead}:{tenths / 10:04.1f}"


def _styled(kind: type[Table]) -> Table:
    return kind(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        padding=(0, 1, 0, 0),
    )
