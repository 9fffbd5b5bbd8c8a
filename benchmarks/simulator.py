"""The simulator's cost, and how well the director does: python benchmarks/simulator.py."""

import time
from collections import Counter
from unittest import mock

from pigsim.sim import simulate as simulator
from pigsim.sim.catalogue import load_scenarios
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

DIRECTOR_SEEDS = range(1000, 1100)


def report_cost(label, scenarios, seeds, appearance=False):
    """The whole of `simulate`: herd, camera, truth, detector model and the director's retakes."""
    frames = boxes = 0
    start_s = time.process_time()
    for scenario in scenarios:
        for seed in seeds:
            perfect = simulate(scenario, seed, appearance=appearance).perfect
            frames, boxes = frames + len(perfect.frames), boxes + len(perfect)
    cost_us = (time.process_time() - start_s) / frames * 1e6
    print(f"{label:32} {boxes / frames:5.1f} pigs in view {cost_us:6.1f} CPU-microseconds a frame")


def report_director():
    takes, required, optional = Counter(), 0, 0
    for scenario in load_scenarios("paper"):
        for seed in DIRECTOR_SEEDS:
            with mock.patch.object(simulator, "film", side_effect=simulator.film) as film:
                truth = simulate(scenario, seed).truth
            takes[film.call_count] += 1
            film.reset_mock()
            required += truth.forward + truth.backward
            optional += truth.optional
    print(f"paper: clips by their number of takes: {dict(sorted(takes.items()))}")
    print(f"paper: {optional / (required + optional):.1%} of events are optional")


def flow(pigs_in_view, duration_s=120):
    return [with_settings(Scenario(duration_s=duration_s), {"herd.pigs_in_view": pigs_in_view})]


if __name__ == "__main__":
    start_s = time.process_time()
    simulate(load_scenarios("herded")[0], 0, appearance=True)
    simulate(load_scenarios("paper")[0], 0)
    print(f"compiling or loading the kernels: {time.process_time() - start_s:.1f} CPU-seconds")
    for pigs_in_view in (2, 15, 30, 60):
        report_cost("2 minutes of flow", flow(pigs_in_view), range(10))
    report_cost("1 hour of flow", flow(15, 3600), range(1))
    report_cost("2 minutes, with appearance", flow(15), range(10), appearance=True)
    for suite in ("paper", "herded", "hard"):
        report_cost(suite, load_scenarios(suite), range(10))
    report_director()
