"""Every counter against the simulator's truth, on perfect tracks, where its method can be right."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pigsim
from pigsim.counting.registry import COUNTERS
from pigsim.sim.fault_settings import Faults
from pigsim.sim.scenario import Scenario

ONCE_PER_ID = ("line", "region", "oneway")


@st.composite
def corridors(draw, *, pigs_turn):
    """Herds that all come and go within the clip."""
    chosen = {
        "duration_s": 900,
        "ends_when_empty": True,
        "herd.pigs": draw(st.integers(1, 25)),
        "herd.pigs_in_view": draw(st.floats(1, 8)),
        "herd.speed_m_s": draw(st.floats(0.5, 1.2)),
        "camera.flow_deg": draw(st.sampled_from([0, 90, 180, 270])),
        "camera.fps": draw(st.sampled_from([25, 30, 60])),
        "camera.view_m": 4,
        "corridor.width_m": 1.2,
        "gate.position": draw(st.floats(0.35, 0.65)),
        "behaviour.turn_back_share": 0.4 if pigs_turn else 0,
    }
    for habit in ("baulk_share", "linger_share", "oscillate_share"):
        chosen[f"behaviour.{habit}"] = 0
    return {"settings": chosen, "first_seed": draw(st.integers(0, 10_000)), "seeds": 1}


def score(counter, corridor):
    return pigsim.compare(Scenario(faults=Faults()), counter, **corridor).total(counter)


@pytest.mark.parametrize("counter", COUNTERS)
@settings(max_examples=20)
@given(corridor=corridors(pigs_turn=False))
def test_a_one_way_herd_is_counted_exactly(counter, corridor):
    result = score(counter, corridor)
    assert result.required == corridor["settings"]["herd.pigs"]
    assert (result.errors, result.missed, result.extra) == (0, 0, 0)


@pytest.mark.parametrize("counter", [name for name in COUNTERS if name not in ONCE_PER_ID])
@settings(max_examples=20)
@given(corridor=corridors(pigs_turn=True))
def test_returns_are_counted_exactly(counter, corridor):
    if counter == "hmtc":  # its band is a share of the frame, and a small pig can turn within it
        corridor = {**corridor, "settings": {**corridor["settings"], "camera.view_m": 2.5}}
    result = score(counter, corridor)
    assert (result.errors, result.missed, result.extra) == (0, 0, 0)


@pytest.mark.parametrize("counter", ONCE_PER_ID)
@settings(max_examples=20)
@given(corridor=corridors(pigs_turn=True))
def test_a_flagging_counter_counts_no_pig_twice_and_so_no_return(counter, corridor):
    result = score(counter, corridor)
    assert result.forward <= corridor["settings"]["herd.pigs"]
    assert result.missed >= result.required_backward
