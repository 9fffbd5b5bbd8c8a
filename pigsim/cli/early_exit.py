"""Keeps a run that users' code has ended from passing.

Compiled code can end the process with a status of success, which only another process can see.
"""

import atexit
import os
import signal
import sys

# Their exit status is a verdict on users' code, which may run in pigsim's own process.
VERDICT_COMMANDS = ("check", "verify", "falsify", "replay")


def go_on_in_a_child() -> None:
    """Return in a child. The parent exits with its status, or with 1 if it was cut short."""
    ended, tell_ended = os.pipe()
    if (child := os.fork()) == 0:
        atexit.register(os.write, tell_ended, b".")
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal sends it to the child too
    signal.signal(signal.SIGTERM, lambda number, frame: os.kill(child, number))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.write(tell_ended, b"!")
    if os.read(ended, 1) == b"." or status == -signal.SIGTERM:
        sys.exit(status if status >= 0 else 128 - status)

    from pigsim.adapters.watchdog import ended_by

    sys.exit(
        f"pigsim: the run {ended_by(status)} before it had a result, through a crash in a counter "
        "or tracker or for lack of memory."
    )
