"""Writing pictures as H.264."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, replacing
from pigsim.edge.picture import Image, Size

_FORMATS = {".mp4": "mp4", ".mkv": "matroska", ".mov": "mov"}
_TICK_S = Fraction(1, 90_000)  # divides the step of every usual frame rate
_LEAST_STEP_TICKS = 90  # Matroska keeps only milliseconds
_BT601 = 6  # FFmpeg's AVCOL_SPC_SMPTE170M, the matrix of OpenCV's conversion


@contextmanager
def video_writer(
    path: AnyPath,
    size_px: Size,
    fps: float,
    *,
    preset: str = "veryfast",
    crf: int = 25,
    keyframe_every: int = 250,
    comment: str = "",
) -> Iterator[Callable[[Image, float], None]]:
    """Give an `add(image, time_s)`. The file appears, whole, when the block ends."""
    if (form := _FORMATS.get(Path(path).suffix.lower())) is None:
        raise InputError(f"{path}: a video's name must end in .mp4, .mkv or .mov.")
    if size_px[0] % 2 or size_px[1] % 2:
        raise InputError("H.264 needs an even width and height, not {}x{}.".format(*size_px))
    with replacing(path) as partial, av.open(f"file:{partial}", "w", form) as container:
        container.metadata["comment"] = comment
        rate = Fraction(fps).limit_denominator(1001)
        options = {"preset": preset, "crf": str(crf), "g": str(keyframe_every)}
        stream = container.add_stream("libx264", rate, options)
        codec = stream.codec_context
        codec.width, codec.height = size_px
        codec.time_base, codec.colorspace = _TICK_S, _BT601
        codec.sample_aspect_ratio = Fraction(1)  # untagged, some sizes are taken for squashed
        container.start_encoding()
        earliest_tick = 0

        def add(image: Image, time_s: float) -> None:
            nonlocal earliest_tick
            planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")  # type: ignore[arg-type]
            frame.pts, frame.time_base = max(round(time_s / _TICK_S), earliest_tick), _TICK_S
            earliest_tick = frame.pts + _LEAST_STEP_TICKS
            container.mux(stream.encode(frame))

        yield add
        container.mux(stream.encode())
