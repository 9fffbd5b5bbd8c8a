"""A video's marks, saved at every change."""

from pathlib import Path

from pigsim.counting.files import reading
from pigsim.reviewing.marks import Marks
from pigsim.reviewing.marks_file import keep_if_typed, marks_path, read_marks, write_marks


class MarksKeeper:
    """The file is the only copy that counts: one that was edited meanwhile is read again."""

    def __init__(self, video: Path) -> None:
        self.path, self._video = marks_path(video), video
        self._marks = Marks()
        self._stamp: tuple[int, ...] | None = None
        self._may_be_typed = False

    @property
    def marks(self) -> Marks:
        if (stamp := self._file_stamp()) not in (self._stamp, None):
            self._marks, self._stamp, self._may_be_typed = read_marks(self.path)[0], stamp, True
        return self._marks

    def save(self, marks: Marks) -> None:
        if self._may_be_typed and self.path.exists():
            keep_if_typed(self.path, self._marks, self._video)
        write_marks(self.path, marks, self._video)
        self._marks, self._stamp, self._may_be_typed = marks, self._file_stamp(), False

    def _file_stamp(self) -> tuple[int, ...] | None:
        with reading(self.path):
            status = self.path.stat() if self.path.exists() else None
        return status and (status.st_ino, status.st_mtime_ns, status.st_size)
