"""Each repair on a scene that needs it: right with the repair, and wrong without."""

from dataclasses import replace

import numpy as np
import pytest
from tiny_tracks import GATE, totals, tracks_of, walk

from pigsim.counting.gate import Gate
from pigsim.inputs.stages import counter_factory

ACROSS = walk(-40, 1120)  # it reaches the line in frame 40


def shown(path, start=0, stop=None):
    return [None] * start + path[start:stop]


def in_lane(x, path):
    return [None if y is None else (x, y) for y in path]


def swapped():
    down, up = in_lane(930, walk(-400, 1120)), in_lane(990, walk(1120, -400))
    return tracks_of({1: shown(down[:76] + up[76:], 36, 116), 2: up[:76] + down[76:]})


def with_phantom():
    """A faint box comes from nowhere, drifts over the line and fades."""
    tracks = tracks_of({1: ACROSS, 2: in_lane(400, [None] * 30 + walk(440, 280, step=5))})
    return replace(tracks, score=np.where(tracks.track_id == 2, 0.3, 0.9))


SCENES = {
    "cut_jumps": (swapped(), (1, 1)),
    "bridge_gaps": (tracks_of({1: shown(ACROSS, 0, 25), 2: shown(ACROSS, 55)}), (1, 0)),
    "take_over": (tracks_of({1: shown(ACROSS, 0, 45), 2: shown(ACROSS, 36)}), (1, 0)),
    "reject_phantoms": (with_phantom(), (1, 0)),
    "reject_duplicates": (tracks_of({1: ACROSS, 2: in_lane(964, ACROSS)}), (1, 0)),
}


@pytest.mark.parametrize("repair", SCENES)
def test_each_repair_is_needed(repair):
    tracks, right = SCENES[repair]
    assert totals("ledger", tracks) == right
    assert totals(f"ledger:{repair}=false", tracks) != right


def test_two_pigs_that_share_a_box_across_the_line_count_as_two():
    left, right = in_lane(925, ACROSS), in_lane(995, ACROSS)
    merged = left[:20] + in_lane(960, ACROSS)[20:60] + left[60:]
    assert totals(
        "ledger", tracks_of({1: merged, 2: shown(right, 0, 20), 3: shown(right, 60)})
    ) == (2, 0)


def test_a_pig_that_leaves_is_not_the_next_that_enters():
    assert totals("ledger", tracks_of({1: ACROSS, 2: [None] * len(ACROSS) + ACROSS})) == (2, 0)


def test_an_id_that_is_used_again_is_not_a_return():
    assert totals("ledger", tracks_of({1: ACROSS + [None] * 10 + ACROSS})) == (2, 0)


def test_nothing_is_counted_for_a_pig_that_vanishes_short_of_the_line():
    assert totals("ledger", tracks_of({1: shown(ACROSS, 0, 36) + [None] * 300})) == (0, 0)


def test_a_crossing_while_hidden_is_timed_between_the_sightings():
    events = counter_factory("ledger")(GATE).count(SCENES["bridge_gaps"][0])
    assert events.time_s == pytest.approx([40 / 30])


@pytest.mark.parametrize(("memory_s", "forward"), [(6, 1), (2, 0)])
def test_memory_bounds_how_long_a_pig_may_be_hidden(memory_s, forward):
    slow = walk(-40, 1120, step=2)
    tracks = tracks_of({1: shown(slow, 0, 155), 2: shown(slow, 245)})
    assert totals(f"ledger:memory_s={memory_s}", tracks) == (forward, 0)


def test_a_new_id_in_every_frame_still_counts_each_pig():
    tracks = tracks_of({lane: in_lane(100 + 110 * lane, ACROSS) for lane in range(16)})
    assert totals("ledger", replace(tracks, track_id=np.arange(len(tracks)))) == (16, 0)


@pytest.mark.parametrize("score", [-1, 0, 0.15, 0.4, 1, 87])
def test_scores_are_judged_against_the_source_s_own(score):
    tracks = tracks_of({1: ACROSS})
    assert totals("ledger", replace(tracks, score=np.full(len(tracks), score))) == (1, 0)


def test_boxes_of_no_size_are_counted_as_points():
    assert totals("ledger", tracks_of({1: ACROSS}, size=(0, 0))) == (1, 0)


def test_a_pig_that_dithers_round_the_end_of_the_line_after_passing_through_is_counted():
    gate = Gate.across((1920, 1080), 30, (600, 360, 1000, 360))
    through = in_lane(990, walk(-40, 380))
    round_the_end = in_lane(1010, walk(380, 340, 1120))
    assert totals("ledger", tracks_of({1: through + round_the_end}), gate) == (1, 0)


def test_a_pig_that_steps_round_the_end_of_the_line_and_back_is_counted_when_it_comes_through():
    gate = Gate.across((1920, 1080), 30, (600, 360, 1000, 360))
    round_and_back = in_lane(1010, walk(-40, 435, 330))
    through = in_lane(990, walk(330, 1120))
    assert totals("ledger", tracks_of({1: round_and_back + through}), gate) == (1, 0)
