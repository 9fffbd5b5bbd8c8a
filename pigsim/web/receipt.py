"""A batch's receipt: one HTML file, with its video inside, that needs no script or network."""

import base64
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import jinja2

from pigsim.counting.files import AnyPath, replacing
from pigsim.edge.log.batch_record import BatchRecord
from pigsim.edge.log.totals import BatchTotals
from pigsim.edge.outputs.joined_video import joined_video

FORMAT_VERSION = 1

_UNSHOWN_S = 3.0  # a whole video may be this much shorter than its batch
_BASE64_BYTES = 3 * 2**16


def receipt_name(batch: BatchTotals) -> str:
    """It holds the time of issue, so that a later one, with less video, does not replace it."""
    words = "-".join(re.findall(r"\w+", batch.name or ""))[:40]
    return f"receipt-{batch.id}-{words}-{datetime.now():%Y%m%d-%H%M%S}.html"


def write_receipt(record: BatchRecord, path: AnyPath) -> None:
    """It goes to the buyer, so it says nothing of the camera's address or the log's name."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("page_parts")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["time"] = lambda iso, form: datetime.fromisoformat(iso).strftime(form)
    environment.filters["duration"] = lambda length_s: timedelta(seconds=round(length_s))
    length_s = record.span.end_s - record.span.start_s
    with replacing(path) as partial, TemporaryDirectory(prefix="pigsim-") as scratch:
        video = joined_video(record, Path(scratch))
        issued_at = datetime.now().astimezone().isoformat(timespec="seconds")
        page = environment.get_template("receipt.html.j2").stream(
            batch={"version": FORMAT_VERSION, "issued_at": issued_at, **record.as_json()},
            length_s=length_s,
            videos=[_as_base64(file) for file in video.files],
            shown_s=video.shown_s,
            is_video_whole=video.shown_s >= length_s - _UNSHOWN_S,
            pigsim_version=version("pigsim"),
        )
        page.dump(str(partial), "utf-8")


def _as_base64(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        while data := file.read(_BASE64_BYTES):
            yield base64.b64encode(data).decode()
