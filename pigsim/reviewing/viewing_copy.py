"""A small copy of a video, in which any frame can be found by its number.

Browsers cannot play most of what recorders write, and FFmpeg cannot seek exactly in all of it. The
copy is decoded as the detector's pictures are, so frame n here is frame n of the boxes.
"""

import math
import threading
from collections.abc import Callable
from pathlib import Path

import av
import cv2
import msgspec

from pigsim.counting.errors import InputError
from pigsim.counting.feed import StopTest
from pigsim.counting.tables import Ints
from pigsim.edge.outputs.video_writer import video_writer
from pigsim.edge.picture import Picture
from pigsim.edge.sources.source import Source
from pigsim.reviewing.movement import Movement, MovementMeter
from pigsim.reviewing.stored_arrays import load_arrays, review_folder, save_arrays

_LONGEST_SIDE_PX = 960
_NOMINAL_FPS = 30  # the boxes keep the true times
_KEYFRAME_EVERY = 30
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 78)


class CopyOrigin(msgspec.Struct, frozen=True):
    """The video's fingerprint, and the options that change its times or shape."""

    video: str
    given_fps: float | None = None
    aspect: float | None = None


class CopyFacts(msgspec.Struct, frozen=True):
    origin: CopyOrigin
    size_px: tuple[int, int]


def _paths(video: Path) -> tuple[Path, Path]:
    return review_folder(video) / "pictures.mp4", review_folder(video) / "movement.npz"


def has_copy(video: Path, origin: CopyOrigin) -> bool:
    pictures, movement = _paths(video)
    is_there = pictures.exists() and movement.exists()
    return is_there and load_arrays(movement, CopyFacts)[0].origin == origin


def make_copy(
    video: Path,
    source: Source,
    origin: CopyOrigin,
    should_stop: StopTest,
    progress: Callable[[float], None],
) -> None:
    """Write the copy and its movement. `progress` gets the share that is done."""
    pictures, movement = _paths(video)
    movement.unlink(missing_ok=True)  # it is written last, and vouches for the pictures
    meter, size_px = MovementMeter(), source.video_size_px(_LONGEST_SIDE_PX)
    with video_writer(
        pictures, size_px, _NOMINAL_FPS, preset="superfast", crf=26, keyframe_every=_KEYFRAME_EVERY
    ) as add:
        for picture in source.read(should_stop):
            if isinstance(picture, Picture):
                image = picture.scaled(size_px)
                add(image, picture.index / _NOMINAL_FPS)
                meter.look(image, picture.time_s)
                progress(picture.time_s / (source.duration_s or math.inf))
        if not source.was_read_to_end:
            raise InputError(f"{video}: was stopped before it was ready.")
    save_arrays(movement, CopyFacts(origin, size_px), {"tiles": meter.movement.tiles})


class ViewingCopy:
    def __init__(self, video: Path) -> None:
        self._path, movement = _paths(video)
        facts, arrays = load_arrays(movement, CopyFacts, "tiles")
        self.size_px, self.movement = facts.size_px, Movement(arrays["tiles"])
        self._container: av.container.InputContainer | None = None
        self._lock = threading.Lock()

    def jpegs(self, numbers: Ints) -> list[bytes]:
        """Some frames that lie near each other, in rising order."""
        wanted, images = set(numbers.tolist()), []
        try:
            with self._lock:
                container = self._container = self._container or av.open(f"file:{self._path}")
                container.seek(round((min(wanted) + 0.25) / _NOMINAL_FPS * av.time_base))
                for frame in container.decode(video=0):
                    if (number := round((frame.time or 0) * _NOMINAL_FPS)) in wanted:
                        images.append(frame.to_ndarray(format="bgr24"))
                    if number >= max(wanted):
                        break
        except av.FFmpegError:
            images = []
        if len(images) < len(wanted):
            raise InputError(f"{self._path}: is damaged. Delete it, and start the review again.")
        return [cv2.imencode(".jpg", image, _JPEG)[1].tobytes() for image in images]
