"""Cameras, network streams and pipes. Cameras and streams are opened again whenever they fail."""

import math
import threading
import time
from collections.abc import Generator, Iterator
from itertools import chain, dropwhile, islice
from typing import Any

import av

from pigsim.counting.errors import InputError
from pigsim.counting.feed import StopTest
from pigsim.counting.gap import Gap
from pigsim.edge.picture import Picture, Size
from pigsim.edge.sources.addresses import STANDARD_INPUT, StreamKind, without_password
from pigsim.edge.sources.backlog import Backlog
from pigsim.edge.sources.decoding import ANY_DECODING, FRAMES_TO_MEASURE_RATE, Decoder, Decoding
from pigsim.edge.sources.endings import is_short, stated_span_s
from pigsim.edge.sources.replays import Opening
from pigsim.edge.sources.source import Source
from pigsim.edge.sources.timeline import Timeline

TIMEOUT_S = 5.0  # the silence after which a connection is given up
STALL_S = 1.5  # the silence that is recorded as a gap
RETRY_S = 0.5

_PLAYLISTS = ("hls", "dash")
_PLAYLIST_S = 60.0  # longer than a segment, and than the part that is played again on reopening
_ENDLESS_SIZES = (2**30, 2 * 10**9, 2**31 - 1, 2**32 - 1)  # servers state these for live streams
_BURST_S = 0.3  # the frames that FFmpeg probed come all at once
_REPLAYED = "the stream started again, so it is a recording, and may have been joined late or cut"
_PIPE_ADVICE = "A pipe must carry video, such as MPEG-TS. Give MP4 or MOTChallenge rows as a file."


class LiveStream(Source):
    """`size_px` and `fps` are what a camera is asked for; a stream's are its own."""

    is_live = True

    def __init__(
        self,
        address: str,
        kind: StreamKind,
        size_px: Size | None = None,
        fps: float | None = None,
        decoding: Decoding = ANY_DECODING,
    ) -> None:
        self.name = without_password(address)
        self._address, self._decoding = address, decoding
        self._asked_size_px, self._asked_fps = size_px, fps
        self.kind, self._is_pipe = kind, kind is StreamKind.PIPE
        try:
            decoder, ahead, frames = self._connect()
        except av.FFmpegError as error:
            cause = "no answer in time" if isinstance(error, av.ExitError) else error.strerror
            advice = _PIPE_ADVICE if self._is_pipe else "Check the address and the login."
            raise InputError(f"{self.name}: cannot be opened: {cause}. {advice}") from None
        self.first = decoder.picture(0, 0.0, ahead[0])
        self.fps = decoder.frame_rate(ahead, fps)
        self.decoder = decoder.name
        is_playlist = decoder.format in _PLAYLISTS
        # A live playlist has a size too: its own.
        size = decoder.container.size or 0
        has_size = size > 0 and size not in _ENDLESS_SIZES and not is_playlist
        self.states_length = has_size or stated_span_s(decoder) is not None
        # These come in bursts, and lose nothing by being made to wait.
        self._can_wait = self._is_pipe or is_playlist
        self._last_stamp_s = -math.inf
        self._openings: list[bytes] = []  # the first connection's, and the latest one's
        self._is_replay = False
        self._timeline = Timeline(self.fps)
        self._started_s = time.monotonic() - len(ahead) / self.fps
        self._frame_count = 0
        # Counting starts with `read`. A camera's frames before that are neither kept nor a loss.
        self._is_read = self._is_pipe
        self._size_now_px = self.first.size_px
        self._closed = threading.Event()
        self._backlog = Backlog(self._closed, can_wait=self._can_wait)
        self._failure: BaseException | None = None
        self._receiver = threading.Thread(
            target=self._receive, args=(decoder, chain(iter(ahead), frames)), daemon=True
        )
        self._receiver.start()

    def read(self, should_stop: StopTest) -> Generator[Picture | Gap, None, None]:
        last_s, last_seen_s = max(self._timeline.now_s, 0.0), time.monotonic()
        self._is_read = True
        while True:
            if should_stop():
                self._closed.set()
            ended = self._closed.is_set()
            if (item := self._backlog.take()) is not None:
                if isinstance(item, Picture):
                    last_s, last_seen_s = item.time_s, time.monotonic()
                yield item
            elif ended:
                break
        if self._failure:
            raise self._failure
        if self._is_replay:
            yield Gap(last_s, last_s, _REPLAYED)
        elif not self._is_pipe and (silent_s := time.monotonic() - last_seen_s) > STALL_S:
            yield Gap(last_s, last_s + silent_s, "the stream was lost")

    def close(self) -> None:
        self._closed.set()
        # A silent connection holds the receiver until it times out, which is not worth the wait.
        self._receiver.join(RETRY_S)

    def _connect(self) -> tuple[Decoder, list[av.VideoFrame], Iterator[av.VideoFrame]]:
        target, opening = self._target()
        decoder = Decoder(target, self.name, self._decoding, **opening)
        # A camera's MJPEG over HTTP has no timestamps.
        by_arrival = decoder.format == "mpjpeg" and not self._is_pipe
        frames = decoder.frames(timed_by_arrival=by_arrival)
        if by_arrival:
            steady_s = time.monotonic() + _BURST_S
            frames = dropwhile(lambda _: time.monotonic() < steady_s, frames)
        try:
            if not (ahead := list(islice(frames, FRAMES_TO_MEASURE_RATE))):
                raise InputError(f"{self.name} sent no picture.")
        except BaseException:
            decoder.container.close()
            raise
        return decoder, ahead, frames

    def _target(self) -> tuple[str, dict[str, Any]]:
        address = self._address
        if self._is_pipe:
            return "pipe:0" if address == STANDARD_INPUT else f"file:{address}", {}
        if self.kind is StreamKind.CAMERA:
            options = {}
            if self._asked_size_px:
                options["video_size"] = "{}x{}".format(*self._asked_size_px)
            if self._asked_fps:
                options["framerate"] = f"{self._asked_fps:g}"
            device = f"/dev/video{address}" if address.isdecimal() else address
            return device, {"format": "v4l2", "container_options": options, "timeout": TIMEOUT_S}
        # Short probing keeps the time lost to reconnecting short.
        options = {"analyzeduration": "500000", "fpsprobesize": "0"}
        if address.partition("?")[0].lower().endswith(".m3u8"):
            # From its newest segment, since the older ones may be in the log already.
            options["live_start_index"] = "-1"
            return address, {"container_options": options, "timeout": _PLAYLIST_S}
        return address, {"container_options": options, "timeout": (3 * TIMEOUT_S, TIMEOUT_S)}

    def _receive(self, decoder: Decoder, frames: Iterator[av.VideoFrame]) -> None:
        try:
            self._pass_on(decoder, frames, None)
            while not self._is_pipe and not self._closed.wait(RETRY_S):
                try:
                    decoder, ahead, frames = self._connect()
                except (av.FFmpegError, InputError):
                    continue
                frames = chain(iter(ahead), frames)
                if decoder.format in _PLAYLISTS:
                    frames = dropwhile(self._was_played, frames)
                self._pass_on(decoder, frames, "the stream was lost")
        except BaseException as error:
            self._failure = error
        finally:
            self._closed.set()

    def _pass_on(
        self, decoder: Decoder, frames: Iterator[av.VideoFrame], outage: str | None
    ) -> None:
        """Queue one connection's frames until it ends. `outage` is what came before it."""
        timeline, bad_packets = self._timeline, decoder.bad_packets
        waiting_since_s, opening = time.monotonic(), Opening()
        try:
            for frame in frames:
                if self._closed.is_set() or (
                    not self._is_pipe and self._plays_again(opening, frame)
                ):
                    return
                before_s = max(timeline.now_s, 0.0)
                waited_s = time.monotonic() - waiting_since_s
                if outage:
                    timeline.skip_to(time.monotonic() - self._started_s)
                ((_, gap),) = timeline.place([frame])
                if frame.pts is not None:
                    self._last_stamp_s = frame.time
                if waited_s > STALL_S + 2 * timeline.usual_step_s and not self._can_wait:
                    outage = "the stream stalled"
                if outage:
                    end_s = max(timeline.now_s, before_s + waited_s)
                    gap, outage = Gap(before_s, end_s, outage), None
                if frame.is_corrupt or decoder.bad_packets > bad_packets:
                    bad_packets = decoder.bad_packets
                    gap = gap or Gap(before_s, timeline.now_s, "frames are damaged")
                if self._is_read:
                    self._queue(decoder.picture(self._frame_count, timeline.now_s, frame), gap)
                waiting_since_s = time.monotonic()
                # Follow the camera's clock, so that its drift is not added to the next outage.
                self._started_s = waiting_since_s - timeline.now_s
            if self._is_pipe and is_short(decoder, timeline.usual_step_s):
                self.damage = f"it breaks off at {timeline.now_s:.1f} s, before its stated end"
        except av.FFmpegError as error:
            if self._is_pipe:
                self.damage = f"it breaks off at {timeline.now_s:.1f} s: {error.strerror}"
        finally:
            decoder.container.close()

    def _was_played(self, frame: av.VideoFrame) -> bool:
        return frame.pts is not None and 0 <= self._last_stamp_s - frame.time < _PLAYLIST_S

    def _plays_again(self, opening: Opening, frame: av.VideoFrame) -> bool:
        """Whether this connection begins as an earlier one did."""
        if opening.fingerprint is not None:
            return False
        opening.add(frame)
        if opening.fingerprint is None:
            return False
        # A relay whose camera has failed may repeat its last seconds, and later go on.
        is_repeat = opening.fingerprint in self._openings
        self._openings[1:] = [opening.fingerprint]
        if is_repeat and opening.fingerprint == self._openings[0]:
            self._is_replay = True
            self._closed.set()
        return is_repeat

    def _queue(self, picture: Picture, gap: Gap | None) -> None:
        gaps = [gap] if gap else []
        if picture.size_px != self._size_now_px:
            self._size_now_px = picture.size_px
            reason = "the size changed to {}x{}".format(*picture.size_px)
            gaps.append(Gap(picture.time_s, picture.time_s, reason))
        self._backlog.add(picture, gaps)
        self._frame_count += 1
