"""What a check runs: what the user names, and for the rest what the baseline names."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.settings import as_list
from pigsim.harness.trials.trial import ClipSource
from pigsim.inputs.scenarios import ScenarioName, is_path
from pigsim.inputs.stages import StageName, StageNames, is_built_in
from pigsim.sim.clip import Clip


def trusted_stages(
    given: StageNames | None, stored: Sequence[str], role: str, baseline: AnyPath
) -> list[StageName]:
    if not (given or all(map(is_built_in, stored))):
        options = " ".join(f"--{role} {shlex.quote(name)}" for name in stored)
        raise InputError(
            f"{baseline}: was made with a {role} that is not built in, and a baseline never runs "
            f"code. Name it yourself, if you trust it: {options}"
        )
    return as_list(given or stored)


def stored_name(name: ScenarioName, folder: Path) -> str:
    """A name that means the same from any working folder and on any machine."""
    if not isinstance(name, str | os.PathLike):
        return str(getattr(name, "name", name))
    if not is_path(name):
        return os.fspath(name)
    relative = Path(os.path.relpath(name, folder)).as_posix()
    return relative if relative.startswith("../") else f"./{relative}"


def found_name(stored: str, folder: Path) -> str:
    return os.path.join(folder, stored) if stored.startswith(("./", "../")) else stored  # noqa: PTH118


def named_as_stored(
    sources: Sequence[ClipSource], names: Sequence[ScenarioName], folder: Path
) -> list[ClipSource]:
    """The sources, with each recording named as a baseline in `folder` names its path."""
    paths = (name for name in names if isinstance(name, str | os.PathLike))
    stored = {Path(path): stored_name(path, folder).removeprefix("./") for path in paths}
    return [
        replace(each, name=stored.get(Path(each.name), each.name))
        if isinstance(each, Clip)
        else each
        for each in sources
    ]
