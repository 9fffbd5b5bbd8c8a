"""The CPU time of `check --script` on the hard suite, against the script's own logic.

    python benchmarks/script_speed.py [--seed N] [--duration S] [SCRIPT...]

The logic is given the same boxes as ready-made results, with no video, model or drawing.
`check` also simulates and scores. Imports are timed apart, since a worker pays for them once.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import psutil

import pigsim
from pigsim.inputs.stages import counter_factory

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

from scripts_logic import LOGIC, results_of  # noqa: E402


def cpu_s() -> float:
    """Of this process and the scripts' host, with the children of each that have ended."""
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", default=list(LOGIC))
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--duration", type=float, help="of each clip, in place of its own")
    given = parser.parse_args()
    settings = {"duration_s": given.duration} if given.duration else {}
    scenarios = [pigsim.with_settings(each, settings) for each in pigsim.load_scenarios("hard")]
    clips = [pigsim.simulate(each, given.seed) for each in scenarios]
    print(f"{len(clips)} clips, {sum(len(clip.observed.frames) for clip in clips):,} frames")
    for script in given.scripts:
        name = f"script:{ROOT / 'docs' / 'examples' / script} {{video}} {{line}}"
        began_s = cpu_s()
        counter_factory(name)
        imported_s = cpu_s()
        with tempfile.TemporaryDirectory() as folder:
            result = pigsim.check(
                *(scenarios, name),
                baseline=Path(folder, "baseline.json"),
                update=True,
                seeds=1,
                first_seed=given.seed,
                workers=1,
            )
        checked_s = cpu_s()
        check_s, own_s, direct = checked_s - imported_s, 0.0, []
        for clip in clips:
            results, own_began_s = results_of(clip), time.process_time()
            direct.append(LOGIC[script](clip.gate, results))
            own_s += time.process_time() - own_began_s
        scores = result.standings[0].scores
        totals = [s.net if s.net_only_clips else (s.forward, s.backward) for s in scores]
        same = sum(one == other for one, other in zip(totals, direct, strict=True))
        print(
            f"{script}: check {check_s:.1f} s, its logic {own_s:.1f} s, {check_s / own_s:.2f}x; "
            f"imports {imported_s - began_s:.1f} s; the same totals in {same} of {len(clips)} clips"
        )


if __name__ == "__main__":
    main()
