import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import pigsim


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips") / "paper 1 é"
    pigsim.simulate("paper/1", 3, out=folder)
    return folder


def result_of(finished):
    assert finished.status == 0, finished.err
    return json.loads(finished.out)


def test_simulate_writes_a_folder_that_holds_table_1s_crossings(cli, tmp_path):
    result = result_of(cli("simulate", "paper/2", "--out", tmp_path, "--seed", 9, "--json", "-"))
    assert (result["forward"], result["backward"], result["frames"]) == (15, 2, 600)
    with (tmp_path / "crossings.csv").open() as file:
        required = [row["direction"] for row in csv.DictReader(file) if row["kind"] == "required"]
    assert (required.count("forward"), required.count("backward")) == (15, 2)
    assert "seqLength=600" in (tmp_path / "seqinfo.ini").read_text()
    assert (tmp_path / "det/det.txt").read_text().split(",")[1] == "-1"


@pytest.mark.parametrize(
    "names", [["seqinfo.ini"], ["crossings.csv"], ["crossings.csv", "seqinfo.ini", "video.mp4"]]
)
def test_simulate_leaves_other_data_alone(cli, tmp_path, names):
    for name in names:
        (tmp_path / name).write_text("mine")
    assert cli("simulate", "paper/1", "--out", tmp_path).status == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"] * len(names)


def test_simulate_replaces_a_simulation_and_gives_its_full_length(tmp_path):
    pigsim.simulate("paper/2", out=tmp_path)
    lost_ending = {"faults.placed": [{"kind": "drop", "pig": 1, "for_s": 60}], "duration_s": 5}
    clip = pigsim.simulate("hard/jam", out=tmp_path, settings=lost_ending)
    assert len(clip.observed.frames) < 150
    assert "seqLength=150" in (tmp_path / "seqinfo.ini").read_text()


def test_labels_that_give_two_pigs_one_id_are_refused(cli, tmp_path):
    (tmp_path / "gt").mkdir()
    rows = ["1,4,9,9,50,50", "2,4,9,9,50,50", "2,5,99,9,50,50", "2,4,9,400,50,50"]
    (tmp_path / "gt/gt.txt").write_text("\n".join(rows))
    status, _, err = cli("compare", tmp_path, "--size", "640x480", "--fps", 30)
    assert status == 2
    assert "gt.txt: frame 2 has id 4 twice" in err


def test_count_runs_a_tracker_on_detections_and_none_on_tracks(cli, clip):
    detections = result_of(cli("count", clip, "--json", "-"))
    tracks = result_of(cli("count", clip / "gt/gt.txt", "--counter", "twoway", "--json", "-"))
    assert detections["net"] == tracks["net"] == 5
    assert len(tracks["events"]) == tracks["forward"] + tracks["backward"]
    assert detections["tracker"] is not None
    assert tracks["tracker"] is None


def test_swapping_the_ends_swaps_the_directions(cli, clip):
    arguments = ("count", clip / "gt/gt.txt", "--counter", "twoway", "--json", "-")
    assert result_of(cli(*arguments, "--line", "1920,360,0,360"))["net"] == -5


def test_compare_scores_a_folder_against_its_labels(cli, clip):
    result = result_of(
        cli("compare", clip, "--counter", "hmtc", "--counter", "oneway", "--json", "-")
    )
    assert [standing["name"] for standing in result["counters"]] == ["hmtc", "oneway"]
    assert result["counters"][1]["fn_backward"] >= 2
    assert not result["margin"]["is_real"]


def test_compare_shows_table_5_beside_the_paper_suite(cli):
    status, out, _ = cli("compare", "paper", "--seeds", 2)
    assert status == 0
    for expected in ("Table 5", "99.21%", "87.80%", "89.76%", "Not like for like", "386 forward"):
        assert expected in out


def test_compare_finds_a_real_margin_and_ignores_the_number_of_workers():
    one, two = (pigsim.compare("paper", ["line", "hmtc"], seeds=2, workers=n) for n in (1, 2))
    assert one.as_json() == two.as_json()
    assert (one.margin.leader, one.margin.is_real) == ("hmtc", True)


def test_real_detections_are_counted_and_scored(cli, real_data):
    arguments = (real_data / "mot17/MOT17-09-SDP", "--line", "960,1080,960,0", "--json", "-")
    count, best = result_of(cli("count", *arguments)), result_of(cli("compare", *arguments))
    assert count["forward"] >= 5
    assert best["counters"][0]["required"] >= 5
    assert best["counters"][0]["errors"] <= 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--line", "1,2,3"), "give four numbers"),
        (("--line", "0,5000,1920,5000"), "outside the 1920x1080 frame"),
        (("--line", "0,45,1920,45", "--counter", "line"), "too near the edge"),
        (("--size", "big"), "such as 1920x1080"),
        (("--size", "320x240", "--line", "0,120,320,120"), "Correct --size"),
        (("--fps", "0"), "frame rate 0"),
        (("--counter", "hmct"), "Did you mean 'hmtc'"),
        (("--counter", "hmtc:confirm_frame=2"), "Did you mean 'confirm_frames'"),
        (("--counter", "hmtc:confirm_frames=0"), "confirm_frames: Expected a whole number >= 1"),
        (("--counter", "twoway:anchor=nose"), "must be one of"),
        (("--json", "DET"), "is also an input"),
    ],
)
def test_bad_input_gets_status_2_and_one_message(cli, clip, arguments, message):
    arguments = [clip / "det/det.txt" if each == "DET" else each for each in arguments]
    status, out, err = cli("count", clip, *arguments)
    problems = [line for line in err.splitlines() if not line.startswith("Compiling")]
    assert (status, out, len(problems)) == (2, "", 1)
    assert message in problems[0]


@pytest.mark.parametrize("name", ["det/det.txt", "gt/gt.txt"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda box: box / (1920, 1080, 1920, 1080), "shares of the frame"),
        (lambda box: np.hstack([box[:, :2], box[:, :2] + box[:, 2:]]), "look like corners"),
    ],
)
def test_boxes_in_another_form_are_refused(cli, clip, tmp_path, name, spoil, message):
    shutil.copytree(clip, tmp_path, dirs_exist_ok=True)
    rows = np.loadtxt(clip / name, delimiter=",")
    rows[:, 2:6] = spoil(rows[:, 2:6])
    np.savetxt(tmp_path / name, rows, "%g", ",")
    for status, _, err in (cli("count", tmp_path / name), cli("compare", tmp_path)):
        assert status == 2
        assert f"{name}: the boxes" in err
        assert message in err


def test_a_class_in_place_of_the_score_is_refused(cli, tmp_path):
    (tmp_path / "det.txt").write_text("1,-1,10,10,50,50,0,0.9\n")
    status, _, err = cli("count", tmp_path / "det.txt", "--size", "640x480", "--fps", 30)
    assert status == 2
    assert "no detection has a score above 0" in err


def test_a_bare_file_needs_a_size_and_rate(cli, tmp_path):
    (tmp_path / "det.txt").write_text("1,-1,10,10,50,50,1\n")
    assert "Add --size WxH and --fps F" in cli("count", tmp_path / "det.txt").err
    assert cli("count", tmp_path / "det.txt", "--size", "640x480", "--fps", 30).status == 0


def test_help_imports_nothing_slow():
    script = "import sys, pigsim.cli.main as m; m.build_app(); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "numba", "cv2", "torch", "scipy", "matplotlib"} & set(imported)


def test_scenarios_with_totals_get_a_report(cli, tmp_path):
    page = tmp_path / "report.html"
    assert cli("compare", "paper/1", "paper/2", "--seeds", 1, "--report", page).status == 0
    assert "Accuracy against density" in page.read_text()


def test_an_empty_file_is_no_count_of_nothing_unless_its_frames_are_known(cli, tmp_path):
    (tmp_path / "det.txt").touch()
    arguments = ("count", tmp_path / "det.txt", "--size", "640x480", "--fps", 30, "--json", "-")
    assert "has no rows" in cli(*arguments).err
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nseqLength=90\n")
    assert result_of(cli(*arguments))["net"] == 0


def test_a_key_of_thousands_of_parts_is_refused(cli):
    status, _, err = cli("compare", "paper/1", "--set", "herd." * 3000 + "pigs=1")
    assert (status, "unknown key" in err) == (2, True)
