"""`pigsim review`, through the requests that its page makes."""

import base64
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import square_videos
from plain_counters import Band
from reviews import Served, reviewing
from web_clients import ask

import pigsim
from pigsim.counting.tables import Detections
from pigsim.edge.outputs.video_writer import video_writer
from pigsim.report.review import review_lines
from pigsim.reviewing.marks_file import read_marks
from pigsim.reviewing.saved_boxes import BoxFacts, save_boxes
from pigsim.reviewing.stored_arrays import fingerprint
from pigsim.sim.truth import PAIRED

MARKS = Path("ramp.mp4.marks.csv")
LINE = [0, 96, 320, 96]


def reject(served, position):
    return served.send("judge", **served.state["entries"][position], did_cross=False)


def test_every_frame_of_any_recording_has_its_own_boxes(tmp_path, squares_model):
    uneven_s = np.cumsum(np.tile([1, 1, 2, 3], 10)) / 30
    videos = [
        square_videos.write_video(tmp_path / name, times_s, **options)
        for name, times_s, options in [
            ("reordered.avi", None, {"rate": 10, "codec": "mpeg4", "codec_options": {"bf": "2"}}),
            ("turned.mov", None, {"rate": 10, "codec": "libx265", "rotation": 90}),
            ("uneven.mkv", uneven_s, {}),
            ("fast.h264", np.arange(80) / 60, {"rate": 60}),  # of which half are looked at
        ]
    ]
    (broken := tmp_path / "broken.mp4").write_bytes(b"\0" * 99)
    with reviewing([*videos, broken], video=squares_model) as first:
        for number in range(len(videos)):
            served, checked = Served(first.url, number).open(), 0
            assert served.clip["size"] == list(square_videos.SIZE)
            for reel in reversed(range(-(-len(served.clip["times"]) // 15))):
                frames = ask(served.url, f"{served.path}/reels/{reel}").json
                rows = np.frombuffer(base64.b64decode(frames["detections"]["rows"]), "<i2")
                boxes = np.split(rows.reshape(-1, 5), frames["detections"]["firstRow"][1:-1])
                for jpeg, found in zip(frames["jpegs"], boxes, strict=True):
                    grey = cv2.imdecode(np.frombuffer(base64.b64decode(jpeg), np.uint8), 0)
                    for x1, y1, x2, y2 in found[:, 1:] / frames["scale"]:
                        if 8 < y1 < y2 < 184:
                            white = np.flatnonzero(grey[:, round((x1 + x2) / 2)] > 150)
                            assert np.abs(white - y1).min() <= 2.5 >= np.abs(white - y2 + 1).min()
                            checked += 1
            assert checked > 20
    assert list(first.result.failures) == [str(broken)]
    assert len(first.result.videos) == len(videos)


def test_decisions_are_undone_in_turn(ramp):
    with reviewing([ramp]) as served:
        counted = served.open().state["entries"]
        assert served.totals == (3, 1)
        reject(served, 0)
        served.send("add", way="backward", time_s=3.5)
        served.send("add", way="backward", time_s=3.5)
        assert served.totals == (2, 3)
        served.watch(0, 2.5)
        assert served.send("undo").json["undone_s"] == 3.5
        assert served.totals == (2, 2)
        served.send("undo")
        served.send("undo")
        assert (served.totals, served.state["canUndo"]) == ((3, 1), False)
        assert [each["time_s"] for each in served.state["entries"]] == [
            each["time_s"] for each in counted
        ]
        statuses = [each["status"] for each in served.state["entries"]]
        assert statuses == ["accepted"] * 3 + ["counted"]


def test_marks_stay_with_their_line_and_turn_with_it(cli, ramp):
    with reviewing([ramp]) as served:
        reject(served.open(), 0)
        served.watch(0, 9)
        served.send("move", line=[100, 96, 320, 96])
        assert (served.totals, served.state["watched"]) == ((1, 1), [])
        assert "too near the edge" in served.send("move", line=[0, 1, 320, 1]).json["error"]
        served.state["line"] = LINE  # as a second window would still show it
        assert "moved elsewhere" in served.send("add", way="forward", time_s=1).json["error"]
        judged = pigsim.compare(MARKS, "ledger").total("ledger")
        assert (judged.required_forward, judged.extra) == (2, 1)
        served.send("move", line=LINE[2:] + LINE[:2])
        assert served.totals == (1, 2)
        served.send("move", line=LINE)
        assert served.totals == (2, 1)
    (video,) = served.result.videos
    assert (video.forward, video.backward, video.standing.score.extra) == (2, 1, 1)
    assert list(Path().glob("*.csv")) == [MARKS]


def test_another_counters_events_are_not_added_to_the_marks(ramp):
    with reviewing([ramp]) as served:
        reject(served.open(), 0)
        served.send("judge", **served.state["entries"][3], did_cross=True)
    with reviewing([ramp], counter="hmtc") as served:
        assert (served.open().totals, len(served.state["entries"])) == ((2, 1), 4)


def test_too_few_crossings_give_no_negative_accuracy(ramp):
    said = []
    for crossings in (1, 4):
        with reviewing([ramp]) as served:
            last = served.open().state["entries"][crossings - 1]
            served.watch(0, last["time_s"] + 0.1)
        said.append(" ".join(review_lines(served.result)))
    assert "1 crossing (its interval reaches down to zero)" in said[0]
    assert re.search(r"4 crossings \(95% interval \d", said[1])


def test_a_users_counter_is_reviewed_at_the_line_that_is_given(ramp):
    """Its events name no track, and the line starts outside the picture."""
    MARKS.write_text("mark,time_s\nbackward,0.2\n")
    with reviewing([ramp], (-10, 90, 330, 90), counter=Band) as served:
        assert served.open().totals == (3, 2)
        served.watch(0, 9)
    marks, _ = read_marks(MARKS)
    assert (list(marks.by_line), len(marks.here)) == ([(-10, 90, 330, 90)], 6)


def test_marks_do_not_favour_a_counter_for_how_it_takes_half_crossings(ramp):
    clip = pigsim.simulate("hard/oscillation", 0, settings={"duration_s": 20, "camera.fps": 15})
    perfect = clip.perfect
    boxes = Detections(perfect.frames, perfect.xyxy_px, perfect.score)
    save_boxes(Path(ramp), BoxFacts(fingerprint(Path(ramp)), clip.gate), boxes)
    with reviewing([ramp]) as served:
        served.open().watch(0, 12)
        served.watch(0, 20)
    halves = [mark for mark in read_marks(MARKS)[0].here if mark.kind == "half"]
    assert len(set(halves)) == len(halves) == pytest.approx(clip.truth.total(PAIRED, 1), abs=1)
    score = pigsim.compare(MARKS, eager := "ledger:band=0.11").total(eager)
    assert score.backward - score.required_backward > len(halves) / 2
    assert score.errors == 0


def test_a_pig_on_the_line_at_a_cut_is_a_doubt(ramp):
    def cuts(line):
        served.send("move", line=line)
        found = served.state["questions"]
        return [(each["start_s"], each["end_s"]) for each in found if "video" in each["reason"]]

    with reviewing([ramp]) as served:
        served.open()
        assert cuts(LINE) == []
        assert cuts([0, 168, 320, 168]) == [(2.93, 3.93)]  # where the last square has got to
        assert cuts([100, 168, 320, 168]) == []


def test_a_decision_survives_a_kill(ramp):
    command = [sys.executable, "-m", "pigsim", "review", ramp]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            served = Served(process.stderr.readline().split()[1])
            while not ask(served.url, "/videos").json[0]["is_ready"]:
                assert process.poll() is None
            served.open().send("add", way="forward", time_s=0.5)
        finally:
            process.kill()
    with reviewing([ramp]) as served:
        assert served.open().totals == (4, 1)


def test_what_a_person_typed_into_the_file_is_never_lost(ramp):
    MARKS.write_text(typed := "mark,time,note\nwatched,,all of it\nforward,1,lame\n")
    with reviewing([ramp]) as served:
        served.open().send("add", way="forward", time_s=2)
        assert Path("ramp.mp4.marks.typed-1.csv").read_text() == typed
        with MARKS.open("a") as file:
            file.write("backward,3\n")
        served.send("add", way="forward", time_s=2.5)
        assert served.totals == (3, 1)
        MARKS.write_text("mark,time_s\nsideways,1\n")
        assert "line 2" in served.send("add", way="forward", time_s=1).json["error"]
        assert "sideways" in MARKS.read_text()


def test_boxes_are_found_again_only_if_they_no_longer_fit(ramp, squares_model):
    boxes = Path("ramp.mp4.review/boxes.npz")
    made = boxes.stat().st_mtime_ns
    Path("ramp.mp4.review/pictures.mp4").unlink()
    with reviewing([ramp], video=squares_model) as served:
        served.open().watch(0, 1)
        assert ask(served.url, "/videos/0/reels/1").status == 200
    assert boxes.stat().st_mtime_ns == made
    with reviewing([ramp], video=pigsim.VideoSettings(squares_model.model, max_fps=8)) as served:
        assert len(served.open().clip["times"]) == 30
    square_videos.write_video(ramp, rate=5)
    with pytest.raises(pigsim.InputError, match="has changed since it was marked"):
        pigsim.review(ramp)
    assert len(read_marks(MARKS)[0].here) > 0


def test_only_footage_in_which_nothing_moves_is_skipped(tmp_path, squares_model):
    """The second square is too dim for the detector, so it moves with no box."""
    walkers = [(60, 1.0, 1), (160, 15.0, 1)]
    noise = np.random.default_rng(0)
    with video_writer(video := tmp_path / "a.mp4", square_videos.SIZE, 5) as add:
        for time_s in np.arange(0, 28, 0.2):
            image = square_videos.scene(time_s, walkers=walkers).clip(0, 255 if time_s < 9 else 60)
            image[-12:, :40] = 40 + 30 * (int(time_s) % 2)  # a clock, far from the line
            add(image + noise.integers(0, 3, image.shape, np.uint8) * (image < 250), time_s)
    with reviewing([video], (0, 80, 320, 80), video=squares_model) as served:
        assert served.open().totals == (1, 0)
        pace = served.state["pace"]
    speeds = [next(speed for _, end_s, speed in pace if at_s < end_s) for at_s in (1, 8, 15, 24)]
    assert speeds == [1, 0, 1, 0]
    assert {speed for *_, speed in pace} == {0, 1, 3}


def test_the_command_refuses_what_it_cannot_review(cli, ramp):
    Path("boxes.txt").write_text("1,-1,0,0,9,9,1\n")
    assert "Name a video" in cli("review", "boxes.txt").err
    if sys.platform == "linux":  # other systems have no such names
        shutil.copy(ramp, latin := os.fsdecode(b"m\xfcller.mp4"))
        assert "is not UTF-8" in cli("review", ramp, latin).err
    assert "is no video file" in cli("review", "rtsp://127.0.0.1:9/camera").err
    assert "lies outside" in cli("review", ramp, "--line", "0,500,320,500").err
    assert "needs a token" in cli("review", ramp, "--host", "0.0.0.0").err
