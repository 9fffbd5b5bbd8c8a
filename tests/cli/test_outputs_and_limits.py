"""What the commands that run trials refuse before they start."""

import os
import shlex
from contextlib import redirect_stdout
from io import BytesIO, TextIOWrapper
from pathlib import Path
from unittest.mock import Mock

import pytest

import pigsim
from pigsim.counting.errors import InputError

COUNTER = """
from nearby import TOTALS


class Counter:
    def __init__(self, gate): ...
    def update(self, frame):
        raise KeyboardInterrupt  # nothing may run
"""
FILES = {
    "mine.py": COUNTER,
    "nearby.py": "TOTALS = 0, 0\n",
    "my counter.js": "",
    "ramp.mp4": "",
    "tallies.csv": "log,forward,backward\nlogs/day.txt,1,0\n",
    "logs/day.txt": "1,1,10,10,20,20,1\n",
    "logs/day.times.csv": "frame,time_s\n1,0\n",
    "logs/day.txt.ini": "[Sequence]\n",
    "logs/seqinfo.ini": "[Sequence]\n",
    "deep.toml": f"version = 1\n{'a.' * 1200}a = 1\n",
    "deep.json": '{"format": "pigsim case", "version": 1, "origin": ' + "[" * 3000,
    "unversioned.json": '{"format": "pigsim baseline"}',
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("logs").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    yield
    assert {name: Path(name).read_text() for name in FILES} == FILES


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("verify mine.py:Counter --json nearby.py", "is Python code"),
        ("falsify mine:Counter --report mine.py", "is Python code"),
        ("""verify 'run:node "my counter.js"' --json 'my counter.js'""", "also an input"),
        ("tune tallies.csv --json logs/day.txt", "also an input"),
        ("compare tallies.csv --json logs/day.times.csv", "also an input"),
        ("stress tallies.csv --csv logs/day.txt.ini", "also an input"),
        ("calibrate logs/day.txt --out a.toml --json logs/day.txt.ini", "also an input"),
        ("calibrate logs/day.txt --out a.toml --json a.toml", "named for two files"),
        ("verify mine.py:Counter --json a --report a", "named for two files"),
        ("check --update --json pigsim-baseline.json", "named for two files"),
        ("compare --counter mine.py:Counter --json logs", "is a folder"),
        ("stress --counter mine.py:Counter --csv .", "is a folder"),
        ("compare --counter mine.py:Counter --report mine.py/a.html", "cannot be written"),
        ("check --update --counter mine.py:Counter --markdown -", "only --json and --jsonl take -"),
        ("compare --counter mine.py:Counter --seeds 100000", "at most 100,000 trials"),
        ("tune hard --counter mine.py:Counter --seeds 100000", "at most 100,000 trials"),
        ("falsify mine.py:Counter --out nearby.py", "no folder that can be written"),
        ("verify mine.py:Counter --save nearby.py/cases", "no folder that can be written"),
        ("tune hard --counter line:supports.fps=25 --set camera.fps=10", "is fixed by"),
        ("compare ramp.mp4 --tally 3,1", "is a video"),
        ("compare /dev/zero", "at most 2,000,000 bytes"),
        ("compare deep.toml", "far more parts"),
        ("replay deep.json", "not a pigsim case"),
        ("check --baseline unversioned.json", 'needs the key "version"'),
    ],
)
def test_it_is_refused_before_any_trial(cli, command, message):
    finished = cli(*shlex.split(command))
    assert finished.status == 2
    assert message in finished.err


def test_a_full_disk_behind_standard_output_gets_one_message(cli):
    with Path("/dev/full").open("wb", buffering=0) as full, redirect_stdout(TextIOWrapper(full)):
        finished = cli("verify", "hmtc", "--check", "forward", "--json", "kept.json")
    assert Path("kept.json").is_file()
    assert finished.status == 2
    assert finished.err.endswith("pigsim: [Errno 28] No space left on device\n")


def test_a_name_is_printed_to_a_log_that_lacks_its_letters(cli):
    with redirect_stdout(TextIOWrapper(BytesIO(), "ascii")):
        assert cli("verify", "line", "--check", "return", "--expect", "return=früh").status == 0


def test_a_name_that_is_not_utf_8_gets_one_message(cli):
    name = os.fsdecode(b"caf\xe9.txt")
    Path(name).write_text(FILES["logs/day.txt"])
    finished = cli("compare", name, "--size", "640x480", "--fps", 25, "--report", "page.html")
    assert (finished.status, "Rename it" in finished.err) == (2, True)
    assert not list(Path().glob("*page*"))


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (ModuleNotFoundError(name="av.video"), "needs the video extra"),
        (ImportError("libGL.so.1: cannot open", name="cv2"), "opencv-python-headless"),
        (ImportError("libnvinfer.so: cannot open", name="tensorrt"), "loaded: libnvinfer.so"),
        (MemoryError(), "out of memory"),
    ],
)
def test_what_the_machine_lacks_gets_one_message(cli, monkeypatch, error, message):
    monkeypatch.setattr("pigsim.api.verify.subject_of", Mock(side_effect=error))
    finished = cli("verify", "hmtc")
    assert (finished.status, finished.err.count("\n")) == (2, 1)
    assert message in finished.err


def test_tables_fit_the_columns_given_and_no_line_ends_in_a_space(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    lines = cli("verify", "line", "--check", "return").out.splitlines()
    assert max(map(len, lines)) == 70
    assert [line for line in lines if line.endswith(" ")] == []


@pytest.mark.parametrize("command", [[], ["check"], ["dataset", "import"]])
def test_help_shows_no_python_type_for_an_option(cli, command):
    options = [line for line in cli(*command, "--help").out.splitlines() if " --" in line[:8]]
    assert options
    assert [line for line in options if "<bool>" in line or "<list" in line] == []


def test_the_python_functions_guard_their_inputs_too():
    with pytest.raises(InputError, match="also an input"):
        pigsim.stress("tallies.csv", "hmtc", vary={"counter.band": [0.1]}, csv="tallies.csv")
    with pytest.raises(InputError, match="also an input"):
        pigsim.compare("paper/1", "mine.py:Counter", report="mine.py")


def test_escape_codes_in_users_text_never_reach_the_terminal(cli, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    Path("named.toml").write_text('version = 1\nduration_s = 5\nname = "a\\u001b[2Jb\\u009bc"\n')
    shown = cli("compare", "named.toml", "paper/1", "--counter", "line", "--seeds", 1).out
    assert "a[2Jbc" in shown
    assert "\x1b[1m" in shown  # pigsim's own styles stay
    assert "a[2J.txt: no such file" in cli("count", "a\x1b[2J.txt").err


@pytest.mark.parametrize("command", ["evaluate .", "export", "train . --out run", "count v.mp4"])
def test_a_mistyped_input_size_is_blamed_on_its_own_option(cli, command):
    finished = cli(*command.split(), "--input-size", "640")
    assert finished.status == 2
    assert finished.err.startswith("pigsim: --input-size '640': give width and height")
