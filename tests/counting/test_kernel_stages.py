"""What every built-in tracker and counter promises: any split, bounded state, room to grow."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_tracks import GATE, totals, tracks_of, walk, wandering

from pigsim.api.count import live_count
from pigsim.counting import kernel_stages
from pigsim.counting.errors import InputError
from pigsim.counting.registry import COUNTERS
from pigsim.counting.tables import Crossings, Frames, Tracks
from pigsim.inputs.stages import counter_factory, tracker_factory

splits = st.lists(st.integers(0, 150), max_size=6).map(lambda cuts: [0, *sorted(cuts), 150])


@pytest.mark.parametrize("name", COUNTERS)
@settings(max_examples=10)
@given(seed=st.integers(0, 999), cuts=splits)
def test_any_split_gives_the_same_events(name, seed, cuts):
    tracks = wandering(seed)
    whole = counter_factory(name)(GATE).count(tracks)
    counter = counter_factory(name)(GATE)
    parts = [counter.advance(tracks.between(*cut)) for cut in pairwise(cuts)]
    assert Crossings.joined([*parts, counter.finish()]).as_records() == whole.as_records()


@settings(max_examples=10)
@given(seed=st.integers(0, 999), cuts=splits)
def test_any_split_gives_the_same_tracks(seed, cuts):
    detections = wandering(seed).as_detections()
    whole = tracker_factory("bytetrack")(GATE).advance(detections)
    tracker = tracker_factory("bytetrack")(GATE)
    joined = Tracks.joined([tracker.advance(detections.between(*cut)) for cut in pairwise(cuts)])
    assert len(whole) > 100
    assert np.array_equal(joined.track_id, whole.track_id)
    assert np.array_equal(joined.xyxy_px, whole.xyxy_px)


@pytest.mark.parametrize(("tracker", "counter"), [("bytetrack", "hmtc"), ("corridor", "ledger")])
def test_live_equals_batch(tracker, counter):
    detections = wandering(5, pigs=30).as_detections()
    tracks = tracker_factory(tracker)(GATE).advance(detections)
    batch = counter_factory(counter)(GATE).count(tracks)
    live = live_count(GATE, counter=counter, tracker=tracker)
    settled = [
        live.update(detections.xyxy_px[start:stop], detections.score[start:stop])
        for start, stop in pairwise(detections.frames.first_row)
    ]
    assert Crossings.joined([*settled, live.finish()]).as_records() == batch.as_records()
    assert (live.forward, live.backward) == (batch.forward, batch.backward) != (0, 0)
    assert np.array_equal(live.tracks.xyxy_px, tracks.between(149, 150).xyxy_px)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"xyxy_px": [[0, 0, np.nan, 5]]}, "unusable"),
        ({"xyxy_px": [[9, 0, 1, 5]]}, "unusable"),
        ({"xyxy_px": [[0, 0, 1, 5]], "score": [np.inf]}, "unusable"),
        ({"xyxy_px": [0, 0, 1, 5]}, r"shape \(N, 4\)"),
        ({"xyxy_px": np.ones((1001, 4))}, "at most 1000"),
        ({"xyxy_px": [], "time_s": 0.0}, "later than"),
    ],
)
def test_a_bad_live_frame_is_refused_and_changes_nothing(frame, message):
    live = live_count(GATE, counter="hmtc", tracker="bytetrack")
    live.update([])
    with pytest.raises(InputError, match=message):
        live.update(**frame)
    for y in walk(100, 700):
        live.update([[900, y - 80, 960, y + 80]])
    assert (live.forward, live.frames) == (1, 62)


@pytest.mark.parametrize("counter", ["hmtc", "twoway", "line"])
def test_state_grows_for_a_crowd_that_arrives_midway(counter):
    heights = walk(100, 700, step=20)
    early = {pig: [(2 + 4 * pig, y) for y in heights] for pig in range(20)}
    late = {pig: [None] * 14 + [(2 + 4 * pig, y) for y in heights] for pig in range(20, 450)}
    detections = tracks_of(early | late, size=(3, 160)).as_detections()
    tracks = tracker_factory("bytetrack")(GATE).advance(detections)
    assert totals(counter, tracks) == (450, 0)


def short_tracks(count, frames_each=2):
    track_id = np.repeat(np.arange(count) * 1024, frames_each)
    boxes = np.tile([[0, 200, 60, 300], [0, 400, 60, 500]], (count, 1))
    return Tracks(Frames.steady(30, [1] * len(boxes)), boxes, np.ones(len(boxes)), track_id)


@pytest.mark.parametrize("name", ["line", "twoway"])
def test_state_stays_small_over_many_short_tracks(name):
    counter = counter_factory(name)(GATE)
    assert counter.count(short_tracks(100_000)).forward == 100_000
    assert counter.capacity <= 256


def test_the_limit_on_live_tracks_is_an_error_and_no_silent_loss(monkeypatch):
    monkeypatch.setattr(kernel_stages, "MAX_LIVE_TRACKS", 256)
    with pytest.raises(InputError, match="256 tracks alive"):
        totals("line:max_absent_frames=100000", short_tracks(1_000))
