"""The folder in which an adaptation keeps its work, so that it can be resumed and corrected."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec
import torch

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, read_text, reading, replacing, write_text
from pigsim.counting.settings import Settings, validated
from pigsim.counting.versions import refuse_newer
from pigsim.detector.teacher.pigs import Labelling, OutlinedPig

WORKSPACE_VERSION = 1

_BYTES_HASHED = 65_536


class PickedFrame(NamedTuple):
    file: str  # within `Workspace.frames`
    source: int
    moment: int


class _Picks(Settings, frozen=True):
    version: int
    fingerprint: str
    frames: list[PickedFrame] = msgspec.field(default_factory=list)


class Workspace:
    """One that holds other work is refused, since a person may have corrected its labels."""

    def __init__(self, folder: Path, files: Iterable[AnyPath], settings: object) -> None:
        self.folder, self.frames = folder, folder / "frames"
        self._file = folder / "adapt.json"
        self._fingerprint = _fingerprint(files, settings)
        self.picked: list[PickedFrame] = []
        if not any(folder.glob("[!.]*")):
            return
        picks = self._read() if self._file.is_file() else None
        if picks is None or (picks.frames and picks.fingerprint != self._fingerprint):
            raise InputError(
                f"{folder} holds other work: its sources, --from, --frames or --aspect differ. "
                "Delete it, or name another --out."
            )
        self.picked = picks.frames

    def record(self, picked: list[PickedFrame]) -> None:
        picks = _Picks(WORKSPACE_VERSION, self._fingerprint, picked)
        write_text(self._file, msgspec.json.encode(picks).decode())
        self.picked = picked

    def clear(self) -> None:
        """Delete the picked frames and their outlines, unless one has been given labels."""
        if any(self.frames.rglob("*.json")):
            return
        picked = self.picked
        self.record([])
        for number, frame in enumerate(picked):
            self._labelling_file(number).unlink(missing_ok=True)
            (self.frames / frame.file).unlink(missing_ok=True)

    def labelling(self, number: int) -> Labelling | None:
        """The teacher's labels of a picked frame, if it has got so far."""
        if not (file := self._labelling_file(number)).exists():
            return None
        pigs, is_pig = torch.load(file, weights_only=True)
        outlined = [OutlinedPig(left, top, mask.numpy(), score) for left, top, mask, score in pigs]
        return Labelling(outlined, is_pig.numpy())

    def keep(self, number: int, labelling: Labelling) -> None:
        pigs = [(x, y, torch.from_numpy(mask), score) for x, y, mask, score in labelling.pigs]
        with replacing(self._labelling_file(number)) as partial:
            torch.save((pigs, torch.from_numpy(labelling.is_pig)), partial)

    def _labelling_file(self, number: int) -> Path:
        return self.folder / "teacher" / f"{number}.pt"

    def _read(self) -> _Picks:
        try:
            values = dict(json.loads(read_text(self._file)))
        except (ValueError, TypeError):
            raise InputError(f"{self._file} is damaged. Delete {self.folder}.") from None
        refuse_newer(self._file, values.get("version"), WORKSPACE_VERSION)
        return validated(_Picks, values, str(self._file))


def _fingerprint(files: Iterable[AnyPath], settings: object) -> str:
    """By sizes and first bytes, so that it is quick and survives a move to another computer."""
    digest = hashlib.sha256(repr(settings).encode())
    for path in filter(Path.is_file, map(Path, files)):
        with reading(path), path.open("rb") as file:
            digest.update(b"%d:" % path.stat().st_size + file.read(_BYTES_HASHED))
    return digest.hexdigest()
