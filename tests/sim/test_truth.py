"""The truth rule. Boxes are 160 px long, so clear is 80 px from y = 360, and a wobble under 16."""

import numpy as np
import pytest
from tiny_tracks import GATE, tracks_of, walk

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.sim.bodies import Bodies
from pigsim.sim.truth import require_room, true_crossings

SHORT_GATE = Gate.across((1920, 1080), 30, (0, 360, 1000, 360))


def spelled(truth):
    """F and B are required, f and b paired, and a ? marks a single optional event."""
    return " ".join(
        [letter.upper(), f"{letter}?", letter][kind]
        for letter, kind in zip(np.where(truth.direction > 0, "f", "b"), truth.kind, strict=True)
    )


@pytest.mark.parametrize(
    ("heights", "expected"),
    [
        (walk(100, 700), "F"),
        (walk(100, 700, 100, 700), "F B F"),
        ([100, 700], "F"),
        (walk(280, 440), "F"),
        (walk(100, 375, 100), ""),
        (walk(100, 377, 100), "f b"),
        (walk(100, 439, 100), "f b"),
        (walk(100, 440, 100), "F B"),
        (walk(100, *[370, 350] * 10, 700), "F"),
        (walk(100, 400, 320, 700), "f b F"),
        (walk(100, 360) + [360] * 100 + walk(360, 700), "F"),
        (walk(340, 700), "f?"),
        (walk(380, 700), "f?"),
        (walk(100, 340), "f?"),
        (walk(100, 400), "f?"),
        (walk(100, 270), ""),
        (walk(350, 355, 345), ""),
        (walk(100, 300) + [None] * 40 + walk(500, 700), "F"),
    ],
)
def test_paths(heights, expected):
    assert spelled(true_crossings(GATE, tracks_of({5: heights}))) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ([(1100, y) for y in walk(100, 700)], ""),
        ([(990, y) for y in walk(100, 700)], "F"),
        ([(900, 100), (900, 700), (1200, 700), (1200, 100), (900, 100), (900, 700)], "F F"),
        ([(900, 100), (900, 400), (1200, 400), (1200, 100)], "f?"),
        # It strays past the line beyond the end and back, before or after crossing properly.
        ([(1200, 100), (1200, 400), (1200, 320), (900, 320), (900, 700)], "F"),
        ([(900, 100), (900, 400), (1200, 400), (1200, 320), (1200, 700)], "F"),
        ([(1200, 100), (1200, 365), (1200, 355), (900, 355), (900, 700)], "F"),
        ([(1200, 100), (1200, 400), (900, 400), (900, 320), (900, 700)], "b? f?"),
        # Level with the line is not on it, unless the box reaches the end.
        ([(1100, y) for y in walk(340, 700)], ""),
        ([(1100, y) for y in walk(380, 700)], ""),
        ([(1100, y) for y in walk(100, 340)], ""),
        ([(1020, y) for y in walk(100, 340)], "f?"),
    ],
)
def test_the_ends_of_the_line(path, expected):
    assert spelled(true_crossings(SHORT_GATE, tracks_of({1: path}))) == expected


def test_the_passage_runs_from_clear_to_clear():
    truth = true_crossings(GATE, tracks_of({2**40: walk(100, 700)}))
    assert (truth.start_s * 30, truth.time_s * 30, truth.end_s * 30) == pytest.approx((18, 26, 34))
    assert truth.pig_id.tolist() == [2**40]


def test_a_body_must_be_half_its_length_from_the_line_even_sideways():
    boxes = tracks_of({1: walk(100, 420, 100)}, size=(60, 60))
    centre_px = (boxes.xyxy_px[:, :2] + boxes.xyxy_px[:, 2:]) / 2
    ones = np.ones(len(boxes))
    bodies = Bodies(
        boxes.frames, ones, centre_px, centre_px * 0, 160 * ones, 60 * ones, 0 * ones, 0 * ones
    )
    assert spelled(true_crossings(GATE, boxes)) == "F B"
    assert spelled(true_crossings(GATE, boxes, bodies)) == "f b"


def test_a_gate_without_room_is_refused():
    require_room(GATE, 700, "here", "Move it.")
    with pytest.raises(InputError, match=r"here: .* leaves 360 px.* Move it"):
        require_room(GATE, 740, "here", "Move it.")
