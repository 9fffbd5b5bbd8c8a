"""A batch's stored video as MP4, ending on the totals that its log holds."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from pigsim.edge.log.batch_record import BatchRecord
from pigsim.edge.log.totals import BatchTotals
from pigsim.edge.outputs.annotated_video import CLOSING_S
from pigsim.edge.outputs.batch_video import LONGEST_PAUSE_S
from pigsim.edge.outputs.video_store import FPS, VideoPart, folder_of, part_writer, parts_in
from pigsim.edge.picture import Image, Size

MOST_BYTES = 100e6  # more makes a page that phones cannot open

_TICK_S = Fraction(1, 1000)


class JoinedVideo(NamedTuple):
    files: list[Path]  # one, unless the picture's size changed with a restart
    shown_s: float  # how much of the batch's time they show


class _Coded(NamedTuple):
    path: Path
    start_s: float
    length_s: float
    size_px: Size
    headers: bytes  # parts can share a file only if these are equal


def joined_video(record: BatchRecord, scratch: Path) -> JoinedVideo:
    """Writes into `scratch`. Of a batch that has too much, it takes the end."""
    span, parts, room = record.span, list[_Coded](), MOST_BYTES
    for part in reversed(parts_in(folder_of(record.log_path))):
        if part.batch_id == span.id and span.start_s - _TICK_S <= part.start_s <= span.end_s:
            # The counter may delete it at any time, and a power cut may have emptied it.
            with suppress(OSError, av.FFmpegError, IndexError):
                data = part.path.read_bytes()
                if (room := room - len(data)) < 0:
                    break
                (copy := scratch / part.path.name).write_bytes(data)
                parts.insert(0, _coded(part._replace(path=copy)))
    if not parts:
        return JoinedVideo([], 0.0)
    last = parts[-1]
    shown_s = sum(_slots_s(parts))
    with part_writer(card := scratch / "closing.mkv", last.size_px) as add:
        image = _closing_card(record.batch, last.size_px)
        for step in range(round(CLOSING_S * FPS)):
            add(image, step / FPS)
    parts.append(_coded(VideoPart(last.start_s + last.length_s + 1 / FPS, span.id, card)))
    files = []
    for number, (_, alike) in enumerate(groupby(parts, lambda part: part.headers)):
        files.append(scratch / f"{number}.mp4")
        _join(list(alike), files[-1])
    return JoinedVideo(files, shown_s)


def _coded(part: VideoPart) -> _Coded:
    with av.open(f"file:{part.path}", format="matroska") as container:
        codec = container.streams.video[0].codec_context
        times_s = [
            float(packet.pts * _TICK_S) for packet in container.demux() if packet.pts is not None
        ]
        size_px = codec.width, codec.height
        return _Coded(part.path, part.start_s, times_s[-1], size_px, codec.extradata or b"")


def _slots_s(parts: list[_Coded]) -> Iterator[float]:
    """How long each part lasts. Where video is missing, the picture stands for only a moment."""
    for part, after in zip(parts, [*parts[1:], None], strict=True):
        pause_s = after.start_s - part.start_s - part.length_s if after else 0.0
        yield part.length_s + min(max(pause_s, 0.01), LONGEST_PAUSE_S)


def _join(parts: list[_Coded], path: Path) -> None:
    with av.open(f"file:{path}", "w", container_options={"movflags": "faststart"}) as joined:
        stream, start_s = None, 0.0
        for part, slot_s in zip(parts, _slots_s(parts), strict=True):
            with av.open(f"file:{part.path}", format="matroska") as container:
                stream = stream or joined.add_stream_from_template(container.streams.video[0])
                for packet in container.demux():
                    if packet.pts is not None:
                        packet.pts = packet.dts = packet.pts + round(start_s / _TICK_S)
                        packet.stream = stream
                        joined.mux(packet)
            part.path.unlink()
            start_s += slot_s


def _closing_card(batch: BatchTotals, size_px: Size) -> Image:
    width, height = size_px
    card = np.full((height, width, 3), 32, np.uint8)
    notes = [f"corrected by {batch.correction:+d}"] * bool(batch.correction)
    notes += ["uncertain"] * batch.uncertain + ["not final"] * (not batch.settled)
    lines = [
        (str(batch.total), 0.48, 4.0),
        (f"forward {batch.forward}   backward {batch.backward}   net {batch.net}", 0.68, 1.0),
        (", ".join(notes), 0.8, 1.0),
    ]
    for text, height_share, size in lines:
        scale = size * min(width / 800, height / 450)
        font = cv2.FONT_HERSHEY_DUPLEX, scale
        thickness = max(1, round(1.5 * scale))
        (text_width, _), _ = cv2.getTextSize(text, *font, thickness)
        origin = (width - text_width) // 2, round(height_share * height)
        cv2.putText(card, text, origin, *font, (255, 255, 255), thickness, cv2.LINE_AA)
    return card
