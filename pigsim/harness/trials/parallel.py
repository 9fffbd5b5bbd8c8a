"""Many jobs on many cores. Results come in the order of their tasks, wherever they ran."""

import itertools
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from loky import ProcessPoolExecutor, cpu_count, get_reusable_executor

from pigsim.counting.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]

MAX_WORKERS = 1_024

_BATCHES_AHEAD = 8  # for each core, so that one slow batch does not leave the others idle
_LARGEST_BATCH = 8
_IDLE_S = 10  # after this a process quits, so none outlives a run that was killed for long
_CLUSTER_PATIENCE_S = 20


class WorkerDied(InputError):
    def __init__(self, report: str) -> None:
        # Only the pool's message has the status, as "EXIT(0)" or "SIGKILL(-9)".
        how = re.search(r"(SIG[A-Z]+)\(-\d+\)|\w+\((\d+)\)", report)
        self.ending = "died"
        if how is not None:
            self.ending = f"was killed by {how[1]}" if how[1] else f"ended with status {how[2]}"
        super().__init__(
            f"a worker process {self.ending}, through a crash in a counter or tracker or for lack "
            "of memory. Run `pigsim check --workers 1` to see where."
        )


@dataclass(frozen=True)
class Workers:
    """Where jobs run.

    Kernels release the GIL, so threads are the fastest for them. Other people's Python needs
    processes, which take a second to start.
    """

    count: int | None = None  # None is every core that this process may use
    in_processes: bool = False
    scheduler: str | None = None  # a Dask scheduler's address, which overrides the rest
    is_isolated: bool = False  # even one worker is a process, if any would be

    def __post_init__(self) -> None:
        if self.count is not None and not 1 <= self.count <= MAX_WORKERS:
            raise InputError(f"workers: give 1 to {MAX_WORKERS}, not {self.count}.")
        if self.count is not None and self.scheduler is not None:
            raise InputError("a Dask cluster has workers of its own. Remove --workers.")


def run_all(
    job: Callable[[Task], Result],
    tasks: Iterable[Task],
    workers: Workers,
    *,
    total: int,
    progress: Progress | None = None,
) -> Iterator[Result]:
    """`job` of each of `total` tasks. Only a few tasks and results are held at a time."""
    for done, result in enumerate(_results(job, iter(tasks), workers, total), start=1):
        if progress is not None:
            progress(done, total)
        yield result


def _results(
    job: Callable[[Task], Result], tasks: Iterator[Task], workers: Workers, total: int
) -> Iterator[Result]:
    cores = min(workers.count or cpu_count(), total)
    if workers.scheduler is not None:
        with _cluster(workers.scheduler) as (pool, cores):
            yield from _in_order(pool, cores, job, tasks, _batch_size(total, cores))
    elif workers.in_processes and cores > (0 if workers.is_isolated else 1):
        with _processes(cores) as pool:
            # The first runs alone, so that kernels are compiled once and not in every process.
            yield from _in_order(pool, cores, job, itertools.islice(tasks, 1), 1)
            yield from _in_order(pool, cores, job, tasks, _batch_size(total, cores))
    elif cores <= 1:
        yield from map(job, tasks)
    else:
        with ThreadPoolExecutor(cores) as pool:
            yield from _in_order(pool, cores, job, tasks, 1)


def _in_order(
    pool: Executor, cores: int, job: Callable[[Task], Result], tasks: Iterator[Task], size: int
) -> Iterator[Result]:
    pending: deque[Future[list[Result]]] = deque()
    try:
        while batch := list(itertools.islice(tasks, size)):
            pending.append(pool.submit(_run_batch, job, batch))
            if len(pending) >= _BATCHES_AHEAD * cores:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        # A process pool is stopped by ending its processes, and cannot take cancelled futures.
        if isinstance(pool, ThreadPoolExecutor):
            pool.shutdown(wait=False, cancel_futures=True)


def _run_batch(job: Callable[[Task], Result], batch: list[Task]) -> list[Result]:
    return [job(task) for task in batch]


def _batch_size(total: int, cores: int) -> int:
    if cores == 1:
        return 1  # so that a task that kills its worker is the first with no result
    return max(1, min(_LARGEST_BATCH, total // (4 * _BATCHES_AHEAD * cores)))


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    # Unlike the standard pool, loky's takes classes from a notebook or a script with no main guard.
    # A lone process is kept for the next run, since starting it may take longer than a run does.
    pool = (get_reusable_executor if count == 1 else ProcessPoolExecutor)(count, timeout=_IDLE_S)
    is_kept = False
    try:
        pool.submit(_catch_up, Path.cwd(), dict(os.environ), sys.path)
        yield pool
        is_kept = count == 1
    except BrokenExecutor as error:
        raise WorkerDied(str(error)) from None
    finally:
        if not is_kept:
            pool.shutdown(kill_workers=True)


def _catch_up(folder: Path, environment: dict[str, str], path: list[str]) -> None:
    os.chdir(folder)
    os.environ.update(environment)
    sys.path[:] = path


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    from distributed import Client, KilledWorker
    from distributed.comm import get_address_host_port

    try:
        get_address_host_port(address)  # a client that is given nonsense hangs as it closes
        client = Client(address, timeout=_CLUSTER_PATIENCE_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {address}: no Dask scheduler answers ({error}). "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CLUSTER_PATIENCE_S)
        except TimeoutError:
            raise InputError(
                f"--scheduler {address}: has no workers. Start some with `dask worker {address}`."
            ) from None
        for worker, theirs in client.run(version, "pigsim", on_error="return").items():
            if theirs != version("pigsim") and not isinstance(theirs, OSError):
                raise InputError(
                    f"the Dask worker {worker} does not have pigsim {version('pigsim')}. "
                    "Install the same version on every worker."
                )
        try:
            yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))
        except KilledWorker:
            raise InputError(
                "the same trials killed several Dask workers, through a crash in a counter or "
                "tracker or for lack of memory. Run with --workers 1 and no --scheduler to see it."
            ) from None
        except CancelledError:
            raise InputError(
                f"--scheduler {address}: the connection was lost. Run the same command to go on."
            ) from None
