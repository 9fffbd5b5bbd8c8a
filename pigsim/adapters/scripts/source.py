"""A script as the user names it: its file and arguments, its own modules and its libraries."""

import ast
import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pigsim.adapters.program import words_of
from pigsim.counting.errors import InputError
from pigsim.counting.files import reading

_PYTHON = re.compile(r"(python|py)[\d.]*(\.exe)?", re.IGNORECASE)


@dataclass(frozen=True)
class ScriptSource:
    file: Path
    module: str | None  # if it is run as `python -m` would
    root: Path  # where its own modules are imported from
    arguments: tuple[str, ...]
    own_files: tuple[Path, ...]
    libraries: tuple[str, ...]

    @classmethod
    def of(cls, command: str) -> "ScriptSource":
        """From `FILE.py ARGUMENTS` or `-m MODULE ARGUMENTS`, with or without `python` before it."""
        words = words_of(command, f"--script {command!r}")
        if words and _PYTHON.fullmatch(Path(words[0]).name):
            words = words[1:]
        module = None
        if words[:1] == ["-m"] and len(words) > 1:
            module, words, root = words[1], words[1:], Path.cwd()
            base = root.joinpath(*module.split("."))
            file = base / "__main__.py" if base.is_dir() else base.with_suffix(".py")
        elif words and words[0].lower().endswith(".py"):
            file = Path(words[0]).expanduser().absolute()
            root = file.resolve().parent
        else:
            raise InputError(
                f"--script {command!r}: start with a Python file, as in 'count.py {{video}} "
                "{line}'. Give any other program as --command."
            )
        with reading(file):
            file.open("rb").close()
        return cls(file, module, root, tuple(words[1:]), *_imports_from(file, root))

    @property
    def fingerprint(self) -> str:
        """Of its code, and of the settings that lie beside it, such as a tracker's."""
        settings = sorted({*self.root.glob("*.y*ml"), *Path.cwd().glob("*.y*ml")})
        contents = [file.read_bytes() for file in (*self.own_files, *settings) if file.is_file()]
        return hashlib.sha256(repr(contents).encode()).hexdigest()[:16]


def _imports_from(script: Path, root: Path) -> tuple[tuple[Path, ...], tuple[str, ...]]:
    """The user's files and the libraries that a script's `import` lines lead to."""
    files, libraries = [script], list[str]()
    for file in files:
        for folder, name in _imports_in(file, root):
            parts = name.split(".")
            bases = [folder.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)]
            places = (path for base in bases for path in (Path(f"{base}.py"), base / "__init__.py"))
            found = [path for path in places if path.is_file()]
            files += [path for path in found if path not in files]
            if not found and folder == root and name not in libraries:
                libraries.append(name)
    return tuple(files), tuple(libraries)


def _imports_in(file: Path, root: Path) -> Iterator[tuple[Path, str]]:
    """Each name that may be a module, with the folder that it would be found from."""
    with reading(file), suppress(SyntaxError, ValueError):  # which running it will report
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((root, each.name) for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                folder = file.parents[node.level - 1] if node.level else root
                within = f"{node.module}." if node.module else ""
                yield from ((folder, within + each.name) for each in node.names)
