"""`pigsim count CAMERA --serve`: its page in a real browser, and its HTTP API."""

import shutil
import socket
import time
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from browsers import DESKTOP, PHONE
from logged_runs import Run
from receipts import data_of
from rtsp_camera import PASSWORD, Camera, CounterProcess, Server
from web_clients import ask

import pigsim
from pigsim.counting.gap import Gap

HOSTILE = "<img src=x onerror=alert(1)> 2"


@pytest.fixture
def counting(tmp_path, model):
    """A camera on loopback, and the command that counts it."""
    if not shutil.which("mediamtx"):
        pytest.skip("needs mediamtx")
    with ExitStack() as running:
        (server := Server(tmp_path)).start()
        running.callback(server.stop)
        running.callback((camera := Camera(server.url, fps=15)).stop)
        counter = CounterProcess(server.url, model, "--serve", "--port", 0, cwd=tmp_path)
        running.callback(counter.process.kill)
        url = counter.process.stderr.readline().split()[-1]
        log = tmp_path / counter.wait_for("start")["log"]
        yield SimpleNamespace(camera=camera, counter=counter, url=url, log=log)


@pytest.fixture
def page():
    with pigsim.live_page(port=0) as page:
        yield page


@pytest.fixture
def run(log):
    with Run(log, SimpleNamespace(monotonic_s=time.monotonic())) as run:
        yield run


def downloaded(screen, selector, folder):
    folder.mkdir()
    allowed = {"behavior": "allow", "downloadPath": str(folder)}
    screen.browser.execute_cdp_cmd("Browser.setDownloadBehavior", allowed)
    screen.press(selector)
    return screen.until(lambda: next(folder.glob("*.html"), None))


def test_batches_are_started_ended_and_corrected_and_their_receipts_agree_with_the_log(
    counting, screen, tmp_path
):
    camera, url = counting.camera, counting.url

    screen.open(url, DESKTOP).until_text("#start", "Start batch")
    screen.until(lambda: screen.one("#camera").get_property("naturalWidth") == 320)
    screen.keys("\t", "Truck 1", "\t", "3", "\n")
    screen.until_text("#state", "Counting")
    for x in (60, 260):
        camera.send_pig(x=x)
    screen.until_text("#expected", "1 to go, of 3")
    assert (screen.text("#count"), screen.fits()) == ("2", True)
    screen.keys("\n")
    screen.until_text("#ending", "End Truck 1?")
    screen.keys("\n")
    screen.until_text("#start", "Start batch")

    screen.open(url, PHONE).until_text("#start", "Start batch")
    screen.press("#start [name=name]")
    screen.keys(HOSTILE)
    screen.press("#start button")
    screen.until_text("#name", HOSTILE)
    for x, direction in ((60, 1), (160, -1), (260, 1)):
        camera.send_pig(direction, x)
    screen.until_text("#sums", "2 forward · 1 back")
    screen.press("#end")
    screen.press("#ending .primary")
    screen.until_text("#after", "Receipt")
    screen.press("#correct-latest")
    screen.until_text("#correcting", HOSTILE)
    screen.keys("0", "\t", "It was the dog")
    screen.press("#correcting .primary")
    screen.until_text("#sums", "corrected by −1")  # noqa: RUF001
    assert (screen.text("#count"), screen.fits()) == ("0", True)
    receipts = {PHONE["width"]: downloaded(screen, "#receipt-latest", tmp_path / "phone")}

    screen.open(url, DESKTOP).until_text("#batch-1", "Truck 1")
    screen.press("#batch-1 .correct")
    screen.until_text("#correcting", "Correct Truck 1")
    screen.keys("3", "\t", "One was carried", "\n")
    screen.until_text("#batch-1", "counted 2 · expected 3")
    receipts[DESKTOP["width"]] = downloaded(screen, "#batch-1 a", tmp_path / "desktop")
    assert screen.errors() == []

    paths = ("/api/status", "/api/events", "/api/batches", "/api/batches/1")
    answers = b"".join(ask(url, path).body for path in paths).decode()
    counting.counter.process.terminate()
    status, errors = counting.counter.finish()
    assert (status, "Traceback" in errors) == (0, False)
    screen.until_text("#alarm", "Lost touch with the counter")
    assert screen.text("#health") == "No contact"

    logged = pigsim.read_log(counting.log)
    totals = [(each.forward, each.backward, each.total) for each in logged.batches]
    assert totals == [(2, 0, 3), (2, 1, 0)]
    for batch, device in zip(logged.batches, (DESKTOP, PHONE), strict=True):
        text = receipts[device["width"]].read_text()
        own = {
            name: [each for each in rows if each["batch_id"] == batch.id]
            for name, rows in (("crossings", logged.events), ("corrections", logged.corrections))
        }
        assert data_of(text).items() >= {**batch.as_json(), **own}.items()
        for secret in (PASSWORD, "rtsp:", "/corridor", counting.log.stem):
            assert secret not in text + answers
        screen.open(receipts[device["width"]].as_uri(), device)
        assert (screen.text("h1"), screen.text("#total")) == (batch.name, str(batch.total))
        assert own["corrections"][0]["reason"] in screen.text("#corrections")
        assert screen.text("#verdict").startswith("Uncertain" if batch.uncertain else "Corrected")
        assert screen.until(lambda: screen.one("video").get_property("duration")) > 2
        assert screen.fits()
    announced = [each["type"] for each in counting.counter.records if each.get("batch_id") == 1]
    assert [kind for kind in announced if kind not in ("gap", "review")] == [
        *("batch_start", "crossing", "crossing", "batch_end", "batch_result", "batch_correction")
    ]


def test_the_api_drives_batches_and_explains_mistakes(page, run, log):
    url = page.url
    assert ask(url, "/api/status").json["health"]["state"] == "starting"
    assert ask(url, "/api/batches", {"name": "early"}).status == 503
    assert ask(url, "/api/picture").status == 204
    page.begin(run.recorder, None)

    first = ask(url, "/api/batches", {"name": "a", "expected": 4}).json
    again = ask(url, "/api/batches", {"name": "a"}).json
    assert (again["id"], again["expected"], again["ended_at"]) == (first["id"], 4, None)
    for number in range(21):
        log.start_batch(f"from a shell {number}")
    assert ask(url, "/api/batches/1/end", b"").json["name"] == "a"
    assert ask(url, "/api/status").json["batch"]["ended_at"] is None  # a late end ends no other
    corrected = ask(url, "/api/batches/1/corrections", {"change": 2, "reason": "missed"}).json
    assert (corrected["net"], corrected["total"]) == (0, 2)
    listed = ask(url, "/api/batches").json + ask(url, "/api/batches?before=3").json
    assert [batch["id"] for batch in listed] == list(range(22, 0, -1))

    for path, body, status, message in [
        ("/api/batches", {}, 400, "`name`"),
        ("/api/batches", {"name": "b", "expect": 1}, 400, "`expect`"),
        ("/api/batches", {"name": "b", "expected": 10**30}, 400, "from 0 to"),
        ("/api/batches/1/corrections", {"change": 1, "reason": ""}, 400, "reason must be"),
        (f"/api/batches/{10**30}/end", {}, 404, "no batch"),
        ("/api/batches/1/end", None, 405, "Not Allowed"),
        ("/api/events?after=-1", None, 400, "whole number"),
    ]:
        answer = ask(url, path, body)
        assert (answer.status, message in answer.json["error"]) == (status, True), path
    assert (log.latest_id("batches"), log.latest_id("corrections")) == (22, 1)

    for forward in (1, 2):
        page.add_event(
            {"type": "crossing", "source": "rtsp://c/key", "forward": forward, "backward": 0}
        )
    latest = {"number": 2, "type": "crossing", "forward": 2, "backward": 0}
    assert ask(url, "/api/events?after=1").json == {"run": 1, "events": [latest]}


def test_the_page_names_the_cameras_trouble_while_it_lasts(page, run, log, screen):
    recorder = run.recorder
    page.begin(recorder, None)
    log.start_batch("a")
    recorder.on_gap(Gap(0, 100, "the picture is black", is_open=True))
    screen.open(page.url, PHONE).until_text("#trouble", "The picture is black.")
    recorder.on_frames(SimpleNamespace(picture=SimpleNamespace(time_s=110)), None)
    screen.until_text("#health", "Camera is fine")
    assert (screen.text("#trouble"), screen.text("#reasons")) == (
        "",
        "Uncertain: the picture is black",
    )


def test_stuck_clients_hold_up_neither_the_log_nor_the_page(page, run, log):
    page.begin(run.recorder, None)
    log.start_batch("a")
    with ExitStack() as clients:
        for request in (
            b"GET /api/batches/1/receipt HTTP/1.1\r\nHost: localhost\r\n\r\n",
            b"POST /api/batches HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{",
            b"GET /api/sta",
        ):
            place = "127.0.0.1", urlsplit(page.url).port
            clients.enter_context(socket.create_connection(place)).sendall(request)
        assert ask(page.url, "/api/status").status == 200
        run.settle(0)
        assert log.totals().forward == 1


def test_serving_is_refused_where_it_cannot_work(count, video, monkeypatch):
    monkeypatch.delenv("PIGSIM_TOKEN", raising=False)
    assert "for live sources" in count(video, "--serve", "--port", 0)[2]
    assert "without --serve" in count(video, "--port", 0)[2]
    assert "size in MB" in count(video, "--batch-video", -1)[2]
    with pigsim.live_page(port=0) as busy:
        assert "already in use" in count(video, "--serve", "--port", urlsplit(busy.url).port)[2]
