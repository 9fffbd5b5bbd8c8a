import json

import pytest
import square_videos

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
