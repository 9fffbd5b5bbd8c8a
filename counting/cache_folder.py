"""Where pigsim keeps what it can make again, such as compiled kernels and networks.

Farm devices lose power mid-write, and neither numba nor OpenVINO checks the machine code that it
loads. So each file starts with a digest.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from pigsim.counting.errors import InputError
from pigsim.counting.files import replacing

_DIGEST_BYTES = 32


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("PIGSIM_CACHE_DIR") or user_cache_path("pigsim"), name)


def cached(folder: str, key: str) -> bytes | None:
    """What was kept under `key`, if it is still whole."""
    try:
        with _path(folder, key).open("rb", buffering=0) as file:
            digest, contents = file.read(_DIGEST_BYTES), file.read()
    except OSError:
        return None
    return contents if _digest(key, contents) == digest else None


def keep(folder: str, key: str, contents: bytes) -> None:
    """A cache that cannot be written costs only time."""
    with suppress(InputError), replacing(_path(folder, key)) as partial:
        partial.write_bytes(_digest(key, contents) + contents)


def _path(folder: str, key: str) -> Path:
    return cache_folder(folder) / _digest(key, b"").hex()[:32]


def _digest(key: str, contents: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(contents)
    return digest.digest()
