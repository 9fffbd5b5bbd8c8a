"""Each repair on a scene that needs it: right with the repair, and wrong without."""

import pytest
from ledger_scenes import NEEDING_A_REPAIR
from tiny_tracks import GATE, shown, totals, tracks_of, walk

from pigsim.inputs.stages import counter_factory


@pytest.mark.parametrize("repair", NEEDING_A_REPAIR)
def test_each_repair_is_needed(repair):
    tracks, right, _ = NEEDING_A_REPAIR[repair]
    assert totals("ledger", tracks) == right
    assert totals(f"ledger:{repair}=false", tracks) != right


def test_a_crossing_while_hidden_is_timed_between_the_sightings():
    events = counter_factory("ledger")(GATE).count(NEEDING_A_REPAIR["bridge_gaps"][0])
    assert events.time_s == pytest.approx([40 / 30])


@pytest.mark.parametrize(("memory_s", "forward"), [(6, 1), (2, 0)])
def test_memory_bounds_how_long_a_pig_may_be_hidden(memory_s, forward):
    slow = walk(-40, 1120, step=2)
    tracks = tracks_of({1: shown(slow, 0, 155), 2: shown(slow, 245)})
    assert totals(f"ledger:memory_s={memory_s}", tracks) == (forward, 0)
