import json

import numpy as np
import pytest
from matplotlib.image import imread

from pigsim.api.calibrate import calibrate
from pigsim.counting.io.box_files import write_boxes
from pigsim.counting.tables import Detections, Frames, Tracks
from pigsim.harness.calibration.detector_samples import detector_samples
from pigsim.sim.catalogue import load_scenario
from pigsim.sim.recorded import write_clip
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import plain_values, with_settings
from pigsim.sim.simulate import simulate

# Each is far from its default, and comes with how closely five minutes of footage give it back.
KNOWN = {
    "camera.view_m": (4.5, 0.15),
    "camera.flow_deg": (170, 2),
    "camera.offset_m": (0.2, 0.04),
    "corridor.width_m": (1.9, 0.1),
    "gate.position": (0.45, 0.01),
    "herd.pigs_in_view": (5, 0.7),
    "herd.speed_m_s": (1.2, 0.1),
    "herd.weight_spread": (0.25, 0.05),
    "behaviour.pauses_per_min": (12, 5),
    "behaviour.turn_back_share": (0.25, 0.1),
    "detector.miss_share": (0.1, 0.025),
    "detector.miss_s": (0.35, 0.1),
    "detector.drift": (0.05, 0.005),
    "detector.drift_s": (0.4, 0.1),
    "detector.double_share": (0.02, 0.015),
    "detector.phantoms_in_view": (0.7, 0.15),
}
CAMERA = {"frame_size_px": (1280, 720), "fps": 10}
CORRIDOR = with_settings(
    Scenario(duration_s=300),
    {
        "camera": {"width_px": 1280, "height_px": 720, "fps": 10},
        "herd.weight_kg": 30,
        "detector.scores": "noisy",
        "detector.drifts": "heavy-tailed",
        **{key: value for key, (value, _) in KNOWN.items()},
    },
)


@pytest.fixture(scope="module")
def clip():
    return simulate(CORRIDOR, 4321)


@pytest.fixture(scope="module")
def folder(clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings") / "east corridor"
    write_clip(clip, folder)
    return folder


@pytest.fixture(scope="module")
def calibration(folder):
    return calibrate(folder, weight_kg=30, workers=1)


def setting(scenario, key):
    section, name = key.split(".")
    return plain_values(scenario)[section][name]


@pytest.mark.parametrize("key", KNOWN)
def test_known_settings_are_recovered(calibration, key):
    value, tolerance = KNOWN[key]
    assert abs(setting(Scenario(), key) - value) > tolerance
    assert setting(calibration.scenario, key) == pytest.approx(value, abs=tolerance)


def test_the_form_of_the_detectors_errors_is_recovered_and_every_measure_agrees(calibration):
    detector = calibration.scenario.detector
    assert (detector.scores, detector.drifts) == ("noisy", "heavy-tailed")
    assert [each.measure for each in calibration.agreements if not each.agrees] == []


def test_the_command_writes_a_scenario_that_runs_and_a_plot(cli, folder, calibration, tmp_path):
    out = tmp_path / "east.toml"
    finished = cli("calibrate", folder, "--weight", 30, "--out", out, "--json", "-", "--workers", 2)
    assert load_scenario(out) == calibration.scenario
    assert json.loads(finished.out)["scenario"]["name"] == "east corridor"
    assert imread(tmp_path / "east.fit.png")[..., :3].std() > 0.1
    assert cli("compare", out, "--seeds", 1, "--counter", "hmtc").status == 0


def test_detections_alone_give_the_herd_and_leave_the_detector(clip, tmp_path):
    write_boxes(tmp_path / "log.txt", clip.observed)
    scenario = calibrate(tmp_path / "log.txt", weight_kg=30, **CAMERA).scenario
    assert scenario.detector == Scenario().detector
    assert (scenario.gate.position, scenario.gate.tilt_deg) == (0.5, 0)
    for key in ("camera.view_m", "camera.flow_deg", "herd.speed_m_s", "herd.pigs_in_view"):
        assert setting(scenario, key) == pytest.approx(KNOWN[key][0], abs=2 * KNOWN[key][1])


def test_a_line_drawn_the_other_way_keeps_its_forward(clip, tmp_path):
    write_boxes(tmp_path / "tracks.txt", clip.perfect)
    line = (*clip.gate.end_px, *clip.gate.start_px)
    scenario = calibrate(tmp_path / "tracks.txt", line, weight_kg=30, **CAMERA).scenario
    assert scenario.herd.oncoming_share > 0.9
    assert simulate(scenario, 0).gate.line_px == pytest.approx(line, abs=5)


def test_motion_that_no_herd_makes_is_reported_as_unlike(cli, tmp_path):
    angle = np.arange(300)[:, None] / 5 + np.arange(6)
    centres = np.stack([640 + 250 * np.cos(angle), 360 + 250 * np.sin(angle)], -1).reshape(-1, 2)
    boxes, ids = np.hstack([centres - 50, centres + 50]), np.tile(np.arange(6), 300)
    write_boxes(
        tmp_path / "ring.txt", Tracks(Frames.steady(10, [6] * 300), boxes, ids * 0 + 1, ids)
    )
    options = ("--size", "1280x720", "--fps", 10, "--out", tmp_path / "ring.toml")
    finished = cli("calibrate", tmp_path / "ring.txt", *options)
    assert "could not match" in finished.out
    assert "NO" in next(row for row in finished.out.splitlines() if row.startswith("Time in view"))


def test_each_kind_of_detector_error_is_told_apart():
    lefts = [0, 200, 400, 500, 800]
    pigs = [[left, 0, left + 100, 100] for left in lefts]
    truth = Tracks(Frames.steady(10, [5, 5]), pigs * 2, [1] * 10, [1, 2, 3, 4, 5] * 2)
    right, part, both, phantom = pigs[0], [0, 0, 40, 100], [395, 0, 610, 100], [0, 500, 90, 590]
    found = [right, part, both, phantom, pigs[4]]
    samples = detector_samples(truth, Detections(truth.frames, found * 2, [0.9] * 10))
    assert samples["is_missed"].tolist() == [0, 1, 0, 0, 0] * 2
    assert samples["is_merged"].tolist() == [0, 0, 1, 1, 0] * 2
    assert samples["doubles"].tolist() == samples["phantoms"].tolist() == [1, 1]
    assert samples["miss_s"].tolist() == [0.2]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("", [], "has no rows"),
        ("1,-1,10,10,50,50,0.9", [], "too few pigs"),
        ("".join(f"{n},1,300,300,80,50\n" for n in range(1, 99)), [], "too few pigs"),
        ("".join(f"{n},1,{9 * n},300,5,5\n" for n in range(1, 99)), [], "30 m of floor"),
        ("1,1,10,10,50,50", ["--weight", "0"], "weight_kg"),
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
    common = ("--size", "1280x720", "--fps", 10, "--out", "fit.toml")
    finished = cli("calibrate", "tracks.txt", *common, *options)
    assert finished.status == 2
    assert message in " ".join(finished.err.split())
    assert [path.name for path in tmp_path.iterdir()] == ["tracks.txt"]


def test_a_real_pen_gives_its_pigs_size_and_is_not_taken_for_a_corridor(real_data):
    pen = real_data / "pen-videos" / "20230601_144511"
    agreements = calibrate(pen, frame_size_px=(640, 480), fps=6).agreements
    agrees = {each.measure: each.agrees for each in agreements}
    assert agrees["Body length, px"]
    assert not agrees["Sideways share of motion"]
