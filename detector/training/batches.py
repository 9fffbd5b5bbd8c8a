"""Pictures as a network takes them: decoded, brought to one size and stacked."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pigsim.detector.datasets.labels import LabelledPicture
from pigsim.detector.training.recipe import NETWORK_STRIDE_PX
from pigsim.edge.picture import Image, Size, resized
from pigsim.edge.sources.photos import read_image

PADDING_GREY = 114


class Batch(NamedTuple):
    rgb: Tensor
    """(B, 3, H, W) from 0 to 1. Each picture is at the top left, and the rest is grey."""
    sizes_px: NDArray[np.int64]
    """(B, 2) width and height of each picture."""
    xyxy_px: list[NDArray[np.float32]]

    @property
    def size_px(self) -> Size:
        return self.rgb.shape[3], self.rgb.shape[2]

    def trimmed(self) -> "Batch":
        """With no more grey than the network's stride needs, as an exported detector sees it."""
        width, height = whole_strides(self.sizes_px.max(axis=0).tolist())
        return self._replace(rgb=self.rgb[..., :height, :width])


class Stack(NamedTuple):
    """Pictures at a byte a value, from which batches are taken."""

    pixels: Tensor  # (N, H, W, 3), RGB
    sizes_px: NDArray[np.int64]
    xyxy_px: list[NDArray[np.float32]]

    @classmethod
    def over(cls, pixels: Tensor) -> "Stack":
        no_boxes = np.empty((0, 4), np.float32)
        return cls(pixels, np.zeros((len(pixels), 2), np.int64), [no_boxes] * len(pixels))

    @classmethod
    def empty(cls, count: int, size_px: Size, device: torch.device | None = None) -> "Stack":
        return cls.over(torch.empty((count, *size_px[::-1], 3), dtype=torch.uint8, device=device))

    def put(self, slot: int, bgr: Image, xyxy_px: NDArray[np.floating]) -> None:
        """Store a picture that is no larger than the stack's."""
        spare_y, spare_x = np.subtract(self.pixels.shape[1:3], bgr.shape[:2]).tolist()
        rgb, grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), (PADDING_GREY,) * 3
        rgb = cv2.copyMakeBorder(rgb, 0, spare_y, 0, spare_x, cv2.BORDER_CONSTANT, value=grey)
        self.pixels[slot] = torch.from_numpy(rgb)
        self.sizes_px[slot] = bgr.shape[1::-1]
        self.xyxy_px[slot] = xyxy_px.astype(np.float32)

    def batch(self, slots: NDArray[np.integer], device: torch.device | None = None) -> Batch:
        # A copy that waited for the GPU would keep the next batch from being made meanwhile.
        rows = torch.from_numpy(slots).to(self.pixels.device, non_blocking=True)
        rgb = self.pixels[rows].to(device).permute(0, 3, 1, 2) / 255
        return Batch(rgb, self.sizes_px[slots], [self.xyxy_px[slot] for slot in slots])


def whole_strides(size_px: Sequence[int]) -> Size:
    """The least size that holds `size_px` and that a detector takes."""
    width, height = (side + -side % NETWORK_STRIDE_PX for side in size_px)
    return width, height


def decoded(
    pictures: Sequence[LabelledPicture], size_px: Size, stretch: bool = False
) -> Iterator[tuple[Image, NDArray[np.floating]]]:
    """Each picture, as large as fits in `size_px` or else stretched to it, with its boxes."""

    def decode(picture: LabelledPicture) -> tuple[Image, NDArray[np.floating]]:
        bgr = read_image(picture.path)
        own_px = bgr.shape[1::-1]
        scale = min(size_px[0] / own_px[0], size_px[1] / own_px[1])
        width, height = size_px if stretch else (max(1, round(side * scale)) for side in own_px)
        return resized(bgr, (width, height)), picture.xyxy * (width, height, width, height)

    threads = torch.get_num_threads() + 1
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(pictures), 8 * threads):  # so that few wait in memory
            yield from pool.map(decode, pictures[start : start + 8 * threads])


def read_batches(
    pictures: Sequence[LabelledPicture], size_px: Size, count: int, device: torch.device
) -> Iterator[Batch]:
    """`count` pictures at a time, for a single pass over them."""
    stack = Stack.empty(count, size_px)
    for done, picture in enumerate(decoded(pictures, size_px), start=1):
        stack.put(slot := (done - 1) % count, *picture)
        if slot == count - 1 or done == len(pictures):
            yield stack.batch(np.arange(slot + 1), device).trimmed()
