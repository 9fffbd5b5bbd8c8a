"""The folder beside a log that holds its batches' video, in short parts, within a size."""

import re
import shutil
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from pigsim.edge.outputs.video_writer import video_writer
from pigsim.edge.picture import Image, Size

FPS = 10.0
LEAST_FREE_BYTES = 200e6  # left for the log, which matters more

_NAME = re.compile(r"(\d+)-(\d+)\.mkv")


class VideoPart(NamedTuple):
    start_s: float  # steady
    batch_id: int
    path: Path


def folder_of(log_path: Path) -> Path:
    return Path(f"{log_path.resolve()}.video")


def parts_in(folder: Path) -> list[VideoPart]:
    """Oldest first. Any other file there is not ours."""
    named = ((_NAME.fullmatch(path.name), path) for path in folder.glob("*.mkv"))
    return sorted(
        VideoPart(int(name[2]) / 1000, int(name[1]), path) for name, path in named if name
    )


def part_writer(
    path: Path, size_px: Size
) -> AbstractContextManager[Callable[[Image, float], None]]:
    """Parts of one size can be joined without coding them again. The preset reorders no frames."""
    return video_writer(path, size_px, FPS, preset="ultrafast", crf=27)


class VideoStore:
    """Only the counter that holds the log may have one."""

    def __init__(self, log_path: Path, most_bytes: float) -> None:
        self._folder, self._most_bytes = folder_of(log_path), most_bytes
        for left_by_a_kill in self._folder.glob(".*.partial.mkv"):
            left_by_a_kill.unlink()
        self._sizes = deque(
            (part.path, part.path.stat().st_size) for part in parts_in(self._folder)
        )
        self._bytes = sum(size for _, size in self._sizes)

    def path_for(self, batch_id: int, start_s: float) -> Path:
        return self._folder / f"{batch_id}-{round(1000 * start_s)}.mkv"

    def keep(self, path: Path) -> None:
        """Take in a finished part, and delete the oldest until the rest fit."""
        self._sizes.append((path, size := path.stat().st_size))
        self._bytes += size
        while self._sizes and (self._bytes > self._most_bytes or self._is_disk_full()):
            oldest, size = self._sizes.popleft()
            self._bytes -= size
            oldest.unlink(missing_ok=True)

    def _is_disk_full(self) -> bool:
        return shutil.disk_usage(self._folder).free < LEAST_FREE_BYTES
