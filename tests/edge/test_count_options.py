"""`count` and `detect` refuse options that they would ignore, and outputs that would do harm."""

import shutil
from pathlib import Path

import pytest
from square_videos import LINE

BOXES = ("boxes.txt", "--size", "320x192", "--fps", 30)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, video):
    monkeypatch.chdir(tmp_path)
    Path("boxes.txt").write_text("".join(f"{n + 1},7,90,{3 * n},30,30,1\n" for n in range(50)))
    for name in ("rec1.mp4", "rec2.mp4"):
        shutil.copy(video, name)


@pytest.mark.parametrize(
    "option",
    [
        ("--tracker", "sort"),
        ("--min-score", 0.5),
        ("--max-fps", 10),
        ("--no-crop",),
        ("--input-size", "64x64"),
        ("--annotate", "seen.mp4"),
        ("--batch", "one"),
        ("--batch-video", "5"),
    ],
)
def test_an_option_that_a_file_of_tracks_cannot_use_is_refused(cli, option):
    assert cli("count", *BOXES).status == 0
    refused = cli("count", *BOXES, *option)
    assert refused.status == 2
    assert option[0] in refused.err


@pytest.mark.parametrize(
    "option",
    [
        ("--size", "640x384"),
        ("--fps", 10),
        ("--columns", "frame,left,top,width,height"),
        ("--reid", "boxes.txt"),
        ("--events", "events.csv", "--preview", "line.png"),
    ],
)
def test_an_option_that_a_video_cannot_use_is_refused(count, option):
    status, _, message = count("rec1.mp4", *option)
    assert status == 2
    assert option[0] in message


def test_a_size_and_rate_that_agree_with_the_video_are_accepted(count):
    assert count("rec1.mp4", "--size", "320x192", "--fps", 30)[0] == 0


@pytest.mark.parametrize(
    "option", ["--json", "--jsonl", "--events", "--annotate", "--save-detections", "--log"]
)
def test_an_option_that_swallows_the_first_recording_leaves_it_whole(cli, model, video, option):
    refused = cli("count", "--model", model, option, "rec1.mp4", "rec2.mp4")
    assert refused.status == 2
    assert "--force" in refused.err
    assert Path("rec1.mp4").read_bytes() == video.read_bytes()


@pytest.mark.parametrize(
    "outputs",
    [
        ("--json", "r.json", "--jsonl", "r.jsonl", "--events", "r.csv", "--annotate", "r.mp4"),
        ("--save-detections", "saved", "--review", "clips"),
        ("--preview", "line.jpg"),
    ],
)
def test_a_command_may_be_run_again_over_its_own_outputs(cli, model, outputs):
    for _ in range(2):
        assert cli("count", "rec1.mp4", "--model", model, "--line", LINE, *outputs).status == 0


def test_force_replaces_a_strangers_file_and_never_an_input(cli, model):
    command = "detect", "rec1.mp4", "--model", model, "--out"
    assert cli(*command, "boxes.txt").status == 2
    assert cli(*command, "boxes.txt", "--force").status == 0
    assert ",-1,-1,-1" in Path("boxes.txt").read_text()
    assert "also an input" in cli(*command, "rec1.mp4", "--force").err


def test_the_line_that_was_used_is_printed(cli):
    assert "line 0,64,320,64, where forward is down the picture" in cli("count", *BOXES).out
    assert "where forward is up" in cli("count", *BOXES, "--line", "320,64,0,64").out
