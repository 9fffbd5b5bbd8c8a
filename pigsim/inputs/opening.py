"""From pictures that a user named to an open source and its gate."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate, GateSpec, Line
from pigsim.counting.io.sequence_info import read_info
from pigsim.edge.settings import VideoSettings
from pigsim.edge.sources.decoding import Decoding
from pigsim.edge.sources.live_stream import LiveStream
from pigsim.edge.sources.photos import Photos
from pigsim.edge.sources.source import Source
from pigsim.edge.sources.video_file import VideoFile
from pigsim.inputs.sources import NamedImages, NamedPictures, NamedStream, NamedVideo

_SERVES_RECORDINGS = ("http", "ftp", "rtsp")


@contextmanager
def opened(
    named: NamedPictures, settings: VideoSettings, spec: GateSpec
) -> Iterator[tuple[Source, Gate]]:
    """The source, and its gate at the rate at which it is sampled.

    The pictures of a MOTChallenge folder take its line and rate, unless others are given.
    """
    sequence = None if isinstance(named, NamedStream) else named.sequence
    stated = read_info(sequence).spec if sequence else GateSpec()
    # A live source delivers frames from the moment that it is opened, so the model loads first.
    _ = settings.detector
    decoding = Decoding(settings.hardware_decoding, settings.threads)
    with closing(_open(named, spec.over(GateSpec(fps=stated.fps)), decoding)) as pictures:
        pictures.aspect = settings.aspect
        (width, height), line = pictures.size_px, spec.line
        if line is not None:
            _refuse_stretched_line(line, pictures)
        elif stated.line and stated.frame_size_px:
            x_scale, y_scale = width / stated.frame_size_px[0], height / stated.frame_size_px[1]
            x1, y1, x2, y2 = stated.line
            line = x1 * x_scale, y1 * y_scale, x2 * x_scale, y2 * y_scale
        yield pictures, Gate.across((width, height), pictures.sampled_fps(settings.max_fps), line)


def _open(named: NamedPictures, spec: GateSpec, decoding: Decoding) -> Source:
    if isinstance(named, NamedVideo):
        return VideoFile(named.path, spec.fps, decoding)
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
