"""A sweep of a million crossings at 15 pigs a frame: python benchmarks/sweep.py [--crossings N].

It times the whole command, start-up included, and compares its peak memory with that of a sweep a
tenth as long. It also times `pigsim compare` with no arguments.
"""

import argparse
import json
import math

from processes import run_pigsim

from pigsim.counting.registry import COUNTERS

SWEEP = [
    *("stress", "--set", "herd.pigs_in_view=15", "--set", "duration_s=60"),
    *("--vary", "miss_rate=0.01,0.02,0.04,0.08"),
    *(word for name in COUNTERS for word in ("--counter", name)),
]


def sweep(seeds):
    """The run, its result, and the crossings in it."""
    run = run_pigsim(*SWEEP, "--seeds", seeds, "--json", "-")
    result = json.loads(run.output)
    return run, result, sum(point["required"] for point in result["points"]) // len(COUNTERS)


def report(seeds):
    run, result, crossings = sweep(seeds)
    print(
        f"{crossings:>9,} crossings in {result['trials']:>5,} trials, "
        f"{result['points'][0]['mean_pigs_in_view']:.1f} pigs a frame, "
        f"{len(COUNTERS)} counters: {run.wall_s:.1f} s ({run.cpu_s:.1f} s of CPU), "
        f"peak {run.peak_mib:.0f} MiB"
    )
    return run.peak_mib, crossings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crossings", type=int, default=1_000_000)
    wanted = parser.parse_args().crossings

    run_pigsim("compare", "--seeds", 1)  # compiles
    comparison = min(run_pigsim("compare") for _ in range(3))
    print(f"pigsim compare: {comparison.wall_s:.1f} s ({comparison.cpu_s:.1f} s of CPU)")

    per_seed = sweep(10)[2] / 10
    tenth_seeds = math.ceil(wanted / 10 / per_seed)
    tenth_mib, crossings = report(tenth_seeds)
    whole_mib, _ = report(math.ceil(1.01 * wanted * tenth_seeds / crossings))
    print(f"ten times the trials take {whole_mib / tenth_mib:.2f} times the memory")


if __name__ == "__main__":
    main()
