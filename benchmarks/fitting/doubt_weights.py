"""Fits the weights by which `ledger` judges how likely each of its guesses is to be a miscount.

A miscount is seldom one guess's doing, so no guess is labelled. The weights make the severities
of the guesses near a miscount high, and the sum of all severities the number of miscounts.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import block_diag, csr_array
from scipy.special import expit

from pigsim.counting.counters.ledger.counter import LedgerCounter
from pigsim.counting.counters.ledger.doubt_buffer import doubts_of
from pigsim.counting.counters.ledger.guesses import WEIGHED, Signs
from pigsim.harness.explain.miscounts import find_miscounts

FOOTAGE_SHARE = 0.097  # that the doubts may take of the worlds as they are
SLOWER_WEIGHT = 0.25  # of a slower camera's miscounts
NEAR_S = 0.25  # how far a guess's moment is usually off
UNFORESEEN = 1e-4  # the chance of a miscount where nothing was guessed
PULL = 0.3  # towards no weight
HEADER = """\
# How `ledger` weighs a guess. `python benchmarks/fit_constants.py` writes this file.
# Each row is a field of `Signs`, and each column a `Guess`: guesses.py explains both.

least_severity = {:.2g}  # that is listed

[weights]
"""


class Listing(NamedTuple):
    """All the guesses of a clip."""

    guesses: np.ndarray
    passages: np.ndarray  # (miscounts, 2)
    footage_s: float
    is_slower: bool


class _ListingAll(LedgerCounter):
    def allocate(self, capacity):
        state = super().allocate(capacity)
        return state._replace(doubts=state.doubts._replace(least_severity=0.0))


def passages_of(clip, tracks, crossings):
    """For each miscount, the missed pig's time from clear to clear, or the extra event's moment."""
    truth, spans = clip.truth, []
    for each in find_miscounts(truth, clip.perfect, clip.gate, tracks, crossings, LedgerCounter, 0):
        row = np.argmax((truth.time_s == each.time_s) & (truth.pig_id == each.pig_id))
        is_missed = each.kind == "missed"
        spans.append((truth.start_s[row], truth.end_s[row]) if is_missed else (each.time_s,) * 2)
    return np.reshape(spans, (-1, 2))


def nearness(passages, time_s):
    """(miscounts, guesses) 1 for a moment within a passage, and less the further off it is."""
    off = np.maximum(time_s - passages[:, 1:], passages[:, :1] - time_s).clip(0) / NEAR_S
    return csr_array(np.exp(-off) * (off < 6))


def listing_of(clip, constants):
    tracks, counter = clip.tracks(constants), _ListingAll(clip.gate, constants=constants)
    passages = passages_of(clip, tracks, counter.count(tracks))
    doubts = counter.state.doubts
    guesses = doubts.records[: doubts.used[0]].copy()
    return Listing(guesses, passages, np.ptp(tracks.frames.time_s), clip.form != "as it is")


def severities(guesses, weights):
    odds = np.sum(weights[np.minimum(guesses["guess"], WEIGHED - 1)] * guesses["signs"], axis=1)
    return np.where(guesses["guess"] < WEIGHED, expit(odds), guesses["severity"])


def likeliest_weights(listings):
    weighed = [each.guesses[each.guesses["guess"] < WEIGHED] for each in listings]
    pairs = zip(listings, weighed, strict=True)
    meets = [nearness(each.passages, guesses["time_s"]) for each, guesses in pairs]
    meets, shares = block_diag(meets, "csr"), [SLOWER_WEIGHT**e.is_slower for e in listings]
    miscount_share = np.repeat(shares, [len(each.passages) for each in listings])
    guess_share, guesses = np.repeat(shares, list(map(len, weighed))), np.concatenate(weighed)
    # Centred signs leave the bias free, and make the search quick.
    signs, kinds, width = guesses["signs"], guesses["guess"], len(Signs._fields)
    means = np.array([signs[kinds == kind].mean(axis=0) for kind in range(WEIGHED)])
    means[:, 0] = 0
    columns = width * kinds[:, None] + np.arange(width)
    table = csr_array(
        ((signs - means[kinds]).ravel(), columns.ravel(), width * np.arange(len(kinds) + 1))
    )
    is_bias = np.arange(WEIGHED * width) % width == 0

    def loss(weights):
        severity, pulled = expit(table @ weights), np.where(is_bias, 0, weights)
        chance = meets @ severity + UNFORESEEN
        slopes = (guess_share - meets.T @ (miscount_share / chance)) * severity * (1 - severity)
        value = guess_share @ severity - miscount_share @ np.log(chance) + PULL * pulled @ pulled
        return value, table.T @ slopes + 2 * PULL * pulled

    found = minimize(loss, -4.0 * is_bias, jac=True, method="L-BFGS-B", options={"maxiter": 150})
    weights = found.x.reshape(WEIGHED, width)
    weights[:, 0] -= np.sum(weights * means, axis=1)
    return weights.round(2) + 0.0


def doubted_share(listings, weights, least_severity):
    doubted_s = 0.0
    for guesses, _, footage_s, _ in listings:
        guesses["severity"] = severities(guesses, weights)
        listed = guesses[guesses["severity"] >= least_severity]
        doubts = doubts_of(listed, least_severity, 0, footage_s)
        doubted_s += sum(doubt.end_s - doubt.start_s for doubt in doubts)
    return doubted_s / sum(each.footage_s for each in listings)


def fitted_weights(clips, constants):
    """The text of the file."""
    listings = [listing_of(clip, constants) for clip in clips if clip.perfect is not None]
    weights, plain = likeliest_weights(listings), [e for e in listings if not e.is_slower]
    low, high = 1e-3, 0.1
    for _ in range(8):
        middle = np.sqrt(low * high)
        is_much = doubted_share(plain, weights, middle) > FOOTAGE_SHARE
        low, high = (middle, high) if is_much else (low, middle)
    rows = zip(Signs._fields, weights.T.tolist(), strict=True)
    return HEADER.format(high) + "".join(f"{sign} = {row}\n" for sign, row in rows)
