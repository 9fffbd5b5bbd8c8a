"""A count against the truth."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import msgspec
import numpy as np

from pigsim.counting.supports import Counts, Totals, as_counted
from pigsim.counting.tables import BACKWARD, FORWARD, NO_CROSSINGS, Crossings
from pigsim.harness.scoring.marked import in_parts, refuse_totals
from pigsim.harness.scoring.matching import match_events
from pigsim.harness.scoring.totals import NetTally
from pigsim.sim.marked_truth import MarkedTruth
from pigsim.sim.truth import PAIRED, SINGLE, Truth


class Score(msgspec.Struct, frozen=True):
    """The measures of one or more clips. Every field adds up over clips.

    TP, FP and FN are the first paper's: they compare each clip's totals, so a missed and an extra
    event cancel in them. `missed` and `extra` compare events, and do not.
    """

    clips: int = 0
    exact_clips: int = 0
    required_forward: int = 0
    required_backward: int = 0
    optional: int = 0
    tp_forward: int = 0
    tp_backward: int = 0
    fp_forward: int = 0
    fp_backward: int = 0
    fn_forward: int = 0
    fn_backward: int = 0
    net_error: int = 0
    missed: int = 0
    extra: int = 0
    # Clips judged on the net total alone. Their two directions are only the kindest reading.
    net_only_clips: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score.total((self, other))

    @staticmethod
    def total(scores: Iterable["Score"]) -> "Score":
        return Score(*map(sum, zip(*map(msgspec.structs.astuple, scores), strict=True)))

    @property
    def required(self) -> int:
        return self.required_forward + self.required_backward

    @property
    def forward(self) -> int:
        """What the counter reported."""
        return self.tp_forward + self.fp_forward

    @property
    def backward(self) -> int:
        return self.tp_backward + self.fp_backward

    @property
    def net(self) -> int:
        return self.forward - self.backward

    @property
    def forward_error(self) -> int:
        return self.fp_forward + self.fn_forward

    @property
    def backward_error(self) -> int:
        return self.fp_backward + self.fn_backward

    @property
    def errors(self) -> int:
        """The first paper's AE."""
        return self.forward_error + self.backward_error

    @property
    def accuracy(self) -> float | None:
        """The first paper's ACC; None if no crossing was required."""
        return 1 - self.errors / self.required if self.required else None

    @property
    def exact_share(self) -> float | None:
        return self.exact_clips / self.clips if self.clips else None

    @property
    def optional_share(self) -> float | None:
        """The share of true events that a counter was free to leave out."""
        events = self.required + self.optional
        return self.optional / events if events else None

    def as_json(self) -> dict[str, Any]:
        totals = ("required", "forward", "backward", "net", "forward_error", "backward_error")
        overall = ("errors", "accuracy", "exact_share", "optional_share")
        return {name: getattr(self, name) for name in (*totals, *overall, *self.__struct_fields__)}


def score_events(
    truth: Truth, crossings: Crossings, delay_s: float = 0.0, counts: Counts = "both"
) -> Score:
    """Score a clip's events: their totals, and each against the true passages.

    A counter is judged on what it `counts`: both directions, one, or the net total alone.
    """
    if parts := score_parts(truth, crossings, delay_s, counts):
        total = Score.total(parts)
        return msgspec.structs.replace(
            total,
            clips=1,
            exact_clips=int(not total.errors),
            net_error=abs(total.net - (total.required_forward - total.required_backward)),
            net_only_clips=min(total.net_only_clips, 1),
        )
    if counts == "net" or isinstance(truth, NetTally):
        return score_reported(truth, crossings.net)
    truth, crossings = one_way_only(truth, crossings, counts)
    missed, extra = match_events(truth, crossings, delay_s)
    totals = score_totals(truth, crossings.forward, crossings.backward)
    return msgspec.structs.replace(totals, missed=len(missed), extra=len(extra))


def score_parts(
    truth: Truth, crossings: Crossings, delay_s: float, counts: Counts
) -> tuple[Score, ...]:
    """The score of each part of a marked recording. Any other clip has no parts."""
    parts = in_parts(truth, crossings, delay_s) if isinstance(truth, MarkedTruth) else ()
    return tuple(score_events(*part, delay_s, counts) for part in parts)


def one_way_only(truth: Truth, crossings: Crossings, counts: Counts) -> tuple[Truth, Crossings]:
    """Truth and events less any direction that a counter declares that it does not count."""
    if counts in ("both", "net"):
        return truth, crossings
    direction = FORWARD if counts == "forward" else BACKWARD
    keep = truth.direction == direction
    true = {column.name: getattr(truth, column.name)[keep] for column in fields(Truth)}
    true["kind"] = np.where(true["kind"] == PAIRED, SINGLE, true["kind"])
    return Truth(**true), crossings.keeping(crossings.direction == direction)


def score_reported(truth: Truth, totals: Totals, counts: Counts = "both") -> Score:
    """Score final totals: on the net alone, if they or the truth hold no more."""
    refuse_totals(truth)
    totals = as_counted(totals, counts)
    if not isinstance(totals, int) and not isinstance(truth, NetTally):
        return score_totals(one_way_only(truth, NO_CROSSINGS, counts)[0], *totals)
    net = totals if isinstance(totals, int) else totals[0] - totals[1]
    return msgspec.structs.replace(_score_net(truth, net), net_only_clips=1)


def _score_net(truth: Truth, net: int) -> Score:
    """Score the totals with this net that lie nearest the truth. A shortfall counts as misses."""
    surplus = net - (truth.forward - truth.backward)
    if surplus >= 0:
        missed = min(max(surplus - truth.total(SINGLE, FORWARD), 0), truth.backward)
        return score_totals(truth, truth.forward + surplus - missed, truth.backward - missed)
    missed = min(max(-surplus - truth.total(SINGLE, BACKWARD), 0), truth.forward)
    return score_totals(truth, truth.forward - missed, truth.backward - surplus - missed)


def score_totals(truth: Truth, forward: int, backward: int) -> Score:
    """Score a clip's totals by the reading of the truth that is kindest to them.

    Without events, the missed and extra ones are the fewest that the totals prove.
    """
    required = truth.forward, truth.backward
    singles = truth.total(SINGLE, FORWARD), truth.total(SINGLE, BACKWARD)
    surplus = forward - required[0], backward - required[1]

    def errors_with(pairs: int) -> tuple[int, int]:
        over = surplus[0] - pairs, surplus[1] - pairs
        return (
            over[0] - min(max(over[0], 0), singles[0]),
            over[1] - min(max(over[1], 0), singles[1]),
        )

    most_pairs = min(truth.total(PAIRED, FORWARD), max(*surplus, 0))
    over_forward, over_backward = min(
        map(errors_with, range(most_pairs + 1)),
        key=lambda over: (abs(over[0]) + abs(over[1]), abs(over[0] - over[1])),
    )
    fp_forward, fp_backward = max(over_forward, 0), max(over_backward, 0)
    fn_forward, fn_backward = max(-over_forward, 0), max(-over_backward, 0)
    return Score(
        clips=1,
        exact_clips=int(over_forward == over_backward == 0),
        required_forward=required[0],
        required_backward=required[1],
        optional=truth.optional,
        tp_forward=forward - fp_forward,
        tp_backward=backward - fp_backward,
        fp_forward=fp_forward,
        fp_backward=fp_backward,
        fn_forward=fn_forward,
        fn_backward=fn_backward,
        net_error=abs(over_forward - over_backward),
        missed=fn_forward + fn_backward,
        extra=fp_forward + fp_backward,
    )
