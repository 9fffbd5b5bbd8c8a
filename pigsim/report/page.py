"""One self-contained HTML page, made of the tables that a command prints, charts and replays."""

import base64
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple

import jinja2
from rich.text import Text

from pigsim.counting.files import AnyPath, write_text
from pigsim.report.charts import Chart, Ranking
from pigsim.report.replay import Replay
from pigsim.report.tables import PlainTable

_PARTS = Path(__file__).with_name("page_parts")
_STYLES = ("bold", "dim", "red", "green", "yellow")

Tone = Literal["good", "bad", "warning", "plain"]


class Headline(NamedTuple):
    """The result in a sentence, and a few (figure, label) pairs, for the top of the page."""

    text: str
    tone: Tone = "plain"
    facts: Sequence[tuple[str, str]] = ()


class Pictures(NamedTuple):
    """JPEG pictures side by side, by their captions."""

    title: str
    jpegs: Mapping[str, bytes]


# Anything else that rich can print is left out of the page.
Block = Pictures | Ranking | Chart | Replay | PlainTable | Text | str | object


def write_page(path: AnyPath, title: str, headline: Headline, *blocks: Block) -> None:
    """Write the blocks in order. All replays share one player, where the first one stands.

    A table's cell that holds a replay's title opens that replay.
    """
    replays = [block for block in blocks if isinstance(block, Replay)]
    sections = [
        section
        for block in blocks
        if (not isinstance(block, Replay) or block is replays[0]) and (section := _section(block))
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PARTS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = environment.get_template("page.html").render(
        title=title,
        version=version("pigsim"),
        headline=headline,
        sections=sections,
        replay_of={replay.data["title"]: number for number, replay in enumerate(replays)},
        data={
            "charts": [section["data"] for section in sections if section["kind"] == "chart"],
            "replays": [replay.data for replay in replays],
        },
    )
    write_text(path, page)


def _section(block: Block) -> dict[str, Any] | None:
    if isinstance(block, Ranking | Chart):
        return {"kind": "chart", "title": block.title, "note": block.note, "data": block.as_data()}
    if isinstance(block, Replay):
        return {"kind": "replay"}
    if isinstance(block, Pictures):
        encoded = {text: base64.b64encode(jpeg).decode() for text, jpeg in block.jpegs.items()}
        return {"kind": "pictures", "title": block.title, "encoded": encoded}
    if isinstance(block, PlainTable):
        return _table(block)
    if isinstance(block, Text | str) and str(block).strip():
        return {"kind": "text", **_cell(block), "is_literal": isinstance(block, str)}
    return None


def _table(table: PlainTable) -> dict[str, Any]:
    columns = table.columns
    cells_of_rows = zip(*(column.cells for column in columns), strict=True)
    return {
        "kind": "table",
        "title": table.heading,
        "headings": [str(column.header) for column in columns],
        "is_number": [column.justify == "right" for column in columns],
        "rows": [
            [_cell(cell, row.style) for cell in cells]
            for row, cells in zip(table.rows, cells_of_rows, strict=True)
        ],
    }


def _cell(content: object, row_style: object = None) -> dict[str, str]:
    words = f"{getattr(content, 'style', '')} {row_style}".split()
    return {"text": str(content).strip(), "style": " ".join(s for s in _STYLES if s in words)}
