"""Tunes every published counter on every published tracker, and writes `tuned_peers.json`.

    python benchmarks/tune_peers.py [WORKERS]

These are the rivals that our own counter is measured against, so they are tuned on random
worlds as it is, though not on those of the measurement. Every pair gets the same budget, and the
best few then go on with a larger one.
"""

import json
import sys
from pathlib import Path
from typing import Any

import pigsim
from pigsim.counting.files import write_text
from pigsim.harness.ranking.comparison import Comparison
from pigsim.harness.trials.parallel import Workers, run_all
from pigsim.harness.trials.trial import plan_trials, run_trial
from pigsim.harness.tuning.results import TunedPair, tuned_name
from pigsim.inputs.trials import load_sources, make_contender
from pigsim.sim.simulate import SIMULATOR_VERSION

FORMAT_VERSION = 1
RESULT = Path(__file__).with_name("tuned_peers.json")
TRACKERS = ("bytetrack", "sort", "deepsort", "deepsort-p")
COUNTERS = ("hmtc", "twoway", "line", "region", "oneway")
FIRST_ROUND = {"budget": 72, "seeds": 1, "report_seeds": 1}
FINAL_ROUND = {"budget": 240, "seeds": 1, "report_seeds": 1}
FINALISTS = 4
WORLDS = {"first_round": (50_000, 40), "final_round": (51_000, 120), "ranking": (52_000, 100)}
MEASURES = ("required", "errors")


def worlds_of(stage):
    first, count = WORLDS[stage]
    return [f"random/{number}" for number in range(first, first + count)]


def tuned_further(pair: TunedPair, workers: int | None) -> TunedPair:
    """Go on from the settings that a pair has reached, over the same ranges."""
    stages = {"tracker": pair.tracker, "counter": pair.counter}
    ranges = {
        f"{role}.{key}": values
        for role, stage in stages.items()
        for key, values in stage.ranges.items()
    }
    tuning = pigsim.tune(
        worlds_of("final_round"),
        pair.counter.tuned,
        pair.tracker.tuned,
        ranges=ranges,
        workers=workers,
        **FINAL_ROUND,
    )
    return tuning.pairs[0]


def ranked(stages: dict[str, tuple[str, str]], workers: int | None) -> dict[str, dict[str, Any]]:
    """The results of each named tracker and counter, on worlds that no round has used."""
    contenders = [make_contender(counter, tracker, n) for n, (tracker, counter) in stages.items()]
    plan = plan_trials(load_sources(worlds_of("ranking")), [0])
    trials = run_all(lambda at: run_trial(*at, contenders), plan, Workers(workers), total=len(plan))
    comparison = Comparison(tuple(trials))
    return {
        name: {"tracker": tracker, "counter": counter}
        | {key: getattr(comparison.total(name), key) for key in MEASURES}
        for name, (tracker, counter) in stages.items()
    }


def main(workers: int | None = None) -> None:
    gains = pigsim.tune(
        worlds_of("first_round"), COUNTERS, TRACKERS, workers=workers, **FIRST_ROUND
    ).gains
    stages = {}
    for place, gain in enumerate(gains):
        first = gain.pair
        last = tuned_further(first, workers) if place < FINALISTS else first
        stages[first.name] = first.tracker.shipped, first.counter.shipped
        stages[tuned_name(first.name)] = last.tracker.tuned, last.counter.tuned
        print(f"{last.tracker.tuned} + {last.counter.tuned}", flush=True)
    results = ranked(stages, workers)
    pairs = [
        {
            "name": gain.pair.name,
            "finalist": place < FINALISTS,
            "shipped": results[gain.pair.name],
            "tuned": results[tuned_name(gain.pair.name)],
        }
        for place, gain in enumerate(gains)
    ]
    result = {
        "version": FORMAT_VERSION,
        "simulator_version": SIMULATOR_VERSION,
        "worlds": WORLDS,
        "first_round": FIRST_ROUND,
        "final_round": FINAL_ROUND,
        "pairs": sorted(pairs, key=lambda pair: pair["tuned"]["errors"]),
    }
    write_text(RESULT, json.dumps(result, indent=2) + "\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
