"""What the pigs' trips and the counter's doubts say against a count."""

import math

from pigsim.counting.doubt import Doubt
from pigsim.counting.evidence.blanks import Blanks
from pigsim.counting.evidence.flow import Flow
from pigsim.counting.evidence.room import deepest_box_px
from pigsim.counting.evidence.scores import WEAK, WeakScores
from pigsim.counting.evidence.suspicion import LULL_S, Suspicion
from pigsim.counting.evidence.trips import WALK_LENGTHS, Trip
from pigsim.counting.gap import POOR_SIGHT, Gap
from pigsim.counting.gate import Gate, Line

_DOUBTED = "the counter is in doubt about too many pigs"
_VANISH = "pigs vanish before the line or appear after it"
_LOSING = f"{POOR_SIGHT}: it keeps losing them"
_TWINS = "shadows or reflections seem to be taken for pigs"
_LEAPS = "pigs go too far between frames to be followed: raise the frame rate"
_NO_ROOM = "the line is too near the edge of the picture for these pigs: move it toward the middle"

# Signs of a miscount share one sum, since each alone is also seen in sound footage.
# These are shares of its limit.
_FADING_PER_S, _CLEAN_PASSAGE = 0.03, 0.02
_PER_ROOT_SEVERITY, _USUAL_DOUBT_S, _PER_DOUBTED_S = 1.35, 6.0, 0.11
_PER_LOST_PIG, _PER_HIDDEN_LENGTH, _MOST_HIDDEN_LENGTHS = 0.65, 0.12, 1.5
_PER_TWIN = 0.75

_PER_LEAP, _LEAP_S = 0.5, 1.1
_LEAST_WALK_S = 0.6
_ALONG_LENGTHS, _ALONG_PER_ACROSS = 1.5, 2.0
_FAR_LENGTHS = 2.0  # a second box on a pig seldom lasts so far
_CLEAR_EXTENTS = 0.25  # past the line, on each side
_LIKE_USUAL, _USUAL_RATE = 0.65, 0.2  # of the size and score of the pigs that passed lately
_UNLIKE_A_PIG, _FAINT_WALKER = 0.15, 0.35


class TripJudge:
    """Each suspicion here is about a number of pigs."""

    def __init__(self, gate: Gate, least_pig_px: float, scores: WeakScores) -> None:
        self._least_pig_px, self._scores = least_pig_px, scores
        self._flow, self.blanks, self._deepest_px = Flow(gate), Blanks(), deepest_box_px(gate)
        self._usual_length_px = self._usual_score = 0.0
        self._runs_along = False
        self._vanished = self._vanished_s = 0.0  # pigs, less those that appeared; and the latest
        self._glimpse: Trip | None = None
        self._doubted = Doubt(0.0, -math.inf, "", 0.0)  # the latest run of doubts that overlap
        self._miscounts = Suspicion(_DOUBTED, 1.0, fading_per_s=_FADING_PER_S)
        self._short = Suspicion(_VANISH, math.inf, 0.9)  # while nothing at all is counted
        self._along = Suspicion("pigs move along the line, and not across it", 3.0, 1.0)
        self._beside = Suspicion("pigs pass beyond the end of the line", 1.0)
        self._small = Suspicion("the pigs are too small in the picture", 2.0, 1.0)
        self._cramped, self._weak = Suspicion(_NO_ROOM, 3.0, 1.0), Suspicion(WEAK, 2.5, 1.0)

    def note_lull(self, *, has_counted: bool) -> None:
        for each in (self._small, self._cramped, self._weak, self._along):
            each.note_lull()
        if not has_counted:
            self._short.note_lull()

    def take_gaps(self) -> list[Gap]:
        gaps = self._along.take_gaps()
        self._runs_along |= bool(gaps)
        for each in (self._miscounts, self._short, self._beside, self._small, self._cramped):
            gaps += each.take_gaps()
        return gaps + self._weak.take_gaps() + self.blanks.take_gaps()

    def line_across_flow(self) -> Line | None:
        return self._flow.line_across() if self._runs_along else None

    def weigh_doubt(self, start_s: float, end_s: float, severity: float) -> None:
        """Doubts that overlap weigh as one, since a counter joins those that it gives together."""
        run = self._doubted if start_s <= self._doubted.end_s else Doubt(start_s, start_s, "", 0.0)
        self._doubted = Doubt(min(run.start_s, start_s), end_s, "", run.severity + severity)
        self._miscounts.blame(_weight_of(self._doubted) - _weight_of(run), start_s, end_s)

    def weigh_glimpse(self, trip: Trip) -> None:
        """A pig too quick for the tracker shows once on one side of the line, then on the other."""
        last, self._glimpse = self._glimpse, trip
        if last and 0 < trip.end_s - last.end_s <= _LEAP_S:
            across = abs(trip.last_across - last.last_across) / trip.length_px
            along = abs(trip.last_along - last.last_along) / trip.length_px
            if trip.last_across * last.last_across < 0 and across > max(1.0, 2 * along):
                self._short.blame(_PER_LEAP, last.end_s, trip.end_s, _LEAPS)

    def weigh(self, trip: Trip, *, is_excused: bool) -> None:
        """A trip that `is_excused` met a known gap, so it may well be cut short."""
        across = (trip.most_across - trip.least_across) / trip.length_px
        along = (trip.most_along - trip.least_along) / trip.length_px
        span_s = trip.start_s, trip.end_s
        likeness = self._likeness_to_a_pig(trip)
        self._flow.add(trip)
        self._small.weigh(trip.length_px < self._least_pig_px and not trip.is_point, *span_s)
        self._cramped.weigh(trip.extent_px > self._deepest_px, *span_s)
        if trip.met_line:  # a shadow that stays short of it cannot be counted
            self._miscounts.blame(_PER_TWIN * trip.twinship, *span_s, _TWINS)
        clear_px = _CLEAR_EXTENTS * trip.extent_px
        has_passed = trip.least_across < -clear_px and trip.most_across > clear_px
        share = 0.0 if has_passed or is_excused else _unexplained(trip)
        runs_along = along > max(_ALONG_LENGTHS, _ALONG_PER_ACROSS * across)
        if likeness > _UNLIKE_A_PIG and not is_excused:
            if not runs_along:  # such a pig comes and goes at the picture's sides
                self.blanks.weigh(trip, skips_line=share > 0)
            hidden = min(trip.hidden_px / trip.length_px, _MOST_HIDDEN_LENGTHS)
            self._miscounts.blame(_PER_HIDDEN_LENGTH * hidden, *span_s, _LOSING)
        if runs_along:
            self._along.blame(likeness, *span_s)
        elif has_passed and trip.met_line:
            self._weigh_passage(trip, likeness)
        elif has_passed:
            self._beside.blame(likeness * min(across, 1.0), *span_s)
        else:
            self._weigh_half(trip, share * likeness)
            self._short.blame(share * max(likeness, _FAINT_WALKER), *span_s)

    def _weigh_half(self, trip: Trip, pigs: float) -> None:
        """A pig that vanishes and one that appears about then may be one, so they weigh as one."""
        if pigs:
            before = self._vanished if trip.start_s < self._vanished_s + LULL_S else 0.0
            self._vanished = before + (pigs if trip.nears_line else -pigs)
            self._vanished_s, more = trip.end_s, abs(self._vanished) - abs(before)
            self._miscounts.blame(_PER_LOST_PIG * more, trip.start_s, trip.end_s, _VANISH)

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


def _weight_of(doubt: Doubt) -> float:
    """Slight doubts are rare in sound footage, and stand for pigs that were never seen at all."""
    lasting = _PER_DOUBTED_S * max(doubt.end_s - doubt.start_s - _USUAL_DOUBT_S, 0.0)
    return _PER_ROOT_SEVERITY * math.sqrt(max(doubt.severity, 0.0)) + lasting


def _unexplained(trip: Trip) -> float:
    """How surely, up to 1, a trip that did not pass the line is part of one that did."""
    side = 1 if trip.first_across + trip.last_across > 0 else -1
    away = side * (trip.last_across - trip.first_across) / trip.length_px
    if trip.opens_input if away > 0 else trip.closes_input:
        return 0.0
    return min(abs(away), 1.0) if abs(away) >= WALK_LENGTHS else 0.0
