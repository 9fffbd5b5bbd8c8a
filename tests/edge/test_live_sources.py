"""Counting against a real RTSP server, which must be on the PATH as `mediamtx`."""

import json
import random
import shutil
import signal
import time
from contextlib import ExitStack

import pytest
from kill_trials import kill_repeatedly
from rtsp_camera import PASSWORD, Camera, CounterProcess, Server

import pigsim
from pigsim.api.batches import read_log
from pigsim.edge.outputs.choices import Outputs
from pigsim.edge.sources import backlog, live_stream

pytestmark = pytest.mark.skipif(not shutil.which("mediamtx"), reason="mediamtx is not installed")


@pytest.fixture
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    server.start()
    yield server
    server.stop()


@pytest.fixture
def camera(server):
    camera = Camera(server.url)
    yield camera
    camera.stop()


def test_a_stall_a_restart_and_a_new_size_are_survived_and_recorded(
    cli, server, camera, model, tmp_path
):
    with ExitStack() as stack:
        counter = CounterProcess(
            server.url, model, "--json", "result.json", "--review", "clips", cwd=tmp_path
        )
        stack.callback(counter.process.kill)
        (log,) = tmp_path.glob(counter.wait_for("start")["log"])

        cli("batch", "start", "truck 1", "--log", log)
        camera.send_pig()
        assert counter.wait_for("crossing")["net"] == 1
        assert (
            json.loads(cli("batch", "end", "--no-wait", "--log", log, "--json", "-").out)["forward"]
            == 1
        )

        cli("batch", "start", "truck 2", "--log", log)
        camera.paused = True
        time.sleep(live_stream.STALL_S + 1)
        camera.paused = False
        stall = counter.wait_for("gap", "the stream stalled")
        assert stall["end_s"] - stall["start_s"] > live_stream.STALL_S
        camera.send_pig(direction=-1)
        assert counter.wait_for("crossing")["net"] == 0

        server.stop()
        server.start()
        larger = Camera(server.url, (640, 480))
        stack.callback(larger.stop)
        counter.wait_for("gap", "the stream was lost")
        counter.wait_for("gap", "the size changed to 640x480")
        larger.send_pig()
        assert counter.wait_for("crossing")["net"] == 1

        counter.process.send_signal(signal.SIGTERM)
        status, errors = counter.finish()

    result = json.loads((tmp_path / "result.json").read_text())
    assert (status, result["forward"], result["backward"], result["uncertain"]) == (0, 2, 1, True)
    batches = [(b["name"], b["forward"], b["backward"]) for b in result["batches"]]
    assert batches == [("truck 1", 1, 0), ("truck 2", 1, 1)]
    assert result["batches"][1]["uncertain"]
    assert {gap["reason"] for gap in result["gaps"]} <= {m["reason"] for m in read_log(log).moments}
    assert result["review_clips"]
    written = [path.name.encode() + path.read_bytes() for path in tmp_path.rglob("*.*")]
    assert PASSWORD.encode() not in b"".join([*written, f"{errors}{counter.records}".encode()])


def test_ctrl_c_during_an_outage_finishes_with_the_gap(server, camera, model, tmp_path):
    counter = CounterProcess(server.url, model, cwd=tmp_path)
    try:
        counter.wait_for("start")
        camera.paused = True
        time.sleep(live_stream.STALL_S + 1.5)
        counter.process.send_signal(signal.SIGINT)
        status, errors = counter.finish()
    finally:
        counter.process.kill()
    assert (status, "Traceback" in errors) == (0, False)
    assert counter.records[-1]["uncertain"]


def test_a_wrong_password_is_refused_and_not_shown(count, server, camera):
    status, _, errors = count(server.url.replace(PASSWORD, "wrong-word"))
    assert status == 2
    assert "401" in errors
    assert "wrong-word" not in errors


def test_a_counter_that_falls_behind_drops_frames_and_says_so(
    server, camera, settings, tmp_path, monkeypatch
):
    monkeypatch.setattr(backlog, "_MOST_PIXELS", 1)
    events = []
    outputs = Outputs(
        log=tmp_path / "log", on_event=events.append, on_status=lambda _: time.sleep(0.08)
    )
    result = pigsim.count(
        server.url,
        video=settings,
        outputs=outputs,
        should_stop=lambda: any(e["type"] == "gap" for e in events),
    )
    assert result.uncertain
    assert any("fell behind" in gap.reason for gap in result.gaps)


def test_no_announced_event_is_lost_or_doubled_by_a_kill(server, camera, model, tmp_path):
    outcome = kill_repeatedly(server.url, camera, model, tmp_path / "log", 2, random.Random(0))
    assert outcome.announced >= 2
    assert (outcome.lost, outcome.doubled, outcome.wrong_totals) == (0, 0, 0)
    assert outcome.restart_gaps == 1
