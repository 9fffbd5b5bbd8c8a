"""Image files, as the frames of one source."""

import io
import math
from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import cast

import cv2
import numpy as np
import PIL.Image
from PIL import (
    BmpImagePlugin,
    JpegImagePlugin,
    PngImagePlugin,
    PpmImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from pigsim.counting.errors import InputError
from pigsim.counting.feed import StopTest, never
from pigsim.counting.files import AnyPath, reading, replacing
from pigsim.counting.gap import Gap
from pigsim.edge.picture import MAX_PIXELS, Image, Picture, usual_pixel_aspect
from pigsim.edge.sources.source import DEFAULT_FPS, Source

# Not PIL.Image.open, which Ultralytics replaces with one that installs packages.
_HEADER_READERS = (
    JpegImagePlugin.JpegImageFile,
    PngImagePlugin.PngImageFile,
    BmpImagePlugin.BmpImageFile,
    TiffImagePlugin.TiffImageFile,
    PpmImagePlugin.PpmImageFile,
    WebPImagePlugin.WebPImageFile,
)


class Photos(Source):
    """With a frame rate they are frames of a video, and without one they are single photos.

    One that cannot be read keeps its frame number, and makes the source a damaged one.
    """

    def __init__(self, name: str, paths: Sequence[Path], fps: float | None = None) -> None:
        self.name, self.paths = name, paths
        self.is_photos, self.fps = fps is None, fps or DEFAULT_FPS
        self.duration_s = len(paths) / self.fps
        readable = (item for item in self.read(never) if isinstance(item, Picture))
        if (first := next(readable, None)) is None:
            raise InputError(f"{name}: {self.damage}.")
        self.first = first

    def least_step_s(self, max_fps: float) -> float:
        return 0.0

    def read(self, should_stop: StopTest) -> Generator[Picture | Gap, None, None]:
        first_size_px = None
        for index, path in enumerate(self.paths):
            if should_stop():
                return
            span_s = index / self.fps, (index + 1) / self.fps
            try:
                image = read_image(path)
            except InputError as error:
                problem = str(error).replace(f"{path}:", path.name).rstrip(".")
                self.damage = self.damage or problem
                yield Gap(*span_s, problem)
                continue
            size_px = image.shape[1], image.shape[0]
            if size_px != (first_size_px := first_size_px or size_px):
                yield Gap(*span_s, "the images differ in size")
            yield Picture(
                index, span_s[0], image, 1.0 if self.is_photos else usual_pixel_aspect(size_px)
            )
        self.was_read_to_end = True

    def close(self) -> None:
        """No file stays open between pictures."""


def read_image(path: AnyPath) -> Image:
    """A photo as a viewer shows it, orientation tag applied."""
    with reading(path):
        data = Path(path).read_bytes()
    if _pixels_in(data) > MAX_PIXELS:
        raise InputError(f"{path}: has over {MAX_PIXELS:,} pixels. Scale it down.")
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        image = None
    if image is None:
        raise InputError(f"{path}: cannot be read as an image.")
    return cast(Image, image)


def write_image(path: AnyPath, bgr: Image, *, comment: str = "") -> None:
    """Write a picture whole or not at all, in the format that its suffix names."""
    with replacing(path) as partial:
        if comment:  # OpenCV writes none
            text = PngImagePlugin.PngInfo()
            text.add_text("Comment", comment)
            picture = PIL.Image.fromarray(bgr[..., ::-1])
            picture.save(partial, comment=comment, pnginfo=text, quality=95)
        else:
            partial.write_bytes(cv2.imencode(Path(path).suffix, bgr)[1].tobytes())


def _pixels_in(data: bytes) -> int:
    """By the header. OpenCV cannot tell without decoding, and a small file may hold gigabytes."""
    for reader in _HEADER_READERS:
        with suppress(Exception):  # their errors share no narrower base
            return math.prod(reader(io.BytesIO(data)).size)
    return 0
