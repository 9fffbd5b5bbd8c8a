import json
import shlex

import numpy as np
import pytest
from planted_bugs import ChokesOnEmptyFrames, CountsOnceAFrame
from right_counters import BandCounter

import pigsim
from pigsim.counting.errors import InputError
from pigsim.harness.trials.case import Case, load_case, save_case
from pigsim.sim.catalogue import load_scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

# As pigsim 0.1 wrote cases. Every later release must go on reading this.
VERSION_1 = """{
  "format": "pigsim case",
  "version": 1,
  "description": "A pig crosses and comes back.",
  "origin": {"counter": "line"},
  "gate": {"start_px": [0, 50], "end_px": [100, 50], "frame_size_px": [100, 100], "fps": 1},
  "crossings": [
    {"pig_id": 1, "direction": "forward", "kind": "required", "time_s": 0.5, "start_s": 0, "end_s": 1},
    {"pig_id": 1, "direction": "backward", "kind": "required", "time_s": 1.5, "start_s": 1, "end_s": 2}
  ],
  "holds": "tracks",
  "frames": [
    [0, 0.0, [[1, [40, 10, 50, 30], 1.0, 1]]],
    [1, 1.0, [[1, [40, 70, 50, 90], 1.0, 1]]],
    [2, 2.0, [[1, [40, 10, 50, 30], 1.0, 1]]]
  ]
}
"""  # noqa: E501


@pytest.fixture
def case_file(tmp_path):
    path = tmp_path / "return.case.json"
    path.write_text(VERSION_1)
    return path


def test_it_finds_the_return_that_ultralytics_does_not_count():
    pytest.importorskip("ultralytics")
    missed = pigsim.falsify("ultralytics", seed=11).counterexamples[0]
    truth, counted = missed.case.clip.truth, missed.verdict.crossings
    assert (missed.way, missed.pigs, missed.faults) == ("missed", 1, 0)
    assert (truth.forward, truth.backward, len(counted)) == (1, 1, 1)


@pytest.mark.parametrize("counter", ["hmtc", "twoway", "twoway:anchor=center:threshold=5"])
def test_it_finds_small_miscounts_that_replay_and_that_a_right_counter_passes(counter, tmp_path):
    found = pigsim.falsify(counter, seed=11, out=tmp_path).counterexamples
    assert found
    assert all(each.pigs <= 3 and each.faults == 0 for each in found)
    replayed = pigsim.replay([each.path for each in found]).cases
    assert [str(each.verdict) for each in replayed] == [str(each.verdict) for each in found]
    assert pigsim.replay(tmp_path, BandCounter).passed


def test_a_bug_that_needs_two_pigs_shrinks_to_two():
    found = pigsim.falsify(CountsOnceAFrame, "perfect").counterexamples
    assert {each.way: each.pigs for each in found}["missed"] == 2


def test_faults_are_tried_only_after_perfect_tracks_show_nothing():
    assert pigsim.falsify(BandCounter, "perfect", scenes=40).counterexamples == ()
    missed = pigsim.falsify(BandCounter, scenes=40).counterexamples[0]
    assert (missed.pigs, missed.faults) == (1, 1)
    assert [each.stage for each in missed.explanation.miscounts] == ["tracker"]


def test_a_counter_that_raises_is_reported_as_that(tmp_path):
    (found,) = pigsim.falsify(ChokesOnEmptyFrames, out=tmp_path).counterexamples
    assert found.way == "failure"
    assert "raised ValueError" in str(pigsim.replay(tmp_path, ChokesOnEmptyFrames).cases[0].verdict)


def test_the_commands_print_a_replay_that_works_and_write_pages(cli, tmp_path):
    page = tmp_path / "page.html"
    found = cli("falsify", "hmtc", "--tracker", "sort", "--out", tmp_path / "a b", "--report", page)
    assert found.status == 1
    command = next(line for line in found.out.splitlines() if "pigsim replay" in line)
    again = cli(*shlex.split(command)[1:], "--json", "-", "--report", page)
    assert (again.status, json.loads(again.out)["passed"]) == (1, False)
    checks = ("--check", "return", "--check", "forward", "--report", page)
    assert cli("verify", "line", *checks).status == 1
    assert "pig 1 missed, going backward" in page.read_text()
    assert cli("verify", "line", *checks, "--expect", "return=by design").status == 0
    assert cli("verify", "line", *checks, "--expect", "forward=no").status == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ("verify", "hmtc", "--tracks", "fauly"),
        ("verify", "hmtc", "--check", "retrun"),
        ("verify", "hmtc", "--expect", "retrun=why"),
        ("verify", "hmtc:band=7"),
        ("falsify", "hmtc", "--scenes", "0"),
        ("falsify", "hmtc", "--tracks", "perfect", "--tracker", "sort"),
        ("replay", "nowhere.case.json"),
    ],
)
def test_bad_input_gets_one_message(cli, arguments):
    status, out, error = cli(*arguments)
    assert (status, out, error.count("\n")) == (2, "", 1)


def test_a_saved_scene_never_replaces_an_older_one(tmp_path):
    for seed in (0, 1):
        pigsim.verify("line", checks="herd", seed=seed, save=tmp_path)
    assert len(list(tmp_path.glob("*.case.json"))) == 2


def test_a_case_with_no_frames_cannot_be_tuned_on(cli, case_file):
    case_file.write_text(json.dumps(json.loads(VERSION_1) | {"frames": [], "pigs": []}))
    assert cli("tune", case_file, "--counter", "line").status == 2


def test_no_output_replaces_an_input(cli, case_file, tmp_path):
    (tmp_path / "mine.py").write_text("# my counter")
    assert cli("replay", case_file, "--json", case_file).status == 2
    assert (
        "also an input"
        in cli("verify", f"{tmp_path}/mine.py:A", "--report", tmp_path / "mine.py").err
    )
    assert case_file.read_text() == VERSION_1


@pytest.mark.parametrize("settings", [{}, {"faults.duplicates": 1, "faults.drops": 0.3}])
def test_a_case_holds_its_clip_exactly(tmp_path, settings):
    clip = simulate(with_settings(load_scenario("paper/1"), settings), 0, appearance=True)
    loaded = load_case(save_case(Case(clip, 'a "pig"\n'), tmp_path / "one.case.json"))
    assert (loaded.clip.input_hash(), loaded.description) == (clip.input_hash(), 'a "pig"\n')
    for table in ("truth", "observed", "perfect"):
        for name, column in vars(getattr(clip, table)).items():
            if name != "frames":
                np.testing.assert_array_equal(getattr(getattr(loaded.clip, table), name), column)


def test_a_case_of_version_1_is_read_however_an_editor_saved_it(case_file):
    case_file.write_bytes(b"\xef\xbb\xbf" + VERSION_1.replace("\n", "\r\n").encode())
    assert str(pigsim.replay(case_file).cases[0].verdict) == "counted 1/0; the truth is 1/1"
    assert pigsim.replay(case_file, "twoway").passed


@pytest.mark.parametrize("name", ["{}/theirs.py:Counter", "run:sh {}/theirs.py"])
def test_a_case_cannot_make_pigsim_run_code(case_file, tmp_path, name):
    (tmp_path / "theirs.py").write_text("raise SystemExit('it ran')")
    case_file.write_text(VERSION_1.replace('"line"', json.dumps(name.format(tmp_path))))
    with pytest.raises(InputError, match="runs no code that a file names"):
        pigsim.replay(case_file)
    assert pigsim.replay(case_file, "twoway").passed


def test_a_case_cannot_make_a_peer_load_a_model(tmp_path):
    origin = {"counter": "line", "tracker": "ultralytics-botsort:with_reid=true:model=theirs.pt"}
    case = Case(simulate(load_scenario("paper/1"), 0), origin=origin)
    with pytest.raises(InputError, match="runs no code that a file names"):
        pigsim.replay(save_case(case, tmp_path / "theirs.case.json"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 99', "Upgrade pigsim"),
        ('"pigsim case"', '"other"', "not a pigsim case"),
        ('"holds"', "holds", "not a pigsim case, which is JSON"),
        ("[1, 1.0, ", "[1, 9.0, ", "frame times must be finite and rise"),
        ("[40, 70, 50, 90]", "[40, 90, 50, 70]", "is unusable"),
        ("[40, 70, 50, 90]", "[40, 70, 50]", r"frames\[1\]"),
        ('"forward", "kind": "required"', '"forward", "kind": "optional-pair"', "two in a row"),
        ('"start_s": 1,', '"start_s": 9,', "after its end_s"),
        ('"time_s": 0.5', '"time_s": 1e308', "time_s"),
        ('"fps": 1', '"fps": 0', "frame rate"),
    ],
)
def test_a_damaged_case_names_the_cause(case_file, old, new, message):
    case_file.write_text(VERSION_1.replace(old, new))
    with pytest.raises(InputError, match=rf"return\.case\.json: .*{message}"):
        load_case(case_file)
