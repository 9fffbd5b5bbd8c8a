"""A sweep's totals on disk, so that the same sweep goes on after a kill."""

import hashlib
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from pigsim import counting, harness, sim
from pigsim.counting.cache_folder import cache_folder
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, replacing
from pigsim.harness.sweep.totals import Setup, SweepTotals
from pigsim.outputs.kinds import SWEEP_PROGRESS
from pigsim.sim.scenario import Scenario

_FORMAT_VERSION = 1
_INTERVAL_S = 1.0


class _StoredProgress(msgspec.Struct):
    version: int
    fingerprint: str
    totals: SweepTotals


class SweepProgress:
    """Kept beside `csv`, unless that is a device or a file of the user's has the name."""

    def __init__(
        self,
        setups: Sequence[Setup],
        seeds: Sequence[int],
        code: Sequence[Path],
        csv: AnyPath | None,
    ) -> None:
        self._fingerprint, self._saved_at = _fingerprint(setups, seeds, code), time.monotonic()
        self._path = cache_folder("sweeps") / self._fingerprint
        if csv is not None and not (Path(csv).is_char_device() or Path(csv).is_fifo()):
            beside = Path(f"{os.fspath(csv)}.progress")
            if not beside.exists() or SWEEP_PROGRESS.wrote(beside):
                self._path = beside

    def load(self) -> SweepTotals | None:
        """What the same sweep left. Anything else is only work to do again, and is passed over."""
        try:
            stored = msgspec.json.decode(self._path.read_bytes(), type=_StoredProgress)
        except (OSError, ValueError, RecursionError, msgspec.DecodeError):
            return None
        is_same = (stored.version, stored.fingerprint) == (_FORMAT_VERSION, self._fingerprint)
        return stored.totals if is_same else None

    def save_if_due(self, totals: SweepTotals) -> None:
        if time.monotonic() - self._saved_at >= _INTERVAL_S:
            # A place that cannot be written costs the chance to resume, and not the sweep.
            with suppress(InputError), replacing(self._path) as partial:
                stored = _StoredProgress(_FORMAT_VERSION, self._fingerprint, totals)
                partial.write_bytes(msgspec.json.encode(stored))
            self._saved_at = time.monotonic()

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def _fingerprint(setups: Sequence[Setup], seeds: Sequence[int], code: Sequence[Path]) -> str:
    """A hash of all that decides a sweep's results: its plan, the user's code and pigsim's."""
    digest = hashlib.sha256(repr(seeds).encode())
    for source in (source for setup in setups for source in setup.sources):
        if isinstance(source, Scenario):
            digest.update(repr(source).encode())
        else:
            digest.update(repr([source.name, source.gate, source.input_hash()]).encode())
            digest.update(b"".join(column.tobytes() for column in vars(source.truth).values()))
    for each in setups[0].contenders:
        stages = map(code_fingerprint, (each.make_counter, each.make_tracker))
        digest.update(repr([each.name, each.tracker_name, *stages]).encode())
    folders = [Path(package.__path__[0]) for package in (counting, harness, sim)]
    for file in [*code, *sorted(file for folder in folders for file in folder.rglob("*.py"))]:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:32]


def code_fingerprint(factory: object) -> str:
    """A hash that changes with the source of a user's named tracker or counter; "" for others."""
    code = getattr(getattr(factory, "make", None), "code", None)
    return str(getattr(code, "fingerprint", ""))
