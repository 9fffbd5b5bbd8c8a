"""Compiled networks, kept between runs since compiling takes about a second.

OpenVINO's own cache does not check what it reads, and farm devices lose power mid-write.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from pigsim.counting.cache_folder import cache_folder
from pigsim.counting.errors import InputError
from pigsim.counting.files import replacing

_DIGEST_BYTES = 32


def cached(key: str) -> bytes | None:
    """What was kept under `key`, if it is still whole."""
    try:
        with _path(key).open("rb", buffering=0) as file:
            digest, contents = file.read(_DIGEST_BYTES), file.read()
    except OSError:
        return None
    return contents if hashlib.sha256(contents).digest() == digest else None


def keep(key: str, contents: bytes) -> None:
    """A cache that cannot be written costs only time."""
    with suppress(InputError), replacing(_path(key)) as partial:
        partial.write_bytes(hashlib.sha256(contents).digest() + contents)


def _path(key: str) -> Path:
    return cache_folder("networks") / hashlib.sha256(key.encode()).hexdigest()[:32]
