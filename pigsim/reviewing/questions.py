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

# A longer doubt joins several guesses, and an answer about one crossing would hide the others.
_ONE_GUESS_S = 2.5


class DoubtQuestion(NamedTuple):
    # Whether a crossing was real, whether one was missed, or whether a span's count is right.
    about: Literal["counted", "missed", "span"]
    reason: str
    severity: float  # the miscounts to expect
    start_s: float
    end_s: float
    time_s: float  # the moment to stop at
    way: Way | None
    track_id: int | None  # to look at
    is_answered: bool


def questions_of(
    doubts: Iterable[Doubt], marks: tuple[Mark, ...], entries: list[Entry]
) -> list[DoubtQuestion]:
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
        where = start_s, end_s, time_s, way, track_id
        asked = DoubtQuestion("span", doubt.reason, doubt.severity, *where, bool(is_answered))
        is_pointed = end_s - start_s <= _ONE_GUESS_S
        questions.append(_pointed(asked, doubt.is_counted, entries) if is_pointed else asked)
    return questions


def _pointed(asked: DoubtQuestion, is_counted: bool, entries: list[Entry]) -> DoubtQuestion:
    """About the one crossing that is in doubt, where a plain yes or no can settle it."""
    if is_counted:
        if entry := entry_in_question(asked, entries):
            return asked._replace(about="counted", time_s=entry.time_s, track_id=entry.track_id)
    elif asked.way and not any(
        # A pig that was counted, or that a person has added, must not be added again.
        each.way == asked.way and (each.status == "added" or each.track_id == asked.track_id)
        for each in _near(asked, entries)
    ):
        return asked._replace(about="missed")
    return asked


def entry_in_question(question: DoubtQuestion, entries: list[Entry]) -> Entry | None:
    """The counter's event that is nearest to the moment, of the track in question if it has one."""
    near = _near(question, entries, TOLERANCE_S)
    return min(
        (each for each in near if each.way == question.way and each.status != "added"),
        key=lambda each: (each.track_id != question.track_id, abs(each.time_s - question.time_s)),
        default=None,
    )


def _near(question: DoubtQuestion, entries: list[Entry], within_s: float = 0.0) -> list[Entry]:
    first = bisect_left(entries, question.start_s - within_s, key=lambda each: each.time_s)
    end = bisect_right(entries, question.end_s + within_s, key=lambda each: each.time_s)
    return entries[first:end]
