"""Matching with half-crossings, against trying every choice of them."""

import itertools

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from pigsim.counting.tables import Crossings
from pigsim.harness.scoring.matching import TOLERANCE_S, event_of_rows
from pigsim.sim.truth import PAIRED, REQUIRED, SINGLE, Truth


def random_case(generator):
    pairs, others, events = generator.integers((1, 0, 2), (6, 5, 11))
    start = generator.uniform(0, 10, pairs + others)
    passages = np.c_[start, start + generator.exponential(2, len(start))]
    start, end = np.r_[np.repeat(passages[:pairs], 2, axis=0), passages[pairs:]].T
    direction = np.r_[[1, -1] * pairs, generator.choice([1, -1], others)]
    kind = np.r_[[PAIRED] * 2 * pairs, generator.choice([REQUIRED, SINGLE], others)]
    time_s = generator.uniform(0, 12, events)
    return (
        Truth(start, start, end, direction, np.arange(len(kind)), kind),
        Crossings(time_s, time_s, generator.choice([1, -1], events), np.arange(events)),
    )


def most_matched(allowed):
    if not allowed.any():
        return 0
    return int((maximum_bipartite_matching(csr_array(allowed)) >= 0).sum())


def test_as_many_events_are_matched_as_under_the_best_choice_of_half_crossings():
    generator = np.random.default_rng(0)
    for _ in range(400):
        truth, events = random_case(generator)
        allowed = (
            (truth.direction[:, None] == events.direction)
            & (truth.start_s[:, None] - TOLERANCE_S <= events.time_s)
            & (events.time_s <= truth.end_s[:, None] + TOLERANCE_S)
        )
        is_required, paired = truth.kind == REQUIRED, np.flatnonzero(truth.kind == PAIRED)
        required, best = most_matched(allowed[is_required]), 0
        for choice in itertools.product([False, True], repeat=len(paired) // 2):
            is_chosen = np.isin(np.arange(len(truth)), paired[np.repeat(choice, 2)])
            if most_matched(allowed[is_required | is_chosen]) == required + is_chosen.sum():
                best = max(best, most_matched(allowed[is_chosen | (truth.kind != PAIRED)]))

        event_of = event_of_rows(truth, events)
        is_matched = event_of >= 0
        assert allowed[is_matched, event_of[is_matched]].all()
        assert len(set(event_of[is_matched])) == is_matched.sum() == best
        assert is_matched[is_required].sum() == required
        assert (is_matched[paired[::2]] == is_matched[paired[1::2]]).all()
