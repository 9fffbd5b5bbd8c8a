"""Compiled kernels, kept between runs.

numba's own cache goes stale when a function that a kernel calls from another file changes. Here a
kernel's folder is named for all the source of its package, and of the packages that it may import.
The install's path is no part of the name, so a new environment or a CI job can reuse the folder.
"""

import hashlib
import importlib
import pickle
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from pigsim.counting.cache_folder import cached, keep

# As the import contracts allow. A kernel anywhere else is keyed on the whole of pigsim.
_WHOLE = ("", ".counting", ".edge", ".detector")  # some install from folders of their own
_PACKAGES_SEEN_BY = {
    "counting": (".counting",),
    "edge": (".counting", ".edge"),
    "sim": (".counting", ".sim"),
    "harness": (".counting", ".sim", ".harness"),
}


class KernelCache(NullCache):  # type: ignore[misc]
    """A folder that is full, read-only or damaged costs a compilation, and is never an error."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: object, target_context: Any) -> object:
        # numba's own method refreshes the whole context, which takes a quarter of a second.
        rtsys.initialize(target_context)
        if (contents := cached(*self._place(signature, target_context.codegen()))) is None:
            return None
        kept_for, parts = pickle.loads(contents)  # unlike types can have the same name
        return CompileResult._rebuild(target_context, *parts) if kept_for == signature else None

    def save_overload(self, signature: object, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses hold only in this process
            keep(*self._place(signature, compiled.codegen), dumps((signature, compiled._reduce())))

    def _place(self, signature: object, codegen: Any) -> tuple[str, str]:
        function = self._function
        name = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        captured = [dumps(cell.cell_contents) for cell in function.__closure__ or ()]
        part = function.__module__.partition(".")[2].partition(".")[0]
        return _folder(part), repr((name, captured, signature, codegen.magic_tuple()))


@cache
def _folder(part: str) -> str:
    packages = [f"pigsim{name}" for name in _PACKAGES_SEEN_BY.get(part, _WHOLE)]
    versions = sys.version_info[:2], numba.__version__, np.__version__, numba.config.BOUNDSCHECK
    digest = hashlib.sha256(repr((versions, *map(_source_digest, packages))).encode())
    return f"kernels/{digest.hexdigest()[:16]}"


@cache
def _source_digest(package: str) -> str:
    digest = hashlib.sha256()
    for folder in map(Path, importlib.import_module(package).__path__):
        # numba builds constants into a kernel, and some are read from TOML files.
        for file in sorted([*folder.rglob("[!.]*.py"), *folder.rglob("[!.]*.toml")]):
            digest.update(file.relative_to(folder).as_posix().encode() + file.read_bytes())
    return digest.hexdigest()
