import json
from pathlib import Path

from pigsim.inputs.trials import make_contender
from pigsim.sim.simulate import SIMULATOR_VERSION

TUNED = json.loads((Path(__file__).parents[2] / "benchmarks/tuned_peers.json").read_text())


def test_the_peers_were_tuned_on_this_simulator_with_settings_that_still_exist():
    assert TUNED["simulator_version"] == SIMULATOR_VERSION, "run benchmarks/tune_peers.py"
    contenders = [
        make_contender(p["tuned"]["counter"], p["tuned"]["tracker"]) for p in TUNED["pairs"]
    ]
    assert len({(each.tracker_name, each.counter_name) for each in contenders}) == 20
