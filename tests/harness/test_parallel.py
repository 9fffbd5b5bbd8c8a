import itertools
import os
import time

import pytest

from pigsim.counting.errors import InputError
from pigsim.harness.trials.parallel import Workers, run_all


def test_results_keep_the_order_of_their_tasks():
    def slow_first(number):
        time.sleep(0.05 * (number == 0))
        return number * number

    steps = []
    results = run_all(
        slow_first, range(50), Workers(3), total=50, progress=lambda *step: steps.append(step)
    )
    assert list(results) == [number * number for number in range(50)]
    assert steps == [(done, 50) for done in range(1, 51)]


def test_tasks_are_drawn_only_a_little_ahead_of_the_results():
    tasks = itertools.count()
    results = run_all(abs, tasks, Workers(2), total=10**9)
    assert list(itertools.islice(results, 100)) == list(range(100))
    results.close()
    assert next(tasks) < 150


def test_processes_take_a_local_function_and_pass_on_its_errors():
    def job(number):
        if number == 30:
            raise InputError("thirty")
        return number, os.getpid()

    results = run_all(job, range(40), Workers(2, in_processes=True), total=40)
    numbers, processes = zip(*itertools.islice(results, 30), strict=True)
    assert numbers == tuple(range(30))
    assert os.getpid() not in processes[1:]
    with pytest.raises(InputError, match="thirty"):
        next(results)


def test_a_process_that_dies_is_reported():
    def job(number):
        return os._exit(1) if number == 3 else number

    with pytest.raises(InputError, match="worker process ended with status 1"):
        list(run_all(job, range(8), Workers(2, in_processes=True), total=8))


@pytest.mark.parametrize("arguments", [(0,), (2, False, "tcp://127.0.0.1:1")])
def test_impossible_workers_are_refused(arguments):
    with pytest.raises(InputError, match="workers"):
        Workers(*arguments)
