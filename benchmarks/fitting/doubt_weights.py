"""Fits the weights by which `ledger` judges how likely each of its guesses is to be a miscount.

A miscount is seldom one guess's doing, so no guess is labelled. The weights make the severities
of the guesses near a miscount high, and the sum of all severities the number of miscounts.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import block_diag, csr_array

from pigsim.counting.counters.ledger.counter import LedgerCounter
from pigsim.counting.counters.ledger.doubt_buffer import doubts_of
from pigsim.counting.counters.ledger.guesses import WEIGHED, Signs
from pigsim.counting.counters.ledger.severity import SeverityNetwork
from pigsim.harness.explain.miscounts import find_miscounts

FOOTAGE_SHARE = 0.096  # that the doubts may take of the worlds as they are
HARDER_WEIGHT = 0.25  # of the miscounts of a world that was made harder
NEAR_S = 0.25  # how far a guess's moment is usually off
UNFORESEEN = 1e-4  # the chance of a miscount where nothing was guessed
UNITS, STEPS = 16, 150
PULL = 3.0  # towards no weight
SAMPLED = 0.3  # of the guesses at the line that are near no miscount
HEADER = """\
# How `ledger` weighs a guess. `python benchmarks/fit_constants.py` writes this file.
# severity.py explains the tables.

least_severity = {:.2g}  # that is listed
"""


class Listing(NamedTuple):
    """All the guesses of a clip."""

    guesses: np.ndarray
    passages: np.ndarray  # (miscounts, 2)
    footage_s: float
    is_harder: bool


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


def severities(network, signs, kinds):
    levels = signs @ network.hidden.T + network.hidden_bias[kinds]
    odds = (levels.relu() * network.from_hidden[kinds]).sum(1) + network.bias[kinds]
    return (odds + (signs * network.from_signs[kinds]).sum(1)).sigmoid()


def sampled(listing, random):
    """The weighed guesses near a miscount, and a few of the rest, each with what it stands for."""
    guesses = listing.guesses[listing.guesses["guess"] < WEIGHED]
    meets, share = nearness(listing.passages, guesses["time_s"]), HARDER_WEIGHT**listing.is_harder
    signs = Signs(*guesses["signs"].T)
    chance = np.where(meets.sum(axis=0) > 0, 1, SAMPLED / (1 + 4 * (signs.before + signs.past)))
    rows = np.flatnonzero(random.random(len(guesses)) < chance)
    return guesses[rows], share / chance[rows], meets[:, rows], [share] * meets.shape[0]


def likeliest_network(listings):
    random = np.random.default_rng(0)
    guesses, stands_for, meets, shares = zip(*(sampled(e, random) for e in listings), strict=True)
    guesses, meets = np.concatenate(guesses), block_diag(meets, "coo")
    stands_for, shares = (torch.tensor(np.concatenate(each)) for each in (stands_for, shares))
    rows, columns = torch.tensor(np.array(meets.coords, np.int64))
    signs, kinds = torch.tensor(guesses["signs"].copy()), torch.tensor(guesses["guess"].copy())
    mean, spread = signs.mean(0), signs.std(0)
    scaled, width = ((signs - mean) / spread).float(), len(Signs._fields)
    torch.manual_seed(0)
    network = SeverityNetwork(
        hidden=0.2 * torch.randn(UNITS, width),
        hidden_bias=0.2 * torch.randn(WEIGHED, UNITS),
        from_hidden=0.05 * torch.randn(WEIGHED, UNITS),
        from_signs=torch.zeros(WEIGHED, width),
        bias=torch.full((WEIGHED,), -6.0),
    )
    weights = [each.requires_grad_() for each in network]
    search = torch.optim.LBFGS(weights, max_iter=STEPS, line_search_fn="strong_wolfe")

    def loss():
        search.zero_grad()
        severity = severities(network, scaled, kinds).double()
        met = torch.tensor(meets.data) * severity[columns]
        chance = torch.full_like(shares, UNFORESEEN).index_add(0, rows, met)
        pulled = sum(each.square().sum() for each in (network.hidden, *network[2:4]))
        value = stands_for @ severity - shares @ chance.log() + PULL * pulled
        value.backward()
        return value

    search.step(loss)
    hidden, hidden_bias, from_hidden, from_signs, bias = (w.detach().double() for w in weights)
    hidden, from_signs = hidden / spread, from_signs / spread
    hidden_bias, bias = hidden_bias - hidden @ mean, bias - from_signs @ mean
    unscaled = hidden, hidden_bias, from_hidden, from_signs, bias
    return SeverityNetwork(*(each.round(decimals=2) + 0.0 for each in unscaled))


def reweigh(guesses, network):
    is_weighed = guesses["guess"] < WEIGHED
    signs, kinds = (torch.tensor(guesses[name][is_weighed]) for name in ("signs", "guess"))
    guesses["severity"][is_weighed] = severities(network, signs, kinds).numpy()


def doubted_share(listings, least_severity):
    doubted_s = 0.0
    for guesses, _, footage_s, _ in listings:
        listed = guesses[guesses["severity"] >= least_severity]
        doubts = doubts_of(listed, least_severity, 0, footage_s)
        doubted_s += sum(doubt.end_s - doubt.start_s for doubt in doubts)
    return doubted_s / sum(each.footage_s for each in listings)


def fitted_weights(clips, constants):
    """The text of the file."""
    listings = [listing_of(clip, constants) for clip in clips if clip.perfect is not None]
    network, plain = likeliest_network(listings), [e for e in listings if not e.is_harder]
    for listing in plain:
        reweigh(listing.guesses, network)
    low, high = 1e-3, 0.016
    for _ in range(7):
        middle = np.sqrt(low * high)
        is_much = doubted_share(plain, middle) > FOOTAGE_SHARE
        low, high = (middle, high) if is_much else (low, middle)
    text = HEADER.format(high)
    for name, weights in network._asdict().items():
        text += f"\n{name} = {weights.tolist()}\n".replace("], [", "],\n    [")
    return text
