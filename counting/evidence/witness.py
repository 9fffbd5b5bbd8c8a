"""The witness that checks a count against its own boxes, tracks and doubts."""

import heapq
import math
from collections import deque

from pigsim.counting.doubt import Doubt
from pigsim.counting.evidence.flow import along_the_line
from pigsim.counting.evidence.scores import WeakScores
from pigsim.counting.evidence.suspicion import LULL_S, Suspicion
from pigsim.counting.evidence.trip_judge import TripJudge
from pigsim.counting.evidence.trips import Trip, TripFollower
from pigsim.counting.feed import Seen
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate, Line
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Witness
from pigsim.counting.tables import Crossings

_LEAST_PIG_PX = 16.0
_SWAY = "all boxes swing to and fro as one, so the camera may sway"
# A counter gives its crossings and doubts this late. The end of a batch waits a little longer.
_WAIT_S = 8.0
_GAPS_KEPT = 20


class BoxEvidence(Witness[Seen]):
    """Any split of the frames gives the same verdict, and memory does not grow with time.

    `detector_scale` is the detector's pixels for each of the source's, where that is known.
    """

    def __init__(self, gate: Gate, detector_scale: float = 1.0) -> None:
        self._follower, self._scores = TripFollower(gate), WeakScores()
        self._judge = TripJudge(gate, _LEAST_PIG_PX / detector_scale, self._scores)
        self._sway = Suspicion(_SWAY, limit=3.0, fading_per_s=0.3)
        self._trips: deque[Trip] = deque()
        self._doubts: list[tuple[float, float, float]] = []  # a heap of end, start and severity
        self._now_s, self._first_counted_s = 0.0, math.inf
        # What happens in a gap that the source reported has its cause already.
        self._known_gaps: deque[Gap] = deque(maxlen=_GAPS_KEPT)
        self._follower.compiled_step()  # on the first frame, a camera would be kept waiting

    def on_frames(self, seen: Seen, live: LiveCount, /) -> None:
        self._now_s = float(seen.boxes.frames.time_s[-1])
        self._scores.weigh_frames(seen.boxes)
        self._note(*self._follower.advance(live.tracks))

    def on_crossings(self, crossings: Crossings) -> None:
        self._first_counted_s = min(self._first_counted_s, float(crossings.settled_s[0]))
        self._judge.blanks.crossed_s += crossings.time_s.tolist()

    def on_doubt(self, doubt: Doubt) -> None:
        heapq.heappush(self._doubts, (doubt.end_s, doubt.start_s, doubt.severity))

    def on_gap(self, gap: Gap) -> None:
        self._known_gaps.append(gap)

    def on_finding(self, gap: Gap) -> None:
        """Its own findings excuse nothing."""

    def take_gaps(self, *, is_over: bool) -> list[Gap]:
        if is_over:
            self._note(*self._follower.finish())
        self._weigh_until(math.inf if is_over else self._now_s - _WAIT_S)
        return self._judge.take_gaps() + self._scores.take_gaps() + self._sway.take_gaps()

    def warnings(self) -> list[str]:
        line = self.line_across_flow()
        return [along_the_line(self._follower.gate, line)] if line else []

    def line_across_flow(self) -> Line | None:
        return self._judge.line_across_flow()

    def _note(self, trips: list[Trip], turns_s: list[float]) -> None:
        self._trips += trips
        for turn_s in turns_s:
            self._sway.blame(1.0, turn_s, turn_s)

    def _weigh_until(self, due_s: float) -> None:
        """Trips and doubts are weighed in the order of their ends, however they arrived."""
        trips = self._trips
        while trips and trips[0].end_s <= due_s:
            trip = trips.popleft()
            self._weigh_doubts_until(trip.end_s)
            is_excused = self._is_in_a_gap(trip.start_s, trip.end_s)
            if trip.end_s > trip.start_s:
                self._judge.weigh(trip, is_excused=is_excused)
            elif not is_excused:
                self._judge.weigh_glimpse(trip)
            if not trips or trips[0].end_s > trip.end_s + LULL_S:
                self._judge.note_lull(has_counted=self._first_counted_s <= trip.end_s + _WAIT_S)
        self._weigh_doubts_until(due_s)

    def _weigh_doubts_until(self, due_s: float) -> None:
        while self._doubts and self._doubts[0][0] <= due_s:
            end_s, start_s, severity = heapq.heappop(self._doubts)
            if not self._is_in_a_gap(start_s, end_s):
                self._judge.weigh_doubt(start_s, end_s, severity)

    def _is_in_a_gap(self, start_s: float, end_s: float) -> bool:
        return any(gap.start_s <= end_s and start_s <= gap.end_s for gap in self._known_gaps)
