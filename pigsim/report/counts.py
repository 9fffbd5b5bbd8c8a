"""Counts and batches in words."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from pigsim.counting.doubt import Doubt, without_overlaps
from pigsim.counting.gap import POOR_SIGHT
from pigsim.counting.result import Count, Counts, LoggedBatch, Tallied

_MOST_LISTED = 10


def count_lines(count: Count) -> Iterator[str]:
    yield totals_text(count)
    yield from _caveats(count)
    yield from _of_recording(count, count.frames)
    yield from _advice([count])


def several_lines(several: Counts) -> Iterator[str]:
    counts = {count.source: count for count in several.counts}
    followed = {count.follows for count in several.counts}
    for last in (count for count in several.counts if count.source not in followed):
        files = [last]
        while files[-1].follows:
            files.append(counts[files[-1].follows])
        for count in reversed(files):
            yield f"{count.source}: {totals_text(count)}"
            yield from (f"  {line}" for line in _caveats(count))
        if len(files) > 1:
            yield f"  The {len(files)} files from {files[-1].source} to here are one recording."
        frames = sum(file.frames for file in files)
        yield from (f"  {line}" for line in _of_recording(last, frames))
    yield from (f"{source}: not counted" for source in several.failures)
    yield from _advice(several.counts)
    yield f"In all: {totals_text(several)}"


def log_lines(totals: Tallied, batches: Iterable[LoggedBatch]) -> Iterator[str]:
    for batch in batches:
        start, end = (
            f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M:%S}" if at else "now"
            for at in (batch.started_at, batch.ended_at)
        )
        yield f"{start} to {end}  {batch.name}: {batch_text(batch)}"
    yield f"In all: {totals_text(totals)}"


def batch_text(batch: LoggedBatch) -> str:
    text, values = totals_text(batch), batch.as_json()
    if values["correction"]:
        text += ", corrected by {correction:+d} to {total}".format_map(values)
    return text if values["expected"] is None else f"{text}, expected {values['expected']}"


def totals_text(totals: Tallied) -> str:
    text = f"forward {totals.forward}, backward {totals.backward}, net {totals.net}"
    return f"{text} (uncertain)" if totals.uncertain else text


def _caveats(count: Count) -> Iterator[str]:
    if count.damage:
        yield f"The source is damaged: {count.damage}."
    if not count.complete:
        yield f"Counted up to {count.counted_until_s:.1f} s."
    yield from _spans("Gap", (Doubt(*gap[:3]) for gap in count.gaps))
    yield from _spans("To review", count.doubts)


def _of_recording(count: Count, frames: int) -> Iterator[str]:
    yield from count.warnings
    yield f"Counted at {count.gate}, where forward is {count.gate.forward_in_words}."
    if (video := count.video) is None:
        return
    if video.logged:
        yield f"In {video.log}, over all runs: {totals_text(video.logged)}"
    for batch in video.batches[-_MOST_LISTED:]:
        yield f"  batch {batch.name}: {batch_text(batch)}"
    width, height = video.input_size_px
    yield (f"{frames} frames in {video.elapsed_s:.1f} s on {video.backend}, input {width}x{height}")


def _advice(counts: Iterable[Count]) -> Iterator[str]:
    gaps = (gap for count in counts if count.video for gap in count.gaps)
    if any(gap.reason.startswith(POOR_SIGHT) for gap in gaps):
        yield (
            "To teach the detector this camera's pigs, with no labels, run "
            "`pigsim adapt VIDEO --out farm.onnx`. Then count with --model farm.onnx."
        )


def _spans(heading: str, doubts: Iterable[Doubt]) -> Iterator[str]:
    spans = without_overlaps(doubts)
    worst = sorted(spans, key=lambda doubt: -doubt.severity)[:_MOST_LISTED]
    for start_s, end_s, reason, *_ in sorted(worst):
        yield f"{heading}, {start_s:.1f} to {end_s:.1f} s: {reason}"
    if len(spans) > _MOST_LISTED:
        yield f"{heading}: {len(spans) - _MOST_LISTED} more, listed by --json"
