import json

import numpy as np
import pytest
from square_videos import LINE, TOTALS, steady_times, write_video

from pigsim.counting.tables import Detections, Frames
from pigsim.edge.backends.open_vino import OpenVinoNetwork
from pigsim.harness.scoring.agreement import agreement


def test_the_profile_has_the_papers_six_stages(cli, model, video, tmp_path):
    done = cli("profile", video, "--model", model, "--runs", 1, "--json", tmp_path / "p.json")
    result = json.loads((tmp_path / "p.json").read_text())
    assert list(result["stages_ms"]) == [
        "decode",
        "preprocess",
        "inference",
        "postprocess",
        "tracking",
        "counting",
    ]
    assert result["latency_ms"] == pytest.approx(sum(result["stages_ms"].values()))
    assert min(*result["stages_ms"].values(), result["fps"], result["memory_mb"]) > 0
    assert "32.87" in done.out


def test_a_video_shorter_than_the_warm_up_cannot_be_profiled(cli, model, tmp_path):
    video = write_video(tmp_path / "short.mp4", steady_times(duration_s=0.5))
    assert "warm-up" in cli("profile", video, "--model", model).err


def test_acceptance_finds_that_the_cpu_back_ends_agree(cli, model, video, tmp_path):
    options = ("--model", model, "--line", LINE, "--backend", "openvino")
    done = cli("accept", video, *options, "--json", tmp_path / "a.json")
    result = json.loads((tmp_path / "a.json").read_text())
    assert tuple(result["counts"]) == tuple(result["reference_counts"]) == TOTALS
    assert "pass  boxes agree" in done.out


def test_acceptance_fails_a_back_end_that_moves_boxes(cli, model, video, monkeypatch):
    run = OpenVinoNetwork.run
    shift = np.array([5, 0, 0, 0, 0], np.float32)[:, None]
    monkeypatch.setattr(OpenVinoNetwork, "run", lambda self, batch: run(self, batch) + shift)
    done = cli("accept", video, "--model", model, "--line", LINE, "--backend", "openvino")
    assert done.status == 1
    assert "FAIL  boxes agree" in done.out


def test_acceptance_replaces_no_engine_unasked(cli, model, video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "squares.engine").write_text("mine")
    done = cli("accept", video, "--model", model, "--backend", "tensorrt")
    assert "add --force" in done.err


def test_acceptance_refuses_a_live_source(cli, model):
    assert "Give a recording" in cli("accept", "-", "--model", model).err


def test_agreement_counts_what_either_side_misses():
    def detections(boxes, scores):
        return Detections(Frames.steady(30, [len(boxes)]), np.array(boxes, float), np.array(scores))

    first = detections([[0, 0, 10, 10], [50, 0, 60, 10]], [0.9, 0.9])
    second = detections([[0, 0, 10, 8], [90, 0, 99, 10]], [0.2, 0.9])
    assert agreement(first, second) == pytest.approx((3, 1 / 3, 0.8))
