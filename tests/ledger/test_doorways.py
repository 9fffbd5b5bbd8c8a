"""Clean tracks that start and end in mid-view, as at a doorway or under a cropped detector."""

import numpy as np
import pytest
from tiny_tracks import GATE, totals, tracks_of, walk

from pigsim.inputs.stages import tracker_factory
from pigsim.sim.truth import true_crossings

SIZES = [(60, 160), (100, 100), (40, 40), (200, 80)]


def in_lanes(step, size):
    """Twenty pigs that are each seen only from just before the line to just past it."""
    paths = {
        pig: [None] * (20 + 17 * pig)
        + [(200 + 250 * (pig % 7), y) for y in walk(200, 560, step=step)]
        for pig in range(20)
    }
    return tracks_of(paths | {99: [None] * 900}, size)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("step", [3, 10, 30, 100])
def test_tracks_at_any_speed(size, step):
    assert totals("ledger", in_lanes(step, size)) == (20, 0)


@pytest.mark.parametrize("step", [3, 10, 30])
def test_detections_at_a_pig_s_speeds(step):
    tracks = tracker_factory("corridor")(GATE).advance(in_lanes(step, SIZES[0]).as_detections())
    assert totals("ledger", tracks) == (20, 0)


@pytest.mark.parametrize("frames", [2, 3, 5, 10])
@pytest.mark.parametrize("wait", [0, 50])
def test_a_crossing_seen_in_a_few_frames(frames, wait):
    path = [None] * wait + list(np.linspace(200, 520, frames)) + [None] * wait
    assert totals("ledger", tracks_of({1: path})) == (1, 0)


@pytest.mark.parametrize("every", [15, 22, 40, 120])
def test_one_pig_after_another_is_not_one_that_keeps_returning(every):
    tracks = tracks_of({pig: [None] * (every * pig) + walk(260, 460) for pig in range(10)})
    assert totals("ledger", tracks) == (10, 0)


@pytest.mark.parametrize("second_id", [1, 2])
def test_a_pig_seen_briefly_on_each_side_of_a_hidden_crossing(second_id):
    path = walk(200, 520, step=5)
    before, after = [None] * 90 + path[:12], path[-12:] + [None] * 90
    hidden = [None] * (len(path) - 24)
    paths = {1: before + hidden + after}
    if second_id == 2:
        paths = {1: before, 2: [None] * len(before) + hidden + after}
    assert totals("ledger", tracks_of(paths, (60, 100))) == (1, 0)


def test_a_pig_that_appears_and_creeps_across():
    assert totals("ledger", tracks_of({1: [None] * 90 + walk(260, 460, step=0.2)})) == (1, 0)


def test_pigs_that_stop_and_turn_abruptly():
    generator = np.random.default_rng(0)
    for _ in range(60):
        step, stops = generator.choice([4, 12, 25]), [260, 460] * generator.integers(1, 3)
        path = walk(stops[0], 360, step=step) + [360] * generator.integers(20)
        path += walk(360, *stops[1:], step=step)
        tracks = tracks_of({1: [None] * 60 + path + [None] * 60})
        truth = true_crossings(GATE, tracks)
        assert totals("ledger", tracks) == (truth.forward, truth.backward)
