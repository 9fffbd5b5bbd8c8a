"""One try at a miscount: a scenario, its clip, and how the counter did."""

from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.tables import NO_ID, BoxTable, Tracks
from pigsim.harness.trials.fitting import fitted
from pigsim.harness.trials.trial import Contender, clip_of
from pigsim.harness.trials.verdict import Verdict, judge
from pigsim.sim.clip import Clip
from pigsim.sim.scenario import Scenario

# A missed crossing, an extra count, or code that raised, hung or returned nonsense.
Way = Literal["missed", "extra", "failure"]
Table = TypeVar("Table", bound=BoxTable)


@dataclass(frozen=True, eq=False)
class Attempt:
    scenario: Scenario
    seed: int
    verdict: Verdict

    @property
    def clip(self) -> Clip:
        return self.verdict.clip

    @property
    def ways(self) -> list[Way]:
        """The ways in which the counter went wrong."""
        if self.verdict.outcome.failure is not None:
            return ["failure"]
        score = self.verdict.score
        found: dict[Way, int] = {
            "missed": score.fn_forward + score.fn_backward,
            "extra": score.fp_forward + score.fp_backward,
        }
        return [way for way, errors in found.items() if errors]


def plausible_clip(scenario: Scenario, seed: int, *contenders: Contender) -> Clip | None:
    """A scenario's clip; None if it cannot be built, could not happen or could not be seen."""
    try:
        clip = clip_of(scenario, seed, contenders)
    except InputError:
        return None
    return None if _has_distant_swap(clip) or _hides_a_crossing(clip) else clip


def attempt(scenario: Scenario, seed: int, contender: Contender) -> Attempt | None:
    """Count a scenario, if it is plausible."""
    if (clip := plausible_clip(scenario, seed, contender)) is None:
        return None
    # A case shows its boxes, and is judged on exactly what it shows.
    clip = replace(clip, observed=_rounded(clip.observed))
    clip = replace(clip, perfect=None if clip.perfect is None else _rounded(clip.perfect))
    verdict = judge(clip, contender.make_counter, contender.make_tracker)
    return Attempt(fitted(scenario, contender.declarations), seed, verdict)


def _rounded(table: Table) -> Table:
    return replace(table, xyxy_px=table.xyxy_px.round(2), score=table.score.round(3))


def _hides_a_crossing(clip: Clip) -> bool:
    """Whether a pig's box is no guide to it at the line.

    It may be partly out of the picture, or have its centre on the other side of the line's end.
    """
    assert clip.perfect is not None
    assert clip.bodies is not None
    low, high = clip.perfect.xyxy_px[:, :2], clip.perfect.xyxy_px[:, 2:]
    past_px = ((low + high) / 2 - clip.gate.start_px) @ clip.gate.normal
    is_at_line = abs(past_px) < (high - low) @ np.abs(clip.gate.normal) / 2
    is_cut = ((low <= 0) | (high >= clip.gate.frame_size_px)).any(axis=1)
    line_px = np.subtract(clip.gate.end_px, clip.gate.start_px)
    centres_px = np.stack([(low + high) / 2, clip.bodies.centre_px]) - clip.gate.start_px
    is_between_ends = abs(centres_px @ line_px / (line_px @ line_px) - 0.5) <= 0.5
    return bool((is_at_line & (is_cut | (is_between_ends[0] != is_between_ends[1]))).any())


def _has_distant_swap(clip: Clip) -> bool:
    """Whether an id moves to a pig more than a box away, which no tracker would make it do."""
    tracks = clip.observed
    if not isinstance(tracks, Tracks) or clip.observed_pig is None:
        return False
    order = np.argsort(tracks.track_id, kind="stable")
    track_id, pig_id, xyxy_px = (
        tracks.track_id[order],
        clip.observed_pig[order],
        tracks.xyxy_px[order],
    )
    moves = (np.diff(track_id) == 0) & (np.diff(pig_id) != 0) & (track_id[1:] != NO_ID)
    before, after = xyxy_px[:-1][moves], xyxy_px[1:][moves]
    return bool(
        (abs(after - before).max(axis=1) > (before[:, 2:] - before[:, :2]).max(axis=1)).any()
    )
