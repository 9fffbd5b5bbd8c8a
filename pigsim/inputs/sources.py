"""What a SOURCE is: boxes, a video, images, or a live stream. No video library is loaded."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, reading
from pigsim.counting.io.box_files import DETECTIONS_FILE, TRUTH_FILE
from pigsim.counting.io.file_names import IMAGE_SUFFIXES, images_in
from pigsim.counting.io.recording import files_of, holds_boxes
from pigsim.counting.io.sequence_info import INFO_FILE
from pigsim.edge.sources.addresses import STANDARD_INPUT, URL_SCHEME, StreamKind, without_password

# Where a MOTChallenge folder keeps its pictures.
SEQUENCE_VIDEO, _SEQUENCE_IMAGES = "video.mp4", "img1"

# A file with any other suffix is taken for text unless it starts with binary data.
TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".webm", ".y4m", ".m3u8")
_BYTES_SNIFFED = 4_096


@dataclass(frozen=True)
class NamedBoxes:
    """A text file, a MOTChallenge folder, or a folder that Ultralytics' `save_txt` wrote."""

    name: str
    path: Path

    @property
    def files(self) -> list[Path]:
        """All that may be read for it."""
        return list(files_of(self.path))


@dataclass(frozen=True)
class NamedVideo:
    name: str
    path: Path
    sequence: Path | None = None  # the folder whose seqinfo.ini would describe it

    @property
    def files(self) -> list[Path]:
        return [self.path, *([self.sequence / INFO_FILE] if self.sequence else [])]


@dataclass(frozen=True)
class NamedImages:
    name: str
    paths: tuple[Path, ...]
    sequence: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [*self.paths, *([self.sequence / INFO_FILE] if self.sequence else [])]


@dataclass(frozen=True)
class NamedStream:
    name: str  # safe to print
    address: str = field(repr=False)
    kind: StreamKind

    @property
    def files(self) -> list[Path]:
        return []


NamedPictures = NamedVideo | NamedImages | NamedStream
NamedSource = NamedBoxes | NamedPictures


def resolve_source(source: AnyPath, *, wants_pictures: bool = False) -> NamedSource:
    """A folder that holds both boxes and pictures gives its boxes, unless `wants_pictures`."""
    name = os.fspath(source)
    if kind := stream_kind(name):
        return NamedStream(without_password(name), name, kind)
    path = Path(unquote(name[len("file://") :]) if URL_SCHEME.match(name) else name)
    with reading(without_password(name)):
        if path.is_dir():
            return _folder(name, path, wants_pictures)
        if not path.exists():
            raise InputError(f"{without_password(name)}: no such file or folder. Check the path.")
        if path.suffix.lower() in IMAGE_SUFFIXES:
            return NamedImages(name, (path,))
        if _is_text(path):
            return NamedBoxes(name, path)
    return NamedVideo(name, path, path.parent if path.name == SEQUENCE_VIDEO else None)


def resolve_pictures(source: AnyPath) -> NamedPictures:
    """As `resolve_source`, for work that boxes cannot serve."""
    named = resolve_source(source, wants_pictures=True)
    if isinstance(named, NamedBoxes):
        raise InputError(f"{named.name} holds boxes or other text. Name a video or images.")
    return named


def stream_kind(name: str) -> StreamKind | None:
    """None for anything that is not live."""
    if URL_SCHEME.match(name):
        return None if name.lower().startswith("file://") else StreamKind.URL
    with reading(without_password(name)):
        if name == STANDARD_INPUT or Path(name).is_fifo():
            return StreamKind.PIPE
        is_number = name.isdecimal() and not Path(name).exists()
    return StreamKind.CAMERA if is_number or name.startswith(("/dev/video", "/dev/v4l/")) else None


def _folder(name: str, path: Path, wants_pictures: bool) -> NamedSource:
    has_boxes = any((path / table).is_file() for table in (DETECTIONS_FILE, TRUTH_FILE))
    if wants_pictures or not has_boxes:
        if not (images := images_in(path)) and (path / SEQUENCE_VIDEO).is_file():
            return NamedVideo(name, path / SEQUENCE_VIDEO, path)
        if not images and (path / _SEQUENCE_IMAGES).is_dir():
            images = images_in(path / _SEQUENCE_IMAGES)
        if images:
            return NamedImages(name, tuple(images), path)
    if holds_boxes(path):
        return NamedBoxes(name, path)
    raise InputError(
        f"{name} holds no images ({', '.join(IMAGE_SUFFIXES)}), {DETECTIONS_FILE} or "
        f"{TRUTH_FILE}. Folders within it are not searched: name them, as in {path / '*'}"
    )


def _is_text(path: Path) -> bool:
    if (suffix := path.suffix.lower()) in (*TEXT_SUFFIXES, *_VIDEO_SUFFIXES):
        return suffix in TEXT_SUFFIXES
    with path.open("rb") as file:
        return b"\0" not in file.read(_BYTES_SNIFFED)
