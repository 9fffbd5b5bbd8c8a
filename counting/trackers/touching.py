"""Which of a frame's boxes touch another box, found with vector instructions.

A crowd makes this the costliest step of matching, since every track meets every detection.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload

from pigsim.counting.boxes import size, touches
from pigsim.counting.compiled import inline_kernel
from pigsim.counting.kernel_stages import Box
from pigsim.counting.tables import Floats, Ints

# Boxes that are tested together. The compiler unrolls a shorter loop, and then does not vectorise.
_LANES = 32


class Crowd(NamedTuple):
    """Working memory. Call `place` for boxes numbered from 0, and then find among them."""

    sides: Floats  # (blocks, 4, _LANES)
    found: Ints

    @staticmethod
    def allocate(capacity: int) -> "Crowd":
        return Crowd(np.zeros((capacity // _LANES + 1, 4, _LANES)), np.zeros(capacity, np.int64))


@inline_kernel
def place(crowd: Crowd, number: int, box: Box) -> None:
    for side in range(4):
        crowd.sides[number // _LANES, side, number % _LANES] = box[side]


@inline_kernel
def placed_box(crowd: Crowd, number: int) -> Box:
    return _box_in(crowd.sides, number // _LANES, number % _LANES)


@inline_kernel
def find_touching(crowd: Crowd, count: int, box: Box) -> int:
    """List in `found`, in order, those of the first `count` that touch `box`; return how many."""
    found = 0
    for block in range((count + _LANES - 1) // _LANES):
        bits = 0
        for lane in range(_LANES):
            bits |= int(touches(box, _box_in(crowd.sides, block, lane))) << lane
        bits &= (1 << min(count - block * _LANES, _LANES)) - 1
        found = list_bits(bits, block * _LANES, crowd.found, found)
    return found


@inline_kernel
def list_bits(bits: int, first: int, numbers: Ints, listed: int) -> int:
    """Add a number for each bit that is set, counting from `first`; return how many are listed."""
    while bits:
        numbers[listed] = first + _lowest_bit(bits)
        listed += 1
        bits &= bits - 1
    return listed


@inline_kernel
def find_overlapping(crowd: Crowd, count: int, box: Box, least_iou: float) -> int:
    """`find_touching`, less most of those whose IoU with `box` is not above `least_iou`."""
    # Such a box reaches that share of the way into this one, from each side.
    share, (width, height) = 0.999 * least_iou, size(box)
    x, y = share * width, share * height
    return find_touching(crowd, count, (box[0] + x, box[1] + y, box[2] - x, box[3] - y))


@inline_kernel
def _box_in(sides: Floats, block: int, lane: int) -> Box:
    left, top = sides[block, 0, lane], sides[block, 1, lane]
    return left, top, sides[block, 2, lane], sides[block, 3, lane]


def _lowest_bit(bits: int) -> int:
    return int(bits & -bits).bit_length() - 1


overload(_lowest_bit, strict=False)(lambda bits: lambda bits: trailing_zeros(bits))
