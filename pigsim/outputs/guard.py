"""The one check of a command's outputs, which runs before the work that would be lost."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.outputs.kinds import FOLDER, FileKind, PlannedFile

_Identity = tuple[int, int]

_of_command: ContextVar[tuple[Sequence[PlannedFile], bool]] = ContextVar(
    "of_command", default=((), False)
)


@contextmanager
def command_outputs(outputs: Sequence[PlannedFile], *, force: bool) -> Iterator[None]:
    """Add the files that a command writes itself, and its --force, to the check in the block.

    The function that the command calls makes that check, since only it knows the files it reads.
    """
    token = _of_command.set((outputs, force))
    try:
        yield
    finally:
        _of_command.reset(token)


def check_outputs(
    inputs: Iterable[AnyPath | None], *outputs: PlannedFile, force: bool = False
) -> None:
    """Refuse outputs that cannot be written, share a name, or would replace another's file.

    `force` lets an output replace any file but Python code and `inputs`. A folder among those
    stands for each file in it, except an earlier output of the same kind.
    """
    added, is_forced = _of_command.get()
    named = [(kind, Path(path)) for kind, path in (*outputs, *added) if path is not None]
    read = {_identity(Path(path)) for path in inputs if path is not None and os.path.exists(path)}  # noqa: PTH110
    taken: dict[str, FileKind] = {}
    for kind, path in named:
        target = os.path.realpath(path)  # `resolve` raises at a loop of links
        _refuse_unwritable(kind, path, Path(target))
        if os.path.exists(path) and not path.is_file():  # noqa: PTH110
            continue  # a folder, a device or a pipe
        if target in taken and not kind is taken[target] is FOLDER:
            raise InputError(f"{path.name} is named for two files. Give each its own name.")
        taken[target] = kind
    for kind, path in named:
        if os.path.isfile(path):  # noqa: PTH113
            _refuse_replacing(kind, path, read, force or is_forced)


def _refuse_unwritable(kind: FileKind, path: Path, target: Path) -> None:
    if str(path) == "-":
        raise InputError("only --json and --jsonl take - for standard output. Name a file.")
    nearest = next(filter(os.path.exists, [path, *target.parents]))
    if kind is FOLDER:
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"{path}: is no folder that can be written. Name another place.")
    elif nearest == path and path.is_dir():
        raise InputError(f"{path}: is a folder. Name a file.")
    elif nearest != path or path.is_file():
        folder = target.parent if nearest == path else nearest
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"{path}: cannot be written in {folder}. Name another place.")


def _identity(path: Path) -> _Identity:
    """What all the names of one file share."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _refuse_replacing(kind: FileKind, path: Path, inputs: set[_Identity], force: bool) -> None:
    is_ours, target = kind.wrote(path), path.resolve()
    if inputs.intersection(map(_identity, [target, *([] if is_ours else target.parents)])):
        raise InputError(f"{path} is also an input. Write to another file.")
    if target.suffix.lower() == ".py":  # a user's counter may import it
        raise InputError(f"{path} is Python code. Write to another file.")
    if not (is_ours or force) and path.stat().st_size:
        raise InputError(
            f"{path} exists, and pigsim did not write it as {kind.name}. "
            "Name another file, or add --force to write over it."
        )
