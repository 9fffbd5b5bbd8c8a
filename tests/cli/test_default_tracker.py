"""Unless --tracker is given, every command puts a counter behind the tracker that `count` does."""

import csv
import json

import pytest

import pigsim

SLOW_CAMERA = ["hard/low-frame-rate", "--seeds", "1"]
BOTH = ["--counter", "ledger", "--counter", "hmtc"]
OWN = {"ledger": "corridor", "hmtc": "bytetrack"}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def standings(cli, *arguments):
    found = json.loads(cli(*arguments, "--json", "-").out)["counters"]
    return {each["name"]: each for each in found}


def trackers_in(found):
    return {name: each["tracker"] for name, each in found.items()}


def test_compare_scores_what_count_would_count(cli):
    assert cli("simulate", "hard/low-frame-rate", "--out", "clip").status == 0
    found = standings(cli, "compare", "clip", *BOTH)
    assert trackers_in(found) == OWN
    for name, each in found.items():
        count = pigsim.count("clip", counter=name)
        assert (each["forward"], each["backward"]) == (count.forward, count.backward)
    shared = standings(cli, "compare", "clip", *BOTH, "--tracker", "bytetrack")
    assert trackers_in(shared) == dict.fromkeys(OWN, "bytetrack")
    assert shared["ledger"]["errors"] > found["ledger"]["errors"]


def test_tables_name_the_trackers_and_say_how_to_share_one(cli):
    out = cli("compare", *SLOW_CAMERA, *BOTH).out
    assert "corridor + ledger" in out
    assert "bytetrack + hmtc" in out
    assert "add --tracker" in out
    assert "add --tracker" not in cli("compare", *SLOW_CAMERA, *BOTH, "--tracker", "sort").out


def test_auto_beside_another_tracker_runs_each_pair_once():
    result = pigsim.compare("paper/1", list(OWN), ["auto", "bytetrack"], seeds=1)
    assert result.names == ["corridor + ledger", "bytetrack + hmtc", "bytetrack + ledger"]


def test_no_tracker_is_named_where_none_ran(cli):
    on_tracks = ["paper/1", "--seeds", "1", "--set", "faults.switches=0", *BOTH]
    assert trackers_in(standings(cli, "compare", *on_tracks)) == dict.fromkeys(OWN)
    assert list(
        json.loads(cli("compare", *on_tracks, "--tracking", "--json", "-").out)["tracking"]
    ) == ["given tracks"]
    assert "corridor" not in cli("stress", *on_tracks, "--vary", "fps=30").out


def test_a_baseline_follows_the_counter_unless_it_names_a_tracker(cli):
    cli("check", *SLOW_CAMERA, "--update")
    assert trackers_in(standings(cli, "check")) == {"ledger": "corridor"}
    assert trackers_in(standings(cli, "check", *BOTH, "--update")) == OWN
    assert cli("check").status == 0

    cli("check", "--tracker", "bytetrack", "--update")
    again = cli("check")
    assert again.status == 0
    assert "bytetrack + ledger" in again.out


def test_stress_names_the_trackers_and_sweeps_the_settings_of_one(cli):
    sweep = ["stress", "paper/1", "--seeds", "1", *BOTH]
    assert "corridor + ledger" in cli(*sweep, "--vary", "fps=5,10", "--csv", "out.csv").out
    with open("out.csv", newline="") as file:  # noqa: PTH123
        assert {row["counter"]: row["tracker"] for row in csv.DictReader(file)} == OWN
    refused = cli(*sweep, "--vary", "tracker.lost_s=1,2")
    assert refused.status == 2
    assert "Add --tracker" in refused.err
    assert cli(*sweep, "--vary", "tracker.lost_s=1,2", "--tracker", "sort").status == 0


def test_tune_starts_from_each_counters_own_tracker():
    tuning = pigsim.tune("paper/1", list(OWN), budget=1, seeds=1, report_seeds=1)
    assert {pair.name: pair.tracker.shipped for pair in tuning.pairs} == OWN


def test_a_case_keeps_the_tracker_that_it_was_found_with():
    (found, *_) = pigsim.falsify("line", "detected", out="cases").counterexamples
    assert found.as_json()["tracker"] == "bytetrack"
    for tracker, expected in ((None, "bytetrack"), ("auto", "corridor")):
        (replayed,) = pigsim.replay(found.path, "ledger", tracker).cases
        assert replayed.as_json()["tracker"] == expected
