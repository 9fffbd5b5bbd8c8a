"""Re-identification data: one folder of crops for each pig."""

from collections import Counter
from collections.abc import Collection
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.io.file_names import IMAGE_SUFFIXES
from pigsim.detector.datasets.folders import (
    Sources,
    as_paths,
    distinct_names,
    files_under,
    new_folder,
)
from pigsim.detector.datasets.labels import LabelledPicture
from pigsim.detector.datasets.sequences import labelled_videos
from pigsim.edge.sources.photos import write_image

_FEWEST_PIGS = 4
_LEAST_SIDE_PX = 8


def read_identities(folder: Path) -> list[list[LabelledPicture]]:
    """The crops of each pig that has two or more."""
    files = sorted(files_under(folder, IMAGE_SUFFIXES), key=lambda path: path.parent)
    pigs = [
        [LabelledPicture(path, parent.name, np.empty((0, 4))) for path in paths]
        for parent, paths in groupby(files, key=lambda path: path.parent)
    ]
    pigs = [crops for crops in pigs if len(crops) >= 2]
    if len(pigs) < _FEWEST_PIGS or (folder / "labels").is_dir():
        raise InputError(
            f"{folder}: expected one folder of crops for each of {_FEWEST_PIGS} or more pigs. "
            "`pigsim dataset crops` makes them from tracks."
        )
    return pigs


def write_crops(
    sources: Sources,
    out: AnyPath,
    *,
    every: int = 3,
    from_zero: bool = False,
    classes: Collection[str] = (),
) -> dict[str, int]:
    """Cut each track's boxes out of every so many labelled frames. Gives the crops of each pig."""
    if every < 1:
        raise InputError(f"every must be 1 or more, not {every}.")
    sources = as_paths(sources)
    videos = [video for source in sources for video in labelled_videos(source)]
    if not videos:
        raise InputError(f"no video with MOTChallenge labels in {', '.join(map(str, sources))}.")
    crops: Counter[str] = Counter()
    with new_folder(out) as folder:
        for video, name in zip(videos, distinct_names(each.name for each in videos), strict=True):
            frames = video.labelled_frames(from_zero, classes)
            for picture, xyxy_px, ids in islice(frames, 0, None, every):
                if ids is None:
                    raise InputError(f"{video.labels}: every id is -1, so it holds no tracks.")
                bgr = picture.bgr
                for (left, top, right, bottom), pig in zip(xyxy_px.astype(int), ids, strict=True):
                    is_ambiguous = np.count_nonzero(ids == pig) > 1
                    if min(right - left, bottom - top) >= _LEAST_SIDE_PX and not is_ambiguous:
                        identity = f"{name}-{pig:04}"
                        path = folder / identity / f"{picture.index + 1:06}.jpg"
                        write_image(path, bgr[top:bottom, left:right])
                        crops[identity] += 1
    return dict(crops)
