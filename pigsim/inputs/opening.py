"""From pictures that a user named to an open source and its gate."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate, GateSpec, Line
from pigsim.counting.io.sequence_info import read_info
from pigsim.edge.settings import VideoSettings
from pigsim.edge.sources.addresses import StreamKind
from pigsim.edge.sources.decoding import Decoding
from pigsim.edge.sources.live_stream import LiveStream
from pigsim.edge.sources.photos import Photos
from pigsim.edge.sources.segments import Segments
from pigsim.edge.sources.source import Source
from pigsim.edge.sources.video_file import VideoFile
from pigsim.inputs.sources import NamedImages, NamedPictures, NamedSource, NamedStream, NamedVideo

_SERVES_RECORDINGS = ("http", "ftp", "rtsp")
_RATE_TOLERANCE = 0.1  # a rate is measured on the first few frames


@contextmanager
def opened(
    named: NamedPictures,
    settings: VideoSettings,
    spec: GateSpec,
    following: Sequence[NamedSource] = (),
) -> Iterator[tuple[Source, Gate]]:
    """The source, and its gate at the rate at which it is sampled.

    The pictures of a MOTChallenge folder take its line and rate, unless others are given.
    Any other source goes on into those of the `following` that continue it.
    """
    stated = _stated(named)
    if isinstance(named, NamedStream):
        _ = settings.detector  # it delivers frames from the moment that it is opened
    decoding = Decoding(settings.hardware_decoding, settings.threads)

    def open_next(taken: int) -> Source | None:
        for other in following[taken - 1 : taken]:
            with suppress(InputError):  # it is reported in its own turn
                if isinstance(other, type(named)) and not _stated(other):
                    return _open(other, spec, decoding)
        return None

    pictures = _open(named, spec.over(GateSpec(fps=stated.fps)), decoding)
    if following and not stated:
        pictures = Segments(pictures, open_next)
    with closing(pictures):
        pictures.aspect = settings.aspect
        (width, height), line = pictures.size_px, spec.line
        if line is not None:
            _refuse_stretched_line(line, pictures)
        elif stated.line and stated.frame_size_px:
            x_scale, y_scale = width / stated.frame_size_px[0], height / stated.frame_size_px[1]
            x1, y1, x2, y2 = stated.line
            line = x1 * x_scale, y1 * y_scale, x2 * x_scale, y2 * y_scale
        yield pictures, Gate.across((width, height), pictures.sampled_fps(settings.max_fps), line)


def refuse_unused(pictures: Source, spec: GateSpec, settings: VideoSettings) -> None:
    """Refuse what a user said of a source that states otherwise, since it would be ignored."""
    if isinstance(pictures, LiveStream) and pictures.kind is StreamKind.CAMERA:
        return  # it was asked for that size and rate
    if spec.frame_size_px and tuple(spec.frame_size_px) != pictures.size_px:
        raise InputError(
            "{} is {}x{}, and --size does not scale it. ".format(pictures.name, *pictures.size_px)
            + "Leave it out, and give the line in the source's own pixels."
        )
    if spec.fps and not math.isclose(spec.fps, pictures.fps, rel_tol=_RATE_TOLERANCE):
        raise InputError(
            f"{pictures.name} has timestamps, which give {pictures.fps:.3g} frames a second, so "
            "--fps does not apply. Leave it out; --max-fps looks at fewer frames."
        )
    if not pictures.least_step_s(settings.max_fps) and "--max-fps" in settings.options_given():
        raise InputError("--max-fps does not apply to images, of which none is skipped.")


def _stated(named: NamedPictures) -> GateSpec:
    sequence = None if isinstance(named, NamedStream) else named.sequence
    return read_info(sequence).spec if sequence else GateSpec()


def _open(named: NamedPictures, spec: GateSpec, decoding: Decoding) -> Source:
    if isinstance(named, NamedVideo):
        video = VideoFile(named.path, spec.fps, decoding)
        video.name = named.name
        return video
    if isinstance(named, NamedImages):
        return Photos(named.name, named.paths, spec.fps)
    stream = LiveStream(named.address, named.kind, spec.frame_size_px, spec.fps, decoding)
    if not (stream.states_length and named.address.lower().startswith(_SERVES_RECORDINGS)):
        return stream
    # A recording on a server is read from its start, at our own pace, and once.
    stream.close()
    return VideoFile(named.address, spec.fps, decoding)


def _refuse_stretched_line(line: Line, pictures: Source) -> None:
    """A line that was read off a player's picture would count at the wrong place."""
    stored, shown = pictures.size_px, pictures.shown_size_px(pictures.first)
    for axis in (0, 1):
        if stored[axis] < max(line[axis::2]) <= shown[axis]:
            raise InputError(
                f"{pictures.name} is stored as {stored[0]}x{stored[1]} and shown as "
                f"{shown[0]}x{shown[1]}, and the line lies beyond the stored picture. "
                "Give it in stored pixels, which --preview shows."
            )
