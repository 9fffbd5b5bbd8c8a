"""The crossings that the page lists: a person's marks, and a counter's events that have none."""

from collections import Counter
from typing import Literal, NamedTuple

import numpy as np

from pigsim.counting.tables import FORWARD, NO_ID, Crossings, Floats, Ints
from pigsim.harness.scoring.half_crossings import FREE
from pigsim.harness.scoring.matching import event_of_rows
from pigsim.reviewing.marks import CROSSING_KINDS, DIRECTION_OF, Mark, rounded_time, spans_of
from pigsim.sim.marked_truth import is_within
from pigsim.sim.truth import REQUIRED, Truth

Way = Literal["forward", "backward"]


class Entry(NamedTuple):
    time_s: float
    way: Way
    status: Literal["counted", "accepted", "added", "rejected"]
    track_id: int | None = None

    @staticmethod
    def of(mark: Mark) -> "Entry":
        way: Way = "forward" if mark.kind.endswith("forward") else "backward"
        if mark.kind != way:
            return Entry(mark.time_s, way, "rejected", mark.track_id)
        return Entry(
            mark.time_s, way, "added" if mark.track_id is None else "accepted", mark.track_id
        )

    def as_mark(self, *, did_cross: bool) -> Mark:
        if did_cross:
            return Mark(self.way, self.time_s, None, self.track_id)
        is_forward = self.way == "forward"
        return Mark(
            "not forward" if is_forward else "not backward", self.time_s, None, self.track_id
        )


def way_of(direction: int) -> Way:
    return "forward" if direction == FORWARD else "backward"


def entries_of(marks: tuple[Mark, ...], events: Crossings) -> list[Entry]:
    """In order of time. Where a span was watched, its marks are all that there is."""
    marked = [Entry.of(mark) for mark in marks if mark.kind in CROSSING_KINDS]
    counted = _unclaimed(marked, events)
    is_watched = is_within(spans_of(marks, "watched"), np.array([each.time_s for each in counted]))
    unwatched = (each for each, watched in zip(counted, is_watched, strict=True) if not watched)
    # A change of status must not move an entry in the list.
    return sorted([*marked, *unwatched], key=lambda each: (*each[:2], each.track_id or 0))


def _unclaimed(marked: list[Entry], events: Crossings) -> list[Entry]:
    """The events that no mark began as. Another counter's mark claims the nearest one left."""
    claims = Counter(
        each._replace(status="counted") for each in marked if each.track_id is not None
    )
    left = []
    columns = events.time_s.tolist(), events.direction.tolist(), events.track_id.tolist()
    for time_s, direction, track_id in zip(*columns, strict=True):
        entry = Entry(rounded_time(time_s), way_of(direction), "counted", track_id)
        if claims[entry]:
            claims[entry] -= 1
        else:
            left.append(entry)
    if not (others := list(claims.elements())):
        return left
    (claimed_s, claimed_ways), (left_s, left_ways) = map(_columns, (others, left))
    constants = (np.full(len(others), value) for value in (NO_ID, REQUIRED))
    taken = event_of_rows(
        Truth(claimed_s, claimed_s, claimed_s, claimed_ways, *constants),
        Crossings(left_s, left_s, left_ways, np.full(len(left), NO_ID)),
    )
    return [left[row] for row in np.delete(np.arange(len(left)), taken[taken != FREE])]


def _columns(entries: list[Entry]) -> tuple[Floats, Ints]:
    times_s = np.array([each.time_s for each in entries])
    return times_s, np.array([DIRECTION_OF[each.way] for each in entries])
