import json
import os
import pickle
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from right_counters import BandCounter
from tiny_tracks import GATE, totals, tracks_of, walk

import pigsim
from pigsim.counting.errors import InputError, StageFailure
from pigsim.harness.sweep.progress import code_fingerprint
from pigsim.harness.trials.case import load_case
from pigsim.inputs.stages import counter_factory, tracker_factory

THERE_AND_BACK = tracks_of({1: walk(100, 700, 100, 700)})
QUICK = {"timeout_s": 0.3}

MINE = """
from __future__ import annotations
from dataclasses import dataclass
from {helper} import STEP

print("loading")

@dataclass
class Fixed:
    gate: object
    forward: int = 1

    def update(self, frame):
        return self.forward * STEP, 0
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder with mine.py, which imports a module beside it."""
    folder, helper = tmp_path / "my próject", f"helper_{tmp_path.name[-12:]}"
    folder.mkdir()
    (folder / "mine.py").write_text(MINE.format(helper=helper))
    (folder / f"{helper}.py").write_text("STEP = 3\n")
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield folder
    for name in (helper, "mine"):
        sys.modules.pop(name, None)


def answering(answer, **supports):
    def update(self, frame):
        return answer(frame)

    members = {"__init__": lambda self, gate: None, "update": update, "supports": supports}
    return type("Mine", (), members)


def test_a_file_is_named_with_settings_and_imports_its_neighbours(project):
    assert totals(f"{project}/mine.py:Fixed:forward=2", THERE_AND_BACK) == (6, 0)


def test_saving_the_file_during_a_run_does_not_change_the_counter(project):
    make = counter_factory(f"{project}/mine.py:Fixed")
    (project / "mine.py").write_text("half saved (")
    assert make(GATE).count(THERE_AND_BACK).forward == 3


def test_a_module_is_found_from_the_current_folder(project, monkeypatch):
    monkeypatch.chdir(project)
    assert totals("mine:Fixed", THERE_AND_BACK) == (3, 0)


def test_a_file_within_a_package_may_import_relatively(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    package = tmp_path / "their_package"
    package.mkdir()
    (package / "__init__.py").write_text("")
    (package / "step.py").write_text("STEP = 5")
    (package / "counting.py").write_bytes(b"\xef\xbb\xbf" + MINE.format(helper=".step").encode())
    assert totals(f"{package}/counting.py:Fixed", THERE_AND_BACK) == (5, 0)


def test_settings_arrive_as_the_values_that_they_spell():
    class Keeps:
        def __init__(self, gate, **settings):
            self.settings = settings

        def update(self, frame): ...

    text = {"a": "2", "b": "0.5", "c": "false", "d": "left", "e": "(1, 2)", "f": "__import__('x')"}
    settings = counter_factory(Keeps, text)(GATE).wrapped.settings
    assert settings == {"a": 2, "b": 0.5, "c": False, "d": "left", "e": (1, 2), "f": text["f"]}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("{}/missing.py:Fixed", "missing.py: cannot be read"),
        ("{}/mine.py", "add the name of its class"),
        ("{}/mine.py:fixd", "Did you mean 'Fixed'"),
        ("{}/mine.py:STEP", "is not a class"),
        ("{}/mine.py:Fixed:foward=2", "unknown setting 'foward'. Did you mean 'forward'"),
        ("{}/mine.py:Fixed:supports.fsp=30", "unknown key 'fsp'. Did you mean 'fps'"),
        ("{}/broken.py:Fixed", r"raised SyntaxError\(.*line 1"),
        ("no_such_module:Fixed", "No module named 'no_such_module'"),
        ("supervison", "Did you mean 'supervision'"),
        ("hmtc:band", "needs a value"),
        ("run:no-such-program", "no such program"),
    ],
)
def test_a_bad_name_says_how_to_mend_it(project, name, message):
    (project / "broken.py").write_text("class (")
    with pytest.raises(InputError, match=message):
        counter_factory(name.format(project))


def test_factories_work_in_a_process_that_lacks_their_files(project, tmp_path):
    class Local(BandCounter):
        def update(self, frame):
            return 7, 0

    name = f"{project}/mine.py:Fixed"
    first = counter_factory(name)
    pickles = [pickle.dumps(first)]
    (helper,) = project.glob("helper_*.py")
    helper.write_text("STEP = 40\n")
    assert code_fingerprint(counter_factory(name)) != code_fingerprint(first)
    pickles += [pickle.dumps(counter_factory(each)) for each in (name, Local)]
    shutil.rmtree(project)
    script = (
        "import pickle, sys; pickles, gate, tracks = pickle.load(sys.stdin.buffer); "
        "print([pickle.loads(each)(gate).count(tracks).forward for each in pickles])"
    )
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            f"import sys; sys.path.append({str(Path(__file__).parents[1])!r}); {script}",
        ],
        input=pickle.dumps((pickles, GATE, THERE_AND_BACK)),
        capture_output=True,
        cwd=tmp_path,
        check=True,
    )
    assert done.stdout.splitlines()[-1] == b"[3, 40, 7]"


def test_a_counter_can_neither_see_ahead_nor_spoil_the_input():
    def vandal(frame):
        for column in frame[2:]:
            assert column.base is None
            column[:] = 0
        return 0, 0

    before = THERE_AND_BACK.xyxy_px.copy()
    assert totals(answering(vandal), THERE_AND_BACK) == (0, 0)
    assert (THERE_AND_BACK.xyxy_px == before).all()


def test_events_are_timed_at_the_frame_in_which_a_total_rose():
    class Late(answering(lambda frame: (np.int64(2 * (frame.index >= 30)), 0.0))):
        def finish(self):
            return [2, 1]

    events = counter_factory(Late)(GATE).count(THERE_AND_BACK)
    assert events.time_s.tolist() == [1.0, 1.0, THERE_AND_BACK.frames.time_s[-1]]
    assert events.direction.tolist() == [1, 1, -1]


@pytest.mark.parametrize(
    "answer", [np.array([2, 1], np.uint8), (np.array(2), np.array(1.0)), [np.int32(2), 1.0]]
)
def test_totals_may_be_arrays_and_their_numbers(answer):
    assert totals(answering(lambda frame: answer), THERE_AND_BACK) == (2, 1)


class Unspeakable:
    __str__ = None


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda frame: None, "returned None in place of two totals"),
        (lambda frame: 3, "in place of two totals"),
        (lambda frame: (1, 2, 3), "in place of two totals"),
        (lambda frame: (0.5, 0), "whole numbers"),
        (lambda frame: (float("nan"), 0), "whole numbers"),
        (lambda frame: (float("inf"), 0), "whole numbers"),
        (lambda frame: ("1", "0"), "whole numbers"),
        (lambda frame: (0, -1), "backward total that fell from 0 to -1"),
        (lambda frame: (frame.index % 2, 0), "fell from 1 to 0 .totals run .*, in frame 2"),
        (lambda frame: (10**15, 0), "far more than all the boxes"),
        (
            lambda frame: {}[frame.index],
            r"raised KeyError\(0\) in frame 0 \(test_user_code.py line",
        ),
        (lambda frame: sys.exit(3), r"raised SystemExit\(3\)"),
        (lambda frame: os._exit(0), r"crashed: it called os._exit\(0\) in frame 0 \(test_user"),
        (lambda frame: sys.exit("\udc80\x1b[2J"), r"SystemExit\(\ufffd\ufffd\[2J\)"),
        (lambda frame: sys.exit(Unspeakable()), "raised SystemExit in frame 0"),
    ],
)
def test_raising_and_nonsense_are_failures(answer, message):
    with pytest.raises(StageFailure, match=message):
        totals(answering(answer), THERE_AND_BACK)


def spin(frame):
    while frame.index == 4:
        pass
    return 0, 0


def retry_for_ever(frame):
    while frame.index == 4:
        try:  # noqa: SIM105
            int("no number")
        except:  # noqa: E722
            pass
    return 0, 0


def sleep(frame):
    time.sleep(60 * (frame.index == 4))
    return 0, 0


@pytest.mark.parametrize("answer", [spin, retry_for_ever, sleep])
def test_a_hang_is_a_failure_and_the_next_counter_runs(answer):
    threads = set(threading.enumerate())
    with pytest.raises(StageFailure, match="hung in frame 4"):
        totals(answering(answer, **QUICK), THERE_AND_BACK)
    if answer is spin:
        for thread in set(threading.enumerate()) - threads:
            thread.join(5)
            assert not thread.is_alive()
    assert totals(BandCounter, THERE_AND_BACK) == (2, 1)


def test_a_clip_may_take_longer_than_the_limit_for_a_frame():
    slow = answering(lambda frame: (time.sleep(0.004) or 0, 0), timeout_s=0.5)
    assert totals(slow, THERE_AND_BACK) == (0, 0)


def test_a_run_goes_on_past_a_failure_and_saves_its_input():
    failing = answering(lambda frame: (0, 0 // (40 - frame.index)))
    comparison = pigsim.compare("paper/1", [failing, BandCounter], seeds=2, workers=1)
    assert [(each.name, each.failures) for each in comparison.standings] == [
        ("BandCounter", 0),
        ("Mine", 2),
    ]
    outcome = comparison.trials[1].outcomes["Mine"]
    assert load_case(outcome.saved_input).origin["seed"] == 1
    (again,) = pigsim.replay(outcome.saved_input, failing).cases
    assert again.verdict.outcome.failure == outcome.failure


def test_prints_do_not_corrupt_json_on_standard_output(tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import os\nprint('a')\n"
        "class Noisy:\n"
        "    def __init__(self, gate): os.write(1, b'b'); os.system('echo c')\n"
        "    def update(self, frame): print('d', end=''); return 0, 0\n"
    )
    command = ["verify", "noisy.py:Noisy", "--check", "no-crossing", "--json", "-"]
    done = subprocess.run(
        [sys.executable, "-m", "pigsim", *command], cwd=tmp_path, capture_output=True, check=True
    )
    assert json.loads(done.stdout)["passed"]
    assert set(b"abcd") <= set(done.stderr)


def test_a_failure_ends_count_with_one_message(cli, tmp_path):
    (tmp_path / "tracks.txt").write_text("1,1,10,10,50,90,1,-1,-1,-1\n")
    (tmp_path / "bad.py").write_text(
        "class Bad:\n    def __init__(self, gate): ...\n    def update(self, frame): ...\n"
    )
    options = ("--size", "640x480", "--fps", 30, "--counter", f"{tmp_path}/bad.py:Bad")
    status, _, error = cli("count", tmp_path / "tracks.txt", *options)
    assert status == 1
    assert "returned None in place of two totals" in error


def test_a_tracker_gets_boxes_without_ids_and_may_reuse_its_arrays():
    class Numbering:
        def __init__(self, gate):
            self.boxes = np.zeros((1, 4))

        def update(self, frame):
            assert not hasattr(frame, "track_id")
            self.boxes[:] = frame.xyxy_px
            return [9], self.boxes

    tracks = tracker_factory(Numbering)(GATE).advance(THERE_AND_BACK.as_detections())
    assert (tracks.xyxy_px == THERE_AND_BACK.xyxy_px).all()
    assert set(tracks.track_id) == {9}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "in place of N ids and N boxes"),
        (([1, 2], [[0, 0, 1, 1]]), "in place of N ids and N boxes"),
        (([1.5], [[0, 0, 1, 1]]), "not 64-bit whole numbers"),
        ((["a"], [[0, 0, 1, 1]]), "not 64-bit whole numbers"),
        (([2**70], [[0, 0, 1, 1]]), "not 64-bit whole numbers"),
        (([1, 1], [[0, 0, 1, 1]] * 2), "given twice"),
        (([1], [[5, 0, 1, 1]]), "inverted"),
        (([1], [[0, 0, float("nan"), 1]]), "not a number"),
    ],
)
def test_a_trackers_nonsense_is_a_failure(answer, message):
    tracker = tracker_factory(answering(lambda frame: answer))(GATE)
    with pytest.raises(StageFailure, match=message):
        tracker.advance(THERE_AND_BACK.as_detections())
