"""One video under review: its count at the line in use, and a person's decisions about it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate, Line
from pigsim.counting.stages import StagePair
from pigsim.counting.supports import supports_of
from pigsim.harness.ranking.comparison import Standing
from pigsim.harness.scoring.score import score_events, score_parts
from pigsim.reviewing.entries import Entry, Way, entries_of
from pigsim.reviewing.marks import (
    Mark,
    MarkKind,
    Marks,
    refuse_late,
    rounded_line,
    rounded_time,
    seconds_in,
    spans_of,
    truth_of,
)
from pigsim.reviewing.marks_keeper import MarksKeeper
from pigsim.reviewing.pace import Stretch, pace_of
from pigsim.reviewing.questions import DoubtQuestion, entry_in_question, questions_of
from pigsim.reviewing.recount import Recount
from pigsim.reviewing.results import ReviewedVideo
from pigsim.reviewing.saved_boxes import load_boxes
from pigsim.reviewing.viewing_copy import ViewingCopy
from pigsim.sim.marked_truth import is_within


class _Change(NamedTuple):
    removed: Sequence[Mark]
    added: Sequence[Mark]


class VideoReview:
    """Every change is on the disk before its method returns.

    It starts at `line`, or else at that of its marks. If it has none, it takes that of `last_gate`,
    the video before it, if the pictures are of one size.
    """

    def __init__(
        self, video: Path, stages: StagePair, line: Line | None, last_gate: Gate | None
    ) -> None:
        self.video, self.stages, self.keeper = video, stages, MarksKeeper(video)
        self.saved, self.copy = load_boxes(video), ViewingCopy(video)
        self.frames, gate = self.saved.boxes.frames, self.saved.facts.gate
        if last_gate and last_gate.frame_size_px == gate.frame_size_px:
            gate = gate if self.keeper.marks.by_line else last_gate
        self._usual_line = line or gate.line_px
        self._recount: Recount | None = None
        self._done: dict[Line | None, list[_Change]] = {}
        for marks in self.marks.by_line.values():
            refuse_late(marks, self.frames, str(self.keeper.path))
        if line and rounded_line(line) != self.marks.line:
            self.move_line(line)

    @property
    def marks(self) -> Marks:
        marks = self.keeper.marks
        return marks if marks.line else marks.moved_to(self._usual_line)

    @property
    def recount(self) -> Recount:
        return self._counted_at(self.marks.line or self._usual_line)

    @property
    def last_gate(self) -> Gate | None:
        return self._recount.gate if self._recount else None

    @property
    def entries(self) -> list[Entry]:
        return entries_of(self.marks.here, self.recount.events)

    @property
    def can_undo(self) -> bool:
        return bool(self._done.get(self.marks.line))

    def questions(self, entries: list[Entry]) -> list[DoubtQuestion]:
        return questions_of(self.recount.doubts, self.marks.here, entries)

    def pace(self, entries: list[Entry]) -> list[Stretch]:
        return pace_of(self.copy.movement, self.recount.gate, (each.time_s for each in entries))

    def move_line(self, line: Line) -> None:
        self._counted_at(rounded_line(line))  # which refuses a line that cannot be counted at
        self.keeper.save(self.marks.moved_to(line))

    def add(self, way: Way, time_s: float) -> None:
        self._decide((), [Mark(way, self._time(time_s))])

    def judge(self, entry: Entry, *, did_cross: bool) -> None:
        if entry not in self.entries:
            entry = entry._replace(status="accepted")  # it may have been watched since
        if entry not in self.entries:
            raise InputError("that crossing has changed meanwhile. Look at it again.")
        self._decide(*_judged(entry, did_cross=did_cross))

    def answer(self, span_s: tuple[float, float], *, is_yes: bool) -> None:
        """Answer the question about a span."""
        entries = self.entries
        asked = (each for each in self.questions(entries) if (each.start_s, each.end_s) == span_s)
        if (question := next(asked, None)) is None or question.is_answered:
            raise InputError("that question has been answered meanwhile. Look at it again.")
        change = _Change((), ())
        if question.about == "counted" and (entry := entry_in_question(question, entries)):
            change = _judged(entry, did_cross=is_yes)
        elif question.about == "missed" and question.way and is_yes:
            change = _Change((), [Mark(question.way, self._time(question.time_s))])
        self._decide(change.removed, [*change.added, Mark("answered", *span_s)])

    def undo(self) -> float | None:
        """Take back the last decision at this line, and give its time."""
        if not (done := self._done.get(self.marks.line)):
            return None
        removed, added = done[-1]
        if Counter(added) - Counter(self.marks.here):
            done.clear()
            raise InputError("that mark has changed since, so there is no decision to undo.")
        # An event that has been watched since would have become a mark.
        watched_s = spans_of(self.marks.here, "watched")
        events = [m for m in added if m.track_id is not None and not removed]
        passed = (Entry.of(m) for m in events if is_within(watched_s, np.array(m.time_s)))
        restored = [*removed, *(entry.as_mark(did_cross=True) for entry in passed)]
        self.keeper.save(self.marks.changed(added, restored))
        done.pop()
        return [*added, *removed][0].time_s

    def note_span(self, kind: MarkKind, start_s: float, end_s: float) -> None:
        """Footage that was watched, whose events thereby become marks, or that was skipped."""
        marks, span = self.marks, Mark(kind, self._time(start_s), self._time(end_s))
        old = [mark for mark in marks.here if mark.kind == kind]
        spans_s = spans_of([*old, span], kind)
        new = [Mark(kind, a, b if b < np.inf else None) for a, b in spans_s.tolist()]
        if kind == "watched":
            counted = [each for each in self.entries if each.status == "counted"]
            is_seen = is_within(spans_s, np.array([each.time_s for each in counted]))
            new += [counted[row].as_mark(did_cross=True) for row in np.flatnonzero(is_seen)]
            halves = self.recount.halves
            over_s = np.array([half.time_s for half in halves])
            is_new = is_within(spans_s, over_s) & ~is_within(spans_of(old, kind), over_s)
            new += [halves[row] for row in np.flatnonzero(is_new)]
        self.keeper.save(marks.changed(old, new))

    def standing(self) -> Standing | None:
        """The counter against the marks, in the spans that were watched."""
        marks, recount = self.marks.here, self.recount
        if not len(spans_of(marks, "watched")):
            return None
        counts = supports_of(self.stages.make_counter).counts
        judging = truth_of(marks, self.frames), recount.events, recount.counter.delay_s, counts
        names = self.stages.counter_name, self.stages.tracker_name
        return Standing(*names, (score_events(*judging),), 0, parts=[score_parts(*judging)])

    def result(self) -> ReviewedVideo:
        ways = [each.way for each in self.entries if each.status != "rejected"]
        marks, path, end_s = self.marks.here, self.keeper.path, float(self.frames.time_s[-1])
        watched_s = seconds_in(spans_of(marks, "watched"), end_s)
        skipped_s = seconds_in(spans_of(marks, "watched", "skipped"), end_s) - watched_s
        return ReviewedVideo(
            str(self.video),
            str(path) if path.exists() else None,
            self.recount.gate.line_px,
            ways.count("forward"),
            ways.count("backward"),
            rounded_time(end_s),
            rounded_time(watched_s),
            rounded_time(skipped_s),
            self.standing(),
        )

    def _counted_at(self, line: Line) -> Recount:
        if self._recount is None or self._recount.gate.line_px != line:
            self._recount = Recount.at(line, self.saved, self.stages, self._recount)
        return self._recount

    def _decide(self, removed: Sequence[Mark], added: Sequence[Mark]) -> None:
        self.keeper.save(self.marks.changed(removed, added))
        self._done.setdefault(self.marks.line, []).append(_Change(removed, added))

    def _time(self, time_s: float) -> float:
        return rounded_time(min(max(time_s, 0.0), float(self.frames.time_s[-1])))


def _judged(entry: Entry, *, did_cross: bool) -> _Change:
    """A crossing that a person added and then rejects leaves no trace."""
    was = [] if entry.status == "counted" else [entry.as_mark(did_cross=entry.status != "rejected")]
    is_dropped = entry.status == "added" and not did_cross
    return _Change(was, [] if is_dropped else [entry.as_mark(did_cross=did_cross)])
