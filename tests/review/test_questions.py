"""Which question a doubt becomes."""

import pytest

from pigsim.counting.doubt import Doubt
from pigsim.counting.tables import FORWARD
from pigsim.reviewing.entries import Entry
from pigsim.reviewing.questions import questions_of

COUNTED = [Entry(10.0, "forward", "counted", 7)]


@pytest.mark.parametrize(
    ("end_s", "track_id", "is_counted", "about"),
    [
        (11, 7, True, "counted"),
        (11, 8, False, "missed"),
        (11, 7, False, "span"),  # the pig in question was counted, and may have been twice
        (15, 7, True, "span"),
        (15, 8, False, "span"),
    ],
)
def test_only_a_doubt_about_one_crossing_is_settled_by_it(end_s, track_id, is_counted, about):
    doubt = Doubt(9, end_s, "a guess", 0.5, 10.1, track_id, FORWARD, is_counted)
    (question,) = questions_of([doubt], (), COUNTED)
    assert (question.about, question.track_id) == (about, track_id)
