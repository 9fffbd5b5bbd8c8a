"""Tells a user's own files from those of pigsim and of installed packages."""

import os
import sys
import sysconfig
from pathlib import Path

# Taken from the path, since one environment may borrow another's packages, as `uv run --with` does.
_PACKAGES = [each for each in sys.path if Path(each).name in ("site-packages", "dist-packages")]
_INSTALLED = (*_PACKAGES, sysconfig.get_path("stdlib"))
_PIGSIM = f"{Path(__file__).parents[1]}{os.sep}"


def is_installed(file: object) -> bool:
    return isinstance(file, str) and file.startswith(_INSTALLED)


def is_own(file: object) -> bool:
    is_source = isinstance(file, str) and file.lower().endswith(".py")
    return is_source and not str(file).startswith((*_INSTALLED, _PIGSIM))
