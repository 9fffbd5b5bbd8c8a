"""Folders in which only every third frame has labels or detections."""

import numpy as np
import pytest

import pigsim
from pigsim.counting.errors import InputError
from pigsim.counting.gate import GateSpec
from pigsim.counting.io.layout import BoxLayout
from pigsim.harness.calibration.fit import sampled
from pigsim.harness.calibration.herd_samples import Ruler
from pigsim.inputs.corridor_logs import saved_log
from pigsim.inputs.sources import resolve_source
from pigsim.inputs.stages import tracker_factory
from pigsim.sim.clip import Clip
from pigsim.sim.scenario import Scenario
from pigsim.sim.truth import Truth


@pytest.fixture
def folder(tmp_path):
    pigsim.simulate(Scenario(duration_s=25), out=tmp_path / "clip")
    return tmp_path / "clip"


def thin(path, offset=0):
    rows = path.read_text().splitlines(keepends=True)
    path.write_text("".join(row for row in rows if int(row.partition(",")[0]) % 3 == offset))


def mota(folder):
    return pigsim.compare(folder, "hmtc", tracking=True).tracking["bytetrack"].mota


def test_tracks_in_unlabelled_frames_are_not_false(folder):
    whole = mota(folder)
    thin(folder / "gt" / "gt.txt")
    assert mota(folder) == pytest.approx(whole, abs=0.03)


def test_detections_in_unlabelled_frames_are_not_false(folder):
    thin(folder / "gt" / "gt.txt")
    log = saved_log(resolve_source(folder), GateSpec(), BoxLayout())
    clip = Clip("", 0, log.gate, Truth.of_tally(0, 0, 0, 0), log.boxes, log.labels)
    ruler = Ruler(log.gate, np.array([0.0, 1.0]), 170)
    assert sampled(clip, ruler, tracker_factory("corridor"), True).samples["is_false"].mean() < 0.2


def test_labels_and_detections_of_different_frames_are_refused(folder):
    thin(folder / "gt" / "gt.txt")
    thin(folder / "det" / "det.txt", offset=1)
    with pytest.raises(InputError, match="different frames"):
        pigsim.calibrate(folder)


def test_a_tracker_is_told_the_rate_of_the_frames_that_it_gets(folder):
    class Stop:
        def __init__(self, gate):
            raise InputError(f"{gate.fps:g} fps")

        def update(self, frame): ...

    thin(folder / "det" / "det.txt")
    with pytest.raises(InputError, match="10 fps"):
        pigsim.calibrate(folder / "det" / "det.txt", tracker=Stop)
