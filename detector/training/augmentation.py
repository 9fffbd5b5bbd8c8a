"""Mosaics, zoom, turns, flips and colour jitter, applied to a whole batch on the training device.

A mosaic cuts the output at a random point into four tiles. Each tile shows a random part of one of
the batch's pictures, under its own zoom. An overhead camera has no up, so a tile may also be
mirrored either way or turned by a right angle; other angles would loosen the boxes.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from pigsim.counting.tables import Floats
from pigsim.detector.training.batches import PADDING_GREY, Batch
from pigsim.detector.training.recipe import Recipe
from pigsim.edge.picture import Size

_TURNED_SHARE = 0.25
_OVERSHOOT = 0.1  # how far a picture's edge may move into its tile, as a share of the tile
_LEAST_VISIBLE_SHARE = 0.15
_LEAST_SIDE_PX = 2
_HUE_TURNS, _SATURATION, _BRIGHTNESS = 0.015, 0.7, 0.4
LUMA = np.array([0.299, 0.587, 0.114])


class _Tiles(NamedTuple):
    """One tile of each output picture: output = gain * source + shift, after any turn."""

    source: NDArray[np.int64]  # (B,) index into the batch
    window: Floats  # (B, 4) corners in the output
    turned: NDArray[np.bool_]  # (B,) whether the source's x and y are swapped
    gain: Floats  # (B, 2), negative where mirrored
    shift: Floats  # (B, 2)


def augmented(
    batch: Batch,
    recipe: Recipe,
    mosaic: bool,
    random: np.random.Generator,
    size_px: Size | None = None,
) -> Batch:
    """New pictures of `size_px` or else the batch's size, with the boxes still visible in them."""
    count, size_px = len(batch.rgb), size_px or batch.size_px
    size = np.tile(np.array(size_px, float), (count, 1))
    windows = _quarters(size, random) if mosaic else [np.hstack((0 * size, size))]
    layers = [
        _place(random.permutation(count), window, batch, recipe, random) for window in windows
    ]
    boxes = [
        np.concatenate([_visible_boxes(tiles, index, batch) for tiles in layers])
        for index in range(count)
    ]
    rgb = jitter_colours(_draw(layers, batch.rgb, size_px), recipe.colour_jitter, random)
    return Batch(rgb, size.astype(np.int64), boxes)


def _quarters(size: Floats, random: np.random.Generator) -> list[Floats]:
    width, height = size.T
    x, y = np.round(size * random.uniform(0.2, 0.8, size.shape)).T
    zero = np.zeros(len(size))
    corners = (zero, zero, x, y), (x, zero, width, y), (zero, y, x, height), (x, y, width, height)
    return [np.column_stack(window) for window in corners]


def _place(
    source: NDArray[np.int64],
    window: Floats,
    batch: Batch,
    recipe: Recipe,
    random: np.random.Generator,
) -> _Tiles:
    count = len(source)
    may_turn = random.random(count) >= recipe.upright_share
    turned = may_turn & (random.random(count) < _TURNED_SHARE)
    least, greatest = np.log(recipe.zoom)
    zoom = np.exp(random.uniform(least, greatest, (count, 1)))
    sizes = batch.sizes_px[source]
    extent = zoom * np.where(turned[:, None], sizes[:, ::-1], sizes)
    room = window[:, 2:] - window[:, :2]
    slide = (room - extent) * random.random((count, 2))
    start = window[:, :2] + slide + room * random.uniform(-_OVERSHOOT, _OVERSHOOT, (count, 2))
    mirrored = random.random((count, 2)) < 0.5
    mirrored[:, 1] &= may_turn
    return _Tiles(
        source, window, turned, np.where(mirrored, -zoom, zoom), start + mirrored * extent
    )


def _visible_boxes(tiles: _Tiles, index: int, batch: Batch) -> NDArray[np.float32]:
    corners = batch.xyxy_px[tiles.source[index]].reshape(-1, 2, 2)
    if tiles.turned[index]:
        corners = corners[:, :, ::-1]
    whole = np.sort(corners * tiles.gain[index] + tiles.shift[index], axis=1)
    cut = whole.clip(tiles.window[index, :2], tiles.window[index, 2:])
    sides, whole_sides = cut[:, 1] - cut[:, 0], whole[:, 1] - whole[:, 0]
    kept = (sides.min(1) >= _LEAST_SIDE_PX) & (
        sides.prod(1) >= _LEAST_VISIBLE_SHARE * whole_sides.prod(1)
    )
    visible: NDArray[np.float32] = cut[kept].reshape(-1, 4).astype(np.float32)
    return visible


def _draw(layers: list[_Tiles], rgb: Tensor, size_px: Size) -> Tensor:
    """Sample all tiles at once, from the batch stacked into one tall picture."""
    count, _, height, width = rgb.shape
    centres_x = torch.arange(size_px[0], device=rgb.device)[None, None, :] + 0.5
    centres_y = torch.arange(size_px[1], device=rgb.device)[None, :, None] + 0.5
    x = y = source = rgb.new_zeros(())
    for tiles in layers:
        table = torch.from_numpy(np.column_stack(tiles).T).to(rgb, non_blocking=True)[
            :, :, None, None
        ]
        index, left, top, _, _, turned, gain_x, gain_y, shift_x, shift_y = table
        # Later tiles lie to the right of or below earlier ones, and are painted over them.
        covered = (centres_x > left) & (centres_y > top)
        along, down = (centres_x - shift_x) / gain_x, (centres_y - shift_y) / gain_y
        x = torch.where(covered, torch.where(turned > 0, down, along), x)
        y = torch.where(covered, torch.where(turned > 0, along, down), y)
        source = torch.where(covered, index, source)
    outside = (x < 0) | (x > width) | (y < 0) | (y > height)
    stacked_y = y.clamp(0.5, height - 0.5) + source * height
    points = torch.stack((2 * x / width - 1, 2 * stacked_y / (count * height) - 1), dim=-1)
    stacked = rgb.transpose(0, 1).reshape(1, 3, count * height, width)
    drawn = functional.grid_sample(
        stacked, points.view(1, -1, size_px[0], 2), padding_mode="border", align_corners=False
    )
    pictures = drawn.view(3, count, *size_px[::-1]).transpose(0, 1)
    return pictures.masked_fill(outside[:, None], PADDING_GREY / 255)


def jitter_colours(rgb: Tensor, strength: float, random: np.random.Generator) -> Tensor:
    hue, saturation, brightness = strength * random.uniform(-1, 1, (3, len(rgb), 1, 1))
    angle = 2 * np.pi * _HUE_TURNS * hue
    grey = np.tile(LUMA, (3, 1))
    about_grey_axis = np.cross(np.eye(3), np.ones(3) / np.sqrt(3))
    chroma = np.cos(angle) * (np.eye(3) - grey) + np.sin(angle) * about_grey_axis
    mixing = (1 + _BRIGHTNESS * brightness) * (
        grey + np.maximum(1 + _SATURATION * saturation, 0) * chroma
    )
    mixed = torch.from_numpy(mixing).to(rgb, non_blocking=True) @ rgb.flatten(2)
    return mixed.view(rgb.shape).clamp_(0, 1)
