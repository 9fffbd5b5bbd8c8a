"""Where the ledger had to guess, and how likely each guess is to have changed the count.

Every verdict near the line is weighed by its signs, and the worst are listed. Nothing here changes
a count.
"""

import math

from pigsim.counting.bodies import length_of, unlikeness
from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.ledger.doubt_buffer import DoubtedCrossing, add_doubt
from pigsim.counting.counters.ledger.evidence import ENOUGH, lengths_travelled, standing, worth
from pigsim.counting.counters.ledger.guesses import Guess, Signs
from pigsim.counting.counters.ledger.severity import severity_of
from pigsim.counting.counters.ledger.shadows import OWN, SHADOW
from pigsim.counting.counters.ledger.sides import side_of
from pigsim.counting.counters.ledger.state import LedgerState
from pigsim.counting.herd import relative_score
from pigsim.counting.kernel_stages import Record
from pigsim.counting.tables import NO_ID

_FURTHEST = 4.0  # lengths from the line
_SLOWEST = 0.5  # lengths a second, at which an unseen pig is taken to reach the line
_AT_LINE_LENGTHS, _AWAY_LENGTHS = 0.08, 0.3
_FADING = 0.98  # of the source's troubles, with each crossing
_PRIOR, _PRIOR_CROSSINGS = 0.3, 3.0  # the trouble of each kind that a new source starts with
# Signs are held to the range that the weights were fitted on.
_LONG_UNSEEN_S, _LOWEST_SCORE, _MOST_PIECES = 2.0, 0.5, 200
_UNKNOWN = 0.5  # the severity of what the random worlds hold too little of to weigh


@inline_kernel
def doubt_exit(state: LedgerState, piece: Record) -> None:
    state.progress[0]["unexplained"] += _share(state, piece["exit_cost"])
    at = piece["across_px"], piece["seen_s"]
    _weigh(state, Guess.VANISHED, piece, at, at, piece["exit_cost"], 0)


@inline_kernel
def doubt_entry(state: LedgerState, piece: Record) -> None:
    state.progress[0]["unexplained"] += _share(state, piece["entry_cost"])
    at = piece["first_across_px"], piece["born_s"]
    _weigh(state, Guess.APPEARED, piece, at, at, piece["entry_cost"], 0)


@inline_kernel
def doubt_rejection(state: LedgerState, piece: Record) -> None:
    state.progress[0]["rejected"] += 1
    first, last = (piece["first_across_px"], piece["born_s"]), (piece["across_px"], piece["seen_s"])
    _weigh(state, Guess.REJECTED, piece, first, last, worth(state, piece), 0)


@inline_kernel
def doubt_link(state: LedgerState, before: Record, after: Record, cost: float) -> None:
    state.progress[0]["bridged"] += _share(state, cost)
    guess = Guess.CONFUSED if after["side"] == side_of(_flow(state)) else Guess.BRIDGED
    lost = before["across_px"], before["seen_s"]
    found = after["first_across_px"], after["born_s"]
    _weigh(state, guess, after, lost, found, cost, 0)


@inline_kernel
def doubt_approach(state: LedgerState, piece: Record) -> None:
    """A pig that comes back to the line may be swapped there, and then no crossing shows it."""
    across_px, furthest_px, length = piece["across_px"], piece["furthest_px"], length_of(piece)
    side = side_of(furthest_px)
    piece["furthest_px"] = across_px if abs(across_px) > abs(furthest_px) else furthest_px
    if side * across_px < _AT_LINE_LENGTHS * length and abs(furthest_px) > _AWAY_LENGTHS * length:
        piece["furthest_px"] = across_px
        if side == side_of(_flow(state)):
            at = 0.0, piece["seen_s"]
            _weigh(state, Guess.RETURNED, piece, at, at, abs(furthest_px) / length, 0)


@inline_kernel
def doubt_crossing(
    state: LedgerState, piece: Record, side: int, time_s: float, nature: int
) -> None:
    progress, is_upstream = state.progress[0], side != side_of(_flow(state))
    progress["crossings"] = _FADING * progress["crossings"] + 1
    progress["upstream"] = _FADING * progress["upstream"] + is_upstream
    progress["unexplained"] *= _FADING
    progress["rejected"] *= _FADING
    progress["bridged"] *= _FADING
    if nature == OWN:
        guess, at = Guess.UPSTREAM if is_upstream else Guess.FAINT, (0.0, time_s)
        _weigh(state, guess, piece, at, at, piece["entry_cost"], side)
    else:
        question = DoubtedCrossing(time_s, piece["track_id"], side, nature != SHADOW)
        add_doubt(state.doubts, Guess.SHADOW, _UNKNOWN, question, 0.0)


@inline_kernel
def doubt_step(state: LedgerState, before_s: float, time_s: float) -> None:
    if time_s - before_s > state.rule.longest_step_s:
        question = DoubtedCrossing((before_s + time_s) / 2, NO_ID, 0, False)
        add_doubt(state.doubts, Guess.NO_FRAMES, _UNKNOWN, question, time_s - before_s)


@kernel
def _weigh(
    state: LedgerState,
    guess: Guess,
    piece: Record,
    one: tuple[float, float],
    other: tuple[float, float],
    cost: float,
    counted: int,
) -> None:
    """List a guess about what happened between two places and times, if it is bad enough."""
    progress, herd, length, flow = state.progress[0], state.herd[0], length_of(piece), _flow(state)
    across_px, time_s = one if abs(one[0]) < abs(other[0]) else other
    direction = counted or side_of(flow)
    if one[0] * other[0] < 0:
        across_px, time_s = 0.0, one[1] + (other[1] - one[1]) * one[0] / (one[0] - other[0])
        direction = side_of(other[0])
    past = side_of(flow) * across_px / length
    if abs(past) > _FURTHEST:
        return
    line, crossings = state.line, progress["crossings"] + _PRIOR_CROSSINGS
    speed = (line.dx * piece["velocity_y"] - line.dy * piece["velocity_x"]) / line.length_px
    reach = min(-piece["rearmost_px"], piece["foremost_px"]) / length
    signs = Signs(
        cost=_share(state, cost),
        before=max(-past, 0.0),
        past=max(past, 0.0),
        duration=math.log1p(progress["pace"] * abs(other[1] - one[1])),
        standing=min(max(standing(state, piece) / ENOUGH, 0.0), 1.0),
        score=relative_score(herd, piece["score"]),
        alone=piece["alone_s"] / max(piece["weighed_s"], 1e-9),
        odd_size=unlikeness(piece, herd["width"], herd["height"]),
        speed=min(max(side_of(flow) * speed / (length * progress["pace"]), -1.0), 1.0),
        brevity=1 / piece["sightings"],
        reach=min(max(reach, 0.0), 1.0),
        travel=min(lengths_travelled(piece) / _FURTHEST, 1.0),
        unseen=min((progress["time_s"] - piece["seen_s"]) / _LONG_UNSEEN_S, 1.0),
        cover=piece["host_cover"],
        step=min(herd["speed"] * progress["step_s"], 1.0),
        usual_score=min(max(herd["score"], _LOWEST_SCORE), 1.0),
        crowd=math.log(min(progress["pieces"] + 1, _MOST_PIECES)),
        unexplained=math.log((progress["unexplained"] + _PRIOR) / crossings),
        bridged=math.log((progress["bridged"] + _PRIOR) / crossings),
        rejected=math.log((progress["rejected"] + _PRIOR) / crossings),
        upstream=math.log((progress["upstream"] + _PRIOR) / crossings),
    )
    severity = severity_of(state.doubts.network, guess, signs)
    if severity >= state.doubts.least_severity:
        time_s -= past / max(abs(flow), _SLOWEST)
        question = DoubtedCrossing(time_s, piece["track_id"], direction, counted != 0)
        doubt = state.doubts.records[add_doubt(state.doubts, guess, severity, question, 0.0)]
        for sign in range(len(signs)):
            doubt["signs"][sign] = signs[sign]


@inline_kernel
def _share(state: LedgerState, cost: float) -> float:
    return float(min(max(cost / state.constants[0].ends.mid_view, 0.0), 2.0))


@inline_kernel
def _flow(state: LedgerState) -> float:
    """The herd's speed across the line, in lengths a second."""
    herd, line = state.herd[0], state.line
    return float(line.dx * herd["velocity_y"] - line.dy * herd["velocity_x"]) / line.length_px
