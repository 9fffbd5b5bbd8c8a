"""Kernels that draw on a frame. A pixel is one 32-bit word, and two channels share a multiply.

A frame keeps in each pixel's top byte the height of what it shows. The camera is above
everything, so of two things in a pixel it sees the higher.
"""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pigsim.counting.compiled import inline_kernel, kernel

Words = NDArray[np.uint32]  # (H, W) blue, green, red and alpha, from the lowest byte

HIGHEST = 255

_EVEN_BYTES = 0x00FF00FF
_COLOURS = 0x00FFFFFF
_SHADED_BELOW = 64  # the height up to which a pig's shadow falls on a wall


class Placement(NamedTuple):
    """Where a sprite goes: a rectangle on the frame, which the sprite is stretched to fill."""

    x_px: float
    y_px: float
    heading_x: float
    heading_y: float
    length_px: float
    width_px: float
    bend_px: float = 0.0  # how far the ends stray to the right of the middle
    taper: float = 0.0  # the share by which its front is wider than its middle
    half_spine_px: float = 0.0  # from its middle to where its round ends begin


class Heights(NamedTuple):
    """How high the parts of a placed sprite are, in metres."""

    middle_m: float
    # For each pixel: along the spine, beyond the spine's front end, and to the spine's right.
    along: float
    beyond: float
    across: float
    rise_m: float  # multiplies the sprite's `rise`


class Stamp(NamedTuple):
    """A sprite that is ready for `paste`."""

    words: Words  # colours multiplied by alpha, with a clear border
    rise: NDArray[np.float32]  # (H, W) how far each pixel stands out


def as_words(bgra: NDArray[Any]) -> Words:
    return bgra.view(np.uint32)[..., 0]


def lit_words(bgra: NDArray[Any], cast: NDArray[Any]) -> Words:
    """A figure under the light `cast` (3, 4), whose haze is multiplied by alpha as colours are."""
    lit = cv2.transform(bgra, np.vstack((cast * (1, 1, 1, 1 / 255), (0, 0, 0, 1))))
    return as_words(np.minimum(lit, lit[..., 3:]))


def stamp_of(bgra: NDArray[Any], length_px: float, width_px: float, cast: NDArray[Any]) -> Stamp:
    """A rounded figure: cropped, resized, lit and given a border."""
    left, top, width, height = cv2.boundingRect((bgra[..., 3] > 127).astype(np.uint8))
    size = (max(round(length_px), 2), max(round(width_px), 2))
    method = cv2.INTER_AREA if size[0] < width else cv2.INTER_LINEAR
    resized = cv2.resize(bgra[top : top + height, left : left + width], size, interpolation=method)
    bordered = cv2.copyMakeBorder(resized, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    inside = cv2.distanceTransform((bordered[..., 3] > 127).astype(np.uint8), cv2.DIST_L2, 3)
    outward = 1 - inside / max(float(inside.max()), 1.0)
    return Stamp(lit_words(bordered, cast), np.sqrt(1 - outward * outward))


@inline_kernel
def _scaled(pixel: int, weight: int) -> int:
    """Every channel times weight / 256."""
    even = ((pixel & _EVEN_BYTES) * weight >> 8) & _EVEN_BYTES
    return even | (((pixel >> 8) & _EVEN_BYTES) * weight & (_EVEN_BYTES << 8))


@inline_kernel
def _mixed(first: int, second: int, weight: int) -> int:
    """Every channel taken weight / 256 of the way from `first` to `second`."""
    rest = 256 - weight
    even = (first & _EVEN_BYTES) * rest + (second & _EVEN_BYTES) * weight
    odd = ((first >> 8) & _EVEN_BYTES) * rest + ((second >> 8) & _EVEN_BYTES) * weight
    return ((even >> 8) & _EVEN_BYTES) | (odd & (_EVEN_BYTES << 8))


@inline_kernel
def _rows(frame: Words, place: Placement, reach_px: float) -> tuple[int, int]:
    half = abs(place.heading_y) * place.length_px / 2 + abs(place.heading_x) * reach_px
    return max(0, int(place.y_px - half)), min(frame.shape[0], int(place.y_px + half) + 1)


@inline_kernel
def _columns(frame: Words, place: Placement, reach_px: float, dy: float) -> tuple[int, int]:
    """The part of a row that is within the placement's length, and `reach_px` of its axis."""
    low, high = -place.x_px, frame.shape[1] - place.x_px
    for slope, offset, half in (
        (place.heading_x, dy * place.heading_y, place.length_px / 2),
        (-place.heading_y, dy * place.heading_x, reach_px),
    ):
        if abs(slope) > 1e-6:
            middle, spread = -offset / slope, half / abs(slope)
            low, high = max(low, middle - spread), min(high, middle + spread)
    return max(0, int(place.x_px + low)), min(frame.shape[1], int(place.x_px + high) + 1)


@kernel
def paste(
    frame: Words,
    sprite: Stamp,
    place: Placement,
    heights: Heights,
    brightness: float,
    steps_per_m: float,
) -> None:
    """Draw a sprite where it is the highest thing, at a `brightness` of up to 1."""
    words, (rows, columns) = sprite.words, sprite.words.shape
    weight = int(256 * min(brightness, 1.0))
    # The bend is reached midway along each round end, and goes on to the sprite's tips.
    curve = place.bend_px / (place.half_spine_px / 2 + place.length_px / 4) ** 2
    stray_px = abs(curve) * place.length_px**2 / 4 - abs(place.bend_px) / 2
    reach_px = place.width_px / 2 * (1 + 2 * abs(place.taper)) + 1.2 * stray_px
    per_length, per_width = 256 * columns / place.length_px, 256 * rows / place.width_px
    narrowing = place.taper / max(place.half_spine_px, place.length_px / 4)
    top, bottom = _rows(frame, place, reach_px)
    for row in range(top, bottom):
        dy = row + 0.5 - place.y_px
        left, right = _columns(frame, place, reach_px, dy)
        line = frame[row, left : max(left, right)]
        for step in range(len(line)):
            dx = left + step + 0.5 - place.x_px
            along = dx * place.heading_x + dy * place.heading_y
            across = dy * place.heading_x - dx * place.heading_y
            across += place.bend_px / 2 - curve * along * along
            across *= max(1 - (curve * along) ** 2, 0.7)  # or a bent end would be thin
            u = int(along * per_length) + 128 * (columns - 1)
            v = int(across * per_width * (1 - narrowing * along)) + 128 * (rows - 1)
            x, y = u >> 8, v >> 8
            if not (0 <= x < columns - 1 and 0 <= y < rows - 1):
                continue
            first, second = words[y, x], words[y, x + 1]
            third, fourth = words[y + 1, x], words[y + 1, x + 1]
            if first | fourth == 0:
                continue
            on_spine = min(max(along, -place.half_spine_px), place.half_spine_px)
            height_m = heights.middle_m + heights.along * on_spine + heights.across * across
            height_m += heights.beyond * (along - on_spine) + heights.rise_m * sprite.rise[y, x]
            height = min(max(int(height_m * steps_per_m), 2), HIGHEST + 2)
            behind = np.int64(line[step])
            if height + 2 <= behind >> 24:
                continue
            pixel = _mixed(_mixed(first, second, u & 255), _mixed(third, fourth, u & 255), v & 255)
            line[step] = _over(pixel, height, weight, behind)


@inline_kernel
def _over(pixel: int, height: int, weight: int, behind: Any) -> Any:
    """A sprite's pixel on a frame's. Where their heights are nearly equal, both show."""
    old_height = behind >> 24
    if height < old_height + 2:
        pixel = _scaled(pixel, max(height - old_height + 2, 0) * 64)
    alpha = pixel >> 24
    colours = (_scaled(pixel, weight) + _scaled(behind & _COLOURS, 255 - alpha)) & _COLOURS
    return colours | (min(height, HIGHEST) if alpha > 127 else old_height) << 24


@kernel
def shadow(frame: Words, place: Placement, darkness: float) -> None:
    """Darken a capsule, by `darkness` on its axis and not at all at its outline."""
    radius = place.width_px / 2
    straight = np.float32(max(place.length_px / 2 - radius, 0.0))
    per_area, deepest = np.float32(1 / radius**2), np.float32(256 * darkness)
    heading_x, heading_y = np.float32(place.heading_x), np.float32(place.heading_y)
    zero, one = np.float32(0), np.float32(1)
    top, bottom = _rows(frame, place, radius)
    for row in range(top, bottom):
        dy = np.float32(row + 0.5 - place.y_px)
        left, right = _columns(frame, place, radius, float(dy))
        line = frame[row, left : max(left, right)]
        start = np.float32(left + 0.5 - place.x_px)
        for step in range(len(line)):
            dx = start + np.float32(step)
            past_end = max(np.float32(math.fabs(dx * heading_x + dy * heading_y)) - straight, zero)
            across = dy * heading_x - dx * heading_y
            depth = max(one - (past_end * past_end + across * across) * per_area, zero)
            pixel = line[step]
            dimming = int(np.int32(deepest * depth * depth)) if pixel >> 24 < _SHADED_BELOW else 0
            line[step] = _scaled(pixel & _COLOURS, 256 - dimming) | (pixel >> 24 << 24)
