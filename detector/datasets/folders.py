"""The folders that a dataset is read from and written to."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath

Sources = AnyPath | Sequence[AnyPath]


def as_paths(sources: Sources) -> list[Path]:
    """One path or several, each once. A lone string would otherwise be read letter by letter."""
    paths = map(Path, [sources] if isinstance(sources, str | os.PathLike) else sources)
    return list({path.resolve(): path for path in paths}.values())


def files_under(folder: Path, suffixes: Iterable[str]) -> list[Path]:
    """Files at any depth, in name order, without hidden ones such as macOS's `._` copies."""
    endings, found, entered = tuple(suffixes), [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in entered:  # a link back to a folder above
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        found += [
            Path(parent, name)
            for name in names
            if name.lower().endswith(endings) and not name.startswith(".")
        ]
    return sorted(found)


@contextmanager
def new_folder(out: AnyPath) -> Iterator[Path]:
    """Give an empty folder whose contents move to `out`, new or empty, if the block succeeds."""
    target = Path(out).resolve()
    try:
        # Hidden files, such as a killed run's partial folder, do not count.
        if target.is_file() or any(target.glob("[!.]*")):
            raise InputError(f"{out} is already in use. Write to a new folder.")
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target) as scratch:
            yield Path(scratch)
            for child in Path(scratch).iterdir():
                child.rename(target / child.name)
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror or error}") from None


def distinct_names(names: Iterable[str]) -> list[str]:
    """Names for files or folders, numbered where they would clash on any file system."""
    taken: set[str] = set()
    clashes: Counter[str] = Counter()
    distinct = []
    for name in names:
        plain = chosen = re.sub(r'[\\/:*?"<>|]', "_", name).strip(". ") or "_"
        while chosen.casefold() in taken:
            clashes[plain] += 1
            chosen = f"{plain}-{clashes[plain] + 1}"
        taken.add(chosen.casefold())
        distinct.append(chosen)
    return distinct
