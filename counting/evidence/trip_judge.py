"""What the pigs' trips say against a count. Each suspicion here is a number of pigs."""

import math
import statistics
from collections import deque

from pigsim.counting.evidence.blanks import Blanks
from pigsim.counting.evidence.flow import Flow, along_the_line
from pigsim.counting.evidence.room import too_near_the_edge
from pigsim.counting.evidence.scores import WeakScores
from pigsim.counting.evidence.suspicion import Suspicion
from pigsim.counting.evidence.trips import Trip
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate, Line
from pigsim.counting.tables import Crossings

_WALK_LENGTHS, _LEAST_WALK_S = 0.6, 0.6  # a box that does less may be a drain, or a standing pig
_ALONG_LENGTHS, _ALONG_PER_ACROSS = 1.5, 2.0
_FAR_LENGTHS = 2.0  # a second box on a pig seldom lasts so far
_CLEAR_EXTENTS = 0.25  # past the line, on each side
_UNSEEN_LENGTHS = 0.5  # at the line
_USUAL_UNSEEN, _UNSEEN_PER_PIG = 0.1, 0.2  # shares of a trip's time
_LEAST_TWIN_TESTS = 2
_LIKE_USUAL, _USUAL_RATE = 0.65, 0.2  # of the size and score of the pigs that passed lately
_UNLIKE_A_PIG = 0.15
_EXTENTS_KEPT = 1_000
_GUESSED = "Most of the pigs that were counted were not clearly seen to cross the line."


class TripJudge:
    def __init__(self, gate: Gate, least_pig_px: float, scores: WeakScores) -> None:
        self._gate, self._least_pig_px, self._scores = gate, least_pig_px, scores
        self._flow, self._blanks = Flow(gate), Blanks()
        self._usual_length_px = self._usual_score = 0.0
        self._extents_px: deque[float] = deque(maxlen=_EXTENTS_KEPT)
        self._has_counted = self._runs_along = False
        self._net = self._seen_at_line = 0
        # One pig that is hidden at the line vanishes and appears, which makes 2.
        self._lost = Suspicion("pigs vanish before the line or appear after it", 3.0, 2.1)
        self._short = Suspicion(self._lost.reason, math.inf, 0.9)  # if nothing at all is counted
        self._missed = Suspicion("the detector keeps losing the pigs", 4.0, 3.0)
        self._along = Suspicion("pigs move along the line, and not across it", 3.0, 1.0)
        self._beside = Suspicion("pigs pass beyond the end of the line", 1.0)
        self._small = Suspicion("the pigs are too small in the picture", 2.0, 1.0)
        self._twins = Suspicion("shadows or reflections seem to be taken for pigs", 2.5, 1.0)

    def note_crossings(self, crossings: Crossings) -> None:
        self._net, self._has_counted = self._net + crossings.net, True
        self._blanks.note_crossings(crossings.time_s.tolist())

    def take_gaps(self, now_s: float, *, is_over: bool) -> list[Gap]:
        gaps = self._along.take_gaps(is_over=is_over)
        self._runs_along |= bool(gaps)
        suspicions = [self._lost, self._missed, self._beside, self._small, self._twins]
        suspicions += [] if self._has_counted else [self._short]
        gaps += [gap for each in suspicions for gap in each.take_gaps(is_over=is_over)]
        return gaps + self._blanks.take_gaps(math.inf if is_over else now_s)

    def line_across_flow(self) -> Line | None:
        return self._flow.line_across() if self._runs_along else None

    def warnings(self) -> list[str]:
        if line := self.line_across_flow():
            return [along_the_line(self._gate, line)]
        extent_px = statistics.median(self._extents_px or [0.0])
        is_guessed = abs(self._net) > 2 * self._seen_at_line + 1
        found = too_near_the_edge(self._gate, extent_px), is_guessed and _GUESSED
        return [warning for warning in found if warning]

    def weigh(self, trip: Trip, *, is_excused: bool) -> None:
        """A trip that `is_excused` met a known gap, so it may well be cut short."""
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

    def _likeness_to_a_pig(self, trip: Trip) -> float:
        """1, or less for a trip that is brief, weak or small, as phantoms and parts of pigs are."""
        least_score = max(
            self._scores.least_sure_score(trip.end_s), _LIKE_USUAL * self._usual_score
        )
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
        unseen_share = 1 - trip.seen_s / (trip.end_s - trip.start_s)
        excess = likeness * min((unseen_share - _USUAL_UNSEEN) / _UNSEEN_PER_PIG, 1.5)
        if excess > 0:
            self._missed.blame(excess, *span_s)
        else:
            self._missed.credit(-excess)


def _unexplained(trip: Trip) -> float:
    """How surely, up to 1, a trip that did not pass the line is part of one that did."""
    side = 1 if trip.first_across + trip.last_across > 0 else -1
    away = side * (trip.last_across - trip.first_across) / trip.length_px
    if trip.opens_input if away > 0 else trip.closes_input:
        return 0.0
    return min(abs(away), 1.0) if abs(away) >= _WALK_LENGTHS else 0.0
