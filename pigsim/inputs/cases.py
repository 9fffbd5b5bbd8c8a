"""The saved cases that a user names, and the stages that those name."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pigsim.adapters.factories import PEERS
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.settings import as_list
from pigsim.harness.trials.case import SUFFIX, Case
from pigsim.inputs.stages import is_built_in, parse_stage


def case_files(names: AnyPath | Sequence[AnyPath]) -> Iterator[Path]:
    """Files, and the cases within folders, in order."""
    for path in map(Path, as_list(names)):
        if not (found := sorted(path.rglob(f"*{SUFFIX}")) if path.is_dir() else [path]):
            raise InputError(f"{path}: holds no *{SUFFIX} file. `pigsim falsify` saves some.")
        yield from found


def trusted_stage(case: Case, role: str, path: Path) -> str | None:
    """The tracker or counter that a case was found with, if that is no code of a user's."""
    name = case.origin.get(role)
    if not isinstance(name, str):
        return None
    target, settings = parse_stage(name)
    # A peer tracker's settings go to its package, where one can name a model, which is a pickle.
    if is_built_in(name) or (target in PEERS[role] and not (role == "tracker" and settings)):
        return name
    raise InputError(
        f"{path}: was found with the {role} {name!r}, and pigsim runs no code that a file names. "
        f"Name it yourself, by --{role}."
    )
