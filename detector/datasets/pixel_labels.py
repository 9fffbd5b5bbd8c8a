"""What the label formats that count in pixels share."""

import math
import re
from collections.abc import Iterator
from itertools import chain, repeat

from pigsim.detector.datasets.labels import Malformed
from pigsim.edge.picture import Size

_SHAPE_TOLERANCE = 0.02


def labelled_size(size_px: Size, width: float | None, height: float | None) -> tuple[float, float]:
    """The size that a file's pixels refer to: its own stated one, if the picture was resized."""
    real_width, real_height = size_px
    if not width or not height:
        return real_width, real_height
    if not math.isclose(width / height, real_width / real_height, rel_tol=_SHAPE_TOLERANCE):
        raise Malformed(
            f"labels a {width:g}x{height:g} picture, but the photo is {real_width}x{real_height}. "
            "Was that turned or cropped afterwards, or did the tool ignore its EXIF rotation tag?"
        )
    return width, height


def lines_of(pattern: str, text: str) -> Iterator[int | None]:
    """The line of each match, then `None` without end. XML and JSON parsers keep no lines."""
    lines = (text.count("\n", 0, found.start()) + 1 for found in re.finditer(pattern, text))
    return chain(lines, repeat(None))
