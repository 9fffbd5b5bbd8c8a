import dataclasses

import numpy as np
import pytest
import textbook_trackers
from hypothesis import given
from hypothesis import strategies as st

from pigsim.api.count import live_count
from pigsim.counting.boxes import complete_iou
from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Detections, Frames, Tracks
from pigsim.inputs.stages import tracker_factory
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

GATE = Gate.across((1920, 1080), 30)
FAMILY = ["sort", "deepsort", "deepsort-p", "deepsort:appearance=false"]


@pytest.fixture(scope="module")
def clip():
    rough = {"miss_share": 0.12, "drift": 0.06, "double_share": 0.1}
    settings = {"duration_s": 6, "herd.pigs_in_view": 10, "detector": rough}
    return simulate(with_settings(Scenario(), settings), 7, appearance=True)


def track(name, detections, gate=GATE):
    return tracker_factory(name)(gate).advance(detections)


def scene(frames, fps=30):
    """Detections from each frame's (left, top, look) of square boxes; a look is one-hot."""
    rows = np.array([row for frame in frames for row in frame], float).reshape(-1, 3)
    boxes = np.hstack([rows[:, :2], rows[:, :2] + 100])
    looks = np.eye(4)[rows[:, 2].astype(int)]
    sizes = [len(frame) for frame in frames]
    return Detections(Frames.steady(fps, sizes), boxes, np.full(len(rows), 0.9), looks)


def assert_same_frames(tracks, expected_frames):
    for frame, expected in zip(tracks, expected_frames, strict=True):
        assert frame.track_id.tolist() == list(expected), f"frame {frame.index}"
        boxes = np.reshape(list(expected.values()), (-1, 4))
        boxes[:, 2:] = np.maximum(boxes[:, :2], boxes[:, 2:])  # a coasting box can shrink past 0
        np.testing.assert_allclose(frame.xyxy_px, boxes)


def assert_equal_tracks(tracks, other):
    np.testing.assert_array_equal(tracks.frames.first_row, other.frames.first_row)
    np.testing.assert_array_equal(tracks.track_id, other.track_id)
    np.testing.assert_array_equal(tracks.xyxy_px, other.xyxy_px)


def test_sort_equals_the_matrix_form(clip):
    assert_same_frames(track("sort", clip.observed), textbook_trackers.sort(clip.observed))


@pytest.mark.parametrize(
    "name",
    [
        "deepsort",
        "deepsort-p",
        "deepsort:appearance=false",
        "deepsort:cascade=false:gate_shape=false:gallery_size=2:coast_frames=5",
        "deepsort-p:motion_weight=0.05:min_overlap=-0.2:confirm_frames=1:lost_s=0.2",
    ],
)
def test_deep_sort_equals_the_matrix_form(clip, name):
    tracker = tracker_factory(name)(GATE)
    tracks = tracker.advance(clip.observed)
    assert_same_frames(tracks, textbook_trackers.deep_sort(clip.observed, tracker.settings))
    if name != "deepsort":
        assert not np.array_equal(tracks.xyxy_px, track("deepsort", clip.observed).xyxy_px)


def test_deep_sort_p_without_ciou_is_deep_sort(clip):
    plain = track("deepsort", clip.observed)
    assert_equal_tracks(track("deepsort-p:ciou=false", clip.observed), plain)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ((0, 0, 2, 2), 1),
        ((1, 0, 3, 2), 1 / 3 - 1 / 13),
        ((4, 0, 6, 2), -16 / 40),
        ((0, 0.5, 2, 1.5), 0.5 - 0.041956**2 / 0.541956),
    ],
)
def test_ciou_subtracts_both_penalties(other, expected):
    found = complete_iou((0.0, 0.0, 2.0, 2.0), tuple(map(float, other)))
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", FAMILY)
@given(cuts=st.lists(st.integers(0, 180), max_size=6))
def test_any_split_gives_the_same_tracks(clip, name, cuts):
    tracker, bounds = tracker_factory(name)(GATE), [0, *sorted(cuts), len(clip.observed.frames)]
    pieces = map(clip.observed.between, bounds, bounds[1:])
    joined = Tracks.joined([tracker.advance(piece) for piece in pieces])
    assert_equal_tracks(joined, track(name, clip.observed))


@pytest.mark.parametrize("name", FAMILY)
def test_live_frames_give_the_batch_tracks(clip, name):
    live, whole = live_count(GATE, tracker=name, counter="line"), track(name, clip.observed)
    for position, expected in enumerate(whole):
        given = clip.observed.between(position, position + 1)
        live.update(given.xyxy_px, given.score, expected.time_s, given.appearance)
        np.testing.assert_array_equal(live.tracks.track_id, expected.track_id)


@pytest.mark.parametrize("name", FAMILY)
def test_a_growing_crowd_keeps_every_id(name):
    grid = [(120 * (n % 20), 120 * (n // 20), n % 4) for n in range(400)]
    frames = [grid[:40]] * 5 + [[]] + [grid] * 6
    *_, last = track(name, scene(frames))
    assert last.track_id.tolist() == list(range(1, 401))
    np.testing.assert_allclose(last.xyxy_px[:, :2], np.array(grid)[:, :2], atol=1e-6)


@pytest.mark.parametrize(("name", "ids"), [("deepsort", [2, 1]), (FAMILY[-1], [1, 2])])
def test_appearance_follows_pigs_that_changed_places_unseen(name, ids):
    frames = [[(500, 500, 0), (530, 500, 1)]] * 5 + [[]] * 15 + [[(500, 500, 1), (530, 500, 0)]]
    *_, last = track(name, scene(frames))
    assert last.track_id[np.argsort(last.xyxy_px[:, 0])].tolist() == ids


@pytest.mark.parametrize("fps", [10, 30])
@pytest.mark.parametrize("name", ["deepsort", "sort:lost_s=1"])
@pytest.mark.parametrize(("gap_s", "ids"), [(0.8, 1), (1.2, 2)])
def test_a_lost_track_lives_for_seconds_at_any_frame_rate(name, fps, gap_s, ids):
    seen = [[(500, 500, 0)]] * 5
    detections = scene(seen + [[]] * round(gap_s * fps) + seen, fps)
    assert len(set(track(name, detections, Gate.across((1920, 1080), fps)).track_id)) == ids


@pytest.mark.parametrize("name", FAMILY)
def test_boxes_of_no_area_are_passed_over(name):
    detections = scene([[(500, 500, 0), (0, 0, 1)]] * 5)
    boxes = detections.xyxy_px.copy()
    boxes[1::2, 3] = 0
    assert set(track(name, dataclasses.replace(detections, xyxy_px=boxes)).track_id) == {1}


def test_vectors_of_any_length_and_scale_give_the_same_tracks(clip):
    longer = np.pad(4 * clip.observed.appearance, ((0, 0), (0, 993)))
    tracks = track("deepsort", dataclasses.replace(clip.observed, appearance=longer))
    assert_equal_tracks(tracks, track("deepsort", clip.observed))


def test_missing_vectors_are_refused_unless_appearance_is_off(clip):
    bare = dataclasses.replace(clip.observed, appearance=())
    with pytest.raises(InputError, match="appearance=false"):
        track("deepsort-p", bare)
    motion_only = tracker_factory("deepsort-p:appearance=false")(GATE)
    assert not motion_only.needs_appearance
    assert len(motion_only.advance(bare)) > len(bare) / 2


def test_vectors_may_not_change_length():
    tracker, detections = tracker_factory("deepsort")(GATE), scene([[(0, 0, 0)]] * 2)
    tracker.advance(detections.between(0, 1))
    with pytest.raises(InputError, match="from 4 to 3"):
        tracker.advance(dataclasses.replace(detections.between(1, 2), appearance=np.ones((1, 3))))
