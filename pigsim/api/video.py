"""From what a user names to an open source, its gate and its pipeline."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pigsim.api.video_settings import VideoSettings
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Gate, Line
from pigsim.counting.io.sequence_info import SequenceInfo, read_info
from pigsim.edge.framing import corridor_of
from pigsim.edge.picture import Size
from pigsim.edge.pipeline import Pipeline
from pigsim.edge.sources.addresses import is_live
from pigsim.edge.sources.decoding import Decoding
from pigsim.edge.sources.opening import SEQUENCE_VIDEO, open_source
from pigsim.edge.sources.source import Source


@contextmanager
def opened(
    source: AnyPath,
    settings: VideoSettings,
    line: Line | None = None,
    frame_size_px: Size | None = None,
    fps: float | None = None,
) -> Iterator[tuple[Source, Gate]]:
    """The source, and its gate at the rate at which it is sampled.

    The pictures of a MOTChallenge folder take its line and rate, unless others are given.
    """
    name, path = str(source), Path(source)
    is_sequence = not is_live(name) and (path.is_dir() or path.name == SEQUENCE_VIDEO)
    info = read_info(path) if is_sequence else SequenceInfo()
    decoding = Decoding(settings.hardware_decoding, settings.threads)
    with closing(
        open_source(name, frame_size_px, info.fps if fps is None else fps, decoding)
    ) as pictures:
        pictures.aspect = settings.aspect
        width, height = pictures.size_px
        if line is not None:
            _refuse_stretched_line(line, pictures)
        if line is None and info.line and info.frame_size_px:
            x_scale, y_scale = width / info.frame_size_px[0], height / info.frame_size_px[1]
            x1, y1, x2, y2 = info.line
            line = x1 * x_scale, y1 * y_scale, x2 * x_scale, y2 * y_scale
        yield pictures, Gate.across((width, height), pictures.sampled_fps(settings.max_fps), line)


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


def pipeline_for(
    source: Source,
    gate: Gate,
    settings: VideoSettings,
    *,
    appearance: bool = False,
    own_pixels: bool = False,
    keep_pictures: bool = False,
) -> Pipeline:
    return Pipeline(
        source,
        settings.detector,
        settings.reidentifier if appearance else None,
        corridor=corridor_of(gate) if settings.crop else None,
        max_fps=settings.max_fps,
        rest=settings.rest,
        own_pixels=own_pixels,
        keep_pictures=keep_pictures,
    )
