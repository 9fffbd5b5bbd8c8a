"""A slip in wrapping a counter is named, and a new baseline shows what it accepts."""

import pytest
from right_counters import BandCounter

import pigsim

SWAPPED = f"{__file__}:Swapped"


class Swapped(BandCounter):
    def update(self, frame):
        return super().update(frame)[::-1]


class Idle:
    def __init__(self, gate):
        pass

    def update(self, frame):
        return 0, 0


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        ["verify", SWAPPED, "--check", "forward"],
        ["falsify", SWAPPED, "--scenes", "1"],
        ["compare", "paper/1", "--seeds", "1", "--counter", SWAPPED],
        ["check", "paper/1", "--seeds", "1", "--counter", SWAPPED, "--update"],
    ],
)
def test_swapped_totals_are_pointed_out_once(cli, command):
    assert " ".join(cli(*command).out.split()).count("two totals swapped") == 1


def test_a_counter_that_never_counts_is_pointed_out():
    assert "counted nothing" in pigsim.verify(Idle, checks="forward").hint


def test_a_counter_that_is_only_weak_gets_no_hint():
    verification = pigsim.verify("line", checks="return")
    assert (verification.passed, verification.hint) == (False, None)
    standings = pigsim.compare(["paper/4", "hard/oscillation"], seeds=1).standings
    assert [each.hint for each in standings if each.hint] == []


def test_an_update_shows_what_is_accepted(cli):
    out = cli("check", "paper/1", "--seeds", "1", "--counter", f"{__file__}:Idle", "--update").out
    assert "That is 9 errors in 9 crossings, ACC 0.00%." in " ".join(out.split())


def test_a_folder_of_the_wrong_kind_gets_a_way_on(cli, tmp_path):
    cli("simulate", "herded/1", "--out", tmp_path / "clips" / "first")
    assert str(tmp_path / "clips" / "*") in cli("compare", tmp_path / "clips").err
    again = cli("simulate", tmp_path / "clips" / "first", "--out", tmp_path / "again")
    assert "pigsim calibrate" in again.err
