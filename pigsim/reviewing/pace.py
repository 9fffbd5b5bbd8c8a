"""How fast a full pass plays each stretch of a video."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.tables import Flags
from pigsim.reviewing.movement import BEAT_S, Movement

SKIP, NORMAL, QUICK = 0, 1, 3

# Shares of the picture's depth. A running pig may leap the line between frames, but not these.
_AT_LINE, _NEAR_LINE = 0.05, 0.3
_BEFORE_SLOWING_S, _BEFORE_SKIPPING_S, _LEAST_SKIP_S = 1.0, 2.0, 2.0


class Stretch(NamedTuple):
    start_s: float
    end_s: float
    speed: int


def pace_of(movement: Movement, gate: Gate, moments_s: Iterable[float]) -> list[Stretch]:
    """Normal speed at `moments_s` and while anything moves on the line, with or without a box.

    Movement that is only near the line plays quickly, and where there is none the pass skips.
    """
    is_busy = movement.near(gate, _AT_LINE)
    is_busy[(np.fromiter(moments_s, float) / BEAT_S).astype(int).clip(0, len(is_busy) - 1)] = True
    is_shown = _widened(is_busy | movement.near(gate, _NEAR_LINE), _BEFORE_SKIPPING_S)
    is_skipped = _widened(~_widened(is_shown, _LEAST_SKIP_S / 2), _LEAST_SKIP_S / 2)
    speed = np.select([is_skipped, _widened(is_busy, _BEFORE_SLOWING_S)], [SKIP, NORMAL], QUICK)
    starts = np.flatnonzero(np.diff(speed, prepend=-1)).tolist()
    ends = [*starts[1:], len(speed)]
    return [
        Stretch(a * BEAT_S, b * BEAT_S, int(speed[a])) for a, b in zip(starts, ends, strict=True)
    ]


def _widened(is_set: Flags, by_s: float) -> Flags:
    beats = round(by_s / BEAT_S)
    return np.convolve(is_set, np.ones(2 * beats + 1))[beats:-beats] > 0
