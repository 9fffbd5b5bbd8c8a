"""Uncertainty over trials. Resampling is seeded, so the same trials give the same figures."""

import math
from collections.abc import Iterator

import numpy as np

from pigsim.counting.tables import Ints

SIGNIFICANCE = 0.05

_Z = 1.959964  # 95%, two-sided
_RESAMPLES = 2_000
_DRAWS_AT_ONCE = 1_000_000


def accuracy_interval(errors: Ints, required: Ints) -> tuple[float, float] | None:
    """A 95% interval for ACC, from each trial's errors and required crossings.

    Errors come in bursts, so whole trials are resampled. That shows no spread when errors are
    few or none, so the interval is never narrower than it would be for independent errors.
    """
    if len(errors) < 2 or required.sum() == 0:
        return None
    generator = np.random.default_rng(0)
    rates = []
    for resamples in _batches(len(errors)):
        picks = generator.integers(len(errors), size=(resamples, len(errors)))
        rates.append(errors[picks].sum(axis=1) / np.maximum(required[picks].sum(axis=1), 1))
    least, most = np.quantile(np.concatenate(rates), [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2])
    # The score interval of a Poisson count.
    middle, reach = errors.sum() + _Z**2 / 2, _Z * math.sqrt(errors.sum() + _Z**2 / 4)
    least = min(least, max(middle - reach, 0) / required.sum())
    most = max(most, (middle + reach) / required.sum())
    return float(1 - most), float(1 - least)


def paired_p_value(errors: Ints, other_errors: Ints) -> float:
    """The chance of so large a gap, either way, between two equally good counters.

    Both counted the same trials, so the test swaps their results within each trial at random.
    """
    gaps = (errors - other_errors)[errors != other_errors]
    if len(gaps) == 0:
        return 1.0
    generator = np.random.default_rng(0)
    as_large = 0
    for resamples in _batches(len(gaps)):
        signs = 2 * generator.integers(2, size=(resamples, len(gaps))) - 1
        as_large += int(np.count_nonzero(abs(signs @ gaps) >= abs(gaps.sum())))
    # Few trials cannot show a small p, whatever the resampling happened to draw.
    return max((as_large + 1) / (_RESAMPLES + 1), 0.5 ** (len(gaps) - 1))


def _batches(trials: int) -> Iterator[int]:
    size = max(1, _DRAWS_AT_ONCE // trials)
    for done in range(0, _RESAMPLES, size):
        yield min(size, _RESAMPLES - done)
