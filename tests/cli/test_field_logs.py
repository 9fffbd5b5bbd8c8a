import json
from pathlib import Path

import pytest
from tiny_tracks import tracks_of, walk

from pigsim.counting.io.box_files import write_boxes

CAMERA = ("--size", "1920x1080", "--fps", 30)
BOTH = ("--counter", "hmtc", "--counter", "line")


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    """Two pigs go through, and a third crosses and, at frame 114, crosses back."""
    monkeypatch.chdir(tmp_path)
    paths = {
        1: [(300, y) for y in walk(100, 900)],
        2: [None] * 40 + [(900, y) for y in walk(100, 900)],
        3: [(1500, y) for y in walk(105, 795, 105)],
    }
    write_boxes("montag früh.txt", tracks_of(paths))


def errors(done):
    assert done.status == 0, done.err
    return {each["name"]: each["errors"] for each in json.loads(done.out)["counters"]}


def test_a_log_with_a_tally_is_scored(cli):
    done = cli("compare", "montag früh.txt", "--tally", "3,1", *CAMERA, *BOTH, "--json", "-")
    assert errors(done) == {"hmtc": 0, "line": 1}


@pytest.mark.parametrize(("tally", "hmtc", "line"), [("2", 0, 1), ("net=0", 2, 3), ("-1", 3, 4)])
def test_a_net_tally_judges_the_net_total_alone(cli, tally, hmtc, line):
    done = cli("compare", "montag früh.txt", "--tally", tally, *CAMERA, *BOTH, "--json", "-")
    assert errors(done) == {"hmtc": hmtc, "line": line}
    assert [each["net_only_clips"] for each in json.loads(done.out)["counters"]] == [1, 1]


def test_a_baseline_keeps_a_net_tally(cli):
    assert cli("check", "montag früh.txt", "--tally", 0, *CAMERA, "--update").status == 0
    assert cli("check").status == 0
    assert cli("check", "--tally", 2).status == 2


@pytest.mark.parametrize(
    "sheet",
    [
        "log,forward,backward,width,height,fps\nmontag früh.txt,3,1,1920,1080,30\n",
        "\ufeffWeek 12\r\n\r\nFile;Notes; Backward;FORWARD;Width;Height;FPS\r\n"
        'montag früh.txt;"wet; slow";1;3,0;1920;1080;30,000\r\n;;;\r\n',
        "log\tforward\tbackward\tx1\ty1\tx2\ty2\twidth\theight\tfps\n"
        "./montag früh.txt\t1\t3\t1920\t360\t0\t360\t1920\t1080\t30",
        "\ufeffNet,log,width,height,fps\n2,montag früh.txt,1920,1080,30\n",
        "log,forward,backward,net,width,height,fps\nmontag früh.txt,,,2,1920,1080,30\n",
    ],
    ids=["clean", "spreadsheet", "line drawn the other way", "net", "net in this row"],
)
def test_a_tally_sheet_is_a_scenario(cli, sheet):
    Path("sheet.csv").write_text(sheet, encoding="utf-8", newline="")
    assert errors(cli("compare", "sheet.csv", *BOTH, "--json", "-")) == {"hmtc": 0, "line": 1}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("montag früh.txt;1,234;0", "line 2: forward: 1,234 may or may not be thousands"),
        ("montag früh.txt;3;", "line 2: backward is empty"),
        ("montag früh.txt;-3;1", "a total is from 0"),
        ("montag früh.txt;3;1;2;9", "more cells"),
        ("montag früh.txt;3;1;4", "net is 4, but forward less backward is not"),
        ("montag früh.txt;;", "line 2: has no total"),
        ("montag früh.txt;3;1\nmontag früh.txt;4;1", "line 3: montag früh.txt is listed twice"),
        ("dienstag.txt;3;1", "no 'dienstag.txt'"),
        ("", "has no rows"),
    ],
)
def test_a_bad_sheet_names_the_place(cli, row, message):
    Path("sheet.csv").write_text(f"log;forward;backward;net\n{row}\n", encoding="utf-8")
    done = cli("compare", "sheet.csv", *CAMERA)
    assert (done.status, message in done.err) == (2, True)


def test_check_guards_a_tallied_log_and_notices_a_corrected_tally(cli):
    sheet = Path("sheet.csv")
    sheet.write_text("log,forward,backward\nmontag früh.txt,3,1\n", encoding="utf-8")
    assert cli("check", sheet, *CAMERA, "--counter", "hmtc", "--update").status == 0
    assert cli("check").status == 0
    assert cli("check", "--counter", "line").status == 1
    assert "also an input" in cli("check", "--json", "montag früh.txt").err
    sheet.write_text("log,forward,backward\nmontag früh.txt,4,1\n", encoding="utf-8")
    done = cli("check")
    assert (done.status, "true crossings have changed" in done.out) == (2, True)


def test_part_of_a_baseline_is_checked_without_the_options_of_the_rest(cli):
    both = ["paper/1", "montag früh.txt"]
    options = ["--tally", "3,1", *CAMERA, "--set", "camera.fps=25", "--seeds", 1]
    assert cli("check", *both, *options, "--counter", "hmtc", "--update").status == 0
    assert [cli("check", part).status for part in both] == [0, 0]
    assert "--set changes scenarios" in cli("check", both[1], "--set", "camera.fps=9").err


def test_without_truth_compare_lists_where_counters_disagree(cli):
    done = cli("compare", "montag früh.txt", *CAMERA, *BOTH, "--json", "out.json")
    assert (done.status, "1 disagreement" in done.out) == (0, True)
    (log,) = json.loads(Path("out.json").read_text())["logs"]
    (moment,) = log["disagreements"]
    assert (moment["counted_by"], moment["not_by"]) == ("hmtc", "line")
    assert (moment["direction"], moment["track_id"], moment["frame"]) == ("backward", 3, 114)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "montag früh.txt", *CAMERA, "--counter", "hmtc"], "two counters"),
        (["check", "montag früh.txt", *CAMERA, "--update"], "has no truth"),
        (["compare", "paper/1", "--tally", "3,1"], "--tally is for one log"),
        (["compare", "montag früh.txt", "--tally", "3.5"], "forward and backward"),
        (["compare", "montag früh.txt", "--tally", "3,1"], "--size"),
    ],
)
def test_what_a_log_lacks_is_named(cli, arguments, message):
    done = cli(*arguments)
    assert (done.status, message in done.err) == (2, True)


LAYOUT = ("--columns", "class,frame,id,x,y,w,h", "--classes", "pig")


@pytest.fixture
def mixed_log():
    """The log with a class before each row, and a person who follows the first pig."""
    rows = Path("montag früh.txt").read_text().splitlines()
    person = [row.replace(",1,", ",9,", 1) for row in rows if row.split(",")[1] == "1"]
    lines = [f"pig,{row}" for row in rows] + [f"person,{row}" for row in person]
    Path("mixed.csv").write_text("\n".join(lines))


@pytest.mark.usefixtures("mixed_log")
def test_columns_and_classes_reach_a_log_from_the_command_or_its_sheet(cli):
    given = ("compare", "mixed.csv", "--tally", "3,1", *CAMERA, *BOTH, "--json", "-")
    assert "--classes" in cli(*given, *LAYOUT[:2]).err
    assert errors(cli(*given, *LAYOUT)) == {"hmtc": 0, "line": 1}
    assert cli("compare", "mixed.csv", *CAMERA, *BOTH, *LAYOUT).status == 0
    Path("sheet.csv").write_text(f'log,forward,backward,columns\nmixed.csv,3,1,"{LAYOUT[1]}"\n')
    done = cli("compare", "sheet.csv", *CAMERA, *BOTH, *LAYOUT[2:], "--json", "-")
    assert errors(done) == {"hmtc": 0, "line": 1}


@pytest.mark.usefixtures("mixed_log")
def test_a_baseline_remembers_columns_and_classes(cli):
    assert cli("check", "mixed.csv", "--tally", "3,1", *CAMERA, *LAYOUT, "--update").status == 0
    assert json.loads(Path("pigsim-baseline.json").read_text())["plan"]["classes"] == ["pig"]
    assert cli("check").status == 0


@pytest.mark.parametrize("command", ["compare", "stress", "tune"])
def test_classes_are_refused_where_no_box_file_is_read(cli, command):
    assert "describe files of boxes" in cli(command, "paper/1", "--classes", "pig").err


def test_classes_apply_to_whichever_of_a_folders_files_has_them(cli):
    rows = [row.split(",") for row in Path("montag früh.txt").read_text().splitlines()]
    for name, lines in {
        "det/det.txt": (row[:7] for row in rows),
        "gt/gt.txt": ([*row[:6], "1", "2" if row[1] == "2" else "1", "1"] for row in rows),
    }.items():
        Path("clip", name).parent.mkdir(parents=True)
        Path("clip", name).write_text("\n".join(map(",".join, lines)))
    assert "--classes" in cli("compare", "clip", *CAMERA).err
    done = cli("compare", "clip", *CAMERA, "--classes", 1, "--counter", "hmtc", "--json", "-")
    assert errors(done) == {"hmtc": 1}  # the detections hold one more than the pigs' labels


@pytest.mark.usefixtures("mixed_log")
@pytest.mark.parametrize(
    "command",
    [("calibrate", "mixed.csv", "--out", "a.toml"), ("stress", "s.csv"), ("tune", "s.csv")],
)
def test_columns_and_classes_reach_the_reader_from_every_command(cli, command):
    Path("s.csv").write_text("log,forward,backward\nmixed.csv,3,1\n")
    assert "It has 'person', 'pig'" in cli(*command, *CAMERA, *LAYOUT[:3], "hog").err
