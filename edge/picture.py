"""One frame of a source, converted only at the size that is asked for."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter
from numpy.typing import NDArray

Image = NDArray[np.uint8]  # (height, width, 3) in OpenCV's order: blue, green, red
Size = tuple[int, int]  # (width, height)

MAX_PIXELS = 8192 * 8192

# FFmpeg's scaler refuses any other AVColorSpace, which in practice is a wrong tag.
_KNOWN_MATRICES = (0, 1, 2, 4, 5, 6, 7, 9)
# Recorders save these sizes (720N to 4K-N) at half their width, and often do not say so.
_HALF_WIDTH_SIZES = {
    (640, 720), (944, 1080), (960, 1080), (960, 1088), (1024, 1536), (1280, 1440), (1344, 1520),
    (1280, 1944), (1296, 1944), (1920, 2160),
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Picture:
    """A frame, rotation tag applied. Lines and boxes are in the pixels of its `size_px`."""

    index: int  # the source's frame number, from 0
    time_s: float
    pixels: av.VideoFrame | Image
    pixel_aspect: float = 1.0  # a stored pixel's width over its height

    @property
    def size_px(self) -> Size:
        pixels = self.pixels
        if isinstance(pixels, np.ndarray):
            return pixels.shape[1], pixels.shape[0]
        return _turned((pixels.width, pixels.height), _quarter_turns(pixels))

    @property
    def shown_size_px(self) -> Size:
        """The size at which things have their true shape, as a player stretches it."""
        turns = 0 if isinstance(self.pixels, np.ndarray) else _quarter_turns(self.pixels)
        width, height = _turned(self.size_px, turns)
        return _turned((max(1, round(width * self.pixel_aspect)), height), turns)

    @property
    def bgr(self) -> Image:
        """The whole picture. This is slow for large video, so prefer `scaled`."""
        return self.scaled(self.size_px)

    def scaled(self, size_px: Size) -> Image:
        """The picture stretched to `size_px`. Copy it before drawing on it."""
        pixels = self.pixels
        if isinstance(pixels, np.ndarray):
            return resized(pixels, size_px)
        turns = _quarter_turns(pixels)
        width, height = _turned(size_px, turns)
        scaler = _scaler(threading.get_ident(), width, height)
        # One pass scales and converts the colours, so no full-size colour picture is ever made.
        matrix = None if pixels.colorspace in _KNOWN_MATRICES else Colorspace.ITU601
        small = scaler.reformat(
            pixels, width, height, "bgr24", matrix, interpolation="AREA", threads=1
        )
        image = cast(Image, small.to_ndarray())
        return np.ascontiguousarray(np.rot90(image, turns)) if turns else image


def usual_pixel_aspect(size_px: Size) -> float:
    """That of a video frame of this size which states none."""
    return 2.0 if size_px in _HALF_WIDTH_SIZES else 1.0


def resized(image: Image, size_px: Size) -> Image:
    """`image` stretched to `size_px`, averaging pixels where it shrinks."""
    if image.shape[1::-1] == size_px:
        return image
    method = cv2.INTER_AREA if size_px[0] < image.shape[1] else cv2.INTER_LINEAR
    return cast(Image, cv2.resize(image, size_px, interpolation=method))


def _quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def _turned(size_px: Size, quarter_turns: int) -> Size:
    return (size_px[1], size_px[0]) if quarter_turns % 2 else size_px


@lru_cache(maxsize=16)
def _scaler(thread: int, width: int, height: int) -> VideoReformatter:
    """A scaler keeps its filter tables for one size, and serves one thread."""
    return VideoReformatter()
