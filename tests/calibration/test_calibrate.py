import json

import numpy as np
import pytest
from matplotlib.image import imread

import pigsim
from pigsim.api.calibrate import calibrate
from pigsim.counting.errors import InputError
from pigsim.counting.io.box_files import write_boxes
from pigsim.counting.tables import Frames, Tracks
from pigsim.sim.casting import mean_length_m
from pigsim.sim.catalogue import load_scenario, load_scenarios
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

CAMERA = {"frame_size_px": (1280, 720), "fps": 10}
QUICK = {"weight_kg": 30, "workers": 1, "budget": 200, "counters": ()}
CORRIDOR = with_settings(
    Scenario(duration_s=120, ends_when_empty=True),
    {
        "camera": {"width_px": 1280, "height_px": 720, "fps": 10, "view_m": 3.3, "flow_deg": 170},
        "corridor.width_m": 1.3,
        "gate.position": 0.5,
        "herd": {"pigs": 50, "pigs_in_view": 5, "weight_kg": 30, "speed_m_s": 1.2},
        "behaviour": {"turn_back_share": 0, "baulk_share": 0, "oscillate_share": 0},
        "detector": {"miss_share": 0.1, "drift": 0.04, "double_share": 0, "phantoms_in_view": 0},
    },
)


@pytest.fixture(scope="module")
def clip():
    return simulate(CORRIDOR, 4321)


@pytest.fixture(scope="module")
def log(clip, tmp_path_factory):
    path = tmp_path_factory.mktemp("recordings") / "east corridor.txt"
    write_boxes(path, clip.observed)
    return path


@pytest.fixture(scope="module")
def calibration(clip, log):
    tally = clip.truth.forward, clip.truth.backward
    more = {"budget": 600, "counters": ["hmtc"], "tally": tally}
    return calibrate(log, **CAMERA, **QUICK | more)


def test_detections_alone_give_back_the_herd_and_the_detectors_errors(calibration):
    def in_lengths(scenario):
        metres = scenario.camera.view_m, scenario.corridor.width_m, scenario.herd.speed_m_s
        return np.array(metres) / mean_length_m(scenario.herd)

    found = calibration.scenario
    assert in_lengths(found) == pytest.approx(in_lengths(CORRIDOR), rel=0.2)
    assert found.camera.flow_deg == pytest.approx(170, abs=2)
    assert 0.04 < found.detector.miss_share < 0.25
    jitter = next(each for each in calibration.agreements if each.measure.startswith("Jitter"))
    assert jitter.simulated == pytest.approx(jitter.real, rel=0.15)
    assert max(found.detector.double_share, found.behaviour.turn_back_share) < 0.03
    assert sum(not each.agrees for each in calibration.agreements) <= 3


def test_the_back_test_predicts_how_accuracy_falls_with_the_frame_rate(calibration):
    predictions = calibration.predictions
    assert [round(each.fps, 1) for each in predictions] == [10, 5, 3.3, 2]
    assert predictions[0].found > 0.85 > 0.4 > predictions[-1].found
    assert calibration.mean_miss < 0.08
    assert sum(each.holds for each in predictions) >= 3


def test_variants_differ_most_in_what_the_log_cannot_settle(calibration):
    settings = {each.key: each for each in calibration.fit.settings}
    drift, pause = settings["detector.drift"], settings["behaviour.pause_s"]
    assert (drift.is_settled, pause.is_settled) == (True, False)
    assert drift.most / drift.least < pause.most / pause.least


def test_the_command_writes_variants_that_compare_scores_as_predicted(cli, log, tmp_path):
    out, camera = tmp_path / "east.toml", ("--size", "1280x720", "--fps", 10)
    quick = ("--weight", 30, "--budget", 200, "--counter", "line", "--workers", 2)
    result = json.loads(cli("calibrate", log, *camera, *quick, "--out", out, "--json", "-").out)
    assert result["scenario"]["name"] == "east corridor"
    assert len(load_scenarios(out)) == len(result["variants"]) > 8
    assert load_scenario(out).name == "east corridor/best"
    cli("simulate", out, "--out", tmp_path / "clip")
    assert (tmp_path / "clip" / "seqinfo.ini").is_file()
    assert imread(tmp_path / "east.fit.png")[..., :3].std() > 0.1
    # Neither the counters nor the tally reach the fit.
    untested = calibrate(log, **CAMERA, **QUICK, tally=(7, 7))
    assert untested.variants == load_scenarios(out)
    assert (result["truth"]["source"], untested.truth_source) == ("count", "tally")
    slowest = result["back_test"][-1]
    (standing,) = pigsim.compare(out, "line", settings={"camera.fps": slowest["fps"]}).standings
    assert standing.score.accuracy == slowest["predicted"]
    assert list(standing.accuracy_interval) == slowest["interval"]


def test_tracks_leave_the_detector_alone_and_a_line_drawn_the_other_way_keeps_its_forward(
    clip, tmp_path
):
    write_boxes(tmp_path / "tracks.txt", clip.perfect)
    line = (*clip.gate.end_px, *clip.gate.start_px)
    scenario = calibrate(tmp_path / "tracks.txt", line, **CAMERA, **QUICK).scenario
    assert (scenario.detector, scenario.faults) == (Scenario().detector, None)
    assert scenario.herd.oncoming_share > 0.9
    assert simulate(scenario, 0).gate.line_px == pytest.approx(line, abs=10)


def test_a_line_with_no_room_for_a_pig_beyond_it_is_refused(log):
    with pytest.raises(InputError, match="too near the edge"):
        calibrate(log, (40, 0, 40, 720), **CAMERA, **QUICK)


def test_a_video_is_detected_first(tmp_path):
    pytest.importorskip("av")
    small = {"camera.width_px": 480, "camera.height_px": 270, "herd.pigs": 12}
    pigsim.simulate(with_settings(CORRIDOR, small), out=tmp_path / "clip", video=True)
    calibration = calibrate(tmp_path / "clip" / "video.mp4", **QUICK)
    assert calibration.truth.forward == pytest.approx(12, abs=1)
    assert calibration.scenario.camera.flow_deg == pytest.approx(170, abs=3)


def test_motion_that_no_herd_makes_is_reported_as_unlike(cli, tmp_path):
    angle = np.arange(300)[:, None] / 5 + np.arange(6)
    centres = np.stack([640 + 250 * np.cos(angle), 360 + 250 * np.sin(angle)], -1).reshape(-1, 2)
    boxes, ids = np.hstack([centres - 100, centres + 100]), np.tile(np.arange(6), 300)
    write_boxes(
        tmp_path / "ring.txt", Tracks(Frames.steady(10, [6] * 300), boxes, ids * 0 + 1, ids)
    )
    options = ("--size", "1280x720", "--fps", 10, "--budget", 200, "--counter", "line")
    finished = cli("calibrate", tmp_path / "ring.txt", *options, "--out", tmp_path / "ring.toml")
    assert "could not match" in finished.out
    assert "NO" in next(row for row in finished.out.splitlines() if row.startswith("Sideways"))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("", [], "has no rows"),
        ("1,-1,10,10,50,50,0.9", [], "too few pigs"),
        ("".join(f"{n},1,300,300,80,50\n" for n in range(1, 99)), [], "too few pigs"),
        ("".join(f"{n},1,{9 * n},300,5,5\n" for n in range(1, 99)), [], "30 m of floor"),
        ("1,1,10,10,50,50", ["--weight", "0"], "weight_kg"),
        ("1,1,10,10,50,50", ["--budget", "5"], "budget"),
        ("1,1,10,10,50,50\n2,1,12,10,50,50", ["--tracker", "sort"], "Remove --tracker"),
        ("1,1,10,10,50,50", ["--model", "mine.onnx"], "Remove --model"),
        ("1,1,10,10,50,50", ["--plot", "fit.txt"], ".png"),
        ("1,1,10,10,50,50", ["--out", "tracks.txt"], ".toml"),
        ("1,1,10,10,50,50", ["--json", "tracks.txt"], "also an input"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(
    cli, tmp_path, monkeypatch, rows, options, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tracks.txt").write_text(rows)
    common = ["--size", "1280x720", "--fps", 10]
    common += [] if "--out" in options else ["--out", "fit.toml"]
    finished = cli("calibrate", "tracks.txt", *common, *options)
    assert finished.status == 2
    assert message in " ".join(finished.err.split())
    assert [path.name for path in tmp_path.iterdir()] == ["tracks.txt"]


def test_a_real_pen_is_not_taken_for_a_corridor(real_data):
    pen = real_data / "pen-videos" / "20230601_144511"
    agreements = calibrate(pen, frame_size_px=(640, 480), fps=6, **QUICK).agreements
    assert sum(not each.agrees for each in agreements) >= 5


def test_the_real_corridors_overlap_steps_and_speeds_are_matched(real_data):
    log = real_data / "piglet-corridor" / "output.csv"
    fit = calibrate(log, frame_size_px=(1280, 720), fps=12, budget=300, counters=()).fit
    for name in ("overlap", "step", "passing_speed"):
        real, simulated = (
            np.quantile(side.samples[name], [0.5, 0.9]) for side in (fit.real, fit.simulated)
        )
        assert simulated == pytest.approx(real, rel=0.2)
