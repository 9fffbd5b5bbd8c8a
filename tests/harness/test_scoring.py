import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import maximum_bipartite_matching

from pigsim.counting.tables import Crossings
from pigsim.harness.ranking.statistics import accuracy_interval, paired_p_value
from pigsim.harness.scoring.matching import match_events
from pigsim.harness.scoring.score import Score, score_events, score_reported, score_totals
from pigsim.sim.marked_truth import MarkedTruth
from pigsim.sim.truth import PAIRED, REQUIRED, SINGLE, Truth

F, B = 1, -1


def truth_of(*rows):
    """From rows of (start, end, direction, kind)."""
    start, end, direction, kind = np.array(rows, float).reshape(-1, 4).T
    return Truth((start + end) / 2, start, end, direction, np.arange(len(rows)), kind)


def events_of(*rows):
    time_s, direction = np.array(rows, float).reshape(-1, 2).T
    return Crossings(time_s, time_s, direction, np.arange(len(rows)))


few = st.integers(0, 3)


@given(st.tuples(few, few), st.tuples(few, few), few, st.integers(0, 9), st.integers(0, 9))
def test_the_error_is_the_least_over_all_readings(required, singles, pairs, forward, backward):
    truth = truth_of(
        *[(0, 1, F, REQUIRED)] * required[0],
        *[(0, 1, B, REQUIRED)] * required[1],
        *[(0, 1, F, SINGLE)] * singles[0],
        *[(0, 1, B, SINGLE)] * singles[1],
        *[(0, 1, F, PAIRED), (0, 1, B, PAIRED)] * pairs,
    )
    readings = itertools.product(range(singles[0] + 1), range(singles[1] + 1), range(pairs + 1))
    least = min(
        abs(forward - required[0] - f - p) + abs(backward - required[1] - b - p)
        for f, b, p in readings
    )
    score = score_totals(truth, forward, backward)
    assert (score.errors, score.exact_clips) == (least, least == 0)
    assert (score.forward, score.backward, score.required) == (forward, backward, sum(required))


def test_the_first_papers_measures():
    total = score_totals(Truth.of_tally(10, 4, 0, 9), 12, 3) + score_totals(
        Truth.of_tally(6, 0, 0, 9), 5, 0
    )
    assert (total.tp_forward, total.fp_forward, total.fn_forward) == (15, 2, 1)
    assert (total.tp_backward, total.fp_backward, total.fn_backward) == (3, 0, 1)
    assert (total.errors, total.net_error, total.accuracy) == (4, 4, 0.8)
    assert Score().accuracy is None


@pytest.mark.parametrize(("counts", "required", "errors"), [("forward", 2, 0), ("backward", 1, 1)])
def test_one_way_totals_are_scored_against_marks(counts, required, errors):
    marks = np.array([5.0, 9.0, 20.0]), np.array([F, F, B]), np.empty((0, 2))
    truth = MarkedTruth.of(*marks, np.array([[0.0, 30.0]]), (0, 30), 0)
    score = score_reported(truth, (2, 0), counts)
    assert (score.required, score.errors) == (required, errors)


def test_errors_that_cancel_in_totals_show_as_events():
    score = score_events(truth_of((1, 2, F, REQUIRED)), events_of((9, F)))
    assert (score.errors, score.missed, score.extra) == (0, 1, 1)


@pytest.mark.parametrize(
    ("time_s", "delay_s", "matches"),
    [(3.9, 0, False), (4, 0, True), (7, 0, True), (7.1, 0, False), (8.9, 2, True), (3.9, 2, False)],
)
def test_an_event_matches_within_a_second_plus_the_delay(time_s, delay_s, matches):
    score = score_events(truth_of((5, 6, F, REQUIRED)), events_of((time_s, F)), delay_s)
    assert score.missed == score.extra == (not matches)


@pytest.mark.parametrize(("events", "extra"), [([], 0), ([(5, F)], 1), ([(5, F), (6, B)], 0)])
def test_a_half_crossing_takes_both_events_or_neither(events, extra):
    score = score_events(truth_of((5, 6, F, PAIRED), (5, 6, B, PAIRED)), events_of(*events))
    assert (score.missed, score.extra) == (0, extra)


moments, directions = st.integers(0, 20), st.sampled_from([F, B])


@given(
    st.lists(st.tuples(moments, st.integers(0, 8), directions, st.integers(0, 1)), min_size=1),
    st.lists(st.tuples(moments, directions), min_size=1),
)
def test_the_matching_is_as_large_as_any(passages, events):
    truth = truth_of(*((start, start + span, way, kind) for start, span, way, kind in passages))
    fits = np.array(
        [[s - 1 <= t <= s + n + 1 and way == d for t, d in events] for s, n, way, _ in passages]
    )

    def most(rows):
        return (maximum_bipartite_matching(csr_matrix(fits * rows[:, None])) >= 0).sum()

    missed, extra = match_events(truth, events_of(*events))
    is_required = truth.kind == REQUIRED
    assert len(missed) == is_required.sum() - most(is_required)
    assert len(extra) == len(events) - most(np.ones(len(truth), bool))


def test_the_interval_covers_the_true_accuracy_when_errors_come_in_bursts():
    generator = np.random.default_rng(1)
    covered = 0
    for _ in range(60):
        low, high = accuracy_interval(3 * generator.poisson(0.5, 40), np.full(40, 50))
        covered += low <= 0.97 <= high
        assert high - low < 0.05
    assert covered >= 53


def test_no_errors_still_leave_doubt():
    low, high = accuracy_interval(np.zeros(10, int), np.full(10, 10))
    assert (round(low, 2), high) == (0.96, 1)


def test_a_margin_is_real_only_if_it_holds_across_trials():
    assert paired_p_value(np.zeros(12, int), np.ones(12, int)) < 0.01
    assert paired_p_value(np.zeros(12, int), np.array([40] + [0] * 11)) == 1
    assert paired_p_value(np.array([0, 2] * 6), np.array([2, 0] * 5 + [2, 2])) > 0.5
