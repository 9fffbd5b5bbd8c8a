"""What one picture shows by itself: too little light, too much, or no corridor."""

import cv2
import numpy as np

from pigsim.edge.health.glimpse import Cells, Mask, detail_of, morphed

DARK = "the picture is black or too dark"
GLARE = "glare burns out the line or much of the picture"
FOG = "the picture is fogged, or the lens is covered"

_TAIL_SHARE = 0.05  # of the cells at each end, so that a clock or a lamp changes nothing
_DARKEST = 15  # grey levels, of the brightest
_BURNT_OUT, _MOST_BURNT_SHARE = 248, 0.3
_SOLID_CELLS, _MOST_BURNT_OF_LINE = 15, 0.15  # a white pig is narrower
_LEAST_FOG, _LEAST_CONTRAST = 100, 0.25
_SPECTRUM_CELLS, _WAVES = 128, slice(6, 48)
_LEAST_DETAIL, _LEAST_STRAIGHTNESS = 0.1, 1.65


def bad_exposure(grey: Cells, line: Mask) -> str | None:
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256])
    below = np.cumsum(counts) / grey.size
    low, high = below.searchsorted((_TAIL_SHARE, 1 - _TAIL_SHARE)).tolist()
    if high < _DARKEST:
        return DARK
    burnt_share = 1 - below[_BURNT_OUT]
    if burnt_share > _MOST_BURNT_SHARE or (burnt_share > 0 and _burns_line(grey, line)):
        return GLARE
    return FOG if low > _LEAST_FOG and high - low < _LEAST_CONTRAST * low else None


def _burns_line(grey: Cells, line: Mask) -> bool:
    solid = morphed((grey > _BURNT_OUT).view(np.uint8), cv2.MORPH_OPEN, _SOLID_CELLS)
    return cv2.countNonZero(solid & line) > _MOST_BURNT_OF_LINE * cv2.countNonZero(line)


def shows_straight_edges(grey: Cells) -> bool:
    """Walls, rails and slats put their power in one direction of the spectrum. A cover does not."""
    detail, side = detail_of(grey), _SPECTRUM_CELLS
    if np.median(np.abs(detail)) < _LEAST_DETAIL:
        return False
    most = 2 * float(detail.std())
    window = np.sqrt(cv2.createHanningWindow(grey.shape[::-1], cv2.CV_32F))
    spectrum = np.abs(np.fft.fft2(np.clip(detail, -most, most) * window, (side, side)))
    centred = np.fft.fftshift(spectrum).astype(np.float32)
    polar = cv2.warpPolar(
        centred, (_WAVES.stop, 360), (side // 2, side // 2), _WAVES.stop, cv2.INTER_LINEAR
    )[:180, _WAVES]
    by_direction = (polar / (np.median(polar, axis=0) + 1e-3)).mean(axis=1)
    return bool(by_direction.max() > _LEAST_STRAIGHTNESS * np.median(by_direction))
