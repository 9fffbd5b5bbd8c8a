"""Finds the inputs at which a noisy simulation gives some outputs, and how sure they are.

1. Each round draws inputs from the present belief, runs them, and regresses the outputs on them.
   That gives how every output follows every input and how much it varies by chance, and so a
   better belief. An input that no output follows keeps the spread of its prior.
2. Of the last draws, those whose outputs came nearest are kept. A straight line cannot tell that
   two harmless changes together jam a corridor, and the runs themselves can.
3. Those are run again and moved together, until their mean outputs are the wanted ones.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pigsim.counting.tables import Flags, Floats

_NARROWING_ROUNDS, _CENTRING_ROUNDS = 7, 3
_PRIOR_SPREAD = 1.5  # of every input, about 0
_SETTLED_SHARE = 0.6  # of the prior's spread: an input that keeps more is left in doubt
_FADING = 0.5  # the weight of a round against the next, which was drawn nearer the answer
_STEP = 0.8  # of the way to each round's answer, which trusts a straight line too far
_LONGEST_STEP = 1.0
_CENTRING_REACH = 0.4  # of the belief's spread: any further, the line was never tried
# While the belief is wide, a line's scatter is mostly the bending of what it is fitted to.
_CHANCE_IN_SCATTER = 0.5
_CORRELATION_KEPT = 0.7  # a few hundred runs give correlations roughly
_OUTLYING = 3.0  # deviations, beyond which an output that cannot be met loses its weight

Run = Callable[[Floats], Floats]  # (N, P) inputs to (N, M) outputs; NaN for those it cannot give


class Target(NamedTuple):
    outputs: Floats  # (M,)
    leeway: Floats  # (M,) the deviation that the simulation's own faults may cause
    chance: float  # the variance of these outputs by chance, against that of one run's


class Inferred(NamedTuple):
    inputs: Floats  # (K, P) any of which could have given the outputs; the first is their mean
    is_settled: Flags  # (P,)


class _Belief(NamedTuple):
    centre: Floats  # (P,)
    covariance: Floats  # (P, P)


class _StraightFit(NamedTuple):
    at_zero: Floats  # (M,)
    slopes: Floats  # (M, P)
    scatter: Floats  # (M, M) the covariance of outputs about the line


def infer(
    run: Run, target: Target, size: int, doubts: int, runs: int, generator: np.random.Generator
) -> Inferred:
    """The best `size` inputs, and `doubts` others, from about so many `runs`."""
    per_round = runs // (_NARROWING_ROUNDS + _CENTRING_ROUNDS)
    prior = _Belief(np.zeros(size), _PRIOR_SPREAD**2 * np.eye(size))
    belief = _Belief(prior.centre, np.eye(size))
    inputs, outputs, weights = np.empty((0, size)), np.empty((0, len(target.outputs))), np.empty(0)
    for _ in range(_NARROWING_ROUNDS):
        drawn = generator.multivariate_normal(*belief, per_round, method="cholesky")
        given = run(drawn)
        ran = ~np.isnan(given).all(axis=1)
        inputs, outputs = np.vstack((inputs, drawn[ran])), np.vstack((outputs, given[ran]))
        weights = np.append(weights * _FADING, np.ones(ran.sum()))
        line = _line(inputs, outputs, weights)
        if len(weights) > 1.5 * size:
            chance = _CHANCE_IN_SCATTER * target.chance * line.scatter
            centre, covariance = _updated(prior, line, target, chance)
            step = _STEP * (centre - belief.centre)
            belief = _Belief(belief.centre + step.clip(-_LONGEST_STEP, _LONGEST_STEP), covariance)

    late = slice(-2 * per_round, None)
    usual = _CHANCE_IN_SCATTER * np.diag(line.scatter) + target.leeway**2
    misses = np.nan_to_num((outputs[late] - target.outputs) ** 2 / usual, nan=_OUTLYING**2)
    kept = inputs[late][np.argsort(np.log1p(misses / _OUTLYING**2).sum(axis=1))[:doubts]]
    kept = np.vstack((kept.mean(axis=0), kept))
    repeats = max(per_round // len(kept), 1)
    for number in range(_CENTRING_ROUNDS):
        given = run(np.tile(kept, (repeats, 1)))
        at_zero = _means(given, np.ones(len(given))) - line.slopes @ kept[0]
        here = _Belief(kept[0], _CENTRING_REACH**2 * belief.covariance)
        moved = line._replace(at_zero=at_zero)
        centre = _updated(here, moved, target, line.scatter / len(given)).centre
        # Later steps are shorter, so that the chance in each round averages out.
        kept = kept + (centre - kept[0]).clip(-_CENTRING_REACH, _CENTRING_REACH) / (1 + number / 2)
    return Inferred(kept, np.sqrt(np.diag(belief.covariance)) < _SETTLED_SHARE * _PRIOR_SPREAD)


def _means(outputs: Floats, weights: Floats) -> Floats:
    is_known = ~np.isnan(outputs)
    totals = np.where(is_known, outputs, 0).T @ weights
    return np.asarray(totals / np.maximum(is_known.T @ weights, 1e-9))


def _line(inputs: Floats, outputs: Floats, weights: Floats) -> _StraightFit:
    outputs = np.where(np.isnan(outputs), _means(outputs, weights), outputs)
    residuals = outputs - _means(outputs, weights)
    # A run in which the corridor jammed would tilt every slope, so wild runs count for less.
    for _ in range(2):
        squares = residuals**2 / np.maximum(_means(residuals**2, weights), 1e-12)
        trust = weights / np.maximum(squares.mean(axis=1), 1)
        middle, at_middle = _means(inputs, trust), _means(outputs, trust)
        slopes = _sparse_slopes(inputs - middle, outputs - at_middle, trust)
        residuals = outputs - at_middle - (inputs - middle) @ slopes.T
    scatter = (trust * residuals.T) @ residuals / max(trust.sum(), 1)
    own = np.diag(np.diag(scatter))
    return _StraightFit(
        at_middle - slopes @ middle, slopes, own + _CORRELATION_KEPT * (scatter - own)
    )


def _sparse_slopes(inputs: Floats, outputs: Floats, weights: Floats) -> Floats:
    """(M, P) by automatic relevance determination, since each output follows only a few inputs.

    Plain least squares gives every other input a slope by chance, along which the fit then strays.
    """
    weights = weights * weights.sum() / max((weights**2).sum(), 1e-9)  # as if independent runs
    gram, moments = (weights * inputs.T) @ inputs, (weights * outputs.T) @ inputs
    noise = _means(outputs**2, weights) + 1e-12
    allowed = np.tile(noise[:, None], inputs.shape[1])  # the prior variance of each slope
    for _ in range(12):
        precision = gram / noise[:, None, None] + np.eye(len(gram)) / allowed[:, None]
        covariance = np.linalg.inv(precision)
        slopes = np.einsum("mpq,mq->mp", covariance, moments / noise[:, None])
        allowed = slopes**2 + np.diagonal(covariance, axis1=1, axis2=2)
        noise = _means((outputs - inputs @ slopes.T) ** 2, weights) + 1e-12
    return np.asarray(slopes)


def _updated(prior: _Belief, line: _StraightFit, target: Target, chance: Floats) -> _Belief:
    """Bayes' rule for a straight line, whose outputs vary by the covariance `chance`."""
    wanted = target.outputs - line.at_zero - line.slopes @ prior.centre
    leeway, precision = target.leeway**2, np.linalg.inv(prior.covariance)
    usual = np.diag(line.scatter) + leeway
    for _ in range(5):
        weighed = np.linalg.solve(chance + np.diag(leeway), line.slopes).T
        covariance = np.linalg.inv(precision + weighed @ line.slopes)
        step = covariance @ weighed @ wanted
        unmet = (wanted - line.slopes @ step) ** 2
        leeway = target.leeway**2 + unmet * unmet / (unmet + _OUTLYING**2 * usual)
    return _Belief(prior.centre + step, (covariance + covariance.T) / 2)
