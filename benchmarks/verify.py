"""Times `pigsim verify`, `pigsim falsify` and the pytest plugin, as a user runs them.

    python benchmarks/verify.py [--seed N]

Each figure is a whole process, start-up and imports included, with the kernels already compiled.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from processes import run_pigsim

COUNTERS = Path(__file__).resolve().parents[1] / "tests" / "right_counters.py"
RIGHT = ("BandCounter", "WholeBoxCounter", "ConfirmingCounter", "TrajectoryCounter")
FALSIFIED = ("ultralytics", "supervision", "supervision:anchor=center:threshold=5", "hmtc")
PYTEST_RUNS = 7


def time_pytest(folder: str, *arguments: str) -> float:
    started_s = time.perf_counter()
    command = [sys.executable, "-m", "pytest", *arguments]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - started_s


def time_verify(folder: str, seed: str) -> None:
    for name in RIGHT:
        run = run_pigsim("verify", f"{COUNTERS}:{name}", "--seed", seed, folder=folder)
        print(f"verify {name}: passes in {run.wall_s:.1f} s")


def time_falsify(folder: str, seed: str) -> None:
    for name in FALSIFIED:
        run = run_pigsim(
            "falsify", name, "--seed", seed, "--json", "-", exit_status=1, folder=folder
        )
        print(f"falsify {name}: {run.wall_s:.1f} s")
        for case in json.loads(run.output)["cases"]:
            size = ", ".join(f"{key} {case[key]:g}" for key in ("pigs", "faults", "seconds"))
            print(f"  {case['way']} ({size}): {' '.join(case['story'])}")


def time_plugin(folder: str) -> None:
    Path(folder, "test_other.py").write_text("def test_other():\n    pass\n")
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    gaps_s = [time_pytest(folder, "-p", "pigsim") - time_pytest(folder) for _ in range(PYTEST_RUNS)]
    print(f"the plugin adds {statistics.median(gaps_s) * 1e3:.0f} ms to an unrelated pytest run")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", default="100")
    seed = parser.parse_args().seed
    with tempfile.TemporaryDirectory() as folder:
        for warming in (("verify", "hmtc", "--tracks", "faulty"), ("falsify", "hmtc")):
            run_pigsim(*warming, exit_status=1, folder=folder)
        time_verify(folder, seed)
        time_falsify(folder, seed)
        time_plugin(folder)


if __name__ == "__main__":
    main()
