"""What `compare` and `stress` tell a reader."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import plain_counters
import pytest
from tiny_tracks import tracks_of, walk

import pigsim
from pigsim.counting.io.box_files import write_boxes
from pigsim.report.blame import blame_tables

SHORT = ("--seeds", 2, "--set", "duration_s=6", "--workers", 1)
CAMERA = ("--size", "1920x1080", "--fps", 30)
CRASHING = "mine.py:Band:fail_at_s=1"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(plain_counters.__file__, "mine.py")
    write_boxes("log.txt", tracks_of({1: walk(105, 795)}))


def titles(output):
    """The line before each table, which follows an empty one."""
    return re.findall(r"\n\n(.+)\n(?:.+\n)+?─", f"\n{output}")


def test_loads_come_first_and_every_simulated_table_says_so(cli):
    arguments = ("compare", "hard/reversal", "hard/jam", "--counter", "line", *SHORT)
    out = cli(*arguments, "--why", "--tracking", "--json", "out.json").out
    (line,) = json.loads(Path("out.json").read_text())["counters"]
    assert line["net_error"]
    assert out.startswith(
        f"bytetrack + line counted {line['exact_clips']} of 4 loads exactly, with a net error "
        f"of {line['net_error'] / 4:.2f} pigs a load (simulated).\n"
    )
    assert re.search(r"counter +Exact loads +Net error/load +ACC", out)
    assert [title.endswith("(simulated)") for title in titles(out)] == [True] * 5
    assert "Try next" not in out


def test_a_folder_from_the_simulator_is_simulated_and_a_users_log_is_not(cli):
    cli("simulate", "hard/jam", "--set", "duration_s=6", "--out", "made")
    tallied = ("log.txt", "--tally", "1,0", *CAMERA, "--counter", "line")
    assert "(simulated)" in cli("compare", "made", "--counter", "line").out
    assert "simulated" not in cli("compare", *tallied).out
    assert "(partly simulated)" in cli("compare", "made", *tallied).out


def test_the_first_compare_ends_with_what_to_try_next(cli, monkeypatch):
    monkeypatch.setattr("pigsim.api.compare.DEFAULT_SUITES", ("hard/jam",))
    steps = cli("compare", *SHORT).out.partition("Try next:\n")[2].splitlines()
    assert steps
    assert all(step.startswith("  pigsim ") for step in steps)


def test_a_crash_is_never_an_accuracy(cli):
    counters = ("--counter", CRASHING, *SHORT, "--json", "out.json")
    out = cli("compare", "hard/jam", "hard/reversal", *counters).out
    result = json.loads(Path("out.json").read_text())
    assert ("crashed in 4 of 4 trials" in out, "%" in out) == (True, False)
    assert result["counters"][0]["accuracy"] is None
    assert result["trials"][0]["counters"][CRASHING]["accuracy"] is None
    out = cli("stress", "--vary", "fps=10,20", *counters).out
    assert ("*crashed" in out, "0.00%" in out) == (True, False)
    points = json.loads(Path("out.json").read_text())["points"]
    assert [(each["accuracy"], each["accuracy_low"]) for each in points] == [(None, None)] * 2


def test_tallied_logs_cannot_be_traced_and_two_pigs_give_no_interval(cli):
    shutil.copy("log.txt", "other.txt")
    Path("sheet.csv").write_text("log,forward,backward\nlog.txt,1,0\nother.txt,0,0\n")
    out = cli("compare", "sheet.csv", *CAMERA, "--counter", "line").out
    assert "1 of 2 loads exactly" in out
    assert "95% CI" not in out
    traced = pigsim.compare("sheet.csv", "line", frame_size_px=(1920, 1080), fps=30, why=True)
    (note,) = blame_tables(traced, traced.miscounts)
    assert "2 logs cannot be traced" in str(note)


def test_a_net_total_shows_no_directions(cli):
    out = cli("compare", "log.txt", "--tally", 3, *CAMERA, "--counter", "line").out
    assert "a net total of 3" in out
    assert "net error of 2.00" in out
    assert not re.search("forward|Missed|F/B|TP", out)


def test_a_logs_gaps_are_named(cli):
    rows = Path("log.txt").read_text().splitlines()
    later = [f"{int(row.partition(',')[0]) + 300},{row.partition(',')[2]}" for row in rows]
    Path("broken.txt").write_text("\n".join(rows[: len(rows) // 2] + later[len(rows) // 2 :]))
    assert "gap" not in cli("compare", "log.txt", *CAMERA).out
    for tally in ((), ("--tally", "1,0", "--counter", "line")):
        assert "broken.txt has 1 gap" in cli("compare", "broken.txt", *CAMERA, *tally).out


def test_intervals_and_tests_do_not_load_scipys_statistics():
    program = (
        "import sys, numpy; from pigsim.harness.ranking import statistics as s;"
        "errors = numpy.arange(9); s.accuracy_interval(errors, errors + 50);"
        "s.paired_p_value(errors, 0 * errors); sys.exit('scipy.stats' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
