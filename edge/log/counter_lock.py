"""The file beside a log that shows any process whether its counter lives, and how far it is."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from pigsim.counting.errors import InputError


class CounterLock:
    """SQLite's lock works on every system, and goes with the process however that ends."""

    def __init__(self, log_path: Path) -> None:
        self._log_path, self._path = log_path, Path(f"{log_path.resolve()}.lock")

    def take(self) -> sqlite3.Connection:
        """Hold it until the result is closed. A second counter would double the log's totals."""
        lock = sqlite3.connect(self._path, timeout=1)
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            lock.close()
            raise InputError(
                f"{self._log_path} is in use by another counter. Give each camera its own --log."
            ) from None
        return lock

    def is_held(self) -> bool:
        try:
            with closing(sqlite3.connect(f"{self._path.as_uri()}?mode=ro", 0, uri=True)) as lock:
                lock.execute("PRAGMA schema_version")
        except sqlite3.Error as error:
            return "locked" in str(error)
        return False

    def note_progress(self, steady_s: float) -> None:
        """As the file's time, since a commit several times a second would wear out a card."""
        os.utime(self._path, (steady_s, steady_s))

    def progress_s(self) -> float:
        return self._path.stat().st_mtime
