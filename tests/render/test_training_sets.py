import cv2
import numpy as np
import pytest

from pigsim.counting.errors import InputError
from pigsim.detector.datasets.dataset import load_dataset
from pigsim.detector.synthetic.corridors import any_corridor, corridor_stills
from pigsim.detector.synthetic.photos import load_photos
from pigsim.detector.synthetic.writing import write_identity_crops, write_training_set
from pigsim.sim.render.corridor import Renderer
from pigsim.sim.render.look import choose_look
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

SMALL = with_settings(
    Scenario(), {"duration_s": 5, "camera.width_px": 320, "camera.height_px": 180, "camera.fps": 10}
)
OUTLINE_PX = np.array([(60, 80), (150, 80), (200, 90), (200, 110), (150, 120), (60, 120)])
LINE = "0 " + " ".join(f"{value:.4f}" for value in (OUTLINE_PX / (300, 200)).ravel())
SKIN = (180, 185, 220)


def outlined_folder(folder, labels=LINE):
    """One pig that faces right, with a red mark, a grey head and a dark rim."""
    photo = np.full((200, 300, 3), 10, np.uint8)
    cv2.fillPoly(photo, [OUTLINE_PX], SKIN)
    photo[88:112, 175:198] = 190
    cv2.polylines(photo, [OUTLINE_PX], True, (10, 10, 10))
    cv2.line(photo, (90, 100), (130, 100), (40, 40, 210), 5)
    (folder / "images").mkdir(parents=True)
    (folder / "labels").mkdir()
    cv2.imwrite(str(folder / "images" / "a.png"), photo)
    (folder / "labels" / "a.txt").write_bytes(labels.encode())
    return folder


def test_a_cut_out_loses_its_paint_and_rim_and_faces_right(tmp_path):
    (cutout,) = load_photos(outlined_folder(tmp_path)).cutouts
    assert cutout.bgr[cutout.mask > 0].min(1).mean() > 170
    assert np.quantile(cutout.bgr[cutout.mask > 0].min(1), 0.02) > 120
    girth = cutout.mask.sum(0)
    assert girth[-20] < girth[20]
    assert cutout.is_straight


@pytest.mark.parametrize(
    "labels", [f"\ufeff{LINE}\r\n\r\n", f"0 0.5 0.5 0.1 0.1\n{LINE}", LINE.replace(" ", "\t")]
)
def test_label_files_as_tools_save_them_give_the_same_cut_out(tmp_path, labels):
    (clean,) = load_photos(outlined_folder(tmp_path / "clean")).cutouts
    (cutout,) = load_photos(outlined_folder(tmp_path / "other", labels)).cutouts
    assert np.array_equal(cutout.bgr, clean.bgr)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("0 0.5 0.5 0.1 0.1", "not boxes"),
        (f"{LINE}\n0 60 80 150 80 200 90", r"a\.txt:2"),
        ("0 0.1 0.1 0.5 nan 0.9 0.9", "txt:1"),
        ("0 0 0.4 0.6 0.4 0.6 0.6 0 0.6", "clear of the photo's edges"),
    ],
)
def test_unusable_outlines_are_refused_with_the_reason(tmp_path, labels, message):
    with pytest.raises(InputError, match=message):
        load_photos(outlined_folder(tmp_path, labels))


def test_a_persons_outline_is_not_cut_out_as_a_pig(tmp_path):
    folder = outlined_folder(tmp_path, f"{LINE}\n1{LINE[1:]}")
    assert len(load_photos(folder).cutouts) == 2
    (folder / "classes.txt").write_text("person\npig\n")
    assert len(load_photos(folder).cutouts) == 1


def test_missing_and_damaged_backgrounds_are_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load_photos(backgrounds=tmp_path / "nowhere")
    with pytest.raises(InputError, match="holds no pictures"):
        load_photos(backgrounds=tmp_path)
    (tmp_path / "empty.jpg").write_text("not a picture")
    with pytest.raises(InputError, match=r"empty\.jpg"):
        load_photos(backgrounds=tmp_path)


def test_a_users_cut_outs_and_background_replace_the_drawn_ones(tmp_path):
    cv2.imwrite(str(tmp_path / "green.png"), np.full((90, 160, 3), (0, 200, 0), np.uint8))
    clip, look = simulate(SMALL, 0), choose_look(0, {"light": "day", "haze": 0, "rails": 0})
    real, drawn = (
        Renderer(clip, look=look, photos=load_photos(cutouts, tmp_path / "green.png")).frame(40)
        for cutouts in (outlined_folder(tmp_path / "pigs"), None)
    )
    blue, green, red = np.median(real, axis=(0, 1))
    assert green > 80 > 10 > max(blue, red)
    changed_y, changed_x = np.nonzero((real != drawn).any(2))
    boxes = clip.perfect.between(40, 41).xyxy_px + np.array((-4, -4, 4, 4))
    points = np.column_stack((changed_x, changed_y))[:, None]
    assert len(points) > 100
    assert ((points >= boxes[:, :2]) & (points <= boxes[:, 2:])).all(2).any(1).all()


def test_stills_carry_the_clips_boxes_at_their_own_size():
    clip = simulate(SMALL, 0)
    for still in corridor_stills(clip, 3, 0, 160):
        assert still.bgr.shape == (90, 160, 3)
        assert any(np.array_equal(frame.xyxy_px / 2, still.xyxy_px) for frame in clip.visible)


def test_every_kind_of_corridor_can_be_simulated():
    assert all(len(simulate(any_corridor(seed), seed).perfect) for seed in range(25))


def test_a_training_set_loads_and_shares_no_clip_between_its_splits(tmp_path):
    options = {"pictures": 24, "pen_share": 0.25, "validation_share": 0.25, "side_px": 128}
    assert write_training_set([SMALL], tmp_path, **options) == {"train": 18, "val": 6}
    splits = load_dataset(tmp_path).splits
    train, val = ({picture.video for picture in splits[name]} for name in ("train", "val"))
    assert not train & val
    assert {video.split("-")[0] for video in train} == {"corridor", "pen"}
    assert sum(len(picture.xyxy) for picture in splits["train"]) > 18


def test_each_identity_gets_its_own_folder_of_crops(tmp_path):
    assert write_identity_crops([SMALL], tmp_path, identities=30, crops_each=3) == 90
    assert [len(list(folder.iterdir())) for folder in tmp_path.iterdir()] == [3] * 30


def test_crops_that_no_pig_can_give_are_refused(tmp_path):
    with pytest.raises(InputError, match="fewer crops"):
        write_identity_crops([SMALL], tmp_path, crops_each=500)
