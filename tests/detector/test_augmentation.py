import cv2
import numpy as np
import pytest
import torch

from pigsim.detector.training.augmentation import augmented
from pigsim.detector.training.batches import Batch
from pigsim.detector.training.recipe import Recipe


@pytest.mark.parametrize("mosaic", [False, True])
def test_boxes_follow_the_pixels(mosaic):
    """Each picture is one white box on black, so the labels must cover what is white."""
    boxes = [np.array([[8 + 4 * n, 10, 44 + 4 * n, 30]], np.float32) for n in range(8)]
    rgb = torch.zeros(8, 3, 64, 96)
    for picture, ((left, top, right, bottom),) in zip(rgb, np.int64(boxes), strict=True):
        picture[:, top:bottom, left:right] = 1
    batch = Batch(rgb, np.tile((96, 54), (8, 1)), boxes)
    labelled = white = 0
    upright = set()
    for seed in range(6):
        drawn = augmented(batch, Recipe(colour_jitter=0), mosaic, np.random.default_rng(seed))
        assert drawn.rgb.shape == rgb.shape
        for picture, own in zip(drawn.rgb[:, 0].numpy() > 0.5, drawn.xyxy_px, strict=True):
            covered = np.zeros(picture.shape, np.uint8)
            for left, top, right, bottom in own.round().astype(int):
                covered[top:bottom, left:right] = 1
                upright.add(bottom - top > right - left)
            assert picture[cv2.erode(covered, np.ones((3, 3))) > 0].all()
            labelled, white = labelled + (picture & (covered > 0)).sum(), white + picture.sum()
    assert labelled > 0.95 * white > 0  # slivers go unlabelled
    assert upright == {False, True}


def test_jitter_changes_colours_and_keeps_grey_grey():
    rgb = torch.zeros(4, 3, 64, 64) + torch.tensor([0.6, 0.4, 0.3])[:, None, None]
    batch = Batch(rgb, np.tile((64, 64), (4, 1)), [np.empty((0, 4), np.float32)] * 4)

    def centres(of):
        return augmented(of, Recipe(), False, np.random.default_rng(0)).rgb[:, :, 32, 32]

    assert centres(batch).std(dim=0).min() > 0.01
    assert centres(batch._replace(rgb=rgb * 0 + 0.5)).std(dim=1).max() < 1e-5


def test_a_crop_of_another_size_keeps_its_boxes_on_their_pigs():
    rgb = torch.zeros(8, 3, 96, 128)
    rgb[..., 30:60, 40:90] = 1
    batch = Batch(rgb, np.tile((128, 96), (8, 1)), [np.array([[40, 30, 90, 60]], np.float32)] * 8)
    recipe = Recipe(zoom=(1, 1), colour_jitter=0)
    crops = augmented(batch, recipe, False, np.random.default_rng(0), (96, 64))
    assert crops.size_px == (96, 64)
    for picture, (box,) in zip(crops.rgb, crops.xyxy_px, strict=True):
        y, x = np.nonzero(picture[0].numpy() > 0.5)
        np.testing.assert_allclose(box, (x.min(), y.min(), x.max() + 1, y.max() + 1), atol=1)


@pytest.mark.parametrize(("upright_share", "stays_on_top"), [(1, True), (0, False)])
def test_upright_pictures_keep_their_top_at_the_top(upright_share, stays_on_top):
    boxes = [np.array([[20, 14, 44, 22]], np.float32)] * 16
    batch = Batch(torch.zeros(16, 3, 64, 64), np.tile((64, 64), (16, 1)), boxes)
    recipe = Recipe(zoom=(1, 1), upright_share=upright_share)
    drawn = np.concatenate(augmented(batch, recipe, False, np.random.default_rng(0)).xyxy_px)
    assert (drawn[:, 3] < 32).all() == stays_on_top
