import json
import resource
import sqlite3
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from multiprocessing import get_context

import numpy as np
import pytest
from rtsp_camera import CounterProcess
from simulated_day import memory_each_hour
from square_videos import TOTALS, write_video

from pigsim.api.batches import end_batch, read_log
from pigsim.counting.errors import InputError
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Crossings
from pigsim.edge.event_log import EventLog
from pigsim.edge.recorder import default_log_path, recording

GATE = Gate.across((320, 192), 30)


@pytest.fixture
def clock(monkeypatch):
    now = [1_000_000.0]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return now


@pytest.fixture
def log(tmp_path):
    with closing(EventLog(tmp_path / "log.sqlite", create=True)) as log:
        yield log


def crossing(time_s, direction=1):
    return Crossings(
        np.array([time_s]), np.array([time_s + 1]), np.array([direction]), np.array([7])
    )


def test_a_pig_belongs_to_the_batch_in_which_it_crossed(log, clock):
    with recording(log, "camera", GATE) as recorder:
        log.start_batch("a'); DROP TABLE events; --")
        clock[0] += 2
        log.start_batch("b")
        recorder.on_crossings(crossing(1.5))  # settled after the next batch began
        recorder.on_crossings(crossing(2.5, -1))
        recorder.on_gap(Gap(3, 3.5, "frames are missing"))
        clock[0] += 2
        log.end_batch()
        recorder.on_crossings(crossing(5))
        assert [(b.forward, b.backward, b.uncertain) for b in log.batches()] == [
            (1, 0, False),
            (0, 1, True),
        ]
    assert [event["batch"] for event in log.events()] == ["a'); DROP TABLE events; --", "b", None]
    assert log.totals().net == 1


def test_totals_and_the_open_batch_survive_a_restart_which_is_a_gap(log, clock):
    for _ in range(2):
        with recording(log, "camera", GATE) as recorder:
            log.start_batch("monday")
            recorder.on_crossings(crossing(1))
        clock[0] += 60
    ((name, _, ended_at, forward, _, uncertain, _),) = log.batches()
    assert (name, ended_at, forward, uncertain) == ("monday", None, 2, True)
    assert [moment["reason"] for moment in log.moments()] == ["the counter was not running"]


def test_a_batch_is_uncertain_while_no_frames_come(log, clock):
    with recording(log, "camera", GATE):
        log.start_batch("a")
        clock[0] += 5
        assert not log.batches()[0].uncertain
        clock[0] += 60
        assert log.batches()[0].uncertain


def test_ending_a_batch_waits_for_its_last_pig(log, clock, monkeypatch):
    with recording(log, "camera", GATE) as recorder:
        log.start_batch("a")
        clock[0] += 2
        monkeypatch.setattr(time, "sleep", lambda _: recorder.on_crossings(crossing(1.9)))
        assert end_batch(log.path).forward == 1


def test_a_run_of_gaps_is_one_row(log, clock):
    with recording(log, "camera", GATE) as recorder:
        for step in range(100):
            recorder.on_gap(Gap(step / 30, (step + 1) / 30, "frames are damaged"))
    assert len(log.moments()) == 1


def test_a_second_counter_on_one_log_is_refused(log):
    with recording(log, "camera", GATE), pytest.raises(InputError, match="another counter"):
        recording(log, "camera", GATE).__enter__()


def test_each_camera_has_its_own_default_log():
    assert default_log_path("rtsp://cam/a?channel=1") != default_log_path("rtsp://cam/a?channel=2")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 2", "newer pigsim"),
        ("PRAGMA application_id = 0", "not a pigsim log"),
        ("INSERT INTO events VALUES (1, 1, 'noon', 0, 0, 'forward', 1)", "damaged"),
        ("INSERT INTO batches VALUES (1, 'a', 1e300, NULL)", "damaged"),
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
