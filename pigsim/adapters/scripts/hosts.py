"""The host processes that are waiting for a clip: as many as have ever been needed at once."""

import os
import pickle
import subprocess
import sys
import weakref
from collections import deque
from contextlib import suppress
from typing import Any

from pigsim.adapters.program import end_process
from pigsim.adapters.scripts.messages import ScriptJob

# The script's own folder must not be on the path until it runs.
_START = "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; import {0} as h; h.serve()"
# Clips run side by side, and libraries' pools of threads do not survive a fork.
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_SETTINGS = dict.fromkeys(_THREADS, "1") | {
    "YOLO_OFFLINE": "true",
    "YOLO_AUTOINSTALL": "false",
    "MPLBACKEND": "agg",
    "PYTHONHASHSEED": "0",  # or the order of a set of texts would change from run to run
    "PYTHONIOENCODING": "utf-8",
    "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
}


class _Host:
    def __init__(self) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-c", _START.format(f"{__package__}.host"), *filter(None, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment(),
            start_new_session=True,
        )
        self.end = weakref.finalize(self, end_process, self._process)

    def run(self, job: ScriptJob) -> int:
        try:
            with suppress(BrokenPipeError):
                pickle.dump(job, self._process.stdin)
                self._process.stdin.flush()
            status: int = pickle.load(self._process.stdout)
        except EOFError:
            return int(self._process.wait())
        except BaseException:
            self.end()
            raise
        _idle.append(self)
        return status


_idle: deque[_Host] = deque()


def environment() -> dict[str, str]:
    return {**os.environ, **_SETTINGS}


def run_in_a_host(job: ScriptJob) -> int:
    """The status with which the script's process ended."""
    with suppress(IndexError):
        status = _idle.pop().run(job)
        if job.folder.output.exists():
            return status
        # The host had waited so long that it had ended.
    return _Host().run(job)
