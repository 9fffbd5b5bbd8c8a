import json
import shlex
import shutil

import pytest

from pigsim.api.compare import compare
from pigsim.api.tune import tune
from pigsim.counting.errors import InputError
from pigsim.sim.catalogue import save_scenario
from pigsim.sim.recorded import write_clip
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

# Boxes jitter so much that a counter which believes every frame counts pigs again and again.
JITTERY = with_settings(
    Scenario(name="jittery", duration_s=10),
    {"camera.fps": 15, "behaviour.linger_share": 0.5, "detector.drift": 0.08},
)
SMALL = {"budget": 24, "seeds": 3, "report_seeds": 3, "workers": 1}
OWN_COUNTER = """
class Banded:
    def __init__(self, gate, band=0.0):
        if band > 0.25:
            raise ValueError("too deep")
        self.y, self.band = gate.start_px[1], band * gate.frame_size_px[1]
        self.side, self.totals = {}, [0, 0]

    def update(self, frame):
        for track, box in zip(frame.track_id.tolist(), frame.xyxy_px.tolist()):
            offset = (box[1] + box[3]) / 2 - self.y
            if abs(offset) > self.band:
                if self.side.get(track, offset > 0) != (offset > 0):
                    self.totals[offset < 0] += 1
                self.side[track] = offset > 0
        return self.totals
"""


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("recordings")
    for seed in range(4):
        write_clip(simulate(JITTERY, seed), root / str(seed))
    return [str(root / str(seed)) for seed in range(4)]


def reported(tuning):
    return [(trial.scenario, trial.seed) for trial in tuning.held_out.trials]


def test_the_printed_options_give_the_reported_result_on_unsearched_seeds(cli, tmp_path):
    scenario, path = tmp_path / "jittery.toml", tmp_path / "tuning.json"
    save_scenario(JITTERY, scenario)
    finished = cli(
        *("tune", scenario, "--counter", "twoway:anchor=center", "--budget", 36),
        *("--seed", 5, "--seeds", 4, "--report-seeds", 12, "--json", path),
    )
    result = json.loads(path.read_text())
    (pair,) = result["pairs"]
    assert [seed for _, seed in result["searched"]] == [5, 6, 7, 8]
    assert [seed for _, seed in result["reported"]] == list(range(9, 21))
    assert (pair["tried"], pair["verdict"]) == (36, "better")
    assert pair["tuned"]["errors"] < pair["shipped"]["errors"] / 2
    assert "anchor" not in pair["counter"]["ranges"]

    _, tracker, _, counter = shlex.split(finished.out.splitlines()[-1])
    again = compare(JITTERY, counter, tracker, seeds=12, first_seed=9)
    assert again.standings[0].score.errors == pair["tuned"]["errors"]


def test_every_pair_gets_the_budget_and_workers_change_nothing():
    options = {**SMALL, "counters": ["hmtc", "line"], "trackers": ["sort", "deepsort"]}
    alone = tune(JITTERY, **options)
    assert [pair.tried for pair in alone.pairs] == [24] * 4
    assert alone.as_json() == tune(JITTERY, **options | {"workers": 2}).as_json()


def test_a_users_counter_is_searched_over_their_range_past_values_that_it_refuses(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_COUNTER)
    name = f"{tmp_path / 'mine.py'}:Banded"
    (gain,) = tune(JITTERY, name, ranges={"band": "0.0..0.4"}, keep="tracker", **SMALL).gains
    assert 0 < gain.pair.counter.settings["band"] <= 0.25
    assert gain.pair.counter.tuned == f"{name}:band={gain.pair.counter.settings['band']}"
    assert gain.pair.tracker.tuned == "bytetrack"
    assert gain.tuned.score.errors < gain.shipped.score.errors


def test_a_counter_that_fails_as_shipped_stops_the_search(cli, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_COUNTER)
    finished = cli(
        "tune", "paper/1", "--seeds", 1, "--counter", f"{tmp_path}/mine.py:Banded:band=1"
    )
    assert finished.status == 1
    assert "too deep" in finished.err


def test_a_given_range_replaces_the_built_in_one_and_takes_the_settings_type():
    ranges = {"tracker.lost_s": "1..2", "threshold": "7,9"}
    (pair,) = tune(JITTERY, "twoway:anchor=center:threshold=1", ranges=ranges, **SMALL).pairs
    assert pair.tracker.ranges["lost_s"] == "1.0..2.0"
    assert pair.counter.settings["threshold"] in (7, 9)
    assert pair.counter.tuned.count("threshold") == 1


def test_no_tracker_is_searched_where_none_runs():
    faulty = with_settings(JITTERY, {"faults": {"switches": 0.5}})
    (pair,) = tune(faulty, "hmtc", **SMALL).pairs
    assert pair.tracker.ranges == {}
    assert pair.counter.ranges


def test_recordings_are_either_searched_or_reported_on(folders):
    tuning = tune(folders, "line", **SMALL)
    assert [name for name, _ in tuning.searched] == [folders[0], *folders[2:]]
    assert reported(tuning) == [(folders[1], 0)]


def test_a_lone_recording_is_cut_in_two(folders):
    tuning = tune(folders[0], "line", **SMALL)
    assert tuning.searched == ((f"{folders[0]} (first half)", 0),)
    assert reported(tuning) == [(f"{folders[0]} (second half)", 0)]
    whole = compare(folders[0], "line").standings[0].score.required
    assert 0 < tuning.gains[0].tuned.score.required < whole


def test_a_scenario_can_be_searched_and_a_recording_reported_on(folders):
    options = {"settings": {"camera.fps": 10}, "line": (0, 400, 1920, 400), **SMALL}
    assert reported(tune(JITTERY, "line", hold_out=folders[3], **options)) == [(folders[3], 0)]


def test_a_copy_of_a_searched_recording_is_not_reported_on(folders, tmp_path):
    copy = shutil.copytree(folders[0], tmp_path / "copy")
    with pytest.raises(InputError, match="same as one that was searched"):
        tune(folders[0], "line", hold_out=copy, **SMALL)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--range", "bnad=0.1..0.2"], "Did you mean 'band'"),
        (["--range", "lost_s=1..2"], "tracker.KEY"),
        (["--range", "band=0.1..7"], "<= 1"),
        (["--range", "band"], "KEY=VALUE"),
        (["--range", "herd.pigs=1..3"], "counter.KEY"),
        (["--range", "band=0.1..0.2", "--keep", "counter"], "Remove one"),
        (["--keep", "tracer"], "Did you mean 'tracker'"),
        (["--counter", "line:max_absent_frames=9", "--keep", "tracker"], "no setting to search"),
        (["--budget", "0"], "budget"),
        (["--objective", "speed"], "errors, events"),
        (["--hold-out", "paper/1"], "nothing is left"),
    ],
)
def test_bad_options_are_refused(cli, options, message):
    finished = cli("tune", "paper/1", "--seeds", 1, *options)
    assert finished.status == 2
    assert message in " ".join(finished.err.split())


def test_ledger_is_tuned_on_its_own_tracker():
    (pair,) = tune(JITTERY, "ledger", **SMALL | {"budget": 2}).pairs
    assert (pair.tracker.shipped, pair.tried) == ("corridor", 2)
