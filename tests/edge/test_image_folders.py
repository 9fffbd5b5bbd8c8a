"""Folders of images as cameras and people leave them."""

import cv2
import numpy as np
import PIL.Image
import pytest
from square_videos import TOTALS, scene, steady_times

from pigsim.counting.errors import InputError
from pigsim.counting.io.file_names import images_in
from pigsim.edge.sources.photos import read_image

_ORIENTATION = 0x0112


@pytest.fixture
def folder(tmp_path):
    for number, time_s in enumerate(steady_times(15), 1):
        cv2.imwrite(str(tmp_path / f"frame{number}.PNG"), scene(time_s))
    return tmp_path


def test_frames_are_counted_in_the_order_of_their_numbers(count, folder):
    for stray in ("._frame1.PNG", "Thumbs.db"):
        (folder / stray).write_bytes(b"left by a file manager")
    cv2.imwrite(str(folder / "line.png"), scene(0, walkers=()))
    status, result, _ = count(folder, "--fps", "15")
    assert (status, result["forward"], result["backward"]) == (0, *TOTALS)
    assert (result["frames"], result["uncertain"]) == (61, False)


def test_with_a_rate_images_are_looked_at_as_video_and_none_is_skipped(count, folder):
    for number in range(61, 71):
        cv2.imwrite(str(folder / f"frame{number}.PNG"), scene(0, walkers=()))
    _, result, _ = count(folder, "--fps", "60")
    assert (result["frames"], result["rested_frames"]) == (70, 9)
    assert count(folder, "--input-size", "320x192")[1]["rested_frames"] == 0


@pytest.mark.parametrize(
    "names",
    [
        ["a10_ff.jpg", "a9_0c.jpg", "b.png"],
        ["1_9.jpg", "1_10.JPG", "2_1.jpg", "10_1.jpg"],
        ["0.04.png", "0.2.png", "1.png", "9.96.png", "10.0.png"],
        ["cam1.2.jpg", "cam1.9.jpg", "cam1.10.jpg", "cam1.100.jpg"],
        ["2024.06.01.2.jpg", "2024.06.01.10.jpg"],
        ["IMG (2).jpg", "IMG (10).jpg", "cover.jpg"],
    ],
)
def test_only_names_of_one_form_go_by_their_numbers(tmp_path, names):
    for name in names:
        (tmp_path / name).touch()
    assert [path.name for path in images_in(tmp_path)] == names


def test_an_image_of_another_size_makes_the_count_uncertain(count, folder):
    cv2.imwrite(str(folder / "frame0.png"), scene(0, (320, 200), ()))
    _, result, _ = count(folder, "--fps", "15")
    assert [gap["reason"] for gap in result["gaps"]] == ["the images differ in size"]


@pytest.mark.parametrize("options", [(), ("--fps", 15)])
def test_detect_gives_each_image_its_own_pixels(cli, model, tmp_path, options):
    for name, size in (("a.png", (320, 192)), ("b.png", (640, 384))):
        cv2.imwrite(str(tmp_path / name), scene(1, size, [(60, 1, 1)]))
    out = tmp_path / "boxes.txt"
    cli("detect", tmp_path, "--out", out, "--model", model, "--input-size", "320x192", *options)
    rows = np.loadtxt(out, delimiter=",")
    assert rows[:, 0].tolist() == [1, 2]
    assert rows[:, 2:6] == pytest.approx(np.outer((1, 2), (44, 80, 32, 32)), abs=4)


def test_an_orientation_tag_is_applied(tmp_path):
    upright, tags = scene(1), PIL.Image.Exif()
    tags[_ORIENTATION] = 6
    PIL.Image.fromarray(np.rot90(upright)).save(tmp_path / "a.jpg", exif=tags, quality=100)
    assert np.abs(read_image(tmp_path / "a.jpg").astype(int) - upright).max() < 8


@pytest.mark.parametrize("side", [8200, 30_000])
def test_a_huge_image_is_refused_before_it_is_decoded(tmp_path, side):
    (tmp_path / "a.pgm").write_bytes(f"P5 {side} {side} 255 ".encode())
    with pytest.raises(InputError, match="Scale it down"):
        read_image(tmp_path / "a.pgm")
