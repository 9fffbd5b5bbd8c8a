"""Saves what a tracker or counter was given when it raised, hung or returned nonsense."""

import collections
import os
import re
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.harness.trials.case import SUFFIX, Case, save_case
from pigsim.sim.clip import Clip

FOLDER_VARIABLE = "PIGSIM_FAILURES"
DEFAULT_FOLDER = "pigsim-failures"

# Code that fails once may fail in each of a sweep's thousands of trials.
_MOST_FILES_EACH = 10
_LONGEST_NAME_PART = 60

_saved: dict[tuple[Path, str], set[Path]] = collections.defaultdict(set)


def save_failed_input(clip: Clip, stage: str, failure: str) -> str | None:
    """Save a clip as a case, and return where; None if enough are saved or none can be."""
    folder = Path(os.environ.get(FOLDER_VARIABLE) or DEFAULT_FOLDER)
    path = case_path(folder, clip, stage, clip.name)
    saved = _saved[folder.absolute(), stage]
    if len(saved) >= _MOST_FILES_EACH and path not in saved:
        return None
    try:
        save_case(Case(clip, failure, {"scenario": clip.name, "seed": clip.seed}), path)
    except InputError:
        return None  # a folder that cannot be written must not stop the run
    saved.add(path)
    return str(path)


def case_path(folder: AnyPath, clip: Clip, *parts: str) -> Path:
    """A file named by users' text, in a way that is safe on any system and in any shell.

    The clip's hash keeps it from replacing an older case that someone relies on.
    """
    words = (re.sub(r"[^A-Za-z0-9]+", "-", part)[-_LONGEST_NAME_PART:].strip("-") for part in parts)
    return Path(folder, "-".join([*filter(None, words), clip.input_hash()[:6]]) + SUFFIX)
