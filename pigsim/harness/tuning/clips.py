"""The clips that a search counts, and those that are kept from it for the report."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pigsim.counting.errors import InputError
from pigsim.counting.tables import Detections, Flags
from pigsim.harness.trials.parallel import Workers, run_all
from pigsim.harness.trials.trial import ClipSource, Contender, clip_of, plan_trials
from pigsim.sim.clip import Clip
from pigsim.sim.marked_truth import HALF_PASSAGE_S, MarkedTruth
from pigsim.sim.truth import Truth, true_crossings

PlannedTrials = list[tuple[ClipSource, int]]

_MOST_HELD_BYTES = 2**30  # further clips are simulated again whenever they are needed
_HELD_OUT_EVERY = 3


class SearchClips(NamedTuple):
    plan: PlannedTrials
    input_hashes: frozenset[str]
    has_detections: bool  # if not, no tracker runs
    required: int


def split(
    sources: Sequence[ClipSource], held_out: Sequence[ClipSource], seeds: range, report_seeds: range
) -> tuple[PlannedTrials, PlannedTrials]:
    """What to search and what to report on.

    Unless some sources are `held_out`, a scenario serves both, at different seeds. Every third
    recording is then reported on, starting with the second; a lone one is cut in two.
    """
    kept_names = {source.name for source in held_out}
    scenarios = [s for s in sources if not isinstance(s, Clip) and s.name not in kept_names]
    recordings = [s for s in sources if isinstance(s, Clip) and s.name not in kept_names]
    if not scenarios and not recordings:
        raise InputError("nothing is left to search. Name a scenario that is not held out.")
    if not held_out:
        recordings = _halves(recordings[0]) if len(recordings) == 1 else recordings
        held_out = [*scenarios, *recordings[1::_HELD_OUT_EVERY]]
        del recordings[1::_HELD_OUT_EVERY]
    # By seed, so that any run of clips is a fair sample of the scenarios.
    searched = sorted(plan_trials([*scenarios, *recordings], seeds), key=lambda each: each[1])
    return searched, plan_trials(held_out, report_seeds)


def prepared(plan: PlannedTrials, contenders: Sequence[Contender], workers: Workers) -> SearchClips:
    """The plan with its clips simulated, as far as memory allows."""
    # Sending a clip to another process costs as much as simulating it there.
    room = 0 if workers.in_processes else _MOST_HELD_BYTES
    held: PlannedTrials = []
    hashes, has_detections, required = set(), False, 0
    clips = run_all(
        lambda planned: clip_of(*planned, contenders), plan, Workers(workers.count), total=len(plan)
    )
    for (source, seed), clip in zip(plan, clips, strict=True):
        observed = clip.observed
        room -= observed.xyxy_px.nbytes + 2 * observed.score.nbytes
        if isinstance(observed, Detections):
            has_detections, room = True, room - observed.appearance.nbytes
        bare = Clip(clip.name, clip.seed, clip.gate, clip.truth, observed, people=clip.people)
        held.append((bare if room > 0 else source, seed))
        hashes.add(clip.input_hash())
        required += clip.truth.forward + clip.truth.backward
    return SearchClips(held, frozenset(hashes), has_detections, required)


def _halves(clip: Clip) -> list[Clip]:
    if isinstance(clip.truth, MarkedTruth) and len(clip.truth) > 1:
        return _marked_halves(clip, clip.truth)
    if clip.perfect is None:
        raise InputError(
            f"{clip.name}: one tally cannot be both searched and reported on. "
            "Give a second recording, or name one with --hold-out."
        )
    index = clip.perfect.frames.index
    middle_index = index[len(index) // 2] if len(index) else 0
    halves = []
    for name, is_first in (("first half", True), ("second half", False)):
        perfect = clip.perfect.keeping_frames((index < middle_index) == is_first)
        keep = (clip.observed.frames.index < middle_index) == is_first
        half = _part(clip, name, true_crossings(clip.gate, perfect), keep)
        halves.append(replace(half, perfect=perfect))
    return halves


def _marked_halves(clip: Clip, truth: MarkedTruth) -> list[Clip]:
    """Each has half of the marks, less those of the pigs whose passage is cut."""
    cut_s = float(truth.time_s[len(truth) // 2])
    is_first, margin_s = clip.observed.frames.time_s < cut_s, HALF_PASSAGE_S
    return [
        _part(clip, "first half", truth.between(-math.inf, cut_s - margin_s), is_first),
        _part(clip, "second half", truth.between(cut_s + margin_s, math.inf), ~is_first),
    ]


def _part(clip: Clip, name: str, truth: Truth, keep: Flags) -> Clip:
    observed = clip.observed.keeping_frames(keep)
    people = None if clip.people is None else clip.people.keeping_frames(keep)
    return Clip(f"{clip.name} ({name})", clip.seed, clip.gate, truth, observed, people=people)
