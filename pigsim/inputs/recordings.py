"""Recorded pictures to learn from: videos, folders of videos, and photos."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.io.file_names import images_in
from pigsim.detector.datasets.sequences import videos_at
from pigsim.inputs.sources import NamedImages, NamedStream, NamedVideo, resolve_pictures


def resolve_recordings(sources: AnyPath | Sequence[AnyPath]) -> list[NamedVideo | NamedImages]:
    """Photos that are named one by one, as by `photos/*.jpg`, make one recording a folder."""
    recordings: list[NamedVideo | NamedImages] = []
    photos_in: dict[Path, list[Path]] = {}
    for source in _files([sources] if isinstance(sources, str | os.PathLike) else sources):
        named = resolve_pictures(source)
        if isinstance(named, NamedStream):
            raise InputError(f"{named.name} is live. Record it, and name the file.")
        if isinstance(named, NamedImages) and named.sequence is None:
            photos_in.setdefault(named.paths[0].parent, []).extend(named.paths)
        else:
            recordings.append(named)
    recordings += (NamedImages(str(folder), tuple(paths)) for folder, paths in photos_in.items())
    if not recordings:
        raise InputError("name at least one video or folder of photos.")
    return recordings


def _files(sources: Sequence[AnyPath]) -> Iterator[AnyPath]:
    """A folder stands for the videos under it, and for itself if it has photos or no video."""
    for source in sources:
        videos = videos_at(Path(source)) if os.path.isdir(source) else []  # noqa: PTH112
        yield from videos
        if not videos or images_in(Path(source)):
            yield source
