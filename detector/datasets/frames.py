"""Takes frames out of videos, for labelling."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.detector.datasets.folders import Sources, as_paths, distinct_names, new_folder
from pigsim.detector.datasets.frame_filter import PAPERS_FILTER, FrameChoice, FrameFilter
from pigsim.detector.datasets.sequences import videos_at
from pigsim.edge.picture import Picture
from pigsim.edge.sources.photos import write_image
from pigsim.edge.sources.video_file import read_frames


class Extracted(NamedTuple):
    video: str
    frames: int
    kept: int


def extract_frames(
    videos: Sources,
    out: AnyPath,
    choice: FrameChoice = PAPERS_FILTER,
    progress: Callable[[int, int], None] | None = None,
) -> list[Extracted]:
    """Write the chosen frames of video files, or folders of them, as `out/NAME/NAME_NUMBER.jpg`."""
    sources = as_paths(videos)
    paths = [path for source in sources for path in videos_at(source)]
    if not paths:
        raise InputError(f"no video in {', '.join(map(str, sources))}.")
    extracted = []
    with new_folder(out) as folder:
        for path, name in zip(paths, distinct_names(path.stem for path in paths), strict=True):
            chosen, kept = FrameFilter(choice), 0
            for picture in filter(chosen.keeps, read_frames(path)):
                write_frame(folder, name, picture)
                kept += 1
            extracted.append(Extracted(name, chosen.seen, kept))
            if progress is not None:
                progress(len(extracted), len(paths))
    return extracted


def write_frame(folder: Path, video: str, picture: Picture) -> Path:
    path = folder / video / f"{video}_{picture.index + 1:06}.jpg"
    write_image(path, picture.scaled(picture.shown_size_px))  # in the shape that counting sees
    return path
