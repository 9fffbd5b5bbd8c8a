import json
import shlex
import shutil
import sys

import pytest
from square_videos import steady_times, write_video

import pigsim
from pigsim.adapters.video_command import VideoCommand
from pigsim.api.compare_video import compare_video
from pigsim.counting.errors import InputError
from pigsim.harness.trials.trial import run_video_trial

PYTHON = shlex.quote(sys.executable)


def test_real_videos_are_scored_by_their_totals(settings, video, tmp_path):
    for name in ("right.mp4", "one more; rm.mp4"):
        shutil.copy(video, tmp_path / name)
    sheet = tmp_path / "totals.csv"
    sheet.write_text("log,forward,backward\nright.mp4,3,1\none more; rm.mp4,4,1\n")
    theirs = f"""{PYTHON} -c "import os, sys; assert os.path.isfile(sys.argv[1]); print(2, 1)" """
    broken = f"{PYTHON} -c 'exit(3)' {{video}}"
    comparison = compare_video(
        sheet,
        "hmtc",
        commands=[theirs, broken],
        video=settings,
        line=(0, 96, 320, 96),
        keep=tmp_path / "kept",
    )
    ours = comparison.total("hmtc")
    assert (ours.tp_forward, ours.fn_forward, ours.tp_backward, ours.errors) == (6, 1, 2, 1)
    assert ours.accuracy == pytest.approx(1 - 1 / 9)
    assert comparison.total(theirs).errors == 3
    assert "status 3" in comparison.trials[0].outcomes[broken].failure
    assert pigsim.count(tmp_path / "kept/right-mp4-0").net == 2


def test_kept_boxes_are_not_counted_beyond_what_was_looked_at(settings, video, tmp_path):
    shutil.copy(video, tmp_path / "v.mp4")
    (tmp_path / "totals.csv").write_text("log,forward,backward\nv.mp4,2,0\n")
    compare_video(tmp_path / "totals.csv", video=settings, line=(20, 96, 100, 96), keep=tmp_path)
    with pytest.raises(InputError, match="reaches beyond"):
        pigsim.count(tmp_path / "v-mp4-0", (0, 96, 320, 96))


def test_kept_boxes_keep_the_gaps_of_their_video(settings, tmp_path):
    write_video(tmp_path / "v.mp4", [t if t < 2 else t + 5 for t in steady_times(30)])
    (sheet := tmp_path / "totals.csv").write_text("log,forward,backward\nv.mp4,3,1\n")
    (trial,) = compare_video(sheet, video=settings, keep=tmp_path).trials
    assert trial.gaps
    assert set(trial.gaps) <= set(pigsim.count(tmp_path / "v-mp4-0").gaps)


def test_kept_boxes_replace_only_earlier_ones(settings, video, tmp_path):
    shutil.copy(video, tmp_path / "v.mp4")
    (sheet := tmp_path / "totals.csv").write_text("log,forward,backward\nv.mp4,2,0\n")
    for _ in range(2):
        compare_video(sheet, video=settings, keep=tmp_path)
    (tmp_path / "v-mp4-0/det/det.txt").write_text("1,-1,5,5,20,20,0.9\n")
    with pytest.raises(InputError, match="add --force"):
        compare_video(sheet, video=settings, keep=tmp_path)


def test_a_damaged_video_is_not_scored(settings, tmp_path):
    data = write_video(tmp_path / "v.mkv").read_bytes()
    (tmp_path / "v.mkv").write_bytes(data[: len(data) // 2])
    (tmp_path / "totals.csv").write_text("log,forward,backward\nv.mkv,3,1\n")
    with pytest.raises(InputError, match="damaged"):
        compare_video(tmp_path / "totals.csv", video=settings)


def test_a_rendered_scenario_is_counted_exactly_by_the_bundled_detector(cli, tmp_path):
    small = ("duration_s=8", "totals.forward=3", "totals.backward=0", "camera.fps=15")
    small += ("camera.width_px=640", "camera.height_px=360")
    changes = [word for setting in small for word in ("--set", setting)]
    done = cli("compare", "paper/1", "--video", *changes, "--keep", tmp_path, "--json", "-")
    (ours,) = json.loads(done.out)["counters"]
    assert (done.status, ours["required"], ours["errors"]) == (0, 3, 0)
    assert pigsim.count(tmp_path / "paper-1-0").net == 3


def test_kept_boxes_say_how_small_the_detector_saw_the_pigs(settings, tmp_path):
    write_video(tmp_path / "v.mp4", rate=10, size=(640, 384))
    (sheet := tmp_path / "totals.csv").write_text("log,forward,backward\nv.mp4,3,1\n")
    compare_video(sheet, video=settings, keep=tmp_path)
    assert "detectorScale=0.5\n" in (tmp_path / "v-mp4-0/seqinfo.ini").read_text()


def test_a_one_way_program_that_crashes_misses_only_its_own_direction(video):
    clip = pigsim.simulate("paper/7", 0)
    program = VideoCommand([sys.executable, "-c", "exit(3)", "{video}"], 60, counts="forward")
    outcome = run_video_trial(clip, video, [], {"broken": program}).outcomes["broken"]
    assert "status 3" in outcome.failure
    assert clip.truth.backward > 0
    assert outcome.score.fn_forward > outcome.score.fn_backward == 0
