"""Time a whole `pigsim` command, start-up included."""

import json
import subprocess
import sys
from typing import NamedTuple

# A child's peak memory starts at its parent's, so a small process starts the command.
LAUNCHER = """
import json, resource, subprocess, sys, time
started = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
wall_s = time.perf_counter() - started
used = resource.getrusage(resource.RUSAGE_CHILDREN)
json.dump([done.returncode, done.stderr, wall_s, used.ru_utime + used.ru_stime,
           used.ru_maxrss / 1024, done.stdout], sys.stdout)
"""


class Run(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mib: float  # of its largest process, on Linux
    output: str


def run_pigsim(*words, exit_status=0, folder=None):
    command = [sys.executable, "-m", "pigsim", *map(str, words)]
    launched = subprocess.check_output([sys.executable, "-c", LAUNCHER, *command], cwd=folder)
    status, errors, *measured = json.loads(launched)
    if status != exit_status:
        sys.exit(f"{' '.join(command[2:])} ended with status {status}:\n{errors}")
    return Run(*measured)
