"""A trial of the whole chain: a video in, counts out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pigsim.counting.errors import StageFailure
from pigsim.counting.gate import Gate
from pigsim.harness.scoring.score import score_totals
from pigsim.harness.trials.trial import Contender, Outcome, Trial, run_trial
from pigsim.sim.clip import Clip

# Gives the forward and backward totals of a video.
VideoCounter = Callable[[Path, Gate], tuple[int, int]]


def run_video_trial(
    clip: Clip,
    video: Path,
    contenders: Sequence[Contender],
    video_counters: Mapping[str, VideoCounter],
    *,
    tracking: bool = False,
) -> Trial:
    """Score contenders on `clip`, whose boxes were detected in `video`, and others on the video."""
    trial = run_trial(clip, clip.seed, contenders, tracking=tracking)
    outcomes = dict(trial.outcomes)
    for name, count in video_counters.items():
        try:
            outcomes[name] = Outcome(score_totals(clip.truth, *count(video, clip.gate)))
        except StageFailure as failure:
            outcomes[name] = Outcome(score_totals(clip.truth, 0, 0), failure=str(failure))
    return replace(trial, outcomes=outcomes)
