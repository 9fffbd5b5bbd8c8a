import json
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
import square_videos

from pigsim.edge.log.event_log import EventLog
from pigsim.edge.outputs.drawing import Painter
from pigsim.edge.settings import VideoSettings


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return square_videos.write_detector(tmp_path_factory.mktemp("model") / "squares.onnx")


@pytest.fixture(scope="session")
def settings(model):
    return VideoSettings(model)


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    return square_videos.write_video(tmp_path_factory.mktemp("video") / "squares.mp4")


@pytest.fixture
def count(cli, model):
    """Run `pigsim count` with the model for squares. Gives the exit status, JSON and errors."""

    def run(*arguments):
        usual = {"--model": model, "--line": square_videos.LINE}
        added = [word for pair in usual.items() if pair[0] not in arguments for word in pair]
        done = cli("count", *added, "--json", "-", *arguments)
        return done.status, json.loads(done.out or "null"), done.err

    return run


@pytest.fixture
def clock(monkeypatch):
    """Time passes only as `monotonic_s` is raised. `zero_at` sets the computer's clock."""
    clock = SimpleNamespace(monotonic_s=500.0, zero_at=1.9e9)
    monkeypatch.setattr(time, "monotonic", lambda: clock.monotonic_s)
    monkeypatch.setattr(time, "time", lambda: clock.zero_at + clock.monotonic_s)
    return clock


@pytest.fixture
def log(tmp_path):
    with closing(EventLog(tmp_path / "log.sqlite", create=True)) as log:
        yield log


@pytest.fixture
def captions(monkeypatch):
    """Those of every frame that is painted."""
    written, paint = [], Painter.paint

    def noting(self, picture, xyxy_px, ids, caption):
        written.append(caption)
        return paint(self, picture, xyxy_px, ids, caption)

    monkeypatch.setattr(Painter, "paint", noting)
    return written
