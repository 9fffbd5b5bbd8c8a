"""What pigsim and a script's process tell each other."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class RunFolder(NamedTuple):
    """The files of one run."""

    path: Path

    @property
    def video(self) -> Path:
        """An empty file, for scripts that check that their video exists."""
        return self.path / "corridor.mp4"

    @property
    def output(self) -> Path:
        return self.path / "output"

    @property
    def errors(self) -> Path:
        return self.path / "errors"

    @property
    def hang(self) -> Path:
        """Where each thread stood, if the script stopped taking frames."""
        return self.path / "hang"

    @property
    def ending(self) -> Path:
        """Missing if the process ended without Python's knowing."""
        return self.path / "ending"


class ScriptClip(NamedTuple):
    size_px: tuple[int, int]
    fps: float
    time_s: list[float]  # from 0
    first_row: list[int]
    rows: NDArray[np.float32]  # (N, 6) the box, score and class, the best of each frame first
    pig_class: int
    names: dict[int, str]  # of the classes that the model finds


class ScriptJob(NamedTuple):
    folder: RunFolder
    clip: ScriptClip
    file: Path
    module: str | None  # if it is run as `python -m` would
    root: Path  # where its own modules are imported from
    arguments: list[str]
    libraries: list[str]
    working_folder: Path
    environment: dict[str, str]
    timeout_s: float


@dataclass(frozen=True)
class ScriptEnding:
    refusal: str | None = None  # what it does that cannot be stood in for
    failure: str | None = None
    status: int = 0
    has_read: bool = False  # a frame of the clip
    has_detected: bool = False  # in one
    libraries: list[str] = field(default_factory=list)  # that the host had not imported
