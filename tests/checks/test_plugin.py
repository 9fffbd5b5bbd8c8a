import subprocess
import sys
from pathlib import Path

from hypothesis import Phase, find, given, settings
from right_counters import BandCounter

import pigsim
from pigsim import strategies
from pigsim.counting.tables import Detections

USERS_TESTS = """
import sys
import pytest

CHECKS = ["forward", "return", "wobble", "dither", "in-time"]
KNOWN = {"return": "it counts each id once", "dither": "was mended long ago"}

@pytest.mark.pigsim("mine.py:Once", checks=CHECKS, expected_failures=KNOWN, cases="cases")
def test_counter(pigsim_check):
    pigsim_check()

@pytest.mark.pigsim("gone.py:Once", checks="return", expected_failures=KNOWN)
def test_missing_file(pigsim_check):
    pigsim_check()
"""
MINE = """
from right_counters import BandCounter

class Once(BandCounter):
    band = 0.05

    def count(self, track, side):
        if not track.get("counted"):
            super().count(track, side)
        track["counted"] = True
"""


def run_pytest(folder, *arguments):
    # Other installed plugins would only add to the time.
    command = [sys.executable, "-m", "pytest", "-vrx", "-p", "no:hypothesispytest", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_each_check_and_case_is_a_test_of_its_own(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "right_counters.py").write_bytes(
        (Path(__file__).parents[1] / "right_counters.py").read_bytes()
    )
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / "test_mine.py").write_text(USERS_TESTS)
    (tmp_path / "tests" / "test_typo.py").write_text(USERS_TESTS.replace('{"return"', '{"retrun"'))
    saved = pigsim.verify("line", checks="return", save=tmp_path / "cases")["return"].saved_input
    Path(saved).rename(tmp_path / "cases" / "line-return.case.json")
    output = run_pytest(tmp_path / "tests", "--strict-markers", "--continue-on-collection-errors")
    for line in (
        "test_counter[forward] PASSED",
        "test_counter[return] XFAIL",
        "it counts each id once",
        "test_counter[wobble] FAILED",
        "counted 1/0; the truth is 0/0",
        "test_counter[dither] FAILED",
        "[XPASS(strict)] was mended long ago",
        "test_counter[in-time] SKIPPED",
        "test_counter[line-return] FAILED",
        "test_missing_file[return] FAILED",
        "no check or case is named 'retrun'. Did you mean 'return'?",
    ):
        assert line in output


def test_an_unrelated_run_imports_nothing_but_the_plugin(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    loaded = {name for name in sys.modules if name.startswith(('pigsim', 'numba'))}\n"
        "    assert loaded == {'pigsim', 'pigsim.pytest_plugin'}\n"
    )
    assert "1 passed" in run_pytest(tmp_path)


@settings(max_examples=15)
@given(strategies.tracks() | strategies.clips(max_pigs=3))
def test_a_right_counter_counts_generated_clips(clip):
    strategies.assert_counts(BandCounter, clip)


def test_hypothesis_finds_and_shrinks_a_miscount():
    def is_miscounted(clip):
        try:
            strategies.assert_counts("line", clip)
        except AssertionError:
            return True
        return False

    clip = find(strategies.clips(), is_miscounted, settings=settings(max_examples=100))
    assert len(set(clip.perfect.track_id)) == 1


def test_strategies_reach_faults_detections_and_declared_cameras():
    quick = settings(max_examples=100, phases=[Phase.generate])
    find(
        strategies.tracks(max_faults=2), lambda c: len(c.observed) < len(c.perfect), settings=quick
    )
    detected = find(strategies.clips(tracks="detected"), bool, settings=quick)
    assert isinstance(detected.observed, Detections)
    limited = "hmtc:supports.line=vertical:supports.fps=12"
    assert find(strategies.gates(limited), bool, settings=quick).normal == (1, 0)
    assert find(strategies.scenarios(limited), bool, settings=quick).camera.fps == 12
