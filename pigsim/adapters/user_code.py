"""A user's class, loaded from `file.py:Name` or `module:Name`, in a form that can travel.

Pickled, it takes along the source of the user's own modules, for a machine that lacks them.
"""

import hashlib
import importlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property, reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from pigsim.adapters.user_files import is_own
from pigsim.adapters.watchdog import Watchdog
from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.files import reading
from pigsim.counting.settings import suggestion

_IMPORT_TIMEOUT_S = 120.0


@dataclass(frozen=True)
class NamedCode:
    """The attribute `name` of `module`: a file in `folder`, or a module imported from there."""

    folder: Path
    module: str
    name: str
    sources: dict[str, bytes] = field(default_factory=dict, repr=False)  # by path within `folder`

    @classmethod
    def find(cls, target: str) -> "NamedCode":
        """Import `file.py:Name` or `module:Name`, or say why that cannot be done."""
        module, _, name = target.rpartition(":")
        folder = Path.cwd()
        if module.lower().endswith(".py"):
            folder, module = _place_of(Path(module).expanduser())
        elif not all(part.isidentifier() for part in module.split(".")):
            raise InputError(f"{target}: name your own code as file.py:Name or module:Name.")
        _attribute(_imported(folder, module), name, target)
        return cls(folder, module, name, _sources_within(folder))

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self.sources).encode()).hexdigest()[:16]

    def load(self) -> Callable[..., Any]:
        return self._class

    @cached_property
    def _class(self) -> Callable[..., Any]:
        """Once, so that saving the file during a run does not change what the run tests."""
        return _attribute(_imported(self.folder, self.module), self.name, self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, (os.fspath(self.folder), self.module, self.name, self.sources)


@dataclass(frozen=True)
class GivenCode:
    """A class that was given in Python. Unless it is installed, it is pickled by value."""

    given: Callable[..., Any]

    def load(self) -> Callable[..., Any]:
        return self.given

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        module = sys.modules.get(getattr(self.given, "__module__", ""))
        if module is None or _own_file(module) is None:
            return _unpickled, (cloudpickle.dumps(self.given),)
        cloudpickle.register_pickle_by_value(module)
        try:
            return _unpickled, (cloudpickle.dumps(self.given),)
        finally:
            cloudpickle.unregister_pickle_by_value(module)


def _place_of(path: Path) -> tuple[Path, str]:
    """The folder that a file's imports start from, and the file's path within it."""
    with reading(path):
        path.open("rb").close()
    path = path.absolute()
    folder = next(parent for parent in path.parents if not (parent / "__init__.py").is_file())
    return folder, path.relative_to(folder).as_posix()


def _imported(folder: Path, module: str) -> ModuleType:
    if module.lower().endswith(".py"):
        with reading(folder / module):
            return _loaded(folder, module, (folder / module).read_bytes())
    return sys.modules.get(module) or _loaded(folder, module, None)


@cache
def _loaded(folder: Path, module: str, source: bytes | None) -> ModuleType:
    def load() -> ModuleType:
        if source is None:
            return importlib.import_module(module)
        return _executed(folder, module, source)

    try:
        with _importing_from(folder):
            return Watchdog(module, _IMPORT_TIMEOUT_S).run(load, lambda: "while being imported")
    except StageFailure as failure:
        raise InputError(f"{failure}.") from failure


def _executed(folder: Path, file: str, source: bytes) -> ModuleType:
    """Run a file as a module, under a name that no other file or installed package has."""
    path = folder / file
    digest = hashlib.sha256(os.fsencode(path) + source).hexdigest()[:8]
    module = ModuleType(f"{path.stem.replace('.', '_')}_{digest}")
    module.__file__, module.__package__ = str(path), ".".join(Path(file).parent.parts)
    sys.modules[module.__name__] = module
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Put a folder first on the path, as for a script, and then last, where it hides nothing."""
    entry = str(folder)
    sys.path.insert(0, entry)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(entry)
        if entry not in sys.path:
            sys.path.append(entry)


def _attribute(module: ModuleType, name: str, target: str) -> Callable[..., Any]:
    try:
        return reduce(getattr, name.split("."), module)  # type: ignore[return-value]
    except AttributeError:
        classes = [key for key, value in vars(module).items() if hasattr(value, "update")]
        known = [key for key in classes if isinstance(getattr(module, key), type)]
        advice = suggestion(name, known) if known else "It has no class with an update method."
        raise InputError(f"{target}: there is no {name!r} in it. {advice}") from None


def _own_file(module: ModuleType) -> Path | None:
    """A module's source file, unless it is installed or part of pigsim."""
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(str(file)) if is_own(file) and not module.__name__.startswith("pigsim.") else None


def _sources_within(folder: Path) -> dict[str, bytes]:
    files = filter(None, map(_own_file, list(sys.modules.values())))
    return {
        file.relative_to(folder).as_posix(): file.read_bytes()
        for file in sorted(files)
        if file.is_relative_to(folder) and file.is_file()
    }


def _arrived(folder: str, module: str, name: str, sources: dict[str, bytes]) -> NamedCode:
    # A worker outlives many runs, between which the user edits the code.
    earlier = _arrivals.setdefault(folder, {})
    if any(earlier.get(path, source) != source for path, source in sources.items()):
        _forget_modules(set(earlier))
    earlier.update(sources)
    return NamedCode(_folder_with(Path(folder), tuple(sources.items())), module, name, sources)


_arrivals: dict[str, dict[str, bytes]] = {}
_scratch: list[tempfile.TemporaryDirectory[str]] = []


@cache
def _folder_with(original: Path, sources: tuple[tuple[str, bytes], ...]) -> Path:
    """The original folder if it holds these sources, or else a copy that lasts as this process."""
    if all((original / p).is_file() and (original / p).read_bytes() == s for p, s in sources):
        return original
    _scratch.append(tempfile.TemporaryDirectory(prefix="pigsim-"))
    copy = Path(_scratch[-1].name)
    for path, source in sources:
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).write_bytes(source)
    return copy


def _forget_modules(paths: set[str]) -> None:
    _loaded.cache_clear()
    _folder_with.cache_clear()
    for name, module in list(sys.modules.items()):
        base = name.replace(".", "/")
        if {f"{base}.py", f"{base}/__init__.py"} & paths and _own_file(module):
            del sys.modules[name]


def _unpickled(pickled: bytes) -> GivenCode:
    return GivenCode(pickle.loads(pickled))
