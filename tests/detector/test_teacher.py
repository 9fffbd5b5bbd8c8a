import json
import shutil

import numpy as np
import pytest
import torch
from toy_pictures import toy_picture
from transformers import Dinov2Config, Dinov2Model, Sam2Config, Sam2Model

from pigsim.counting.errors import InputError
from pigsim.detector.evaluation.metrics import match
from pigsim.detector.teacher import masks, pretrained, teacher
from pigsim.detector.teacher.head import elected
from pigsim.detector.teacher.head_training import trained_head
from pigsim.detector.teacher.lessons import Lesson
from pigsim.detector.teacher.pigs import OutlinedPig, distinct, outlined
from pigsim.edge.detector import Boxes
from pigsim.edge.photo_views import overlaps
from pigsim.edge.sources.photos import write_image


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Both architectures, small and with random weights, saved as Hugging Face has them."""
    folder = tmp_path_factory.mktemp("pretrained")
    torch.manual_seed(0)
    features = Dinov2Config(hidden_size=384, num_attention_heads=6, mlp_ratio=1)
    Dinov2Model(features).save_pretrained(folder / "dinov2-small")
    widths = [8, 16, 32, 64]
    backbone = {"hidden_size": 8, "embed_dim_per_stage": widths, "blocks_per_stage": [1, 1, 1, 1]}
    backbone["model_type"] = "sam2_hiera_det_model"
    vision = {
        "model_type": "sam2_vision_model",
        "backbone_config": backbone,
        "backbone_channel_list": widths[::-1],
    }
    Sam2Model(Sam2Config(vision_config=vision)).save_pretrained(folder / "sam2.1-hiera-tiny")
    return folder


def test_prelabel_runs_the_teacher_from_a_folder(models, cli, tmp_path, monkeypatch):
    for name in ("_FIRST_PATCHES", "_LEAST_PATCHES", "_MOST_PATCHES"):
        monkeypatch.setattr(teacher, name, 48)
    monkeypatch.setattr(teacher, "_MOST_PIGS", 3)
    monkeypatch.setattr(masks, "_SIDE_PX", 128)
    pigs_px = np.array([(40, 60, 140, 110), (200, 120, 250, 220)], float)
    monkeypatch.setattr(teacher, "boxes_in_views", lambda *_: Boxes(2 * pigs_px, np.ones(2)))
    write_image(tmp_path / "pen.jpg", toy_picture(0, (1664, 1248))[0])  # twice the working size
    command = ("dataset", "prelabel", tmp_path, "--pretrained", models, "--min-score", 1e-9)
    assert "Add --teacher" in cli(*command).err

    result = json.loads(cli(*command, "--teacher", "--json", "-").out)

    shapes = json.loads((tmp_path / "pen.json").read_text())["shapes"]
    corners = [(*shape["points"][0], *shape["points"][2]) for shape in shapes]
    assert len(corners) == result["pigs"]
    # Random outlines may leave a box empty, or grow it by a tenth on each side.
    assert overlaps(np.array(corners), 4 * pigs_px).max() > 1 / 1.21**2


def test_a_model_that_cannot_be_had_is_named(tmp_path, monkeypatch):
    def offline(name, **_):
        raise FileNotFoundError(name)

    monkeypatch.setattr(pretrained, "snapshot_download", offline)
    with pytest.raises(InputError, match=r"dinov2-small could not be downloaded.*--pretrained"):
        pretrained.model_folder(pretrained.FEATURE_MODEL, None)
    with pytest.raises(InputError, match=r"config.json: no such file.*facebook/dinov2-small"):
        pretrained.model_folder(pretrained.FEATURE_MODEL, tmp_path)


def test_a_damaged_or_wrong_model_is_refused(models, tmp_path):
    shutil.copy(models / "dinov2-small/config.json", tmp_path)
    shutil.copy(models / "sam2.1-hiera-tiny/model.safetensors", tmp_path)
    with pytest.raises(InputError, match="weights are missing"):
        pretrained.network_in(tmp_path, Dinov2Model)
    (tmp_path / "model.safetensors").write_text("half a download")
    with pytest.raises(InputError, match="is damaged"):
        pretrained.network_in(tmp_path, Dinov2Model)


def test_a_box_grows_to_hold_a_snout_but_not_a_leak_and_never_shrinks():
    is_inside = np.zeros((100, 200), bool)
    is_inside[40:50, 45:190] = True

    assert outlined(np.array((50.0, 0, 150, 100)), is_inside).xyxy_px == (45, 0, 160, 100)


def test_the_head_learns_to_give_each_pig_one_box():
    bgr, xyxy_px = toy_picture(5, (98, 70))
    owners = torch.zeros((70, 98), dtype=torch.uint8)
    for number, (left, top, right, bottom) in enumerate(xyxy_px.astype(int), 1):
        owners[top:bottom, left:right] = number * torch.tensor(bgr[top:bottom, left:right, 2] > 200)
    features = torch.randn((1152, 5, 7), generator=torch.Generator().manual_seed(0))

    head = trained_head([Lesson(features, owners, torch.tensor(xyxy_px))], 60)

    with torch.no_grad():
        found_px, score = elected(head(features[None]))
    claims = match(found_px[score > 0.4], score[score > 0.4], xyxy_px).label[:, 0]
    assert sorted(claims) == [0, 1]


def test_a_pig_twice_or_two_in_one_outline_are_dropped_but_neighbours_stay():
    upper = np.triu(np.ones((20, 20), bool))
    one, beside = OutlinedPig(0, 0, upper, 0.9), OutlinedPig(0, 0, ~upper, 0.8)
    its_head = OutlinedPig(14, 0, np.ones((5, 5), bool), 0.85)
    with_a_third = OutlinedPig(0, 0, np.ones((20, 60), bool), 0.7)
    third = OutlinedPig(30, 0, upper, 0.6)

    kept = distinct([third, with_a_third, its_head, beside, one], (20, 60))

    assert [pig.score for pig in kept] == [0.9, 0.8, 0.6]


@pytest.mark.parametrize(
    ("left_px", "score", "is_kept"), [(12, 0.6, True), (12, 0.32, False), (4, 0.6, False)]
)
def test_an_outline_that_takes_in_a_neighbour_needs_a_sure_box_of_its_own(left_px, score, is_kept):
    one = OutlinedPig(0, 0, np.ones((10, 30), bool), 0.9)
    mostly_on_it = np.tile(np.arange(30) < 22, (10, 1))
    kept = distinct([one, OutlinedPig(left_px, 0, mostly_on_it, score)], (10, 60))
    assert len(kept) == 1 + is_kept


def test_an_outline_that_lies_wholly_on_a_better_one_is_part_of_that_pig():
    one = OutlinedPig(0, 0, np.ones((10, 30), bool), 0.9)
    its_rump = np.tile(np.arange(30) < 18, (10, 1))
    assert len(distinct([one, OutlinedPig(12, 0, its_rump, 0.8)], (10, 60))) == 1
