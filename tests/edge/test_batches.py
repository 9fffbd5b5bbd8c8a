"""A batch's events, corrections, video and receipt."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import pytest
from logged_runs import GATE, Run
from receipts import data_of, videos_of

import pigsim
from pigsim.counting.events import EventStream
from pigsim.counting.feed import FileSpan
from pigsim.counting.gap import Gap
from pigsim.edge.log.batch_events import BatchEvents
from pigsim.edge.outputs import joined_video, video_store
from pigsim.edge.outputs.batch_video import BatchVideo
from pigsim.edge.outputs.drawing import Painter

VERSION_1 = Path(__file__).parents[1] / "stored/version-1/log.sqlite"
HOSTILE = "</script><img src=x onerror=alert(1)> & {{ 7*7 }}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def announcing(run):
    heard = []
    batches = BatchEvents(run.recorder, "camera", [heard.append])
    feed = SimpleNamespace(files=[FileSpan("camera", None, None)], file_at=lambda time_s: 0)
    run.listeners += [batches, EventStream(feed, batches.announce, None, run.recorder)]
    return heard


def filming(run, most_bytes=1e9, size_px=(320, 192)):
    framing = SimpleNamespace(window_px=(0, 0, *size_px), scaled_px=size_px)
    video = BatchVideo(run.recorder, Painter((), GATE, framing, size_px), most_bytes)
    run.listeners.append(video)
    return video


def receipt_of(log, batch=None):
    return pigsim.write_receipt("receipt.html", log.path, batch=batch)[0].read_text()


def test_what_another_process_does_to_batches_is_announced_in_order(log, clock):
    with Run(log, clock) as run:
        heard = announcing(run)
        run.watch(1)
        pigsim.start_batch("a", log.path, expected=2)
        clock.monotonic_s += 0.1
        run.settle(0.05)
        run.watch(2)
        pigsim.start_batch("b", log.path)
        run.watch(2)
        run.settle(3)
        for listener in run.listeners:
            listener.on_gap(Gap(run.now_s - 1, run.now_s, "the picture is black"))
        pigsim.end_batch(log.path, wait=False)
        run.watch(9)
        run.settle()
        pigsim.correct_batch(-1, "a dog", log.path, batch="a")
        run.watch(2)
    assert [(event["type"], event["batch"]) for event in heard] == [
        ("start", None),
        ("batch_start", "a"),
        ("crossing", "a"),
        ("batch_end", "a"),
        ("batch_start", "b"),
        ("crossing", "a"),
        ("gap", "b"),
        ("batch_end", "b"),
        ("batch_result", "a"),
        ("crossing", None),
        ("batch_correction", "a"),
        ("batch_result", "b"),
    ]
    results = [event["totals"] for event in heard if "totals" in event]
    assert [(each["net"], each["uncertain"]) for each in results] == [(2, False), (0, True)]
    assert (heard[1]["expected"], heard[-2]["reason"]) == (2, "a dog")
    assert not log.batch(1).uncertain  # although the counter has been killed since


def test_a_batch_that_a_restart_finds_open_is_not_started_again(log, clock):
    log.start_batch("a")
    with Run(log, clock) as run:
        heard = announcing(run)
        run.watch(1)
        log.end_batch()
        for listener in run.listeners:
            listener.on_end()
    assert [event["type"] for event in heard] == ["start", "batch_end", "batch_result"]
    assert {event["batch_id"] for event in heard} == {1}
    assert data_of(receipt_of(log))["reasons"] == ["no counter was running for some of its time"]


def test_the_video_counts_each_pig_as_it_crosses_and_ends_on_the_total(log, clock, captions):
    with Run(log, clock) as run:
        filming(run)
        run.watch(3)
        log.start_batch("a")
        run.watch(6)
        run.settle(3.1)
        run.watch(6)
        log.start_batch("b")
        run.watch(9)
        run.settle(9.5)  # too late for the frames, which have been written
        run.watch(1.2)
        pigsim.correct_batch(3, "hidden by a board", log.path, batch=1)
        receipt = receipt_of(log, "a")
    assert [caption[:9] for caption in captions].index("forward 1") in (14, 15)
    ((times_s, last),) = videos_of(receipt)
    assert len(times_s) == pytest.approx(12 * 5 + 10, abs=1)
    assert times_s[:-10] == pytest.approx([n / 5 for n in range(len(times_s) - 10)], abs=0.005)
    batch = log.batch(1)
    readings = [replace(batch, forward=1), batch, replace(batch, correction=0)]
    misfits = [cv2.norm(last, joined_video._closing_card(each, (320, 192))) for each in readings]
    assert (batch.total, min(misfits)) == (5, misfits[1])
    assert "It shows the whole batch" in receipt
    assert ("<b>Corrected." in receipt, "<b>Certain." in receipt) == (True, False)


def test_a_receipt_has_the_video_that_outlived_a_kill_and_says_what_it_lacks(log, clock):
    for size_px in ((320, 192), (160, 96)):
        with Run(log, clock) as run:
            video = filming(run, size_px=size_px)
            log.start_batch("a")
            run.watch(12)
            video.close()
        clock.monotonic_s += 20
    parts = video_store.parts_in(video_store.folder_of(log.path))
    parts[0].path.with_name(f"1-{round(1000 * parts[0].start_s) + 9000}.mkv").touch()
    log.end_batch()
    receipt = receipt_of(log)
    assert [last.shape[:2] for _, last in videos_of(receipt)] == [(192, 320), (96, 160)]
    assert "It shows only 0:00:14 of the batch's 0:01:04" in receipt
    assert "<b>Uncertain." in receipt
    assert "<li>the counter was not running</li>" in receipt


def test_a_still_corridor_takes_few_frames_and_leaves_no_hole(log, clock):
    with Run(log, clock) as run:
        filming(run)
        log.start_batch("a")
        run.watch(12, rested=True)
        log.end_batch()
        run.watch(10.4, rested=True)
        receipt = receipt_of(log)
    assert len(videos_of(receipt)[0][0]) == 12 / 0.6 + 10
    assert "It shows the whole batch" in receipt
    assert "<b>Certain." in receipt


def test_the_oldest_video_goes_when_the_rest_would_not_fit(log, clock, monkeypatch):
    folder = video_store.folder_of(log.path)
    folder.mkdir()
    (folder / "mine.mkv").write_bytes(b"a user's own")
    with Run(log, clock) as run:
        filming(run, most_bytes=25_000)
        for name in "abcde":
            log.start_batch(name)
            run.watch(10)
        kept = video_store.parts_in(folder)
        assert 0 < sum(part.path.stat().st_size for part in kept) <= 25_000
        assert (kept[0].batch_id > 1, kept[-1].batch_id) == (True, 4)
        assert "No video of this batch was kept" in receipt_of(log, "a")
        monkeypatch.setattr(video_store, "LEAST_FREE_BYTES", 1e18)
        run.watch(10)
    assert (video_store.parts_in(folder), (folder / "mine.mkv").exists()) == ([], True)


def test_video_that_cannot_be_written_does_not_stop_the_count(log, clock):
    video_store.folder_of(log.path).write_text("a file in the folder's place")
    with Run(log, clock) as run:
        filming(run)
        log.start_batch("a")
        run.watch(8)
        run.settle()
        receipt = receipt_of(log)
    assert (data_of(receipt)["net"], videos_of(receipt)) == (1, [])
    assert "The batch was still open" in receipt


def test_a_version_1_batch_is_corrected_from_the_shell_and_keeps_its_count(cli):
    log = "--log", shutil.copyfile(VERSION_1, "log.sqlite")
    counted = pigsim.read_log("log.sqlite").events
    cli("batch", "start", HOSTILE, "--expected", 7, *log)
    for by in (-1, 3):
        done = cli("batch", "correct", "truck 1", "--by", by, "--reason", HOSTILE, *log)
    assert done.out.startswith("batch truck 1: forward 2, backward 1, net 1")
    assert "corrected by +2 to 3" in done.out
    assert "expected 7" in cli("batch", "list", *log).out
    assert pigsim.read_log("log.sqlite").events == counted
    written = json.loads(cli("batch", "receipt", "--id", 1, "--json", "-", *log).out)
    receipt = Path(written.pop("receipt")).read_text()
    data = data_of(receipt)
    assert data.items() >= {**written, "version": 1, "crossings": counted}.items()
    assert [(each["change"], each["reason"]) for each in data["corrections"]] == [
        (-1, HOSTILE),
        (3, HOSTILE),
    ]
    assert "<img" not in receipt + pigsim.write_receipt(log="log.sqlite")[0].read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("correct", "--by", 0, "--reason", "x"), "1 to 1,000,000 pigs"),
        (("correct", "--by", 10**30, "--reason", "x"), "1 to 1,000,000 pigs"),
        (("correct", "--by", 1, "--reason", " "), "reason must be"),
        (("correct", "b", "--by", 1, "--reason", "x"), "no batch 'b'"),
        (("receipt", "--id", 10**30), "no batch 1000"),
        (("receipt", "a", "--id", 1), "not both"),
        (("start", "b", "--expected", -1), "from 0 to"),
    ],
)
def test_mistakes_are_explained_and_change_nothing(cli, log, words, message):
    log.start_batch("a")
    before = log.path.read_bytes()
    done = cli("batch", *words, "--log", log.path)
    assert (done.status, message in done.err, log.path.read_bytes()) == (2, True, before)
