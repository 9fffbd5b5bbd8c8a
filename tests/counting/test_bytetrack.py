import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from tiny_tracks import GATE, tracks_of, walk

from pigsim.counting.gate import GateSpec
from pigsim.counting.tables import Detections
from pigsim.counting.trackers.assignment import UNMATCHED, Matcher, clear, match, offer
from pigsim.harness.tracking_score import score_tracks
from pigsim.harness.trials.trial import tracks_for
from pigsim.inputs.stages import tracker_factory
from pigsim.sim.recorded import read_clip


def track(heights, scores=0.9, name="bytetrack"):
    boxes = tracks_of({1: heights})
    detections = Detections(boxes.frames, boxes.xyxy_px, np.broadcast_to(scores, len(boxes)))
    return tracker_factory(name)(GATE).advance(detections)


@given(st.integers(1, 12), st.integers(1, 12), st.floats(0, 0.9), st.integers(0, 10_000))
def test_the_matcher_finds_the_greatest_gain(tracks, detections, least, seed):
    gain = np.random.default_rng(seed).random((tracks, detections)).round(1 + seed % 3) - least
    matcher = Matcher.allocate(16)
    clear(matcher, tracks, detections)
    for row in range(tracks):
        for column in range(detections):
            offer(matcher, column, gain[row, column])
        match(matcher, row)
    pairs = [(r, c) for r, c in enumerate(matcher.detection_of[:tracks]) if c != UNMATCHED]
    best = gain.clip(0)[linear_sum_assignment(gain.clip(0), maximize=True)].sum()
    assert sum(gain[pair] for pair in pairs) == pytest.approx(best)
    assert all(matcher.detections["track"][column] == row for row, column in pairs)


def test_a_track_is_reported_from_its_second_frame_unless_it_is_there_at_the_start():
    assert track(walk(100, 130)).frames.sizes.tolist() == [1, 1, 1, 1]
    assert track([None, *walk(100, 120)]).frames.sizes.tolist() == [0, 0, 1, 1]


def test_weak_boxes_keep_a_track_alive_but_start_none():
    heights = walk(100, 290)
    assert track(heights, [0.9] * 5 + [0.15] * 15).track_id.tolist() == [1] * 20
    assert len(track(heights, 0.15)) == 0


@pytest.mark.parametrize(("hidden_frames", "ids"), [(25, {1}), (40, {1, 2})])
def test_a_lost_track_is_found_again_within_a_second(hidden_frames, ids):
    heights = walk(100, 900)
    heights[20 : 20 + hidden_frames] = [None] * hidden_frames
    assert set(track(heights).track_id) == ids


def test_dropped_frames_are_bridged_by_elapsed_time():
    detections = tracks_of({1: walk(100, 1000, step=15)}).as_detections()
    kept = detections.keeping_frames(~np.isin(detections.frames.index, range(20, 40)))
    assert set(tracker_factory("bytetrack")(GATE).advance(kept).track_id) == {1}


def test_boxes_of_no_area_are_passed_over():
    flat = tracks_of({1: walk(100, 200)}, size=(60, 0)).as_detections()
    assert len(tracker_factory("bytetrack")(GATE).advance(flat)) == 0


@pytest.mark.parametrize("folder", ["MOT17-02-SDP", "MOT17-09-FRCNN", "MOT17-09-SDP"])
def test_within_a_point_of_ultralytics_on_real_detections(real_data, folder):
    pytest.importorskip("ultralytics")
    clip = read_clip(real_data / "mot17" / folder, GateSpec((960, 1080, 960, 0)))
    ours, theirs = (
        score_tracks(clip.perfect, tracks_for(clip, tracker_factory(name)), clip.ignored)
        for name in ("bytetrack", "ultralytics-bytetrack")
    )
    assert ours.mota > 0.4
    assert (ours.mota, ours.idf1) == pytest.approx((theirs.mota, theirs.idf1), abs=0.01)
