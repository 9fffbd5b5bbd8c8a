"""How a script's process tells pigsim that it has ended, and why."""

import os
import pickle
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from pigsim.adapters.scripts.messages import ScriptEnding, ScriptJob
from pigsim.adapters.user_files import is_own

USE_VIDEO = "Add --video to `compare` or `check`, to run it whole on rendered video"

_job: ScriptJob | None = None


def begin(job: ScriptJob) -> None:
    global _job
    _job = job


def end(ending: ScriptEnding) -> NoReturn:
    """The first ending stands, since a process that the script started may have written one."""
    assert _job is not None
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        with suppress(Exception):  # the script may have closed or replaced it
            stream.flush()  # type: ignore[union-attr]
    with suppress(FileExistsError), _job.folder.ending.open("xb") as file:
        pickle.dump(ending, file)
    os._exit(0)


def refuse(doing: str, advice: str) -> NoReturn:
    """End at once, since a script may catch an exception and go on to a wrong total."""
    if _job is None:
        raise RuntimeError(doing)  # in a library that the host is importing ahead
    end(ScriptEnding(refusal=f"{doing}{place_in(traceback.extract_stack())}. {advice}"))


def refuse_pixels(doing: str) -> NoReturn:
    refuse(doing, f"Its frames are blank, so it would count wrongly. {USE_VIDEO}")


def place_in(stack: traceback.StackSummary) -> str:
    """The deepest call in the user's own files."""
    calls = [call for call in stack if is_own(call.filename)]
    return f" ({Path(calls[-1].filename).name} line {calls[-1].lineno})" if calls else ""
