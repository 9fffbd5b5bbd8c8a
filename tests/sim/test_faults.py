from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pigsim.counting.gate import Gate
from pigsim.counting.tables import NO_ID, Frames, Tracks
from pigsim.sim.fault_settings import Fault, FaultKind, Faults
from pigsim.sim.faults import _drawn, _Edit, apply_faults
from pigsim.sim.scenario import Scenario
from pigsim.sim.simulate import simulate

GATE = Gate.across((1000, 900), 10)  # the line is at y = 300
RATES = ["switches", "swaps", "fragments", "gaps", "duplicates", "jumps", "unconfirmed", "drops"]


def draw_faults(perfect, gate, faults, seed):
    """The same faults with the random ones placed one by one."""
    return Faults(placed=(*faults.placed, *_drawn(_Edit(perfect, gate), faults, seed)))


def abreast(ids=(1, 2, 3)):
    """Pigs 100 px long, the first two close, whose centres are on the line in frame 4 of 9."""
    boxes = [[x, y - 50, x + 40, y + 50] for y in range(100, 501, 50) for x in (100, 160, 600)]
    return Tracks(Frames.steady(10, [3] * 9), np.array(boxes), np.ones(27), np.tile(ids, 9))


def ids_of(pig, *faults):
    """The ids that a pig has in each recorded frame, as text."""
    tracks, pig_id = apply_faults(abreast(), GATE, Faults(placed=faults), 0)
    frame = tracks.frames.position_of_rows()
    return " ".join(
        "+".join(map(str, tracks.track_id[(frame == position) & (pig_id == pig)])) or "."
        for position in range(len(tracks.frames))
    )


@pytest.mark.parametrize(
    ("fault", "first", "second"),
    [
        (Fault("switch", 1), "1 1 1 1 4 4 4 4 4", None),
        (Fault("switch", 1, at_lengths=-1), "1 1 4 4 4 4 4 4 4", None),
        (Fault("switch", 1, at_s=0.7), "1 1 1 1 1 1 1 4 4", None),
        (Fault("switch", 1, at_lengths=9), "1 1 1 1 1 1 1 1 1", None),
        (Fault("swap", 1), "1 1 1 1 2 2 2 2 2", "2 2 2 2 1 1 1 1 1"),
        (Fault("swap", 1, other=3), "1 1 1 1 3 3 3 3 3", None),
        (Fault("gap", 1), "1 1 1 1 . . . 1 1", None),
        (Fault("gap", 1, for_s=0), "1 1 1 1 . 1 1 1 1", None),
        (Fault("fragment", 1, for_s=0.2), "1 1 1 1 . . 4 4 4", None),
        (Fault("duplicate", 1, for_s=0.2), "1 1 1 1 1+4 1+4 1 1 1", None),
        (Fault("unconfirmed", 1, for_s=0.2), "1 1 1 1 -1 -1 1 1 1", None),
        (Fault("drop", 1), "1 1 1 1 1 1", "2 2 2 2 2 2"),
    ],
)
def test_a_placed_fault(fault, first, second):
    assert ids_of(1, fault) == first
    assert ids_of(2, fault) == (second or "2 2 2 2 2 2 2 2 2")


def test_faults_build_on_one_another_in_order_of_time():
    assert ids_of(2, Fault("swap", 2), Fault("switch", 1, at_s=0.1)) == "2 2 2 2 4 4 4 4 4"


def test_a_jump_crosses_the_line_and_comes_back():
    jump = Fault("jump", 3, at_lengths=-0.5, for_s=0)
    tracks, _ = apply_faults(abreast(), GATE, Faults(placed=(jump,)), 0)
    assert list(tracks.xyxy_px[2::3, 1] + 50) == [100, 150, 200, 350, 300, 350, 400, 450, 500]


def test_new_ids_are_unused_whatever_the_old_ones_are():
    ids = (2**63 - 1, 4, NO_ID)
    tracks, _ = apply_faults(abreast(ids), GATE, Faults(placed=(Fault("switch", ids[0]),)), 0)
    assert len(set(tracks.track_id)) == 4


@pytest.fixture(scope="module")
def clip():
    return simulate(Scenario(duration_s=120, faults=Faults()), 0)


def test_no_faults_leave_perfect_tracks(clip):
    np.testing.assert_array_equal(clip.observed.track_id, clip.perfect.track_id)
    np.testing.assert_array_equal(clip.observed.xyxy_px, clip.perfect.xyxy_px)


@pytest.mark.parametrize(("rate", "kind"), list(zip(RATES, get_args(FaultKind), strict=True)))
def test_random_faults_come_at_their_rate_and_from_their_own_streams(clip, rate, kind):
    def drawn(tracks, **rates):
        placed = draw_faults(tracks, clip.gate, Faults(**rates), 1).placed
        return [fault for fault in placed if fault.kind == kind]

    alone = drawn(clip.perfect, **{rate: 1.5})
    assert len(alone) == pytest.approx(1.5 * len(set(clip.perfect.track_id)), rel=0.15)
    assert drawn(clip.perfect, **dict.fromkeys(RATES, 1.5)) == alone
    fewer = clip.perfect.keeping_rows(clip.perfect.track_id > 5)
    assert drawn(fewer, **{rate: 1.5}) == [fault for fault in alone if fault.pig > 5]


@given(st.dictionaries(st.sampled_from(RATES), st.floats(0, 3)), st.floats(0, 1), st.integers())
def test_any_faults_keep_ids_distinct_in_a_frame_and_can_be_replayed(clip, rates, share, seed):
    perfect, faults = clip.perfect.between(0, 200), Faults(**rates, at_line_share=share)
    tracks, _ = apply_faults(perfect, clip.gate, faults, seed)
    rows = np.c_[tracks.frames.position_of_rows(), tracks.track_id][tracks.track_id != NO_ID]
    assert len(np.unique(rows, axis=0)) == len(rows)
    again, _ = apply_faults(perfect, clip.gate, draw_faults(perfect, clip.gate, faults, seed), 0)
    np.testing.assert_array_equal(again.track_id, tracks.track_id)
