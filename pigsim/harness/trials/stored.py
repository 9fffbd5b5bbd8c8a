"""Reads the JSON files that users commit: cases and baselines."""

from contextlib import suppress
from typing import TypeVar

import msgspec

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, read_text
from pigsim.counting.settings import validated
from pigsim.counting.versions import refuse_newer

Model = TypeVar("Model")


def read_stored(
    path: AnyPath, model: type[Model], format_name: str, version: int, max_bytes: int
) -> Model:
    """All but the `format` and `version` of a file, which may be of any version so far."""
    try:
        values = msgspec.json.decode(read_text(path, max_bytes))
        if not isinstance(values, dict) or values.pop("format", None) != format_name:
            raise InputError(f"{path}: not a {format_name}. Give a file that pigsim saved as one.")
        found = values.pop("version", None)
        refuse_newer(path, found, version)
        if found not in range(1, version + 1):
            raise InputError(f'{path}: needs the key "version": {version}.')
        # `validated` words the fault, but looks at every number, which is slow for a case.
        with suppress(msgspec.ValidationError):
            return msgspec.convert(values, model)
        return validated(model, values, str(path))
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{path}: not a {format_name}, which is JSON: {error}. "
            "If an edit or a merge broke it, restore it from version control."
        ) from None
