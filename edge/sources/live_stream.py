"""Cameras, network streams and pipes. Cameras and streams are opened again whenever they fail."""

import math
import threading
import time
from collections.abc import Generator, Iterator
from itertools import chain, dropwhile, islice, takewhile

import av

from pigsim.counting.errors import InputError
from pigsim.counting.feed import StopTest
from pigsim.counting.gap import Gap
from pigsim.edge.picture import Picture, Size
from pigsim.edge.sources.addresses import StreamKind, without_password
from pigsim.edge.sources.arrivals import Arrivals
from pigsim.edge.sources.backlog import Backlog
from pigsim.edge.sources.connecting import PLAYLIST_S, Connection, Connector
from pigsim.edge.sources.decoding import ANY_DECODING, Decoding
from pigsim.edge.sources.endings import is_short, stated_span_s
from pigsim.edge.sources.replays import Opening
from pigsim.edge.sources.source import Source
from pigsim.edge.sources.timeline import Timeline

STALL_S = 1.5  # the silence that is recorded as a gap
RETRY_S = 0.5

_REMINDER_S = 1.0  # how often a gap is reported while it lasts
_POURED_PAUSE_S = 5.0  # more patience for a pipe that is filled in bursts, from a file or playlist
_ENDLESS_SIZES = (2**30, 2 * 10**9, 2**31 - 1, 2**32 - 1)  # servers state these for live streams
_STAMPED_BY_COUNTING = ("yuv4mpegpipe", "mpjpeg")
_STALLED, _LOST = "the stream stalled", "the stream was lost"
_REPLAYED = "the stream started again, so it is a recording, and may have been joined late or cut"
_PIPE_ADVICE = "A pipe must carry video, such as MPEG-TS. Give MP4 or MOTChallenge rows as a file."


class LiveStream(Source):
    """One thread receives frames. The one that reads them also notices when none come."""

    is_live = True

    def __init__(
        self,
        address: str,
        kind: StreamKind,
        size_px: Size | None = None,
        fps: float | None = None,
        decoding: Decoding = ANY_DECODING,
    ) -> None:
        self.address, self.name = address, without_password(address)
        self.kind, self._is_pipe = kind, kind is StreamKind.PIPE
        self._connector = Connector(address, kind, size_px, fps, decoding)
        self._closed = threading.Event()
        try:
            connection = self._connector.connect(self._closed)
        except av.FFmpegError as error:
            cause = "no answer in time" if isinstance(error, av.ExitError) else error.strerror
            advice = _PIPE_ADVICE if self._is_pipe else "Check the address and the login."
            raise InputError(f"{self.name}: cannot be opened: {cause}. {advice}") from None
        decoder, first_frames = connection.decoder, connection.first_frames
        self._segment_s = connection.segment_s
        self.first = decoder.picture(0, 0.0, first_frames[0])
        self.fps = decoder.frame_rate(first_frames, fps)
        self.decoder = decoder.name
        # A live playlist has a size too: its own.
        size = decoder.container.size or 0
        has_size = size > 0 and size not in _ENDLESS_SIZES and not self._segment_s
        self.states_length = has_size or stated_span_s(decoder) is not None
        # Only timestamps can show that a pause lost nothing.
        is_stamped = not decoder.is_raw and decoder.format not in _STAMPED_BY_COUNTING
        self._may_be_poured = self._is_pipe and is_stamped
        self._paused_at_first = connection.paused_s > STALL_S + 2 / self.fps and not is_stamped
        self.arrivals = Arrivals(1 / self.fps, self._segment_s)
        self._timeline = Timeline(self.fps, self.arrivals.longest_wait_s)
        self._last_stamp_s = -math.inf
        self._openings: list[bytes] = []  # the first connection's, and the latest one's
        self._is_replay = False
        self._frame_count = 0
        # Counting starts with `read`. A camera's frames before that are neither kept nor a loss.
        self._is_read = self._is_pipe or connection.taken_s is not None
        self._size_now_px = self.first.size_px
        # Both threads may find that frames have stopped, so these and `arrivals` share a lock.
        self._lock = threading.Lock()
        self._outage: Gap | None = None  # as far as it has been reported
        self._is_connected = True
        # Pipes and playlists come in bursts, and lose nothing by being made to wait.
        self._backlog = Backlog(self._closed, can_wait=self._is_pipe or self._segment_s > 0)
        self._failure: BaseException | None = None
        self._receiver = threading.Thread(target=self._receive, args=[connection], daemon=True)
        self._receiver.start()

    @property
    def longest_delay_s(self) -> float:
        """How old the latest frame may be while nothing is wrong."""
        return STALL_S + 2 / self.fps + 2 * self._segment_s + _POURED_PAUSE_S * self._may_be_poured

    def read(self, should_stop: StopTest) -> Generator[Picture | Gap, None, None]:
        with self._lock:
            self._is_read = True
            if self._is_pipe:  # what it already holds was sent for this run, however old it is
                self.arrivals.cut(-math.inf, time.monotonic())
        if self._paused_at_first:
            yield Gap(0.0, 0.0, "the stream stalled within its first seconds")
        while True:
            if should_stop():
                self._closed.set()
            ended = self._closed.is_set()
            if item := self._backlog.take() or (None if ended else self._open_gap()):
                yield item
            elif ended:
                break
        if self._failure:
            raise self._failure
        end_s = self._timeline.now_s
        if outage := self._outage:
            end_s = max(outage.end_s, self.arrivals.source_now_s())
            yield outage._replace(end_s=end_s)
        if self._is_replay:
            yield Gap(end_s, end_s, _REPLAYED)

    def close(self) -> None:
        self._closed.set()
        # A silent connection holds the receiver until it times out, which is not worth the wait.
        self._receiver.join(RETRY_S)

    def _open_gap(self) -> Gap | None:
        """The gap so far, if no frames come and it is time to say so."""
        with self._lock:
            is_silent = not self._is_connected or self.arrivals.silent_s() > self._patience_s()
            if not is_silent or self._backlog:
                return None
            outage, now_s = self._begin_outage(_STALLED), self.arrivals.source_now_s()
            if now_s < outage.end_s + _REMINDER_S * (outage.end_s > outage.start_s):
                return None
            self._outage = outage._replace(end_s=now_s)
            return self._outage._replace(is_open=True)

    def _patience_s(self) -> float:
        is_poured = self._may_be_poured and self.arrivals.longest_wait_s() is None
        # A poll that just misses a segment is repeated half a segment later.
        usual_s = 2 * self._timeline.usual_step_s + 1.5 * self._segment_s
        return STALL_S + usual_s + _POURED_PAUSE_S * is_poured

    def _begin_outage(self, reason: str) -> Gap:
        """One outage is one gap, so it keeps the reason with which it began."""
        last_s = max(self._timeline.now_s, 0.0)
        self._outage = self._outage or Gap(last_s, last_s, reason)
        return self._outage

    def _receive(self, connection: Connection) -> None:
        try:
            self._pass_on(connection)
            while not self._is_pipe and not self._closed.wait(RETRY_S):
                try:
                    connection = self._connector.connect(self._closed)
                except (av.FFmpegError, InputError):
                    continue
                if connection.segment_s and connection.taken_s is None:
                    unplayed = dropwhile(self._was_played, connection.frames)
                    connection = connection._replace(frames=unplayed)
                self._pass_on(connection)
        except BaseException as error:
            self._failure = error
        finally:
            self._closed.set()

    def _pass_on(self, connection: Connection) -> None:
        """Queue one connection's frames until it ends."""
        decoder, timeline, taken_s = connection.decoder, self._timeline, connection.taken_s
        bad_packets, before_s = decoder.bad_packets, max(timeline.now_s, 0.0)
        try:
            for frame, gap in self._placed(connection):
                with self._lock:
                    if gap:
                        self.arrivals.cut(gap.start_s)
                    self.arrivals.note(timeline.now_s, taken_s)
                if frame.time is not None:
                    self._last_stamp_s = frame.time
                if frame.is_corrupt or decoder.bad_packets > bad_packets:
                    bad_packets = decoder.bad_packets
                    gap = gap or Gap(before_s, timeline.now_s, "frames are damaged")
                before_s, taken_s = timeline.now_s, None
                if self._is_read:
                    self._queue(decoder.picture(self._frame_count, timeline.now_s, frame), gap)
        finally:
            connection.close()
        if not self._is_pipe and not self._closed.is_set():
            with self._lock:
                self._is_connected = False
                self._begin_outage(_LOST)

    def _placed(self, connection: Connection) -> Iterator[tuple[av.VideoFrame, Gap | None]]:
        """As `Timeline.place`, but frames after a silence are timed by when they came."""
        timeline, most_held = self._timeline, connection.decoder.most_held_frames
        arriving = self._arriving(connection)
        while True:
            fresh, outage = [], None
            if self._outage:
                if len(fresh := list(islice(arriving, most_held + 1))) <= most_held:
                    return
                # FFmpeg still held some frames from before the silence, which now come late.
                fresh = fresh[min(timeline.breaks_in(fresh), default=0) :]
                outage = self._end_outage(len(fresh))
            unbroken = takewhile(lambda _: not self._outage, chain(iter(fresh), arriving))
            for frame, gap in timeline.place(unbroken):
                if not self._outage:
                    yield frame, outage or gap
                outage = None
            if not self._outage:
                return

    def _end_outage(self, frames_come: int) -> Gap:
        timeline = self._timeline
        with self._lock:
            outage, self._outage = self._begin_outage(_STALLED), None
            self._is_connected = True
            first_s = self.arrivals.source_now_s() - (frames_come - 1) * timeline.usual_step_s
            first_s = max(first_s, max(outage.end_s, timeline.now_s) + timeline.usual_step_s)
            timeline.skip_to(first_s)
        return outage._replace(end_s=first_s)

    def _arriving(self, connection: Connection) -> Iterator[av.VideoFrame]:
        """The frames until the connection ends. A late one begins an outage."""
        opening, patience_s, cause = Opening(), self._patience_s(), None
        try:
            for frame, waited_s in self.arrivals.awaited(connection.frames):
                if self._closed.is_set() or (
                    not self._is_pipe and self._plays_again(opening, frame)
                ):
                    return
                if waited_s > patience_s:
                    with self._lock:
                        self._begin_outage(_STALLED)
                yield frame
                patience_s = self._patience_s()
            if is_short(connection.decoder, self._timeline.usual_step_s):
                cause = ", before its stated end"
        except av.FFmpegError as error:
            cause = f": {error.strerror}"
        if self._is_pipe and cause:
            self.damage = f"it breaks off at {self._timeline.now_s:.1f} s{cause}"

    def _was_played(self, frame: av.VideoFrame) -> bool:
        return frame.time is not None and 0 <= self._last_stamp_s - frame.time < PLAYLIST_S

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
