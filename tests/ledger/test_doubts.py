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
from tiny_tracks import GATE, tracks_of, walk, wandering

from pigsim.counting.counters.ledger.doubt_buffer import MOST_DOUBTS, DoubtBuffer, add_doubt
from pigsim.counting.doubt import Doubt
from pigsim.inputs.stages import counter_factory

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
        (tracks_of({1: only(-40, -15), 2: only(15, 80, x=1040)}), "a guess"),
        (without_frames(), "frames are missing"),
    ],
)
def test_a_guess_near_the_line_is_reported_with_its_reason(tracks, words):
    (doubt,) = doubts_of(tracks)
    assert words in doubt.reason
    assert doubt.start_s < AT_LINE_S < doubt.end_s < doubt.start_s + 6


def test_a_faint_pig_that_is_counted_is_reported():
    tracks = tracks_of({1: ACROSS[150:], 2: only(-40, 28, x=500)})
    (doubt,) = doubts_of(replace(tracks, score=np.where(tracks.track_id == 2, 0.4, 0.9)))
    assert "may not have been a pig" in doubt.reason
    assert doubt.start_s < AT_LINE_S < doubt.end_s


@pytest.mark.parametrize("image", IMAGES)
@pytest.mark.parametrize(("path", "score"), [(IN_SPURTS, 0.9), (walk(-40, 1120), 0.78)])
def test_an_image_that_boxes_cannot_tell_from_a_pig_is_doubted_for_long(image, path, score):
    tracks = with_images(path, IMAGES[image], score)
    (doubt,) = doubts_of(tracks)
    assert "a shadow or a reflection" in doubt.reason
    assert doubt.end_s - doubt.start_s > tracks.frames.time_s[-1] * 0.6


def test_a_return_is_reported_only_where_tracks_have_been_false():
    there_and_back = LEAD + walk(-40, 700, -40) + [None] * 90
    herd = {10 + pig: [None] * 30 * pig + [(1500, y) for y in walk(-40, 1120)] for pig in range(10)}
    assert doubts_of(tracks_of({1: there_and_back} | herd)) == []
    (doubt,) = doubts_of(tracks_of({1: there_and_back, 2: [None] * 60 + [(300, 900)]} | herd))
    assert "against the flow" in doubt.reason


def among_faults(paths):
    herd = {
        100 + pig: [None] * 30 * pig + [(1500, y) for y in walk(-40, 1120)] for pig in range(40)
    }
    return doubts_of(tracks_of(paths | herd | {99: [None] * 60 + [(300, 900)]}))


def test_a_pig_that_comes_back_to_the_line_is_reported_though_it_does_not_cross():
    (doubt,) = among_faults({1: LEAD + walk(-40, 500, 350, 1120, step=5)})
    assert "against the flow" in doubt.reason
    assert doubt.start_s < (150 + 108 + 28) / 30 < doubt.end_s


def test_endless_returns_take_a_bounded_share_of_the_footage():
    doubts = among_faults({1: walk(-40, *[460, 260] * 30)})
    assert len(doubts) > 3
    assert sum(doubt.end_s - doubt.start_s for doubt in doubts) < 8 + 0.1 * 45


@pytest.mark.parametrize(
    "paths",
    [{1: ACROSS}, {1: only(-40, 0), 2: only(0, 80)}, {1: only(-40, 45)}],
    ids=["a clean track", "a plain change of id", "a pig lost far past the line"],
)
def test_what_is_sure_or_harmless_is_not_reported(paths):
    assert doubts_of(tracks_of(paths)) == []


def test_overlapping_doubts_are_one_within_the_footage():
    buffer = DoubtBuffer.allocate()
    for doubt in (8.0, 11.0, 2), (1.0, 3.0, 1), (-1.0, 2.0, 0), (2.0, 4.0, 0):
        add_doubt(buffer, *doubt)
    assert buffer.take("abc", 0, 10) == [Doubt(0, 4, "a; b", 3), Doubt(8, 10, "c")]


def test_doubts_that_nobody_takes_are_bounded_and_none_is_lost():
    buffer, times = DoubtBuffer.allocate(), 3 * MOST_DOUBTS
    for at in range(times):
        add_doubt(buffer, 2.0 * at, 2.0 * at + 1, int(at == 5))
    doubts = buffer.take("ab", 0, 2 * times)
    assert len(doubts) <= MOST_DOUBTS
    assert (doubts[0].start_s, doubts[0].reason, doubts[-1].end_s) == (0, "a; b", 2 * times - 1)
    assert sum((doubt.end_s - doubt.start_s + 1) / 2 for doubt in doubts) == times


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
