"""The corridor tracker."""

from dataclasses import replace

import numpy as np
import pytest
from tiny_tracks import GATE, totals, tracks_of, walk

import pigsim
from pigsim.counting.gate import Gate
from pigsim.harness.tracking_score import score_tracks
from pigsim.inputs.stages import tracker_factory
from pigsim.inputs.trials import load_sources


def tracked(truth, name="corridor", gate=GATE):
    return tracker_factory(name)(gate).advance(truth.as_detections())


def test_every_detection_is_reported_as_it_came():
    clip = pigsim.simulate("paper/2", 0)
    tracks = tracker_factory("corridor")(clip.gate).advance(clip.observed)
    assert np.array_equal(tracks.xyxy_px, clip.observed.xyxy_px)
    assert np.array_equal(tracks.score, clip.observed.score)
    assert all(len(set(frame.track_id)) == len(frame.track_id) for frame in tracks)


def test_weak_detections_can_be_left_out():
    truth = tracks_of({1: walk(100, 900), 2: [(300, 500)] * 50})
    truth = replace(truth, score=np.where(truth.track_id == 2, 0.2, 0.9))
    assert set(tracked(truth, "corridor:min_score=0.3").track_id) == {1}


def test_a_pig_that_moves_further_than_its_length_keeps_its_id():
    truth = tracks_of({1: walk(100, 1000, step=180)}, fps=2)
    gate = Gate.across((1920, 1080), 2)
    assert set(tracked(truth, gate=gate).track_id) == {1}
    assert len(set(tracked(truth, "bytetrack", gate).track_id[1:])) == 0


def test_a_lost_track_is_found_again_only_within_lost_s():
    path = walk(100, 1000)
    truth = tracks_of({1: path[:30] + [None] * 15 + path[45:]})
    assert set(tracked(truth, "corridor:lost_s=0.6").track_id) == {1}
    assert set(tracked(truth, "corridor:lost_s=0.3").track_id) == {1, 2}


def test_dropped_frames_are_bridged_by_elapsed_time():
    truth = tracks_of({1: walk(100, 1000)})
    assert set(tracked(truth.keeping_frames(abs(truth.frames.index - 45) > 12)).track_id) == {1}


def test_following_the_herd_keeps_ids_at_a_low_frame_rate():
    (scenario,) = load_sources("hard/low-frame-rate", {"camera.fps": 2, "herd.pigs_in_view": 20})
    clips = [pigsim.simulate(scenario, seed) for seed in range(4)]
    with_herd, alone = (
        sum(score_tracks(c.perfect, tracked(c.perfect, name, c.gate)).idsw for c in clips)
        for name in ("corridor", "corridor:follow_herd=false")
    )
    assert 2 * with_herd < alone


@pytest.mark.parametrize("seed", range(3))
def test_a_queue_that_surges_between_slow_frames_is_not_matched_one_pig_behind(seed):
    random = np.random.default_rng(seed)
    travel_px, paths = np.cumsum([110] * 30 + [190] * 2 + [110] * 10), {}
    for pig in range(90):
        x, y = random.normal((800 + 80 * (pig % 3), -170 * (pig // 3)), (5, 25))
        paths[pig] = [(x, y + gone) if 80 < y + gone < 1000 else None for gone in travel_px]
    truth, gate = tracks_of(paths, fps=2), Gate.across((1920, 1080), 2)
    assert score_tracks(truth, tracked(truth, gate=gate)).idsw <= 3  # one slip of all is over 10


def test_a_pig_that_bolts_from_a_standing_herd_is_counted():
    standing = {pig: [(200 * pig, 900)] * 36 for pig in range(2, 6)}
    truth = tracks_of({1: [100] * 30 + walk(100, 700, step=120), **standing}, fps=6)
    gate = Gate.across((1920, 1080), 6)
    assert totals("ledger", tracked(truth, gate=gate), gate) == (1, 0)
