"""Opening whatever a user names as a source of pictures."""

from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.limits import MAX_FPS, MIN_FPS
from pigsim.edge.picture import Size
from pigsim.edge.sources.addresses import is_live, without_password
from pigsim.edge.sources.decoding import ANY_DECODING, Decoding
from pigsim.edge.sources.live_stream import LiveStream
from pigsim.edge.sources.photos import IMAGE_SUFFIXES, Photos, images_in
from pigsim.edge.sources.source import Source
from pigsim.edge.sources.video_file import VideoFile

SEQUENCE_VIDEO = "video.mp4"


def open_source(
    source: str,
    size_px: Size | None = None,
    fps: float | None = None,
    decoding: Decoding = ANY_DECODING,
) -> Source:
    """A video, an image, a folder of images, a camera, a stream's URL, or - for standard input."""
    if fps is not None and not MIN_FPS <= fps <= MAX_FPS:
        raise InputError(f"frame rate {fps:g}: must be {MIN_FPS:g} to {MAX_FPS:g}.")
    if source.lower().startswith("file://"):
        return VideoFile(source, fps, decoding)
    if is_live(source):
        stream = LiveStream(source, size_px, fps, decoding)
        if not (stream.states_length and source.lower().startswith(("http", "ftp", "rtsp"))):
            return stream
        # A recording on a server is read from its start, at our own pace, and once.
        stream.close()
        return VideoFile(source, fps, decoding)
    path = Path(source)
    if path.is_dir():
        # MOTChallenge folders keep their pictures in one of these two places.
        if not (images := images_in(path)) and (path / SEQUENCE_VIDEO).is_file():
            return VideoFile(path / SEQUENCE_VIDEO, fps, decoding)
        if not images and (path / "img1").is_dir():
            images = images_in(path / "img1")
        return Photos(source, images, fps)
    if not path.exists():
        raise InputError(f"{without_password(source)}: no such file or folder.")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return Photos(source, [path], fps)
    return VideoFile(source, fps, decoding)
