"""Uncertainty over trials. Resampling is seeded, so the same trials give the same figures.

Trials that came out alike are drawn together, so the work hardly grows with their number.
"""

import math
from collections.abc import Sequence

import numpy as np

from pigsim.counting.tables import Ints

SIGNIFICANCE = 0.05

_Z = 1.959964  # 95%, two-sided
_RESAMPLES = 2_000


def accuracy_interval(
    errors: Ints, required: Ints, fits: Sequence[Ints] = ()
) -> tuple[float, float] | None:
    """A 95% interval for ACC, from each trial's errors and required crossings.

    Errors come in bursts, so whole trials are resampled. That shows no spread when errors are
    few or none, so the interval is never narrower than it would be for independent errors.

    Each of `fits` (variants, 2) holds those totals for the variants of one fitted corridor. Any of
    them may be the real one, so the interval spans them, however many trials there are.
    """
    if len(errors) < 2 or required.sum() == 0:
        return None
    kinds, repeats = np.unique(np.column_stack((errors, required)), axis=0, return_counts=True)
    drawn = np.random.default_rng(0).multinomial(len(errors), repeats / len(errors), _RESAMPLES)
    wrong, owed = (drawn @ kinds).T
    least, most = np.quantile(wrong / np.maximum(owed, 1), (SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2))
    # The score interval of a Poisson count.
    middle, reach = errors.sum() + _Z**2 / 2, _Z * math.sqrt(errors.sum() + _Z**2 / 4)
    least = min(least, max(middle - reach, 0) / required.sum())
    most = max(most, (middle + reach) / required.sum())
    doubt = math.hypot(*(_doubt_in_errors(*fit.T) for fit in fits))
    least = min(least, max(errors.sum() - doubt, 0) / required.sum())
    most = max(most, (errors.sum() + doubt) / required.sum())
    return float(1 - most), float(1 - least)


def _doubt_in_errors(errors: Ints, required: Ints) -> float:
    """How far the errors of all could move, were each variant like one more drawn with them."""
    from scipy.special import stdtrit

    rates = errors[required > 0] / required[required > 0]
    if len(rates) < 2:
        return 0.0
    reach = stdtrit(len(rates) - 1, 1 - SIGNIFICANCE / 2) * math.sqrt(1 + 1 / len(rates))
    return float(reach * rates.std(ddof=1) * required.sum())


def paired_p_value(errors: Ints, other_errors: Ints) -> float:
    """The chance of so large a gap, either way, between two equally good counters.

    Both counted the same trials, so the test swaps their results within each trial at random.
    """
    gaps = (errors - other_errors)[errors != other_errors]
    if len(gaps) < 2:
        return 1.0
    sizes, repeats = np.unique(abs(gaps), return_counts=True)
    kept = np.random.default_rng(0).binomial(repeats, 0.5, (_RESAMPLES, len(sizes)))
    as_large = np.count_nonzero(abs((2 * kept - repeats) @ sizes) >= abs(gaps.sum()))
    # Few trials cannot show a small p, whatever the resampling happened to draw.
    return max((int(as_large) + 1) / (_RESAMPLES + 1), 0.5 ** (len(gaps) - 1))
