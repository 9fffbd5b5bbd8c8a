"""Videos with MOTChallenge labels, as the benchmark lays them out or as DarkLabel saves them."""

from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pigsim.counting.errors import InputError
from pigsim.counting.io.box_files import TRUTH_FILE, read_boxes
from pigsim.counting.io.file_names import images_in
from pigsim.counting.io.rows import read_rows
from pigsim.counting.tables import Tracks
from pigsim.detector.datasets.description import listed_names
from pigsim.detector.datasets.folders import files_under
from pigsim.detector.datasets.labels import class_key, pig_classes
from pigsim.edge.picture import Picture
from pigsim.edge.sources.photos import read_image
from pigsim.edge.sources.source import DEFAULT_FPS
from pigsim.edge.sources.video_file import read_frames

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".mkv", ".avi", ".webm", ".m4v", ".mpg", ".mpeg", ".ts", ".wmv", ".flv"),
    *(".mts", ".m2ts", ".3gp", ".asf", ".dav", ".h264", ".h265", ".264", ".265"),  # from recorders
)
_FRAMES_FOLDER = "img1"
_LABEL_ENDINGS = (".txt", ".csv", "_gt.txt", "_gt.csv")


class LabelledFrame(NamedTuple):
    picture: Picture
    xyxy_px: NDArray[np.float64]
    """(N, 4), cut to the picture."""
    track_id: NDArray[np.int64] | None


@dataclass(frozen=True)
class LabelledVideo:
    name: str
    frames: Path
    """A video file, or a folder of its frames."""
    labels: Path

    def labelled_frames(
        self, from_zero: bool = False, classes: Collection[str] = ()
    ) -> Iterator[LabelledFrame]:
        """The frames that have labels. The file counts from 1, unless it has a frame 0."""
        table = read_boxes(self.labels, DEFAULT_FPS, pigs_among=partial(self._pigs_among, classes))
        shift = int(from_zero and read_rows(self.labels).frame.min(initial=1) > 0)
        ends = np.cumsum(table.frames.sizes)
        rows_of = {
            int(index) + shift: slice(end - size, end)
            for index, size, end in zip(table.frames.index, table.frames.sizes, ends, strict=True)
            if size
        }
        with closing(self._pictures()) as pictures:
            for picture in pictures:
                if not rows_of:
                    return
                if rows := rows_of.pop(picture.index, None):
                    xyxy_px = table.xyxy_px[rows].clip(0, np.tile(picture.size_px, 2))
                    seen = (xyxy_px[:, 2:] - xyxy_px[:, :2]).min(axis=1) >= 1
                    ids = table.track_id[rows][seen] if isinstance(table, Tracks) else None
                    yield LabelledFrame(picture, xyxy_px[seen], ids)
        if rows_of:
            raise InputError(
                f"{self.labels}: labels frame {max(rows_of) + 1}, past the end of {self.frames}. "
                "Are they of the same recording?"
            )

    def _pigs_among(self, wanted: Collection[str], classes: list[str]) -> list[str]:
        """CVAT numbers the classes, and names them in a `labels.txt` beside the `gt.txt`."""
        listing = self.labels.with_name("labels.txt")
        is_listed = self.labels.match(TRUTH_FILE) and listing.is_file()
        names = (
            {str(n): name for n, name in enumerate(listed_names(listing), 1)} if is_listed else {}
        )
        if len(classes) == 1 and not names:
            return classes
        name_of = {found: class_key(names.get(found, found)) for found in classes}
        pigs = pig_classes(set(name_of.values()), wanted)
        return [found for found in classes if name_of[found] in pigs]

    def _pictures(self) -> Generator[Picture, None, None]:
        if self.frames.is_dir():
            for index, path in enumerate(images_in(self.frames)):
                yield Picture(index, index / DEFAULT_FPS, read_image(path))
        else:
            yield from read_frames(self.frames)


def labelled_videos(source: Path) -> list[LabelledVideo]:
    """Folders with `gt/gt.txt`, and videos with a label file of their name, at or in `source`."""
    if not source.exists():
        raise InputError(f"{source}: no such file or folder.")
    found = [
        _benchmark_folder(file.parents[1])
        for file in files_under(source, ["gt.txt"])
        if file.match(TRUTH_FILE)
    ]
    for video in videos_at(source):
        beside = (video.with_name(video.stem + ending) for ending in _LABEL_ENDINGS)
        labels = next((file for file in beside if file.is_file()), None)
        if labels is not None and all(video != other.frames for other in found):
            found.append(LabelledVideo(video.stem, video, labels))
    return found


def videos_at(source: Path) -> list[Path]:
    return files_under(source, VIDEO_SUFFIXES) if source.is_dir() else [source]


def _benchmark_folder(folder: Path) -> LabelledVideo:
    has_frames = (folder / _FRAMES_FOLDER).is_dir()
    frames = [folder / _FRAMES_FOLDER] if has_frames else videos_at(folder)
    if len(frames) != 1:
        raise InputError(
            f"{folder}: beside {TRUTH_FILE} there must be one video, or its frames in "
            f"{_FRAMES_FOLDER}/. It has {len(frames)} videos."
        )
    return LabelledVideo(folder.resolve().name, frames[0], folder / TRUTH_FILE)
