"""A trial: one clip, counted by every contender and scored."""

import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate
from pigsim.counting.people import ClassedTracks, detections_with, pigs_among, tracks_with
from pigsim.counting.stages import CounterFactory, Tracker, TrackerFactory
from pigsim.counting.supports import Counts, Supports, Totals, supports_of
from pigsim.counting.tables import NO_CROSSINGS, NO_ID, Crossings, Detections, Tracks
from pigsim.harness.scoring.score import Score, score_events, score_parts, score_reported
from pigsim.harness.tracking_score import TrackingScore, score_tracks
from pigsim.harness.trials.failed_inputs import save_failed_input
from pigsim.harness.trials.fitting import fitted, fixed_settings
from pigsim.sim.clip import Clip
from pigsim.sim.marked_truth import MarkedTruth
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate
from pigsim.sim.truth import Truth

MAX_TRIALS = 100_000  # each is kept
MAX_SEEDS = 100_000
MAX_SEED = 2**62
GIVEN_TRACKS = "given tracks"  # in place of a tracker's name, for those that a clip holds
NO_TRACKER = "no tracker"  # for a script, which tracks for itself

# A scenario gives a new clip at each seed. A recording is one clip, whatever the seed.
ClipSource = Scenario | Clip


class VideoCounter(Protocol):
    """A program that counts a whole video by itself."""

    counts: Counts

    def __call__(self, video: Path, gate: Gate) -> Totals: ...


class NoTracker(Tracker):
    """Hands the boxes on without ids."""

    def __init__(self, gate: Gate) -> None:
        pass

    def advance(self, detections: Detections) -> Tracks:
        no_ids = np.full(len(detections), NO_ID)
        return Tracks(detections.frames, detections.xyxy_px, detections.score, no_ids)


@dataclass(frozen=True)
class Contender:
    """A tracker and a counter. Contenders with the same `tracker_name` get the same tracks."""

    name: str
    counter_name: str
    make_counter: CounterFactory
    tracker_name: str
    make_tracker: TrackerFactory
    needs_appearance: bool = False
    crash: str | None = None  # how it killed a worker, after which it is not run

    @property
    def declarations(self) -> tuple[Supports, Supports]:
        """What the tracker and the counter support."""
        return supports_of(self.make_tracker), supports_of(self.make_counter)

    def tracker_on(self, source: ClipSource) -> str | None:
        """The tracker's name, unless none runs: for a script, or on a source that holds tracks."""
        runs = needs_tracker(source) and self.tracker_name != NO_TRACKER
        return self.tracker_name if runs else None


def needs_tracker(source: ClipSource) -> bool:
    if isinstance(source, Scenario):
        return source.faults is None
    return not isinstance(source.observed, Tracks)


def declarations_of(contenders: Sequence[Contender]) -> list[Supports]:
    return [supports for each in contenders for supports in each.declarations]


def refuse_fixed(keys: Iterable[str], contenders: Sequence[Contender]) -> None:
    """Refuse to set or sweep what a contender's declaration would put back."""
    for key in fixed_settings(declarations_of(contenders)).keys() & keys:
        raise InputError(
            f"{key}: is fixed by what a counter or tracker declares that it supports. "
            "Leave it alone, or change the declaration."
        )


def label_of(name: str, tracker: str | None) -> str:
    """A contender as tables show it, such as "corridor + ledger"."""
    return name if tracker is None or name.startswith(f"{tracker} + ") else f"{tracker} + {name}"


def reported(score: Score, *, has_crashed: bool) -> dict[str, Any]:
    """A score for JSON. Code that crashed has no accuracy."""
    return score.as_json() | dict.fromkeys(("accuracy", "exact_share") * has_crashed)


@dataclass(frozen=True)
class Outcome:
    """How one contender did. One that failed is scored as having counted nothing."""

    score: Score
    crossings: Crossings = NO_CROSSINGS
    failure: str | None = None
    saved_input: str | None = None  # the case that holds what it failed on
    tracker: str | None = None  # None if none ran
    delay_s: float = 0.0  # the counter's
    counts: Counts = "both"  # what it was judged on
    tracks_hash: int | None = None  # of what the counter was given
    parts: tuple[Score, ...] = ()  # of a marked recording, which add up to `score`

    def as_json(self) -> dict[str, Any]:
        about = {"tracker": self.tracker, "failure": self.failure, "saved_input": self.saved_input}
        return reported(self.score, has_crashed=self.failure is not None) | about


@dataclass(frozen=True)
class Trial:
    """What is kept of a trial: no boxes, so that many fit in memory."""

    scenario: str
    seed: int
    input_hash: str
    outcomes: dict[str, Outcome]  # by contender
    pigs_in_view: float = 0.0  # the mean over its frames
    tracking: dict[str, TrackingScore] = field(default_factory=dict, kw_only=True)  # by tracker
    # The fitted file of which the scenario is one variant, if it is.
    fit: str | None = field(default=None, kw_only=True)
    truth: Truth = field(kw_only=True)
    gaps: tuple[Gap, ...] = field(kw_only=True)
    is_simulated: bool = field(kw_only=True)
    is_traceable: bool = field(kw_only=True)  # the pigs' true boxes are known

    def can_trace(self, name: str) -> bool:
        """Whether a contender's errors can be put down to pigs and stages."""
        return self.is_traceable and self.can_time(name)

    def can_time(self, name: str) -> bool:
        """Whether each of a contender's errors has a moment, as it does on marks too."""
        outcome = self.outcomes[name]
        has_events = outcome.tracks_hash is not None and math.isfinite(outcome.delay_s)
        return has_events and (self.is_traceable or isinstance(self.truth, MarkedTruth))

    def as_json(self) -> dict[str, Any]:
        return {
            "scenario": self.scenario,
            "seed": self.seed,
            "input_hash": self.input_hash,
            "simulated": self.is_simulated,
            "gaps": [gap.as_json() for gap in self.gaps],
            "pigs_in_view": self.pigs_in_view,
            "counters": {name: outcome.as_json() for name, outcome in self.outcomes.items()},
        }


def by_scenario(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.scenario, []).append(trial)
    return groups


def seed_range(seeds: int, first_seed: int = 0) -> range:
    if not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"seeds: give 1 to {MAX_SEEDS:,}, not {seeds}.")
    if not 0 <= first_seed <= MAX_SEED:
        raise InputError(f"seed {first_seed}: give a whole number from 0 to {MAX_SEED}.")
    return range(first_seed, first_seed + seeds)


def trial_count(sources: Iterable[ClipSource], seeds: Sequence[int]) -> int:
    return sum(len(seeds) if isinstance(source, Scenario) else 1 for source in sources)


def plan_trials(
    sources: Sequence[ClipSource], seeds: Sequence[int]
) -> list[tuple[ClipSource, int]]:
    """Each scenario at every seed, and each recording once."""
    if (trials := trial_count(sources, seeds)) > MAX_TRIALS:
        raise InputError(
            f"a run has at most {MAX_TRIALS:,} trials, and this has {trials:,}. "
            "Give fewer seeds or scenarios, or use `pigsim stress`, which keeps only totals."
        )
    return [
        (source, seed)
        for source in sources
        for seed in (seeds if isinstance(source, Scenario) else [source.seed])
    ]


def fixed_for(sources: Sequence[ClipSource], contenders: Sequence[Contender]) -> dict[str, Any]:
    """The settings that the contenders' declarations change in some scenario, by dotted key."""
    scenarios = [source for source in sources if isinstance(source, Scenario)]
    declarations = declarations_of(contenders)
    return {
        key: value
        for key, value in fixed_settings(declarations if scenarios else ()).items()
        if any(with_settings(scenario, {key: value}) != scenario for scenario in scenarios)
    }


def clip_of(source: ClipSource, seed: int, contenders: Sequence[Contender] = ()) -> Clip:
    """The clip that a trial counts. A scenario is filmed as the contenders declare."""
    if isinstance(source, Clip):
        return source
    declarations = declarations_of(contenders)
    appearance = any(each.needs_appearance for each in contenders) or any(
        supports.appearance for supports in declarations
    )
    return simulate(fitted(source, declarations), seed, appearance=appearance)


def tracks_for(clip: Clip, make_tracker: TrackerFactory) -> Tracks:
    """The clip's own tracks, or a tracker's of its detections."""
    if isinstance(clip.observed, Tracks):
        return clip.observed
    detections = clip.observed
    if clip.people is not None and supports_of(make_tracker).people:
        detections = detections_with(detections, clip.people)
    return make_tracker(clip.gate).advance(detections)


def shown_to(clip: Clip, tracks: Tracks, make_counter: CounterFactory) -> Tracks:
    """What a counter is given of some tracks: people too if it asks for them, and else never."""
    if not supports_of(make_counter).people:
        return pigs_among(tracks)
    if clip.people is None or isinstance(tracks, ClassedTracks):
        return tracks
    return tracks_with(tracks, clip.people)


def count_tracks(clip: Clip, tracks: Tracks, make_counter: CounterFactory) -> Outcome:
    """Count some tracks of a clip, and score the result."""
    counter = make_counter(clip.gate)
    crossings = counter.count(shown_to(clip, tracks, make_counter))
    counts = supports_of(make_counter).counts
    score = score_events(clip.truth, crossings, counter.delay_s, counts)
    tracks_hash = zlib.crc32(tracks.xyxy_px.data, zlib.crc32(tracks.track_id.data))
    outcome = Outcome(score, crossings, delay_s=counter.delay_s, counts=counts)
    parts = score_parts(clip.truth, crossings, counter.delay_s, counts)
    return replace(outcome, tracks_hash=tracks_hash, parts=parts)


def failed_outcome(clip: Clip, make_counter: CounterFactory, failure: StageFailure) -> Outcome:
    score = score_events(clip.truth, NO_CROSSINGS, counts=supports_of(make_counter).counts)
    return Outcome(score, failure=str(failure))


def run_trial(
    source: ClipSource, seed: int, contenders: Sequence[Contender], *, tracking: bool = False
) -> Trial:
    """Simulate, detect, track, count and score. With `tracking`, score the tracks too."""
    clip = clip_of(source, seed, contenders)
    tracks: dict[str, Tracks | StageFailure] = {}
    outcomes = {}
    for contender in contenders:
        if contender.crash is not None:
            outcome = failed_outcome(clip, contender.make_counter, StageFailure(contender.crash))
            outcomes[contender.name] = replace(outcome, tracker=contender.tracker_on(clip))
            continue
        maker = contender.tracker_name if needs_tracker(clip) else GIVEN_TRACKS
        if maker not in tracks:
            try:
                tracks[maker] = tracks_for(clip, contender.make_tracker)
            except StageFailure as failure:
                tracks[maker] = failure
        outcome = _outcome(clip, tracks[maker], contender)
        outcomes[contender.name] = replace(outcome, tracker=contender.tracker_on(clip))
    seen = clip.observed if clip.perfect is None else clip.perfect
    pigs_in_view = len(seen) / max(len(seen.frames), 1)
    scores = {
        name: score_tracks(clip.perfect, pigs_among(tracked), clip.ignored)
        for name, tracked in tracks.items()
        if tracking and clip.perfect is not None and isinstance(tracked, Tracks)
        if name != NO_TRACKER
    }
    fit = source.name.rpartition("/")[0] if isinstance(source, Scenario) and source.fitted else None
    return Trial(
        *(clip.name, clip.seed, clip.input_hash(), outcomes, pigs_in_view),
        tracking=scores,
        fit=fit,
        truth=clip.truth,
        gaps=clip.gaps,
        is_simulated=clip.is_simulated,
        is_traceable=clip.perfect is not None,
    )


def run_video_trial(
    clip: Clip,
    video: Path,
    contenders: Sequence[Contender],
    programs: Mapping[str, VideoCounter],
    *,
    tracking: bool = False,
) -> Trial:
    """Score contenders on `clip`, whose boxes were found in `video`, and programs on the video."""
    trial = run_trial(clip, clip.seed, contenders, tracking=tracking)
    for name, program in programs.items():
        try:
            score = score_reported(clip.truth, program(video, clip.gate), program.counts)
            trial.outcomes[name] = Outcome(score, counts=program.counts)
        except StageFailure as failure:
            score = score_reported(clip.truth, (0, 0), program.counts)
            trial.outcomes[name] = Outcome(score, failure=str(failure))
    return trial


def _outcome(clip: Clip, tracks: Tracks | StageFailure, contender: Contender) -> Outcome:
    """A failure saves the stage's own input, so that replaying a counter needs no tracker."""
    try:
        if isinstance(tracks, StageFailure):
            raise tracks
        return count_tracks(clip, tracks, contender.make_counter)
    except StageFailure as failure:
        if isinstance(tracks, Tracks) and contender.tracker_on(clip):
            clip = replace(clip, observed=pigs_among(tracks), observed_pig=None)
        saved = save_failed_input(clip, contender.name, str(failure))
        return replace(failed_outcome(clip, contender.make_counter, failure), saved_input=saved)
