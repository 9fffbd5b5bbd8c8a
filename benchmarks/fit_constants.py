"""Sets the constants of `corridor` and `ledger`, and then the weights of `ledger`'s doubts.

    python benchmarks/fit_constants.py [--workers N] [--keep FILE] [--only-doubts]

It starts from fitting/start.toml and lowers the miscounts on random worlds from number 100,000,
while every scene of `pigsim verify` and of tests/ledger_scenes.py must come out right. No real log
takes part, so those and the lower worlds are left to judge the result. It rewrites
counting/constants.toml and counting/counters/ledger/doubt_weights.toml, the same way each time.
"""

import argparse
import pickle
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path

import msgspec
import numpy as np
from fitting.descent import Space, Stage, descend
from fitting.doubt_weights import fitted_weights
from fitting.exercises import FIRST_SEED, scenes, worlds, worlds_for_doubts

from pigsim.counting.constants import CONSTANTS, FILE
from pigsim.counting.counters.ledger.severity import WEIGHTS_FILE

START = Path(__file__).with_name("fitting") / "start.toml"
WORLDS = 1200
MORE_WORLDS = 6000  # for the doubts, since miscounts are rare
# A change to the tracker reshuffles a hard clip's tracks, and that noise would drown the counter's
# slopes. So they take turns, and the counter's are found on tracks that stay as they are.
TRACKER, COUNTER = ("gait", "matching"), ("cutting", "weighing", "shadows", "ends", "linking")
STAGES = Stage(TRACKER, 48, 0.25), Stage(COUNTER, 48, 0.2)
SPARE_STEPS = 60  # for the last scenes to come right


def fitted_constants(clips, pool):
    space, held = Space(msgspec.toml.decode(START.read_bytes())), list(scenes())
    vector, generator = np.zeros(len(space.start)), np.random.default_rng(0)
    for stage in STAGES:
        if stage.sections == COUNTER:
            constants = space.rounded(vector)
            exercises = [each._replace(observed=each.tracks(constants)) for each in clips + held]
        else:
            exercises = [each for each in clips + held if each.needs_tracker]
        steps = descend(space, vector, stage, exercises, generator, pool)
        vector = mean_that_holds(steps, stage, space, held)
        print(space.rounded(vector), flush=True)
    return space.rounded(vector)


def mean_that_holds(steps, stage, space, held):
    """The mean of a stage's later steps, of which more are taken until every scene is right."""
    vectors = list(islice(steps, stage.steps))[stage.steps // 2 :]
    for latest in islice(steps, SPARE_STEPS):
        mean = np.mean(vectors, axis=0)
        if not any(scene.miscounts(space.rounded(mean)) for scene in held):
            return mean
        vectors = [*vectors[min(3, len(vectors) // 8) :], latest]
    sys.exit("Some scenes are still wrong, so nothing was written.")


def with_numbers(text, constants):
    numbers = iter(constants.view(float))
    return re.sub(r"(?m)^(\w+) = \S+", lambda line: f"{line[1]} = {next(numbers)}", text)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workers", type=int, default=2, help="threads")
    parser.add_argument("--keep", type=Path, help="a file that keeps the simulated clips")
    parser.add_argument("--only-doubts", action="store_true", help="keep the constants")
    options = parser.parse_args()
    is_kept = options.keep and options.keep.exists()
    clips = pickle.loads(options.keep.read_bytes()) if is_kept else list(worlds(WORLDS))
    if options.keep and not is_kept:
        options.keep.write_bytes(pickle.dumps(clips))
    constants = CONSTANTS
    if not options.only_doubts:
        with ThreadPoolExecutor(options.workers) as pool:
            constants = fitted_constants(clips, pool)
        FILE.write_text(with_numbers(FILE.read_text(), constants))
    more = worlds_for_doubts(MORE_WORLDS, FIRST_SEED + WORLDS)
    WEIGHTS_FILE.write_text(fitted_weights(chain(clips, more), constants))


if __name__ == "__main__":
    main()
