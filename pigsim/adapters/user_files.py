"""Tells a user's own files from those of pigsim and of installed packages."""

import os
import site
import sysconfig
from pathlib import Path

_INSTALLED = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
_PIGSIM = f"{Path(__file__).parents[1]}{os.sep}"


def is_installed(file: object) -> bool:
    return isinstance(file, str) and file.startswith(_INSTALLED)


def is_own(file: object) -> bool:
    is_source = isinstance(file, str) and file.lower().endswith(".py")
    return is_source and not str(file).startswith((*_INSTALLED, _PIGSIM))
