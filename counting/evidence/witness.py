"""The witness that checks a count against its own boxes, tracks and doubts."""

from collections import deque

from pigsim.counting.doubt import Doubt
from pigsim.counting.evidence.doubted_time import DoubtedTime
from pigsim.counting.evidence.scores import WeakScores
from pigsim.counting.evidence.suspicion import Suspicion
from pigsim.counting.evidence.trip_judge import TripJudge
from pigsim.counting.evidence.trips import Trip, TripFollower
from pigsim.counting.feed import Seen
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate, Line
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Witness
from pigsim.counting.tables import Crossings

_LEAST_PIG_PX = 16.0
_TURNS_FORGOTTEN_PER_S = 0.3
_GAPS_KEPT = 20


class BoxEvidence(Witness[Seen]):
    """Any split of the frames gives the same verdict, and memory does not grow with time.

    `detector_scale` is the detector's pixels for each of the source's, where that is known.
    """

    def __init__(self, gate: Gate, detector_scale: float = 1.0) -> None:
        self._follower, self._scores, self._doubts = TripFollower(gate), WeakScores(), DoubtedTime()
        self._trips = TripJudge(gate, _LEAST_PIG_PX / detector_scale, self._scores)
        self._sway = Suspicion("all boxes swing to and fro as one, so the camera may sway", 4.0)
        self._first_s: float | None = None
        self._now_s = self._turned_s = 0.0
        self._own_reasons: set[str] = set()
        # What happens in a gap that the source reported has its cause already.
        self._known_gaps: deque[Gap] = deque(maxlen=_GAPS_KEPT)
        self._follower.compiled_step()  # on the first frame, a camera would be kept waiting

    def on_frames(self, seen: Seen, live: LiveCount, /) -> None:
        time_s = seen.boxes.frames.time_s
        self._first_s = float(time_s[0]) if self._first_s is None else self._first_s
        self._now_s = float(time_s[-1])
        self._scores.weigh_frames(seen.boxes)
        self._weigh(*self._follower.advance(live.tracks))

    def on_crossings(self, crossings: Crossings) -> None:
        self._trips.note_crossings(crossings)

    def on_doubt(self, doubt: Doubt) -> None:
        if not self._is_in_a_gap(doubt.start_s, doubt.end_s):
            self._doubts.add(doubt)

    def on_gap(self, gap: Gap) -> None:
        if gap.reason not in self._own_reasons:
            self._known_gaps.append(gap)

    def take_gaps(self, *, is_over: bool) -> list[Gap]:
        if is_over:
            self._weigh(*self._follower.finish())
        self._doubts.weigh_until(self._first_s or 0.0, self._now_s, is_over=is_over)
        gaps = self._trips.take_gaps(self._now_s, is_over=is_over)
        for judge in (self._scores, self._doubts.suspicion, self._sway):
            gaps += judge.take_gaps(is_over=is_over)
        self._own_reasons.update(gap.reason for gap in gaps)
        return gaps

    def warnings(self) -> list[str]:
        return self._trips.warnings()

    def line_across_flow(self) -> Line | None:
        return self._trips.line_across_flow()

    def _weigh(self, trips: list[Trip], turns_s: list[float]) -> None:
        for trip in trips:
            self._trips.weigh(trip, is_excused=self._is_in_a_gap(trip.start_s, trip.end_s))
        for turn_s in turns_s:
            self._sway.credit(_TURNS_FORGOTTEN_PER_S * (turn_s - self._turned_s))
            self._sway.blame(1.0, turn_s, turn_s)
            self._turned_s = turn_s

    def _is_in_a_gap(self, start_s: float, end_s: float) -> bool:
        return any(gap.start_s <= end_s and start_s <= gap.end_s for gap in self._known_gaps)
