import pytest

from pigsim.counting.tables import BACKWARD, FORWARD
from pigsim.harness.explain.miscounts import Miscount
from pigsim.harness.regression.new_miscounts import Difference, new_moments


def test_an_accepted_miscount_excuses_one_nearby_of_its_kind():
    now = "-F9.0 -F10.4 +F10.5 -B10.6 -F40.0"
    assert new_moments("-F10.0 -F30.0", now) == ["-F9.0", "+F10.5", "-B10.6", "-F40.0"]


@pytest.mark.parametrize(
    ("has_same_tracks", "has_same_boxes", "blamed"),
    [
        (True, True, "counter"),
        (True, False, "counter"),
        (False, True, "tracker"),
        (False, False, "detector"),
        (None, True, None),
    ],
)
def test_only_a_stage_that_may_have_changed_is_blamed(has_same_tracks, has_same_boxes, blamed):
    traced = [Miscount(5.0, "missed", way, 1, stage="detector") for way in (FORWARD, BACKWARD)]
    told = Difference(["-B6.0"], has_same_tracks, has_same_boxes).told_apart(traced)
    assert [(each.is_new, each.stage) for each in told] == [(False, None), (True, blamed)]
