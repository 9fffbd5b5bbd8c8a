"""`line`, `region` and `twoway` against the real packages, and `oneway` against its paper."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_tracks import lines, totals, tracks_of, walk, wandering

from pigsim.counting.gate import Gate
from pigsim.counting.io.box_files import read_boxes
from pigsim.inputs.stages import tracker_factory

seeds = st.integers(0, 10_000)


@pytest.mark.parametrize(
    ("counter", "stops", "expected"),
    [
        ("oneway", (100, 700), (1, 0)),
        ("oneway", (700, 100), (0, 0)),
        ("oneway", (700, 100, 700, 100, 700), (1, 0)),
        ("oneway", (100, 360, 100), (0, 0)),
        ("oneway:direction=backward", (100, 700, 100), (0, 1)),
        ("line", (100, 700, 100), (1, 0)),
        ("line", (100, 360, 100), (1, 0)),
        ("region", (100, 330, 100), (1, 0)),
        ("twoway", (100, 700, 100, 700), (2, 1)),
        ("twoway", (100, 430, 100), (0, 0)),
        ("twoway:anchor=center", (100, 390, 100), (1, 1)),
        ("twoway:anchor=center:threshold=6", (100, 390, 100), (0, 0)),
    ],
)
def test_trajectories(counter, stops, expected):
    assert totals(counter, tracks_of({1: walk(*stops)})) == expected


@pytest.mark.parametrize("counter", ["line", "region", "oneway", "twoway", "hmtc"])
def test_rows_without_an_id_are_not_one_track(counter):
    assert totals(counter, tracks_of({-1: walk(100, 700)})) == (0, 0)


@settings(max_examples=12)
@given(seeds, lines, st.sampled_from(["line", "region"]))
def test_equal_to_ultralytics(seed, line, name):
    pytest.importorskip("ultralytics")
    gate, tracks = Gate.across((1920, 1080), 30, line), wandering(seed, pigs=25, frames=60)
    assert totals(name, tracks, gate) == totals(f"ultralytics-{name}", tracks, gate)


@given(
    seeds,
    lines,
    st.sampled_from(["corners", "center", "bottom_center", "top_left"]),
    st.sampled_from([1, 2, 5]),
)
def test_equal_to_supervision(seed, line, anchor, threshold):
    pytest.importorskip("supervision")
    gate, tracks = Gate.across((1920, 1080), 30, line), wandering(seed)
    chosen = f":anchor={anchor}:threshold={threshold}"
    assert totals(f"twoway{chosen}", tracks, gate) == totals(f"supervision{chosen}", tracks, gate)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("line", "ultralytics-line"), ("region", "ultralytics-region"), ("twoway", "supervision")],
)
def test_equal_on_real_detections(real_data, ours, theirs):
    pytest.importorskip(theirs.partition("-")[0])
    detections = read_boxes(real_data / "mot17/MOT17-09-SDP/det/det.txt", 30)
    counts = []
    for x in (500, 1400):
        gate = Gate.across((1920, 1080), 30, (x, 1080, x, 0))
        tracks = tracker_factory("bytetrack")(gate).advance(detections)
        counts.append(totals(ours, tracks, gate))
        assert counts[-1] == totals(theirs, tracks, gate)
    assert np.sum(counts) > 10
