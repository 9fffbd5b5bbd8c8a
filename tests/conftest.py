import os
from pathlib import Path
from typing import NamedTuple

import pytest
from browsers import Screen, chromium
from hypothesis import HealthCheck, settings

from pigsim.cli.main import main

# Test workers share the cores, and torch's threads spin while they wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("YOLO_OFFLINE", "true")
os.environ.setdefault("YOLO_AUTOINSTALL", "false")
# Output must not wrap by the terminal that the tests are run from.
os.environ["COLUMNS"] = "160"

settings.register_profile(
    "pigsim",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("pigsim")


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def failures_folder(tmp_path, monkeypatch):
    """Where the input of a counter that fails is saved."""
    monkeypatch.setenv("PIGSIM_FAILURES", str(tmp_path / "failures"))
    return tmp_path / "failures"


@pytest.fixture
def cli(capsys):
    """Run a pigsim command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Finished(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def real_data():
    """Real photos, videos and detections, which are kept beside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no real data beside the repository")
    return folder


@pytest.fixture(scope="session")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def screen(browser):
    yield (screen := Screen(browser))
    screen.close()
