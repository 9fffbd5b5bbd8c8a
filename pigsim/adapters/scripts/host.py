"""The process that imports scripts' libraries, and forks to run a script on each clip.

A fork starts with fresh modules, ids and threads, and may end in any way. Where there is no fork,
the host runs one clip itself, and ends.
"""

import atexit
import gc
import importlib.util
import os
import pickle
import runpy
import signal
import sys
import threading
import traceback
import warnings
from contextlib import suppress
from typing import NoReturn

from pigsim import ultralytics_offline as ultralytics_offline
from pigsim.adapters.scripts import ending, stand_ins
from pigsim.adapters.scripts.messages import ScriptEnding, ScriptJob
from pigsim.adapters.scripts.pictures import grey_file
from pigsim.adapters.scripts.playback import Playback, play
from pigsim.adapters.user_files import is_installed
from pigsim.adapters.watchdog import summary

_IDLE_S = 120


def serve() -> None:
    """Answer each job on standard input with the status of the process that ran it."""
    jobs, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    stand_ins.change_libraries()
    tried: set[str] = set()
    while True:
        idle = threading.Timer(_IDLE_S, os._exit, [0])
        idle.start()
        try:
            job: ScriptJob = pickle.load(jobs)
        except EOFError:
            os._exit(0)
        idle.cancel()
        idle.join()
        _import([name for name in job.libraries if name not in tried])
        tried.update(job.libraries)
        grey_file(job.clip.size_px)  # made once here, for every fork
        if not hasattr(os, "fork") or (child := os.fork()) == 0:
            jobs.close()
            answers.close()
            _run(job)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)  # whatever it left running
        pickle.dump(status, answers)
        answers.flush()


def _import(names: list[str]) -> None:
    for name in names:
        # The script meets the same error itself, if it matters.
        with suppress(BaseException), warnings.catch_warnings(record=True):
            spec = importlib.util.find_spec(name.partition(".")[0])
            # The user's own code may be edited between runs, or read its arguments as it loads.
            if spec is not None and is_installed(spec.origin):
                importlib.import_module(name)
    if names:
        gc.freeze()  # or each fork's collector would copy every page that holds an object


def _run(job: ScriptJob) -> NoReturn:
    imported = set(sys.modules)
    _become_the_script(job)
    ending.begin(job)
    playback, failures = play(job), list[str]()

    def note(error: BaseException | None) -> None:
        is_stopped = isinstance(error, KeyboardInterrupt) and playback.is_interrupted
        if error is not None and not (is_stopped or isinstance(error, SystemExit)):
            failures.append(_described(error, playback))

    threading.excepthook = lambda raised: note(raised.exc_value)
    stand_ins.change_surroundings()
    status = 0
    try:
        if job.module is None:
            runpy.run_path(str(job.file), run_name="__main__")
        else:
            runpy.run_module(job.module, run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        if isinstance(stop.code, str):
            sys.stderr.write(f"{stop.code}\n")
    except BaseException as error:
        note(error)
    if not (failures or status):
        # As Python does at the end. Either may be where the totals are printed.
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        if playback.drops_frames_by_chance:
            ending.refuse(
                "reads frames in one thread and counts only some of them in another",
                "Which ones is left to chance, so no two runs would agree. Pass on every frame",
            )
    new = [name for name in list(sys.modules) if name not in imported]
    ending.end(
        ScriptEnding(
            failure=failures[0] if failures else None,
            status=status,
            has_read=playback.frames_read > 0,
            has_detected=bool(playback.detected),
            libraries=[n for n in new if is_installed(getattr(sys.modules[n], "__file__", None))],
        )
    )


def _become_the_script(job: ScriptJob) -> None:
    if hasattr(os, "setsid"):
        with suppress(PermissionError):  # a host that does not fork leads a session already
            os.setsid()
    atexit._clear()
    for descriptor, path in ((1, job.folder.output), (2, job.folder.errors)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.chdir(job.working_folder)
    os.environ.update(job.environment)
    sys.argv[:] = [str(job.file), *job.arguments]
    sys.path.insert(0, str(job.root))
    # Bytecode is checked by the second, and so could hide an edit.
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    own = {path.stem for path in job.root.glob("*.py")} - sys.stdlib_module_names
    for name in [name for name in sys.modules if name.partition(".")[0] in own]:
        del sys.modules[name]  # a library that another script used, and that a file here hides


def _described(error: BaseException, playback: Playback) -> str:
    place = ending.place_in(traceback.extract_tb(error.__traceback__))
    when = f"in frame {playback.detected[-1]}" if playback.detected else "before its first frame"
    return f"raised {summary(error)} {when}{place}"
