import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from square_videos import LINE, scene, steady_times, write_video

import pigsim
from pigsim.counting.doubt import Doubt
from pigsim.edge.detector import Boxes
from pigsim.edge.motion import Activity
from pigsim.edge.outputs.drawing import Painter
from pigsim.edge.outputs.review_clips import ReviewClips
from pigsim.edge.picture import Picture
from pigsim.edge.pipeline import Sighting
from pigsim.edge.sources.addresses import without_password
from pigsim.edge.sources.video_file import read_frames
from pigsim.report.counts import count_lines


def is_green(image):
    return (image[..., 1] > 200) & (image[..., 0] < 130) & (image[..., 2] < 130)


@pytest.mark.parametrize(("line", "points_down"), [(LINE, True), ("320,96,0,96", False)])
def test_the_preview_shows_which_way_is_forward(count, video, tmp_path, line, points_down):
    status, _, _ = count(video, "--line", line, "--preview", tmp_path / "p.png")
    image = cv2.imread(str(tmp_path / "p.png"))
    assert (status, image.shape) == (0, (192, 320, 3))
    assert image[96, 20].tolist() == [0, 230, 255]
    assert (np.nonzero(is_green(image[:, 158:163]))[0].mean() > 96) == points_down


def test_the_annotated_video_has_every_frame_and_ends_on_the_total(
    count, video, tmp_path, captions
):
    count(video, "--annotate", tmp_path / "a.mp4")
    frames = list(read_frames(tmp_path / "a.mp4"))
    times_s = [frame.time_s for frame in frames]
    assert times_s == pytest.approx(steady_times(duration_s=4 + 1), abs=0.001)
    assert "forward 3" not in captions[-2]  # the last pig is settled only by the video's end
    assert captions[-1].startswith("forward 3   backward 1   net 2")
    assert is_green(frames[5].bgr).any()


def test_doubts_that_overlap_are_listed_as_one_and_share_a_clip(settings, video, tmp_path):
    doubts = [Doubt(*each) for each in ((3, 3.5, "c"), (0, 0.5, "a"), (0.4, 3.2, "b"), (1, 2, "a"))]
    result = pigsim.count(video, video=settings)
    listed = count_lines(replace(result, doubts=(Doubt(9, 10, "d"), *doubts)))
    assert [line for line in listed if "review" in line] == [
        "To review, 0.0 to 3.5 s: a; b; c",
        "To review, 9.0 to 10.0 s: d",
    ]
    framing = settings.detector.framing(result.gate.frame_size_px, as_video=True)
    clips = ReviewClips(Painter((), result.gate, framing, (64, 48)), tmp_path, "v")
    live, nothing = pigsim.live_count(result.gate), Boxes(np.empty((0, 4)), np.empty(0))
    for second in range(12):
        live.update(*nothing, second)
        clips.on_frames(
            Sighting.of(Picture(second, second, scene(0)), nothing, None, Activity.MOVING), live
        )
        if second in (4, 6, 8, 10):
            clips.on_doubt(doubts.pop(0))
    clips.on_end()
    assert [path.name for path in clips.paths] == ["v-00000.00s-a.mp4"]


def test_a_gap_gets_a_short_clip(count, tmp_path):
    times_s = steady_times(duration_s=10)
    video = write_video(tmp_path / "v.mp4", times_s[(times_s < 6) | (times_s > 6.5)])
    _, result, _ = count(video, "--review", tmp_path / "clips", "--counter", "hmtc")
    (clip,) = [path for path in result["review_clips"] if "frames-are-missing" in path]
    assert list(read_frames(clip))[-1].time_s == pytest.approx(4.4, abs=0.3)


def test_json_lines_carry_running_totals(cli, model, video):
    done = cli("count", video, "--model", model, "--line", LINE, "--jsonl", "-")
    records = [json.loads(line) for line in done.out.splitlines()]
    crossings = [record for record in records if record["type"] == "crossing"]
    steps = [1 if record["direction"] == "forward" else -1 for record in crossings]
    assert [record["net"] for record in crossings] == np.cumsum(steps).tolist()
    assert len(crossings) == 4
    assert (records[-1]["type"], records[-1]["net"]) == ("result", 2)


def test_several_files_are_summed_and_a_bad_one_stops_no_other(count, video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(video, "=sum.mp4")
    (tmp_path / "bad.mp4").write_text("no")
    status, result, errors = count(
        "=sum.mp4", "bad.mp4", video, "--events", "e.csv", "--annotate", "drawn"
    )
    assert (status, result["forward"], result["backward"], result["complete"]) == (2, 6, 2, False)
    assert "bad.mp4" in errors
    assert sorted(path.name for path in (tmp_path / "drawn").iterdir()) == [
        "=sum.mp4",
        "squares.mp4",
    ]
    rows = list(csv.DictReader((tmp_path / "e.csv").read_text().splitlines()))
    assert [row["source"] for row in rows] == ["'=sum.mp4"] * 4 + [str(video)] * 4


@pytest.mark.parametrize("option", ["--annotate", "--events", "--jsonl", "--save-detections"])
def test_no_output_overwrites_the_video(count, video, option):
    before = video.read_bytes()
    assert count(video, option, video)[0] == 2
    assert video.read_bytes() == before


def test_a_file_is_not_logged_since_it_could_be_logged_twice(count, video, tmp_path):
    status, _, errors = count(video, "--log", tmp_path / "log.sqlite")
    assert status == 2
    assert "live sources" in errors


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://admin:hunter2@cam/live", "rtsp://cam/live"),
        ("rtsp://admin:hun@t/e#r2@cam:554/live", "rtsp://cam:554/live"),
        ("rtsp:/admin:hunter2@cam/live", "rtsp:/cam/live"),
        ("admin:hunter2@cam/live", "cam/live"),
        ("http://cam/video?user=a&pwd=hunter2&n=1", "http://cam/video?user=a&pwd=***"),
        ("http://cam/video?user=a&pwd=hun@ter2", "http://***"),
        (
            "rtsp://cam/user=a_password=hunter2_channel=1",
            "rtsp://cam/user=a_password=***_channel=1",
        ),
        ("http://cam/v?pwd=a&b&channel=12&c=d", "http://cam/v?pwd=***&channel=12"),
        ("rtsp://admin:key=hunter2@cam/live", "rtsp://***"),
        ("rtsp://cam/h264?channel=2", "rtsp://cam/h264?channel=2"),
        ("pen@home.mp4", "pen@home.mp4"),
        ("rtsp://admin:hun=ter2@cam/a?subtype=0", "rtsp://cam/a?subtype=0"),
        ("http://cam/v?channel=1&psw=hunter2", "http://cam/v?channel=1&psw=***"),
        ("http://cam/v?p=hunter2&channel=3", "http://cam/v?p=***&channel=3"),
        ("http://cam/v?x-credential=hun@ter2", "http://***"),
        ("http://cam/v?stream=hunter2", "http://cam/v?stream=***"),
        ("http://cam/v?auth_user=hunter2", "http://cam/v?auth_user=***"),
        ("http://cam/v?hunter2", "http://cam/v?***"),
        ("http://cam/v?YWRtaW46aHVudGVyMg==", "http://cam/v?***"),
        ("http://cam/v?%70=hunter2", "http://cam/v?***"),
        ("rtsp://cam/v;code=hunter2", "rtsp://cam/v;code=***"),
        ("srt://cam:9000?streamid=read:a:farm:hunter2", "srt://cam:9000?streamid=***"),
        ("cam/v?code=hunter2", "cam/v?code=***"),
    ],
)
def test_passwords_are_left_out_of_addresses(address, shown):
    assert without_password(address) == shown


def test_a_mistyped_address_does_not_show_its_password(count):
    status, _, errors = count("rtsp:/admin:hunter2@cam/live")
    assert status == 2
    assert "hunter2" not in errors


@pytest.mark.parametrize(
    "command", ["dataset frames URL --out frames", "detect a.mp4 URL --out b", "compare URL", "URL"]
)
def test_a_command_that_takes_no_camera_does_not_show_its_password(
    cli, command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    done = cli(*command.replace("URL", "rtsp://admin:hunter2@cam/1").split())
    assert done.status == 2
    assert "rtsp://cam/1" in done.err
    assert "hunter2" not in done.err


@pytest.mark.parametrize(
    "options",
    ["--events -", "--events taken", "--events file/e.csv", "--review file/clips", "--jsonl -"],
)
def test_an_output_that_cannot_be_written_is_refused_before_counting(
    count, video, tmp_path, monkeypatch, options
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").mkdir()
    (tmp_path / "file").touch()
    status, result, _ = count(video, *options.split())
    assert (status, result) == (2, None)


NOISY_COUNTER = """
import os
class Noisy:
    def __init__(self, gate):
        print("from Python")
    def update(self, frame):
        os.write(1, b"from a library")
        return 0, 0
"""


def test_json_lines_hold_nothing_that_a_counter_prints(tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY_COUNTER)
    (tmp_path / "tracks.txt").write_text("1,1,90,90,20,20\n")
    options = "--size 320x320 --fps 30 --counter noisy.py:Noisy --jsonl -"
    command = [sys.executable, "-m", "pigsim", "count", "tracks.txt", *options.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert [json.loads(line)["type"] for line in done.stdout.splitlines()] == ["start", "result"]
    assert "from a library" in done.stderr
