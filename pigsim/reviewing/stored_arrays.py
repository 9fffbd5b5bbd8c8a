"""The folder beside a video that holds what was worked out from it, as versioned arrays."""

import hashlib
import zipfile
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from pigsim.counting.errors import InputError
from pigsim.counting.files import reading, replacing
from pigsim.counting.versions import refuse_newer

FORMAT_VERSION = 1
FOLDER_SUFFIX = ".review"

_BYTES_HASHED = 2**20

Facts = TypeVar("Facts", bound=msgspec.Struct)
Arrays = dict[str, NDArray[Any]]


def review_folder(video: Path) -> Path:
    return video.with_name(video.name + FOLDER_SUFFIX)


def fingerprint(path: Path) -> str:
    """Of a file's size and both its ends, so that it is quick and outlasts a copy."""
    with reading(path), path.open("rb") as file:
        size, start = path.stat().st_size, file.read(_BYTES_HASHED)
        file.seek(max(0, size - _BYTES_HASHED))
        return f"{size}-{hashlib.sha256(start + file.read()).hexdigest()[:16]}"


def save_arrays(path: Path, facts: msgspec.Struct, arrays: Arrays) -> None:
    text = np.frombuffer(msgspec.json.encode(facts), np.uint8)
    with replacing(path) as partial:
        np.savez(partial, allow_pickle=False, version=FORMAT_VERSION, facts=text, **arrays)


def load_arrays(path: Path, shape: type[Facts], *names: str) -> tuple[Facts, Arrays]:
    try:
        with reading(path), np.load(path) as stored:
            refuse_newer(path, int(stored["version"]), FORMAT_VERSION)
            facts = msgspec.json.decode(stored["facts"].tobytes(), type=shape)
            return facts, {name: stored[name] for name in names}
    except InputError:
        raise
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, msgspec.DecodeError):
        raise InputError(f"{path}: is damaged. Delete it, and it is made again.") from None
