"""Checks where results will go, before the work that would be lost."""

import os
from collections.abc import Iterable
from pathlib import Path

from pigsim.api.field_logs import files_read
from pigsim.api.stages import Stage, as_list, stage_files
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, refuse_overwriting, refuse_unwritable


def check_outputs(inputs: object, stages: Iterable[Stage | None], *outputs: AnyPath | None) -> None:
    """Refuse files that cannot be written, that share a name, or that the run reads.

    `inputs` are scenarios, logs or cases, as the user named them.
    """
    refuse_unwritable(*outputs)
    named = [each for each in as_list(inputs) if isinstance(each, str | os.PathLike)]
    refuse_overwriting([*files_read(named), *stage_files(*stages)], *outputs)


def check_folder(folder: AnyPath | None) -> None:
    """Refuse a place for cases in which none could be saved."""
    if folder is not None:
        nearest = next(filter(os.path.exists, [Path(folder), *Path(folder).absolute().parents]))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"{folder}: is no folder that can be written. Name another place.")
