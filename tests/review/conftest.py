import shutil

import pytest
import square_videos
from reviews import reviewing

from pigsim.edge.settings import VideoSettings


@pytest.fixture(scope="session")
def squares_model(tmp_path_factory):
    return VideoSettings(square_videos.write_detector(tmp_path_factory.mktemp("model") / "m.onnx"))


@pytest.fixture(scope="session")
def _prepared(tmp_path_factory, squares_model):
    folder = tmp_path_factory.mktemp("prepared")
    video = square_videos.write_video(folder / "ramp.mp4", rate=15)
    with reviewing([video], (0, 96, 320, 96), video=squares_model):
        return folder


@pytest.fixture
def ramp(_prepared, tmp_path, monkeypatch):
    """The video of squares with its boxes saved, in the working folder."""
    shutil.copytree(_prepared, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return "ramp.mp4"
