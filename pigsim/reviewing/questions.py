"""Each doubtful moment as one plain question, the worst first."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from pigsim.counting.doubt import Doubt
from pigsim.counting.tables import NO_ID
from pigsim.harness.scoring.matching import TOLERANCE_S
from pigsim.reviewing.entries import Entry, Way, way_of
from pigsim.reviewing.marks import Mark, rounded_time, spans_of


class Question(NamedTuple):
    # Whether a crossing was real, whether one was missed, or whether a span's count is right.
    about: Literal["counted", "missed", "span"]
    reason: str
    start_s: float
    end_s: float
    time_s: float  # the moment to stop at
    way: Way | None
    track_id: int | None  # to look at
    is_answered: bool


def questions_of(
    doubts: Iterable[Doubt], marks: tuple[Mark, ...], entries: list[Entry]
) -> list[Question]:
    """A doubt in footage that was watched in full has its answer."""
    answered = {(mark.time_s, mark.end_s) for mark in marks if mark.kind == "answered"}
    watched_s, questions = spans_of(marks, "watched"), []
    for doubt in sorted(doubts, key=lambda doubt: -doubt.severity):
        start_s, end_s = rounded_time(max(doubt.start_s, 0)), rounded_time(max(doubt.end_s, 0))
        before = int(np.searchsorted(watched_s[:, 0], start_s, "right"))
        is_answered = (start_s, end_s) in answered or (before and end_s <= watched_s[before - 1, 1])
        time_s = rounded_time((start_s + end_s) / 2 if doubt.time_s is None else doubt.time_s)
        way = way_of(doubt.direction) if doubt.direction else None
        track_id = None if doubt.track_id == NO_ID else doubt.track_id
        asked = Question(
            "span", doubt.reason, start_s, end_s, time_s, way, track_id, bool(is_answered)
        )
        if way and not doubt.is_counted:
            # Asking again after a person has added one would have it added twice.
            if all(each.status != "added" or each.way != way for each in _near(asked, entries)):
                asked = asked._replace(about="missed")
        elif entry := entry_in_question(asked, entries):
            asked = asked._replace(about="counted", time_s=entry.time_s, track_id=entry.track_id)
        questions.append(asked)
    return questions


def entry_in_question(question: Question, entries: list[Entry]) -> Entry | None:
    """The counter's event that is nearest to the moment, of the track in question if it has one."""
    near = _near(question, entries, TOLERANCE_S)
    return min(
        (each for each in near if each.way == question.way and each.status != "added"),
        key=lambda each: (each.track_id != question.track_id, abs(each.time_s - question.time_s)),
        default=None,
    )


def _near(question: Question, entries: list[Entry], within_s: float = 0.0) -> list[Entry]:
    first = bisect_left(entries, question.start_s - within_s, key=lambda each: each.time_s)
    end = bisect_right(entries, question.end_s + within_s, key=lambda each: each.time_s)
    return entries[first:end]
