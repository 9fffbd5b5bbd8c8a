"""Decoding with FFmpeg, on the GPU where there is one."""

import math
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from io import FileIO
from itertools import pairwise
from typing import Any, NamedTuple

import av
from av.codec.hwaccel import HWAccel, hwdevices_available
from av.container import InputContainer

from pigsim.counting.errors import InputError
from pigsim.counting.limits import MAX_FPS, MIN_FPS
from pigsim.edge.picture import MAX_PIXELS, Picture, usual_pixel_aspect
from pigsim.edge.sources.source import DEFAULT_FPS

FRAMES_TO_MEASURE_RATE = 6

# Each kind of device, and the pixel format of the frames that it decodes.
_HARDWARE = {
    "cuda": "cuda",
    "vaapi": "vaapi",
    "videotoolbox": "videotoolbox_vld",
    "d3d11va": "d3d11",
}
# These store no presentation times, and those that FFmpeg makes up are out of order with B-frames.
_TIMED_BY_DECODING_ORDER = ("avi", "asf")
_LIMITS = {"max_pixels": str(MAX_PIXELS)}  # for probing, which decodes too
_NO_TIMESTAMPS = int(av.format.Flags.no_timestamps.value)
_HELD_BY_DEMUXER = 2  # MPEG-TS ends a packet, and its parser a frame, only as the next begins
_BURST_STEP_S = 0.003
_MOST_STRETCH = 4.0  # a tag beyond this is a mistake
# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless it is told otherwise.
_ANY_TAGS = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}


class Decoding(NamedTuple):
    hardware: bool = True  # use the GPU's decoder where there is one
    threads: int | None = None  # default: one for each core


ANY_DECODING = Decoding()


class Decoder:
    """The main video stream of a file, device or URL."""

    def __init__(self, target: str | FileIO, name: str, decoding: Decoding, **opening: Any) -> None:
        self.container = _opened(target, decoding.hardware, options=_LIMITS, **_ANY_TAGS, **opening)
        stream = self.container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            self.container.close()
            raise InputError(f"{name} holds no video that FFmpeg can decode.")
        self.stream = stream
        codec = stream.codec_context
        codec.thread_type, codec.thread_count = "AUTO", decoding.threads or 0
        codec.options.update(_LIMITS)
        self.format = self.container.format.name.partition(",")[0]
        # A bare stream of pictures, such as raw H.264 or MJPEG.
        # FFmpeg makes up timestamps for the images of its formats such as jpeg_pipe.
        has_none = bool(self.container.format.flags & _NO_TIMESTAMPS)
        self.is_raw = has_none or self.format.endswith("_pipe")
        self._tagged_aspect = float(stream.sample_aspect_ratio or 0)
        self.bad_packets = 0
        self.read_until_s = -math.inf  # by the container's clock, over all its streams
        self.last_packet: av.Packet[Any] | None = None  # the one furthest on in the file

    @property
    def name(self) -> str:
        """Once a frame is decoded. `is_hwaccel` would stay true after a fallback to software."""
        codec = self.stream.codec_context
        return f"{codec.name}, {'hardware' if codec.pix_fmt in _HARDWARE.values() else 'software'}"

    @property
    def most_held_frames(self) -> int:
        """How many frames stay within FFmpeg until later ones push them out."""
        codec = self.stream.codec_context
        return codec.thread_count + codec.reorder_depth + _HELD_BY_DEMUXER

    def frames(self, *, timed_by_arrival: bool = False) -> Iterator[av.VideoFrame]:
        """Decode to the end, passing over packets that cannot be decoded."""
        for frame in self._decoded():
            if timed_by_arrival:
                frame.pts, frame.time_base = time.monotonic_ns() // 1000, Fraction(1, 1_000_000)
            elif self.is_raw:
                frame.pts = None
            elif self.format in _TIMED_BY_DECODING_ORDER:
                frame.pts = frame.dts
            yield frame

    def picture(self, index: int, time_s: float, frame: av.VideoFrame) -> Picture:
        aspect = self._tagged_aspect
        if not 1 / _MOST_STRETCH <= aspect <= _MOST_STRETCH:
            aspect = usual_pixel_aspect((frame.width, frame.height))
        return Picture(index, time_s, frame, aspect)

    def frame_rate(self, first_frames: Sequence[av.VideoFrame], given_fps: float | None) -> float:
        """The rate by the timestamps. The header only refines it, since headers can be absurd."""
        # FFmpeg gives every raw stream an average of 25, whatever rate its own headers state.
        average = None if self.is_raw else self.stream.average_rate
        header_fps = float(average or self.stream.guessed_rate or 0)
        times_s = [frame.time for frame in first_frames if frame.time is not None]
        # A recording may begin with a burst of frames, which are stamped as they come.
        least_s = _BURST_STEP_S if header_fps * _BURST_STEP_S < 1 else 0
        steps_s = [step_s for a, b in pairwise(times_s) if (step_s := b - a) > least_s]
        if steps_s and MIN_FPS <= (fps := 1 / statistics.median(steps_s)) <= MAX_FPS:
            return header_fps if abs(header_fps - fps) < 0.05 * fps else fps
        return given_fps or (header_fps if MIN_FPS <= header_fps <= MAX_FPS else DEFAULT_FPS)

    def _decoded(self) -> Iterator[av.VideoFrame]:
        furthest = -1
        for packet in self._packets():
            if packet.pts is not None and packet.time_base:
                end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                self.read_until_s = max(self.read_until_s, end_s)
            if packet.pos is not None and packet.pos >= furthest:
                furthest, self.last_packet = packet.pos, packet
            if packet.stream is not None and packet.stream.index == self.stream.index:
                self.bad_packets += packet.is_corrupt
                try:
                    yield from self.stream.decode(packet)
                except av.FFmpegError:
                    self.bad_packets += 1

    def _packets(self) -> "Iterator[av.Packet[Any]]":
        # PyAV fails on a stream that began midway, after it has flushed all the others.
        with suppress(IndexError):
            yield from self.container.demux()


def _opened(target: str | FileIO, hardware: bool, **opening: Any) -> InputContainer:
    if isinstance(target, str) and target.lower().startswith("rtsp"):  # TCP loses no packets
        opening["container_options"] = {
            **opening.get("container_options", {}),
            "rtsp_flags": "prefer_tcp",
        }
    for device in _HARDWARE if hardware else ():
        if device in hwdevices_available() and _is_present(device):
            opening["hwaccel"] = HWAccel(device, allow_software_fallback=True)
            break
    container: InputContainer = av.open(target, "r", **opening)
    return container


def _is_present(device: str) -> bool:
    """Whether this machine has the device. FFmpeg lists all that it was built for."""
    try:
        HWAccel(device).create(av.Codec("h264"))
    except (av.FFmpegError, NotImplementedError):
        return False
    return True
