import hashlib
import json
import re
import resource
import shutil
import sqlite3
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from logged_runs import Run
from rtsp_camera import CounterProcess
from simulated_day import memory_each_hour
from square_videos import TOTALS, write_video

from pigsim.api.batches import end_batch, read_log, start_batch
from pigsim.counting.errors import InputError
from pigsim.counting.gap import Gap
from pigsim.edge.log.event_log import EventLog
from pigsim.edge.log.names import default_log_path

VERSION_1 = Path(__file__).parents[1] / "stored/version-1/log.sqlite"


def counts(log):
    batches = read_log(log.path).batches
    return [(batch.forward, batch.backward, batch.uncertain) for batch in batches]


def reasons(log):
    return [row["reason"] for row in read_log(log.path).moments]


def test_a_pig_belongs_to_the_batch_in_which_it_crossed(log, clock):
    with Run(log, clock) as run:
        log.start_batch("a'); DROP TABLE events; --")
        run.watch(2)
        log.start_batch("b")
        run.watch(2)
        run.settle(2.5)
        run.settle(1.5, -1)
        run.recorder.on_gap(Gap(3, 3.5, "the picture is black"))
        log.end_batch()
        run.watch(1)
        run.settle()
        assert counts(log) == [(1, 0, False), (0, 1, True)]
    assert [event["batch"] for event in log.events()] == ["a'); DROP TABLE events; --", "b", None]
    assert log.totals().net == 1


@pytest.mark.parametrize("by_s", [-3600, -3, 3, 3600, 5e8])
def test_batches_keep_their_own_crossings_when_the_clock_is_set(log, clock, by_s):
    with Run(log, clock) as run:
        for name, pigs in (("before", 1), ("during", 2), ("after", 3)):
            start_batch(name, log.path)
            for _ in range(pigs):
                run.watch(2)
                run.settle()
                clock.zero_at += by_s * (name == "during")
        last = end_batch(log.path, wait=False)
        assert last.ended_at == pytest.approx(time.time(), abs=0.01)
        run.watch(1)
        run.recorder.on_end()
    assert counts(log) == [(1, 0, False), (2, 0, False), (3, 0, False)]
    lengths_s = [batch.ended_at - batch.started_at for batch in log.batches()]
    assert lengths_s == pytest.approx([2, 4, 6], abs=0.01)
    assert [event["batch"][0] for event in log.events()] == list("bddaaa")


def test_a_restart_is_a_gap_that_batches_survive_even_on_a_clock_with_no_battery(log, clock):
    for names in (["monday"], ["monday", "tuesday"]):
        with Run(log, clock) as run:
            for name in names:
                log.start_batch(name)
                run.watch(2)
                run.settle()
            run.recorder.on_end()
            assert counts(log)[-1] == (1, 0, False)
        clock.monotonic_s, clock.zero_at = 20.0, 0.0
    end_batch(log.path)
    assert counts(log) == [(2, 0, True), (1, 0, True)]
    assert reasons(log) == ["the counter was not running"]


def test_a_batch_is_uncertain_from_the_moment_that_its_counter_is_killed(log, clock):
    with Run(log, clock) as run:
        for name in ("early", "between", "last"):
            log.start_batch(name)
            run.watch(25)
        assert (counts(log), reasons(log)) == ([(0, 0, False)] * 3, [])
    assert [uncertain for *_, uncertain in counts(log)] == [False, False, True]
    assert (reasons(log), log.totals().uncertain) == (["the counter is not running"], True)
    assert end_batch(log.path).uncertain


def test_a_batch_is_uncertain_while_its_counter_hangs(log, clock, monkeypatch):
    def sleep(duration_s):
        clock.monotonic_s += duration_s

    monkeypatch.setattr(time, "sleep", sleep)
    with Run(log, clock) as run:
        log.start_batch("a")
        run.watch(7)
        sleep(2)
        assert counts(log) == [(0, 0, False)]
        sleep(2)
        assert counts(log) == [(0, 0, True)]
        assert reasons(log) == ["the counter has fallen behind or hangs"]
        assert end_batch(log.path).uncertain


def test_a_long_outage_is_one_gap_and_no_failure_of_the_counter(log, clock):
    with Run(log, clock) as run:
        for name in "abc":
            log.start_batch(name)
            for _ in range(8):
                clock.monotonic_s += 1
                if run.now_s > 10:
                    run.recorder.on_gap(Gap(9, run.now_s, "the stream stalled", is_open=True))
        assert [uncertain for *_, uncertain in counts(log)] == [False, True, True]
        assert reasons(log) == ["the stream stalled"]


def test_a_warning_makes_the_batches_of_its_run_uncertain(log, clock):
    with Run(log, clock) as run:
        log.start_batch("a")
        run.watch(1)
        run.recorder.on_warning("The line is too near the edge.")
        assert counts(log) == [(0, 0, True)]


def test_ending_a_batch_waits_for_its_last_pig_and_its_result_then_stands(log, clock, monkeypatch):
    with Run(log, clock) as run:

        def count_on(duration_s):
            run.watch(duration_s)
            if run.now_s == pytest.approx(6):
                run.settle(4.1)

        log.start_batch("a")
        run.watch(2)
        monkeypatch.setattr(time, "sleep", count_on)
        batch = end_batch(log.path)
    assert [(batch.forward, batch.backward, batch.uncertain)] == counts(log) == [(1, 0, False)]


def test_a_run_of_gaps_is_one_row(log, clock):
    with Run(log, clock) as run:
        for step in range(50):
            run.recorder.on_gap(Gap(step / 30, (step + 1) / 30, "frames are damaged"))
        assert reasons(log) == ["frames are damaged"]


def test_a_second_counter_on_one_log_is_refused(log, clock):
    with Run(log, clock):
        with pytest.raises(InputError, match="another counter"):
            Run(log, clock)
        assert log.watch().is_alive


def test_a_commit_survives_a_power_cut_in_the_rollback_journals_mode(log):
    with log.writing() as db:
        assert db.execute("PRAGMA synchronous").fetchone() == (3,)  # EXTRA


def rows_of(path):
    with closing(sqlite3.connect(path)) as db:
        tables = ("runs", "events", "moments", "batches")
        return [db.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


def test_a_version_1_log_is_read_as_it_is_and_upgraded_whole_by_a_write(tmp_path, clock):
    path = Path(shutil.copyfile(VERSION_1, tmp_path / "log.sqlite"))
    before, old_rows = read_log(path), rows_of(path)
    with pytest.raises(InputError, match="no batch is open"):
        end_batch(path)
    assert path.read_bytes() == VERSION_1.read_bytes()
    with closing(EventLog(path, create=True)) as log, Run(log, clock) as run:
        log.start_batch("truck 2")
        run.watch(1)
        run.settle()
        after = read_log(path)
    assert (after.batches[:1], after.events[:3]) == (before.batches, before.events)
    assert (after.totals.forward, after.batches[1].forward) == (3, 1)
    for old, new in zip(old_rows, rows_of(path), strict=True):
        assert [kept[: len(row)] for row, kept in zip(old, new, strict=False)] == old


@pytest.fixture
def log_of(tmp_path, clock, monkeypatch):
    """Runs a camera for a moment, and gives its log's name."""
    monkeypatch.chdir(tmp_path)

    def run(address, path=None):
        path = path or default_log_path(address)
        with closing(EventLog(path, create=True)) as log, Run(log, clock, address):
            return path.name

    return run


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://farm:hunter2@cam/a?channel=N",
        "http://cam/v?pwd=hunter2&lens=N",
        "rtsp://cam/user=a_password=hunter2_channel=1_stream=N.sdp",
        "rtsp://cam/pwd=hunter2/N",
        "http://cam/v?token=secret-N",
    ],
)
def test_each_camera_has_its_own_log_and_keeps_it_with_a_new_password(log_of, tmp_path, address):
    one, two = (address.replace("N", number) for number in "12")
    names = log_of(one), log_of(two)
    assert names[0] != names[1]
    assert (log_of(one.replace("hunter2", "other")), log_of(two)) == names
    written = b"".join(path.name.encode() + path.read_bytes() for path in tmp_path.iterdir())
    assert not re.search(b"hunter2|secret", written)


def version_1_log(source):
    """In the current folder, as 0.2.0 named it for a source that it showed in this way."""
    words = "-".join(re.findall(r"[A-Za-z0-9.]+", source.partition("://")[2]))[:40]
    path = Path(f"pigsim-{words}-{hashlib.sha256(source.encode()).hexdigest()[:6]}.sqlite")
    with closing(sqlite3.connect(shutil.copyfile(VERSION_1, path))) as db, db:
        db.execute("UPDATE runs SET source = ?", (source,))
    return path


@pytest.mark.parametrize(
    ("address", "source", "is_renamed"),
    [
        ("rtsp://farm:hunter2@cam/a?channel=1", "rtsp://cam/a?channel=1", False),
        ("http://cam/v?pwd=hunter2&channel=1", "http://cam/v?pwd=***&channel=1", False),
        ("http://cam/v?token=hunter2", "http://cam/v?token=***", False),
        ("http://cam/v?psw=hunter2", "http://cam/v?psw=hunter2", True),
    ],
)
def test_a_camera_goes_on_in_its_version_1_log(log_of, address, source, is_renamed):
    version_1_log(source.replace("cam/", "other/"))
    old = version_1_log(source)
    name = log_of(address)
    assert (name != old.name, "hunter2" in name, log_of(address)) == (is_renamed, False, name)
    assert read_log(name).totals.forward == 2


def test_a_version_1_log_that_two_cameras_could_own_goes_to_the_one_that_is_given_it(log_of):
    old, address = version_1_log("http://cam/v?pwd=***"), "http://cam/v?pwd=hunter2&lens="
    with pytest.raises(InputError, match=f"{old} may be the log of"):
        log_of(f"{address}1")
    log_of(f"{address}2", old)
    assert log_of(f"{address}1") != log_of(f"{address}2") == old.name


def test_a_damaged_log_is_not_passed_over_for_a_new_one(log_of):
    Path(log_of("http://cam/v?code=1")).write_bytes(b"rubbish" * 999)
    with pytest.raises(InputError, match="cannot be used"):
        log_of("http://cam/v?code=1")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 3", "newer pigsim"),
        ("INSERT INTO batches VALUES (1, 'a', 0, NULL, 'an hour', NULL)", "damaged"),
        ("PRAGMA application_id = 0", "not a pigsim log"),
        ("INSERT INTO events VALUES (1, 1, 'noon', 0, 0, 'forward', 1, 0)", "damaged"),
        ("INSERT INTO batches VALUES (1, 'a', 1e300, NULL, 0, NULL)", "damaged"),
        ("INSERT INTO corrections VALUES (1, 1, 0, 1, 'of no batch', 0)", "damaged"),
    ],
)
def test_another_database_is_refused_and_left_alone(log, change, message):
    with closing(sqlite3.connect(log.path)) as db, db:
        db.execute(change)
    before = log.path.read_bytes()
    with pytest.raises(InputError, match=message):
        EventLog(log.path, create=True)
    assert log.path.read_bytes() == before


def test_the_batch_command_explains_mistakes(cli, log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "--log" in cli("batch", "list").err
    assert "no batch is open" in cli("batch", "end", "--log", log.path).err
    assert "printable" in cli("batch", "start", "a\x1b[2J", "--log", log.path).err
    assert "also an input" in cli("batch", "list", "--log", log.path, "--events", log.path).err


def test_a_piped_stream_is_counted_to_its_end_and_logged(cli, model, tmp_path):
    with write_video(tmp_path / "v.ts").open("rb") as stream:
        counter = CounterProcess(
            "-", model, "--log", tmp_path / "log", "--batch", "a", stdin=stream
        )
        assert counter.finish()[0] == 0
    assert (counter.records[-1]["forward"], counter.records[-1]["backward"]) == TOTALS
    listed = json.loads(cli("batch", "list", "--log", tmp_path / "log", "--json", "-").out)
    assert (listed["forward"], listed["backward"]) == TOTALS


def test_a_full_disk_gives_a_clear_error_and_a_readable_log(log, model, tmp_path):
    """A limit on file size fails the log's writes as a full disk does, and needs no privilege."""
    walkers = [(40 + 80 * lane, 1 + 0.5 * row, 1) for row in range(30) for lane in range(4)]
    video = write_video(tmp_path / "v.ts", np.arange(500) / 30, walkers=walkers)
    limit = log.path.stat().st_size
    with video.open("rb") as stream:
        counter = CounterProcess("-", model, "--log", log.path, stdin=subprocess.PIPE)
        data = stream.read()
        counter.process.stdin.buffer.write(data[: len(data) // 3])
        counter.process.stdin.flush()
        counter.wait_for("crossing")
        resource.prlimit(counter.process.pid, resource.RLIMIT_FSIZE, (limit, limit))
        with suppress(BrokenPipeError), counter.process.stdin:
            counter.process.stdin.buffer.write(data[len(data) // 3 :])
    status, errors = counter.finish()
    assert status == 2
    assert "Free some space" in errors
    assert "Traceback" not in errors
    announced = [record for record in counter.records if record["type"] == "crossing"]
    assert 0 < len(announced) == read_log(log.path).totals.forward < len(walkers)


def test_memory_is_flat_while_a_camera_runs(tmp_path):
    # In a process of its own, since earlier tests leave this one's heap to grow at random.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        megabytes, result = pool.submit(memory_each_hour, tmp_path, hours=4, hour_s=480).result()
    assert (result.forward, result.backward, len(result.gaps)) == (99, 33, 1)
    assert result.video.logged.net == 66
    assert megabytes[-1] - megabytes[0] < 10  # keeping each input would take 500
