"""Whether a counter got one clip right, in words.

Only totals are judged, so that a counter may settle as late as it likes.
"""

from dataclasses import dataclass
from typing import Any

from pigsim.counting.errors import StageFailure
from pigsim.counting.stages import CounterFactory, TrackerFactory
from pigsim.counting.supports import Counts, supports_of
from pigsim.counting.tables import Crossings, Tracks
from pigsim.harness.scoring.score import Score
from pigsim.harness.scoring.totals import NetTally
from pigsim.harness.trials.trial import Outcome, count_tracks, failed_outcome, tracks_for
from pigsim.sim.clip import Clip
from pigsim.sim.truth import SINGLE, Truth


@dataclass(frozen=True, eq=False)
class Verdict:
    clip: Clip
    counts: Counts
    outcome: Outcome

    @property
    def score(self) -> Score:
        return self.outcome.score

    @property
    def is_right(self) -> bool:
        return self.outcome.failure is None and self.score.errors == 0

    def __str__(self) -> str:
        if self.outcome.failure is not None:
            return self.outcome.failure
        truth = self.clip.truth
        counts: Counts = "net" if isinstance(truth, NetTally) else self.counts
        true = _totals(truth.forward, truth.backward, counts)
        counted = _totals(self.crossings.forward, self.crossings.backward, counts)
        optional = _optional(truth)
        return f"counted {counted}; the truth is {true}{optional}"

    @property
    def crossings(self) -> Crossings:
        return self.outcome.crossings

    def as_json(self) -> dict[str, Any]:
        truth = self.clip.truth
        return {
            "is_right": self.is_right,
            "forward": self.crossings.forward,
            "backward": self.crossings.backward,
            "true_forward": truth.forward,
            "true_backward": truth.backward,
            "optional": truth.optional,
            "errors": self.score.errors,
            "failure": self.outcome.failure,
        }


def judge(
    clip: Clip, make_counter: CounterFactory, make_tracker: TrackerFactory | None = None
) -> Verdict:
    """Count a clip. It needs `make_tracker` only if it holds detections."""
    try:
        tracks = clip.observed if make_tracker is None else tracks_for(clip, make_tracker)
        if not isinstance(tracks, Tracks):
            raise TypeError("a clip of detections needs a tracker")
        outcome = count_tracks(clip, tracks, make_counter)
    except StageFailure as failure:
        outcome = failed_outcome(clip, make_counter, failure)
    return Verdict(clip, supports_of(make_counter).counts, outcome)


def _optional(truth: Truth) -> str:
    if not truth.optional:
        return ""
    if truth.optional == 1:
        return ", and one more is optional"
    paired = " in pairs" * bool((truth.kind != SINGLE).all())
    return f", and {truth.optional} more are optional{paired}"


def _totals(forward: int, backward: int, counts: Counts) -> str:
    return {
        "both": f"{forward}/{backward}",
        "forward": f"{forward} forward",
        "backward": f"{backward} backward",
        "net": f"net {forward - backward}",
    }[counts]
