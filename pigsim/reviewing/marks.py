"""Marks: what a person has said of a video, at each line that they have tried."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Line
from pigsim.counting.tables import BACKWARD, FORWARD, Floats, Frames
from pigsim.sim.marked_truth import HALF_PASSAGE_S, MarkedTruth

MarkKind = Literal[
    "forward", "backward", "not forward", "not backward", "half", "watched", "skipped", "answered"
]
DIRECTION_OF: dict[MarkKind, int] = {"forward": FORWARD, "backward": BACKWARD}
CROSSING_KINDS: tuple[MarkKind, ...] = ("forward", "backward", "not forward", "not backward")
SPAN_KINDS: tuple[MarkKind, ...] = ("watched", "skipped", "answered")

# A time typed from a player's clock may be this far off, and spans this close are one.
_CLOCK_S, _TOUCHING_S = 2.0, 0.011
_OTHER_WAY: dict[MarkKind, MarkKind] = {
    "forward": "backward",
    "backward": "forward",
    "not forward": "not backward",
    "not backward": "not forward",
}


class Mark(NamedTuple):
    """A crossing, a counter's event that was no crossing, a half-crossing, or a span."""

    kind: MarkKind
    time_s: float
    end_s: float | None = None  # of a half-crossing or a span; None for a span of the whole video
    track_id: int | None = None  # None unless it began as a counter's event


@dataclass(frozen=True)
class Marks:
    """Marks stay with the line at which they were made, since other pigs cross another line."""

    line: Line | None = None  # the one in use; None in a typed file that names none
    by_line: Mapping[Line | None, tuple[Mark, ...]] = field(default_factory=dict)

    @property
    def here(self) -> tuple[Mark, ...]:
        return self.by_line.get(self.line, ())

    def changed(self, removed: Iterable[Mark], added: Iterable[Mark]) -> "Marks":
        """Two pigs abreast have equal marks, of which one may be removed."""
        marks = [*(Counter(self.here) - Counter(removed)).elements(), *added]
        ordered = tuple(sorted(marks, key=lambda mark: (mark.time_s, mark.kind)))
        by_line = {**self.by_line, self.line: ordered}
        return Marks(self.line, {line: each for line, each in by_line.items() if each})

    def moved_to(self, line: Line) -> "Marks":
        """A line that is only turned round takes its marks along, in the other direction."""
        line, by_line = rounded_line(line), dict(self.by_line)
        if (turned := (*line[2:], *line[:2])) in by_line and line not in by_line:
            by_line[line] = tuple(
                mark._replace(kind=_OTHER_WAY.get(mark.kind, mark.kind))
                for mark in by_line.pop(turned)
            )
        if self.line is None and None in by_line:
            by_line[line] = by_line.pop(None)
        return Marks(line, by_line)

    def as_judged(self) -> "Marks":
        """At the line in use or, if nothing was watched there, at the one most watched."""
        if len(spans_of(self.here, "watched")) or not self.by_line:
            return self
        watched_s = {k: seconds_in(spans_of(v, "watched")) for k, v in self.by_line.items()}
        return Marks(max(watched_s, key=watched_s.__getitem__), self.by_line)


def rounded_line(line: Line) -> Line:
    x1, y1, x2, y2 = (round(float(value), 1) for value in line)
    return x1, y1, x2, y2


def rounded_time(time_s: float) -> float:
    """Two decimals, since a spreadsheet may take three for thousands."""
    return round(float(time_s), 2)


def spans_of(marks: Iterable[Mark], *kinds: MarkKind) -> Floats:
    """(N, 2) the spans of some kinds in order, with those that touch made one."""
    spans: list[list[float]] = []
    found = (mark for mark in marks if mark.kind in kinds)
    for start_s, end_s in sorted((m.time_s, np.inf if m.end_s is None else m.end_s) for m in found):
        if spans and start_s <= spans[-1][1] + _TOUCHING_S:
            spans[-1][1] = max(spans[-1][1], end_s)
        else:
            spans.append([start_s, end_s])
    return np.array(spans, float).reshape(-1, 2)


def seconds_in(spans_s: Floats, until_s: float = np.inf) -> float:
    return float(np.diff(spans_s.clip(max=until_s)).sum())


def refuse_late(marks: Iterable[Mark], frames: Frames, name: str) -> None:
    last_s = float(frames.time_s[-1])
    for mark in marks:
        if (late_s := mark.end_s or mark.time_s) > last_s + _CLOCK_S:
            raise InputError(
                f"{name}: a mark is at {late_s:g} s, and the video ends at {last_s:.1f} s. "
                "Give times in seconds, since a spreadsheet takes 1:30 for an hour and a half."
            )


def truth_of(marks: tuple[Mark, ...], frames: Frames) -> MarkedTruth:
    """The crossings in the spans that were watched. There must be such a span."""
    first_s, last_s = frames.time_s[[0, -1]].tolist()
    unseen_s = last_s - first_s - seconds_in(spans_of(marks, "watched", "skipped"), last_s)
    halves, crossings = _halves_and_crossings(marks)
    return MarkedTruth.of(
        np.array([mark.time_s for mark in crossings]),
        np.array([DIRECTION_OF[mark.kind] for mark in crossings]),
        np.array([(mark.time_s, mark.end_s) for mark in halves]).reshape(-1, 2),
        spans_of(marks, "watched"),
        (first_s, last_s),
        unseen_s,
    )


def _halves_and_crossings(marks: tuple[Mark, ...]) -> tuple[list[Mark], list[Mark]]:
    """A half-crossing stands for its track's two crossings, and falls if a person rejected one."""
    crossings = Counter(mark for mark in marks if mark.kind in CROSSING_KINDS)
    of_track: dict[int | None, list[Mark]] = defaultdict(list)
    for mark in crossings.elements():
        if mark.track_id is not None:
            of_track[mark.track_id].append(mark)
    halves = []
    for half in (mark for mark in marks if mark.kind == "half"):
        first_s, last_s = half.time_s - HALF_PASSAGE_S, (half.end_s or 0) + HALF_PASSAGE_S
        own = [m for m in of_track[half.track_id] if first_s <= m.time_s <= last_s and crossings[m]]
        if all(mark.kind in DIRECTION_OF for mark in own):
            halves.append(half)
            if len(both := {mark.kind: mark for mark in own}) == len(DIRECTION_OF):
                crossings.subtract(both.values())
    return halves, [mark for mark in crossings.elements() if mark.kind in DIRECTION_OF]
