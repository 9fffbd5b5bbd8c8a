"""Counts and batches in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pigsim.counting.doubt import Doubt, without_overlaps

_MOST_LISTED = 10


def count_lines(result: Mapping[str, Any]) -> Iterator[str]:
    """A count's JSON as the lines that a person reads."""
    yield totals_text(result)
    if result.get("damage"):
        yield f"The source is damaged: {result['damage']}."
    if not result["complete"] and "counted_until_s" in result:
        yield f"Counted up to {result['counted_until_s']:.1f} s."
    yield from result.get("warnings", ())
    yield from _moments("Not seen", result.get("gaps", ()))
    yield from _moments("To review", result["review"])
    if result.get("log"):
        yield f"In {result['log']}, over all runs: {totals_text(result['logged'])}"
        for batch in result["batches"][-_MOST_LISTED:]:
            yield f"  batch {batch['name']}: {totals_text(batch)}"
    if "backend" in result:
        width, height = result["input_size_px"]
        yield (
            f"{result['frames']} frames in {result['elapsed_s']:.1f} s on {result['backend']}, "
            f"input {width}x{height}"
        )


def several_lines(result: Mapping[str, Any]) -> Iterator[str]:
    for each in result["sources"]:
        first, *rest = count_lines(each)
        yield f"{each['source']}: {first}"
        yield from (f"  {line}" for line in rest)
    yield from (f"{source}: not counted" for source in result["failures"])
    yield f"In all: {totals_text(result)}"


def log_lines(log: Mapping[str, Any]) -> Iterator[str]:
    for batch in log["batches"]:
        start, end = (
            at[:19].replace("T", " ") if at else "now"
            for at in (batch["started_at"], batch["ended_at"])
        )
        yield f"{start} to {end}  {batch['name']}: {totals_text(batch)}"
    yield f"In all: {totals_text(log)}"


def totals_text(totals: Mapping[str, Any]) -> str:
    text = f"forward {totals['forward']}, backward {totals['backward']}, net {totals['net']}"
    return f"{text} (uncertain)" if totals["uncertain"] else text


def _moments(heading: str, moments: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    spans = without_overlaps(Doubt(m["start_s"], m["end_s"], m["reason"]) for m in moments)
    for start_s, end_s, reason in spans[:_MOST_LISTED]:
        yield f"{heading}, {start_s:.1f} to {end_s:.1f} s: {reason}"
    if len(spans) > _MOST_LISTED:
        yield f"{heading}: {len(spans) - _MOST_LISTED} more, listed by --json"
