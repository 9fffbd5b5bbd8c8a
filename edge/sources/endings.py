"""Telling whether a recording was read to its real end, as far as its format allows."""

from pathlib import Path

import av

from pigsim.edge.sources.decoding import Decoder

# FFmpeg measures these from whatever is left of the file.
_STATE_NO_DURATION = ("mpegts", "mpeg")
# Plain, with Blu-ray's timestamps, and with error correction.
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_MATROSKA_FRAMING_BYTES = 64  # at most this much belongs to the last block and is not its data
_END_OF_JPEG = b"\xff\xd9"
_FRAGMENT_INDEX, _FRAGMENT_INDEX_BYTES = b"mfro", 16  # the box that closes a fragmented MP4
_SEGMENT_INDEX, _ONE_SEGMENT_BYTES = b"sidx", 52  # a longer such box lists the segments to come
_HEADER_BYTES = 16_384
_PIPED_AVI_FRAMES = 2**30  # what FFmpeg states when it cannot go back to write the number
# Chrome's and Firefox's recorders write no duration, however they stop.
_BROWSERS = ("Chrome", "QTmuxingAppLibWebM")


def stated_span_s(decoder: Decoder) -> tuple[float, float] | None:
    """The start and the end by the container's clock, if it has them."""
    container, stream = decoder.container, decoder.stream
    if decoder.format == "avi" and stream.frames and stream.time_base:
        # FFmpeg shortens an AVI's duration to what is left of the file.
        is_stated = stream.frames != _PIPED_AVI_FRAMES
        return (0.0, float(stream.frames * stream.time_base)) if is_stated else None
    if decoder.is_raw or (container.duration or 0) <= 0:
        return None
    start_s = (container.start_time or 0) / av.time_base
    duration_s = (container.duration or 0) / av.time_base
    # Some writers count a duration from the first frame, and others from zero.
    is_from_zero = decoder.format not in _STATE_NO_DURATION and 0 <= start_s < duration_s
    return start_s, duration_s if is_from_zero else start_s + duration_s


def is_short(decoder: Decoder, step_s: float) -> bool:
    """Whether the packets ended before the stated end. `step_s` is the time between frames."""
    if decoder.format in _STATE_NO_DURATION or (span_s := stated_span_s(decoder)) is None:
        return False
    # Some formats state the time of the last frame, and others that of its end.
    return span_s[1] - decoder.read_until_s > max(0.1, 2.5 * step_s)


def ends_within_a_packet(decoder: Decoder) -> bool:
    """A sign of a cut in a file that states no duration."""
    if (packet := decoder.last_packet) is None or packet.pos is None:
        return False
    tail = (decoder.container.size or 0) - packet.pos
    if decoder.format == "mpegts":
        return tail > 0 and all(tail % step for step in _TRANSPORT_PACKET_BYTES)
    if decoder.is_raw and decoder.stream.codec_context.name == "mjpeg":
        return _END_OF_JPEG not in bytes(packet)
    is_open_matroska = decoder.format == "matroska" and not decoder.container.duration
    return is_open_matroska and tail - packet.size > _MATROSKA_FRAMING_BYTES


def was_left_open(decoder: Decoder, path: Path) -> bool:
    """Whether a file lacks what a recorder writes as it stops.

    A power cut leaves such a file, and so does a recorder that never writes it.
    """
    if decoder.format in ("matroska", "asf"):
        is_browsers = decoder.container.metadata.get("encoder", "").startswith(_BROWSERS)
        return not (decoder.stream.duration or decoder.container.duration or is_browsers)
    if decoder.format == "avi":
        return decoder.stream.frames in (0, _PIPED_AVI_FRAMES)
    if decoder.format == "mov" and not decoder.stream.frames:
        with path.open("rb") as file:
            before, found, _ = file.read(_HEADER_BYTES).partition(_SEGMENT_INDEX)
            if found and int.from_bytes(before[-4:], "big") > _ONE_SEGMENT_BYTES:
                return False  # it states its duration, so a cut shows
            file.seek(-_FRAGMENT_INDEX_BYTES, 2)
            return _FRAGMENT_INDEX not in file.read()
    return False
