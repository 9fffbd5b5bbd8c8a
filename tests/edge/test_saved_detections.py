"""Boxes from `detect` count as their video does, losses included."""

import json
from itertools import count as numbers

import pytest
from square_videos import steady_times, write_video

import pigsim

LINE = "320,110,0,110"


@pytest.fixture
def detect(cli, model):
    return lambda *arguments: cli("detect", "--model", model, "--line", LINE, *arguments)


@pytest.fixture
def counted(cli):
    def run(*arguments):
        done = cli("count", "--counter", "hmtc", "--json", "-", *arguments)
        return done.status, json.loads(done.out)

    return run


@pytest.mark.parametrize("name", ["boxes", "boxes.txt"])
def test_saved_boxes_keep_their_size_rate_and_line(detect, counted, model, video, tmp_path, name):
    detect(video, "--out", tmp_path / name)
    _, direct = counted(video, "--model", model, "--line", LINE)
    status, saved = counted(tmp_path / name)
    assert (status, saved["forward"], saved["backward"], saved["uncertain"]) == (0, 1, 3, False)
    for key in ("events", "frames", "fps", "line_px", "frame_size_px"):
        assert saved[key] == direct[key]


def test_what_was_wrong_with_a_line_is_not_held_against_another(count, counted, video, tmp_path):
    saving = "--no-crop", "--save-detections", tmp_path / "boxes"
    _, beside, _ = count(video, "--line", "200,96,320,96", *saving)
    assert any("beyond the end" in gap["reason"] for gap in beside["gaps"])
    assert counted(tmp_path / "boxes")[1]["uncertain"]
    _, across = counted(tmp_path / "boxes", "--line", LINE)
    assert (across["forward"], across["backward"], across["uncertain"]) == (1, 3, False)


def test_pigs_that_were_too_small_for_the_detector_stay_so(cli, model, counted, tmp_path):
    large = write_video(tmp_path / "large.mp4", rate=10, size=(640, 384))
    cli("detect", large, "--model", model, "--out", tmp_path / "boxes")
    info = tmp_path / "boxes/seqinfo.ini"
    assert "detectorScale=0.5\n" in info.read_text()
    info.write_text(info.read_text().replace("detectorScale=0.5", "detectorScale=0.2"))
    assert any("too small" in gap["reason"] for gap in counted(tmp_path / "boxes")[1]["gaps"])


@pytest.mark.parametrize("name", ["boxes", "boxes.txt"])
def test_the_boxes_of_a_cut_off_video_do_not_pass_for_whole(cli, detect, counted, tmp_path, name):
    whole = write_video(tmp_path / "whole.mkv")
    (tmp_path / "cut.mkv").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    detect(tmp_path / "cut.mkv", "--out", tmp_path / name)
    status, result = counted(tmp_path / name)
    assert (status, result["complete"], result["uncertain"]) == (2, False, True)
    assert "breaks off" in cli("count", tmp_path / name, "--counter", "hmtc").out
    detect(whole, "--out", tmp_path / name)
    assert counted(tmp_path / name)[1]["complete"]


def test_the_boxes_of_an_interrupted_run_do_not_pass_for_whole(settings, video, tmp_path):
    calls = numbers()
    pigsim.detect(video, tmp_path / "boxes", settings, should_stop=lambda: next(calls) > 40)
    assert not pigsim.count(tmp_path / "boxes", counter="hmtc").complete


def test_a_gap_in_the_video_makes_its_boxes_count_uncertain(count, counted, tmp_path):
    times_s = steady_times()
    video = write_video(
        tmp_path / "v.mp4", times_s[(abs(times_s - 2.5) > 0.2) & (abs(times_s - 0.7) > 0.2)]
    )
    _, of_video, _ = count(video, "--counter", "hmtc", "--save-detections", tmp_path / "boxes")
    status, result = counted(tmp_path / "boxes")
    assert (status, result["complete"], result["uncertain"]) == (0, True, True)
    assert len(result["gaps"]) == 2
    assert result["gaps"] == of_video["gaps"]


def test_saved_boxes_give_the_json_lines_of_their_video(cli, detect, model, video, tmp_path):
    def lines(*arguments):
        out = cli("count", *arguments, "--counter", "hmtc", "--jsonl", "-").out
        return [{**json.loads(line), "source": None} for line in out.splitlines()]

    detect(video, "--out", tmp_path / "boxes")
    assert lines(tmp_path / "boxes") == lines(video, "--model", model, "--line", LINE)


def test_the_summary_cannot_replace_the_boxes(detect, video, tmp_path):
    done = detect(video, "--out", tmp_path / "a.txt", "--json", tmp_path / "a.txt")
    assert (done.status, list(tmp_path.iterdir())) == (2, [])


def test_a_loss_is_noted_without_replacing_a_sequences_description(detect, counted, tmp_path):
    times_s = steady_times()
    write_video(tmp_path / "video.mp4", times_s[(times_s < 2.3) | (times_s > 2.7)])
    description = "[Sequence]\nframeRate=30\nimWidth=320\nimHeight=192\nfarm=north\n"
    (tmp_path / "seqinfo.ini").write_text(description)
    detect(tmp_path, "--out", tmp_path)
    assert (tmp_path / "seqinfo.ini").read_text() == description
    assert counted(tmp_path)[1]["uncertain"]


def test_a_labelled_folder_keeps_its_description(detect, counted, video, tmp_path):
    (tmp_path / "gt").mkdir()
    (tmp_path / "gt" / "gt.txt").write_text("1,1,90,90,20,20,1,1,1\n")
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nfarm=north\n")
    detect(video, "--out", tmp_path)
    assert "north" in (tmp_path / "seqinfo.ini").read_text()
    assert counted(tmp_path)[1]["backward"] == 3
