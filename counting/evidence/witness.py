"""The witness that checks a count against its own boxes, tracks and doubts."""

import math
import statistics
from collections import deque

from pigsim.counting.doubt import Doubt
from pigsim.counting.evidence.blanks import Blanks
from pigsim.counting.evidence.doubted_time import DoubtedTime
from pigsim.counting.evidence.placing import Flow, along_the_line, too_near_the_edge
from pigsim.counting.evidence.scores import SURE_SCORE, WeakScores
from pigsim.counting.evidence.suspicion import Suspicion
from pigsim.counting.evidence.trips import Trip, TripFollower
from pigsim.counting.feed import Seen
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate, Line
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Witness
from pigsim.counting.tables import Crossings

LEAST_PIG_PX = 16.0
_WALK_LENGTHS = 0.6  # a box that goes less far may be a drain, or a pig that stands
_ALONG_LENGTHS, _ALONG_PER_ACROSS = 1.5, 2.0
_FAR_LENGTHS = 2.0  # a second box on a pig seldom lasts so far
_CLEAR_EXTENTS = 0.25
_UNSEEN_LENGTHS = 0.5
_LEAST_WALK_S = 0.6
_LEAST_TWIN_TESTS = 2
_SEEN_SHARE = 0.72
_LIKE_USUAL = 0.65
_UNLIKE_A_PIG = 0.15
_USUAL_RATE = 0.2
_TURNS_FORGOTTEN_PER_S = 0.3
_EXTENTS_KEPT, _GAPS_KEPT = 1_000, 20
_GUESSED = "Most of the pigs that were counted were not clearly seen to cross the line."


class BoxEvidence(Witness[Seen]):
    """Any split of the frames gives the same verdict, and memory does not grow with time.

    `detector_scale` is the detector's pixels for each of the source's, where that is known.
    """

    def __init__(self, gate: Gate, detector_scale: float = 1.0) -> None:
        self._gate, self._least_pig_px = gate, LEAST_PIG_PX / detector_scale
        self._follower, self._flow = TripFollower(gate), Flow(gate)
        self._scores, self._doubts, self._blanks = WeakScores(), DoubtedTime(), Blanks()
        self._usual_length_px = self._usual_score = 0.0  # of the pigs that passed the line
        self._extents_px: deque[float] = deque(maxlen=_EXTENTS_KEPT)
        self._first_s: float | None = None
        self._now_s = self._turned_s = 0.0
        # These count pigs, and the last counts turns.
        self._lost = Suspicion("pigs vanish before the line or appear after it", 3.0, 2.1)
        self._short = Suspicion(self._lost.reason, math.inf, 0.9)  # if nothing at all is counted
        self._missed = Suspicion("the detector keeps losing the pigs", 5.0, 2.0)
        self._along = Suspicion("pigs move along the line, and not across it", 3.0, 1.0)
        self._beside = Suspicion("pigs pass beyond the end of the line", 1.0)
        self._small = Suspicion("the pigs are too small in the picture", 2.0, 1.0)
        self._twins = Suspicion("shadows or reflections seem to be taken for pigs", 2.5, 1.0)
        self._sway = Suspicion("all boxes swing to and fro as one, so the camera may sway", 4.0)
        self._has_counted, self._net, self._seen_at_line = False, 0, 0
        self._own_reasons: set[str] = set()
        self._known_gaps: deque[Gap] = deque(maxlen=_GAPS_KEPT)  # what the source itself reported
        self._follower.compiled_step()  # on the first frame, a camera would be kept waiting

    def line_across_flow(self) -> Line | None:
        return self._flow.line_across() if self._along.reason in self._own_reasons else None

    def on_frames(self, seen: Seen, live: LiveCount, /) -> None:
        time_s = seen.boxes.frames.time_s
        self._first_s = float(time_s[0]) if self._first_s is None else self._first_s
        self._now_s = float(time_s[-1])
        self._scores.weigh_frames(seen.boxes)
        self._weigh(*self._follower.advance(live.tracks))

    def on_crossings(self, crossings: Crossings) -> None:
        self._net, self._has_counted = self._net + crossings.net, True
        self._blanks.note_crossings(crossings.time_s.tolist())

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
        judges = (
            self._scores, self._doubts.suspicion, self._lost, self._missed,
            self._along, self._beside, self._small, self._twins, self._sway,
        )  # fmt: skip
        gaps = [gap for judge in judges for gap in judge.take_gaps(is_over=is_over)]
        gaps += self._blanks.take_gaps(math.inf if is_over else self._now_s)
        if is_over and not self._has_counted:
            gaps += self._short.take_gaps(is_over=True)
        self._own_reasons.update(gap.reason for gap in gaps)
        return gaps

    def warnings(self) -> list[str]:
        if line := self.line_across_flow():
            return [along_the_line(self._gate, line)]
        extent_px = statistics.median(self._extents_px or [0.0])
        is_guessed = abs(self._net) > 2 * self._seen_at_line + 1
        found = too_near_the_edge(self._gate, extent_px), is_guessed and _GUESSED
        return [warning for warning in found if warning]

    def _weigh(self, trips: list[Trip], turns_s: list[float]) -> None:
        for trip in trips:
            self._weigh_trip(trip)
        for turn_s in turns_s:
            self._sway.credit(_TURNS_FORGOTTEN_PER_S * (turn_s - self._turned_s))
            self._sway.blame(1.0, turn_s, turn_s)
            self._turned_s = turn_s

    def _weigh_trip(self, trip: Trip) -> None:
        across = (trip.most_across - trip.least_across) / trip.length_px
        along = (trip.most_along - trip.least_along) / trip.length_px
        if max(across, along) < _WALK_LENGTHS:
            return
        span_s = trip.start_s, trip.end_s
        likeness = self._likeness_to_a_pig(trip)
        self._flow.add(trip)
        self._extents_px.append(trip.extent_px)
        self._small.weigh(trip.length_px < self._least_pig_px and not trip.is_point, *span_s)
        if trip.met_line and trip.twin_tests >= _LEAST_TWIN_TESTS:
            self._twins.weigh(trip.twins_found > trip.twin_tests / 2, *span_s, credit=0.2)
        clear_px = _CLEAR_EXTENTS * trip.extent_px
        has_passed = trip.least_across < -clear_px and trip.most_across > clear_px
        is_excused = self._is_in_a_gap(*span_s)  # which has its cause already
        share = 0.0 if has_passed or is_excused else _unexplained(trip)
        if likeness > _UNLIKE_A_PIG:
            self._seen_at_line += trip.met_line
            if not is_excused:
                self._blanks.weigh(trip, skips_line=share > 0)
        if along > max(_ALONG_LENGTHS, _ALONG_PER_ACROSS * across):
            self._along.blame(likeness, *span_s)
        elif has_passed and trip.met_line:
            self._weigh_passage(trip, likeness)
        elif has_passed:
            self._beside.blame(likeness * min(across, 1.0), *span_s)
        elif share:
            self._lost.blame(share * likeness, *span_s)
            self._short.blame(share * likeness, *span_s)

    def _is_in_a_gap(self, start_s: float, end_s: float) -> bool:
        return any(gap.start_s <= end_s and start_s <= gap.end_s for gap in self._known_gaps)

    def _likeness_to_a_pig(self, trip: Trip) -> float:
        """1, or less for a trip that is brief, weak or small, as phantoms and parts of pigs are."""
        least_score = max(SURE_SCORE, _LIKE_USUAL * self._usual_score)
        is_weak = trip.score_sum < least_score * trip.scores
        is_small = trip.length_px < _LIKE_USUAL * self._usual_length_px
        lasting = min((trip.end_s - trip.start_s) / _LEAST_WALK_S, 1.0)
        return lasting * (_UNLIKE_A_PIG if is_weak or is_small else 1.0)

    def _weigh_passage(self, trip: Trip, likeness: float) -> None:
        span_s = trip.start_s, trip.end_s
        rate = _USUAL_RATE if self._usual_length_px else 1.0
        self._usual_length_px += rate * (trip.length_px - self._usual_length_px)
        self._usual_score += rate * (trip.score_sum / max(trip.scores, 1) - self._usual_score)
        if trip.most_across - trip.least_across > _FAR_LENGTHS * trip.length_px:
            self._scores.weigh_passage(trip)
        self._along.credit(1.0)
        self._beside.credit(0.1)
        if (unseen := trip.unseen_px / trip.length_px) > _UNSEEN_LENGTHS:
            self._lost.blame(likeness * min(unseen, 1.0), *span_s)
        else:
            self._lost.credit(0.4)
        if trip.seen_s < _SEEN_SHARE * (trip.end_s - trip.start_s):
            self._missed.blame(likeness, *span_s)
        else:
            self._missed.credit(0.4)


def _unexplained(trip: Trip) -> float:
    """How surely, up to 1, a trip that did not pass the line is part of one that did."""
    side = 1 if trip.first_across + trip.last_across > 0 else -1
    away = side * (trip.last_across - trip.first_across) / trip.length_px
    if trip.opens_input if away > 0 else trip.closes_input:
        return 0.0
    return min(abs(away), 1.0) if abs(away) >= _WALK_LENGTHS else 0.0
