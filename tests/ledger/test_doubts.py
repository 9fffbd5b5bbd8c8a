"""The ledger says when it had to guess."""

import json
import os
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from ledger_scenes import IMAGES, IN_SPURTS, with_images
from tiny_tracks import GATE, in_lane, tracks_of, walk, wandering

from pigsim.counting.counters.ledger.counter import LedgerCounter
from pigsim.counting.counters.ledger.doubt_buffer import (
    MOST_DOUBTS,
    DoubtBuffer,
    DoubtedCrossing,
    add_doubt,
)
from pigsim.counting.counters.ledger.guesses import REASONS, Guess
from pigsim.counting.tables import BACKWARD, FORWARD
from pigsim.counting.trackers.corridor import CorridorTracker
from pigsim.harness.explain.miscounts import find_miscounts
from pigsim.inputs.stages import counter_factory
from pigsim.sim.random_worlds import random_world
from pigsim.sim.simulate import simulate

LEAD = [None] * 150
ACROSS = LEAD + walk(-40, 1120) + [None] * 300
AT_LINE, AT_LINE_S = 190, 190 / 30


def doubts_of(tracks):
    counter = counter_factory("ledger")(GATE)
    counter.count(tracks)
    doubts = counter.take_doubts()
    assert counter.take_doubts() == []
    return doubts


def only(start, stop, x=960):
    """The pig of `ACROSS`, seen only between two frames that count from its reaching the line."""
    frames = range(AT_LINE + start, AT_LINE + stop)
    return [(x, y) if at in frames and y is not None else None for at, y in enumerate(ACROSS)]


def without_frames():
    tracks = tracks_of({1: ACROSS})
    return tracks.keeping_frames(abs(tracks.frames.index - AT_LINE) > 12)


@pytest.mark.parametrize(
    ("tracks", "words"),
    [
        (tracks_of({1: only(-40, -3)}), "vanished"),
        (tracks_of({1: only(3, 80)}), "appeared"),
        (tracks_of({1: only(-6, 6)}), "not taken for a pig"),
        (tracks_of({1: only(-40, -15), 2: only(15, 80, x=1100)}), "a guess"),
        (without_frames(), "frames are missing"),
    ],
)
def test_a_guess_near_the_line_is_reported_with_its_reason(tracks, words):
    (doubt,) = doubts_of(tracks)
    assert words in doubt.reason
    assert doubt.start_s < AT_LINE_S < doubt.end_s < doubt.start_s + 6
    assert doubt.time_s == pytest.approx(AT_LINE_S, abs=0.3)
    assert not doubt.is_counted


def test_a_faint_pig_that_is_counted_is_reported():
    tracks = tracks_of({1: ACROSS[150:], 2: only(-40, 28, x=500)})
    (doubt,) = doubts_of(replace(tracks, score=np.where(tracks.track_id == 2, 0.4, 0.9)))
    assert "may not have been a pig" in doubt.reason
    assert doubt.start_s < AT_LINE_S < doubt.end_s


@pytest.mark.parametrize("image", IMAGES)
@pytest.mark.parametrize(("path", "score"), [(IN_SPURTS, 0.9), (walk(-40, 1120), 0.78)])
def test_each_image_that_boxes_cannot_tell_from_a_pig_is_doubted(image, path, score):
    doubts = doubts_of(with_images(path, IMAGES[image], score))
    assert all("a shadow or a reflection" in doubt.reason for doubt in doubts)
    assert sum(doubt.severity for doubt in doubts) >= 1.5


def test_a_return_is_more_doubtful_where_pigs_have_been_lost():
    def worst_return(others):
        herd = {10 + p: [None] * 30 * p + in_lane(1500, walk(-40, 1120)) for p in range(30)}
        paths = {1: [None] * 700 + walk(-40, 700, -40)} | herd | others
        returns = [d for d in doubts_of(tracks_of(paths)) if "against the flow" in d.reason]
        assert all((d.direction, d.track_id, d.is_counted) == (BACKWARD, 1, True) for d in returns)
        return max((doubt.severity for doubt in returns), default=0)

    lost = {50 + p: [None] * 20 * p + in_lane(300, walk(-40, 700)) for p in range(1, 16, 3)}
    lost |= {80 + p: [None] * 30 * p + in_lane(600, walk(-40, 200)) for p in range(15)}
    assert worst_return(lost) > 2 * worst_return({})


@pytest.mark.parametrize(
    "paths",
    [{1: ACROSS}, {1: only(-40, 0), 2: only(0, 80)}, {1: only(-40, 45)}],
    ids=["a clean track", "a plain change of id", "a pig lost far past the line"],
)
def test_what_is_sure_or_harmless_is_not_reported(paths):
    assert doubts_of(tracks_of(paths)) == []


def test_overlapping_doubts_are_one_within_the_footage_and_ask_the_worst_question():
    buffer = DoubtBuffer.allocate()
    for guess, severity, time_s, track_id in (
        (Guess.FAINT, 0.1, 10.0, 1),
        (Guess.VANISHED, 0.2, 0.1, 2),
        (Guess.VANISHED, 0.2, 0.5, 3),
        (Guess.APPEARED, 0.3, 1.0, 4),
    ):
        add_doubt(buffer, guess, severity, DoubtedCrossing(time_s, track_id, FORWARD, False), 0.0)
    first, last = buffer.take(0, 10)
    assert (first.start_s, first.time_s, first.track_id, last.end_s) == (0, 1, 4, 10)
    assert first.reason == f"{REASONS[Guess.APPEARED]}; {REASONS[Guess.VANISHED]}"
    assert first.severity == pytest.approx(0.7)


def test_doubts_that_nobody_takes_are_bounded_and_no_moment_is_lost():
    buffer, times_s = DoubtBuffer.allocate(), 5.0 * np.arange(3 * MOST_DOUBTS)
    for time_s in times_s:
        add_doubt(buffer, Guess.FAINT, 0.5, DoubtedCrossing(time_s, 1, FORWARD, True), 0.0)
    start_s, end_s, _, severity, *_ = zip(*buffer.take(0, times_s[-1]), strict=True)
    assert len(start_s) <= MOST_DOUBTS
    assert (np.take(end_s, np.searchsorted(start_s, times_s, "right") - 1) >= times_s).all()
    assert sum(severity) == len(times_s) / 2


def test_doubts_hold_most_miscounts_of_random_worlds_in_little_of_the_footage():
    footage_s, doubted_s, is_held = 0, 0, []
    for number in range(2000, 2060):
        clip = simulate(random_world(number), 0)
        tracks, counter = (
            CorridorTracker(clip.gate).advance(clip.observed),
            LedgerCounter(clip.gate),
        )
        crossings, doubts = counter.count(tracks), counter.take_doubts()
        footage_s += tracks.frames.time_s[-1]
        doubted_s += sum(doubt.end_s - doubt.start_s for doubt in doubts)
        is_held += [
            any(doubt.start_s - 0.5 < each.time_s < doubt.end_s + 0.5 for doubt in doubts)
            for each in find_miscounts(
                clip.truth, clip.perfect, clip.gate, tracks, crossings, LedgerCounter, 0
            )
        ]
    assert len(is_held) > 10
    assert np.mean(is_held) > 0.75
    assert doubted_s < 0.15 * footage_s


def test_listing_doubts_never_changes_the_count():
    # Whether these glimpses are believed depends on the false tracks before them.
    glimpses = {
        50: [None] * 300 + walk(200, 255, step=5),
        51: [None] * 353 + walk(465, 520, step=5),
    }
    glimpses |= {99: [None] * 60 + [(300, 900)], 98: [None] * 450}
    for tracks in tracks_of(glimpses, (60, 100)), wandering(1, frames=100):
        counter = counter_factory("ledger")(GATE)
        events = counter.count(tracks).as_records()
        silent = subprocess.run(
            [sys.executable, Path(__file__).with_name("without_doubts.py")],
            input=pickle.dumps((GATE, tracks)),
            env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
            stdout=subprocess.PIPE,
            check=True,
        )
        assert json.loads(silent.stdout) == [events, []]
    assert events
    assert counter.take_doubts()
