"""One connection to a camera, a network stream or a pipe."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack
from io import FileIO
from itertools import chain, dropwhile, islice
from typing import NamedTuple

import av

from pigsim.counting.errors import InputError
from pigsim.edge.picture import Size
from pigsim.edge.sources.addresses import STANDARD_INPUT, StreamKind, without_password
from pigsim.edge.sources.decoding import FRAMES_TO_MEASURE_RATE, Decoder, Decoding
from pigsim.edge.sources.playlists import await_segment, read_playlist

TIMEOUT_S = 5.0  # the silence after which a connection is given up
PLAYLIST_S = 60.0  # longer than a segment, and than the part that is played again on reopening

_PLAYLISTS = ("hls", "dash")
_UNKNOWN_SEGMENT_S = 10.0
_BURST_S = 0.3  # the frames that FFmpeg probed come all at once
# Short probing keeps the time lost to reconnecting short.
_SHORT_PROBING = {"analyzeduration": "500000", "fpsprobesize": "0"}


class Connection(NamedTuple):
    decoder: Decoder
    first_frames: list[av.VideoFrame]
    frames: Iterator[av.VideoFrame]  # all of them
    segment_s: float = 0.0  # a playlist's longest
    taken_s: float | None = None  # the monotonic time of the first frame, where a playlist tells
    pipe: FileIO | None = None
    paused_s: float = 0.0  # a pipe's longest silence while it was probed

    def close(self) -> None:
        self.decoder.container.close()
        if self.pipe:
            self.pipe.close()


class _TimedPipe(FileIO):
    """Notices silences within FFmpeg's probing, which may read a megabyte."""

    longest_pause_s = 0.0
    _has_begun = False

    def read(self, size: int | None = -1, /) -> bytes:
        since_s = time.monotonic()
        data = super().read(size)
        if self._has_begun:
            self.longest_pause_s = max(self.longest_pause_s, time.monotonic() - since_s)
        self._has_begun = True
        return data


class Connector(NamedTuple):
    """`size_px` and `fps` are what a camera is asked for; a stream's are its own."""

    address: str
    kind: StreamKind
    size_px: Size | None
    fps: float | None
    decoding: Decoding

    def connect(self, closed: threading.Event) -> Connection:
        """Raises `av.FFmpegError` or `InputError` unless pictures come."""
        if self.kind is StreamKind.PIPE:
            is_stdin = self.address == STANDARD_INPUT
            pipe = _TimedPipe(0 if is_stdin else self.address, closefd=not is_stdin)
            with ExitStack() as unless_started:
                unless_started.enter_context(pipe)
                connection = self._started(self._decoder(pipe, _SHORT_PROBING, None))
                unless_started.pop_all()
            return connection._replace(pipe=pipe, paused_s=pipe.longest_pause_s)
        if self.kind is StreamKind.CAMERA:
            return self._started(self._camera())
        if not self.address.partition("?")[0].lower().endswith(".m3u8"):
            decoder = self._decoder(self.address, _SHORT_PROBING, (3 * TIMEOUT_S, TIMEOUT_S))
            if decoder.format != "hls":
                segment_s = _UNKNOWN_SEGMENT_S * (decoder.format in _PLAYLISTS)
                return self._started(decoder)._replace(segment_s=segment_s)
            decoder.container.close()
        return self._playlist(closed)

    def _playlist(self, closed: threading.Event) -> Connection:
        """From a segment that has just come, so that its time is known and it is in no log yet."""
        taken_s, segment_s = None, _UNKNOWN_SEGMENT_S
        if playlist := read_playlist(self.address):
            playlist, taken_s = await_segment(playlist, closed)
            segment_s = playlist.longest_s
        options = {**_SHORT_PROBING, "live_start_index": "-1"}
        decoder = self._decoder(self.address, options, PLAYLIST_S)
        if playlist and taken_s is not None and read_playlist(playlist.url) != playlist:
            taken_s = None  # FFmpeg may have begun with the segment after it
        return self._started(decoder)._replace(segment_s=segment_s, taken_s=taken_s)

    def _camera(self) -> Decoder:
        device = f"/dev/video{self.address}" if self.address.isdecimal() else self.address
        options = {}
        if self.size_px:
            options["video_size"] = "{}x{}".format(*self.size_px)
        if self.fps:
            options["framerate"] = f"{self.fps:g}"
        # FFmpeg prefers raw frames, of which USB 2 carries about five a second at 1080p.
        try:
            decoder = self._decoder(device, options | {"input_format": "mjpeg"}, TIMEOUT_S, "v4l2")
        except av.FFmpegError:
            decoder = self._decoder(device, options, TIMEOUT_S, "v4l2")
        # A driver takes the nearest rate that it has, and FFmpeg only logs that.
        if 0 < (granted := float(decoder.stream.average_rate or 0)) < 0.9 * (self.fps or 0):
            decoder.container.close()
            raise InputError(
                f"{self.address} gives only {granted:g} frames a second at this size. "
                "Ask for a smaller --size or a lower --fps."
            )
        return decoder

    def _decoder(
        self,
        target: str | FileIO,
        options: dict[str, str],
        timeout_s: float | tuple[float, float] | None,
        form: str | None = None,
    ) -> Decoder:
        name = without_password(self.address)
        return Decoder(
            target, name, self.decoding, format=form, container_options=options, timeout=timeout_s
        )

    def _started(self, decoder: Decoder) -> Connection:
        # A camera's MJPEG over HTTP has no timestamps.
        by_arrival = decoder.format == "mpjpeg" and self.kind is not StreamKind.PIPE
        frames = decoder.frames(timed_by_arrival=by_arrival)
        if by_arrival:
            steady_s = time.monotonic() + _BURST_S
            frames = dropwhile(lambda _: time.monotonic() < steady_s, frames)
        try:
            if not (first_frames := list(islice(frames, FRAMES_TO_MEASURE_RATE))):
                raise InputError(f"{without_password(self.address)} sent no picture.")
        except BaseException:
            decoder.container.close()
            raise
        return Connection(decoder, first_frames, chain(iter(first_frames), frames))
