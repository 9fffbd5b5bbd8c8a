import json
import subprocess
import sys
from pathlib import Path

import pytest

MINE = """
import ctypes, os, signal

class Ends:
    def __init__(self, gate, how=None):
        self.how = how

    def update(self, frame):
        if self.how == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.how == "compiled":
            ctypes.CDLL(None)._exit(0)
        if self.how == "caught":
            try:
                os._exit(0)
            except BaseException:
                pass
        return 0, 0
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)


@pytest.mark.parametrize(
    ("how", "workers", "ending"),
    [
        ("caught", 1, "it called os._exit(0)"),
        ("compiled", 1, "its process ended with status 0 on paper/1 at seed 0"),
        ("kill", 2, "its process was killed by SIGKILL on paper/1 at seed 0"),
    ],
)
def test_a_counter_that_ends_its_process_has_crashed_and_fails_check(cli, how, workers, ending):
    counters = ["--counter", f"mine.py:Ends:how={how}", *["--counter", "hmtc"] * (workers - 1)]
    options = ["--seeds", 2, "--workers", workers, "--update", "--json", "-", "--report", "a.html"]
    done = cli("check", "paper/1", *counters, *options)
    crashed, *others = json.loads(done.out)["findings"]
    assert (done.status, crashed["status"], crashed["seeds"]) == (1, "failed", [0, 1])
    assert f"crashed: {ending}" in crashed["reason"]
    assert [each["status"] for each in others] == ["same"] * (workers - 1)
    assert not Path("pigsim-baseline.json").exists()


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        ("verify mine.py:Ends:how=compiled", 1, "the run ended with status 0 before"),
        ("check --counter early.py:Any --video --update", 1, "the run ended with status 0 before"),
        ("verify --help", 0, ""),
        ("check --allow", 2, "--allow"),
    ],
)
def test_a_command_that_is_ended_from_within_does_not_pass(command, status, said):
    Path("early.py").write_text("import ctypes; ctypes.CDLL(None).exit(0)")
    words = [sys.executable, "-m", "pigsim", *command.split()]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, said in done.stderr) == (status, True), done.stderr
