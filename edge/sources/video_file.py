"""Video files. One that is damaged is read as far as it goes, and says so."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path

import av

from pigsim.counting.errors import InputError
from pigsim.counting.feed import StopTest, never
from pigsim.counting.files import AnyPath
from pigsim.counting.gap import Gap
from pigsim.edge.picture import MAX_PIXELS, Picture
from pigsim.edge.sources.addresses import without_password
from pigsim.edge.sources.decoding import ANY_DECODING, FRAMES_TO_MEASURE_RATE, Decoder, Decoding
from pigsim.edge.sources.endings import ends_within_a_packet, is_short, stated_span_s, was_left_open
from pigsim.edge.sources.source import Source
from pigsim.edge.sources.timeline import Timeline, unbunched

# FFmpeg also plays text files, as a picture of their characters.
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")
_DOWNLOAD_TIMEOUT_S = 30.0
_EVERY_FRAME = {"ignore_editlist": "1"}
_MOST_REORDERED = 6  # frames by which B-frames put off the first picture


class VideoFile(Source):
    """A `Path`, or a URL as text. `fps` is only for a file with no timestamps, like raw H.264."""

    def __init__(
        self, path: Path | str, fps: float | None = None, decoding: Decoding = ANY_DECODING
    ) -> None:
        target = str(path)
        if isinstance(path, str):
            self.name = without_password(target)
        else:
            self.name, self.paths, target = target, [Path(path)], f"file:{Path(path).absolute()}"
        try:
            opening = partial(Decoder, target, self.name, decoding)
            self._decoder = opening() if self.paths else opening(timeout=_DOWNLOAD_TIMEOUT_S)
            is_mp4_file = bool(self.paths) and self._decoder.format == "mov"
            self._has_stray_start = is_mp4_file and _starts_ahead(target)
            if self._has_stray_start:
                self.close()
                self._decoder = opening(container_options=_EVERY_FRAME)
        except av.FFmpegError as error:
            raise InputError(
                f"{self.name}: cannot be opened as a video: {error.strerror}. "
                "It may be another kind of file, or a recording that was cut off."
            ) from None
        self._read_error: str | None = None
        frames = self._frames()
        ahead = list(islice(frames, FRAMES_TO_MEASURE_RATE))
        if not ahead or self._decoder.format in _TEXT_FORMATS:
            self.close()
            raise InputError(
                f"{self.name}: holds no picture that can be decoded. "
                f"It may be damaged, or have frames of over {MAX_PIXELS:,} pixels."
            )
        self._remaining = chain(iter(ahead), frames)
        self.first = self._decoder.picture(0, 0.0, ahead[0])
        self.fps = self._decoder.frame_rate(ahead, fps)
        self.decoder = self._decoder.name
        if span_s := stated_span_s(self._decoder):
            self.duration_s = span_s[1] - span_s[0]

    def read(self, should_stop: StopTest) -> Generator[Picture | Gap, None, None]:
        decoder, timeline = self._decoder, Timeline(self.fps)
        bad_packets, before_s = 0, 0.0
        for index, (frame, gap) in enumerate(timeline.place(unbunched(self._remaining, self.fps))):
            if should_stop():
                return
            if gap:
                yield gap
            if frame.is_corrupt or decoder.bad_packets > bad_packets:
                bad_packets = decoder.bad_packets
                self.damage = self.damage or f"frames are damaged, first at {before_s:.1f} s"
                yield Gap(before_s, timeline.now_s, "frames are damaged")
            before_s = timeline.now_s
            yield decoder.picture(index, timeline.now_s, frame)
        self.was_read_to_end = True
        end_s = timeline.now_s
        if self._has_stray_start and (span_s := stated_span_s(decoder)):
            # The stated span may start at the stray, which no later timestamp reaches.
            decoder.read_until_s = span_s[0] + end_s + timeline.usual_step_s
        if is_short(decoder, timeline.usual_step_s) and self.duration_s:
            self.damage = f"it breaks off at {end_s:.1f} s of {self.duration_s:.1f} s"
            yield Gap(end_s, max(end_s, self.duration_s), self._read_error or "the file breaks off")
        elif self._read_error or decoder.bad_packets > bad_packets or ends_within_a_packet(decoder):
            self.damage = f"it breaks off at {end_s:.1f} s"
            yield Gap(end_s, end_s, self._read_error or "the file breaks off")
        elif self.paths and was_left_open(decoder, self.paths[0]):
            yield Gap(end_s, end_s, "the recorder never closed the file, so its end may be missing")

    def close(self) -> None:
        self._decoder.container.close()

    def _frames(self) -> Iterator[av.VideoFrame]:
        try:
            yield from self._decoder.frames()
        except av.FFmpegError as error:
            # A recorder may fall silent at the end of a playback, and not hang up.
            if self._decoder.format != "rtsp":
                self._read_error = f"the file cannot be read further: {error.strerror}"


def _starts_ahead(target: str) -> bool:
    """Whether an MP4's first frame is stamped ahead of those after it.

    Its edit list then hides every frame that is stamped earlier, as if they had been trimmed off.
    """
    decoder = Decoder(target, target, Decoding(False, 1), container_options=_EVERY_FRAME)
    with decoder.container as container, suppress(av.FFmpegError):
        for first, second in pairwise(islice(container.demux(decoder.stream), 2)):
            if first.pts is not None and first.dts is not None and second.dts is not None:
                return first.pts - first.dts > _MOST_REORDERED * (second.dts - first.dts)
    return False


def read_frames(path: AnyPath) -> Iterator[Picture]:
    """Every frame of a video. A damaged file gives what it holds, then raises `InputError`."""
    with closing(VideoFile(Path(path))) as video:
        yield from (item for item in video.read(never) if isinstance(item, Picture))
        if video.damage:
            raise InputError(f"{path} is damaged: {video.damage}.")
