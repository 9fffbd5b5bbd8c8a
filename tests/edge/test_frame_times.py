"""The file of times that goes with MOTChallenge boxes."""

import numpy as np
import pytest

from pigsim.counting.errors import InputError
from pigsim.counting.io.box_files import read_boxes, write_boxes
from pigsim.counting.tables import Detections, Frames


def detections(frames):
    return Detections(
        frames, np.tile([1.0, 2, 30, 40], (frames.row_count, 1)), np.ones(frames.row_count)
    )


UNEVEN = Frames.of_sizes([0, 1, 5, 6], [0, 0.04, 0.3, 0.31], [1, 0, 2, 0])


def test_dropped_and_empty_frames_stay_different(tmp_path):
    write_boxes(tmp_path / "det.txt", detections(UNEVEN))
    frames = read_boxes(tmp_path / "det.txt", 30).frames
    for column in ("index", "time_s", "sizes"):
        assert getattr(frames, column).tolist() == getattr(UNEVEN, column).tolist()


def test_steady_frames_need_no_times_and_remove_earlier_ones(tmp_path):
    write_boxes(tmp_path / "det.txt", detections(UNEVEN))
    write_boxes(tmp_path / "det.txt", detections(Frames.steady(25, [1, 0, 2])))
    assert [path.name for path in tmp_path.iterdir()] == ["det.txt"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frame,time_s\n1,0\n", "no time for frame 6"),
        ("frame,time_s\n6,0\n1,1\n", "in order"),
        ("frame,time_s\n1,0\n6,nan\n", "a time for each frame"),
        ("frame;time_s\n1;0\n", "header"),
        ("", "header"),
    ],
)
def test_times_that_do_not_fit_are_refused(tmp_path, text, message):
    write_boxes(tmp_path / "det.txt", detections(UNEVEN))
    (tmp_path / "det.times.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_boxes(tmp_path / "det.txt", 30)


def test_boxes_of_a_cropped_picture_are_not_counted_beyond_the_crop(cli, model, video, tmp_path):
    out = tmp_path / "boxes"
    assert (
        cli("detect", video, "--out", out, "--model", model, "--line", "20,96,100,96").status == 0
    )
    assert "forward 2," in cli("count", out, "--line", "20,90,110,90").out
    status, _, err = cli("count", out, "--line", "0,96,320,96")
    assert (status, "--no-crop" in err) == (2, True)
