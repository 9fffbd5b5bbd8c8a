"""The jobs that scaling.py times, one module for each area.

A job makes an input of a given size in an empty folder, and says how to work on it:

    @job("frames", sizes=(300, 30_000, 300_000), functions=["count"], peer="supervision")
    def count_tracks(frames, folder):
        path = write_tracks(folder / "tracks.txt", frames)
        return Work(
            command=["count", path],
            call=lambda: pigsim.count(path),
            peer=lambda: count_with_supervision(path),
        )

All three run on the same input, once each, so each needs an output path of its own.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple


class Work(NamedTuple):
    command: Sequence[object] = ()  # the words after `pigsim`
    call: Callable[[], object] | None = None
    peer: Callable[[], object] | None = None  # the same work as `call`
    exit_status: int = 0


class Job(NamedTuple):
    prepare: Callable[[int, Path], Work]
    unit: str
    sizes: tuple[int, int, int]  # small, usual, and ten times the usual
    functions: Sequence[str]  # the public names that `call` uses
    peer: str


JOBS: dict[str, Job] = {}


def job(unit, *, sizes, functions=(), peer=""):
    def register(prepare):
        JOBS[prepare.__name__] = Job(prepare, unit, sizes, functions, peer)
        return prepare

    return register
