"""What the pigs' trips and the counter's doubts say against a count."""

import math

from pigsim.counting.evidence.blanks import Blanks
from pigsim.counting.evidence.flow import Flow
from pigsim.counting.evidence.room import deepest_box_px
from pigsim.counting.evidence.scores import WEAK, WeakScores
from pigsim.counting.evidence.suspicion import Suspicion
from pigsim.counting.evidence.trips import WALK_LENGTHS, Trip
from pigsim.counting.gap import POOR_SIGHT, Gap
from pigsim.counting.gate import Gate, Line

_DOUBTED = "the counter is in doubt about too many pigs"
_VANISH = "pigs vanish before the line or appear after it"
_LOSING = f"{POOR_SIGHT}: it keeps losing them"
_TWINS = "shadows or reflections seem to be taken for pigs"
_NO_ROOM = "the line is too near the edge of the picture for these pigs: move it toward the middle"

# Signs of a miscount share one sum, since each alone is also seen in sound footage.
_LIMIT, _FADING_PER_S, _CLEAN_PASSAGE = 2.2, 0.005, 0.06
_PER_SEVERITY, _USUAL_DOUBT_S, _PER_DOUBTED_S = 1.0, 6.0, 0.25
_PER_HALF_TRIP, _PER_HIDDEN_LENGTH, _MOST_HIDDEN_LENGTHS = 0.5, 0.35, 1.5
_PER_TWIN = 2.6

_LEAST_WALK_S = 0.6
_ALONG_LENGTHS, _ALONG_PER_ACROSS = 1.5, 2.0
_FAR_LENGTHS = 2.0  # a second box on a pig seldom lasts so far
_CLEAR_EXTENTS = 0.25  # past the line, on each side
_LIKE_USUAL, _USUAL_RATE = 0.65, 0.2  # of the size and score of the pigs that passed lately
_UNLIKE_A_PIG = 0.15


class TripJudge:
    """Each suspicion here is about a number of pigs."""

    def __init__(self, gate: Gate, least_pig_px: float, scores: WeakScores) -> None:
        self._least_pig_px, self._scores = least_pig_px, scores
        self._flow, self.blanks, self._deepest_px = Flow(gate), Blanks(), deepest_box_px(gate)
        self._usual_length_px = self._usual_score = 0.0
        self._runs_along = False
        self._miscounts = Suspicion(_DOUBTED, _LIMIT, fading_per_s=_FADING_PER_S)
        self._short = Suspicion(_VANISH, math.inf, 0.9)  # while nothing at all is counted
        self._along = Suspicion("pigs move along the line, and not across it", 3.0, 1.0)
        self._beside = Suspicion("pigs pass beyond the end of the line", 1.0)
        self._small = Suspicion("the pigs are too small in the picture", 2.0, 1.0)
        self._cramped, self._weak = Suspicion(_NO_ROOM, 3.0, 1.0), Suspicion(WEAK, 2.5, 1.0)

    def note_lull(self, *, has_counted: bool) -> None:
        if_none_counted = () if has_counted else (self._short, self._along)
        for each in (self._small, self._cramped, self._weak, *if_none_counted):
            each.note_lull()

    def take_gaps(self, *, is_over: bool) -> list[Gap]:
        if is_over:
            self._along.note_lull()
        gaps = self._along.take_gaps()
        self._runs_along |= bool(gaps)
        for each in (self._miscounts, self._short, self._beside, self._small, self._cramped):
            gaps += each.take_gaps()
        return gaps + self._weak.take_gaps() + self.blanks.take_gaps()

    def line_across_flow(self) -> Line | None:
        return self._flow.line_across() if self._runs_along else None

    def weigh_doubt(self, start_s: float, end_s: float, severity: float) -> None:
        lasting = _PER_DOUBTED_S * max(end_s - start_s - _USUAL_DOUBT_S, 0.0)
        self._miscounts.blame(_PER_SEVERITY * severity + lasting, start_s, end_s)

    def weigh(self, trip: Trip, *, is_excused: bool) -> None:
        """A trip that `is_excused` met a known gap, so it may well be cut short."""
        across = (trip.most_across - trip.least_across) / trip.length_px
        along = (trip.most_along - trip.least_along) / trip.length_px
        span_s = trip.start_s, trip.end_s
        likeness = self._likeness_to_a_pig(trip)
        self._flow.add(trip)
        self._small.weigh(trip.length_px < self._least_pig_px and not trip.is_point, *span_s)
        self._cramped.weigh(trip.extent_px > self._deepest_px, *span_s)
        self._miscounts.blame(_PER_TWIN * trip.twinship, *span_s, _TWINS)
        clear_px = _CLEAR_EXTENTS * trip.extent_px
        has_passed = trip.least_across < -clear_px and trip.most_across > clear_px
        share = 0.0 if has_passed or is_excused else _unexplained(trip)
        if likeness > _UNLIKE_A_PIG and not is_excused:
            self.blanks.weigh(trip, skips_line=share > 0)
            hidden = min(trip.hidden_px / trip.length_px, _MOST_HIDDEN_LENGTHS)
            self._miscounts.blame(_PER_HIDDEN_LENGTH * hidden, *span_s, _LOSING)
        if along > max(_ALONG_LENGTHS, _ALONG_PER_ACROSS * across):
            self._along.blame(likeness, *span_s)
        elif has_passed and trip.met_line:
            self._weigh_passage(trip, likeness)
        elif has_passed:
            self._beside.blame(likeness * min(across, 1.0), *span_s)
        else:
            self._miscounts.blame(_PER_HALF_TRIP * share * likeness, *span_s, _VANISH)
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
        rate = _USUAL_RATE if self._usual_length_px else 1.0
        self._usual_length_px += rate * (trip.length_px - self._usual_length_px)
        self._usual_score += rate * (trip.score_sum / max(trip.scores, 1) - self._usual_score)
        if trip.most_across - trip.least_across > _FAR_LENGTHS * trip.length_px:
            is_weak = trip.score_sum < self._scores.least_sure_score(trip.end_s) * trip.scores
            self._weak.weigh(is_weak, trip.start_s, trip.end_s, credit=0.5)
        self._along.credit(1.0)
        self._beside.credit(0.1)
        self._miscounts.credit(_CLEAN_PASSAGE * likeness)


def _unexplained(trip: Trip) -> float:
    """How surely, up to 1, a trip that did not pass the line is part of one that did."""
    side = 1 if trip.first_across + trip.last_across > 0 else -1
    away = side * (trip.last_across - trip.first_across) / trip.length_px
    if trip.opens_input if away > 0 else trip.closes_input:
        return 0.0
    return min(abs(away), 1.0) if abs(away) >= WALK_LENGTHS else 0.0
