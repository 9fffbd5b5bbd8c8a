import pytest
from tiny_tracks import GATE, totals, tracks_of, walk

from pigsim.adapters.factories import PEERS
from pigsim.counting.gate import Gate
from pigsim.inputs.stages import tracker_factory


@pytest.mark.parametrize("name", PEERS["counter"])
def test_forward_follows_the_lines_ends(name):
    pytest.importorskip(PEERS["counter"][name][0])
    down = tracks_of({1: walk(100, 700)})
    assert totals(name, down) == (1, 0)
    assert totals(name, down, Gate.across((1920, 1080), 30, (1920, 360, 0, 360))) == (0, 1)


@pytest.mark.parametrize("name", PEERS["tracker"])
def test_a_tracker_follows_a_pig_through_empty_frames(name):
    pytest.importorskip(PEERS["tracker"][name][0])
    detections = tracks_of({1: [None] * 3 + walk(100, 700) + [None] * 3}).as_detections()
    tracks = tracker_factory(name)(GATE).advance(detections)
    assert len(set(tracks.track_id)) == 1
    assert totals("hmtc", tracks) == (1, 0)
