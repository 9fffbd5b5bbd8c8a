"""Time every command and public function at three sizes: python benchmarks/scaling.py [JOB...].

The sizes are a small input, a usual one and ten times that. A command is a whole process, and a
function is timed in a process that has called it once. With no jobs named, it runs them all and
lists the public functions that none of them calls. It needs Linux, for peak memory.
"""

import argparse
import contextlib
import importlib
import inspect
import io
import multiprocessing
import os
import pkgutil
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import scaling_jobs
from processes import run_pigsim
from scaling_jobs import JOBS

import pigsim

for area in pkgutil.iter_modules(scaling_jobs.__path__):
    importlib.import_module(f"scaling_jobs.{area.name}")


class Measured(NamedTuple):
    command_s: float | None
    call_s: float | None
    peer_s: float | None
    peak_mib: float  # the command's, or else what the call added


def memory_mib(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def seconds(call):
    if call is None:
        return None
    started = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        call()
    return time.perf_counter() - started


def measure(job, size):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        work = job.prepare(size, Path(folder))
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before_mib = memory_mib("VmRSS")
        call_s = seconds(work.call)
        added_mib = memory_mib("VmHWM") - before_mib
        peer_s = seconds(work.peer)
        if not work.command:
            return Measured(None, call_s, peer_s, added_mib)
        run = run_pigsim(*work.command, exit_status=work.exit_status)
        return Measured(run.wall_s, call_s, peer_s, run.peak_mib)


def measure_job(name):
    job = JOBS[name]
    measure(job, job.sizes[0])  # imports, and compiles
    return [measure(job, size) for size in job.sizes]


def figures(values):
    if None in values:
        return ""
    return " / ".join(f"{value:.0f}" if value >= 10 else f"{value:.2g}" for value in values)


def row(name, measured):
    job = JOBS[name]
    command_s, call_s, peer_s, peak_mib = zip(*measured, strict=True)
    ratios = [None] if None in peer_s else [p / c for p, c in zip(peer_s, call_s, strict=True)]
    cells = [
        name.replace("_", " "),
        f"{' / '.join(f'{size:,}' for size in job.sizes)} {job.unit}",
        figures(command_s),
        figures(call_s),
        ("+" if None in command_s else "") + " / ".join(f"{peak:.0f}" for peak in peak_mib),
        f"{figures(ratios)}x {job.peer}" if job.peer else "",
    ]
    return f"| {' | '.join(cells)} |"


def untimed_functions():
    timed = {name for job in JOBS.values() for name in job.functions}
    public = {name for name in pigsim.__all__ if inspect.isfunction(getattr(pigsim, name))}
    return sorted(public - timed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    named = parser.parse_args().jobs
    if unknown := set(named) - set(JOBS):
        parser.error(f"no such job: {', '.join(sorted(unknown))}")
    print("| Job | Sizes | Command, s | Function, s | Peak, MiB | Speed against |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in named or JOBS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            print(row(name, fresh.submit(measure_job, name).result()), flush=True)
    if not named and (untimed := untimed_functions()):
        print(f"\nNot timed: {', '.join(untimed)}")


if __name__ == "__main__":
    main()
