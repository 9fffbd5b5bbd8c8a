"""Reading and writing users' files: clear errors, and no half-written or overwritten input."""

import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pigsim.counting.errors import InputError

AnyPath = str | os.PathLike[str]


def read_text(path: AnyPath, max_bytes: int | None = None) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    with reading(path), Path(path).open(encoding="utf-8-sig") as file:
        if max_bytes is None:
            return file.read()
        # A pipe or device has no size.
        if os.fstat(file.fileno()).st_size <= max_bytes:
            text = file.read(max_bytes)
            if not file.read(1):
                return text
    raise InputError(f"{path}: such a file has at most {max_bytes:,} bytes. Split it.")


@contextmanager
def reading(path: AnyPath) -> Iterator[None]:
    """Turn a failure to read `path` into an `InputError`."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Give a temporary path, with the same suffix, that becomes `path` if the block succeeds."""
    if Path(path).is_char_device() or Path(path).is_fifo():
        yield Path(path)
        return
    target = Path(os.path.realpath(path))  # `resolve` raises at a loop of links
    partial = target.with_name(f".{target.stem}.{os.getpid()}.partial{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None


def write_text(path: AnyPath, text: str) -> None:
    """Write a UTF-8 file whole or not at all."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_csv(path: AnyPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file whole or not at all. Text that a spreadsheet would run gets a leading '."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_as_cell, header))
        writer.writerows(map(_as_cell, row) for row in rows)


def _as_cell(value: object) -> object:
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
