"""Where compiled kernels are kept between runs.

numba's own cache goes stale when a function that a kernel calls from another file changes. Here
each kernel is cached in a folder named for its module's source and that of every pigsim module
that it imports, directly or not, in the form `from pigsim.a.b import name`. The install's path is
no part of the name, so a new environment or a CI job can reuse the folder.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, FunctionCache, _CacheLocator
from numba.core.runtime import rtsys

from pigsim.counting.cache_folder import cache_folder

_OWN_IMPORT = re.compile(rb"^from (pigsim[\w.]*) import", re.MULTILINE)
# A power cut can leave a new file empty or cut short.
_UNUSABLE = (OSError, EOFError, pickle.UnpicklingError)


class _Locator(_CacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function)

    def get_cache_path(self) -> str:
        return _folder(self._function.__module__)

    def get_source_stamp(self) -> None:
        """The folder's name already changes with the source."""

    def get_disambiguator(self) -> str:
        return str(self._function.__code__.co_firstlineno)


class _Storage(CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class KernelCache(FunctionCache):  # type: ignore[misc]
    """A folder that is full, read-only or damaged costs a compilation, and is never an error."""

    _impl_class = _Storage

    def load_overload(self, signature: object, target_context: object) -> object:
        # numba's own method first imports its compiler, which takes a quarter of a second.
        rtsys.initialize(target_context)
        try:
            return self._load_overload(signature, target_context)
        except _UNUSABLE:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(*_UNUSABLE):
            self._save_overload(signature, compiled)


@cache
def _folder(module: str) -> str:
    compiler = (numba.__version__, np.__version__, numba.config.BOUNDSCHECK)
    digest = hashlib.sha256(repr(compiler).encode())
    modules = [module]
    for name in modules:
        source, imported = _read(name)
        digest.update(source)
        modules += [other for other in imported if other not in modules]
    return str(cache_folder("kernels") / digest.hexdigest()[:16])


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """A module's source, and the pigsim modules that it imports."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    return source, list(dict.fromkeys(name.decode() for name in _OWN_IMPORT.findall(source)))
