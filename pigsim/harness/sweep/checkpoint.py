"""A sweep's totals on disk, so that the same sweep goes on after a kill."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from pigsim.counting.errors import InputError
from pigsim.counting.files import replacing
from pigsim.harness.sweep.totals import SweepTotals

_FORMAT_VERSION = 1
_INTERVAL_S = 1.0


class _Stored(msgspec.Struct):
    version: int
    fingerprint: str
    totals: SweepTotals


class Checkpoint:
    """`fingerprint` must change with anything that could change the results."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self._path, self._fingerprint = path, fingerprint
        self._saved_at = time.monotonic()

    def load(self) -> SweepTotals | None:
        """What the same sweep left. Anything else is only work to do again, and is passed over."""
        try:
            stored = msgspec.json.decode(self._path.read_bytes(), type=_Stored)
        except (OSError, ValueError, RecursionError, msgspec.DecodeError):
            return None
        is_same = (stored.version, stored.fingerprint) == (_FORMAT_VERSION, self._fingerprint)
        return stored.totals if is_same else None

    def save_if_due(self, totals: SweepTotals) -> None:
        if time.monotonic() - self._saved_at >= _INTERVAL_S:
            # A place that cannot be written costs the chance to resume, and not the sweep.
            with suppress(InputError), replacing(self._path) as partial:
                stored = _Stored(_FORMAT_VERSION, self._fingerprint, totals)
                partial.write_bytes(msgspec.json.encode(stored))
            self._saved_at = time.monotonic()

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()
