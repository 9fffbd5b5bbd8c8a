"""Uncertainty over trials. Resampling is seeded, so the same trials give the same figures.

`scipy.stats` takes a second to import, so it is loaded only where there are errors to resample.
"""

import math
from collections.abc import Sequence

import numpy as np

from pigsim.counting.tables import Ints

SIGNIFICANCE = 0.05

_Z = 1.959964  # 95%, two-sided
_RESAMPLES = 2_000
_DRAWS_AT_ONCE = 1_000_000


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
    least = most = 0.0
    if errors.any():
        from scipy.stats import bootstrap

        least, most = bootstrap(
            (errors, required),
            lambda wrong, owed, axis: wrong.sum(axis) / np.maximum(owed.sum(axis), 1),
            paired=True,
            method="percentile",
            n_resamples=_RESAMPLES,
            batch=_DRAWS_AT_ONCE // len(errors),
            rng=0,
        ).confidence_interval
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
    from scipy.stats import monte_carlo_test

    generator = np.random.default_rng(0)
    test = monte_carlo_test(
        gaps,
        lambda size: gaps * generator.choice((-1, 1), size),
        lambda swapped, axis: abs(swapped.sum(axis)),
        alternative="greater",
        n_resamples=_RESAMPLES,
        batch=_DRAWS_AT_ONCE // len(gaps),
    )
    # Few trials cannot show a small p, whatever the resampling happened to draw.
    return max(float(test.pvalue), 0.5 ** (len(gaps) - 1))
